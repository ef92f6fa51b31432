package collision

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func TestAFingerprintCoversEverySampleThatAShapeReads(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for i := range 240 {
		planet := testplanet.New(uint64(i), []int{2, 5, 13}[i%3])
		around := neighborhood.Append(nil, awkwardPlaces()[i%8].Key(random.IntN(11)))
		chunk := around[random.IntN(len(around))]
		shape := newShaper(planet.Manifest(), planet.Lookup).build(chunk)
		spoilt := newShaper(planet.Manifest(), func(key healpix.Key) (*terrain.Tile, terrain.Residency) {
			tile, residency := planet.Lookup(key)
			if tile == nil {
				return nil, residency
			}
			other, read := *tile, window(chunk, tile)
			other.Heights = slices.Clone(tile.Heights)
			for i := range other.Heights {
				if !image.Pt(i%tile.Res, i/tile.Res).In(read) {
					other.Heights[i] = 1e6
				}
			}
			return &other, residency
		})
		if !spoilt.confirms(shape) || spoilt.build(chunk).heights != shape.heights {
			t.Fatalf("planet %d: shape %v depends on samples outside its fingerprints", i, chunk)
		}
	}
}
