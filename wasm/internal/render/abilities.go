//go:build js && wasm

package render

import "syscall/js"

// abilities are asked for before any shader is compiled, because an answer waits for all that the GPU has been sent.
type abilities struct {
	// multiDraw is the extension, or null.
	multiDraw js.Value
	// compilesAside means that the browser can say whether a program is ready, without waiting for it.
	compilesAside, drawsToHalfFloats             bool
	depthBits, mostLayers, imageSide, anisotropy int
}

func abilitiesOf(context js.Value) abilities {
	has := func(name string) bool { return context.Call("getExtension", name).Truthy() }
	// A lost context gives null, and every device has the least.
	limit := func(name, least int) int {
		if value := context.Call("getParameter", name); value.Truthy() {
			return value.Int()
		}
		return least
	}
	a := abilities{
		multiDraw: context.Call("getExtension", "WEBGL_multi_draw"), compilesAside: has("KHR_parallel_shader_compile"),
		drawsToHalfFloats: has("EXT_color_buffer_float") || has("EXT_color_buffer_half_float"),
		depthBits:         limit(glDepthBits, 16), mostLayers: limit(glMaxArrayTextureLayers, 256), imageSide: limit(glMaxTextureSize, 2048),
	}
	if has("EXT_texture_filter_anisotropic") {
		a.anisotropy = limit(glMaxTextureMaxAnisotropy, 1)
	}
	return a
}
