//go:build js && wasm

package api

import (
	"math"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/app/anchors"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// typeOf takes a BigInt, on which js.Value.Type panics, for a symbol. No call accepts either.
func typeOf(value js.Value) (kind js.Type) {
	defer func() {
		if recover() != nil {
			kind = js.TypeSymbol
		}
	}()
	return value.Type()
}

func isObject(value js.Value) bool {
	return typeOf(value) == js.TypeObject || typeOf(value) == js.TypeFunction
}

func isString(value js.Value) bool { return typeOf(value) == js.TypeString }

func isAbsent(value js.Value) bool { return value.IsUndefined() || value.IsNull() }

// number returns NaN for anything but a finite number.
func number(value js.Value) float64 {
	if typeOf(value) != js.TypeNumber || math.IsInf(value.Float(), 0) {
		return math.NaN()
	}
	return value.Float()
}

// refusal is the result of a call with bad arguments. The bridge throws it.
func refusal(message string) js.Value { return js.Global().Get("TypeError").New(message) }

func pointOf(lat, lon js.Value) (point healpix.Point, ok bool) {
	if inRange := math.Abs(number(lat)) <= 90 && math.Abs(number(lon)) <= 720; !inRange {
		return point, false
	}
	return healpix.PointFromLatLon(number(lat), number(lon)), true
}

const placeExpected = " takes {lat, lon} as numbers, with lat from -90 to 90, and perhaps a height in metres"

func placeOf(given js.Value) (place anchors.Place, ok bool) {
	if !isObject(given) {
		return place, false
	}
	place.Point, ok = pointOf(given.Get("lat"), given.Get("lon"))
	place.Height = number(given.Get("height"))
	return place, ok && (isAbsent(given.Get("height")) || !math.IsNaN(place.Height))
}

// readCamera sets NaN for each field that is no number. unusable names one that was given all the same.
func readCamera(c *lod.Camera, view js.Value) (unusable string) {
	for _, field := range camera.Fields(c) {
		given := view.Get(field.Name)
		*field.Value = number(given)
		if math.IsNaN(*field.Value) && !isAbsent(given) {
			unusable = field.Name
		}
	}
	return unusable
}

// foreignField returns a field by which another library spells a view, and which would be left out without a word.
func foreignField(view js.Value) string {
	for _, name := range []string{"lng", "latitude", "longitude", "altitude", "center", "zoom", "bearing", "destination"} {
		if !view.Get(name).IsUndefined() {
			return name
		}
	}
	return ""
}
