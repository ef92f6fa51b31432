package game_test

import (
	"bytes"
	"errors"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"
	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/game"
	"github.com/terrella-viewer/terrella/internal/game/modifiers"
	"github.com/terrella-viewer/terrella/internal/importer/stage"
	"github.com/terrella-viewer/terrella/internal/testkit/testgame"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/dyingstar"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func elevation(t testing.TB) terrain.Planet {
	heights := testgame.Read(t, testgame.Heights)
	return must(stage.OnlySave(t.Context(), must(dyingstar.OpenPack(bytes.NewReader(heights), int64(len(heights)), nil))(t)))(t).Planet
}

func apply(t testing.TB, pack []byte) terrain.Planet {
	set := must(modifiers.OpenPack("pack", testgame.Section(pack)))(t)
	return must(game.Apply(t.Context(), elevation(t), modifiers.Files{Set: set}))(t)
}

// tilesAt returns those of a layer that hold a position, from level 0 down.
func tilesAt(t testing.TB, planet terrain.Planet, layer string, at orb.Point) (tiles []*features.Tile) {
	for level := 0; ; level++ {
		key := features.CellAt(at, level)
		data, err := terrain.LayerTile(t.Context(), planet, layer, key)
		if errors.Is(err, terrain.ErrAbsent) {
			return tiles
		}
		tiles = append(tiles, must(features.Decode(key, must(data, err)(t)))(t))
	}
}

// topAt returns the topmost feature of the finest tile, or none.
func topAt(t testing.TB, planet terrain.Planet, layer string, at orb.Point) features.Feature {
	if tiles := tilesAt(t, planet, layer, at); len(tiles) > 0 && tiles[len(tiles)-1].Children == 0 {
		if found := tiles[len(tiles)-1].At(at, terrain.EarthRadius, 0); len(found) > 0 {
			return found[0]
		}
	}
	return features.Feature{}
}

func property(f features.Feature, name string) string {
	if i := slices.IndexFunc(f.Properties, func(p features.Property) bool { return p.Name == name }); i >= 0 {
		return f.Properties[i].Text()
	}
	return ""
}

func TestEveryFeatureOfTheSampleIsInALayerOnce(t *testing.T) {
	planet, want := apply(t, testgame.Read(t, testgame.Modifiers)), testgame.Expect(t).Features
	got, labels := map[string]int{}, map[string]int{}
	for _, layer := range planet.Manifest().Layers {
		ids := map[uint64]bool{}
		err := testplanet.WalkLayer(t.Context(), planet, layer.Name, func(key healpix.Key, encoded []byte) error {
			tile, err := features.Decode(key, encoded)
			for _, f := range must(tile, err)(t).Features {
				ids[f.ID] = true
			}
			for _, label := range tile.Labels {
				labels[label.Text]++
			}
			return nil
		})
		got[layer.Name] = must(len(ids), err)(t)
	}
	got["roads"] += got["railways"]
	for layer, count := range map[string]int{
		"biomes": want["populate"], "roads": want["road"], "rivers": want["linear"], "lava": want["lava"], "caves": want["radial"], "fumaroles": want["fumarole"],
		"rocky-terrain": want["rocky"], "landforms": want["mountain"] + want["ridge"] + want["volcano"] + want["crater"],
	} {
		if got[layer] != count {
			t.Errorf("%s has %d features, expected %d", layer, got[layer], count)
		}
	}
	for _, name := range []string{"A1", "Meridian road", "Tibet", "Jura", "Mauna", "Lut", "Bocca", "Valle del Bove"} {
		if labels[name] != 1 {
			t.Errorf("%s has %d labels", name, labels[name])
		}
	}
}

func TestBiomesHaveTheGamesColoursFromOrbitToTheGround(t *testing.T) {
	planet := apply(t, testgame.Read(t, testgame.Modifiers))
	for at, want := range map[orb.Point]color.NRGBA{
		{-60, -4}: {0x1a, 0x5a, 0x10, 255}, {15, 37.7}: {0x48, 0x2f, 0x1c, 255}, // a forest, and the mean of emery
		{20, -85}: {0xd0, 0xe8, 0xf0, 255}, // the game's own coarsest tiles lack this polar cap
	} {
		tiles := tilesAt(t, planet, "biomes", at)
		for _, tile := range tiles {
			if found := tile.At(at, terrain.EarthRadius, 0); len(found) == 0 || found[0].Style != (features.Style{Fill: want, Ground: true}) {
				t.Errorf("tile %v has %+v at %v", tile.Key, found, at)
			}
		}
		if len(tiles) == 0 || len(tiles) > 3 {
			t.Errorf("there are %d levels at %v", len(tiles), at)
		}
	}
}

