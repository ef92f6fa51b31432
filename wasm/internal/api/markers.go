//go:build js && wasm

package api

import (
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/app/anchors"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

const (
	layerStyle = "position: absolute; inset: 0; margin: 0; padding: 0; border: 0; background: none; " +
		"overflow: hidden; overflow: clip; pointer-events: none; z-index: 1"
	// A holder has no size, and its element overflows it. So the page keeps that element's styles, z-index among them.
	holderStyle = "position: absolute; display: none; width: 0; height: 0; margin: 0; padding: 0; border: 0; " +
		"grid-template: max-content / max-content; justify-content: center; pointer-events: auto; align-content: "
	elementNode = 1
)

// markers are the page's elements over the ground.
type markers struct {
	anchors *anchors.Set
	// layer is made for the first of them, in parent.
	parent, layer js.Value
	byID          map[int]marker
}

type marker struct {
	anchor *anchors.Anchor
	holder js.Value
}

func (c *calls) project(given, _ js.Value) any {
	place, ok := placeOf(given)
	if !ok {
		return refusal("project" + placeExpected)
	}
	seen := anchors.Project(c.viewer, place)
	return map[string]any{"x": seen.Pixel[0], "y": seen.Pixel[1], "visible": seen.Visible}
}

func (c *calls) addMarker(given, _ js.Value) any {
	place, ok := placeOf(given)
	if !ok {
		return refusal("addMarker" + placeExpected)
	}
	m, element, alignment := &c.markers, given.Get("element"), "center"
	if !isObject(element) || number(element.Get("nodeType")) != elementNode || element.Call("contains", m.parent).Bool() {
		return refusal("addMarker takes an element to show, which does not hold the viewer")
	}
	if anchor := given.Get("anchor"); anchor.Equal(js.ValueOf("bottom")) {
		alignment = "end"
	} else if !isAbsent(anchor) && !anchor.Equal(js.ValueOf("center")) {
		return refusal("the anchor of a marker is 'center' or 'bottom'")
	}
	if m.layer.IsUndefined() {
		m.layer = browser.AppendDiv(m.parent, layerStyle)
	}
	holder := browser.AppendDiv(m.layer, holderStyle+alignment)
	holder.Call("appendChild", element)
	id := c.nextID()
	m.byID[id] = marker{m.anchors.Add(place, c.follower(holder.Get("style"))), holder}
	return map[string]any{"move": c.bridge.Call("expose", "moveMarker", id), "remove": c.bridge.Call("expose", "removeMarker", id)}
}

func (c *calls) follower(style js.Value) func(anchors.Sighting) {
	setLeft, setTop := c.bridge.Call("pixelSetter", style, "left"), c.bridge.Call("pixelSetter", style, "top")
	shown := false
	return func(seen anchors.Sighting) {
		if !seen.Visible {
			shown = false
			style.Set("display", "none")
			return
		}
		setLeft.Invoke(seen.Pixel[0])
		setTop.Invoke(seen.Pixel[1])
		if !shown { // passing a text allocates
			shown = true
			style.Set("display", "grid")
		}
	}
}

func (c *calls) moveMarker(id, given js.Value) any {
	place, ok := placeOf(given)
	if !ok {
		return refusal("a marker's move" + placeExpected)
	}
	if m, found := c.markers.byID[id.Int()]; found {
		m.anchor.Move(place)
	}
	return nil
}

func (c *calls) removeMarker(id, _ js.Value) any {
	c.markers.remove(id.Int())
	return nil
}

func (m *markers) remove(id int) {
	if removed, found := m.byID[id]; found {
		delete(m.byID, id)
		removed.anchor.Remove()
		removed.holder.Call("replaceChildren")
		removed.holder.Call("remove")
	}
}

func (m *markers) close() {
	for id := range m.byID {
		m.remove(id)
	}
	if !m.layer.IsUndefined() {
		m.layer.Call("remove")
	}
}
