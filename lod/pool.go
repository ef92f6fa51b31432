package lod

import (
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
)

// MinChunks is the smallest chunk budget.
const MinChunks = 600

// borrowInterval is how often an engine looks whether a tile that another has asked for has arrived.
const borrowInterval = 15 * time.Millisecond

// Budget bounds the memory of a Pool. Its engines get equal shares.
type Budget struct {
	// Tiles is the number of tiles above which those not in use are evicted.
	Tiles int
	// Chunks is the most that exist at once. Detail is lowered to fit it: first off screen, then on.
	Chunks int
}

// Pool is the cache behind any number of views of one planet, each an Engine. What one has fetched or built, the
// others use, also across versions as far as those agree. It is not safe for concurrent use.
type Pool struct {
	budget      Budget
	chunks      chunkCache
	images      *imageSlots
	sheets      *sheetRows
	engines     []*Engine
	differences map[[2]terrain.Version]terrain.Ranges
}

// NewPool returns a Pool with no engines.
func NewPool(budget Budget, builder Builder) *Pool {
	p := &Pool{differences: map[[2]terrain.Version]terrain.Ranges{}}
	p.Rebuild(budget, builder)
	return p
}

// Rebuild forgets every chunk without releasing it, for a host that has lost them, and sets a new budget.
func (p *Pool) Rebuild(budget Budget, builder Builder) {
	p.chunks.builder = discard{}
	for _, e := range p.engines {
		e.dropChunks()
	}
	p.images, p.sheets = nil, nil
	p.chunks = chunkCache{builder: builder, evictions: p.chunks.evictions}
	p.budget = Budget{budget.Tiles, max(budget.Chunks, MinChunks)}
	p.shareOut()
}

type discard struct{}

func (discard) Build(Job)   {}
func (discard) Release(int) {}

func (p *Pool) shareOut() {
	for _, e := range p.engines {
		e.budget = Budget{p.budget.Tiles / len(p.engines), p.budget.Chunks / len(p.engines)}
		e.exact, e.wantsChanged = false, true
	}
}

// keepTime is how long an unused tile is worth more memory, when it can be had from the host's storage. In flight,
// its chunks last about as long.
const keepTime = time.Minute

// RelyOnStorage says whether the host can give a tile again without the network. If so, a long flight does not fill the
// budget, which matters because WebAssembly memory never shrinks.
//
// Deprecated: not meant for other programs.
func (e *Engine) RelyOnStorage(stored bool) { e.stored = stored }

func (e *Engine) trimTiles() {
	e.heights.Trim(e.budget.Tiles)
	if e.stored {
		e.heights.Renew(keepTime)
	}
}

// Relate says which tiles differ between two versions. Until then, their engines share no tiles.
func (p *Pool) Relate(a, b terrain.Version, changed terrain.Ranges) {
	for pair := range p.differences {
		if !slices.ContainsFunc(p.engines, func(e *Engine) bool { return e.version == pair[0] }) {
			delete(p.differences, pair)
		}
	}
	p.differences[[2]terrain.Version{a, b}], p.differences[[2]terrain.Version{b, a}] = changed, changed
}

// Close takes the engine out of its pool.
func (e *Engine) Close() {
	e.dropChunks()
	e.pool.engines = slices.DeleteFunc(e.pool.engines, func(other *Engine) bool { return other == e })
	e.pool.shareOut()
}

func (e *Engine) dropChunks() {
	if e.outgoing != nil {
		e.dropOutgoing()
	}
	old := e.tree
	e.tree = e.newTree()
	e.dropTree(old)
	for _, ch := range e.chunks {
		e.outdate(ch)
	}
	e.backlog, e.drawn = e.backlog[:0], e.drawn[:0]
	e.clearDrape()
	e.dropSheets()
	e.jump()
}

// differences returns the tiles in which another engine's version differs, or false when they are not known.
func (e *Engine) differences(peer *Engine) (terrain.Ranges, bool) {
	if peer.version == e.version {
		return nil, peer != e
	}
	changed, ok := e.pool.differences[[2]terrain.Version{e.version, peer.version}]
	return changed, ok
}

// borrowTile reports whether another engine has a tile, which is then taken over, or has already asked for it.
func (e *Engine) borrowTile(entry *tiles.Entry) bool {
	for _, peer := range e.pool.engines {
		changed, related := e.differences(peer)
		if !related || changed.Contains(entry.Cell) {
			continue
		}
		switch theirs := peer.heights.Find(entry.Cell); {
		case theirs == nil:
		case theirs.Content() != nil:
			return e.accept(entry, tileIn(theirs), false) == nil
		case theirs.Ticket() != 0:
			e.requests.DueBy(e.now + borrowInterval)
			return true
		}
	}
	return false
}

// borrowChunk returns another engine's chunk, when it is the one that this engine would build.
func (e *Engine) borrowChunk(spec mesh.Spec) *chunk {
	for _, peer := range e.pool.engines {
		if ch := peer.chunks[spec.Key]; e.fits(ch, spec) {
			return ch
		}
	}
	return nil
}
