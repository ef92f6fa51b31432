package lod_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

var seeds = flag.Uint64("seeds", 24, "how many seeds the simulation runs")

func roomy() lod.Budget { return lod.Budget{Tiles: 20000, Chunks: 20000} }

func (w *world) jumpAnywhere() {
	places := [][2]float64{{90, 0}, {-90, 33}, {41.8103149, 90}, {-41.8103149, 180}, {0, 180}}
	place := [2]float64{w.random.Float64()*180 - 90, w.random.Float64()*360 - 180}
	if w.random.IntN(3) == 0 {
		place = places[w.random.IntN(len(places))]
	}
	w.look(place[0], place[1], 2*math.Pow(1e5, w.random.Float64()), w.random.Float64()*360, 10-w.random.Float64()*100)
}

func (w *world) wander(ticks int) {
	ground, _ := truth(w.planet).Height(w.view.Point(), w.planet.Manifest().MaxLevel)
	clearance := max(w.view.Alt-ground, 2)
	north, east, climb, turn := w.random.NormFloat64(), w.random.NormFloat64(), w.random.NormFloat64()/15, w.random.NormFloat64()*8
	for range ticks {
		step, v := min(clearance/5000, 1), w.view
		clearance = min(max(clearance*math.Exp(climb), 2), 2e5)
		w.look(min(max(v.Lat+north*step, -90), 90), v.Lon+east*step, clearance, v.Heading+turn, v.Pitch)
		w.tick()
	}
}

// Each seed flies, patches and rolls back over a network that delays, reorders, loses and damages replies.
func TestAnyHistoryEndsLikeAFreshClient(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			history := []*testplanet.Planet{testplanet.New(seed, []int{8, 5, 16}[seed%3])}
			budget := []lod.Budget{roomy(), {Tiles: 500, Chunks: lod.MinChunks}}[seed/3%2]
			w := newWorld(t, seed, history[0], budget)
			w.delay, w.trouble, w.buildsPerTick = 400*time.Millisecond, 0.01*float64(seed%4), 10+w.random.IntN(60)
			w.preparation = time.Duration(seed/2%2) * 150 * time.Millisecond
			w.engine.Configure(lod.Settings{NoPrefetch: seed%5 == 0, Frugal: seed%7 == 0})
			w.jumpAnywhere()
			for range 14 {
				switch w.random.IntN(7) {
				case 0:
					w.jumpAnywhere()
				case 1, 2:
					history = append(history, w.planet.Patch(w.view.Point().East(w.random.NormFloat64()/50).Key(2+w.random.IntN(5))))
					w.publish(history[len(history)-1])
				case 3:
					w.publish(history[w.random.IntN(len(history))])
				case 4:
					w.look(w.view.Lat, w.view.Lon, 2+w.random.Float64()*500, w.view.Heading, w.view.Pitch)
					w.settle()
				}
				w.wander(w.random.IntN(30))
			}
			w.wander(1)
			w.settle()

			fresh := newWorld(t, seed+1000, w.planet, budget)
			fresh.view = w.view
			fresh.engine.SetView(w.view)
			fresh.settle()
			got, _ := w.engine.Drawn()
			want, _ := fresh.engine.Drawn()
			if w.engine.DrawnSetHash() != fresh.engine.DrawnSetHash() {
				t.Errorf("%d chunks are drawn at %+v, but a fresh client draws %d others", len(got), w.view, len(want))
			}
			if _, current := w.engine.Shown(); !current {
				t.Error("settled on an outgoing version")
			}

			probe := w.engine.Probe(healpix.PointFromLatLon(w.view.Lat/2, w.view.Lon+40))
			w.until("probed", func() bool { _, known := probe.Height(); return known })
			height, _ := probe.Height()
			if want, _ := truth(w.planet).Height(healpix.PointFromLatLon(w.view.Lat/2, w.view.Lon+40), 7); height != want {
				t.Errorf("probed %v, want %v", height, want)
			}
			probe.Close()

			w.rest()
			before, asked := w.engine.Stats(), len(w.asked)
			for range 5 {
				if w.tick() || w.engine.Stats() != before || len(w.asked) != asked {
					t.Fatalf("a tick at rest did work: %+v, then %+v", before, w.engine.Stats())
				}
			}
		})
	}
}

func TestTheGroundUnderTheCameraIsBuiltFirstAndEachChunkOnce(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(20, 30, 300, 0, -10)
	w.buildsPerTick = 0
	for range 30 {
		w.tick()
	}
	w.buildsPerTick = 1000
	w.rest()
	for level, key := range w.builds[:7] {
		if key != w.view.Point().Key(level) {
			t.Fatalf("the first builds were %v", w.builds[:7])
		}
	}
	if unique := slices.Compact(slices.Sorted(slices.Values(w.builds))); len(unique) != len(w.builds) {
		t.Errorf("%d builds made %d chunks", len(w.builds), len(unique))
	}
}

