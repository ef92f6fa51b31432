//go:build js && wasm

// Package hud draws the compass, the scale bar, the minimap and the on-screen stick with Ebitengine. It reads no input.
package hud

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"strconv"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
)

// HUD holds the sprites, which share one atlas and so one draw call.
type HUD struct {
	viewer *app.Viewer

	// pixelMetres is the size of a CSS pixel on the ground in the middle of the view.
	pixelMetres float64
	scaledAt    time.Duration
	scaleStale  bool

	minimap              *minimap
	markedRevision       int
	markedAt, surveyedAt time.Duration

	screen                              *ebiten.Image
	scale                               float64
	white, compass, marker, stick, knob *ebiten.Image
	labels                              map[float64]*ebiten.Image
}

// Attach returns a HUD that follows a viewer from its next frame on.
func Attach(v *app.Viewer) *HUD {
	white := ebiten.NewImage(3, 3)
	white.WritePixels(bytes.Repeat([]byte{255}, 3*3*4))
	h := &HUD{viewer: v, minimap: newMinimap(), white: white.SubImage(image.Rect(1, 1, 2, 2)).(*ebiten.Image)}
	v.On(app.Drawn, h.followScene)
	return h
}

// Draw replaces what is on the screen.
func (h *HUD) Draw(screen *ebiten.Image, state State) {
	screen.Clear()
	if state == (State{}) {
		return
	}
	h.screen = screen
	if h.scale != state.scale {
		h.scale, h.labels = state.scale, map[float64]*ebiten.Image{}
		h.compass, h.marker = paintCompass(h.scale), paintMarker(h.scale)
		h.stick = nil
	}
	for pane := 1; pane < state.Panes; pane++ {
		h.stretch(h.white, state.FromPane(pane, -1, 1).Sub(mgl64.Vec2{1, 0}), mgl64.Vec2{2, state.Height}, color.Black)
	}
	if state.Minimap.Shown() {
		h.drawMinimap(state)
	}
	h.drawScaleBar(state)
	h.sprite(h.compass, state.Compass.Center(), -state.heading)
	if stick := state.Stick; stick.Shown() {
		if h.stick == nil {
			h.stick, h.knob = paintDisc(stickRadius, h.scale, "rgba(14, 19, 28, 0.4)"), paintDisc(knobRadius, h.scale, "rgba(238, 242, 247, 0.7)")
		}
		h.sprite(h.stick, stick.Center(), 0)
		h.sprite(h.knob, stick.Center().Add(state.push.Mul(stickRadius-knobRadius)), 0)
	}
}

func (h *HUD) drawMinimap(state State) {
	corner, size := state.Minimap.Corner, state.Minimap.Size
	h.stretch(h.white, corner.Sub(mgl64.Vec2{1, 1}), size.Add(mgl64.Vec2{2, 2}), color.Alpha{90})
	h.stretch(h.minimap.image, corner, size, color.White)
	h.sprite(h.marker, state.marker, state.heading)
}

func (h *HUD) drawScaleBar(state State) {
	metres := state.barMetres
	if metres == 0 {
		return
	}
	if h.labels[metres] == nil {
		h.labels[metres] = paintLabel(spellLength(metres), h.scale)
	}
	left, length := state.ScaleBar.Corner.Add(mgl64.Vec2{0, state.ScaleBar.Size[1] - 3}), state.barPixels
	h.stretch(h.white, left.Sub(mgl64.Vec2{1, 1}), mgl64.Vec2{length + 2, 4}, color.RGBA{A: 140})
	h.stretch(h.white, left, mgl64.Vec2{length, 2}, color.White)
	h.sprite(h.labels[metres], left.Add(mgl64.Vec2{labelWidth/2 - 2, -2 - labelHeight/2}), 0)
}

func spellLength(metres float64) string {
	switch {
	case metres >= 1000:
		return strconv.Itoa(int(metres/1000)) + " km"
	case metres >= 1:
		return strconv.Itoa(int(metres)) + " m"
	}
	return strconv.Itoa(int(math.Round(metres*100))) + " cm"
}

// sprite draws an image at its own size around a point, turned clockwise by degrees.
func (h *HUD) sprite(sprite *ebiten.Image, center mgl64.Vec2, degrees float64) {
	options := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear, DisableMipmaps: true}
	options.GeoM.Translate(-float64(sprite.Bounds().Dx())/2, -float64(sprite.Bounds().Dy())/2)
	options.GeoM.Rotate(mgl64.DegToRad(degrees))
	options.GeoM.Translate(center[0]*h.scale, center[1]*h.scale)
	h.screen.DrawImage(sprite, &options)
}

func (h *HUD) stretch(source *ebiten.Image, corner, size mgl64.Vec2, tint color.Color) {
	options := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear, DisableMipmaps: true}
	options.GeoM.Scale(size[0]/float64(source.Bounds().Dx()), size[1]/float64(source.Bounds().Dy()))
	options.GeoM.Translate(corner[0], corner[1])
	options.GeoM.Scale(h.scale, h.scale)
	options.ColorScale.ScaleWithColor(tint)
	h.screen.DrawImage(source, &options)
}