func TestARiverWidensAndItsStretchesJoin(t *testing.T) {
	tile := tilesAt(t, apply(t, testgame.Read(t, testgame.Modifiers)), "rivers", orb.Point{7.5, 45})[0]
	river := slices.DeleteFunc(tile.Features, func(f features.Feature) bool { return property(f, "type") != "maritime_river-river" })
	for i, f := range river[1:] {
		before, after := river[i].Shapes[0], f.Shapes[0]
		last := len(before.Runs[0]) - 1
		if growth := f.Style.Metres / river[i].Style.Metres; growth <= 1 || growth > 1.05 || after.First != before.First+last || after.Runs[0][0] != before.Runs[0][last] {
			t.Errorf("%+v follows %+v", f, river[i])
		}
	}
	if start, end := river[0].Style.Metres, river[len(river)-1].Style.Metres; math.Abs(float64(start/40-1)) > 0.025 || math.Abs(float64(end/220-1)) > 0.025 {
		t.Errorf("it is %g to %g m wide, expected 40 to 220", start, end)
	}
}

func TestARingThatTheGameCutShowsNoCut(t *testing.T) {
	ring := func(west, east float64) testgame.Zone {
		return testgame.Zone{Kind: "rocky", Type: "rocky_terrain", Points: []orb.Point{{west, 1}, {east, 2}, {east, 8}, {west, 9}}}
	}
	var pack testgame.Pack
	pack.Add(ring(30, 45.1), healpix.KeyFromIndex(0, 4)) // these faces meet at 45° east
	pack.Add(ring(44.9, 60), healpix.KeyFromIndex(0, 5))
	planet := apply(t, pack.Bytes())
	for _, f := range tilesAt(t, planet, "rocky-terrain", orb.Point{35, 3})[0].Features {
		for _, shape := range f.Shapes {
			run := shape.Runs[0]
			for i := 1; i < len(run) && f.Style.Stroke.A > 0; i++ {
				if run[i-1][0] == run[i][0] && math.Abs(run[i][0]-45) < 1 {
					t.Errorf("the cut from %v to %v is drawn", run[i-1], run[i])
				}
			}
		}
	}
	if west, east := topAt(t, planet, "rocky-terrain", orb.Point{35, 3}), topAt(t, planet, "rocky-terrain", orb.Point{55, 3}); west.ID == 0 || west.ID != east.ID {
		t.Errorf("its halves are %+v and %+v", west, east)
	}
}

func TestARegionAmongTheBiomesHidesNoGround(t *testing.T) {
	at, ring := orb.Point{5, 6}, []orb.Point{{4.9, 5.9}, {5.2, 6}, {5, 6.2}}
	var pack testgame.Pack
	pack.Add(testgame.Zone{Kind: "populate", Type: "region", Points: ring, Properties: map[string]any{"name": "Marches"}}, testgame.Down(at, 4)...)
	pack.Add(testgame.Zone{Kind: "populate", Type: "new-moss", Points: ring, Properties: map[string]any{"color_hex": "#102030"}}, testgame.Down(at, 4)...)
	planet := apply(t, pack.Bytes())
	if biome := topAt(t, planet, "biomes", at); property(biome, "type") != "new-moss" || biome.Style.Fill != (color.NRGBA{0x10, 0x20, 0x30, 255}) {
		t.Errorf("the biome is %+v", biome)
	}
	if region := topAt(t, planet, "regions", at); property(region, "name") != "Marches" || region.Style.Fill.A != 0 {
		t.Errorf("the region is %+v", region)
	}
}

func TestDamageGivesAnErrorThatNamesTheFileOrAPlanet(t *testing.T) {
	sample, ground := testgame.Read(t, testgame.Modifiers), elevation(t)
	const headerEnd, tableAt, indexAt, tilesAt = 32, 6960, 7184, 84080
	spans := [][2]int{{0, headerEnd}, {tableAt, indexAt + 400}, {tilesAt, tilesAt + 20_000}}
	rapid.Check(t, func(r *rapid.T) {
		data, span := slices.Clone(sample), rapid.SampledFrom(spans).Draw(r, "span")
		for range 4 {
			data[span[0]+int(rapid.Uint32().Draw(r, "at")*2654435761>>8)%(span[1]-span[0])] ^= rapid.ByteMin(1).Draw(r, "bits")
		}
		var planet terrain.Planet
		set, err := modifiers.OpenPack("mods.pack", testgame.Section(data))
		if err == nil {
			planet, err = game.Apply(t.Context(), ground, modifiers.Files{Set: set})
		}
		if err == nil {
			_, err = planet.Tile(t.Context(), healpix.KeyFromIndex(0, 0))
		}
		if err != nil && !strings.Contains(err.Error(), "mods.pack") {
			r.Fatal(err)
		}
	})
}
