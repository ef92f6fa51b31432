//go:build js && wasm

package render

import (
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/settings"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

const (
	// imageMipmaps is enough for grazing views. From further away, coarser tiles take over.
	imageMipmaps = 5
	// firstImageSlots are allocated at the start, since the browser clears a texture before its first use.
	firstImageSlots = 32
	mostAnisotropy  = 16
)

// Images keeps decoded image tiles in the layers of one texture, with their alpha multiplied in. It is a lod.ImageStore.
type Images struct {
	gl   *device
	wake func()
	// A tile gets its mipmaps in scratch, since generateMipmap on the array would make those of all tiles again.
	array, scratch, framebuffer js.Value
	allocated, slots            int
}

// NewImages drops all images, and makes room for as many of a number as the device allows. It calls wake after each
// one that it has decoded.
func (r *Renderer) NewImages(slots int, wake func()) *Images {
	gl := r.gl
	r.dropImages()
	m := &Images{gl: gl, wake: wake, slots: min(slots, gl.mostLayers), framebuffer: gl.Call("createFramebuffer")}
	m.scratch = gl.newTexture(unitScratch, glTexture2D, glLinearMipmapLinear)
	gl.Call("texStorage2D", glTexture2D, imageMipmaps, glRGBA8, terrain.ImageRes, terrain.ImageRes)
	m.grow(min(firstImageSlots, m.slots))
	r.images = m
	return m
}

func (r *Renderer) dropImages() {
	if m := r.images; m != nil {
		r.gl.Call("deleteTexture", m.array)
		r.gl.Call("deleteTexture", m.scratch)
		r.gl.Call("deleteFramebuffer", m.framebuffer)
		*m, r.images = Images{}, nil
	}
}

// Slots returns how many tiles fit.
func (m *Images) Slots() int { return m.slots }

// Bytes returns the GPU memory that is allocated.
func (m *Images) Bytes() int { return m.allocated * settings.ImageBytes }

// Load implements lod.ImageStore. The browser decodes off the main thread.
func (m *Images) Load(slot int, tile terrain.ImageTile, done func(decoded bool)) {
	options := map[string]any{"premultiplyAlpha": "premultiply", "colorSpaceConversion": "none"}
	browser.Await(js.Global().Call("createImageBitmap", browser.Blob(tile.Picture), options), func(bitmap js.Value, ok bool) {
		if ok {
			defer bitmap.Call("close")
		}
		if m.gl == nil {
			return // it was dropped meanwhile
		}
		ok = ok && bitmap.Get("width").Int() == terrain.ImageRes && bitmap.Get("height").Int() == terrain.ImageRes
		if ok {
			m.upload(slot, bitmap)
		}
		done(ok)
		m.wake()
	})
}

func (m *Images) upload(slot int, bitmap js.Value) {
	gl := m.gl
	for slot >= m.allocated {
		m.grow(min(2*m.allocated, m.slots))
	}
	gl.activate(unitScratch)
	gl.Call("texSubImage2D", glTexture2D, 0, 0, 0, glRGBA, glUnsignedByte, bitmap)
	gl.Call("generateMipmap", glTexture2D)
	gl.activate(unitImages)
	gl.Call("bindFramebuffer", glReadFramebuffer, m.framebuffer)
	for level := range imageMipmaps {
		gl.Call("framebufferTexture2D", glReadFramebuffer, glColorAttachment0, glTexture2D, m.scratch, level)
		m.copyInto(slot, level)
	}
}

func (m *Images) copyInto(slot, level int) {
	side := terrain.ImageRes >> level
	m.gl.Call("copyTexSubImage3D", glTexture2DArray, level, 0, 0, slot, 0, 0, side, side)
}

func (m *Images) grow(slots int) {
	gl, old := m.gl, m.array
	m.array = gl.newTexture(unitImages, glTexture2DArray, glLinearMipmapLinear)
	gl.Call("texParameteri", glTexture2DArray, glTextureWrapS, glClampToEdge)
	gl.Call("texParameteri", glTexture2DArray, glTextureWrapT, glClampToEdge)
	if gl.anisotropy > 1 {
		gl.Call("texParameterf", glTexture2DArray, glTextureMaxAnisotropy, min(gl.anisotropy, mostAnisotropy))
	}
	gl.Call("texStorage3D", glTexture2DArray, imageMipmaps, glRGBA8, terrain.ImageRes, terrain.ImageRes, slots)
	gl.Call("bindFramebuffer", glReadFramebuffer, m.framebuffer)
	for slot := range m.allocated {
		for level := range imageMipmaps {
			gl.Call("framebufferTextureLayer", glReadFramebuffer, glColorAttachment0, old, level, slot)
			m.copyInto(slot, level)
		}
	}
	if m.allocated > 0 {
		gl.Call("deleteTexture", old)
	}
	m.allocated = slots
}
