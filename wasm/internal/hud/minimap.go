//go:build js && wasm

package hud

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/terrella-viewer/terrella/internal/overview"
	"github.com/terrella-viewer/terrella/internal/viewer/remember"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	mapWidth, mapHeight = 128, 64
	// Cells this many levels below the map's own tiles are about the size of its pixels.
	markDepth = 4
)

// minimap is the planet, or its one region, with remembered ground marked on it.
type minimap struct {
	image  *ebiten.Image
	planet *terrain.Manifest
	chart  *overview.Chart
	// cells has the one at markLevel under each pixel.
	markLevel int
	cells     [mapWidth * mapHeight]healpix.Key
	pixels    [mapWidth * mapHeight * 4]byte
}

func newMinimap() *minimap {
	return &minimap{image: ebiten.NewImage(mapWidth, mapHeight), chart: overview.NewChart(nil, mapWidth, mapHeight)}
}

// survey brings the ground up to date, and reports whether it changed. mark shows the result.
func (m *minimap) survey(planet *terrain.Manifest, tiles terrain.Lookup) bool {
	if planet != m.planet {
		m.planet, m.chart = planet, overview.NewChart(planet, mapWidth, mapHeight)
	}
	if !m.chart.Update(tiles) {
		return false
	}
	m.markLevel = min(m.chart.Frame.Level(planet)+markDepth, terrain.MaxLevel)
	for i := range m.cells {
		point, _ := m.chart.Frame.Point(i%mapWidth, i/mapWidth)
		m.cells[i] = point.Key(m.markLevel)
	}
	return true
}

// mark tints the ground where tiles are remembered: the deeper they go, the stronger.
func (m *minimap) mark(depths remember.Depths) {
	copy(m.pixels[:], m.chart.Picture.Pix)
	for i, cell := range &m.cells {
		if depth := depths.At(cell); depth > 0 {
			for channel, tint := range [...]float64{255, 214, 90} {
				ground := float64(m.pixels[4*i+channel])
				m.pixels[4*i+channel] = byte(ground + (tint-ground)*min(0.12+0.13*float64(depth), 0.9))
			}
		}
	}
	m.image.WritePixels(m.pixels[:])
}
