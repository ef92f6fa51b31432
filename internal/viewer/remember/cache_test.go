package remember

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// shelf is a Storage that answers only when the test lets it.
type shelf struct {
	records map[string][]byte
	waiting []func()
	// wrote is told of each write, as other tabs are.
	wrote func(written, deleted []string)
}

func (s *shelf) Names(done func([]string, error)) {
	s.waiting = append(s.waiting, func() { done(slices.Collect(maps.Keys(s.records)), nil) })
}

func (s *shelf) Read(names []string, done func([][]byte, error)) {
	s.waiting = append(s.waiting, func() {
		var values [][]byte
		for _, name := range names {
			values = append(values, s.records[name])
		}
		done(values, nil)
	})
}

func (s *shelf) Write(puts []Record, deletes []string, done func(error)) {
	s.waiting = append(s.waiting, func() {
		var written []string
		for _, name := range deletes {
			delete(s.records, name)
		}
		for _, record := range puts {
			s.records[record.Name], written = record.Value, append(written, record.Name)
		}
		done(nil)
		if s.wrote != nil {
			s.wrote(written, deletes)
		}
	})
}

func (s *shelf) drain(c *Cache) *Cache {
	for c.Flush() || len(s.waiting) > 0 {
		if len(s.waiting) > 0 {
			next := s.waiting[0]
			s.waiting = s.waiting[1:]
			next()
		}
	}
	return c
}

func (s *shelf) get(c *Cache, id ID, from Origin) (tile []byte) {
	if _, ok := c.Version(id); ok {
		c.Get(id, from, func(found []byte) { tile = found })
		s.drain(c)
	}
	return tile
}

func id(level int, index uint64) ID { return ID{"earth", healpix.KeyFromIndex(level, index)} }

var (
	version = terrain.Version(terrain.Hash(nil))
	origin  = Origin{"store", "definition"}
	tile    = bytes.Repeat([]byte{7}, 600)
)

func TestEvictionIsByLastUseAcrossVisitsAndSparesCoarseLevels(t *testing.T) {
	s := &shelf{records: map[string][]byte{}}
	const budget = 80 << 10
	c := s.drain(New(s, budget))
	c.Put(id(4, 0), version, origin, tile)
	for i := range uint64(90) {
		c.Put(id(9, i), version, origin, tile)
	}
	s.drain(c)
	if s.get(s.drain(New(s, budget)), id(9, 0), origin) == nil {
		t.Fatal("the oldest tile went before the budget was reached")
	}

	c = s.drain(New(s, budget))
	for i := range uint64(50) {
		c.Put(id(10, i), version, origin, tile)
	}
	s.drain(c)
	stored := 0
	for name, record := range s.records {
		stored += Cost(name, len(record))
	}
	if stored > budget || stored != c.Stats().Bytes || s.get(c, id(4, 0), origin) == nil || s.get(c, id(9, 0), origin) == nil || s.get(c, id(9, 1), origin) != nil {
		t.Errorf("%d bytes are stored; %+v", stored, c.Stats())
	}
}

func TestATileWaitingToBeWrittenIsKeptAndTheQueueIsBounded(t *testing.T) {
	s := &shelf{records: map[string][]byte{}}
	c := s.drain(New(s, 1))
	for i := range uint64(maxUnwritten + 10) {
		c.Put(id(9, i), version, origin, tile)
		c.Flush()
	}
	if stats := c.Stats(); stats.Tiles != maxUnwritten || stats.BackPressure != 10 || stats.Errors != 0 || len(s.waiting) != maxJobs {
		t.Errorf("%d jobs; %+v", len(s.waiting), stats)
	}
	if !bytes.Equal(s.get(c, id(9, maxUnwritten-1), origin), tile) {
		t.Error("an unwritten tile could not be read")
	}
}

func TestTheStoredSizeIsTrueWhileTheCacheIsOff(t *testing.T) {
	s := &shelf{records: map[string][]byte{}}
	c := s.drain(New(s, 1<<20))
	c.Put(id(5, 1), version, origin, tile)
	stored := s.drain(c).Stored()
	c.SetBudget(0)
	later := s.drain(New(s, 0))
	if stored <= len(tile) || c.Stored() != stored || later.Stored() != stored {
		t.Errorf("%d bytes became %d, and %d on the next visit", stored, c.Stored(), later.Stored())
	}
	later.Clear()
	if s.drain(later).Stored() != 0 || len(s.records) != 0 {
		t.Errorf("%d bytes in %d records outlived Clear", later.Stored(), len(s.records))
	}
}

