//go:build js && wasm

// Package api makes the JavaScript object through which programs use a viewer. web/library/terrella.d.ts describes it.
package api

import (
	"maps"
	"math"
	"slices"
	"syscall/js"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/anchors"
	"github.com/terrella-viewer/terrella/internal/viewer/app/reporting"
	"github.com/terrella-viewer/terrella/internal/viewer/app/scripting"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

type calls struct {
	viewer   *app.Viewer
	reporter *reporting.Reporter
	script   *scripting.Script
	bridge   js.Value
	markers  markers
	// subscriptions has the function that ends each. They and the markers go by numbers up to lastID.
	subscriptions map[int]func()
	lastID        int
	// given is kept here so that setView allocates nothing.
	given lod.Camera
}

type call = func(a, b js.Value) any

// New returns the object of one viewer. bridge is a Bridge of web/bridge.js, and markers go into an element that has the
// viewer's size and place.
func New(v *app.Viewer, reporter *reporting.Reporter, bridge, markerParent js.Value) js.Value {
	c := &calls{
		viewer: v, reporter: reporter, script: scripting.Attach(v), bridge: bridge, subscriptions: map[int]func(){},
		markers: markers{anchors: anchors.Attach(v), parent: markerParent, byID: map[int]marker{}},
	}
	functions, object := map[string]any{}, map[string]any{}
	for name, call := range map[string]call{
		"setView": c.setView, "getView": c.getView, "open": c.open, "pick": c.pick, "project": c.project, "addMarker": c.addMarker,
		"showLayer": c.showLayer, "addLayer": c.addLayer, "removeLayer": c.removeLayer, "featuresAt": c.featuresAt,
		"on": c.on, "link": c.link, "report": c.report, "stats": c.stats, "destroy": c.destroy,
	} {
		functions[name], object[name] = function(call), bridge.Call("expose", name)
	}
	for name, call := range map[string]call{"settled": c.settled, "heightAt": c.heightAt, "flyTo": c.flyTo} {
		functions[name], object[name] = function(call), bridge.Call("exposeAsync", name)
	}
	for name, call := range map[string]call{"off": c.off, "moveMarker": c.moveMarker, "removeMarker": c.removeMarker} {
		functions[name] = function(call) // exposed with an id
	}
	bridge.Set("calls", functions)
	v.On(app.Closing, func() {
		bridge.Set("calls", nil)
		c.markers.close()
	})
	return js.ValueOf(object)
}

func function(call call) js.Func {
	return js.FuncOf(func(_ js.Value, given []js.Value) any {
		var arguments [2]js.Value
		copy(arguments[:], given)
		return inOrder(call(arguments[0], arguments[1]))
	})
}

// inOrder gives an object its keys in the same order each time, so that equal ones have equal JSON.
func inOrder(value any) any {
	switch given := value.(type) {
	case map[string]any:
		object := js.Global().Get("Object").New()
		for _, key := range slices.Sorted(maps.Keys(given)) {
			object.Set(key, inOrder(given[key]))
		}
		return object
	case []any:
		for i, item := range given {
			given[i] = inOrder(item)
		}
	}
	return value
}

func (c *calls) nextID() int {
	c.lastID++
	return c.lastID
}

func (c *calls) setView(view, _ js.Value) any {
	if isObject(view) {
		readCamera(&c.given, view)
		c.viewer.SetView(c.given)
	}
	return nil
}

func (c *calls) getView(_, _ js.Value) any { return c.view() }

func (c *calls) view() map[string]any {
	current, view := c.viewer.Camera(), map[string]any{}
	for _, field := range camera.Fields(&current) {
		if !math.IsNaN(*field.Value) {
			view[field.Name] = *field.Value
		}
	}
	return view
}

func (c *calls) flyTo(view, options js.Value) any {
	const expected = "flyTo takes some of {lat, lon, alt, heading, pitch, fov} as numbers, with lat from -90 to 90"
	if !isObject(view) {
		return refusal(expected)
	}
	var to lod.Camera
	unusable := readCamera(&to, view)
	if foreign := foreignField(view); foreign != "" {
		return refusal(expected + ", and no " + foreign)
	}
	if unusable != "" || math.Abs(to.Lat) > 90 {
		return refusal(expected)
	}
	duration := options
	if isObject(options) {
		duration = options.Get("duration")
	}
	if !isAbsent(duration) && (!isObject(options) || !(number(duration) >= 0)) {
		return refusal("flyTo takes {duration} in milliseconds after the view")
	}
	promise, resolve, _ := browser.NewPromise()
	c.script.FlyTo(to, number(duration)/1000, func(arrived bool) { resolve(arrived) })
	return promise
}

func (c *calls) open(link, _ js.Value) any {
	if !isString(link) {
		return refusal("open takes the part of a link from its # on")
	}
	c.viewer.OpenFragment(link.String())
	return nil
}

func (c *calls) settled(_, _ js.Value) any {
	promise, resolve, reject := browser.NewPromise()
	c.viewer.WhenSettled(func(err error) {
		if err != nil {
			reject(err.Error())
		} else {
			resolve(nil)
		}
	})
	return promise
}

func (c *calls) pick(x, y js.Value) any {
	if ground := c.groundAt(mgl64.Vec2{number(x), number(y)}); ground != nil {
		return ground
	}
	return nil
}

func (c *calls) within(at mgl64.Vec2) bool {
	layout := c.viewer.Layout()
	return at[0] >= 0 && at[0] <= layout.Width && at[1] >= 0 && at[1] <= layout.Height
}

// groundAt returns nil for the sky, and outside the viewer.
func (c *calls) groundAt(at mgl64.Vec2) map[string]any {
	if c.within(at) {
		if spot, ok := c.viewer.Pick(at); ok {
			lat, lon := spot.Point.LatLon()
			return map[string]any{"lat": lat, "lon": lon, "height": spot.Height}
		}
	}
	return nil
}

func (c *calls) heightAt(lat, lon js.Value) any {
	point, ok := pointOf(lat, lon)
	if !ok {
		return refusal("heightAt takes a latitude from -90 to 90 and a longitude, as numbers")
	}
	promise, resolve, reject := browser.NewPromise()
	c.viewer.AskHeight(c.viewer.First(), point, func(height float64, err error) {
		if err != nil {
			reject(err.Error())
		} else {
			resolve(height)
		}
	})
	return promise
}

func (c *calls) link(_, _ js.Value) any { return c.reporter.ExactLink() }

func (c *calls) report(_, _ js.Value) any {
	if made := c.reporter.Make(); made.Problem == nil {
		return made.Link
	}
	return nil
}

func (c *calls) stats(_, _ js.Value) any { return browser.ValueOf(c.viewer.Stats()) }

func (c *calls) destroy(_, _ js.Value) any {
	c.viewer.Close()
	return nil
}
