//go:build js && wasm

package render

import (
	"math"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// places attaches to each chunk where it is. The table takes that to the GPU when the chunk is drawn.
type places []place

type place struct {
	onFace [2]int32
	origin [3]int32
}

func (p places) attach(job lod.Job, piece *meshing.Piece) (queued int) {
	x, y := job.Key.XY()
	p[job.Slot] = place{[2]int32{int32(x), int32(y)}, [3]int32{int32(piece.Origin[0]), int32(piece.Origin[1]), int32(piece.Origin[2])}}
	return 0
}

func (places) detach(int) {}
func (places) flush()     {}
func (places) bytes() int { return 0 }
func (places) delete()    {}

// tableEntry is four RGBA32I texels, which terrain.vert.glsl reads.
type tableEntry struct {
	origin [3]int32
	look   tableLook
	// onFace is the chunk's column and row.
	onFace [2]int32
	// draped is the cell of the drape that holds the chunk, and the levels between the two.
	draped [2]int32
}

type tableLook struct {
	skirts [4]uint8
	// own is where the chunk's texels are, and other where those of the compared version are.
	own, other texelWindow
}

// packSkirts rounds each depth up to a float of one byte: three bits of fraction, and an exponent from -8.
func packSkirts(depths [4]float32) (packed [4]uint8) {
	for edge, depth := range depths {
		packed[edge] = uint8(min(max(int(math.Float32bits(depth)>>20)+1-(127-8)<<3, 0), 255))
	}
	return packed
}

// texelWindow is a cell within a lit chunk's texels.
type texelWindow struct {
	// depth is the number of levels between the lit chunk and the cell.
	slot, depth uint16
	x, y        int32
	// extra holds, in the own window, a byte of detail for each corner. In the other it holds the slot to morph
	// from, with the chunk's quadrant at bit 16 and its level at bit 24.
	extra uint32
}

func windowOf(cell, lit healpix.Key, slot int) texelWindow {
	depth := cell.Level() - lit.Level()
	window := texelWindow{slot: uint16(slot), depth: uint16(depth)}
	if depth > 0 {
		x, y := cell.XY()
		window.x, window.y = int32(x&(1<<depth-1)), int32(y&(1<<depth-1))
	}
	return window
}

// table tells the vertex shader about each chunk of a view, so that one call can draw them all.
type table struct {
	texture js.Value
	entries []tableEntry
	// The slots from firstDirty to lastDirty have changed since the last upload.
	firstDirty, lastDirty int
}

func newTable(gl *device, slots int) table {
	rows := (slots-1)/shaders.TableChunks + 1
	t := table{texture: gl.newTexture(unitChunks, glTexture2D, glNearest), entries: make([]tableEntry, rows*shaders.TableChunks)}
	gl.Call("texStorage2D", glTexture2D, 1, glRGBA32I, 4*shaders.TableChunks, rows)
	return t
}

func drapedAt(drape *lod.Drape, key healpix.Key) [2]int32 {
	cell := drape.CellOver(key)
	if cell == 0 {
		return [2]int32{}
	}
	return [2]int32{int32(cell), int32(key.Level() - drape.Cells[cell].Key.Level())}
}

func (t *table) describe(draw *lod.Draw, at *place, other *lod.Engine, drape *lod.Drape) {
	entry := tableEntry{origin: at.origin, onFace: at.onFace, draped: drapedAt(drape, draw.Key)}
	own := windowOf(draw.Key, draw.LitKey, draw.LitSlot)
	look := tableLook{packSkirts(draw.EdgeSkirts), own, own}
	if other != nil {
		if lit, slot, ok := other.TexelsAt(draw.Key); ok {
			look.other = windowOf(draw.Key, lit, slot)
		}
	}
	parent := draw.ParentSlot
	if parent < 0 {
		parent = draw.LitSlot
	}
	look.other.extra = uint32(parent | draw.Key.Quadrant()<<16 | draw.Key.Level()<<24)
	for corner, detail := range draw.Detail {
		look.own.extra |= uint32(detail*255) << (8 * corner)
	}
	entry.look = look
	if t.entries[draw.Slot] != entry {
		t.entries[draw.Slot] = entry
		t.touch(draw.Slot)
	}
}

func (t *table) touch(slot int) {
	t.firstDirty, t.lastDirty = min(t.firstDirty, slot), max(t.lastDirty, slot)
}

func (t *table) upload(gl *device) {
	if t.firstDirty > t.lastDirty {
		return
	}
	first, end := t.firstDirty/shaders.TableChunks, t.lastDirty/shaders.TableChunks+1
	stage(gl, t.entries[first*shaders.TableChunks:end*shaders.TableChunks])
	gl.bindTexture(unitChunks, glTexture2D, t.texture)
	gl.activate(unitChunks)
	gl.Call("texSubImage2D", glTexture2D, 0, 0, first, 4*shaders.TableChunks, end-first, glRGBAInteger, glInt, gl.ints, 0)
	t.firstDirty, t.lastDirty = len(t.entries), -1
}
