package lod_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// checkJoins casts rays at the edges of drawn quadrants. One that would reach the deepest ground must meet a triangle.
func (w *world) checkJoins(rays int) (cast int) {
	drawn, frame := w.engine.Drawn()
	planet, _ := w.engine.Shown()
	if len(drawn) == 0 {
		return 0
	}
	sampler := truth(w.planet)
	for range rays {
		key := drawn[w.random.IntN(len(drawn))].Key
		at := key.Point(w.random.Float64(), float64(w.random.IntN(3))/2)
		if w.random.IntN(2) == 0 {
			at = key.Point(float64(w.random.IntN(3))/2, w.random.Float64())
		}
		height, _ := sampler.Height(at, min(key.Level(), planet.MaxLevel))
		height += w.random.NormFloat64() * terrain.Spacing(planet.Radius, key.Level(), mesh.Cells) * math.Pow(0.01, w.random.Float64())
		target := mgl64.Vec3(at.Vector()).Mul(planet.Radius + height)
		ray := target.Sub(frame.Eye).Normalize()
		x, y, ahead := frame.Project(target)
		if !ahead || max(math.Abs(x), math.Abs(y)) > 0.99 || ray.Dot(frame.Eye) > 0 || frame.Eye.Cross(ray).Len() > planet.Radius+planet.MinHeight {
			continue
		}
		cast++
		if _, hit := w.engine.Pick(ray, true); !hit {
			w.t.Errorf("a ray passes by chunk %v, at %.3f, %.3f of %+v", key, x, y, w.view)
		}
	}
	return cast
}

func TestSkirtsCloseTheJoinsWhileLoadingMorphingAndAtRest(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	t.Parallel()
	cast := 0
	for seed := range *seeds {
		w := newWorld(t, seed, testplanet.New(seed, []int{8, 32, 16}[seed%3]), roomy())
		w.delay, w.buildsPerTick = 400*time.Millisecond, 2+w.random.IntN(20)
		w.jumpAnywhere()
		w.look(w.view.Lat, w.view.Lon, 2*math.Pow(1e5, w.random.Float64()), w.view.Heading, -25-60*w.random.Float64())
		if seed%4 == 0 {
			w.publish(w.planet.Patch(w.view.Point().Key(5))) // it has cliffs
		}
		for range 12 {
			w.wander(15)
			cast += w.checkJoins(40)
		}
		w.settle()
		cast += w.checkJoins(300)
	}
	if cast < 50*int(*seeds) {
		t.Errorf("only %d rays were cast", cast)
	}
}

func TestOnlyEdgesBesideCoarserGroundHangDeep(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 32), roomy())
	w.look(20, 30, 300, 0, -10)
	w.settle()
	drawn, _ := w.engine.Drawn()
	isDrawn := map[healpix.Key]bool{}
	for _, draw := range drawn {
		isDrawn[draw.Key] = true
	}
	var withinLevel, besideCoarser []float64
	for _, draw := range drawn {
		for edge, depth := range draw.EdgeSkirts {
			spacings := float64(depth) / terrain.Spacing(w.planet.Manifest().Radius, draw.Key.Level(), mesh.Cells)
			if other := draw.Key.Neighbors()[2*edge]; isDrawn[other] {
				withinLevel = append(withinLevel, spacings)
			} else if isDrawn[other.Parent()] {
				besideCoarser = append(besideCoarser, spacings)
			}
		}
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	if short, deep := median(withinLevel), median(besideCoarser); short > deep/2 {
		t.Errorf("skirts hang %.1f lattice spacings within a level, and %.1f beside a coarser one", short, deep)
	}
}
