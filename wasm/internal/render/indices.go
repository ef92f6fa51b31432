//go:build js && wasm

package render

import (
	"slices"
	"syscall/js"

	"github.com/terrella-viewer/terrella/wasm/internal/browser"
)

// leastIndexBytes keeps the sizes of small index buffers few.
const leastIndexBytes = 128 << 10

// run is some of a chunk's indices.
type run struct{ slot, from, to int }

// indexer fills index buffers from the chunks' indices in memory, and draws many runs at once. It binds its buffers to
// the layout that is bound.
//
// A buffer holds little more than is drawn, and is only ever replaced whole. On Metal, ANGLE reads through all of an
// index buffer after any change, and after a partial change it first waits for the GPU.
type indexer interface {
	// set makes some runs ready to draw. With hurry, it may save uploads at the price of twice the calls.
	set(runs []run, hurry bool)
	// draw draws runs[first:end].
	draw(first, end int) (calls int)
	delete()
}

func newIndexer(gl *device, triangles *triangles) indexer {
	if gl.multiDraw.Truthy() {
		m := &multiDrawn{gl: gl, triangles: triangles, multiDraw: browser.Method(gl.multiDraw, "multiDrawElementsWEBGL")}
		for _, b := range []*chunkBuffer{&m.main, &m.recent} {
			b.Value, b.held = gl.Call("createBuffer"), make([]heldChunk, len(triangles.meshes))
		}
		return m
	}
	g := &gathered{gl: gl, triangles: triangles, buffer: gl.Call("createBuffer")}
	gl.Call("bindBuffer", glElementArrayBuffer, g.buffer)
	return g
}

// multiDrawn keeps whole chunks, so that its buffers serve until another chunk comes into view. In a hurry such chunks
// go to a second, small buffer, until they are a quarter of the first.
type multiDrawn struct {
	gl           *device
	triangles    *triangles
	multiDraw    js.Value
	main, recent chunkBuffer
	bound        *chunkBuffer
	// The rest is room to work in.
	missing   []run
	contents  [][]uint32
	arguments []int32
}

// chunkBuffer is an index buffer of whole chunks.
type chunkBuffer struct {
	js.Value
	indices int
	// held has an entry for each slot.
	held []heldChunk
	// counts and offsets are those of the runs that are drawn from here. before[i] counts the ones before run i.
	counts, offsets []int32
	before          []int
}

// heldChunk says where a buffer has the chunk with some serial number.
type heldChunk struct{ serial, start int }

func (m *multiDrawn) holds(b *chunkBuffer, slot int) bool {
	return b.held[slot].serial == m.triangles.meshes[slot].serial
}

func (m *multiDrawn) set(runs []run, hurry bool) {
	m.missing = m.missing[:0]
	missingIndices, inRecent := 0, true
	for _, r := range runs {
		if !m.holds(&m.main, r.slot) {
			m.missing = append(m.missing, r)
			missingIndices += r.to - r.from
			inRecent = inRecent && m.holds(&m.recent, r.slot)
		}
	}
	switch {
	case missingIndices == 0:
	case !hurry || missingIndices > m.main.indices/4:
		m.replace(&m.main, runs)
	case !inRecent:
		m.replace(&m.recent, m.missing)
	}

	for _, b := range []*chunkBuffer{&m.main, &m.recent} {
		b.counts, b.offsets, b.before = b.counts[:0], b.offsets[:0], append(b.before[:0], 0)
	}
	for _, r := range runs {
		b := &m.main
		if !m.holds(b, r.slot) {
			b = &m.recent
		}
		b.counts = append(b.counts, int32(r.to-r.from))
		b.offsets = append(b.offsets, int32((b.held[r.slot].start+r.from)*indexBytes))
		m.main.before = append(m.main.before, len(m.main.counts))
		m.recent.before = append(m.recent.before, len(m.recent.counts))
	}
}

func (m *multiDrawn) replace(b *chunkBuffer, runs []run) {
	clear(b.held)
	b.indices = 0
	for _, r := range runs {
		if chunk := &m.triangles.meshes[r.slot]; !m.holds(b, r.slot) {
			b.held[r.slot] = heldChunk{chunk.serial, b.indices}
			b.indices += len(chunk.indices)
			m.contents = append(m.contents, chunk.indices)
		}
	}
	m.bind(b)
	refill(m.gl, glElementArrayBuffer, leastIndexBytes, m.contents...)
	clear(m.contents)
	m.contents = m.contents[:0]
}

func (m *multiDrawn) bind(b *chunkBuffer) {
	if b != m.bound {
		m.bound = b
		m.gl.Call("bindBuffer", glElementArrayBuffer, b.Value)
	}
}

func (m *multiDrawn) draw(first, end int) (calls int) {
	for _, b := range []*chunkBuffer{&m.main, &m.recent} {
		if from, to := b.before[first], b.before[end]; to > from {
			m.bind(b)
			m.arguments = append(append(m.arguments[:0], b.counts[from:to]...), b.offsets[from:to]...)
			stage(m.gl, m.arguments)
			m.multiDraw.Invoke(glTriangles, m.gl.ints, 0, glUnsignedInt, m.gl.ints, to-from, to-from)
			calls++
		}
	}
	return calls
}

func (m *multiDrawn) delete() {
	m.gl.Call("deleteBuffer", m.main.Value)
	m.gl.Call("deleteBuffer", m.recent.Value)
}

// gathered holds exactly the runs, one after another. It is for Firefox, which has no multi-draw.
type gathered struct {
	gl        *device
	triangles *triangles
	buffer    js.Value
	// held is what the buffer has, and listed is room to compare with it.
	held, listed [][]uint32
	// starts has where each run starts, and where the last one ends.
	starts []int
}

func (g *gathered) set(runs []run, _ bool) {
	clear(g.listed)
	g.listed, g.starts = g.listed[:0], append(g.starts[:0], 0)
	for i, r := range runs {
		g.listed = append(g.listed, g.triangles.meshes[r.slot].indices[r.from:r.to])
		g.starts = append(g.starts, g.starts[i]+r.to-r.from)
	}
	// A chunk's indices never change, and are not collected while they are held, so their address tells them apart.
	same := func(a, b []uint32) bool { return len(a) == len(b) && &a[0] == &b[0] }
	if !slices.EqualFunc(g.listed, g.held, same) {
		refill(g.gl, glElementArrayBuffer, leastIndexBytes, g.listed...)
		g.listed, g.held = g.held, g.listed
	}
}

func (g *gathered) draw(first, end int) (calls int) {
	g.gl.Call("drawElements", glTriangles, g.starts[end]-g.starts[first], glUnsignedInt, g.starts[first]*indexBytes)
	return 1
}

func (g *gathered) delete() { g.gl.Call("deleteBuffer", g.buffer) }
