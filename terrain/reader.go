package terrain

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// readerSamples bounds the memory of a Reader, at 32 MiB.
const readerSamples = 8 << 20

// Reader samples a Planet, waiting for the tiles that it needs. It is not safe for concurrent use.
type Reader struct {
	planet   Planet
	manifest Manifest
	tiles    *simplelru.LRU[healpix.Key, *Tile] // nil for an absent tile
	sampler  *Sampler
	// missing is the tile that the sampler last asked for in vain.
	missing healpix.Key
}

// NewReader returns a Reader of planet.
func NewReader(planet Planet) *Reader {
	r := &Reader{planet: planet, manifest: planet.Manifest()}
	// One height can need four tiles at every level. The size is positive, so this cannot fail.
	r.tiles, _ = simplelru.NewLRU[healpix.Key, *Tile](max(8*MaxLevel, readerSamples/(r.manifest.TileRes*r.manifest.TileRes)), nil)
	r.sampler = NewSampler(r.manifest.TileRes, r.lookup)
	return r
}

// Height returns the height of the finest data at p.
func (r *Reader) Height(ctx context.Context, p healpix.Point) (float64, error) {
	return r.HeightAtLevel(ctx, p, r.manifest.MaxLevel)
}

// HeightAtLevel returns the height at p using levels up to level.
func (r *Reader) HeightAtLevel(ctx context.Context, p healpix.Point, level int) (float64, error) {
	for {
		if height, ok := r.sampler.Height(p, min(max(level, 0), r.manifest.MaxLevel)); ok {
			return height, nil
		}
		if _, err := r.Tile(ctx, r.missing); err != nil && !errors.Is(err, ErrAbsent) {
			return 0, err
		}
	}
}

// Tile returns a decoded tile, or ErrAbsent.
func (r *Reader) Tile(ctx context.Context, key healpix.Key) (*Tile, error) {
	tile, known := r.tiles.Get(key)
	if !known {
		data, err := r.planet.Tile(ctx, key)
		if err == nil {
			tile, err = DecodeTile(key, data)
		}
		switch {
		case errors.Is(err, ErrAbsent) && key.Level() == 0:
			return nil, fmt.Errorf("tile %v: %w: a face is missing", key, ErrCorrupt)
		case errors.Is(err, ErrAbsent):
		case err != nil:
			return nil, err
		case tile.Res != r.manifest.TileRes:
			return nil, fmt.Errorf("tile %v: %w: %d samples a side, expected %d", key, ErrCorrupt, tile.Res, r.manifest.TileRes)
		}
		r.tiles.Add(key, tile)
	}
	if tile == nil {
		return nil, ErrAbsent
	}
	return tile, nil
}

func (r *Reader) lookup(key healpix.Key) (*Tile, Residency) {
	switch tile, known := r.tiles.Get(key); {
	case !known:
		r.missing = key
		return nil, Unknown
	case tile == nil:
		return nil, Absent
	default:
		return tile, Present
	}
}
