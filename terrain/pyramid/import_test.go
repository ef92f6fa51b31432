package pyramid_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/pyramid"
	"github.com/terrella-viewer/terrella/terrain/raster"
)

func TestAWholePlanetMatchesItsSourceAtTheSeamAndThePoles(t *testing.T) {
	ground := hills(0, 3000, 90)
	for _, b := range []raster.Bounds{globe(), {West: 20, South: -90, East: 380, North: 90}} {
		p := build(t, pyramid.Options{}, rasterOf(t, b, 1, ground))
		var worst float64
		for key, tile := range p.decoded {
			for i, height := range tile.Heights {
				if key.Level() == p.deepest {
					worst = max(worst, math.Abs(float64(height)-ground(key.Point((float64(i%32)+0.5)/32, (float64(i/32)+0.5)/32).LatLon())))
				}
			}
		}
		atMost(t, "the distance of samples from the source", worst, 15)
		// Between samples it is more, where the grid bends at the edges of the polar faces.
		atMost(t, "the distance of the ground", worstWithin(globe(), p.height, ground), 35)
		if spacing := terrain.Spacing(180/math.Pi, p.deepest, terrain.TileRes); spacing > 1 || spacing <= 0.5 {
			t.Errorf("level %d has samples %g degrees apart, for a source of 1 degree", p.deepest, spacing)
		}
	}
}

// steepest returns the largest rise over one step, walking east and north through a box.
func steepest(b raster.Bounds, step float64, ground surface) float64 {
	east := func(lat, lon float64) float64 { return ground(lat, lon+step/max(0.05, math.Cos(lat*math.Pi/180))) }
	north := func(lat, lon float64) float64 { return ground(min(90, lat+step), lon) }
	return max(worstWithin(b, ground, east), worstWithin(b, ground, north))
}

func TestARegionIsKeptWholeAndFadesWithoutACliff(t *testing.T) {
	coarse := rasterOf(t, globe(), 2, level(100))
	const step = 1.0 / 64
	for name, b := range map[string]raster.Bounds{
		"within a face":         box(10, 5, 2),
		"the antimeridian":      box(179, -1, 2),
		"a three-face corner":   box(-1, 40.8, 2),
		"around the north pole": {West: -180, South: 89.25, East: 180, North: 90},
	} {
		t.Run(name, func(t *testing.T) {
			ground := hills(2100, 40, 1)
			p := build(t, pyramid.Options{}, coarse, rasterOf(t, b, max(step, (b.East-b.West)/5760), ground))
			atMost(t, "the distance from the source, up to its edge", worstWithin(b, p.height, ground), 30)
			atMost(t, "the largest rise in one sample of a 2,000 m climb", steepest(grow(b, 1), step, p.height), 350)
			atMost(t, "the overshoot", worstWithin(grow(b, 1.5), p.height, level(1120)), 1025)
			atMost(t, "the move far away", worstWithin(box(60, -30, 20), p.height, level(100)), 0)
			if depth := p.depth(-20, 70); depth > 0 {
				t.Errorf("a plain far from the region has tiles to level %d", depth)
			}
		})
	}
}

func TestEachRegionGoesOnlyAsDeepAsItsOwnFile(t *testing.T) {
	p := build(t, pyramid.Options{}, rasterOf(t, globe(), 2, hills(0, 3000, 40)),
		rasterOf(t, box(10, 10, 4), 1.0/16, hills(500, 300, 1)), rasterOf(t, box(40, 10, 0.25), 1.0/256, hills(500, 300, 0.1)))
	if got := [3]int{p.depth(-40, -100), p.depth(12, 12), p.depth(10.1, 40.1)}; got != [3]int{0, 5, 9} {
		t.Errorf("depths are %v, expected 0, 5 and 9", got)
	}
}

func TestAdjacentFilesJoinWithoutADip(t *testing.T) {
	ground := hills(3000, 200, 2)
	rasters := []*raster.Raster{rasterOf(t, globe(), 2, level(-4000))}
	for _, b := range []raster.Bounds{box(179, 10, 1), box(-180, 10, 1), box(179, 11, 1), box(-180.25, 10.9, 1.25)} {
		rasters = append(rasters, rasterOf(t, b, 1.0/64, ground))
	}
	p := build(t, pyramid.Options{}, rasters...)
	atMost(t, "the distance from the source across the joins", worstWithin(box(179.1, 10.1, 1.8), p.height, ground), 2)
}

func TestASmallerFileOfEqualResolutionLiesOnTop(t *testing.T) {
	p := build(t, pyramid.Options{}, rasterOf(t, box(11, 11, 1), 1.0/16, level(900)), rasterOf(t, box(10, 10, 4), 1.0/16, level(200)))
	atMost(t, "the distance from the smaller file", worstWithin(box(11.1, 11.1, 0.8), p.height, level(900)), 1)
}

func TestVoidsAreFilledFromTheirRim(t *testing.T) {
	ground := hills(4000, 100, 4)
	holed := func(lat, lon float64) float64 {
		if math.Hypot(lat-11, lon-11) < 0.25 || int(lat*64)%17 == 0 && int(lon*64)%13 == 0 {
			return math.NaN()
		}
		return ground(lat, lon)
	}
	p := build(t, pyramid.Options{}, rasterOf(t, globe(), 2, level(-50)), rasterOf(t, box(10, 10, 2), 1.0/64, holed))
	atMost(t, "the distance from the ground under the voids", worstWithin(box(10, 10, 2), p.height, ground), 25)
}

