// Package remember keeps tiles between visits, in storage that is slow, shared with other tabs and free to fail.
// Its index is in memory, so no caller waits. It does not know which version is current, nor any browser API.
package remember

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/terrain"
)

// pinnedLevel is the deepest level that is never evicted.
const pinnedLevel = 4

// Record is a named value.
type Record struct {
	Name  string
	Value []byte
}

// Storage is a key-value store. It calls done later, on the goroutine that uses the Cache.
type Storage interface {
	Names(done func(names []string, err error))
	// Read gives nil for a name that is not there.
	Read(names []string, done func(values [][]byte, err error))
	// Write applies all of its changes or none, in order with other calls.
	Write(puts []Record, deletes []string, done func(err error))
}

// Stats describes a Cache.
type Stats struct {
	Tiles, Bytes, Queued                     int
	Hits, Misses, Damaged, Errors, Evictions int
	// BackPressure counts the tiles that were not kept because the queue was full.
	BackPressure int
}

// Cache is not safe for concurrent use.
type Cache struct {
	storage Storage
	budget  int
	ready   bool
	closed  bool
	stats   Stats

	index map[ID]*group
	named map[string]*group
	// lru holds the groups that are not pinned, least recently used first.
	lru      list.List
	sequence uint64
	notes    map[string][]byte
	// revision rises whenever the set of tiles changes.
	revision int
	depths   Depths
	queue
}

// New starts loading the index. With a budget of zero bytes, nothing is read or kept.
func New(storage Storage, budget int) *Cache {
	c := &Cache{storage: storage, budget: budget, index: map[ID]*group{}, named: map[string]*group{}, notes: map[string][]byte{}}
	storage.Names(func(names []string, err error) {
		c.count(err)
		c.load(names)
	})
	return c
}

func (c *Cache) load(names []string) {
	var groups []*group
	var notes []string
	tiles := 0
	for _, name := range names {
		if g, ok := parseName(name); ok {
			groups, tiles = append(groups, g), tiles+len(g.keys)
		} else if strings.HasPrefix(name, notePrefix) {
			notes = append(notes, name)
		} else {
			c.stats.Damaged++
			c.deletes = append(c.deletes, name)
		}
	}
	// Growing the index step by step would take longer than filling it.
	index := make(map[ID]*group, tiles+len(c.index))
	maps.Copy(index, c.index)
	c.index = index
	slices.SortFunc(groups, compareAge)
	for _, g := range groups {
		c.adopt(g)
	}
	if len(notes) == 0 || c.closed {
		c.ready = true
		return
	}
	c.storage.Read(notes, func(values [][]byte, err error) {
		c.count(err)
		for i, record := range values {
			if value, ok := unseal(notes[i], record); !ok {
				c.stats.Damaged++
				c.deletes = append(c.deletes, notes[i])
			} else if c.notes[notes[i]] == nil {
				c.notes[notes[i]] = value
			}
		}
		c.ready = true
	})
}

// Ready reports whether the index has loaded, or is of no use.
func (c *Cache) Ready() bool { return c.ready || c.budget == 0 }

// Reliable reports whether tiles are kept, and the storage has never failed.
func (c *Cache) Reliable() bool { return c.budget > 0 && c.stats.Errors == 0 }

// Version returns the version in which a remembered tile was current.
func (c *Cache) Version(id ID) (terrain.Version, bool) {
	if g := c.index[id]; g != nil && c.budget > 0 {
		return g.version, true
	}
	return "", false
}

// Missed counts a tile that has to be fetched, because it was not remembered or has changed since.
func (c *Cache) Missed() { c.stats.Misses++ }

// Put remembers a tile.
func (c *Cache) Put(id ID, version terrain.Version, origin Origin, tile []byte) {
	if c.budget == 0 {
		return
	}
	if c.unwritten >= maxUnwritten {
		c.stats.BackPressure++
		return
	}
	g := c.groupFor(id, version, origin)
	g.keys, g.tiles, g.size = append(g.keys, id.Key), append(g.tiles, tile), g.size+len(tile)
	c.unwritten, c.stats.Bytes = c.unwritten+1, c.stats.Bytes+len(tile)
	if len(g.keys) == 1 && !g.pinned() {
		g.element = c.lru.PushBack(g)
	}
	c.point(id, g)
}

// groupFor returns a group with room for a tile, and younger than any that holds it already.
func (c *Cache) groupFor(id ID, version terrain.Version, origin Origin) *group {
	older := c.index[id]
	for _, g := range slices.Backward(c.filling) {
		if older != nil && older.sequence >= g.sequence {
			break
		}
		if g.planet == id.Planet && g.version == version && g.origin == origin && g.pinned() == id.pinned() &&
			len(g.keys) < groupTiles && g.size < groupBytes {
			return g
		}
	}
	c.sequence++
	c.filling = append(c.filling, &group{planet: id.Planet, version: version, origin: origin, sequence: c.sequence})
	return c.filling[len(c.filling)-1]
}

