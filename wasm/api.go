//go:build js && wasm

package main

import (
	"math"
	"strings"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// publishAPI makes window.terrella, which docs/links.md describes.
func (v *viewer) publishAPI() {
	api := map[string]any{}
	for name, call := range map[string]func(a, b js.Value) any{
		"setView": v.setView, "getView": v.getView, "settled": v.settled,
		"pick": v.pick, "heightAt": v.heightAt, "link": v.exactLink, "stats": v.stats,
	} {
		api[name] = js.FuncOf(func(_ js.Value, given []js.Value) any {
			var arguments [2]js.Value
			copy(arguments[:], given)
			return call(arguments[0], arguments[1])
		})
	}
	js.Global().Set("terrella", api)
}

// number returns NaN for anything but a number.
func number(value js.Value) float64 {
	if value.Type() != js.TypeNumber {
		return math.NaN()
	}
	return value.Float()
}

func (v *viewer) setView(view, _ js.Value) any {
	if view.Type() != js.TypeObject {
		return nil
	}
	given := camera.Unset()
	for _, field := range camera.Fields(&given) {
		*field.Value = number(view.Get(field.Name))
	}
	if v.rig == nil {
		v.link.Camera = camera.Overlay(v.link.Camera, given)
		return nil
	}
	v.rig.Place(camera.Overlay(v.rig.Camera, given))
	v.moved()
	return nil
}

func (v *viewer) getView(_, _ js.Value) any {
	current, view := v.currentLink().Camera, map[string]any{}
	for _, field := range camera.Fields(&current) {
		if !math.IsNaN(*field.Value) {
			view[field.Name] = *field.Value
		}
	}
	return view
}

func (v *viewer) settled(_, _ js.Value) any {
	promise, resolve, reject := browser.NewPromise()
	v.settling = append(v.settling, &settling{v.client.Confirm(), resolve, reject})
	v.alarm.Soon()
	return promise
}

func (v *viewer) pick(x, y js.Value) any {
	across, down := number(x)/v.layout.Width, number(y)/v.layout.Height
	onScreen := across >= 0 && across <= 1 && down >= 0 && down <= 1
	if !onScreen || !v.drewGround {
		return nil
	}
	_, frame := v.engine.Drawn()
	hit, ok := v.engine.Pick(frame.Ray(2*across-1, 1-2*down), false)
	if !ok {
		return nil
	}
	planet, _ := v.engine.Shown()
	lat, lon := healpix.PointFromVector(hit).LatLon()
	return map[string]any{"lat": lat, "lon": lon, "height": hit.Len() - planet.Radius}
}

func (v *viewer) heightAt(lat, lon js.Value) any {
	promise, resolve, reject := browser.NewPromise()
	if math.Abs(number(lat)) <= 90 && math.Abs(number(lon)) <= 720 {
		v.askHeight(healpix.PointFromLatLon(number(lat), number(lon)), func(height float64) { resolve(height) }, reject)
	} else {
		reject("heightAt takes a latitude from -90 to 90 and a longitude, as numbers")
	}
	return promise
}

func (v *viewer) exactLink(_, _ js.Value) any {
	link := v.currentLink()
	link.Quality, link.Detail = v.settings.Quality, v.settings.Detail
	if v.engine != nil {
		link.Version = v.client.Ref().Version
	}
	page, _, _ := strings.Cut(location().Get("href").String(), "#")
	return page + "#" + link.Fragment(true)
}
