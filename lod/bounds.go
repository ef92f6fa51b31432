package lod

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// bounds is a cap of the sphere between two heights.
type bounds struct {
	center mgl64.Vec3
	// chord is the greatest distance from center to another unit vector of the cell.
	chord     float64
	low, high float64
}

// capOf returns the bounds of a cell, without heights.
func capOf(key healpix.Key) bounds {
	b := bounds{center: key.Center().Vector()}
	for corner := range 4 {
		b.chord = max(b.chord, portable.Distance(b.center, key.Point(float64(corner&1), float64(corner>>1)).Vector()))
	}
	return b
}

// heightsWithin bounds the ground in a cell at every level, from source: the deepest present tile above the cell.
// The tiles around source and around the cell's parent must be known.
func heightsWithin(key healpix.Key, source *terrain.Tile, sampler *terrain.Sampler, level int) (low, high float64) {
	least, most := samplesWithin(key, source)
	low, high = float64(least), float64(most)
	// Neighbouring tiles pull at the edges, and a small cell may hold no sample at all.
	for i := range 9 {
		height, _ := sampler.Height(key.Point(float64(i%3)/2, float64(i/3)/2), level)
		low, high = min(low, height), max(high, height)
	}
	if source.Key == key.Parent() && source.HasChild(key.Quadrant()) {
		reach := float64(source.Error)
		low, high = max(low-reach, min(low, float64(source.Min))), min(high+reach, max(high, float64(source.Max)))
	}
	return low, high
}

// samplesWithin returns the range of the samples of an ancestor's tile that are centred in a cell.
func samplesWithin(key healpix.Key, tile *terrain.Tile) (low, high float32) {
	depth := key.Level() - tile.Key.Level()
	x, y := key.XY()
	firstSample := func(cell int) int { return (2*cell*tile.Res + 1<<depth - 1) >> (depth + 1) }
	x, y = x&(1<<depth-1), y&(1<<depth-1)
	left, right := firstSample(x), firstSample(x+1)
	low, high = math.MaxFloat32, -math.MaxFloat32
	for row := firstSample(y); row < firstSample(y+1); row++ {
		for _, height := range tile.Heights[row*tile.Res+left : row*tile.Res+right] {
			if height < low {
				low = height
			}
			if height > high {
				high = height
			}
		}
	}
	return low, high
}

// likelyHeights estimates a cell's heights from an ancestor's tile alone. It decides only what to ask for early.
func likelyHeights(key healpix.Key, tile *terrain.Tile, width float64) (low, high float64) {
	depth := key.Level() - tile.Key.Level()
	x, y := key.XY()
	sample := func(cell int) int { return (2*(cell&(1<<depth-1)) + 1) * tile.Res >> (depth + 1) }
	height, reach := float64(tile.Heights[sample(y)*tile.Res+sample(x)]), min(float64(tile.Error), width/4)
	return height - reach, height + reach
}
