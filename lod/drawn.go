package lod

import (
	"encoding/binary"
	"slices"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Draw is one chunk of the drawn set.
type Draw struct {
	Key  healpix.Key
	Slot int
	// Quadrants has bit q set where the chunk is drawn. Elsewhere a child is, or nothing is in sight.
	Quadrants uint8
	// Detail runs from 0, where the chunk must look like its parent, to 1. It is given at the corners, which are
	// numbered like quadrants. Neighbours agree on it, which hides the joins between levels.
	Detail [4]float32
	// LitKey and LitSlot name the chunk whose texels light this one: itself, or an ancestor.
	LitKey  healpix.Key
	LitSlot int
	// ParentSlot is the chunk whose texels it morphs from, when it has its own. It is -1 otherwise.
	ParentSlot int
	// Near and Far bound the distance from the eye to the ground.
	Near, Far float64
	// Low and High bound its heights.
	Low, High float64
	// SkirtDepth is how far the chunk's skirts must hang.
	SkirtDepth float64
	// EdgeSkirts is as far as is enough along each edge, clockwise from the south-west. SkirtDepth is the greatest.
	//
	// Deprecated: not meant for other programs.
	EdgeSkirts [4]float32
}

// Parts has a bit for each part of the chunk's mesh.Geometry to draw. An inner skirt is needed only beside a
// quadrant that the chunk does not draw.
func (d *Draw) Parts() uint8 {
	parts := d.Quadrants
	for q := range 4 {
		if beside := uint8(1<<(q^1) | 1<<(q^2)); d.Quadrants>>q&1 != 0 && d.Quadrants&beside != beside {
			parts |= 16 << q
		}
	}
	return parts
}

// listDrawn lists the deepest level first, which is roughly front to back.
func (e *Engine) listDrawn() {
	e.drawn = e.drawn[:0]
	for end := len(e.inSight); end > 0; {
		start := end - 1
		for level := e.inSight[start].key.Level(); start > 0 && e.inSight[start-1].key.Level() == level; {
			start--
		}
		for _, n := range e.inSight[start:end] {
			quadrants := n.seen
			for q, child := range n.children {
				if child != nil && child.fade > 0 {
					quadrants &^= 1 << q
				}
			}
			if n.fade > 0 && quadrants != 0 {
				e.drawn = append(e.drawn, Draw{})
				e.describe(&e.drawn[len(e.drawn)-1], n, quadrants)
			}
		}
		end = start
	}
}

func (e *Engine) describe(draw *Draw, n *node, quadrants uint8) {
	*draw = Draw{
		Key: n.key, Slot: n.chunk.slot, Quadrants: quadrants, Detail: [4]float32{1, 1, 1, 1},
		LitKey: n.lit.key, LitSlot: n.lit.chunk.slot, ParentSlot: -1, Low: n.own.low, High: n.own.high,
	}
	distance := e.eye.look(&n.own).distance
	draw.Near = larger(distance-e.culled.leeway, 0)
	draw.Far = distance + e.culled.leeway + 2*n.own.chord*(e.eye.radius+larger(n.own.high, 0)) + larger(n.own.high, e.eye.sea) - n.own.low
	if n.parent != nil {
		e.describeMorph(draw, n)
	}
	e.hangSkirts(draw, n)
}

func (e *Engine) describeMorph(draw *Draw, n *node) {
	if n.lit == n {
		draw.ParentSlot = n.parent.chunk.slot
	}
	var beside [9]float64
	for direction := range n.around {
		beside[direction] = e.fadeBeside(n, direction)
	}
	beside[8] = beside[0]
	for corner, at := range [4]int{healpix.South, healpix.East, healpix.West, healpix.North} {
		draw.Detail[corner] = float32(smaller(smaller(n.fade, beside[at]), smaller(beside[at-1], beside[at+1])))
	}
}

// fadeBeside ignores whether a neighbour out of sight has loaded, so that the picture does not depend on it.
func (e *Engine) fadeBeside(n *node, direction int) float64 {
	switch other := n.around[direction]; {
	case n.aroundKeys[direction] == 0:
		return 1
	case other == nil:
		return 0
	case other.seenAt == e.frame:
		return other.fade
	case other.wanted:
		return 1
	}
	return 0
}

// TexelsAt returns the deepest built chunk at or above a cell that has texels, for comparing two versions.
//
// Deprecated: not meant for other programs.
func (e *Engine) TexelsAt(key healpix.Key) (litKey healpix.Key, slot int, ok bool) {
	for ; key.Valid(); key = key.Parent() {
		if n := e.shown().nodes[key]; n != nil && n.chunk != nil {
			return n.lit.key, n.lit.chunk.slot, true
		}
	}
	return 0, 0, false
}

// Drawn returns the chunks that cover the visible ground exactly once, and the frame to draw them from. That
// frame is above the view's own while coarse ground would hide it. The slice lasts until the next Tick.
func (e *Engine) Drawn() ([]Draw, *Frame) { return e.drawn, &e.eye.Frame }

// Lines returns those of the view.
//
// Deprecated: not meant for other programs.
func (e *Engine) Lines() float64 { return e.view.Lines }

// Pass changes whenever the chunks that Drawn returns do. The frame may change without it.
//
// Deprecated: not meant for other programs.
func (e *Engine) Pass() int { return e.frame }

// DrawnSetHash returns a hash of the sorted keys of the drawn chunks.
func (e *Engine) DrawnSetHash() string {
	keys := make([]healpix.Key, len(e.drawn))
	for i, draw := range e.drawn {
		keys[i] = draw.Key
	}
	slices.Sort(keys)
	var data []byte
	for _, key := range keys {
		data = binary.LittleEndian.AppendUint64(data, uint64(key))
	}
	return terrain.Hash(data)[:16]
}
