//go:build js && wasm

package hud

import (
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/survey"
)

const (
	// These are the least times between two updates of the minimap, and of a moving scale bar.
	markInterval  = time.Second
	scaleInterval = 500 * time.Millisecond
	// headingStep moves the compass's needle by less than a pixel.
	headingStep = 3
)

// State is what the HUD shows, no finer than it can be seen. Equal states look the same, and the zero one is empty.
type State struct {
	app.Layout
	Places
	// scale is the pixels of the HUD's canvas in one CSS pixel.
	scale, heading float64
	// marker is the camera on the minimap, and push how far the stick is pushed, in its radii.
	marker, push mgl64.Vec2
	// The scale bar is barPixels long, and stands for barMetres.
	barMetres, barPixels float64
	mappedAt             time.Duration
}

// State returns what the HUD should show now.
func (h *HUD) State(places Places, push mgl64.Vec2) State {
	v := h.viewer
	if v.Link().HideHUD || !v.ShowsGround() {
		return State{}
	}
	camera, size := v.Camera(), places.Minimap.Size
	at := h.minimap.chart.Frame.Locate(camera.Lat, camera.Lon)
	s := State{
		Layout: v.Layout(), Places: places, scale: v.Device().PixelRatio, push: push, mappedAt: h.markedAt,
		heading: math.Round(camera.Heading/headingStep) * headingStep,
		marker:  places.Minimap.Corner.Add(mgl64.Vec2{math.Round(at[0] * size[0]), math.Round(at[1] * size[1])}),
	}
	if longest := places.ScaleBar.Size[0]; h.pixelMetres > 0 && places.ScaleBar.Shown() {
		s.barMetres = survey.Round(max(longest*h.pixelMetres, 0.01))
		s.barPixels = math.Round(min(s.barMetres/h.pixelMetres, longest))
	}
	return s
}

// followScene runs only in frames that are drawn anyway, so loading in the background never causes one.
func (h *HUD) followScene() {
	v, first := h.viewer, h.viewer.First()
	if v.Link().HideHUD {
		return
	}
	_, drawnAt := v.Frames()
	h.scaleStale = true
	if drawnAt-h.scaledAt >= scaleInterval || first.Engine.Settled() {
		h.MeasureScale()
	}
	if first.Planet() == h.minimap.planet && drawnAt-h.surveyedAt <= markInterval && !first.Engine.Settled() {
		return
	}
	h.surveyedAt = drawnAt
	resurveyed := h.minimap.survey(first.Planet(), first.Engine.ShownTiles())
	depths := v.Cache.Depths(first.Planet().Name, h.minimap.markLevel)
	if resurveyed || depths.Revision != h.markedRevision {
		h.markedRevision, h.markedAt = depths.Revision, drawnAt
		h.minimap.mark(depths)
	}
}

// MeasureScale brings the scale bar up to date. Call it in frames that draw no ground.
func (h *HUD) MeasureScale() {
	if !h.scaleStale || !h.viewer.ShowsGround() {
		return
	}
	first := h.viewer.First()
	_, frame := first.Engine.Drawn()
	_, picture := h.viewer.Layout().Picture()
	h.pixelMetres = first.DistanceAhead() * 2 * frame.TanY / picture[1] * first.Engine.Exaggeration()
	_, h.scaledAt = h.viewer.Frames()
	h.scaleStale = false
}
