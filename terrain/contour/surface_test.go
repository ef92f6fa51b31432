package contour

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func feature(kind string, height float64, coordinates any) string {
	text, _ := json.Marshal(coordinates)
	return fmt.Sprintf(`{"type":"Feature","properties":{"elev":%g},"geometry":{"type":%q,"coordinates":%s}}`, height, kind, text)
}

func collection(features ...string) string {
	return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + `]}`
}

// away returns the point some degrees from a centre, at a bearing in radians.
func away(lat, lon, degrees, bearing float64) healpix.Point {
	centre := vectorOf(healpix.PointFromLatLon(lat, lon))
	u, v := centre.Tangents()
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return healpix.PointFromVector(centre.Scale(cos).Add(u.Scale(sin * math.Cos(bearing))).Add(v.Scale(sin * math.Sin(bearing))).Array())
}

func ring(lat, lon, degrees, height float64, count int) string {
	var line [][2]float64
	for i := range count + 1 {
		lat, lon := away(lat, lon, degrees, 2*math.Pi*float64(i%count)/float64(count)).LatLon()
		line = append(line, [2]float64{lon, lat})
	}
	return feature("LineString", height, line)
}

// cone has lines at 0 to 400 m, 5 to 1 steps from its centre.
func cone(lat, lon, step float64) (rings []string) {
	for i := range 5 {
		rings = append(rings, ring(lat, lon, step*float64(5-i), 100*float64(i), 120))
	}
	return rings
}