// Drop forgets a tile that turned out to be unusable, and those stored with it.
func (c *Cache) Drop(id ID) {
	if g := c.index[id]; g != nil {
		c.stats.Damaged++
		c.remove(g, true)
	}
}

// Note returns what SetNote stored under a name, or nil.
func (c *Cache) Note(name string) []byte {
	if c.budget == 0 {
		return nil
	}
	return c.notes[notePrefix+name]
}

// NoteNames lists the notes, in order.
func (c *Cache) NoteNames() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c.notes)) {
		names = append(names, strings.TrimPrefix(name, notePrefix))
	}
	return names
}

// SetNote remembers a small value that is never evicted.
func (c *Cache) SetNote(name string, value []byte) {
	name = notePrefix + name
	if c.budget > 0 && !slices.Equal(c.notes[name], value) {
		c.notes[name] = value
		c.deletes = slices.DeleteFunc(c.deletes, func(deleted string) bool { return deleted == name })
		c.newNotes = append(c.newNotes, Record{name, seal(name, value)})
	}
}

// Announce takes in what another tab has written and deleted.
func (c *Cache) Announce(written, deleted []string) {
	for _, name := range deleted {
		if g := c.named[name]; g != nil {
			c.remove(g, false)
		}
	}
	for _, name := range written {
		if g, ok := parseName(name); ok {
			c.adopt(g)
		}
	}
}

// SetBudget changes the limit in bytes. Zero turns the cache off and leaves what is stored.
func (c *Cache) SetBudget(budget int) {
	if !c.closed {
		c.budget = budget
	}
}

// Close hands the storage all that waits to be written, and asks nothing of it afterwards. Reads are not answered.
func (c *Cache) Close() {
	for c.Writing() && !c.closed {
		c.startWrite()
	}
	c.closed, c.budget, c.unread, c.reads = true, 0, 0, nil
}

// Clear forgets everything.
func (c *Cache) Clear() {
	for _, g := range c.index {
		c.remove(g, true)
	}
	c.deletes, c.newNotes = slices.AppendSeq(c.deletes, maps.Keys(c.notes)), nil
	clear(c.notes)
}

// Revision changes whenever the remembered tiles do.
func (c *Cache) Revision() int { return c.revision * min(c.budget, 1) }

// Stored returns the bytes that remembered ground takes, also while the cache is off.
func (c *Cache) Stored() int { return c.stats.Bytes }

// Stats returns zeros while the cache is off.
func (c *Cache) Stats() Stats {
	if c.budget == 0 {
		return Stats{}
	}
	stats := c.stats
	stats.Tiles, stats.Queued = len(c.index), c.unwritten+c.unread+len(c.newNotes)+c.writeJobs
	return stats
}

// compareAge orders groups alike in every tab, so that all keep a tile from the same one.
func compareAge(a, b *group) int {
	return cmp.Or(cmp.Compare(a.sequence, b.sequence), strings.Compare(a.name, b.name))
}

// adopt indexes a group that is in the storage.
func (c *Cache) adopt(g *group) {
	if c.named[g.name] != nil {
		return
	}
	c.named[g.name], c.sequence, c.stats.Bytes = g, max(c.sequence, g.sequence), c.stats.Bytes+g.cost()
	if !g.pinned() {
		g.element = c.lru.PushBack(g)
	}
	for _, key := range g.keys {
		if id := (ID{g.planet, key}); c.index[id] == nil || compareAge(g, c.index[id]) > 0 {
			c.point(id, g)
		}
	}
	if g.live == 0 {
		c.remove(g, true)
	}
}

// point makes the index find a tile in a group.
func (c *Cache) point(id ID, g *group) {
	older := c.index[id]
	c.index[id] = g
	g.live++
	c.revision++
	if older == nil {
		c.depths.count(id, 1)
		return
	}
	older.live--
	if older.live == 0 {
		c.remove(older, true)
	}
}

func (c *Cache) remove(g *group, fromStorage bool) {
	for _, key := range g.keys {
		if id := (ID{g.planet, key}); c.index[id] == g {
			delete(c.index, id)
			c.depths.count(id, -1)
		}
	}
	g.live = 0
	if g.element != nil {
		c.lru.Remove(g.element)
	}
	c.stats.Bytes -= g.cost()
	c.revision++
	if g.name == "" {
		c.filling = slices.DeleteFunc(c.filling, func(other *group) bool { return other == g })
		c.unwritten -= len(g.keys)
		return
	}
	delete(c.named, g.name)
	if fromStorage {
		c.deletes = append(c.deletes, g.name)
	}
}

// evict spares tiles that wait to be written.
func (c *Cache) evict() {
	for element := c.lru.Front(); element != nil && c.budget > 0 && c.stats.Bytes > c.budget && len(c.deletes) < batchSize; {
		g := element.Value.(*group)
		element = element.Next()
		if g.tiles == nil {
			c.stats.Evictions += g.live
			c.remove(g, true)
		}
	}
}

func (c *Cache) count(err error) {
	if err != nil {
		c.stats.Errors++
	}
}
