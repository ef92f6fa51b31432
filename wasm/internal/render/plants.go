//go:build js && wasm

package render

import (
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/scatter"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

const (
	plotPlaces = scatter.Side * scatter.Side
	// A plant has nearCards, of which farCards are drawn from afar.
	nearCards, farCards = 16, 2
	shadowSide          = 1024
)

// plants is the pass that draws the plots of a scatter.Field. Whenever those or the ground change, it works out what
// stands on them into one texture, and their shadows into another.
type plants struct {
	gl       *device
	programs *programs
	program  *program
	// These are made when the first plot comes.
	shadows, plots, ground, planted js.Value
	toShadows, toPlanted            js.Value
	layout, indices                 js.Value
	entries                         []plotEntry
	// plantedFor is what the last planting depended on, beside the plots.
	plantedFor planting
}

type planting struct {
	program   shaders.Program
	sun       float64
	drapePass int
}

// plotEntry is four RGBA32I texels, which planting.frag.glsl reads.
type plotEntry struct {
	origin           [3]int32
	slot             int32
	x, y, face, tier int32
	// The extra of lit is the plot's level.
	lit texelWindow
	// draped is as in a tableEntry.
	draped   [2]int32
	crowding float32
	_        int32
}

func newPlants(gl *device, programs *programs) *plants { return &plants{gl: gl, programs: programs} }

func (p *plants) allocate() {
	gl := p.gl
	table := func(unit, format, width int) js.Value {
		texture := gl.newTexture(unit, glTexture2D, glNearest)
		gl.Call("texStorage2D", glTexture2D, 1, format, width, scatter.MaxPlots)
		return texture
	}
	target := func(attachment int, texture js.Value) js.Value {
		framebuffer := gl.Call("createFramebuffer")
		gl.drawTo(framebuffer)
		gl.Call("framebufferTexture2D", glDrawFramebuffer, attachment, glTexture2D, texture, 0)
		return framebuffer
	}
	p.plots, p.ground, p.planted = table(unitPlots, glRGBA32I, 4), table(unitPlotGround, glRGBA32F, scatter.Corners), table(unitPlanted, glRGBA32I, plotPlaces)
	p.shadows = gl.newTexture(unitPlantShadows, glTexture2D, glLinear)
	gl.Call("texParameteri", glTexture2D, glTextureCompareMode, glCompareRefToTexture)
	gl.Call("texStorage2D", glTexture2D, 1, glDepthComponent24, shadowSide, shadowSide)
	p.toPlanted, p.toShadows = target(glColorAttachment0, p.planted), target(glDepthAttachment, p.shadows)

	// The first card of every plant comes first, so that a draw can stop after any number of them.
	indices := make([]uint32, 0, 6*plotPlaces*nearCards)
	for corner := uint32(0); len(indices) < cap(indices); corner += 4 {
		indices = append(indices, corner, corner+1, corner+2, corner+2, corner+1, corner+3)
	}
	p.layout, p.indices = gl.Call("createVertexArray"), gl.Call("createBuffer")
	gl.bindLayout(p.layout)
	gl.Call("bindBuffer", glElementArrayBuffer, p.indices)
	refill(gl, glElementArrayBuffer, 1, indices)
}

func (p *plants) prepare(f *frame) (err error) {
	field := &f.field
	if f.expectsPlants() {
		p.programs.start(f.look.For(shaders.Planting), f.look.For(shaders.Plants), f.look.For(shaders.PlantShadows))
	}
	now := planting{f.look, f.Sun, f.Engine.Drape().Pass}
	if field.Count() == 0 || !f.changed && now == p.plantedFor {
		return nil
	}
	if p.plots.IsUndefined() {
		p.allocate()
	}
	p.plantedFor = now
	p.upload(f)
	p.program, err = p.programs.await(f.look.For(shaders.Plants))
	if err == nil {
		err = p.plant(f)
	}
	if err == nil && field.ShadowReach > 0 {
		err = p.castShadows(f)
	}
	return err
}

func (p *plants) upload(f *frame) {
	gl, field, drape := p.gl, &f.field, f.Engine.Drape()
	gl.bindTexture(unitPlotGround, glTexture2D, p.ground)
	gl.activate(unitPlotGround)
	for _, plot := range field.Fresh {
		stage(gl, plot.Ground[:])
		gl.Call("texSubImage2D", glTexture2D, 0, 0, plot.Slot, scatter.Corners, 1, glRGBA, glFloat, gl.floats, 0)
	}
	field.Fresh, p.entries = field.Fresh[:0], p.entries[:0]
	for _, list := range [...][]*scatter.Plot{field.Hidden, field.Near, field.Grass, field.Far} {
		for _, plot := range list {
			x, y := plot.Key.XY()
			lit, litSlot, _ := f.Engine.TexelsAt(plot.Key)
			entry := plotEntry{
				origin: [3]int32{int32(plot.Origin[0]), int32(plot.Origin[1]), int32(plot.Origin[2])}, slot: int32(plot.Slot),
				x: int32(x), y: int32(y), face: int32(plot.Key.Face()), tier: int32(plot.Tier),
				lit: windowOf(plot.Key, lit, litSlot), draped: drapedAt(drape, plot.Key), crowding: float32(field.Crowding),
			}
			entry.lit.extra = uint32(plot.Key.Level())
			p.entries = append(p.entries, entry)
		}
	}
	stage(gl, p.entries)
	gl.bindTexture(unitPlots, glTexture2D, p.plots)
	gl.activate(unitPlots)
	gl.Call("texSubImage2D", glTexture2D, 0, 0, 0, 4, len(p.entries), glRGBAInteger, glInt, gl.ints, 0)
}

// plant relies on the ground's pass having bound its drape.
func (p *plants) plant(f *frame) error {
	with, err := p.programs.await(f.look.For(shaders.Planting))
	if err != nil {
		return err
	}
	p.gl.drawTo(p.toPlanted)
	p.gl.setViewport(0, plotPlaces, len(p.entries))
	p.gl.fill(with)
	return nil
}

func (p *plants) castShadows(f *frame) error {
	with, err := p.programs.await(f.look.For(shaders.PlantShadows))
	if err != nil {
		return err
	}
	p.gl.drawTo(p.toShadows)
	p.gl.setViewport(0, shadowSide, shadowSide)
	p.gl.Call("clearBufferfv", glDepth, 0, p.gl.farthest)
	p.drawPlots(with, 0, len(f.field.Hidden)+len(f.field.Near), nearCards)
	return nil
}

// draw is called for each slice, and draws for all of them in the last.
func (p *plants) draw(f *frame, slice int) {
	field := &f.field
	if near := len(field.Near) + len(field.Grass); slice == len(f.slices)-1 {
		p.drawPlots(p.program, len(field.Hidden), near, nearCards)
		p.drawPlots(p.program, len(field.Hidden)+near, len(field.Far), farCards)
	}
}

func (p *plants) drawPlots(with *program, first, count, cards int) {
	if count == 0 {
		return
	}
	gl := p.gl
	gl.bindLayout(p.layout)
	gl.bindTexture(unitPlots, glTexture2D, p.plots)
	gl.bindTexture(unitPlanted, glTexture2D, p.planted)
	gl.useProgram(with.Value)
	gl.setDepthRange(0, 1)
	gl.Call("uniform1i", with.firstPlot, first)
	gl.Call("disable", glCullFace)
	gl.Call("drawElementsInstanced", glTriangles, 6*plotPlaces*cards, glUnsignedInt, 0, count)
	gl.Call("enable", glCullFace)
	gl.cost.Calls++
	gl.cost.Triangles += 2 * plotPlaces * cards * count
}

func (p *plants) delete() {
	if p.plots.IsUndefined() {
		return
	}
	for _, texture := range []js.Value{p.shadows, p.plots, p.ground, p.planted} {
		p.gl.Call("deleteTexture", texture)
	}
	p.gl.Call("deleteFramebuffer", p.toShadows)
	p.gl.Call("deleteFramebuffer", p.toPlanted)
	p.gl.Call("deleteVertexArray", p.layout)
	p.gl.Call("deleteBuffer", p.indices)
}
