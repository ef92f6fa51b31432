package collision

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/generator"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func smallZone() Zone { return Bounds{West: 20, South: 10, East: 24, North: 13} }

func TestAZoneAsksForAllItsTilesAtOnceAndForEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		planet := &watched{Planet: testplanet.New(1, 8), before: func(context.Context, healpix.Key) error { <-release; return nil }}
		g := open(t, planet, Options{Zone: smallZone(), Readers: 1000, Memory: -1, Work: 3})
		body := g.AddBody(above(healpix.PointFromLatLon(11, 22), 0))
		g.Tick(time.Now())
		synctest.Wait()
		first, _ := planet.count()
		for range 100 {
			time.Sleep(simulationStep)
			g.Tick(time.Now())
		}
		if stats := g.Stats(); stats.Shapes > 0 || stats.Held != 1 {
			t.Errorf("before any tile came: %+v", stats)
		}
		close(release)
		stats := wait(t, g)
		if tiles, reads := planet.count(); tiles != first || reads != first || stats.Shapes < 50 || stats.Regime != ZoneRegime || body.State().Held {
			t.Errorf("the first tick asked for %d tiles, and in the end %d were read %d times: %+v", first, tiles, reads, stats)
		}
	})
}

func TestATickDoesBoundedWorkAndASettledOneNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work = 5
		for _, local := range []bool{true, false} {
			planet := &watched{Planet: testplanet.New(1, 8)}
			g := open(t, planet, Options{Zone: smallZone(), Local: local, Work: work, Memory: -1})
			for before := g.Stats(); before.Waiting > 0; before = g.Stats() {
				g.Tick(time.Now())
				synctest.Wait()
				after := g.Stats()
				built, tries := after.Built-before.Built, after.Tries-before.Tries
				if built > work || tries > triesPerShape*work || local && (built != min(work, before.Waiting) || tries != built) {
					t.Fatalf("local %v: a tick tried the gate %d times and built %d shapes", local, tries, built)
				}
			}
			g.Tick(time.Now()) // for replies that were no longer needed
			settled, now := g.Stats(), time.Now()
			if allocations := testing.AllocsPerRun(20, func() { g.Tick(now) }); allocations > 0 || g.Stats() != settled {
				t.Errorf("local %v: a settled tick made %v allocations, and %+v of %+v", local, allocations, g.Stats(), settled)
			}
			if tiles, reads := planet.count(); tiles != reads {
				t.Errorf("local %v: %d tiles were read %d times", local, tiles, reads)
			}
		}
	})
}

func TestTheGroundUnderABodyGoesFirst(t *testing.T) {
	g := open(t, testplanet.New(1, 8), Options{Zone: smallZone(), Local: true, Work: 1})
	body := g.AddBody(above(healpix.PointFromLatLon(12.5, 23.5), -9000))
	g.Tick(time.Now())
	if !body.State().Grounded || g.Stats().Shapes != 1 {
		t.Errorf("after one tick: %+v, %+v", body.State(), g.Stats())
	}
}

func TestATileThatKeepsFailingHoldsOnlyItsOwnBodies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		good, bad, broken := healpix.PointFromLatLon(10, 20), healpix.PointFromLatLon(-40, -100), errors.New("broken")
		g := open(t, &watched{Planet: testplanet.New(1, 8), before: func(_ context.Context, key healpix.Key) error {
			if key == bad.Key(2) {
				return broken
			}
			return nil
		}}, Options{Work: 1})
		var stuck *Body
		for range 30 {
			stuck = g.AddBody(above(bad, -9000))
		}
		free := g.AddBody(above(good, -9000))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := g.Wait(ctx); !errors.Is(err, broken) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Wait gave %v", err)
		}
		if state := stuck.State(); !state.Held || state.Position != above(bad, -9000) || !free.State().Grounded || g.Stats().FailedReads > 20 {
			t.Errorf("%+v and %+v, with %+v", state, free.State(), g.Stats())
		}
	})
}

