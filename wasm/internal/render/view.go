//go:build js && wasm

package render

import (
	"syscall/js"
	"unsafe"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/internal/viewer/scatter"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/wasm/internal/render/depth"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// pass draws one kind of thing in one view. It binds what it needs, and leaves the depth test and culling on.
type pass interface {
	// prepare does all but draw on screen: it gets its programs, uploads, and may draw into a texture of its own.
	prepare(f *frame) error
	// draw draws what lies in f.slices[slice]. The viewport, the depth range and the block Frame are set.
	draw(f *frame, slice int)
	delete()
}

// frame is what the passes of a view are given.
type frame struct {
	*picture.Scene
	holes bool
	// look is the ground's program, from which the others follow.
	look shaders.Program
	// drawn has the engine's chunks, whose slots lead to what is attached to them. slices holds all of them.
	drawn  []lod.Draw
	slices []depth.Slice
	// changed is false while drawn and slices are those of the frame before.
	changed bool
	// field has the plots of plants, which are chosen whenever the chunks have changed.
	field scatter.Field
	// alone means that there is no other view, so that this one has all ten draw calls of a frame.
	alone bool
	// moving means that the camera is not where it was a frame ago.
	moving bool
}

// expectsPlants says when to compile their shaders ahead of need. A view that is arriving needs the processor itself.
func (f *frame) expectsPlants() bool { return f.field.Close && f.Engine.Arrived() }

// view is what is kept from frame to frame for one Scene.
type view struct {
	gl *device
	// passes run in this order within each slice.
	passes   []pass
	uniforms js.Value
	frame    frame
	// The frame's chunks are those of one engine's pass over its tree, which may serve several frames.
	engine     *lod.Engine
	enginePass int
	// eye and forward are those of the frame before.
	eye, forward mgl64.Vec3
}

func newView(gl *device, programs *programs, chunks *Chunks) *view {
	plants := newPlants(gl, programs)
	v := &view{gl: gl, uniforms: gl.Call("createBuffer"), passes: []pass{newGround(gl, programs, chunks, plants), plants, newSky(gl, programs)}}
	gl.bindUniforms(v.uniforms)
	gl.Call("bufferData", glUniformBuffer, unsafe.Sizeof(frameUniforms{}), glDynamicDraw)
	return v
}

func (v *view) prepare(canvas picture.Canvas, scene *picture.Scene, look shaders.Program, alone bool) error {
	f := &v.frame
	newLook := look != f.look
	f.Scene, f.holes, f.look = scene, canvas.Holes, look
	f.drawn, _ = scene.Engine.Drawn()
	f.changed = v.engine != scene.Engine || v.enginePass != scene.Engine.Pass() || alone != f.alone || newLook
	f.alone, f.moving = alone, scene.Frame.Eye != v.eye || scene.Frame.Forward != v.forward
	v.eye, v.forward = scene.Frame.Eye, scene.Frame.Forward
	if f.changed {
		v.engine, v.enginePass = scene.Engine, scene.Engine.Pass()
		f.slices = depth.Cut(f.slices[:0], f.drawn, scene.Frame)
		lines := 0.0
		if look.HasPlants() && !canvas.Holes && alone { // they take four draw calls
			lines = scene.Engine.Lines()
		}
		f.field.Update(scene.Engine, scene.Frame, lines)
	}
	v.gl.bindUniforms(v.uniforms)
	v.gl.Call("bufferSubData", glUniformBuffer, 0, v.gl.bytes, 0, stage(v.gl, []frameUniforms{uniformsOf(f, canvas)}))
	for _, p := range v.passes {
		if err := p.prepare(f); err != nil {
			return err
		}
	}
	return nil
}

func (v *view) draw() {
	v.gl.bindUniforms(v.uniforms)
	for i, slice := range v.frame.slices {
		for _, p := range v.passes {
			v.gl.setDepthRange(slice.First, slice.Last)
			p.draw(&v.frame, i)
		}
	}
}

func (v *view) delete() {
	for _, p := range v.passes {
		p.delete()
	}
	v.gl.Call("deleteBuffer", v.uniforms)
}
