//go:build js && wasm

package render

import "syscall/js"

// samples is the count that every WebGL2 device supports.
const samples = 4

// multisample is an antialiased target. A canvas's own antialiasing cannot be switched once it exists.
type multisample struct {
	framebuffer   js.Value
	buffers       []js.Value
	width, height int
}

// resize frees the target when the size is zero.
func (m *multisample) resize(gl *device, width, height int) {
	if width == m.width && height == m.height {
		return
	}
	if m.width > 0 {
		gl.Call("deleteFramebuffer", m.framebuffer)
		for _, buffer := range m.buffers {
			gl.Call("deleteRenderbuffer", buffer)
		}
	}
	*m = multisample{width: width, height: height}
	if width == 0 {
		return
	}
	m.framebuffer = gl.Call("createFramebuffer")
	gl.Call("bindFramebuffer", glFramebuffer, m.framebuffer)
	for attachment, format := range map[int]int{glColorAttachment0: glRGBA8, glDepthAttachment: glDepthComponent24} {
		buffer := gl.Call("createRenderbuffer")
		gl.Call("bindRenderbuffer", glRenderbuffer, buffer)
		gl.Call("renderbufferStorageMultisample", glRenderbuffer, samples, format, width, height)
		gl.Call("framebufferRenderbuffer", glFramebuffer, attachment, glRenderbuffer, buffer)
		m.buffers = append(m.buffers, buffer)
	}
}

// bind directs drawing to the target, or to the canvas when there is none.
func (m *multisample) bind(gl *device) {
	if m.width == 0 {
		gl.Call("bindFramebuffer", glFramebuffer, nil)
	} else {
		gl.Call("bindFramebuffer", glFramebuffer, m.framebuffer)
	}
}

func (m *multisample) resolve(gl *device) {
	if m.width > 0 {
		gl.Call("bindFramebuffer", glDrawFramebuffer, nil)
		gl.Call("blitFramebuffer", 0, 0, m.width, m.height, 0, 0, m.width, m.height, glColorBufferBit, glNearest)
	}
}
