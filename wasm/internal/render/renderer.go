//go:build js && wasm

// Package render draws the engine's chunks and the sky with WebGL2. It decides nothing about what to draw.
//
//	Renderer ─┬─ Chunks ── attachments: places, triangles, atlas     what is kept for each chunk
//	          ├─ Images, Sheets                                      what image and feature layers show
//	          ├─ view ──── passes: ground, plants, sky               one view for each Scene
//	          └─ target, programs                                    shared by the views
package render

import (
	"errors"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/look"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// ErrNoWebGL2 says that the canvas gave no context.
var ErrNoWebGL2 = errors.New("no WebGL2")

// Renderer owns the GPU state of one canvas, and shares nothing with another Renderer.
type Renderer struct {
	gl       *device
	target   *target
	programs *programs
	chunks   *Chunks
	images   *Images
	sheets   *Sheets
	views    []*view
	// look is the ground's program that was asked for last, and spared the last whose spare programs were.
	look, spared shaders.Program
	colorMap     js.Value
	hasNoise     bool
	// translated has the looks of the last two planets that were drawn.
	translated [2]translation
}

type translation struct {
	from *look.Look
	to   *shaders.Look
}

// New takes over a canvas, or starts again on one whose context was restored.
func New(canvas js.Value, first picture.Canvas) (*Renderer, error) {
	// Once there is a context, a change of size waits for the GPU.
	canvas.Set("width", first.Width)
	canvas.Set("height", first.Height)
	// Without alpha the canvas may be RGB8, into which a multisampled target cannot be resolved. All pixels are opaque.
	context := canvas.Call("getContext", "webgl2", map[string]any{"antialias": false, "alpha": true})
	if !context.Truthy() {
		return nil, ErrNoWebGL2
	}
	gl := newDevice(context)
	gl.Call("enable", glCullFace)
	gl.Call("enable", glDepthTest)
	gl.Call("depthFunc", glLequal)
	gl.Call("blendFunc", glOne, glOneMinusSrcAlpha)
	return &Renderer{gl: gl, target: newTarget(gl, canvas, first), programs: newPrograms(gl)}, nil
}

// Close frees all that the Renderer and its Chunks hold, by losing the context. That fires webglcontextlost on the
// canvas, which cannot be drawn on again. Afterwards only Close may be called, and an engine may release its chunks.
func (r *Renderer) Close() {
	if r.gl == nil {
		return
	}
	r.dropChunks()
	if extension := r.gl.Call("getExtension", "WEBGL_lose_context"); extension.Truthy() {
		extension.Call("loseContext")
	}
	r.target.canvas.Set("width", 0)
	r.target.canvas.Set("height", 0)
	*r = Renderer{}
}

// NewChunks drops all chunks and makes room for a number of them. Only loose ones can show the Wireframe overlay.
func (r *Renderer) NewChunks(dispatcher *meshing.Dispatcher, slots int, loose bool) *Chunks {
	r.dropChunks()
	r.chunks = newChunks(r.gl, dispatcher, slots, loose)
	return r.chunks
}

func (r *Renderer) dropChunks() {
	r.keepViews(0)
	r.dropImages()
	r.dropSheets()
	if r.chunks != nil {
		r.chunks.delete()
	}
}

// keepViews makes and deletes views until there are so many.
func (r *Renderer) keepViews(count int) {
	for len(r.views) < count {
		r.views = append(r.views, newView(r.gl, r.programs, r.chunks))
	}
	for _, v := range r.views[count:] {
		v.delete()
	}
	clear(r.views[count:])
	r.views = r.views[:count]
}

// SetColorMap paints the ground with an ImageBitmap, or goes back to the preset's colours when it is undefined.
func (r *Renderer) SetColorMap(bitmap js.Value) {
	gl := r.gl
	if r.colorMap.Truthy() {
		gl.Call("deleteTexture", r.colorMap)
	}
	r.colorMap = js.Undefined()
	if bitmap.Truthy() {
		r.colorMap = gl.newTexture(unitColorMap, glTexture2D, glLinearMipmapLinear)
		gl.Call("texParameteri", glTexture2D, glTextureWrapT, glClampToEdge)
		gl.Call("texImage2D", glTexture2D, 0, glRGBA8, glRGBA, glUnsignedByte, bitmap)
		gl.Call("generateMipmap", glTexture2D)
	}
}

// MaxImageSide returns the pixels that a colour map may have along a side.
func (r *Renderer) MaxImageSide() int { return r.gl.imageSide }

// Prepare starts compiling the shaders for what an engine shows from an altitude, so that it overlaps the wait for tiles.
func (r *Renderer) Prepare(canvas picture.Canvas, engine *lod.Engine, altitude float64, overlays camera.Overlays) {
	planet, _ := engine.Shown()
	if r.translated[0].from != engine.Look() {
		r.translated[0], r.translated[1] = r.translated[1], r.translated[0]
	}
	if r.translated[0].from != engine.Look() {
		r.translated[0] = translation{engine.Look(), new(shaders.Translate(engine.Look(), planet.Layers))}
	}
	r.translated[0].to = r.programs.adopt(r.translated[0].to)
	wanted := shaders.Program{
		Kind: shaders.Ground, Look: r.translated[0].to, Sea: planet.Look.SeaLevel != nil, Grain: canvas.Quality.Grain && !canvas.Albedo,
		ColorMap: planet.Look.ColorMap != "" && r.colorMap.Truthy(), Overlays: overlays != 0, Albedo: canvas.Albedo,
		Images: canvas.Images, Features: canvas.Features,
	}
	if wanted != r.look {
		r.look = wanted
		r.programs.start(wanted)
		r.programs.startSky(wanted, isAboveClouds(wanted, engine, altitude))
	}
}

// CompileSpareShaders starts compiling shaders that make later frames quicker, or that the other side of the clouds needs.
func (r *Renderer) CompileSpareShaders() {
	if r.look.Look == nil || r.look == r.spared {
		return
	}
	r.spared = r.look
	r.programs.start(r.look.For(shaders.PlainSky), dryProgram(r.look))
	if r.look.HasClouds() {
		r.programs.start(r.look.Clear().For(shaders.PlainSky))
		r.programs.startSky(r.look, true)
		r.programs.startSky(r.look, false)
	}
}

// Draw draws a frame. An error is final.
func (r *Renderer) Draw(canvas picture.Canvas, scenes []picture.Scene) (picture.Cost, error) {
	if !r.hasNoise {
		r.hasNoise = true
		makeNoise(r.gl)
	}
	if r.chunks != nil {
		r.chunks.flush()
	}
	if r.sheets != nil {
		r.sheets.flush()
	}
	r.keepViews(len(scenes))
	r.target.fit(canvas)
	r.gl.cost = picture.Cost{}
	// All uploads come first, since one between two draws makes a tiling GPU store the picture and load it again.
	for i, v := range r.views {
		r.Prepare(canvas, scenes[i].Engine, scenes[i].Altitude, scenes[i].Overlays)
		if err := v.prepare(canvas, &scenes[i], r.look, len(scenes) == 1); err != nil {
			if r.gl.Call("isContextLost").Bool() {
				return picture.Cost{}, nil
			}
			return picture.Cost{}, err
		}
	}
	r.target.begin(canvas.Holes)
	for i, v := range r.views {
		r.target.viewport(scenes[i].Left, scenes[i].Width)
		v.draw()
	}
	r.target.end()
	return r.gl.cost, nil
}
