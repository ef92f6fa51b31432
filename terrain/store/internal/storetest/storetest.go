// Package storetest makes small, valid pyramids for the store's tests. It knows nothing of the store.
package storetest

import (
	"maps"
	"math/rand/v2"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Res is the number of samples along a side of a tile.
const Res = 4

// Pyramid gives the base height of every present tile, from 0 to 900 m.
type Pyramid map[healpix.Key]int

// Full returns a pyramid with every tile down to a level.
func Full(level, height int) Pyramid {
	p := Pyramid{}
	for key := healpix.KeyFromIndex(0, 0); key.Level() <= level; key++ {
		p[key] = height
	}
	return p
}

// With returns a copy in which keys have a height, and their ancestors are present.
func (p Pyramid) With(height int, keys ...healpix.Key) Pyramid {
	p = maps.Clone(p)
	for _, key := range keys {
		p[key] = height
		for key = key.Parent(); key.Valid() && !p.has(key); key = key.Parent() {
			p[key] = height
		}
	}
	return p
}

// Without returns a copy that lacks a tile and all below it.
func (p Pyramid) Without(key healpix.Key) Pyramid {
	p = maps.Clone(p)
	maps.DeleteFunc(p, func(other healpix.Key, _ int) bool { return key.Contains(other) })
	return p
}

func (p Pyramid) has(key healpix.Key) bool {
	_, ok := p[key]
	return ok
}

func (p Pyramid) children(key healpix.Key) (bits uint8) {
	for q := range 4 {
		if p.has(key.Child(q)) {
			bits |= 1 << q
		}
	}
	return bits
}

// Tile returns a tile whose heights lie up to 100 m above its base, or nil.
func (p Pyramid) Tile(key healpix.Key) *terrain.Tile {
	if !p.has(key) {
		return nil
	}
	tile := &terrain.Tile{Key: key, Res: Res, Step: 1, Max: 1000, Children: p.children(key)}
	random := rand.NewPCG(uint64(key), 1)
	for range Res * Res {
		tile.Heights = append(tile.Heights, float32(p[key]+int(random.Uint64()%100)))
	}
	return tile
}

// Encoded returns an encoded tile, or nil.
func (p Pyramid) Encoded(key healpix.Key) []byte {
	if !p.has(key) {
		return nil
	}
	data, err := terrain.EncodeTile(p.Tile(key))
	if err != nil {
		panic(err)
	}
	return data
}

// Changed returns the keys of the tiles that differ from those of other, in no order.
func (p Pyramid) Changed(other Pyramid) (keys []healpix.Key) {
	for key, height := range p {
		if !other.has(key) || other[key] != height || other.children(key) != p.children(key) {
			keys = append(keys, key)
		}
	}
	for key := range other {
		if !p.has(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Manifest returns a manifest that suits any Pyramid.
func Manifest(planet string) terrain.Manifest {
	return terrain.Manifest{Name: planet, Radius: terrain.EarthRadius, TileRes: Res, Look: terrain.Look{Preset: terrain.Airless}}
}