func TestACliffDoesNotRing(t *testing.T) {
	p := build(t, pyramid.Options{}, rasterOf(t, box(0, 0, 2), 1.0/32, func(lat, lon float64) float64 {
		return 50 + 1000*math.Floor(math.Mod(lat+0.3*lon, 1)*2)
	}))
	for key, tile := range p.decoded {
		if tile.Min < 48 || tile.Max > 1052 {
			t.Fatalf("tile %v spans %g to %g, and the source 50 to 1050", key, tile.Min, tile.Max)
		}
	}
}

func TestTilesDependOnNeitherOrderNorCores(t *testing.T) {
	a, b := rasterOf(t, box(10, 10, 1), 1.0/32, hills(900, 300, 1)), rasterOf(t, box(10.5, 10, 1), 1.0/32, hills(700, 300, 0.7))
	c, d := rasterOf(t, globe(), 2, hills(0, 2000, 50)), rasterOf(t, box(10.2, 10.2, 0.25), 1.0/128, hills(0, 100, 0.1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	first := build(t, pyramid.Options{}, a, b, c, d)
	runtime.GOMAXPROCS(7)
	if second := build(t, pyramid.Options{}, d, c, b, a); !maps.EqualFunc(first.tiles, second.tiles, bytes.Equal) {
		t.Error("the tiles differ")
	}
}

func TestPruningMovesTheGroundByAboutAStepAtMost(t *testing.T) {
	// The ground ranges from dead flat to a gentle slope, and one cliff runs along the edges of tiles.
	ground := func(lat, lon float64) float64 {
		point := healpix.PointFromLatLon(lat, lon)
		return 20 + math.Pow(max(0, lon), 3) + 500*math.Floor(point.X*2)
	}
	r := rasterOf(t, box(-6, -6, 12), 1.0/24, ground)
	pruned, whole := build(t, pyramid.Options{}, r), build(t, pyramid.Options{Precision: 0.001}, r)
	atMost(t, "the share of tiles left", float64(len(pruned.tiles))/float64(len(whole.tiles)), 0.9)
	atMost(t, "the move", worstWithin(box(-5.9, -5.9, 11.8), pruned.height, whole.height), 1.5)
	atMost(t, "the move at the cliff", worstWithin(box(-0.5, -0.5, 1), pruned.height, whole.height), 1.5)
}

// checkErrors allows more excess than real ground shows, as these surfaces have all their relief in a few samples.
func checkErrors(t *testing.T, p *planet) {
	t.Helper()
	var stated, measured float64
	for key, tile := range p.decoded {
		if tile.Children == 0 {
			continue
		}
		worst := p.measuredError(key, key)
		if float64(tile.Error) < 0.99*worst-1 {
			t.Errorf("tile %v states an error of %g, and has one of %g", key, tile.Error, worst)
		}
		stated, measured = stated+float64(tile.Error), measured+worst
	}
	atMost(t, "stated over measured error", stated/measured, 1.6)
}

func TestErrorsAreCloseAndConservative(t *testing.T) {
	rough := func(lat, lon float64) float64 { return hills(1500, 900, 1.3)(lat, lon) + hills(0, 200, 0.11)(lat, lon) }
	checkErrors(t, build(t, pyramid.Options{}, rasterOf(t, globe(), 1, hills(0, 2000, 9)), rasterOf(t, box(-1, 41, 2), 1.0/64, rough)))
}

func TestALevelLimitAveragesTheData(t *testing.T) {
	checks := func(lat, lon float64) float64 { return 1000 + 500*math.Cos(16*math.Pi*lat)*math.Cos(16*math.Pi*lon) }
	p := build(t, pyramid.Options{MaxLevel: new(2)}, rasterOf(t, box(0, 0, 6), 1.0/32, checks))
	atMost(t, "the deepest level", float64(p.deepest), 2)
	atMost(t, "the distance from the mean", worstWithin(box(1, 1, 4), p.height, level(1000)), 25)
}

func TestACoarseStepKeepsTheCoast(t *testing.T) {
	ground := func(lat, lon float64) float64 {
		if lat > 0 {
			return math.Copysign(0.3, math.Sin(lon*math.Pi/45))
		}
		return hills(-3000, 900, 20)(lat, lon) * math.Tanh(-lat/10)
	}
	p := build(t, pyramid.Options{Precision: 100, SeaLevel: new(0.0)}, rasterOf(t, globe(), 0.5, ground))
	if land, shelf := p.height(30, 20), p.height(30, 70); land <= 0 || land > 2 || shelf >= 0 || shelf < -2 {
		t.Errorf("a plain at 0.3 m is at %g, and a shelf at -0.3 m is at %g", land, shelf)
	}
	if step := p.decoded[healpix.PointFromLatLon(-60, 45).Key(p.depth(-60, 45))].Step; step != 64 {
		t.Errorf("the step in deep water is %g, expected 64", step)
	}
}

type failingSink struct{ err error }

func (s failingSink) Put(healpix.Key, []byte) error { return s.err }

func TestRunStopsOnAFullDiskOrWhenCancelled(t *testing.T) {
	plan, err := pyramid.NewPlan(t.Context(), []*raster.Raster{rasterOf(t, globe(), 2, level(5))}, pyramid.Options{Radius: 1e6})
	if err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	if _, err := plan.Run(t.Context(), failingSink{full}, nil); !errors.Is(err, full) {
		t.Errorf("got %v, expected the sink's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plan.Run(ctx, failingSink{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, expected cancellation", err)
	}
}

func TestTooManyTilesAreRefusedBeforePlanning(t *testing.T) {
	r := *rasterOf(t, globe(), 2, level(5))
	r.Width = 400_000
	_, err := pyramid.NewPlan(t.Context(), []*raster.Raster{&r}, pyramid.Options{Radius: 1e6})
	if err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("got %v, expected a refusal", err)
	}
}
