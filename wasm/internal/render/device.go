//go:build js && wasm

package render

import (
	"math/bits"
	"syscall/js"
	"unsafe"

	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// The texture units, each of which serves one sampler.
const (
	unitChunks = iota
	unitRelief
	unitSkylines
	unitRegions
	unitColorMap
	unitSkyMap
	unitImages
	unitDrape
	unitSheets
	unitHorizons
	unitGrain
	unitPlots
	unitPlotGround
	unitPlanted
	unitPlantShadows
	// unitScratch serves none.
	unitScratch
	unitCount
)

const (
	// stagingBytes holds the largest single upload: the chunk table at the greatest budget.
	stagingBytes = 2 << 20
	// portionBytes is small enough to stay in the processor's cache on its way to the browser.
	portionBytes = 256 << 10
)

// device is a WebGL2 context and the JavaScript memory through which Go's data reaches it. It knows what is bound, so
// that a pass can bind all that it needs, and pay only for what changes.
type device struct {
	js.Value
	abilities
	bytes, shorts, ints, floats js.Value
	// farthest is the depth to clear to.
	farthest js.Value
	portion  []byte
	methods  map[string]js.Value

	program, layout, uniforms, framebuffer js.Value
	textures                               [unitCount]js.Value
	activeUnit                             int
	depthRange                             [2]float64
	viewport                               [3]int

	// cost is that of the frame so far. Each pass adds its own.
	cost picture.Cost
}

func newDevice(context js.Value) *device {
	buffer := js.Global().Get("ArrayBuffer").New(stagingBytes)
	view := func(kind string) js.Value { return js.Global().Get(kind).New(buffer) }
	return &device{
		Value: context, abilities: abilitiesOf(context),
		bytes: view("Uint8Array"), shorts: view("Uint16Array"), ints: view("Int32Array"), floats: view("Float32Array"),
		farthest: js.ValueOf([]any{1}), portion: make([]byte, portionBytes), methods: map[string]js.Value{},
	}
}

// Call keeps each method, since passing its name to JavaScript costs more than most calls do.
func (d *device) Call(name string, arguments ...any) js.Value {
	method, known := d.methods[name]
	if !known {
		method = browser.Method(d.Value, name)
		d.methods[name] = method
	}
	return method.Invoke(arguments...)
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// stage copies values to the start of the staging memory, and returns their size in bytes.
func stage[T any](d *device, values []T) int { return js.CopyBytesToJS(d.bytes, bytesOf(values)) }

// refill gives the bound buffer new memory, which no draw is waiting for, and puts some runs there one after another.
// The size is a power of two, since ANGLE on Metal uses a freed buffer again only for one of the same size.
func refill[T any](d *device, target, leastBytes int, runs ...[]T) {
	size := 0
	for _, run := range runs {
		size += len(bytesOf(run))
	}
	// With any other usage, Direct3D would send the contents again for each draw or copy.
	d.Call("bufferData", target, 1<<bits.Len(uint(max(size, leastBytes)-1)), glStaticDraw)
	sent, filled := 0, 0
	for _, run := range runs {
		for rest := bytesOf(run); len(rest) > 0; {
			copied := copy(d.portion[filled:], rest)
			rest, filled = rest[copied:], filled+copied
			if filled == portionBytes || sent+filled == size {
				d.Call("bufferSubData", target, sent, d.bytes, 0, stage(d, d.portion[:filled]))
				sent, filled = sent+filled, 0
			}
		}
	}
}

// newTexture binds a new texture to a unit, which it leaves active.
func (d *device) newTexture(unit, target, filter int) js.Value {
	texture := d.Call("createTexture")
	d.bindTexture(unit, target, texture)
	d.Call("texParameteri", target, glTextureMinFilter, filter)
	d.Call("texParameteri", target, glTextureMagFilter, min(filter, glLinear))
	return texture
}

func (d *device) activate(unit int) {
	if unit != d.activeUnit {
		d.activeUnit = unit
		d.Call("activeTexture", glTexture0+unit)
	}
}

func (d *device) bindTexture(unit, target int, texture js.Value) {
	if !texture.Equal(d.textures[unit]) {
		d.textures[unit] = texture
		d.activate(unit)
		d.Call("bindTexture", target, texture)
	}
}

func (d *device) useProgram(program js.Value) {
	if !program.Equal(d.program) {
		d.program = program
		d.Call("useProgram", program)
	}
}

// bindLayout takes a vertex array object, or null.
func (d *device) bindLayout(layout js.Value) {
	if !layout.Equal(d.layout) {
		d.layout = layout
		d.Call("bindVertexArray", layout)
	}
}

// bindUniforms makes a buffer the block Frame, and the one that glUniformBuffer names.
func (d *device) bindUniforms(buffer js.Value) {
	if !buffer.Equal(d.uniforms) {
		d.uniforms = buffer
		d.Call("bindBufferBase", glUniformBuffer, 0, buffer)
	}
}

// drawTo takes a framebuffer, or null for the canvas.
func (d *device) drawTo(framebuffer js.Value) {
	if !framebuffer.Equal(d.framebuffer) {
		d.framebuffer = framebuffer
		d.Call("bindFramebuffer", glDrawFramebuffer, framebuffer)
	}
}

// fill draws one triangle over the viewport.
func (d *device) fill(with *program) {
	d.bindLayout(js.Null())
	d.useProgram(with.Value)
	d.Call("drawArrays", glTriangles, 0, 3)
	d.cost.Calls++
}

func (d *device) setViewport(left, width, height int) {
	if wanted := [3]int{left, width, height}; wanted != d.viewport {
		d.viewport = wanted
		d.Call("viewport", left, 0, width, height)
	}
}

func (d *device) setDepthRange(first, last float64) {
	if wanted := [2]float64{first, last}; wanted != d.depthRange {
		d.depthRange = wanted
		d.Call("depthRange", first, last)
	}
}
