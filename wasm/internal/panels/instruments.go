//go:build js && wasm

package panels

import (
	"syscall/js"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/labels"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/wasm/internal/hud"
)

const (
	// positionInterval is the least time between two updates of the position, each of which repaints the page.
	positionInterval = 350 * time.Millisecond
	// positionWidth is the room that labels leave for its text, whatever that is at the moment.
	positionWidth = 210
)

// instruments is the room that the page's layout leaves for the HUD.
type instruments struct {
	places   hud.Places
	measured bool
}

func (p *Panels) wireInstruments() {
	v := p.viewer
	p.onClick("compass", v.FaceNorth)
	p.listen(p.part("jump"), "pointerdown", func(js.Value) { v.Jump() })

	// The instruments move only when one of these changes its size.
	remeasure := func() {
		p.instruments.measured = false
		v.RequestFrame()
	}
	p.listeners.OnResize(remeasure, p.part("toolbar"), p.part("messages"), p.part("instruments"), p.part("captions"))
	bind(p.page, func() camera.Mode {
		if !v.Device().TouchScreen {
			return camera.Orbit
		}
		return v.Link().Mode
	}, func(touching camera.Mode) {
		p.show("stick", touching != camera.Orbit)
		p.show("jump", touching == camera.Walk)
		remeasure()
	})

	showPosition := func() {
		if v.ShowsGround() && !v.Link().HideHUD {
			p.setText("position", camera.SpellPosition(v.Position()))
		}
	}
	alarm := p.newAlarm(showPosition)
	v.On(app.Drawn, func() { alarm.Within(positionInterval) })
	v.On(app.Settling, showPosition)
}

// Places returns where the HUD's parts go.
func (p *Panels) Places() hud.Places {
	if i := &p.instruments; !i.measured && !p.viewer.Link().HideHUD {
		i.measured = true
		i.places = hud.Places{Compass: p.box("compass"), Minimap: p.box("minimap"), ScaleBar: p.box("scale-bar"), Stick: p.box("stick")}
		p.stage.Labels.AvoidControls(p.controlBoxes())
	} else if p.viewer.Link().HideHUD && *i != (instruments{}) {
		*i = instruments{}
		p.stage.Labels.AvoidControls(nil)
	}
	return p.instruments.places
}

func (p *Panels) controlBoxes() (boxes []labels.Box) {
	for _, id := range []string{"toolbar", "compass", "minimap", "scale-bar", "position", "stick", "jump"} {
		box := p.box(id)
		if id == "position" {
			box.Size[0] = positionWidth
		}
		if box.Shown() {
			boxes = append(boxes, labels.Box{Middle: box.Center(), Half: box.Size.Mul(0.5)})
		}
	}
	return boxes
}

func (p *Panels) box(id string) hud.Box {
	box := p.part(id).Call("getBoundingClientRect")
	return hud.Box{
		Corner: mgl64.Vec2{box.Get("x").Float(), box.Get("y").Float()}, Size: mgl64.Vec2{box.Get("width").Float(), box.Get("height").Float()},
	}
}
