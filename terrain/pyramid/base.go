package pyramid

import (
	"context"
	"errors"
	"runtime"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// maxBaseReaders bounds the memory of the readers' caches.
const maxBaseReaders = 4

// baseGround reads the planet that a patch lies on. It is safe for concurrent use.
type baseGround struct {
	readers chan *terrain.Reader
}

func newBaseGround(planet terrain.Planet) *baseGround {
	b := &baseGround{readers: make(chan *terrain.Reader, min(runtime.GOMAXPROCS(0), maxBaseReaders))}
	for range cap(b.readers) {
		b.readers <- terrain.NewReader(planet)
	}
	return b
}

// tile returns nil for an absent tile, as it does for all tiles when there is no base.
func (b *baseGround) tile(ctx context.Context, key healpix.Key) (*terrain.Tile, error) {
	if b == nil {
		return nil, nil
	}
	reader := <-b.readers
	defer func() { b.readers <- reader }()
	tile, err := reader.Tile(ctx, key)
	if errors.Is(err, terrain.ErrAbsent) {
		return nil, nil
	}
	return tile, err
}

// heights returns a copy of a tile's samples or, for an absent tile, the ground at their places.
func (b *baseGround) heights(ctx context.Context, key healpix.Key) (*grid, error) {
	tile, err := b.tile(ctx, key)
	if err != nil {
		return nil, err
	}
	heights := new(grid)
	if tile != nil {
		copy(heights[:], tile.Heights)
		return heights, nil
	}
	reader := <-b.readers
	defer func() { b.readers <- reader }()
	for i := range heights {
		height, err := reader.HeightAtLevel(ctx, key.Point((float64(i%res)+0.5)/res, (float64(i/res)+0.5)/res), key.Level()-1)
		if err != nil {
			return nil, err
		}
		heights[i] = float32(height)
	}
	return heights, nil
}