func TestTurningOnTheSpotFetchesAndBuildsNothingTwiceAndMakesNoGarbage(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(3, 8), roomy())
	turn := func() {
		for heading := 0.0; heading < 360; heading += 24 {
			w.look(-35, 100, 150, heading, -15-heading/12)
			w.rest()
		}
	}
	turn()
	turn()
	if unique := slices.Compact(slices.Sorted(slices.Values(w.builds))); len(unique) != len(w.builds) {
		t.Errorf("%d builds made %d chunks", len(w.builds), len(unique))
	}
	before := w.engine.Stats()
	allocations := testing.AllocsPerRun(360, func() {
		w.view.Heading, w.now = math.Mod(w.view.Heading+2, 360), w.now+tickTime
		w.view.Pitch = -15 - w.view.Heading/12
		w.engine.SetView(w.view)
		w.engine.Tick(w.now)
		w.engine.Wants()
		w.engine.BuildNext()
		w.engine.Cover()
	})
	if after := w.engine.Stats(); allocations > 0 || after.Traversals < before.Traversals+100 {
		t.Errorf("%v allocations a frame, in %d traversals", allocations, after.Traversals-before.Traversals)
	}
}

func TestWithStorageNewTilesReplaceThoseLongUnused(t *testing.T) {
	// tour returns the tiles in memory after each of some stays at new places. Those that are never evicted are left out.
	tour := func(stored bool, stay time.Duration) (resident []int) {
		w := newWorld(t, 1, testplanet.New(3, 8), roomy())
		w.engine.RelyOnStorage(stored)
		for stop := range 20 {
			w.look(-35, float64(18*stop), 150, 0, -30)
			w.rest()
			w.now += stay
			count := w.engine.Stats().TilesResident
			for key, state := range w.engine.Tiles() {
				if key.Level() <= 4 && state == lod.TileFetched {
					count--
				}
			}
			resident = append(resident, count)
		}
		return resident
	}
	kept, hurried, renewed := tour(false, 2*time.Minute), tour(true, 0), tour(true, 2*time.Minute)
	if !slices.Equal(hurried, kept) {
		t.Errorf("a quick tour keeps %v of %v", hurried, kept)
	}
	if slices.Max(renewed[10:]) > slices.Max(renewed[:10]) || kept[19] < kept[9]*3/2 {
		t.Errorf("a slow tour keeps %v of %v", renewed, kept)
	}
}

func TestOnePassServesSeveralFramesOfASlowFlightAndLeavesNothingOut(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(3, 8), roomy())
	w.look(-35, 100, 400, 0, -15)
	w.rest()
	const frames = 300
	passes := map[int]bool{}
	for i := range frames {
		w.view.Heading, w.view.Pitch, w.view.Lon = float64(i)/2, -15+5*math.Sin(float64(i)/20), w.view.Lon+1e-3
		w.engine.SetView(w.view)
		w.tick()
		passes[w.engine.Pass()] = true
		if _, frame := w.engine.Drawn(); frame.Forward != w.view.Frame(w.planet.Manifest().Radius).Forward {
			t.Fatalf("frame %d is drawn from an earlier view", i)
		}
		for range 10 {
			w.checkDrawn()
		}
	}
	if len(passes) > frames*2/3 {
		t.Errorf("%d passes in %d frames", len(passes), frames)
	}
}

func TestGroundOffScreenLoadsOnlyOnceTheCameraStirs(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(3, 8), roomy())
	w.look(-35, 100, 150, 0, -15)
	w.settle()
	onScreen, picture := len(w.builds), w.engine.DrawnSetHash()
	w.rest()
	if len(w.builds) != onScreen {
		t.Errorf("%d chunks were built for a camera at rest", len(w.builds)-onScreen)
	}
	w.engine.Stir()
	w.rest()
	if len(w.builds) <= onScreen || w.engine.DrawnSetHash() != picture {
		t.Errorf("%d chunks were added, and the picture went from %s to %s", len(w.builds)-onScreen, picture, w.engine.DrawnSetHash())
	}
}

