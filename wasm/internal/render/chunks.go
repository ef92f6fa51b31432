//go:build js && wasm

package render

import (
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
)

// attachment keeps one kind of data for every chunk, from its build to its release. A pass finds it by lod.Draw.Slot.
type attachment interface {
	// attach must not keep the piece. It returns the bytes that it has queued for the GPU.
	attach(job lod.Job, piece *meshing.Piece) (queued int)
	detach(slot int)
	// flush sends what is queued.
	flush()
	// bytes returns the GPU memory that is allocated.
	bytes() int
	delete()
}

// Chunks keeps built chunks on the GPU. It is a lod.Builder, and a lod.Preparer through its Dispatcher.
type Chunks struct {
	*meshing.Dispatcher
	// Uploaded counts the bytes sent to the GPU, or about to be.
	Uploaded int

	attachments []attachment
	// These two are among the attachments.
	places    places
	triangles *triangles
	queued    int
}

func newChunks(gl *device, dispatcher *meshing.Dispatcher, slots int, loose bool) *Chunks {
	c := &Chunks{Dispatcher: dispatcher, places: make(places, slots), triangles: newTriangles(gl, slots, loose)}
	c.attachments = []attachment{c.places, c.triangles, newAtlas(gl, slots)}
	return c
}

// Bytes returns the GPU memory that is allocated for chunks.
func (c *Chunks) Bytes() int {
	sum := 0
	for _, a := range c.attachments {
		sum += a.bytes()
	}
	return sum
}

// Build implements lod.Builder.
func (c *Chunks) Build(job lod.Job) {
	piece := c.Take(job)
	for _, a := range c.attachments {
		queued := a.attach(job, piece)
		c.queued += queued
		c.Uploaded += queued
	}
	if c.queued >= meshing.MostQueued {
		c.flush()
	}
}

// Release implements lod.Builder.
func (c *Chunks) Release(slot int) {
	for _, a := range c.attachments {
		a.detach(slot)
	}
}

func (c *Chunks) flush() {
	for _, a := range c.attachments {
		a.flush()
	}
	c.queued = 0
}

// delete also lets go of the memory, since a pool may still hold the Chunks.
func (c *Chunks) delete() {
	for _, a := range c.attachments {
		a.delete()
	}
	*c = Chunks{Dispatcher: c.Dispatcher, Uploaded: c.Uploaded}
}
