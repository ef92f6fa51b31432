//go:build js && wasm

package render

import (
	"syscall/js"
	"unsafe"

	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

const (
	layerSlots = shaders.AtlasSlots * shaders.AtlasSlots
	// slotBytes counts all textures.
	slotBytes = int(unsafe.Sizeof(meshing.Texels{}))
)

// atlas attaches its texels to each lit chunk. It starts at a quarter of its size, since the browser clears it before
// its first use, and most visits need no more.
type atlas struct {
	gl                         *device
	relief, skylines, horizons js.Value
	layers, mostLayers         int
	// queued waits for flush, with the slot of each in queuedSlots.
	queued      []meshing.Texels
	queuedSlots []int
}

func newAtlas(gl *device, slots int) *atlas {
	a := &atlas{gl: gl, mostLayers: (slots-1)/layerSlots + 1}
	// Half floats can be copied only where they can be drawn to.
	if gl.drawsToHalfFloats {
		a.resize((a.mostLayers + 3) / 4)
	} else {
		a.resize(a.mostLayers)
	}
	return a
}

func (a *atlas) resize(layers int) {
	a.relief = a.enlarged(a.relief, unitRelief, glRGBA16F, mesh.Side, mesh.Side, layers)
	a.skylines = a.enlarged(a.skylines, unitSkylines, glRGBA8, mesh.Side, mesh.Side, layers)
	a.horizons = a.enlarged(a.horizons, unitHorizons, glRGBA8, mesh.HorizonSide, 2*mesh.HorizonSide, layers)
	a.layers = layers
}

// enlarged takes the size of one slot.
func (a *atlas) enlarged(old js.Value, unit, format, width, height, layers int) js.Value {
	gl := a.gl
	width, height = width*shaders.AtlasSlots, height*shaders.AtlasSlots
	texture := gl.newTexture(unit, glTexture2DArray, glLinear)
	gl.Call("texStorage3D", glTexture2DArray, 1, format, width, height, layers)
	if a.layers == 0 {
		return texture
	}
	framebuffer := gl.Call("createFramebuffer")
	gl.Call("bindFramebuffer", glReadFramebuffer, framebuffer)
	for layer := range a.layers {
		gl.Call("framebufferTextureLayer", glReadFramebuffer, glColorAttachment0, old, 0, layer)
		gl.Call("copyTexSubImage3D", glTexture2DArray, 0, 0, 0, layer, 0, 0, width, height)
	}
	gl.Call("deleteFramebuffer", framebuffer)
	gl.Call("deleteTexture", old)
	return texture
}

func (a *atlas) attach(job lod.Job, piece *meshing.Piece) (queued int) {
	if !job.Lit {
		return 0
	}
	for job.Slot >= a.layers*layerSlots {
		a.resize(min(2*a.layers, a.mostLayers))
	}
	a.queued, a.queuedSlots = append(a.queued, piece.Texels), append(a.queuedSlots, job.Slot)
	return slotBytes
}

// detach leaves the texels for the slot's next chunk to overwrite.
func (a *atlas) detach(int) {}

func (a *atlas) flush() {
	if len(a.queued) == 0 {
		return
	}
	gl := a.gl
	stage(gl, a.queued)
	// An offset into a typed array counts its elements.
	upload := func(unit, kind, width, height int, staged js.Value, elementBytes int, field uintptr) {
		gl.activate(unit)
		for i, slot := range a.queuedSlots {
			x, y := slot%shaders.AtlasSlots*width, slot%layerSlots/shaders.AtlasSlots*height
			offset := (i*slotBytes + int(field)) / elementBytes
			gl.Call("texSubImage3D", glTexture2DArray, 0, x, y, slot/layerSlots, width, height, 1, glRGBA, kind, staged, offset)
		}
	}
	upload(unitRelief, glHalfFloat, mesh.Side, mesh.Side, gl.shorts, 2, unsafe.Offsetof(a.queued[0].Relief))
	upload(unitSkylines, glUnsignedByte, mesh.Side, mesh.Side, gl.bytes, 1, unsafe.Offsetof(a.queued[0].Skyline))
	upload(unitHorizons, glUnsignedByte, mesh.HorizonSide, 2*mesh.HorizonSide, gl.bytes, 1, unsafe.Offsetof(a.queued[0].Horizons))
	a.queued, a.queuedSlots = a.queued[:0], a.queuedSlots[:0]
}

func (a *atlas) bytes() int { return a.layers * layerSlots * slotBytes }

func (a *atlas) delete() {
	a.gl.Call("deleteTexture", a.relief)
	a.gl.Call("deleteTexture", a.skylines)
	a.gl.Call("deleteTexture", a.horizons)
}
