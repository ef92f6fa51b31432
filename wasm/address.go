//go:build js && wasm

package main

import (
	"strings"
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/lod"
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
	if link.Planet == "" && !v.showingDrop {
		link.Planet = previous.Planet
	}
	v.link = link
	v.applySettings()
	if v.engine == nil || v.showingDrop || link.Planet != previous.Planet || link.Channel != previous.Channel || link.Version != previous.Version {
		v.showingDrop = false
		v.connect()
		return
	}
	planet, _ := v.engine.Shown()
	v.rig.Place(camera.Opening(link.Camera, planet, v.aspect()))
	if started := v.started(); len(started) > 1 && !link.Linked() {
		started[1].rig.Place(link.Second)
	}
	v.moved()
}

func (v *viewer) currentLink() camera.Link {
	link := v.link
	if v.rig != nil {
		link.Camera = v.rig.Camera
	}
	if started := v.started(); len(started) > 1 && link.Second != (lod.Camera{}) {
		link.Second = started[1].rig.Camera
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
	if fragment != v.written && !v.showingDrop && browser.Try(func() { js.Global().Get("history").Call("replaceState", nil, "", fragment) }) == nil {
		v.written = fragment
	}
}

// reloadOnce fetches the server's release of the viewer, at the same view. If that brings this one back, as a stale
// proxy may, it does not try again.
func (v *viewer) reloadOnce() {
	if v.reloading || time.Since(v.openedAt) < time.Minute && browser.Session.Get(reloadedKey) == v.build {
		return
	}
	browser.Session.Set(reloadedKey, v.build)
	v.writeAddress(true)
	v.reloading = true
	location().Call("reload")
}
