package remember

import "github.com/terrella-viewer/terrella/terrain/healpix"

// Depths says how deep a planet's remembered tiles go under the cells of one level.
type Depths struct {
	// Revision changes whenever At does.
	Revision int

	planet string
	level  int
	cells  map[healpix.Key]*tilesBelow
}

// tilesBelow counts those of a cell's own level, of the next, and so on.
type tilesBelow [healpix.MaxLevel + 1]int32

// Depths is quick for the planet and level of the last call, since the cache keeps those up to date. For others it
// walks the index, which can take several frames.
func (c *Cache) Depths(planet string, level int) Depths {
	if c.budget == 0 {
		return Depths{}
	}
	if c.depths.planet != planet || c.depths.level != level {
		c.depths = Depths{Revision: c.depths.Revision + 1, planet: planet, level: level, cells: map[healpix.Key]*tilesBelow{}}
		for id := range c.index {
			c.depths.count(id, 1)
		}
	}
	return c.depths
}

// At returns 0 for a cell without tiles, 1 where only its own is remembered, and one more for each level below.
func (d Depths) At(cell healpix.Key) int {
	tiles := d.cells[cell]
	if tiles == nil {
		return 0
	}
	depth := len(tiles)
	for depth > 0 && tiles[depth-1] == 0 {
		depth--
	}
	return depth
}

// count takes a change of 1 for a tile that comes, and of -1 for one that goes.
func (d *Depths) count(id ID, change int32) {
	below := id.Key.Level() - d.level
	if id.Planet != d.planet || below < 0 || d.cells == nil {
		return
	}
	cell := id.Key.Ancestor(d.level)
	tiles := d.cells[cell]
	if tiles == nil {
		tiles = new(tilesBelow)
		d.cells[cell] = tiles
	}
	tiles[below] += change
	firstOrLast := tiles[below] == change || tiles[below] == 0
	if firstOrLast && d.At(cell) <= below+1 {
		d.Revision++
	}
}
