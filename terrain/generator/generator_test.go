package generator

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func planet(t testing.TB, seed uint64) *Planet {
	p, err := New(Settings{Name: "p", Seed: seed, Radius: 2e6, MaxLevel: 14})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Browsers remember tiles by version, so a change to the landscape must raise revision, and then this hash.
func TestAVersionAlwaysHasTheSameTiles(t *testing.T) {
	p := planet(t, 7)
	all := []byte(p.Version())
	for level := range 15 {
		tile, err := terrain.NewReader(p).Tile(t.Context(), healpix.PointFromLatLon(44, 44).Key(level))
		if err != nil {
			t.Fatal(err)
		}
		all = fmt.Append(all, tile.Heights, tile.Min, tile.Max, tile.Error)
	}
	if got := terrain.Hash(all); got != "d3ffad64ec1c521e0da72afd34a55602" {
		t.Errorf("the tiles hash to %s", got)
	}
	if p.Version() == planet(t, 8).Version() {
		t.Error("two seeds share a version")
	}
}

func TestRangesHoldTheFinestGroundAndErrorsAreClose(t *testing.T) {
	p, random := planet(t, 7), rand.New(rand.NewPCG(1, 1))
	reader := terrain.NewReader(p)
	var shares [14][]float64
	for range 60 {
		at := healpix.Point{Face: random.IntN(12), X: random.Float64(), Y: random.Float64()}
		finest, _ := reader.Height(t.Context(), at)
		for level := range shares {
			tile, err := reader.Tile(t.Context(), at.Key(level))
			if err != nil {
				t.Fatal(err)
			}
			if finest < float64(tile.Min) || finest > float64(tile.Max) {
				t.Errorf("tile %v spans %v to %v, but holds ground at %v", tile.Key, tile.Min, tile.Max, finest)
			}
			coarse, _ := reader.HeightAtLevel(t.Context(), at, level)
			shares[level] = append(shares[level], math.Abs(finest-coarse)/float64(tile.Error))
		}
	}
	for level, share := range shares {
		if worst := slices.Max(share); worst > 1 || worst < 0.2 {
			t.Errorf("level %d strays by up to %.2f of its stated error", level, worst)
		}
	}
}

func TestThereAreSeasPlainsAndRanges(t *testing.T) {
	reader := terrain.NewReader(planet(t, 7))
	var sea, plain, high int
	for i := range healpix.Count(4) {
		switch height, _ := reader.HeightAtLevel(t.Context(), healpix.KeyFromIndex(4, i).Center(), 2); {
		case height < 0:
			sea++
		case height < 600:
			plain++
		case height > 1500:
			high++
		}
	}
	if sea < 1000 || plain < 300 || high < 150 {
		t.Errorf("of 3072 places, %d are sea, %d plain and %d high", sea, plain, high)
	}
}

func BenchmarkTile(b *testing.B) {
	p := planet(b, 7)
	for b.Loop() {
		p.generate(healpix.PointFromLatLon(44, 44).Key(13))
	}
}