func TestAMissingNeighbourDefersItsChunksAndIsAskedForAgain(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(20, 30, 300, 0, -40)
	below := w.view.Point().Key(2)
	missing := below.Neighbors()[healpix.South]
	w.withheld = func(key healpix.Key) bool { return key == missing }
	for range 20 * time.Second / tickTime {
		w.tick()
	}
	if w.engine.Settled() || slices.Contains(w.builds, below) || w.engine.Progress() != lod.Coarse {
		t.Fatal("the parent should stand in, unsettled")
	}
	if failed := w.engine.Stats().FailedRequests; failed < 2 || failed > 4 {
		t.Errorf("%d requests expired in 20 s", failed)
	}
	w.withheld = func(healpix.Key) bool { return false }
	w.settle()
}

func TestACorruptTileIsCountedAndFetchedAgainWithBackOff(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(0, 0, 1e5, 0, -90)
	var times []time.Duration
	for len(times) < 5 {
		w.now += tickTime
		w.engine.Tick(w.now)
		wants, _ := w.engine.Wants()
		for _, want := range wants {
			if w.engine.Deliver(want.Ticket, []byte("junk")) == nil {
				t.Fatal("junk was accepted")
			}
			if want.Key == healpix.KeyFromIndex(0, 4) {
				times = append(times, w.now)
			}
		}
	}
	if times[4]-times[3] < 4*(times[1]-times[0]) || w.engine.Stats().CorruptTiles != 5*12 {
		t.Errorf("asked at %v; %+v", times, w.engine.Stats())
	}
	w.settle()
}

func TestRingsLieUnderAndAheadOfTheCameraAndRankBelowTheScreen(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(10, 0, 4e4, 0, 60) // at the sky, so that the screen needs no fine tile
	w.rest()
	askedAround := func(centre healpix.Key) bool {
		around := centre.Neighbors()
		return !slices.ContainsFunc(append(around[:], centre), func(key healpix.Key) bool {
			if tile, _ := w.planet.Lookup(key); tile == nil {
				return false
			}
			return !slices.ContainsFunc(w.asked, func(want lod.Want) bool { return want.Key == key && want.Priority == lod.Prefetch })
		})
	}
	for level := 4; level <= 7; level++ {
		if !askedAround(w.view.Point().Key(level)) {
			t.Errorf("no ring at level %d", level)
		}
	}
	const degreesPerSecond = 5
	for i := range 100 {
		w.look(10, float64(i)*tickTime.Seconds()*degreesPerSecond, 4e4, 0, 60)
		w.tick()
	}
	if !askedAround(healpix.PointFromLatLon(10, w.view.Lon+3).Key(5)) || askedAround(healpix.PointFromLatLon(10, -8).Key(5)) {
		t.Error("the second ring should lie ahead and not behind")
	}
}

func TestAPatchCostsOnlyWhatItTouches(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(20, 30, 800, 0, -30)
	w.rest()
	builds := len(w.builds)
	for name, cell := range map[string]healpix.Key{"near": w.view.Point().Key(6), "far": healpix.PointFromLatLon(-20, -150).Key(6)} {
		patched := w.planet.Patch(cell)
		changed := patched.Changes(w.planet)
		w.asked, w.builds = nil, nil
		w.publish(patched)
		w.rest()
		for _, want := range w.asked {
			if !changed.Contains(want.Key) || name == "far" && want.Key.Level() > 1 {
				t.Errorf("%s: tile %v was fetched again", name, want.Key)
			}
		}
		if name == "near" && len(w.builds) == 0 || len(w.builds) > builds/2 {
			t.Errorf("%s: %d of %d chunks were built again", name, len(w.builds), builds)
		}
	}
}

func TestCachesStayWithinTheirBudgetsOverALongFlight(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), lod.Budget{Tiles: 1500, Chunks: 900})
	w.look(5, 0, 400, 90, -20)
	w.rest()
	for lon := 0.0; lon < 120; lon += 0.4 {
		w.look(5, lon, 400, 90, -20)
		w.tick()
	}
	w.rest()
	if stats := w.engine.Stats(); stats.TilesResident > 1500 || stats.TileEvictions == 0 || stats.ChunkEvictions == 0 {
		t.Errorf("%+v", stats)
	}
	w.asked = nil
	w.look(5, 0, 400, 90, -20)
	w.settle()
	if len(w.asked) == 0 || slices.ContainsFunc(w.asked, func(want lod.Want) bool { return want.Key.Level() <= 4 && want.Priority <= lod.OnScreen }) {
		t.Error("fine tiles should have been evicted, and none of levels 0 to 4")
	}
}

