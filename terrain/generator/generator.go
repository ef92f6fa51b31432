// Package generator makes a planet from a seed, one tile at a time, with the same bits on every platform. It
// stores nothing and knows no files.
package generator

import (
	"context"
	"fmt"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// revision is part of every version. Raise it when the same settings give other tiles, since caches trust versions.
const revision = 1

// coincidence is the share of the finer octaves' summed height that they reach together in practice.
const coincidence = 0.6

// cachedTiles bounds the tiles kept for other clients, at about 16 MiB.
const cachedTiles = 16384

// Settings decide a planet.
type Settings struct {
	Name   string
	Seed   uint64
	Radius float64
	// MaxLevel is the deepest level. All tiles down to it are present.
	MaxLevel int
}

// Planet is a terrain.Planet with continents, hills and ridged ranges.
type Planet struct {
	settings Settings
	manifest terrain.Manifest
	noise    *noise
	cache    *lru.Cache[healpix.Key, []byte]
}

// New returns the planet of some settings.
func New(settings Settings) (*Planet, error) {
	p := &Planet{settings: settings, noise: newNoise(settings.Seed), manifest: terrain.Manifest{
		Name: settings.Name, Radius: settings.Radius, TileRes: terrain.TileRes, MaxLevel: settings.MaxLevel,
		MinHeight: lowest, MaxHeight: highest, Look: terrain.Look{Preset: terrain.EarthLike, SeaLevel: new(0.0)},
	}}
	if err := p.manifest.Validate(); err != nil {
		return nil, err
	}
	var err error
	p.cache, err = lru.New[healpix.Key, []byte](cachedTiles)
	return p, err
}

// Version names the planet's tiles.
func (p *Planet) Version() terrain.Version {
	return terrain.Version(terrain.Hash(fmt.Appendf(nil, "generator %d %v", revision, p.settings)))
}

// Manifest implements terrain.Planet.
func (p *Planet) Manifest() terrain.Manifest { return p.manifest }

// Tile implements terrain.Planet.
func (p *Planet) Tile(_ context.Context, key healpix.Key) ([]byte, error) {
	if !key.Valid() || key.Level() > p.manifest.MaxLevel {
		return nil, terrain.ErrAbsent
	}
	if data, ok := p.cache.Get(key); ok {
		return data, nil
	}
	data, err := terrain.EncodeTile(p.generate(key))
	if err == nil {
		p.cache.Add(key, data)
	}
	return data, err
}

func (p *Planet) generate(key healpix.Key) *terrain.Tile {
	const res = terrain.TileRes
	land := landscape{noise: p.noise, radius: p.manifest.Radius, spacing: terrain.Spacing(p.manifest.Radius, key.Level(), res)}
	covered := key.Level() < p.manifest.MaxLevel
	tile := &terrain.Tile{
		Key: key, Res: res, Heights: make([]float32, res*res), Step: terrain.StepFor(land.spacing, covered),
		Min: math.MaxFloat32, Max: -math.MaxFloat32,
	}
	var greatestDetail float64
	for i := range tile.Heights {
		height, detail := land.height(key.Point(float64(2*(i%res)+1)/(2*res), float64(2*(i/res)+1)/(2*res)).Vector())
		tile.Heights[i], greatestDetail = float32(height), max(greatestDetail, detail)
	}
	tile.Quantize()
	if covered {
		tile.Children, tile.Error = 15, float32(greatestDetail*coincidence)+tile.Step
		// Finer samples lie nearer the edges too, where a slope goes on rising.
		margin := float32(portable.MulAdd(float64(tile.Error), 3, land.spacing))
		tile.Min, tile.Max = max(tile.Min-margin, lowest), min(tile.Max+margin, highest)
	}
	return tile
}

// Presence implements terrain.Planet.
func (p *Planet) Presence(_ context.Context, shard terrain.Shard) (presence terrain.Presence, _ error) {
	if shard.Valid() && shard.Level <= p.manifest.MaxLevel {
		for slot := range shard.Slots() {
			presence.Set(slot)
		}
	}
	return presence, nil
}

// Floor implements terrain.Planet.
func (p *Planet) Floor(ctx context.Context) ([]byte, error) {
	return terrain.EncodeFloor(func(key healpix.Key) ([]byte, error) { return p.Tile(ctx, key) })
}

// ColorMap implements terrain.Planet. A generated planet has none.
func (p *Planet) ColorMap(context.Context) ([]byte, error) {
	return nil, fmt.Errorf("planet %s: colour map: %w", p.manifest.Name, terrain.ErrNotFound)
}
