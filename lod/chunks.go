package lod

import (
	"container/list"
	"slices"

	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Job is a chunk that has passed the gate.
type Job struct {
	mesh.Spec
	// Planet is the same pointer for all jobs of one version.
	Planet *terrain.Manifest
	// Slot is a number below Budget.Chunks that names the chunk until it is released.
	Slot int
	// Lit is set when the chunk has a tile of its own, and so needs texels. Other chunks borrow an ancestor's.
	Lit bool
	// Sampler knows every tile that the chunk needs. It is valid during the call to Build.
	Sampler *terrain.Sampler
}

// Builder makes and frees what the host draws.
type Builder interface {
	Build(Job)
	Release(slot int)
}

type chunk struct {
	spec mesh.Spec
	slot int
	// inputs are the tiles that the build looked at.
	inputs []healpix.Key
	refs   int
	idle   *list.Element
}

// chunkCache holds the chunks in use by reference count, and the rest in an LRU.
type chunkCache struct {
	builder Builder
	// current holds the chunks that are right for the current version.
	current   map[healpix.Key]*chunk
	lru       list.List
	freeSlots []int
	// slots counts those ever handed out.
	slots     int
	evictions int
}

func (c *chunkCache) count() int { return c.slots - len(c.freeSlots) }

// find returns a reference to the chunk built for spec, or nil.
func (c *chunkCache) find(spec mesh.Spec) *chunk {
	found := c.current[spec.Key]
	if found == nil {
		return nil
	}
	if found.spec != spec {
		c.outdate(found)
		return nil
	}
	if found.idle != nil {
		c.lru.Remove(found.idle)
		found.idle = nil
	}
	found.refs++
	return found
}

// add returns a reference to a new chunk, or nil when all slots are in use.
func (c *chunkCache) add(spec mesh.Spec, limit int) *chunk {
	if c.count() >= limit {
		if c.lru.Len() == 0 {
			return nil
		}
		c.outdate(c.lru.Front().Value.(*chunk))
		c.evictions++
	}
	added := &chunk{spec: spec, slot: c.slots, refs: 1}
	if last := len(c.freeSlots) - 1; last >= 0 {
		added.slot, c.freeSlots = c.freeSlots[last], c.freeSlots[:last]
	} else {
		c.slots++
	}
	c.current[spec.Key] = added
	return added
}

func (c *chunkCache) release(ch *chunk) {
	if ch.refs--; ch.refs > 0 {
		return
	}
	if c.current[ch.spec.Key] == ch {
		ch.idle = c.lru.PushBack(ch)
	} else {
		c.free(ch)
	}
}

// outdate stops a chunk from being found. It is freed once nothing draws it.
func (c *chunkCache) outdate(ch *chunk) {
	delete(c.current, ch.spec.Key)
	if ch.idle != nil {
		c.lru.Remove(ch.idle)
		c.free(ch)
	}
}

func (c *chunkCache) free(ch *chunk) {
	c.builder.Release(ch.slot)
	c.freeSlots = append(c.freeSlots, ch.slot)
}

func (c *chunkCache) invalidate(changed terrain.Ranges) {
	for _, ch := range c.current {
		if slices.ContainsFunc(ch.inputs, changed.Contains) {
			c.outdate(ch)
		}
	}
}

// BuildNext builds the most urgent chunk that has passed the gate. It reports false when there is none.
func (e *Engine) BuildNext() bool {
	for ; e.nextBuild < len(e.backlog); e.nextBuild++ {
		n := e.backlog[e.nextBuild]
		if n.priority == OffScreen && (!e.arrived || e.outgoing != nil) {
			return false
		}
		if n.chunk != nil || !n.resolved || !n.wanted || n.parent != nil && n.parent.chunk == nil {
			continue
		}
		if n.chunk = e.chunks.add(n.spec, e.budget.Chunks); n.chunk == nil {
			if n.priority == OffScreen || !e.makeRoom() {
				e.counters.BackPressure++
				e.nextBuild = len(e.backlog)
				return false
			}
			return e.BuildNext()
		}
		e.inputs = append(e.inputs[:0], n.key)
		e.recorder.Reset()
		e.chunks.builder.Build(Job{Spec: n.spec, Planet: &e.planet.Manifest, Slot: n.chunk.slot, Lit: n.lit == n, Sampler: e.recorder})
		n.chunk.inputs = slices.Clone(e.inputs)
		e.counters.ChunksBuilt++
		e.coverChanged = e.coverChanged || n.priority != OffScreen || n.seenAt == e.frame
		return true
	}
	return false
}

// recordingLookup notes what a build reads, so that an invalidation can tell which chunks it touches.
func (e *Engine) recordingLookup(key healpix.Key) (*terrain.Tile, terrain.Residency) {
	if !slices.Contains(e.inputs, key) {
		e.inputs = append(e.inputs, key)
	}
	return e.tiles.lookup(key)
}

// makeRoom gives up chunks that are held only to make a turn or a morph look better. It reports whether any became free.
func (e *Engine) makeRoom() bool {
	if e.outgoing != nil {
		e.prune(e.outgoing, func(n *node) bool { return n.seenAt != e.frame })
	}
	e.prune(e.tree, func(n *node) bool { return !n.wanted })
	e.coverChanged = true
	return e.chunks.lru.Len() > 0 || e.chunks.count() < e.budget.Chunks
}
