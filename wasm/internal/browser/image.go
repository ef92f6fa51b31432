//go:build js && wasm

package browser

import "syscall/js"

// DecodeImage calls done with an ImageBitmap, squeezed to at most maxSide pixels a side, or with undefined when data
// is no image. The bitmap is closed afterwards.
func DecodeImage(data []byte, maxSide int, done func(bitmap js.Value)) {
	var decoded func(bitmap js.Value, ok bool)
	decoded = func(bitmap js.Value, ok bool) {
		if !ok {
			done(js.Undefined())
			return
		}
		if width, height := bitmap.Get("width").Int(), bitmap.Get("height").Int(); max(width, height) > maxSide {
			size := map[string]any{"resizeWidth": min(width, maxSide), "resizeHeight": min(height, maxSide), "resizeQuality": "high"}
			Await(js.Global().Call("createImageBitmap", bitmap, size), decoded)
			return
		}
		done(bitmap)
		bitmap.Call("close")
	}
	Await(js.Global().Call("createImageBitmap", Blob(data)), decoded)
}
