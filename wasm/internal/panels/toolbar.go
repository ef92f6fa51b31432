//go:build js && wasm

package panels

import (
	"fmt"
	"math"
	"slices"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// droppedChoice stands for the dropped planet in the picker. No planet can have that name.
const droppedChoice = "(dropped)"

// picker is what the list of planets shows.
type picker struct {
	served           *wire.Catalog
	current, dropped string
	local            bool
}

func (p *Panels) wireToolbar() {
	v := p.viewer
	bind(p.page, func() picker { return picker{v.Served(), v.Link().Planet, p.Drops.State().Planet, v.Local()} }, p.showPlanets)
	bind(p.page, p.naming, func(planet naming) {
		if planet.name != "" {
			browser.Document().Set("title", wire.PageTitle(&terrain.Manifest{Name: planet.name, Title: planet.title}))
		}
	})
	p.onField("planet", "change", func(field js.Value) {
		if name := field.Get("value").String(); name == droppedChoice {
			p.Drops.Reopen()
		} else {
			v.ChoosePlanet(name)
		}
	})

	bind(p.page, func() camera.Mode { return v.Link().Mode }, func(mode camera.Mode) { p.part("mode-"+string(mode)).Set("checked", true) })
	p.onField("modes", "change", func(field js.Value) { v.SetMode(camera.Mode(field.Get("value").String())) })

	bind(p.page, func() float64 { return v.Link().Sun }, func(hours float64) {
		minutes := int(math.Round(hours * 60))
		p.part("sun").Set("value", hours)
		p.setText("clock", fmt.Sprintf("%02d:%02d", minutes/60, minutes%60))
	})
	p.onField("sun", "input", func(field js.Value) { v.SetSun(field.Get("valueAsNumber").Float()) })
	p.wireMenu()
}

func (p *Panels) showPlanets(state picker) {
	var names []string
	if state.served != nil {
		names = state.served.Names()
	}
	chosen := state.current
	if state.local {
		chosen = droppedChoice
	} else if chosen != "" && !slices.Contains(names, chosen) {
		names = append(names, chosen) // pinned, or gone from the channel
	}
	var choices []choice
	for _, name := range names {
		choices = append(choices, choice{name, name})
	}
	if state.dropped != "" {
		choices = append(choices, choice{state.dropped + " " + droppedChoice, droppedChoice})
	}
	fill(p.part("planet"), "option", choices)
	p.part("planet").Set("value", chosen)
}

// naming is what the page's title is made of. It is empty until a planet is chosen.
type naming struct{ name, title string }

func (p *Panels) naming() naming {
	name, first := p.viewer.Link().Planet, p.viewer.First()
	switch served := p.viewer.Served(); {
	case first.Engine != nil && first.Planet().Name == name:
		return naming{name, first.Planet().Title}
	case served != nil:
		return naming{name, served.Manifests[name].Title}
	}
	return naming{name: name}
}

// menu is the part of the toolbar that is folded away, so that the rest fits in one row.
type menu struct {
	fold string
	open bool
}

// foldFor names the outermost of the toolbar's nested groups that a width has no room for.
func foldFor(width float64) string {
	switch {
	case width < 600:
		return "fold-phone"
	case width < 980:
		return "fold-tablet"
	}
	return "fold-tools"
}

func (p *Panels) wireMenu() {
	open := false
	bind(p.page, func() menu { return menu{foldFor(p.viewer.Device().Width), open} }, func(m menu) {
		for _, fold := range []string{"fold-phone", "fold-tablet", "fold-tools"} {
			p.part(fold).Get("classList").Call("toggle", "menu", fold == m.fold)
			p.show(fold, fold != m.fold || m.open)
		}
		p.setAttribute("open-menu", "aria-expanded", m.open)
		p.setAttribute("open-menu", "aria-controls", m.fold)
	})
	p.onClick("open-menu", func() {
		open = !open
		p.Update()
		if open {
			p.part("toolbar").Call("querySelector", ".menu button:not([hidden])").Call("focus")
		}
	})
	// It closes on a choice, on a press anywhere else, and on Escape.
	p.listen(p.part("fold-phone"), "click", func(event js.Value) { open = open && !event.Get("target").Call("matches", "button").Bool() })
	p.listen(p.root, "pointerdown", func(event js.Value) { open = open && event.Get("target").Call("closest", ".menu, #open-menu").Truthy() })
	p.listen(p.root, "keydown", func(event js.Value) {
		if open && event.Get("key").String() == "Escape" {
			open = false
			p.part("open-menu").Call("focus")
		}
	})
}

func (p *Panels) wireDialogs() {
	for _, id := range []string{"settings", "help"} {
		p.onClick("open-"+id, func() { p.part(id).Call("showModal") })
	}
	// A press on a dialog's backdrop is one on the dialog, outside its box. A drag that began within closes nothing.
	outside := func(event js.Value) bool {
		dialog := event.Get("target")
		if !dialog.Call("matches", "dialog").Bool() {
			return false
		}
		box, x, y := dialog.Call("getBoundingClientRect"), event.Get("clientX").Float(), event.Get("clientY").Float()
		return x < box.Get("left").Float() || x > box.Get("right").Float() || y < box.Get("top").Float() || y > box.Get("bottom").Float()
	}
	pressedOutside := false
	p.listeners.On(p.root, "pointerdown", func(event js.Value) { pressedOutside = outside(event) })
	p.listeners.On(p.root, "click", func(event js.Value) {
		if pressedOutside && outside(event) {
			event.Get("target").Call("close")
		}
	})
}