func TestDetailChangesGraduallyInBothDirections(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(20, 30, 3000, 0, -90)
	w.rest()
	// levelAt is the level of detail under the middle of the view, with morphs as fractions.
	levelAt := func() (level float64) {
		drawn, _ := w.engine.Drawn()
		cell := w.view.Point().Key(healpix.MaxLevel)
		for _, draw := range drawn {
			if draw.Key.Contains(cell) && draw.Quadrants>>cell.Ancestor(draw.Key.Level()+1).Quadrant()&1 != 0 {
				level = float64(draw.Key.Level()-1) + float64(slices.Max(draw.Detail[:]))
			}
		}
		return level
	}
	start, deepest := levelAt(), 0.0
	for tick, previous := 0, start; tick < 400; tick++ {
		w.look(20, 30, 3000*math.Pow(0.992, float64(min(tick, 400-tick))), 0, -90)
		w.tick()
		if math.Abs(levelAt()-previous) > 0.3 {
			t.Fatalf("tick %d went from level %.2f to %.2f", tick, previous, levelAt())
		}
		previous = levelAt()
		deepest = max(deepest, previous)
	}
	if deepest < start+1.5 {
		t.Errorf("the descent went only from level %.2f to %.2f", start, deepest)
	}
}

func TestRebuildRestoresTheSamePictureFromTilesInMemory(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(2, 8), roomy())
	w.look(20, 30, 500, 10, -20)
	w.rest()
	hash := w.engine.DrawnSetHash()
	w.chunks, w.covered, w.asked = map[int]*built{}, false, nil
	w.pool.Rebuild(roomy(), w)
	w.rest()
	if w.engine.DrawnSetHash() != hash || len(w.asked) > 0 {
		t.Errorf("%d requests, hash %s, want %s", len(w.asked), w.engine.DrawnSetHash(), hash)
	}
}

func TestViewsOfOnePoolFetchAndBuildNothingTwice(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.delay, w.buildsPerTick = 200*time.Millisecond, 20
	w.look(20, 30, 800, 0, -30)
	patched := w.planet.Patch(w.view.Point().Key(6))
	views := []*world{w, w.split(w.planet), w.split(patched)}
	w.until("all at rest", func() bool {
		return !slices.ContainsFunc(views, func(v *world) bool { return v != w && v.tick() }) &&
			!slices.ContainsFunc(views, func(v *world) bool {
				return v.engine.Progress() < lod.Idle
			})
	})

	alone := newWorld(t, 1, patched, roomy())
	alone.engine.SetView(w.view)
	alone.rest()
	if views[1].engine.DrawnSetHash() != w.engine.DrawnSetHash() || views[2].engine.DrawnSetHash() != alone.engine.DrawnSetHash() {
		t.Error("sharing changed a drawn set")
	}
	if len(w.builds) > len(alone.builds)*3/2 {
		t.Errorf("three views built %d chunks, and one alone %d", len(w.builds), len(alone.builds))
	}
	fetched := map[healpix.Key]int{}
	for _, v := range views {
		for _, want := range v.asked {
			if tile, _ := w.planet.Lookup(want.Key); tile != nil && !slices.Contains(v.cancelled, want.Ticket) && !patched.Changes(w.planet).Contains(want.Key) {
				fetched[want.Key]++
				if fetched[want.Key] > 1 {
					t.Fatalf("tile %v was fetched twice", want.Key)
				}
			}
		}
	}
	for _, v := range views {
		v.engine.Close()
	}
	if len(w.chunks) > 0 {
		t.Errorf("%d chunks outlived their engines", len(w.chunks))
	}
}

func TestExaggerationSteepensWithoutFetchingAgain(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.look(20, 30, 3000, 0, -90)
	w.rest()
	before, _ := w.engine.Height(w.view.Point())
	known := slices.Clone(w.asked)
	w.engine.Exaggerate(4)
	w.rest()
	after, _ := w.engine.Height(w.view.Point())
	again := func(want lod.Want) bool {
		return slices.ContainsFunc(known, func(old lod.Want) bool { return old.Key == want.Key && want.Key.Level() <= 2 })
	}
	if after != before || w.engine.Exaggeration() != 4 || slices.ContainsFunc(w.asked[len(known):], again) {
		t.Errorf("the ground went from %v to %v", before, after)
	}
}

func TestAnEyeUndergroundLearnsTheFinestHeightBeforeSettling(t *testing.T) {
	w := newWorld(t, 1, testplanet.New(1, 8), roomy())
	w.engine.Configure(lod.Settings{NoPrefetch: true})
	w.look(20, 30, -1500, 0, 0)
	w.view.Lines = 20
	w.engine.SetView(w.view)
	w.settle()
	if _, known := w.engine.Height(w.view.Point()); !known {
		t.Error("the height is unknown")
	}
}
