package lod

import (
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// bandMargin is how many diagonals of samples beyond a chunk's own the sampler may reach.
const bandMargin = 6

// recordingLookup notes which tiles a build reads.
func (e *Engine) recordingLookup(key healpix.Key) (*terrain.Tile, terrain.Residency) {
	if !slices.Contains(e.inputs, key) {
		e.inputs = append(e.inputs, key)
	}
	return e.tiles.lookup(key)
}

// fits reports whether building spec now would give the same chunk. Its gate must have passed.
func (e *Engine) fits(ch *chunk, spec mesh.Spec) bool {
	return ch != nil && ch.spec == spec && ch.planet.shapesLike(e.planet) && ch.digest == e.digest(spec.Key, ch.inputs)
}

// digest hashes what a chunk can have read of some tiles. It looks for shadows far along its parallels, so any
// patch nearby changes one of its coarse tiles; but only the samples in its own band of latitude count.
func (e *Engine) digest(key healpix.Key, inputs []healpix.Key) (sum uint64) {
	mix := func(value uint32) { sum = (sum ^ sum>>29 + uint64(value) + 1) * 0x9e3779b97f4a7c15 }
	// A cell's diagonals are its parallels. These are their places on the planet, in faces from south to north.
	southOf := func(cell healpix.Key) float64 {
		x, y := cell.XY()
		return float64(x+y)/float64(int(1)<<cell.Level()) - float64(cell.Face()/4)
	}
	step := 1 / float64(int(mesh.Cells)<<key.Level())
	south, north := southOf(key)-float64(2*step), southOf(key)+float64((2*mesh.Cells+2)*step)
	for _, input := range inputs {
		tile, residency := e.tiles.lookup(input)
		if mix(uint32(residency)); residency != terrain.Present {
			continue
		}
		perFace := float64(tile.Res << input.Level())
		first, last := int((south-southOf(input))*perFace)-bandMargin, int((north-southOf(input))*perFace)+bandMargin
		for row := max(first-tile.Res, 0); row < tile.Res && row <= last; row++ {
			for col := max(first-row, 0); col < tile.Res && col <= last-row; col++ {
				mix(math.Float32bits(tile.Heights[row*tile.Res+col]))
			}
		}
	}
	return sum
}
