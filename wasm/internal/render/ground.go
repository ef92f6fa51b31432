//go:build js && wasm

package render

import (
	"math"
	"syscall/js"

	"github.com/terrella-viewer/terrella/wasm/internal/render/depth"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// beachHeight is the metres above the sea from which ground shows nothing of it.
const beachHeight = 20

// ground is the pass that draws the chunks.
type ground struct {
	gl       *device
	programs *programs
	chunks   *Chunks
	plants   *plants
	table    table
	drape    drapeTable
	// dry is the program without the sea, which a GPU that cannot skip code would shade everywhere. It may be wet.
	dry, wet *program

	// layout reads from the buffer vertices, and from the indexer's.
	layout, vertices js.Value
	indexer          indexer
	runs             []run
	// batches has an entry for each depth slice.
	batches []batches
}

type batches struct{ dry, wet batch }

// batch is the runs of one draw call.
type batch struct{ first, end, triangles int }

func dryProgram(look shaders.Program) shaders.Program {
	look.Sea = false
	return look
}

func newGround(gl *device, programs *programs, chunks *Chunks, plants *plants) *ground {
	layout := gl.Call("createVertexArray")
	gl.bindLayout(layout)
	return &ground{
		gl: gl, programs: programs, chunks: chunks, plants: plants, table: newTable(gl, len(chunks.places)),
		layout: layout, indexer: newIndexer(gl, chunks.triangles),
	}
}

func (g *ground) prepare(f *frame) error {
	wanted := f.look
	wanted.Shadows = f.expectsPlants()
	g.programs.start(wanted)
	wanted.Shadows = f.field.ShadowReach > 0 && f.field.Count() > 0
	wet, err := g.programs.await(wanted)
	if err != nil {
		return err
	}
	g.wet, g.dry = wet, g.programs.readyOr(dryProgram(wanted), wet)
	redraped := f.look.Draped() && g.drape.update(g.gl, f.Engine.Drape())
	g.bindDrape(f)
	// The other view's chunks can change while these do not.
	if f.changed || redraped || f.Other != nil {
		for i := range f.drawn {
			g.table.describe(&f.drawn[i], &g.chunks.places[f.drawn[i].Slot], f.Other, f.Engine.Drape())
		}
		g.table.upload(g.gl)
	}
	if f.changed {
		g.plan(f)
	}
	if pool := g.chunks.triangles.vertices.buffer; !pool.Equal(g.vertices) {
		g.vertices = pool
		g.gl.bindLayout(g.layout)
		g.chunks.triangles.describeVertices()
	}
	return nil
}

// plan sorts the chunks into batches.
func (g *ground) plan(f *frame) {
	shore := math.Inf(1)
	callsToSpare := (f.alone || len(f.slices) == 1) && f.field.Count() == 0
	if sea := f.Planet.Look.SeaLevel; sea != nil && g.dry != g.wet && callsToSpare {
		shore = *sea + beachHeight
	}
	list := func(slice *depth.Slice, dry bool) batch {
		first := len(g.runs)
		for i := range f.drawn {
			if draw := &f.drawn[i]; (draw.Low > shore) == dry && slice.Touches(draw.Near, draw.Far) {
				g.runs = g.chunks.triangles.appendRuns(g.runs, draw)
			}
		}
		indices := 0
		for _, r := range g.runs[first:] {
			indices += r.to - r.from
		}
		return batch{first, len(g.runs), indices / 3}
	}
	g.runs, g.batches = g.runs[:0], g.batches[:0]
	for i := range f.slices {
		g.batches = append(g.batches, batches{list(&f.slices[i], true), list(&f.slices[i], false)})
	}
	g.gl.bindLayout(g.layout)
	g.indexer.set(g.runs, f.alone && f.moving)
}

func (g *ground) draw(f *frame, slice int) {
	g.gl.bindLayout(g.layout)
	g.gl.bindTexture(unitChunks, glTexture2D, g.table.texture)
	if f.field.Count() > 0 {
		g.gl.bindTexture(unitPlantShadows, glTexture2D, g.plants.shadows)
	}
	g.bindDrape(f)
	g.drawBatch(g.dry, &f.slices[slice], g.batches[slice].dry)
	g.drawBatch(g.wet, &f.slices[slice], g.batches[slice].wet)
}

func (g *ground) bindDrape(f *frame) {
	if f.look.Draped() {
		g.gl.bindTexture(unitDrape, glTexture2D, g.drape.texture)
	}
}

func (g *ground) drawBatch(with *program, slice *depth.Slice, b batch) {
	if b.triangles > 0 {
		with.useIn(slice)
		g.gl.cost.Calls += g.indexer.draw(b.first, b.end)
		g.gl.cost.Triangles += b.triangles
	}
}

func (g *ground) delete() {
	g.gl.Call("deleteVertexArray", g.layout)
	g.indexer.delete()
	g.drape.delete(g.gl)
	g.gl.Call("deleteTexture", g.table.texture)
}
