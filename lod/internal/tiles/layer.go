// Package tiles requests, retries and caches the tiles of sparse HEALPix pyramids. A tile is named by its Layer and
// its cell, and all layers of a view share one Requests. The package does not know what a tile holds or why it is
// wanted, does no I/O and reads no clock.
package tiles

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/lru"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Entry is what is known of one tile. It holds a reference to its parent's entry, which says whether it exists.
type Entry struct {
	Layer *Layer
	Cell  healpix.Key
	// Prefetched is for the user to set and clear. It is cleared too when the tile is forgotten.
	Prefetched bool

	parent *Entry
	// content is nil unless the tile is present, and children has bit q set where quadrant q has a tile.
	content  any
	children uint8
	absent   bool
	refs     int
	// idle is the entry's place in the LRU while it has no references, which began at idleAt.
	idle   lru.Link[Entry]
	idleAt time.Duration

	// neededIn is the last round of requests that had a use for it.
	neededIn int
	// ticket is that of the request in flight, or zero.
	ticket           Ticket
	askedAt, retryAt time.Duration
	// failures counts the back-offs, of which some were only postponed.
	failures, postponed int
	// denied means that the source called the tile absent before its parent was here to confirm it.
	denied bool
}

// Content returns what was stored, or nil unless the tile is present.
func (e *Entry) Content() any { return e.content }

// Ticket returns that of the request in flight, or zero.
func (e *Entry) Ticket() Ticket { return e.ticket }

// Failures counts the requests for the tile that have failed, or were answered with damage.
func (e *Entry) Failures() int { return e.failures - e.postponed }

// MarkAbsent takes the source's word that the tile does not exist, whatever its parent says.
func (e *Entry) MarkAbsent() { e.absent = true }

// Unknown reports whether the tile is neither present nor known to be absent.
func (e *Entry) Unknown() bool { return e.content == nil && !e.isAbsent() }

// Absent reports whether the tile is known not to exist.
func (e *Entry) Absent() bool { return e.content == nil && e.isAbsent() }

// Residency returns what is known of the tile.
func (e *Entry) Residency() terrain.Residency {
	switch {
	case e.content != nil:
		return terrain.Present
	case e.isAbsent():
		return terrain.Absent
	}
	return terrain.Unknown
}

// isAbsent lets the nearest ancestor that is known decide. The answer is kept, and outlasts that ancestor's content.
func (e *Entry) isAbsent() bool {
	below := e
	for !below.absent && below.parent != nil && below.parent.content == nil {
		below = below.parent
	}
	e.absent = below.absent || below.parent != nil && !below.parent.hasChild(below.Cell)
	return e.absent
}

func (e *Entry) hasChild(child healpix.Key) bool { return e.children>>child.Quadrant()&1 != 0 }

// Layer holds one pyramid's tiles: those in use by reference count, and the rest in an LRU.
type Layer struct {
	// MaxLevel is the deepest level that is asked for.
	MaxLevel int
	// PinnedLevels is how many of the coarsest levels are never evicted.
	PinnedLevels int
	// Elsewhere, if set, is offered each tile before it is asked for. It reports whether it will see to it instead.
	Elsewhere func(*Entry) bool
	// Now is the time, for Renew.
	Now time.Duration

	requests            *Requests
	entries             map[healpix.Key]*Entry
	idle                lru.List[Entry]
	spare               lru.Spares[Entry]
	resident, evictions int
	// room is the most tiles that Renew has left.
	room int
}

// NewLayer returns an empty Layer whose tiles are asked for through r.
func (r *Requests) NewLayer() *Layer {
	l := &Layer{requests: r, entries: map[healpix.Key]*Entry{}}
	r.layers = append(r.layers, l)
	return l
}

// DropLayer ends a Layer, and cancels the requests for its tiles.
func (r *Requests) DropLayer(l *Layer) {
	for _, entry := range l.entries {
		l.Forget(entry)
	}
	r.layers = slices.DeleteFunc(r.layers, func(other *Layer) bool { return other == l })
}

// Resident counts the tiles that are present.
func (l *Layer) Resident() int { return l.resident }

// Evictions counts the tiles that Trim and Renew have dropped.
func (l *Layer) Evictions() int { return l.evictions }

