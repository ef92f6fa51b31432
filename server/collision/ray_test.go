package collision

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func trianglesOf(tr truth, m *mirror) (triangles []triangle) {
	for key := range m.shapes {
		for cell, last := key.Descendants(key.Level() + 5); cell <= last; cell++ {
			triangles = tr.appendCell(triangles, cell)
		}
	}
	return triangles
}

// agree casts a ray with a Ground, with a Caster and by brute force, and reports whether it hits.
func agree(t *testing.T, g *Ground, caster *Caster, triangles []triangle, ray Ray) bool {
	t.Helper()
	distance, normal := bruteForce(triangles, ray.Origin, ray.Direction.Normalize())
	hits := !math.IsInf(distance, 1) && (ray.Length == 0 || distance <= ray.Length)
	check := func(hit Hit, ok bool, err error) {
		t.Helper()
		if err != nil || ok != hits || ok && (math.Abs(hit.Distance-distance) > 1e-4 || hit.Normal.Sub(normal).Len() > 1e-6 ||
			hit.Position.Sub(ray.Origin.Add(ray.Direction.Normalize().Mul(distance))).Len() > 1e-4) {
			t.Fatalf("%+v gave %+v, %v, %v; brute force gives %v m and the normal %v", ray, hit, ok, err, distance, normal)
		}
	}
	check(g.Raycast(ray))
	check(caster.Cast(t.Context(), ray))
	return hits
}

func TestRaysAgreeWithBruteForceAroundAWholePlanet(t *testing.T) {
	planet, random := testplanet.New(3, 16), rand.New(rand.NewPCG(1, 1))
	options := Options{Zone: Bounds{-180, -90, 180, 90}, Level: 1, Local: true}
	m, tr := newMirror(t, &options), truthOf(planet)
	g, caster := open(t, planet, options), must(NewCaster(planet, 1))
	wait(t, g)
	triangles, hits := trianglesOf(tr, m), 0
	const rays = 150
	for i := range rays {
		up := randomDirection(random)
		ray := Ray{Origin: up.Mul(radius + tr.surfaceAt(up, 1) + 1 + 300*random.Float64()), Direction: randomDirection(random).Mul(7)}
		switch i % 3 {
		case 1: // grazing
			ray.Direction = ray.Direction.Cross(up).Normalize().Sub(up.Mul(random.Float64() / 10))
		case 2: // from space
			ray.Origin = up.Mul(1000 * radius)
			ray.Direction = randomDirection(random).Mul(1.1 * radius).Sub(ray.Origin)
		}
		if agree(t, g, caster, triangles, ray) {
			hits++
		}
	}
	if hits < rays/4 || hits > rays*3/4 {
		t.Errorf("%d of %d rays hit: the test needs both kinds", hits, rays)
	}
}

func TestRaysAgreeWithBruteForceAtAwkwardPlaces(t *testing.T) {
	random, hits, rays := rand.New(rand.NewPCG(2, 2)), 0, 0
	for i, place := range awkwardPlaces() {
		for j, level := range []int{4, 7, 12} {
			planet := testplanet.New(uint64(i), []int{8, 25, 32}[(i+j)%3]).Patch(place.Key(6))
			options := Options{Level: level, Local: true}
			m, tr := newMirror(t, &options), truthOf(planet)
			g, caster := open(t, planet, options), must(NewCaster(planet, level))
			must(g.Pin(place, 0))
			wait(t, g)
			triangles, width := trianglesOf(tr, m), terrain.Spacing(radius, level, 1)
			near := func(clearance float64) mgl64.Vec3 {
				up := above(place, 0).Add(randomDirection(random).Mul(width / 2 * random.Float64())).Normalize()
				return up.Mul(radius + tr.surfaceAt(up, level) + clearance)
			}
			for range 25 {
				from := near(0.01 + width/50*random.Float64())
				way := near(width / 100 * random.NormFloat64()).Sub(from)
				rays++
				if agree(t, g, caster, triangles, Ray{from, way, way.Len()}) {
					hits++
				}
			}
		}
	}
	if hits < rays/4 || hits > rays*3/4 {
		t.Errorf("%d of %d rays hit: the test needs both kinds", hits, rays)
	}
}

func TestNothingSlipsThroughAVertexOrAnEdge(t *testing.T) {
	planet := testplanet.New(5, 8)
	for _, level := range []int{2, 9, terrain.MaxLevel} {
		g, tr := open(t, planet, Options{Level: level, Local: true}), truthOf(planet)
		for _, place := range awkwardPlaces() {
			must(g.Pin(place, 0))
			wait(t, g)
			for _, cell := range neighborhood.Append(nil, place.Key(level+5)) {
				for i := range 9 {
					p := cell.Point(float64(i%3)/2, float64(i/3)/2)
					height, ok := g.Height(p)
					hit, hits, err := g.Raycast(Ray{Origin: above(p, 3000), Direction: above(p, 0).Mul(-1)})
					if !ok || !hits || math.Abs(3000-hit.Distance-height) > 1e-4 || i%2 == 0 && i != 4 && math.Abs(height-tr.height(p, level)) > 1e-3 {
						t.Fatalf("level %d, %+v: the height is %v, %v; a ray gives %+v, %v, %v; the lattice has %v", level, p, height, ok, hit, hits, err, tr.height(p, level))
					}
				}
			}
		}
	}
}

