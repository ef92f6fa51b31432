package delaunay

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func pointAt(lat, lon float64) Vector {
	lat, lon = lat*math.Pi/180, lon*math.Pi/180
	return Vector{math.Cos(lat) * math.Cos(lon), math.Cos(lat) * math.Sin(lon), math.Sin(lat)}
}

// awkwardPoints are on a coarse lattice, so they repeat, lie in lines and share circles.
func awkwardPoints(random *rand.Rand, lat, lon, step float64, count int) (points []Vector) {
	for range count {
		row := float64(random.IntN(25) - 12)
		if random.IntN(3) == 0 {
			row = 0
		}
		points = append(points, pointAt(min(max(lat+row*step, -90), 90), lon+float64(random.IntN(25)-12)*step))
	}
	return points
}

func TestAnyPointsGiveADelaunayMeshOfTheWholeSphere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		lat := rapid.SampledFrom([]float64{0, 28, 90, -90, 89.9999}).Draw(t, "lat")
		lon := rapid.SampledFrom([]float64{0, 180, 86.9}).Draw(t, "lon")
		step := rapid.SampledFrom([]float64{15, 1, 1e-3, 1e-5, 2e-7, 1e-8}).Draw(t, "step")
		m := New(pointAt(-lat, lon+180), 0)
		for _, p := range awkwardPoints(random, lat, lon, step, rapid.IntRange(1, 400).Draw(t, "count")) {
			if v := m.Insert(p, 0); m.Points[v].Sub(p).Length() > samePoint+2*nudge {
				t.Fatalf("%v became %v", p, m.Points[v])
			}
		}
		if len(m.Triangles) != 2*len(m.Points)-4 {
			t.Fatalf("%d triangles for %d points", len(m.Triangles), len(m.Points))
		}
		var area float64
		for at := range int32(len(m.Triangles)) {
			triangle := &m.Triangles[at]
			a, b, c := m.Points[triangle.Corners[0]], m.Points[triangle.Corners[1]], m.Points[triangle.Corners[2]]
			if side(a, b, c) < 0 {
				t.Fatalf("triangle %d is inside out", at)
			}
			area += 2 * math.Atan2(a.Dot(b.Cross(c)), 1+a.Dot(b)+b.Dot(c)+c.Dot(a))
			centre, radius := m.Circle(at)
			for i, beyond := range triangle.Across {
				other := &m.Triangles[beyond]
				back := indexOf(&other.Across, at)
				from, to := triangle.Edge(i)
				if x, y := other.Edge(back); x != to || y != from || !m.Joined(from, to) {
					t.Fatalf("triangles %d and %d do not share their edge", at, beyond)
				}
				// A few centimetres apart, rounding decides which points share a circle.
				if d := m.Points[other.Corners[back]].Sub(centre).Length(); step >= 1e-5 && math.Abs(lat) < 89 && d < radius*(1-1e-5) {
					t.Fatalf("a vertex lies %g from the centre of triangle %d, whose radius is %g", d, at, radius)
				}
			}
		}
		if math.Abs(area-4*math.Pi) > 1e-6 {
			t.Fatalf("the triangles cover %g of the sphere", area/4/math.Pi)
		}
	})
}

func TestPointsAlmostInLineDoNotFoldTheMesh(t *testing.T) {
	for seed := range uint64(300) {
		m := New(pointAt(-90, 0), 0)
		for _, p := range awkwardPoints(rand.New(rand.NewPCG(seed, 0)), 89.9999, 86.9, 2e-7, 200) {
			m.Insert(p, 0)
		}
		for i, triangle := range m.Triangles {
			if c := triangle.Corners; side(m.Points[c[0]], m.Points[c[1]], m.Points[c[2]]) < 0 {
				t.Fatalf("seed %d: triangle %d is inside out", seed, i)
			}
		}
	}
}
