//go:build js && wasm

package render

import (
	"syscall/js"
	"unsafe"

	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// The WebGL2 constants in use.
const (
	glTriangles          = 0x0004
	glDepthBufferBit     = 0x0100
	glColorBufferBit     = 0x4000
	glLequal             = 0x0203
	glCullFace           = 0x0B44
	glDepthTest          = 0x0B71
	glTexture2D          = 0x0DE1
	glUnsignedByte       = 0x1401
	glUnsignedShort      = 0x1403
	glInt                = 0x1404
	glUnsignedInt        = 0x1405
	glFloat              = 0x1406
	glHalfFloat          = 0x140B
	glRed                = 0x1903
	glRGBA               = 0x1908
	glNearest            = 0x2600
	glLinear             = 0x2601
	glLinearMipmapLinear = 0x2703
	glTextureMagFilter   = 0x2800
	glTextureMinFilter   = 0x2801
	glTextureWrapT       = 0x2803
	glRGBA8              = 0x8058
	glTexture3D          = 0x806F
	glClampToEdge        = 0x812F
	glDepthComponent24   = 0x81A6
	glR8                 = 0x8229
	glTexture0           = 0x84C0
	glRGBA16F            = 0x881A
	glArrayBuffer        = 0x8892
	glElementArrayBuffer = 0x8893
	glDynamicDraw        = 0x88E8
	glUniformBuffer      = 0x8A11
	glFragmentShader     = 0x8B30
	glVertexShader       = 0x8B31
	glLinkStatus         = 0x8B82
	glTexture2DArray     = 0x8C1A
	glReadFramebuffer    = 0x8CA8
	glDrawFramebuffer    = 0x8CA9
	glColorAttachment0   = 0x8CE0
	glDepthAttachment    = 0x8D00
	glFramebuffer        = 0x8D40
	glRenderbuffer       = 0x8D41
	glRGBA32I            = 0x8D82
	glRGBAInteger        = 0x8D99
	glCopyReadBuffer     = 0x8F36
	glCompletionStatus   = 0x91B1
	glMaxTextureSize     = 0x0D33
)

// The texture units, each of which keeps one texture bound.
const (
	unitChunks = iota
	unitRelief
	unitSkylines
	unitRegions
	unitColorMap
	unitSkyMap
)

// stagingBytes holds the largest single upload: the chunk table at the greatest budget.
const stagingBytes = 2 << 20

// device is a WebGL2 context and the JavaScript memory through which Go's data reaches it.
type device struct {
	js.Value
	bytes, shorts, ints js.Value
	methods             map[string]js.Value
	// compilesAside means that the browser can say whether a program is ready, without waiting for it.
	compilesAside bool
}

func newDevice(context js.Value) *device {
	buffer := js.Global().Get("ArrayBuffer").New(stagingBytes)
	view := func(kind string) js.Value { return js.Global().Get(kind).New(buffer) }
	return &device{context, view("Uint8Array"), view("Uint16Array"), view("Int32Array"), map[string]js.Value{},
		context.Call("getExtension", "KHR_parallel_shader_compile").Truthy()}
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

// stage copies values to the start of the staging memory, and returns their size in bytes.
func stage[T any](d *device, values []T) int {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return js.CopyBytesToJS(d.bytes, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size))
}

// newTexture binds a new texture to a unit, which it leaves active.
func (d *device) newTexture(unit, target, filter int) js.Value {
	texture := d.Call("createTexture")
	d.activate(unit)
	d.Call("bindTexture", target, texture)
	d.Call("texParameteri", target, glTextureMinFilter, filter)
	d.Call("texParameteri", target, glTextureMagFilter, min(filter, glLinear))
	return texture
}

func (d *device) activate(unit int) { d.Call("activeTexture", glTexture0+unit) }