func TestTheRegimeFollowsTheZoneAndTheLevel(t *testing.T) {
	inside, outside := healpix.PointFromLatLon(11, 22), healpix.PointFromLatLon(-50, 100)
	for _, c := range []struct {
		options Options
		regime  Regime
		level   int
	}{
		{Options{}, PinRegime, 11},
		{Options{Level: 3}, PinRegime, 3},
		{Options{Zone: smallZone()}, ZoneRegime, dataLevel},
		{Options{Zone: smallZone(), Level: 5}, ZoneRegime, 5},
		{Options{Zone: smallZone(), Level: dataLevel + 1}, PinRegime, dataLevel + 1},
	} {
		planet := testplanet.New(1, 8)
		g := open(t, planet, c.options)
		before := wait(t, g)
		body, pin := g.AddBody(above(inside, 2000)), must(g.Pin(outside, 10))
		wait(t, g)
		body.Move(above(outside, 2000), mgl64.Vec3{})
		after, zoned := wait(t, g), c.regime == ZoneRegime
		if after.Regime != c.regime || after.Level != c.level || zoned != (after.Shapes == before.Shapes) || zoned == (before.Shapes == 0) || pin.Ready() == zoned {
			t.Errorf("%+v gave %+v and then %+v", c.options, before, after)
		}
		if state := body.State(); state.Held != zoned || state.Outside != zoned || zoned != (state.Position == above(inside, 2000)) {
			t.Errorf("%+v: a body sent out of the zone is %+v", c.options, state)
		}
		want, _ := terrain.NewReader(planet).Height(t.Context(), outside)
		if height, ok := g.DataHeight(outside); !ok || height != want {
			t.Errorf("%+v: the data's height is %v, %v, expected %v", c.options, height, ok, want)
		}
	}
}

func TestBodiesSharePinsAndFindTheGroundAheadReady(t *testing.T) {
	g, start := open(t, testplanet.New(1, 8), Options{Local: true}), above(healpix.PointFromLatLon(10, 20), 2000)
	a, b := g.AddBody(start), g.AddBody(start)
	if stats := wait(t, g); stats.Shapes != 9 || stats.Built != 9 {
		t.Errorf("two bodies at one place: %+v", stats)
	}
	a.Remove()
	a.Remove()
	velocity := start.Cross(mgl64.Vec3{0, 0, 1}).Normalize().Mul(200)
	state := b.Move(start, velocity)
	for step := range 20 { // eight chunks a tick
		g.Tick(time.Now())
		state = b.Move(state.Position.Add(velocity), velocity)
		if state.Held {
			t.Fatalf("step %d outran the ground", step)
		}
	}
	b.Remove()
	if g.Stats().Shapes != 0 || g.Stats().Waiting != 0 {
		t.Errorf("with no bodies: %+v", g.Stats())
	}
}

func TestABodySentNowhereIsHeld(t *testing.T) {
	g, start := open(t, testplanet.New(1, 8), Options{Local: true}), above(healpix.PointFromLatLon(10, 20), 2000)
	body := g.AddBody(start)
	wait(t, g)
	for _, nowhere := range []mgl64.Vec3{{}, {math.NaN(), 0, 0}, {math.Inf(1), 0, 0}, {1e300, 1e300, 0}} {
		body.Move(nowhere, nowhere)
		wait(t, g)
		if !body.State().Outside || body.State().Position != start {
			t.Errorf("sent to %v it is %+v", nowhere, body.State())
		}
		if state := body.Move(start, nowhere); state.Held {
			t.Errorf("with a velocity of %v it is %+v", nowhere, state)
		}
	}
}

func TestAPinCoversItsRadius(t *testing.T) {
	g, random := open(t, testplanet.New(1, 8), Options{Local: true}), rand.New(rand.NewPCG(4, 4))
	for _, place := range awkwardPlaces() {
		pin := must(g.Pin(place, 100))
		wait(t, g)
		for range 50 {
			p := healpix.PointFromVector(above(place, 0).Add(above(place, 0).Cross(randomDirection(random)).Normalize().Mul(100)))
			if normal, ok := g.Normal(p); !ok || !pin.Ready() || normal.Dot(p.Vector()) <= 0 {
				t.Fatalf("100 m from %+v the normal is %v, %v", place, normal, ok)
			}
		}
		pin.Release()
		if pin.Ready() || g.Stats().Shapes > 0 {
			t.Errorf("a released pin left %+v", g.Stats())
		}
	}
	if _, err := g.Pin(healpix.Point{}, 1e4); err == nil || !strings.Contains(err.Error(), "16384") {
		t.Errorf("a huge pin gave %v", err)
	}
}

