package collision

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func TestAZoneHasEveryPlaceInItAndLittleElse(t *testing.T) {
	const level = 5
	random, manifest := rand.New(rand.NewPCG(6, 6)), testplanet.New(1, 8).Manifest()
	check := func(zone Zone, pick func(share func() float64) healpix.Point) {
		t.Helper()
		keys := must(newLayout(manifest, zone, level)).zone
		var seen []healpix.Key
		for range 4000 {
			// Edges and corners come up often.
			p := pick(func() float64 { return min(max(1.2*random.Float64()-0.1, 0), 1) })
			seen = neighborhood.Append(seen, p.Key(level))
		}
		seen = distinct(seen)
		missing := slices.ContainsFunc(seen, func(key healpix.Key) bool { _, found := slices.BinarySearch(keys, key); return !found })
		if missing || len(keys) > 2*len(seen) {
			t.Errorf("%+v has %d cells, and its places need %d; some are missing: %v", zone, len(keys), len(seen), missing)
		}
	}
	for _, b := range []Bounds{{10, 35, 30, 50}, {170, -10, -170, 10}, {170, -10, 190, 10}, {-20, 80, 20, 90}, {-180, -90, 180, -80}, {0, 0, 0, 0}, {-360, 60, 360, 61}} {
		width := b.East - b.West
		if width < 0 {
			width += 360
		}
		check(b, func(share func() float64) healpix.Point {
			return healpix.PointFromLatLon(b.South+share()*(b.North-b.South), b.West+share()*width)
		})
	}
	for _, place := range awkwardPlaces() {
		for _, altitude := range []float64{5000, 40000} {
			low := above(place, altitude).Sub(mgl64.Vec3{3000, 3000, 3000})
			check(Box{low, low.Add(mgl64.Vec3{6000, 6000, 6000})}, func(share func() float64) healpix.Point {
				return healpix.PointFromVector(low.Add(mgl64.Vec3{share(), share(), share()}.Mul(6000)))
			})
		}
	}
}

func TestAZoneTooLargeForTheDataTakesACoarserLevel(t *testing.T) {
	if got := must(newLayout(testplanet.New(1, 8).Manifest(), Bounds{-180, -90, 180, 90}, 0)); got.level != 5 || len(got.zone) != 12288 {
		t.Errorf("a whole planet has %d shapes at level %d", len(got.zone), got.level)
	}
}

func TestBadZonesAndLevelsAreRefusedAndChangeNothing(t *testing.T) {
	for text, want := range map[string]Zone{"1, 2,3 ,4": Bounds{1, 2, 3, 4}, "1,2,3,4,5,6e3": Box{mgl64.Vec3{1, 2, 3}, mgl64.Vec3{4, 5, 6000}}} {
		if zone, err := ParseZone(text); zone != want {
			t.Errorf("%q gave %v, %v", text, zone, err)
		}
	}
	for text, want := range map[string]string{
		"": "W,S,E,N", "1,2,3": "W,S,E,N", "1,2,3,4,x": "W,S,E,N", "1,4,3,2": "latitude", "1,NaN,3,4": "latitude", "400,2,3,4": "longitude", "1,9,3,4,5,6": "y = 9",
	} {
		if _, err := ParseZone(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	planet := testplanet.New(1, 8)
	g := open(t, planet, Options{Zone: smallZone(), Level: 6})
	before := wait(t, g)
	for zone, want := range map[Zone]string{Bounds{-180, -90, 180, 90}: "16384", Box{Max: mgl64.Vec3{9, 9, 9}}: "below all the ground", Bounds{North: math.NaN()}: "latitude"} {
		if err := g.SetZone(zone); err == nil || !strings.Contains(err.Error(), want) || g.Stats() != before {
			t.Errorf("%v gave %v and %+v", zone, err, g.Stats())
		}
	}
	for _, options := range []Options{{Level: -1}, {Level: 25}, {Work: -1}, {Readers: -1}} {
		if _, err := New(planet.Version(), planet, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
