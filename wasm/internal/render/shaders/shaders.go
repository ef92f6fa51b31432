// Package shaders puts together the GLSL of the renderer's programs. It knows no browser, so that a test can hand
// every program to a compiler.
package shaders

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/features/sheet"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/internal/viewer/ramps"
	"github.com/terrella-viewer/terrella/internal/viewer/scatter"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
)

// The layouts of the textures, on which the shaders and the renderer agree.
const (
	// AtlasSlots is the number of chunks along a side of one layer of the atlas.
	AtlasSlots = 15
	// TableChunks is the number of chunks in a row of the table.
	TableChunks = 128
	// SkyMapWidth is the texels from the sun's side of the sky to the other.
	SkyMapWidth = 48
	// SkyMapHeight is the texels from the horizon up.
	SkyMapHeight = 96
	// SliceAcross is the texels from one slice of the grain's noise to the next, along a row.
	SliceAcross = 37
	// SliceDown is the same along a column.
	SliceDown = 17
)

//go:embed *.glsl
var files embed.FS

// Kind is what a program draws.
type Kind int

// The kinds of program.
const (
	Ground Kind = iota
	// SkyMap works out the sky's colours, which Sky and PlainSky look up.
	SkyMap
	Sky
	// PlainSky has neither stars nor sun.
	PlainSky
	// Clouds are those seen from above.
	Clouds
	// Planting works out what Plants draws, and PlantShadows draws from the sun.
	Planting
	Plants
	PlantShadows
	kindCount
)

// Program names a pair of shaders.
type Program struct {
	Kind Kind
	Look *Look
	// Only Ground has all of these. Grain also brings the look's clouds and plants.
	Sea, Grain, ColorMap, Overlays, Images, Features, Albedo bool
	// Shadows are those of plants.
	Shadows bool
}

// For returns the program of another kind that goes with the ground's.
func (p Program) For(kind Kind) Program {
	other := Program{Kind: kind, Look: p.Look, Grain: p.Grain && !p.Overlays}
	if kind == Planting {
		other.Sea, other.Images, other.Features = p.Sea, p.Images, p.Features
	}
	return other
}

// Clear returns the program of a sky without its clouds, which are then a pass of their own.
func (p Program) Clear() Program {
	p.Grain = false
	return p
}

// HasClouds reports whether they are drawn. Overlays are read without them.
func (p Program) HasClouds() bool { return p.Grain && !p.Overlays && p.Look.clouds }

// HasPlants is the same for plants.
func (p Program) HasPlants() bool { return p.Grain && !p.Overlays && p.Look.plants }

// Draped reports whether it reads the drape.
func (p Program) Draped() bool { return p.Images || p.Features }

// Sources returns the two shaders, in GLSL ES 3.00.
func (p Program) Sources() (vertex, fragment string) {
	const surface = "drape images features ground"
	switch p.Kind {
	case Ground:
		return p.join("shadows water terrain.vert"), p.join("shadows water overlays "+surface) + p.Look.surface + read("terrain.frag")
	case SkyMap:
		return p.join("screen.vert"), p.join("skymap.frag")
	case Sky:
		return p.join("screen.vert"), p.join("lights sky.frag")
	case Clouds:
		return p.join("screen.vert"), p.join("clouds.frag")
	case Planting:
		return p.join("screen.vert"), p.join("shadows water "+surface) + p.Look.surface + read("planting.frag")
	case Plants, PlantShadows:
		return p.join("shadows plants.vert"), p.join("plants.frag")
	default:
		return p.join("screen.vert"), p.join("sky.frag")
	}
}

func (p Program) join(names string) string {
	return p.header() + p.Look.constants + read("frame air grain clouds "+names)
}

func read(names string) string {
	var texts [][]byte
	for name := range strings.FieldsSeq(names) {
		text, _ := files.ReadFile(name + ".glsl") // a missing file fails the compile
		texts = append(texts, text)
	}
	return string(slices.Concat(texts...))
}

func (p Program) header() string {
	header := fmt.Sprintf("#version 300 es\n#define CELLS %d.0\n#define ATLAS_SLOTS %d\n#define TABLE_CHUNKS %d\n"+
		"#define HEIGHT_UNIT %d.0\n#define SKY_MAP_SIZE vec2(%d, %d)\n",
		mesh.Cells, AtlasSlots, TableChunks, meshing.HeightUnit, SkyMapWidth, SkyMapHeight)
	header += fmt.Sprintf("#define HEIGHT_RAMP %s\n#define SLOPE_RAMP %s\n#define DIFFERENCE_RAMP %s\n#define STEEPEST_SLOPE %d.0\n",
		ramps.Height().GLSL(), ramps.Slope().GLSL(), ramps.Difference().GLSL(), ramps.SteepestSlope)
	header += fmt.Sprintf("#define IMAGE_RES %d.0\n#define SLICE_STEP vec2(%d, %d)\n", terrain.ImageRes, SliceAcross, SliceDown)
	header += fmt.Sprintf("#define SHEET_ROW %d\n#define SHEET_OWN %g\n#define SHEET_PIXEL %g\n", sheet.RowTexels, sheet.Own, features.PixelShare)
	header += fmt.Sprintf("#define NO_LEVEL (%e)\n#define PLOT_SIDE %d\n#define GRASS_TIER %d\n#define DETAIL_REACH %g\n#define BUSH_REACH %g\n#define GRASS_REACH %g\n",
		sheet.NoLevel, scatter.Side, scatter.GrassTier, scatter.DetailReach, scatter.BushReach, scatter.GrassReach)
	for number, outline := range strings.Fields("SOLID STONE BARK CLUMP CONE BOUGH") {
		header += fmt.Sprintf("#define %s %d.0\n", outline, number)
	}
	for _, option := range []struct {
		name string
		on   bool
	}{
		{"SEA", p.Sea}, {"GRAIN", p.Grain}, {"COLOR_MAP", p.ColorMap}, {"OVERLAYS", p.Overlays}, {"ALBEDO", p.Albedo},
		{"DRAPE", p.Draped()}, {"IMAGES", p.Images}, {"FEATURES", p.Features}, {"WATER", p.Sea || p.Look.lakes},
		{"CLOUDS", p.HasClouds()}, {"PLANT_SHADOWS", p.Shadows || p.Kind == Plants}, {"CASTING", p.Kind == PlantShadows},
	} {
		if option.on {
			header += "#define " + option.name + "\n"
		}
	}
	for bit, name := range camera.OverlayNames() {
		header += fmt.Sprintf("#define SHOW_%s (overlays >> %d & 1) != 0\n", strings.ToUpper(name), bit)
	}
	return header
}
