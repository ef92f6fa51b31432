package pyramid_test

import (
	"bytes"
	"flag"
	"math"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/terrain/pyramid"
	"github.com/terrella-viewer/terrella/terrain/raster"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "6")
	_ = flag.Set("rapid.seed", "1")
	goleak.VerifyTestMain(m)
}

func TestAPatchReplacesItsGroundAndTouchesLittleElse(t *testing.T) {
	base := build(t, pyramid.Options{}, rasterOf(t, globe(), 0.25, hills(0, 2000, 12)))
	b, ground := box(10, 20, 0.25), hills(2500, 100, 0.2)
	p := build(t, pyramid.Options{Base: base}, rasterOf(t, b, 1.0/256, ground))
	atMost(t, "the distance from the patch", worstWithin(grow(b, -0.004), p.height, ground), 4)
	atMost(t, "the largest rise in one sample", steepest(grow(b, 0.15), 1.0/256, p.height), 400)
	atMost(t, "the move 0.5 to 3 degrees away", worstWithin(box(10.75, 18.5, 2.5), p.height, base.height), 25)
	atMost(t, "the move on the far side", worstWithin(box(-170, -40, 60), p.height, base.height), 0)
	atMost(t, "the share of the base that was read", float64(len(base.read))/float64(len(base.tiles)), 0.15)
	changed := 0
	for key, data := range base.tiles {
		if !bytes.Equal(data, p.tiles[key]) {
			changed++
		}
	}
	atMost(t, "the old tiles rewritten", float64(changed), 12)
	checkErrors(t, p)
}

func TestACoarsePatchReplacesDeeperGround(t *testing.T) {
	deep := hills(1000, 400, 0.1)
	base := build(t, pyramid.Options{}, rasterOf(t, box(10, 10, 2), 1.0/128, deep))
	b, ground := box(10.2, 10.2, 1), hills(3000, 100, 3)
	p := build(t, pyramid.Options{Base: base}, rasterOf(t, b, 1.0/24, ground))
	atMost(t, "the distance from the patch", worstWithin(grow(b, -0.05), p.height, ground), 4)
	if before, after := base.depth(10.7, 10.7), p.depth(10.7, 10.7); after >= before || p.result.Removed == 0 {
		t.Errorf("the depth within the patch went from %d to %d, with %d tiles removed", before, after, p.result.Removed)
	}
	atMost(t, "the move of deep ground beyond the fade", worstWithin(box(11.8, 11.8, 0.2), p.height, base.height), 0)
	if depth := p.depth(11.3, 10.7); depth != base.depth(11.3, 10.7) {
		t.Errorf("ground within the fade lost its detail: it is at level %d", depth)
	}
	checkErrors(t, p)
}

func TestPatchesAnywhereKeepThePyramidSound(t *testing.T) {
	base := build(t, pyramid.Options{}, rasterOf(t, globe(), 1, hills(0, 1500, 40)))
	rapid.Check(t, func(t *rapid.T) {
		p := base
		lat := rapid.SampledFrom([]float64{-89.9, -41.9, -0.3, 41.5, 66}).Draw(t, "lat")
		lon := rapid.SampledFrom([]float64{-180, -0.2, 44.8, 89.9, 179.7}).Draw(t, "lon")
		for range 2 {
			size, height := rapid.Float64Range(0.5, 8).Draw(t, "size"), rapid.Float64Range(2, 5000).Draw(t, "height")
			b := raster.Bounds{West: lon, South: lat, East: lon + size/max(0.2, math.Cos(lat*math.Pi/180)), North: lat + size}
			p = build(t, pyramid.Options{Base: p}, rasterOf(t, b, size/24, level(height)))
			if got := p.height((b.South+b.North)/2, (b.West+b.East)/2); math.Abs(got-height) > 1.5 {
				t.Fatalf("the middle of the patch is at %g, expected %g", got, height)
			}
		}
	})
}
