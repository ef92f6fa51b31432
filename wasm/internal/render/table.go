//go:build js && wasm

package render

import (
	"math"
	"syscall/js"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/lod"
)

// tableChunks is the number of chunks in a row of the table.
const tableChunks = 128

// tableEntry is two RGBA32I texels, which terrain.vert.glsl reads.
type tableEntry struct {
	origin     [3]int32
	skirtDepth int32
	look       tableLook
}

type tableLook struct {
	// detail is a byte for each corner.
	detail [4]uint8
	// lit and parent are slots in the atlases. They are equal when there is nothing to morph from.
	lit, parent uint16
	// The low 24 bits of x and y are the chunk's cell within the lit one. Above them, x has the number of levels
	// between the two, and y the chunk's quadrant.
	x, y int32
}

// table tells the vertex shader about each chunk, so that one call can draw them all.
type table struct {
	texture js.Value
	entries []tableEntry
	// The slots from firstDirty to lastDirty have changed since the last upload.
	firstDirty, lastDirty int
}

func newTable(gl *device, slots int) table {
	rows := (slots-1)/tableChunks + 1
	t := table{texture: gl.newTexture(unitChunks, glTexture2D, glNearest), entries: make([]tableEntry, rows*tableChunks)}
	gl.Call("texStorage2D", glTexture2D, 1, glRGBA32I, 2*tableChunks, rows)
	return t
}

func (t *table) place(slot int, origin mgl64.Vec3, skirtDepth float64) {
	t.entries[slot] = tableEntry{origin: [3]int32{int32(origin[0]), int32(origin[1]), int32(origin[2])}, skirtDepth: int32(math.Ceil(skirtDepth))}
	t.touch(slot)
}

func (t *table) describe(draw *lod.Draw) {
	depth := draw.Key.Level() - draw.LitKey.Level()
	look := tableLook{lit: uint16(draw.LitSlot), parent: uint16(draw.LitSlot), y: int32(draw.Key.Quadrant() << 24)}
	if draw.ParentSlot >= 0 {
		look.parent = uint16(draw.ParentSlot)
	}
	if depth > 0 {
		x, y := draw.Key.XY()
		look.x, look.y = int32(x&(1<<depth-1)|depth<<24), int32(y&(1<<depth-1))
	}
	for corner, detail := range draw.Detail {
		look.detail[corner] = uint8(detail * 255)
	}
	if entry := &t.entries[draw.Slot]; entry.look != look {
		entry.look = look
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
	first, end := t.firstDirty/tableChunks, t.lastDirty/tableChunks+1
	stage(gl, t.entries[first*tableChunks:end*tableChunks])
	gl.activate(unitChunks)
	gl.Call("texSubImage2D", glTexture2D, 0, 0, first, 2*tableChunks, end-first, glRGBAInteger, glInt, gl.ints, 0)
	t.firstDirty, t.lastDirty = len(t.entries), -1
}