func surfaceOf(t testing.TB, overGround bool, features ...string) *Surface {
	t.Helper()
	layer, err := ReadGeoJSON(strings.NewReader(collection(features...)), "")
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSurface(t.Context(), []*Layer{layer}, overGround)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAConeIsTheSameAnywhereAndHasARoundSummit(t *testing.T) {
	for _, at := range [][3]float64{{10, 20, 1}, {-17, 180, 1}, {90, 0, 1}, {-88, 40, 1}, {28, 87, 1e-4}, {0, 0, 12}} {
		lat, lon, step := at[0], at[1], at[2]
		s := surfaceOf(t, false, cone(lat, lon, step)...)
		for bearing := 0.0; bearing < 6.28; bearing += 0.37 {
			for steps := 1.0; steps < 4.9; steps += 0.13 {
				if got, want := s.Height(away(lat, lon, steps*step, bearing)), 500-100*steps; !(math.Abs(got-want) < 6) {
					t.Fatalf("%v: %.2f steps out the height is %.1f, expected %.1f", at, steps, got, want)
				}
			}
			summit, shoulder := s.Height(away(lat, lon, 0, 0)), s.Height(away(lat, lon, 0.6*step, bearing))
			if summit < 430 || summit > 500 || shoulder < 415 || shoulder > summit-5 {
				t.Fatalf("%v: the summit is at %.1f and its shoulder at %.1f", at, summit, shoulder)
			}
			if beyond := s.Height(away(lat, lon, 5.1*step, bearing)); !math.IsNaN(beyond) {
				t.Fatalf("%v: there is ground beyond the lines, at %g", at, beyond)
			}
			pointLat, pointLon := away(lat, lon, 4.95*step, bearing).LatLon()
			if pointLat < s.South || pointLat > s.North || math.Mod(pointLon-s.West+720, 360) > s.East-s.West {
				t.Fatalf("%v: %g, %g is outside the bounds %g,%g,%g,%g", at, pointLat, pointLon, s.West, s.South, s.East, s.North)
			}
		}
		if !s.Flush || math.Abs(lat) < 80 && s.East-s.West > 12*step {
			t.Errorf("%v: flush %v, from longitude %g to %g", at, s.Flush, s.West, s.East)
		}
	}
}

func TestACraterHasAFloorBelowItsLastLine(t *testing.T) {
	s := surfaceOf(t, false, ring(0, 0, 3, 200, 60), ring(0, 0, 2, 150, 60), ring(0, 0, 1, 100, 60))
	if floor := s.Height(away(0, 0, 0, 0)); floor < 50 || floor > 88 || s.Flush {
		t.Errorf("the floor is at %g, and flush is %v", floor, s.Flush)
	}
}

func TestASpotHeightSetsTheSummit(t *testing.T) {
	s := surfaceOf(t, false, append(cone(0, 0, 1), feature("Point", 412, []float64{0, 0}))...)
	for steps := 0.0; steps < 0.99; steps += 0.05 {
		if got := s.Height(away(0, 0, steps, 1)); got < 400 || got > 412.001 || steps == 0 && got < 411.999 {
			t.Errorf("%.2f steps out the height is %g", steps, got)
		}
	}
}

func TestASpurKeepsFalling(t *testing.T) {
	// Lines that bend this sharply give a plain triangulation a terrace in each bend.
	var lines []string
	for level := range 6 {
		var line [][2]float64
		for y := -1.0; y < 1.01; y += 0.04 {
			line = append(line, [2]float64{float64(level) - 4*y*y, y})
		}
		lines = append(lines, feature("LineString", float64(-100*level), line))
	}
	s := surfaceOf(t, false, lines...)
	for x := 1.0; x < 4; x += 0.1 {
		here, next := s.Height(healpix.PointFromLatLon(0, x)), s.Height(healpix.PointFromLatLon(0, x+0.1))
		if !(here-next > 3) || math.Abs(here+100*x) > 15 {
			t.Errorf("at longitude %.1f the ridge goes from %.1f to %.1f", x, here, next)
		}
	}
}

func TestGroundStaysBetweenItsLinesBesideACliff(t *testing.T) {
	s := surfaceOf(t, false, ring(0, 0, 9, 0, 40), ring(0, 0, 2.02, 50, 40), ring(0, 0, 2.01, 100, 40), ring(0, 0, 2, 150, 40))
	for degrees := 0.0; degrees < 8.9; degrees += 0.013 {
		got := s.Height(away(0, 0, degrees, 0.3))
		if degrees < 1.98 && !(got >= 150 && got <= 200) || degrees > 2.03 && !(got >= 0 && got <= 50) {
			t.Fatalf("%.3f degrees out the height is %g", degrees, got)
		}
	}
}

func TestParallelsDrawnAcrossTheMapMakeAWholePlanet(t *testing.T) {
	var lines []string
	for lat := -60.0; lat <= 60; lat += 20 {
		lines = append(lines, feature("LineString", 10*lat, [][2]float64{{-180, lat}, {180, lat}}))
	}
	s := surfaceOf(t, false, lines...)
	for lon := -180.0; lon <= 180; lon += 7.5 {
		for lat := -60.0; lat <= 60; lat += 5 {
			if got := s.Height(healpix.PointFromLatLon(lat, lon)); !(math.Abs(got-10*lat) < 15) {
				t.Fatalf("the height at %g, %g is %g", lat, lon, got)
			}
		}
	}
	if pole := s.Height(healpix.PointFromLatLon(90, 0)); !(pole > 650 && pole < 800) || s.South != -90 || s.East-s.West != 360 {
		t.Errorf("the pole is at %g, and the bounds are %g,%g,%g,%g", pole, s.West, s.South, s.East, s.North)
	}
}

func TestFarIslandsLeaveTheGroundBetweenThem(t *testing.T) {
	for _, apart := range []float64{40, 180} {
		s := surfaceOf(t, true, slices.Concat(cone(0, 0, 0.5), cone(0, apart, 0.5))...)
		between, on := s.Height(healpix.PointFromLatLon(0, apart/2)), s.Height(away(0, apart, 1, 0))
		if !math.IsNaN(between) || !(math.Abs(on-300) < 2) {
			t.Errorf("%g degrees apart, the height is %g between them and %g on one", apart, between, on)
		}
	}
}

func TestTilesAgreeWithSinglePoints(t *testing.T) {
	s, heights := surfaceOf(t, false, cone(80, 180, 3)...), make([]float32, res*res)
	for level := range 12 {
		key := away(80, 180, 10, 1).Key(level)
		s.Sample(key, heights)
		for i, got := range heights {
			want := s.Height(key.Point((float64(i%res)+0.5)/res, (float64(i/res)+0.5)/res))
			if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 0.01 {
				t.Fatalf("sample %d of tile %v is %g, expected %g", i, key, got, want)
			}
		}
	}
}

func TestTheOrderOfFeaturesDoesNotMatter(t *testing.T) {
	rings, heights := cone(5, 5, 1), [2][]float32{}
	for i := range heights {
		heights[i] = make([]float32, res*res)
		surfaceOf(t, false, rings...).Sample(healpix.PointFromLatLon(5, 5).Key(5), heights[i])
		slices.Reverse(rings)
	}
	if !slices.Equal(heights[0], heights[1]) {
		t.Error("the tiles differ")
	}
}

func TestScribblesGiveBoundedGroundOrAnError(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		step := rapid.SampledFrom([]float64{1e-7, 1e-3, 0.3}).Draw(t, "step")
		lat := rapid.SampledFrom([]float64{0, 88.5}).Draw(t, "lat")
		var features []string
		for range rapid.IntRange(1, 4).Draw(t, "lines") {
			var line [][2]float64
			for range 1 + random.IntN(4) { // on a lattice, so that they repeat, overlap and cross
				line = append(line, [2]float64{180 + step*float64(random.IntN(5)-2), lat + step*float64(random.IntN(6))})
			}
			features = append(features, feature("LineString", float64(100+100*random.IntN(3)), line))
		}
		layer, err := ReadGeoJSON(strings.NewReader(collection(features...)), "")
		if err != nil {
			t.Fatal(err)
		}
		s, err := NewSurface(ctx, []*Layer{layer}, false)
		if err != nil {
			if !strings.Contains(err.Error(), "enclose no area") {
				t.Fatal(err)
			}
			return
		}
		for _, n := range s.mesh.nodes {
			if sum := float64(n.height + n.slope[0] + n.slope[1] + n.slope[2]); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Fatalf("a vertex has %+v", n)
			}
		}
		for range 200 {
			got := s.Height(healpix.PointFromLatLon(lat+5*step*random.Float64(), 180+step*(4*random.Float64()-2)))
			if got < 2*s.Min-s.Max-0.01 || got > 2*s.Max-s.Min+0.01 {
				t.Fatalf("a height of %g from lines at %g to %g", got, s.Min, s.Max)
			}
		}
	})
}
