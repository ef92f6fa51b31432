//go:build js && wasm

package stage

import (
	"strconv"
	"syscall/js"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/app/labels"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// LabelFont is that of labels, in the form of CSS and of a canvas.
const LabelFont = "600 13px/16px system-ui, sans-serif"

const (
	widestLabel = 240
	// Every style is spelled out, since a page that mounts the library has its own.
	labelsStyle = "all: initial; position: absolute; inset: 0; overflow: hidden; contain: strict; pointer-events: none; " +
		"user-select: none; -webkit-user-select: none"
	labelStyle = "all: initial; position: absolute; top: 0; left: 0; transform: translate(-50%, -50%); will-change: translate; " +
		"pointer-events: none; white-space: nowrap; overflow-x: clip; text-overflow: ellipsis; padding: 0 3px; color: #fff; " +
		"text-shadow: 0 0 2px #000, 0 0 3px #000, 0 1px 4px #000; font: " + LabelFont
	pinStyle = "all: initial; position: absolute; left: calc(50% - 3px); width: 6px; height: 6px; border-radius: 50%; " +
		"background: #fff; box-shadow: 0 0 2px 1px #000"
)

// labelLayer is a labels.Display. It adds nothing to the page before the first label.
type labelLayer struct {
	bridge, parent, element, ruler js.Value
}

func (l *labelLayer) Width(text string) float64 {
	if l.ruler.IsUndefined() {
		l.ruler = browser.Document().Call("createElement", "canvas").Call("getContext", "2d")
		l.ruler.Set("font", LabelFont)
	}
	return min(l.ruler.Call("measureText", text).Get("width").Float(), widestLabel) + 6
}

func (l *labelLayer) Add(text string, pinnedBy float64) labels.Label {
	if l.element.IsUndefined() {
		l.element = browser.AppendDiv(l.parent, labelsStyle)
	}
	element := browser.AppendDiv(l.element, labelStyle+"; max-width: "+strconv.Itoa(widestLabel)+"px")
	element.Set("className", "terrella-label")
	element.Set("textContent", text)
	if pinnedBy > 0 {
		browser.AppendDiv(element, pinStyle+"; top: "+strconv.Itoa(int(labels.Height/2+pinnedBy-3))+"px")
	}
	return label{element, l.bridge.Call("pixelSetter", element.Get("style"), "translate")}
}

func (l *labelLayer) close() {
	if !l.element.IsUndefined() {
		l.element.Call("remove")
	}
}

type label struct{ element, translate js.Value }

func (l label) Move(to mgl64.Vec2) { l.translate.Invoke(to[0], to[1]) }

func (l label) Remove() { l.element.Call("remove") }