func TestCloseWritesAllThatWaitsAndThenAsksNothing(t *testing.T) {
	s := &shelf{records: map[string][]byte{}}
	c := s.drain(New(s, 1<<30))
	const count = 2 * maxJobs * batchSize // each of its own version, so more records than the jobs may hold at once
	for i := range uint64(count) {
		c.Put(id(9, i), terrain.Version(terrain.Hash(fmt.Append(nil, i))), origin, tile)
	}
	c.Get(id(9, 0), origin, func([]byte) { t.Error("a read was answered after Close") })
	c.Flush()
	c.Close()
	s.drain(c)
	c.SetBudget(1)
	c.Put(id(5, 1), version, origin, tile)
	c.Clear()
	c.Close()
	if c.Flush() || len(s.waiting) > 0 || len(s.records) != count {
		t.Errorf("%d jobs wait, and %d records are stored", len(s.waiting), len(s.records))
	}
}

func TestARecordOfAnotherOriginIsDropped(t *testing.T) {
	for _, other := range []Origin{{"another store", origin.Definition}, {origin.Source, "another radius"}} {
		s := &shelf{records: map[string][]byte{}}
		c := s.drain(New(s, 1<<20))
		c.Put(id(5, 1), version, origin, tile)
		if s.get(s.drain(c), id(5, 1), other) != nil || len(s.records) != 0 {
			t.Errorf("a record passed for %v", other)
		}
	}
}

func TestTabsShareWhatTheyWriteAndDropARecordThatOthersReplace(t *testing.T) {
	records := map[string][]byte{}
	left, right := &shelf{records: records}, &shelf{records: records}
	a, b := left.drain(New(left, 1<<20)), right.drain(New(right, 1<<20))
	left.wrote, right.wrote = b.Announce, a.Announce
	a.Put(id(5, 1), version, origin, tile)
	a.Put(id(5, 2), version, origin, tile)
	b.Put(id(5, 2), version, origin, tile)
	for range 2 {
		left.drain(a)
		right.drain(b)
	}
	if len(records) != 1 || right.get(b, id(5, 1), origin) == nil || left.get(a, id(5, 2), origin) == nil {
		t.Errorf("stored: %v", slices.Collect(maps.Keys(records)))
	}
	a.SetNote("note", []byte("x"))
	a.Clear()
	left.drain(a)
	if len(records) != 0 || b.Stats().Tiles != 0 {
		t.Errorf("%d records outlived Clear", len(records))
	}
}

func TestAnyUseByTwoTabsGivesBackWhatWasPutAndKeepsTheCount(t *testing.T) {
	content := func(id ID, v terrain.Version) []byte { return fmt.Appendf(slices.Clone(tile), "%v %s", id, v) }
	rapid.Check(t, func(t *rapid.T) {
		records, budget := map[string][]byte{}, rapid.SampledFrom([]int{30 << 10, 1 << 20}).Draw(t, "budget")
		shelves := [2]*shelf{{records: records}, {records: records}}
		var tabs [2]*Cache
		open := func(i int) {
			tabs[i] = shelves[i].drain(New(shelves[i], budget))
			shelves[1-i].wrote = tabs[i].Announce
		}
		open(0)
		open(1)
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			i := rapid.IntRange(0, 1).Draw(t, "tab")
			c, s := tabs[i], shelves[i]
			level, first := rapid.SampledFrom([]int{4, 9}).Draw(t, "level"), rapid.Uint64Range(0, 60).Draw(t, "first")
			switch rapid.IntRange(0, 6).Draw(t, "action") {
			case 0, 1:
				v := terrain.Version(terrain.Hash([]byte{rapid.ByteRange(0, 1).Draw(t, "version")}))
				for n := range rapid.Uint64Range(1, 40).Draw(t, "count") {
					c.Put(id(level, first+n), v, origin, content(id(level, first+n), v))
					if got, _ := c.Version(id(level, first+n)); got != v {
						t.Fatal("an older version is found")
					}
				}
			case 2:
				if v, ok := c.Version(id(level, first)); ok {
					c.Get(id(level, first), origin, func(got []byte) {
						if got != nil && !bytes.Equal(got, content(id(level, first), v)) {
							t.Fatalf("got %q", got[len(tile):])
						}
					})
				}
			case 3:
				c.Flush()
			case 4:
				s.drain(c)
			case 5:
				c.Drop(id(level, first))
			case 6:
				s.drain(c)
				open(i)
			}
		}
		for range 3 {
			shelves[0].drain(tabs[0])
			shelves[1].drain(tabs[1])
		}
		stored := 0
		for name, record := range records {
			stored += Cost(name, len(record))
		}
		for _, c := range tabs {
			if stats := c.Stats(); stats.Queued != 0 || stats.Bytes != stored {
				t.Fatalf("%d bytes are stored in %d records; %+v", stored, len(records), stats)
			}
		}
		for _, id := range slices.Collect(maps.Keys(tabs[0].index)) {
			if v, ok := tabs[0].Version(id); ok && !bytes.Equal(shelves[0].get(tabs[0], id, origin), content(id, v)) {
				t.Fatalf("tile %v is in the index, but not as it was put", id.Key)
			}
		}
	})
}