func TestAnInvalidationRebuildsOnlyTheAffectedShapes(t *testing.T) {
	place, older := healpix.PointFromLatLon(11, 22).Key(5).Center(), testplanet.New(1, 32)
	newer := older.Patch(place.Key(5))
	for name, changed := range map[string]terrain.Ranges{"exact": newer.Changes(older), "everything": terrain.AllKeys()} {
		options := Options{Zone: Bounds{10, 0, 35, 22}, Level: 4}
		m := newMirror(t, &options)
		g := open(t, older, options)
		body := g.AddBody(above(place, -9000))
		first, shapes, stood := wait(t, g), maps.Clone(m.shapes), body.State()
		if err := g.Update(newer.Version(), newer, changed); err != nil || !body.State().Held || name == "exact" && len(m.shapes) < len(shapes)/2 {
			t.Fatalf("%s: %v, with %+v and %d of %d shapes", name, err, body.State(), len(m.shapes), len(shapes))
		}
		second := wait(t, g)
		for key, shape := range m.shapes {
			truthOf(newer).check(t, shape)
			if shape != shapes[key] && !slices.Contains(neighborhood.Append(nil, place.Key(4)), key) {
				t.Errorf("%s: shape %v was rebuilt", name, key)
			}
		}
		if rise := body.State().Height - stood.Height; second.Built-first.Built > 9 || len(m.shapes) != len(shapes) || rise < 30 || !body.State().Grounded {
			t.Errorf("%s: %+v became %+v, and the body rose %v m", name, first, second, rise)
		}
		if err := g.Update(older.Version(), older, changed); err != nil {
			t.Fatal(err)
		}
		wait(t, g)
		if body.State().Position.Sub(stood.Position).Len() > 1e-6 {
			t.Errorf("%s: after a rollback the body is %+v, expected %+v", name, body.State(), stood)
		}
	}
}

// shallow is a planet without its levels below some depth.
type shallow struct {
	*testplanet.Planet
	depth int
}

func (s shallow) Version() terrain.Version { return "shallow" }

func (s shallow) Manifest() terrain.Manifest {
	manifest := s.Planet.Manifest()
	manifest.MaxLevel = s.depth
	return manifest
}

func (s shallow) Tile(ctx context.Context, key healpix.Key) ([]byte, error) {
	tile, _ := s.Lookup(key)
	if tile == nil || key.Level() != s.depth {
		return s.Planet.Tile(ctx, key)
	}
	leaf := *tile
	leaf.Children = 0
	return terrain.EncodeTile(&leaf)
}

func TestAnAddedLevelReachesShapesFromMemoryAndFromDisk(t *testing.T) {
	deep, place := testplanet.New(1, 8), healpix.PointFromLatLon(11, 22)
	for _, restart := range []bool{false, true} {
		dir := t.TempDir()
		options := Options{Zone: smallZone(), Level: 6, Cache: must(OpenCache(dir, 1<<30))}
		m := newMirror(t, &options)
		g := open(t, shallow{deep, 2}, options)
		g.AddBody(above(place, 0))
		if stats := wait(t, g); stats.Regime != PinRegime {
			t.Fatalf("below the data: %+v", stats)
		}
		options.Cache.Close()
		if restart {
			g.Close()
			options.Cache = must(OpenCache(dir, 1<<30))
			t.Cleanup(options.Cache.Close)
			g = open(t, deep, options)
		} else if err := g.Update(deep.Version(), deep, terrain.Ranges{{First: healpix.KeyFromIndex(2, 0), Last: terrain.AllKeys()[0].Last}}); err != nil {
			t.Fatal(err)
		}
		if stats := wait(t, g); stats.Regime != ZoneRegime || stats.Shapes < 9 {
			t.Errorf("within the data: %+v", stats)
		}
		for _, shape := range m.shapes {
			truthOf(deep).check(t, shape)
		}
	}
}

