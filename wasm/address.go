//go:build js && wasm

package main

import (
	"strings"
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

const (
	// addressInterval keeps below the rate at which browsers refuse to change the address.
	addressInterval = 350 * time.Millisecond
	reloadedKey     = "terrella.reloadedFrom"
)

// address keeps the address bar and the view in step.
type address struct {
	addressAlarm *browser.Alarm
	// written is the fragment that the view last read or wrote.
	written   string
	reloading bool
}

func location() js.Value { return js.Global().Get("location") }

func (v *viewer) startAddress() {
	v.addressAlarm = browser.NewAlarm(func() { v.writeAddress(false) })
	browser.On(js.Global(), "hashchange", func(js.Value) { v.readAddress() })
	// Ebitengine reloads the page when it loses its own context.
	browser.On(js.Global(), "webglcontextlost", func(js.Value) { v.writeAddress(true) })
	v.readAddress()
}

func (v *viewer) readAddress() {
	v.written = location().Get("hash").String()
	link, ignored := camera.ParseLink(v.written)
	if v.notice = ""; len(ignored) > 0 {
		v.notice = "Ignored in the link: " + strings.Join(ignored, ", ")
	}
	v.open(link)
}

// open shows a link, keeping the ground in hand if it is of the same planet.
func (v *viewer) open(link camera.Link) {
	previous := v.link
	if link.Planet == "" {
		link.Planet = previous.Planet
	}
	v.link = link
	v.applySettings()
	if v.engine == nil || link.Planet != previous.Planet || link.Channel != previous.Channel || link.Version != previous.Version {
		v.connect()
		return
	}
	planet, _ := v.engine.Shown()
	v.rig.SetMode(link.Mode)
	v.rig.Place(camera.Opening(link.Camera, planet, v.aspect()))
	v.moved()
}

func (v *viewer) currentLink() camera.Link {
	link := v.link
	if v.rig != nil {
		link.Camera = v.rig.Camera
	}
	return link
}

func (v *viewer) linkChanged() { v.addressAlarm.Within(addressInterval) }

func (v *viewer) writeAddress(exact bool) {
	// A fragment that someone else has just set is about to be read, and must not be written over.
	if v.rig == nil || v.reloading || location().Get("hash").String() != v.written {
		return
	}
	v.panels.ShowPosition(v.rig.Camera)
	fragment := "#" + v.currentLink().Fragment(exact)
	if fragment != v.written && browser.Try(func() { js.Global().Get("history").Call("replaceState", nil, "", fragment) }) == nil {
		v.written = fragment
	}
}

// reloadOnce fetches the server's release of the viewer, at the same view. If that brings this one back, as a stale
// proxy may, it does not try again.
func (v *viewer) reloadOnce() {
	if v.reloading || time.Since(v.started) < time.Minute && browser.Session.Get(reloadedKey) == v.build {
		return
	}
	browser.Session.Set(reloadedKey, v.build)
	v.writeAddress(true)
	v.reloading = true
	location().Call("reload")
}