func TestTheCeilingIsNeverBelowTheGround(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for i, place := range awkwardPlaces() {
		planet := testplanet.New(uint64(i), []int{4, 8, 25}[i%3]).Patch(place.Key(5))
		tr := truthOf(planet)
		s := newSurface(planet.Manifest(), 16, planet.Lookup, func(healpix.Key) *Shape { return nil }, nil)
		for range 400 {
			angle := math.Exp2(-3 - 14*random.Float64())
			middle := mgl64.Vec3(place.Vector()).Add(randomDirection(random).Mul(math.Exp2(-12 * random.Float64()))).Normalize()
			ceiling := s.ceiling(healpix.PointFromVector(middle), stretch*angle)
			for range 20 {
				p := healpix.PointFromVector(middle.Add(middle.Cross(randomDirection(random)).Normalize().Mul(angle)))
				if height := tr.height(p, s.level); height > ceiling+1e-3 {
					t.Fatalf("planet %d has %v at %+v, over the ceiling of %v for %v rad around %v", i, height, p, ceiling, angle, middle)
				}
			}
		}
	}
}

func TestARayThatStartsUnderTheGroundHitsAtOnceAndOneOnItCanLeave(t *testing.T) {
	g, place := open(t, testplanet.New(1, 8), Options{Local: true}), healpix.PointFromLatLon(10, 20)
	must(g.Pin(place, 0))
	wait(t, g)
	height, _ := g.Height(place)
	up := above(place, 0)
	for _, c := range []struct {
		ray  Ray
		hits bool
	}{
		{Ray{above(place, height-5), up, 1}, true},
		{Ray{mgl64.Vec3{}, up, 0}, true},
		{Ray{above(place, height-1e-4), up.Mul(-1), 0}, true},
		{Ray{above(place, height), up.Mul(-1), 0}, true},
		{Ray{above(place, height-1e-4), up, 0}, false},
		{Ray{above(place, height+2), up.Mul(-1), 1.9}, false},
	} {
		if hit, ok, err := g.Raycast(c.ray); err != nil || ok != c.hits || hit.Distance > 1e-6 {
			t.Errorf("%+v gave %+v, %v, %v", c.ray, hit, ok, err)
		}
	}
}

func TestARayIntoMissingGroundIsNeitherAHitNorAMiss(t *testing.T) {
	g, here, there := open(t, testplanet.New(1, 8), Options{Local: true}), healpix.PointFromLatLon(10, 20), healpix.PointFromLatLon(10, 25)
	must(g.Pin(here, 0))
	wait(t, g)
	if _, _, err := g.Raycast(Ray{Origin: above(here, 2000), Direction: above(there, -1500).Sub(above(here, 2000))}); !errors.Is(err, ErrNotReady) {
		t.Errorf("a ray into ground that is not pinned gave %v", err)
	}
	if _, ok, err := g.Raycast(Ray{Origin: above(there, 2000), Direction: above(there, 0)}); ok || err != nil {
		t.Errorf("a ray above all ground gave %v, %v", ok, err)
	}
}

func TestBadRaysAndPlacesAreRefused(t *testing.T) {
	g, nan, x := open(t, testplanet.New(1, 8), Options{}), math.NaN(), mgl64.Vec3{1, 0, 0}
	for _, ray := range []Ray{{}, {x, x, -1}, {x, x, nan}, {x.Mul(nan), x, 0}, {x.Mul(1e13), x, 0}, {x, x.Mul(nan), 0}, {x, x.Mul(1e300), 0}} {
		if _, _, err := g.Raycast(ray); !errors.Is(err, ErrBadRay) {
			t.Errorf("%+v gave %v", ray, err)
		}
	}
	for _, p := range []healpix.Point{{Face: 12}, {X: nan}, {Y: 7}} {
		_, ok := g.Height(p)
		_, known := g.DataHeight(p)
		if _, err := g.Pin(p, 1); ok || known || err == nil {
			t.Errorf("%+v gave %v, %v, %v", p, ok, known, err)
		}
	}
}

func TestACasterPassesOnFailuresAndKeepsToItsLimit(t *testing.T) {
	place, broken := healpix.PointFromLatLon(10, 20), errors.New("broken")
	ray := Ray{Origin: above(place, 2000), Direction: above(place, 0).Mul(-1)}
	for _, failure := range []error{broken, terrain.ErrAbsent} {
		planet := &watched{Planet: testplanet.New(1, 8), before: func(_ context.Context, key healpix.Key) error {
			if key.Level() == 2 {
				return failure
			}
			return nil
		}}
		if _, ok, err := must(NewCaster(planet, 0)).Cast(t.Context(), ray); ok || !errors.Is(err, broken) && !errors.Is(err, terrain.ErrCorrupt) {
			t.Errorf("a read that gave %q ended in %v, %v", failure, ok, err)
		}
	}
	caster := must(NewCaster(testplanet.New(1, 8), 0))
	caster.Limit(0)
	if _, _, err := caster.Cast(t.Context(), ray); !errors.Is(err, ErrTooLong) {
		t.Errorf("a Caster with no steps left gave %v", err)
	}
}