func TestBodiesMoveToAPlanetOfAnotherSize(t *testing.T) {
	place, large := healpix.PointFromLatLon(11, 22), must(generator.New(generator.Settings{Name: testplanet.Name, Radius: 3e5, MaxLevel: 2}))
	var options Options
	newMirror(t, &options)
	g := open(t, testplanet.New(1, 8), options)
	body, pin := g.AddBody(above(place, -9000)), must(g.Pin(place, 20))
	wait(t, g)
	if err := g.Update(large.Version(), large, nil); err != nil {
		t.Fatal(err)
	}
	wait(t, g)
	want, _ := terrain.NewReader(large).Height(t.Context(), place)
	if state := body.State(); math.Abs(state.Position.Len()-3e5-want) > 0.01 || !pin.Ready() {
		t.Errorf("%+v, expected a height of %v", state, want)
	}
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryReturnsToItsBudgetWhenBodiesLeave(t *testing.T) {
	// A Ground's samplers and empty maps take a fixed amount more.
	const budget, fixed = 1 << 20, 1 << 20
	planet, random := testplanet.New(1, 32), rand.New(rand.NewPCG(5, 5))
	places := make([]mgl64.Vec3, 40)
	for i := range places {
		places[i] = randomDirection(random).Mul(radius)
	}
	visit := func(g *Ground) (busy Stats) {
		var bodies []*Body
		for _, place := range places {
			bodies = append(bodies, g.AddBody(place))
		}
		busy = wait(t, g)
		for _, body := range bodies {
			body.Remove()
		}
		g.Tick(time.Now())
		return busy
	}
	warm := open(t, planet, Options{}) // the planet keeps what it generates
	visit(warm)
	warm.Close()

	empty, g := heapBytes(), open(t, planet, Options{Memory: budget, Local: true})
	busy := visit(g)
	left, heap := g.Stats(), heapBytes()-empty
	if busy.UsedBytes < 6*budget || left.SpareBytes > budget || left.SpareBytes < budget*9/10 || left.UsedBytes > healpix.Faces*g.tileBytes() || heap > budget+fixed {
		t.Errorf("%+v became %+v, with %d bytes of heap", busy, left, heap)
	}
	if body := g.AddBody(places[len(places)-1]); body.State().Held {
		t.Error("the latest place was not kept")
	} else {
		body.Remove()
	}
	g.SetMemory(0)
	if g.Stats().SpareBytes != 0 {
		t.Errorf("without a budget: %+v", g.Stats())
	}
}

func TestAGroundServesManyGoroutinesAndCanBeClosedUnderThem(t *testing.T) {
	planet, cache := testplanet.New(1, 8), must(OpenCache(t.TempDir(), 100<<10))
	defer cache.Close()
	g, place := open(t, planet, Options{Cache: cache}), healpix.PointFromLatLon(11, 22)
	var users sync.WaitGroup
	for i := range 4 {
		users.Go(func() {
			body := g.AddBody(above(place, 0))
			defer body.Remove()
			for step := 0.0; g.Wait(t.Context()) == nil; step++ {
				state := body.Move(above(healpix.PointFromLatLon(11, 22+step*float64(i)/50), -9000), mgl64.Vec3{})
				if !state.Held && !state.Grounded {
					t.Errorf("%+v", state)
				}
			}
		})
	}
	for range 5 {
		next := planet.Patch(place.Key(5))
		if err := g.Update(next.Version(), next, next.Changes(planet)); err != nil {
			t.Error(err)
		}
		planet = next
		time.Sleep(10 * time.Millisecond)
	}
	g.Close()
	users.Wait()
	if stats := g.Stats(); stats.UsedBytes+stats.SpareBytes > 0 || !errors.Is(g.SetZone(nil), ErrClosed) || !g.AddBody(above(place, 0)).State().Held {
		t.Errorf("after Close: %+v", stats)
	}
}