// Find returns nil for a tile that is neither held nor present.
func (l *Layer) Find(cell healpix.Key) *Entry { return l.entries[cell] }

// All yields the tiles that are held or present, in no order.
func (l *Layer) All() iter.Seq[*Entry] { return maps.Values(l.entries) }

// Lookup returns what is known of any tile.
func (l *Layer) Lookup(cell healpix.Key) (content any, residency terrain.Residency) {
	if entry := l.entries[cell]; entry != nil {
		return entry.content, entry.Residency()
	}
	for below := cell; below.Level() > 0; below = below.Parent() {
		above := l.entries[below.Parent()]
		if above == nil {
			continue
		}
		if above.Absent() || above.content != nil && !above.hasChild(below) {
			return nil, terrain.Absent
		}
		break
	}
	return nil, terrain.Unknown
}

// Acquire takes a reference to a tile, which keeps it and its ancestors from being evicted.
func (l *Layer) Acquire(cell healpix.Key) *Entry {
	entry := l.entries[cell]
	if entry == nil {
		entry = l.spare.Take()
		*entry = Entry{Layer: l, Cell: cell}
		if cell.Level() > 0 {
			entry.parent = l.Acquire(cell.Parent())
		}
		l.entries[cell] = entry
	}
	l.idle.Remove(&entry.idle)
	entry.refs++
	return entry
}

// Release gives a reference back. With the last one, a request for the tile is cancelled.
func (l *Layer) Release(entry *Entry) {
	entry.refs--
	switch {
	case entry.refs > 0:
	case entry.content == nil:
		l.remove(entry)
	case entry.Cell.Level() >= l.PinnedLevels:
		entry.idleAt = l.Now
		l.idle.Add(&entry.idle, entry)
	}
}

// Hold is a set of references that is replaced as a whole.
type Hold []*Entry

// Replace holds cells instead of h, reusing its memory.
func (l *Layer) Replace(h Hold, cells []healpix.Key) Hold {
	old := len(h)
	for _, cell := range cells {
		h = append(h, l.Acquire(cell))
	}
	for _, entry := range h[:old] {
		l.Release(entry)
	}
	return append(h[:0], h[old:]...)
}

func (l *Layer) remove(entry *Entry) {
	l.Forget(entry)
	l.idle.Remove(&entry.idle)
	delete(l.entries, entry.Cell)
	l.spare = append(l.spare, entry)
	if entry.parent != nil {
		l.Release(entry.parent)
	}
}

// Store makes a tile present. Bit q of children says that its quadrant q has a tile too.
func (l *Layer) Store(entry *Entry, content any, children uint8) {
	if entry.content == nil {
		l.resident++
	}
	entry.content, entry.children, entry.absent = content, children, false
}

// Forget makes a tile unknown again, and cancels a request for it.
func (l *Layer) Forget(entry *Entry) {
	if entry.content != nil {
		l.resident--
	}
	if entry.ticket != 0 {
		l.requests.abandoned = append(l.requests.abandoned, entry.ticket)
	}
	*entry = Entry{Layer: l, Cell: entry.Cell, parent: entry.parent, refs: entry.refs, idle: entry.idle}
}

// Invalidate forgets the tiles that have changed.
func (l *Layer) Invalidate(changed terrain.Ranges) {
	var stale Hold
	for cell := range l.entries {
		if changed.Contains(cell) {
			stale = append(stale, l.Acquire(cell))
		}
	}
	for _, entry := range stale {
		l.Forget(entry)
	}
	l.Replace(stale, nil)
}

// Trim evicts tiles that are not in use, oldest first, until no more than limit are resident.
func (l *Layer) Trim(limit int) {
	for l.resident > limit && l.idle.Oldest() != nil {
		l.remove(l.idle.Oldest())
		l.evictions++
	}
}

// Renew lets new tiles take the place of those that have been out of use for some time, before it lets the layer grow.
func (l *Layer) Renew(age time.Duration) {
	for l.resident > l.room && l.idle.Oldest() != nil && l.Now-l.idle.Oldest().idleAt > age {
		l.Trim(l.resident - 1)
	}
	l.room = max(l.room, l.resident)
}

// Shrink frees the memory that is kept for later entries.
func (l *Layer) Shrink() { l.spare = nil }
