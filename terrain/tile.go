// Package terrain says what a planet is: tiles, their codec, the sampler, manifests and the Source they come from.
// It knows nothing of files, networks or meshes.
package terrain

import (
	"math"

	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// TileRes is the number of samples along a side of the tiles that Terrella makes.
	TileRes = 32
	// MaxTileRes bounds the size of any tile.
	MaxTileRes = 256
	// MaxLevel is the deepest level that holds tiles.
	MaxLevel = 24
)

// Tile holds the heights of one cell, in metres from the planet's sphere. It is not changed once shared.
type Tile struct {
	Key healpix.Key
	Res int
	// Heights has Res*Res entries. Entry row*Res+col is centred at Key.Point((col+0.5)/Res, (row+0.5)/Res).
	Heights []float32
	// Step is the precision of Heights when encoded. Zero keeps every bit.
	Step float32
	// Min and Max bound the samples of this tile and of all tiles below it.
	Min, Max float32
	// Error is how far the finest ground within the cell lies from the ground at this level, at most.
	Error float32
	// Children has bit q set when Key.Child(q) is present.
	Children uint8
	// Derived marks a tile that its origin does not hold, and that was worked out from those it does.
	Derived bool
	// Exact, if set, is encoded in place of Heights and Step. Only DecodeExactTile brings it back.
	Exact *Exact
}

// Exact is a tile's samples as another format holds them, which rounding to metres would lose.
type Exact struct {
	Offset, Scale float64
	// Whole says that Values are integers, which take less room.
	Whole  bool
	Values []float32
}

// Height returns the height that a value stands for.
func (e *Exact) Height(value float32) float32 {
	return float32(portable.MulAdd(float64(value), e.Scale, e.Offset))
}

// HasChild reports whether the tile in quadrant q, one level down, is present.
func (t *Tile) HasChild(q int) bool { return t.Children>>q&1 != 0 }

// Quantize rounds Heights to what a decoder will see, and widens Min and Max to hold them.
func (t *Tile) Quantize() {
	for i, height := range t.Heights {
		if t.Step > 0 {
			height = heightFromCount(countFromHeight(height, t.Step), t.Step)
			t.Heights[i] = height
		}
		t.Min, t.Max = min(t.Min, height), max(t.Max, height)
	}
}

// Residency is what is known of a tile.
type Residency uint8

const (
	// Unknown means not heard yet. It is never treated as Absent.
	Unknown Residency = iota
	// Absent means that the tile adds nothing to its parent. Nothing lies below it.
	Absent
	// Present means that the tile is at hand.
	Present
)

// Spacing returns the mean distance in metres between the samples of tiles with res samples a side.
func Spacing(radius float64, level, res int) float64 {
	return radius * math.Sqrt(math.Pi/3) / float64(res<<level)
}

// StepFor returns the precision that suits a sample spacing: a power of two that bends no slope by more than 2%.
// It is at most 1 m, or 4 m for a tile that all four children cover, since that is never the finest data.
// It does not depend on the planet's height range, or one edit would change every tile.
func StepFor(spacing float64, covered bool) float32 {
	step := float32(1)
	if covered {
		step = 4
	}
	for float64(step) > spacing/48 && step > 1.0/1024 {
		step /= 2
	}
	return step
}
