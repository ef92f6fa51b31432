//go:build js && wasm

package hud

import "github.com/go-gl/mathgl/mgl64"

// margin is the gap to the viewport's edge.
const margin = 10

// Layout says where the HUD's parts are, in CSS pixels from the top left.
type Layout struct {
	Width, Height float64
	// Scale is the pixels of the HUD's canvas in one CSS pixel.
	Scale             float64
	Hidden, ShowStick bool
}

// Disc is a round part. It has no radius when it is not shown.
type Disc struct {
	Center mgl64.Vec2
	Radius float64
}

// Holds reports whether p is on the disc.
func (d Disc) Holds(p mgl64.Vec2) bool { return p.Sub(d.Center).Len() < d.Radius }

// minimap returns the top left corner and the size.
func (l Layout) minimap() (corner, size mgl64.Vec2) {
	width := min(176, l.Width*0.3)
	return mgl64.Vec2{l.Width - margin - width, l.Height - margin - width/2}, mgl64.Vec2{width, width / 2}
}

// Compass is above the minimap.
func (l Layout) Compass() Disc {
	if l.Hidden {
		return Disc{}
	}
	corner, _ := l.minimap()
	return Disc{mgl64.Vec2{l.Width - margin - compassRadius, corner[1] - margin - compassRadius}, compassRadius}
}

// Stick is above the scale bar.
func (l Layout) Stick() Disc {
	if l.Hidden || !l.ShowStick {
		return Disc{}
	}
	return Disc{mgl64.Vec2{24 + stickRadius, l.Height - 76 - stickRadius}, stickRadius}
}
