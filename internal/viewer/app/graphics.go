package app

import (
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/lod"
)

// graphics is what lives on the GPU, and has to be made again when that is lost.
type graphics struct {
	screen Screen
	chunks Chunks
	// images and sheets are nil until a planet has a layer that needs them.
	images      Images
	sheets      Sheets
	budget      lod.Budget
	loose, lost bool
	// colorMap is the hash of the colour map that is shown or on its way.
	colorMap                       string
	loadingColorMap, colorMapFault bool
}

// SetScreen starts drawing, or starts again after LoseScreen. It must come before the host's loop goes on.
func (v *Viewer) SetScreen(screen Screen) {
	v.graphics = graphics{screen: screen}
	v.rebuild()
}

// LoseScreen stops drawing until there is another.
func (v *Viewer) LoseScreen() {
	v.graphics.lost = true
	v.Log("the graphics context was lost")
}

// fitChunks starts them afresh when the settings or the link need others.
func (v *Viewer) fitChunks() {
	if len(v.Started()) > 0 && (v.settings.Budget(v.First().Planet().TileRes) != v.graphics.budget || v.graphics.loose != v.wantsLoose()) {
		v.rebuild()
	}
}

func (v *Viewer) wantsLoose() bool { return v.link.Overlays&camera.Wireframe != 0 }

// rebuild starts the chunks afresh, from the tiles in memory.
func (v *Viewer) rebuild() {
	if v.pool != nil {
		v.pool.Rebuild(v.newChunks(v.First().Planet().TileRes))
		v.Repaint()
	}
}

func (v *Viewer) newChunks(tileRes int) (lod.Budget, lod.Builder) {
	g := &v.graphics
	g.budget, g.loose = v.settings.Budget(tileRes), v.wantsLoose()
	g.images, g.sheets = nil, nil
	g.chunks, v.work.uploadedBefore = g.screen.NewChunks(&v.work.dispatcher, g.budget.Chunks, g.loose), 0
	return g.budget, g.chunks
}

// followLook gets the shaders and the colour map ready for the planet on screen.
func (v *Viewer) followLook() {
	g, first := &v.graphics, v.First()
	planet, current := first.Engine.Shown()
	if !v.frames.drewGround {
		g.screen.Prepare(v.Canvas(), first.Engine, first.Rig.Camera.Alt, v.link.Applied())
	}
	hash := planet.Look.ColorMap
	if hash == g.colorMap || !current {
		return
	}
	g.colorMap, g.loadingColorMap, g.colorMapFault = hash, hash != "", false
	if hash == "" || !v.frames.drewGround {
		g.screen.SetColorMap(nil, func(bool) { v.Repaint() })
	}
	if hash == "" {
		return
	}
	v.Line.Traffic.Requests++
	first.Client.Network.Fetch(first.Client.ColorMapPath(), 2*time.Minute, func(_ int, body []byte) {
		v.Line.Traffic.Bytes += len(body)
		if g.colorMap != hash {
			return
		}
		g.screen.SetColorMap(body, func(read bool) {
			if g.colorMap == hash {
				g.loadingColorMap, g.colorMapFault = false, !read
			}
			v.Repaint()
		})
	})
}
