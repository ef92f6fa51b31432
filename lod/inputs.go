package lod

import (
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// sampleMargin is how many samples beyond a point the sampler may reach.
const sampleMargin = 3

// recordingLookup notes which tiles a build reads.
func (e *Engine) recordingLookup(key healpix.Key) (*terrain.Tile, terrain.Residency) {
	if !slices.Contains(e.inputs, key) {
		e.inputs = append(e.inputs, key)
	}
	return e.lookup(key)
}

// fits reports whether building spec now would give the same chunk. Its gate must have passed.
func (e *Engine) fits(ch *chunk, spec mesh.Spec) bool {
	return ch != nil && ch.spec == spec && ch.planet.shapesLike(e.planet, spec.Key.Level()) && (ch.version == e.version || ch.digest == e.digest(ch))
}

// digest hashes what a chunk can have read of its inputs. It looks far for shadows, so any patch nearby changes one of
// its coarse tiles; but only the samples within its reach count.
func (e *Engine) digest(ch *chunk) (sum uint64) {
	mix := func(value uint64) { sum = scramble(sum + value + 1) }
	key, reach := ch.spec.Key, 0.0
	if ch.lit {
		reach = mesh.Reach
	}
	x, y := key.XY()
	for _, input := range ch.inputs {
		tile, residency := e.lookup(input)
		mix(uint64(residency))
		if residency != terrain.Present {
			continue
		}
		held := e.heights.Find(input).Content().(*heightTile)
		if held.sums == nil {
			held.sums = sumBlocks(tile)
		}
		// span returns the blocks along one axis. On another face the axes differ, and all count.
		span := func(cell, inputCell int) (first, end int) {
			if input.Face() != key.Face() {
				return 0, blocks
			}
			side, margin := math.Ldexp(1, input.Level()-key.Level()), reach+sampleMargin/float64(tile.Res)
			start := float64(float64(cell)*side) - float64(inputCell)
			return int(min(max((start-margin)*blocks, 0), blocks)), int(min(max(math.Ceil((start+side+margin)*blocks), 0), blocks))
		}
		inputX, inputY := input.XY()
		left, right := span(x, inputX)
		bottom, top := span(y, inputY)
		mix(held.sums[top][right] - held.sums[top][left] - held.sums[bottom][right] + held.sums[bottom][left])
	}
	return sum
}

// blocks divide a tile's side.
const blocks = 8

// blockSums hashes a tile's samples. Entry y, x is the sum for the blocks before that row and that column.
type blockSums [blocks + 1][blocks + 1]uint64

func sumBlocks(tile *terrain.Tile) *blockSums {
	sums := new(blockSums)
	for row := range tile.Res {
		line := &sums[row*blocks/tile.Res+1]
		for col, height := range tile.Heights[row*tile.Res:][:tile.Res] {
			line[col*blocks/tile.Res+1] += scramble(uint64(math.Float32bits(height)) | uint64(row<<8|col)<<32)
		}
	}
	for y := 1; y <= blocks; y++ {
		for x := 1; x <= blocks; x++ {
			sums[y][x] += sums[y-1][x] + sums[y][x-1] - sums[y-1][x-1]
		}
	}
	return sums
}

func scramble(value uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	value *= golden
	return (value ^ value>>32) * golden
}
