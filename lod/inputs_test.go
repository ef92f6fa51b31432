package lod_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
)

// meshing runs the real builder beside the world's checks, and keeps a hash of each result.
type meshing struct {
	*world
	hashes map[int]string
}

func (m meshing) Build(job lod.Job) {
	m.world.Build(job)
	builder := mesh.NewBuilder(*job.Planet)
	result := fmt.Append(nil, builder.Build(job.Spec, job.Sampler))
	if job.Lit {
		result = fmt.Append(result, builder.Light())
	}
	m.hashes[job.Slot] = terrain.Hash(result)
}

func TestChunksKeptThroughAPatchAreThoseThatAFreshClientBuilds(t *testing.T) {
	for seed, place := range [][2]float64{{20, 30}, {41.8, 90}, {89, 0}, {-60, 180}} {
		start := func(planet *testplanet.Planet) meshing {
			m := meshing{newWorld(t, 1, planet, roomy()), map[int]string{}}
			m.pool.Rebuild(roomy(), m)
			return m
		}
		patched := start(testplanet.New(uint64(seed), 32))
		patched.look(place[0], place[1], 1200, 0, -50)
		patched.settle()
		before := len(patched.builds)
		patched.publish(patched.planet.Patch(patched.view.Point().Key(7)))
		patched.settle()

		fresh := start(patched.planet)
		fresh.engine.SetView(patched.view)
		fresh.settle()
		got, _ := patched.engine.Drawn()
		want, _ := fresh.engine.Drawn()
		if rebuilt := len(patched.builds) - before; len(got) != len(want) || rebuilt > before*2/3 {
			t.Fatalf("%v: %d chunks drawn against %d; %d of %d built again", place, len(got), len(want), rebuilt, before)
		}
		for i := range got {
			if patched.hashes[got[i].Slot] != fresh.hashes[want[i].Slot] {
				t.Errorf("%v: chunk %v is out of date", place, got[i].Key)
			}
		}
	}
}

func TestAVersionWithOneMoreLevelKeepsTheChunksAboveIt(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 32), roomy())
	w.look(20, 30, 3e6, 0, -90)
	w.settle()
	shown, _ := w.engine.Shown()
	deeper := *shown
	deeper.MaxLevel++
	w.engine.Invalidate("deeper", deeper, nil)
	w.engine.Tick(time.Hour)
	if w.engine.BuildNext() {
		t.Error("a chunk was built again")
	}
}
