//go:build js && wasm

package render

import (
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/wasm/internal/render/depth"
)

// mostSamples bounds the memory of antialiasing to 127 MiB, at 8 bytes a sample. A phone must have room for it, also
// when it opens a link that has a desktop's window.
const mostSamples = 2 * 3840 * 2160

// target is where frames are drawn: on the canvas, or in buffers of its own that are then copied there. A canvas's own
// antialiasing cannot be switched once it exists, and its depth may have as few as 16 bits.
type target struct {
	gl     *device
	canvas js.Value
	// asked is the canvas's size, and given that of its drawing buffer, which a device with low limits makes smaller.
	asked, given      size
	fitted, antialias bool
	// aside means that the buffers below are in use.
	aside                     bool
	framebuffer, color, depth js.Value
	depthAttachments          js.Value
	background                [3]int
}

type size struct{ width, height int }

func newTarget(gl *device, canvas js.Value, first picture.Canvas) *target {
	gl.Call("clearColor", 0, 0, 0, 1)
	return &target{gl: gl, canvas: canvas, asked: size{first.Width, first.Height}, depthAttachments: js.ValueOf([]any{glDepthAttachment})}
}

// fit follows a change of size or quality.
func (t *target) fit(canvas picture.Canvas) {
	gl, asked := t.gl, size{canvas.Width, canvas.Height}
	if t.fitted && asked == t.asked && canvas.Quality.Antialias == t.antialias {
		return
	}
	t.dropBuffers() // first, so that the old and the new are never there together
	// Setting either side makes a new drawing buffer, even to the same number.
	if asked.width != t.asked.width {
		t.canvas.Set("width", asked.width)
	}
	if asked.height != t.asked.height {
		t.canvas.Set("height", asked.height)
	}
	t.fitted, t.asked, t.antialias = true, asked, canvas.Quality.Antialias
	t.given = size{gl.Get("drawingBufferWidth").Int(), gl.Get("drawingBufferHeight").Int()}
	// Every device has 4 samples, and one that lacks 2 takes those instead.
	for _, samples := range []int{4, 2} {
		if t.antialias && !t.aside && t.given.width*t.given.height*samples <= mostSamples {
			t.makeBuffers(samples)
		}
	}
	if gl.depthBits < depth.Bits && !t.aside {
		t.makeBuffers(0)
	}
}

// makeBuffers does without them if the device refuses.
func (t *target) makeBuffers(samples int) {
	gl := t.gl
	t.aside, t.framebuffer = true, gl.Call("createFramebuffer")
	gl.drawTo(t.framebuffer)
	attach := func(attachment, format int) js.Value {
		buffer := gl.Call("createRenderbuffer")
		gl.Call("bindRenderbuffer", glRenderbuffer, buffer)
		gl.Call("renderbufferStorageMultisample", glRenderbuffer, samples, format, t.given.width, t.given.height)
		gl.Call("framebufferRenderbuffer", glDrawFramebuffer, attachment, glRenderbuffer, buffer)
		return buffer
	}
	t.color, t.depth = attach(glColorAttachment0, glRGBA8), attach(glDepthAttachment, glDepthComponent24)
	if gl.Call("checkFramebufferStatus", glDrawFramebuffer).Int() != glFramebufferComplete {
		t.dropBuffers()
	}
}

func (t *target) dropBuffers() {
	if t.aside {
		t.aside = false
		t.gl.Call("deleteFramebuffer", t.framebuffer)
		t.gl.Call("deleteRenderbuffer", t.color)
		t.gl.Call("deleteRenderbuffer", t.depth)
	}
}

// begin directs drawing to the target, and clears it to black or magenta.
func (t *target) begin(magenta bool) {
	if t.aside {
		t.gl.drawTo(t.framebuffer)
	} else {
		t.gl.drawTo(js.Null())
	}
	wanted := [3]int{0, 0, 0}
	if magenta {
		wanted = [3]int{1, 0, 1}
	}
	if wanted != t.background {
		t.background = wanted
		t.gl.Call("clearColor", wanted[0], wanted[1], wanted[2], 1)
	}
	t.gl.Call("clear", glColorBufferBit|glDepthBufferBit)
}

// viewport takes columns of the canvas.
func (t *target) viewport(left, width int) {
	from, to := left*t.given.width/t.asked.width, (left+width)*t.given.width/t.asked.width
	t.gl.setViewport(from, to-from, t.given.height)
}

// end puts the frame on the canvas.
func (t *target) end() {
	if !t.aside {
		return
	}
	// A tiling GPU then need not write the depths to memory.
	t.gl.Call("invalidateFramebuffer", glDrawFramebuffer, t.depthAttachments)
	t.gl.Call("bindFramebuffer", glReadFramebuffer, t.framebuffer)
	t.gl.drawTo(js.Null())
	width, height := t.given.width, t.given.height
	t.gl.Call("blitFramebuffer", 0, 0, width, height, 0, 0, width, height, glColorBufferBit, glNearest)
}
