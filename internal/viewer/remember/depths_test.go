package remember

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func depthsByWalking(c *Cache, planet string, level int) map[healpix.Key]int {
	found := map[healpix.Key]int{}
	for id := range c.index {
		if _, remembered := c.Version(id); remembered && id.Planet == planet && id.Key.Level() >= level {
			cell := id.Key.Ancestor(level)
			found[cell] = max(found[cell], id.Key.Level()-level+1)
		}
	}
	return found
}

func TestDepthsFollowTilesAsTheyComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const budget, lastIndex = 30 << 10, 70
		s := &shelf{records: map[string][]byte{}}
		c := s.drain(New(s, budget))
		planets, levels := rapid.SampledFrom([]string{"earth", "moon"}), rapid.IntRange(3, 8)
		planet, level := "earth", 5
		shown, shownRevision := map[healpix.Key]int{}, 0
		for range rapid.IntRange(1, 80).Draw(t, "steps") {
			some := ID{planets.Draw(t, "planet"), healpix.KeyFromIndex(levels.Draw(t, "level"), rapid.Uint64Range(0, lastIndex).Draw(t, "index"))}
			switch rapid.SampledFrom([]string{"put", "put", "put", "put", "write", "drop", "clear", "switch", "map"}).Draw(t, "action") {
			case "put":
				c.Put(some, version, origin, tile)
			case "write":
				s.drain(c)
			case "drop":
				c.Drop(some)
			case "clear":
				c.Clear()
			case "switch":
				c.SetBudget(budget - c.budget)
			case "map":
				planet, level = some.Planet, some.Key.Level()
			}
			depths, got := c.Depths(planet, level), map[healpix.Key]int{}
			for index := range uint64(lastIndex + 1) {
				if cell := healpix.KeyFromIndex(level, index); depths.At(cell) > 0 {
					got[cell] = depths.At(cell)
				}
			}
			if want := depthsByWalking(c, planet, level); !maps.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			if depths.Revision == shownRevision && !maps.Equal(got, shown) {
				t.Fatalf("%v became %v in one revision", shown, got)
			}
			shown, shownRevision = got, depths.Revision
		}
	})
}

func TestATileThatGoesNoDeeperLeavesTheMapAlone(t *testing.T) {
	s := &shelf{records: map[string][]byte{}}
	c := s.drain(New(s, 1<<20))
	c.Put(id(9, 0), version, origin, tile)
	before := c.Depths("earth", 5).Revision
	c.Put(id(9, 1), version, origin, tile)
	c.Put(id(7, 0), version, origin, tile)
	if after := c.Depths("earth", 5).Revision; after != before {
		t.Errorf("the revision went from %d to %d", before, after)
	}
}
