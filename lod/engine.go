// Package lod decides which tiles to ask for, which chunks to build and which to draw. It does no I/O, starts no
// goroutine and reads no clock: views, replies and invalidations go in; wants, builds and a drawn set come out.
//
// A host calls SetView and Tick, sends the Wants, hands replies to Deliver or Refuse, calls BuildNext while it has
// time, calls Cover, and draws what Drawn returns. Progress says how far the view has loaded. docs/architecture.md
// states the rules that the engine keeps.
package lod

import (
	"cmp"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Settings change what is fetched beyond the screen. They never change the drawn set.
type Settings struct {
	// NoPrefetch turns off the rings, and the lead with which a moving camera loads.
	NoPrefetch bool
	// Frugal loads nothing where the camera is not looking.
	Frugal bool
}

// Counters only ever rise.
type Counters struct {
	Traversals, GateAccepts, GateDefers, ChunksBuilt int
	FailedRequests, CorruptTiles, StaleReplies       int
	// BackPressure counts the times that work waited for room in a queue or a budget.
	BackPressure int
	// A prefetched tile is a hit once a chunk needs it, and waste when the rings move on before one has.
	PrefetchHits, PrefetchWaste int
}

// Stats describes the engine at one moment.
type Stats struct {
	Counters
	TilesResident, TileEvictions, TilesInFlight  int
	ChunksResident, ChunkEvictions, ChunksWanted int
	// ChunksWaiting counts the wanted chunks that are not built. Those off screen count once the camera stirs.
	ChunksWaiting int
}

// Engine streams one planet for one view. It is not safe for concurrent use.
type Engine struct {
	pool         *Pool
	version      terrain.Version
	planet       *planet
	exaggeration float64
	// budget is this engine's share.
	budget   Budget
	settings Settings
	// stored is what RelyOnStorage was told.
	stored   bool
	counters Counters
	now      time.Duration

	// view is the latest; ticked is that of the last Tick, and chosen that of the last traversal.
	view, ticked, chosen View
	// frozen, unless it is zero, stands in for the camera in traversals.
	frozen   Camera
	tickedAt time.Duration
	// exact means that the last traversal started afresh from this very view.
	exact bool
	// tilesCame asks for a traversal once the backlog has run dry, and wantsChanged for one at once.
	tilesCame, wantsChanged, coverChanged bool
	chosenAt                              time.Duration

	requests tiles.Requests
	heights  *tiles.Layer
	over     layering
	sheets   sheeting
	drape    draping
	// wants and cancels are what Wants last returned.
	wants   []Want
	cancels []Ticket

	// chunks holds those that this engine has used, in any version.
	chunks  map[healpix.Key]*chunk
	tree    *tree
	sampler *terrain.Sampler
	// recorder is the sampler of builds, and record its lookup, which fills inputs.
	recorder   *terrain.Sampler
	record     terrain.Lookup
	inputs     []healpix.Key
	probes     []*Probe
	picker     picker
	lastHeight knownHeight
	lastWater  knownWater

	selection
	cover
	prefetch
	transition
}

// NewEngine adds a view of one version of the planet. Nothing happens until SetView is called.
func (p *Pool) NewEngine(version terrain.Version, manifest terrain.Manifest) *Engine {
	e := &Engine{pool: p, version: version, exaggeration: 1, chunks: map[healpix.Key]*chunk{}}
	e.heights = e.requests.NewLayer()
	e.heights.PinnedLevels, e.heights.Elsewhere = pinnedLevels, e.borrowTile
	e.jump()
	e.setPlanet(newPlanet(manifest, 1))
	p.engines = append(p.engines, e)
	p.shareOut()
	return e
}

func (e *Engine) setPlanet(next *planet) {
	e.planet, e.heights.MaxLevel = next, next.MaxLevel
	e.sampler = terrain.NewSampler(next.TileRes, e.lookup)
	e.record = e.recordingLookup
	e.recorder = terrain.NewSampler(next.TileRes, e.record)
	e.tree = e.newTree()
	e.setLayers()
	e.picker.reset(e.shown().planet, e.shownLookup)
}

// Exaggerate steepens all slopes by a factor of at least 1. It shrinks the radius that Shown gives, so heights and
// altitudes keep their values, and level distances do not.
func (e *Engine) Exaggerate(factor float64) {
	factor = max(factor, 1)
	if factor != e.exaggeration {
		e.exaggeration = factor
		e.Invalidate(e.version, e.planet.stated, nil)
	}
}

// Exaggeration returns the factor in effect on screen, which is less than that asked for on a planet with deep basins.
func (e *Engine) Exaggeration() float64 {
	return e.shown().planet.stated.Radius / e.shown().planet.Radius
}

// MostExaggeration returns the highest factor that can take effect on screen. It is infinite without any basin.
func (e *Engine) MostExaggeration() float64 {
	stated := &e.shown().planet.stated
	return stated.Radius / leastRadius(stated)
}

// SetView moves the camera. It costs nothing until the next Tick.
func (e *Engine) SetView(view View) { e.view = view }

// Configure applies settings.
func (e *Engine) Configure(settings Settings) {
	if settings != e.settings {
		e.settings, e.wantsChanged = settings, true
	}
}

// Tick brings the wants and the backlog up to date at a time on any steady clock. Call it after replies as well as
// before frames. When nothing has changed it does nothing.
func (e *Engine) Tick(now time.Duration) {
	e.now, e.heights.Now = now, now
	if e.view.Lines == 0 {
		return
	}
	moving := e.view != e.ticked
	if moving {
		if !e.Frozen() {
			e.trackMotion()
		}
		e.ticked, e.tickedAt = e.view, now
		e.exact, e.moved, e.complete = false, true, false
		if e.arriveAt != Never || now-e.jumpedAt > arrivalTime {
			e.arriveAt = now
		}
	}
	if !e.arrived && now >= e.arriveAt {
		e.arrived, e.wantsChanged = true, true
	}
	// While the camera moves, a traversal from nearby is good enough. Once it rests, one starts afresh.
	rested := !e.exact && !moving && now-e.tickedAt >= restTime
	if rested {
		e.exact, e.screenDetail, e.velocity, e.coverChanged = true, 1, mgl64.Vec3{}, true
		if e.wantedCount < e.budget.Chunks*2/3 {
			e.aroundDetail = min(e.aroundDetail/detailStep, 1)
		}
	}
	if rested || now >= e.chooseAt() || moving && !e.Frozen() && e.movedEnough() {
		e.tilesCame, e.wantsChanged, e.chosen, e.chosenAt = false, false, e.view, now
		e.chosen.Camera = cmp.Or(e.frozen, e.view.Camera)
		e.sampler.Reset()
		e.choose()
		e.moveRings()
		e.over.stale = e.over.stale || e.arriving() && len(e.over.layers) > 0 // passes are then too few to wait for
		e.trimTiles()
	}
	e.followLayers()
}

// chooseAt returns when tiles or settings call for a traversal, or Never.
func (e *Engine) chooseAt() time.Duration {
	switch {
	case e.wantsChanged:
		return 0
	case e.tilesCame && e.waiting == 0 && !e.exact && e.arrived:
		return e.chosenAt + idleBatchTime
	case e.tilesCame && e.starved && !e.requests.Awaits(e.heights):
		return 0
	case e.tilesCame:
		return e.chosenAt + batchTime
	}
	return Never
}

// Undecided reports whether tiles have come that the wants do not yet reflect.
//
// Deprecated: not meant for other programs.
func (e *Engine) Undecided() bool { return e.tilesCame }

// Stir says that the camera may be about to move, so that the ground which a turn would show starts to load.
// Moving it says the same. The result is whether that is news.
func (e *Engine) Stir() bool {
	news := !e.stirred
	e.stirred, e.wantsChanged = true, e.wantsChanged || news
	return news
}

// Arrived reports whether the screen is no longer served ahead of all else, as it is after a jump.
//
// Deprecated: not meant for other programs.
func (e *Engine) Arrived() bool { return e.arrived }

func (e *Engine) mayTurn() bool { return e.stirred && !e.settings.Frugal }

func (e *Engine) looksAround() bool { return e.arrived && e.mayTurn() }

// batchTime is how long tiles may wait for others to arrive, so that one traversal serves them all.
// While a moving camera lacks nothing on screen, they wait idleBatchTime, since it is likely to traverse anyway.
const batchTime, idleBatchTime = 30 * time.Millisecond, 150 * time.Millisecond

// restTime is how long a view must stay the same to count as resting.
const restTime = 40 * time.Millisecond

// Cover culls and morphs for a frame, after Tick. It reports whether the picture may have changed.
func (e *Engine) Cover() bool {
	if e.view.Lines == 0 || e.now < min(e.coverAt(), e.drapeAt()) {
		return false
	}
	if e.now >= e.coverAt() {
		e.coverGround()
	}
	e.followLayers()
	if e.drape.changed || e.drape.fading {
		e.updateDrape()
	}
	if e.complete && e.over.waiting == 0 {
		e.arriveAt = min(e.arriveAt, e.now+lingerTime)
	}
	return true
}

func (e *Engine) coverGround() {
	if !e.keepCover() {
		e.coverChanged = false
		e.updateCover()
		e.over.stale = e.over.stale || len(e.over.layers) > 0 || e.drape.outgoing
	}
	e.moved = false
}

// NeedsFrame reports whether Cover has work.
func (e *Engine) NeedsFrame() bool {
	return e.now >= min(e.coverAt(), e.drapeAt()) || e.view != e.ticked
}

// NextTick returns when Tick or Wants next has work even if nothing else happens, or Never.
func (e *Engine) NextTick() time.Duration {
	switch {
	case e.view.Lines == 0:
		return Never
	case e.view != e.ticked || e.requests.HasCancels():
		return e.now
	}
	next := min(e.requests.Due(), e.chooseAt(), e.layersAt())
	if at := min(e.coverAt(), e.drapeAt()); at > e.now {
		next = min(next, at)
	}
	if !e.exact {
		next = min(next, e.tickedAt+restTime)
	} else if !e.arrived {
		next = min(next, e.arriveAt)
	}
	return max(next, e.now)
}

func (e *Engine) trackMotion() {
	step := e.view.Frame(e.planet.Radius).Eye.Sub(e.ticked.Frame(e.planet.Radius).Eye)
	elapsed := (e.now - e.tickedAt).Seconds()
	if e.ticked.Lines == 0 || step.Len() > 2*e.clearance()+1000 {
		e.jump()
		return
	}
	e.stirred = e.stirred || e.view.Camera != e.ticked.Camera
	if elapsed > 0 {
		e.velocity = e.velocity.Add(step.Mul(1 / elapsed).Sub(e.velocity).Mul(min(elapsed*5, 1)))
	}
}

func (e *Engine) jump() {
	e.arrived, e.jumpedAt, e.arriveAt, e.velocity = false, e.now, Never, mgl64.Vec3{}
	e.screenDetail, e.aroundDetail, e.stirred = 1, 1, false
	e.wantsChanged, e.coverChanged, e.complete = true, true, false
}

// clearance returns the height of the last traversal's camera above the ground that it saw.
func (e *Engine) clearance() float64 {
	return math.Abs(e.chosen.Alt - max(e.ShownHeight(e.chosen.Point()), e.sight.floor))
}

func (e *Engine) movedEnough() bool {
	frame := e.view.Frame(e.planet.Radius)
	const cosTurn = 0.9986 // 3 degrees
	return e.view.Lines != e.chosen.Lines || e.view.FirstRules != e.chosen.FirstRules || frame.TanX != e.sight.TanX || frame.TanY != e.sight.TanY ||
		frame.Forward.Dot(e.sight.Forward) < cosTurn || frame.Up.Dot(e.sight.Up) < cosTurn ||
		frame.Eye.Sub(e.sight.Eye).Len() > e.traversalStep()
}

// traversalStep returns how far the camera may move before the next traversal.
func (e *Engine) traversalStep() float64 { return max(e.clearance()/12, 2) }

// Stats returns the counters and the size of the caches.
func (e *Engine) Stats() Stats {
	waiting := 0
	for _, n := range e.backlog {
		if n.chunk == nil && (n.priority != OffScreen || e.mayTurn()) {
			waiting++
		}
	}
	counters := e.counters
	counters.FailedRequests, counters.CorruptTiles, counters.StaleReplies = e.requests.Failed, e.requests.Corrupt, e.requests.Stale
	counters.BackPressure += e.requests.BackPressure
	return Stats{
		ChunksWaiting: waiting,
		Counters:      counters,
		TilesResident: e.heights.Resident(), TileEvictions: e.heights.Evictions(), TilesInFlight: e.requests.InFlight(),
		ChunksResident: e.pool.chunks.count(), ChunkEvictions: e.pool.chunks.evictions, ChunksWanted: e.wantedCount,
	}
}
