package lod

import (
	"slices"
	"time"
)

const (
	// fadeTime is how long a chunk takes to morph out of its parent, or back.
	fadeTime = 300 * time.Millisecond
	// arrivalTime is how long after a jump the screen may load without morphs, and ahead of all else.
	arrivalTime = 2 * time.Second
	// arrivalFrameTime is the time between its frames while the camera rests, so that the time goes to loading.
	arrivalFrameTime = 400 * time.Millisecond
	// coverTime is how long one pass may serve a moving camera. Morphs advance in steps of it.
	coverTime = 50 * time.Millisecond
	// lingerTime is how long a complete view rests before its surroundings load. Another jump would waste them.
	lingerTime = 300 * time.Millisecond
)

// cover is the state of the pass that culls and morphs, which runs when the last no longer serves.
type cover struct {
	frame int
	// eye is the view's own sight, or one lifted above ground that is still too coarse.
	eye sight
	// culled is the eye of the last pass. moved means that the view has changed since eye was set.
	culled sight
	moved  bool
	// inSight holds the cells in the frustum, level by level.
	inSight []*node
	drawn   []Draw
	// complete means that everything in sight is drawn as wanted, and fading that some of it is morphing.
	complete, fading bool
	// From a jump until the view has arrived, only the screen is served.
	arrived            bool
	jumpedAt, arriveAt time.Duration
	// stirred means that the camera has moved since the jump, or is about to. Only then may it turn to other ground.
	stirred bool
	// covered is the view of the last pass, and coveredAt its time.
	covered   View
	coveredAt time.Duration
}

// shown returns the tree on screen.
func (e *Engine) shown() *tree {
	if e.outgoing != nil {
		return e.outgoing
	}
	return e.tree
}

// keepCover moves the eye and no more, if the last pass is recent and left enough leeway.
func (e *Engine) keepCover() bool {
	if e.coverChanged || !e.moved || e.now-e.coveredAt >= coverTime || e.lowestEye() > e.view.Alt {
		return false
	}
	eye := newSight(e.view, e.shown().planet)
	if eye.sea != e.culled.sea || eye.floor != e.culled.floor || !e.culled.allows(&eye.Frame) {
		return false
	}
	e.eye = eye
	return true
}

func (e *Engine) updateCover() {
	step := e.fadeStep()
	if e.outgoing != nil && e.canReplace() {
		e.dropOutgoing()
		e.frame++ // nothing in the new tree was seen, so nothing morphs
	}
	e.frame++
	e.covered, e.coveredAt = e.view, e.now
	view := e.view
	view.Alt = max(view.Alt, e.lowestEye())
	e.eye = newSight(view, e.shown().planet)
	e.culled = e.eye
	if e.moved && !e.exact && e.arrived {
		e.culled.leeway = e.traversalStep() / 2
	}

	e.complete, e.fading, e.inSight = e.outgoing == nil && view.Alt == e.view.Alt, false, e.inSight[:0]
	for _, face := range e.shown().faces {
		e.inSight = append(e.inSight, face)
		face.see(e.frame)
		face.fade = 1
	}
	if !e.hasFaces() {
		e.drawn, e.complete = e.drawn[:0], false
		return
	}
	for i := 0; i < len(e.inSight); i++ { //nolint:intrange // advance appends
		e.advance(e.inSight[i], step)
	}
	e.listDrawn()
	e.coverChanged = view.Alt != max(e.view.Alt, e.lowestEye()) // the morphs may have let the eye down
	e.complete = e.complete && e.waiting == 0
}

// arriving reports whether the screen is still filling after a jump.
func (e *Engine) arriving() bool { return !e.arrived && e.now-e.jumpedAt < arrivalTime }

// coverAt returns when the picture should next be worked out, or Never.
func (e *Engine) coverAt() time.Duration {
	switch {
	case !e.coverChanged && !e.fading && !e.moved:
		return Never
	case e.arriving() && e.waiting > 0 && e.view == e.covered && len(e.drawn) > 0:
		return e.coveredAt + arrivalFrameTime
	}
	return 0
}

// fadeStep returns how far morphs move in this frame. Just after a jump there is no picture to keep steady.
func (e *Engine) fadeStep() float64 {
	if e.arriving() {
		return 1
	}
	if !e.fading {
		return 1.0 / 32
	}
	return float64(e.now-e.coveredAt) / float64(fadeTime)
}

// advance culls the quadrants of a cell in sight and moves the morphs of its children, nearest first.
func (e *Engine) advance(n *node, step float64) {
	n.seenBefore, n.seen = n.seen, 0
	first := len(e.inSight)
	for q, child := range n.children {
		b, outside := &n.quadrants[q], -1.0
		if !n.inside {
			outside = e.culled.outside(b)
		}
		// A child that is wanted on screen was above the horizon at the last traversal, which is near enough.
		if outside > 1 || (child == nil || !child.wanted || e.Frozen()) && e.eye.look(b).beyondHorizon {
			continue
		}
		n.seen |= 1 << q
		if child == nil {
			continue
		}
		child.inside = outside <= -1
		e.morph(child, step)
		if !child.wanted && child.fade == 0 && e.outgoing == nil {
			e.removeNode(e.tree, child)
			continue
		}
		child.see(e.frame)
		e.complete = e.complete && child.wanted && child.fade == 1
		e.inSight = append(e.inSight, child)
		for i := len(e.inSight) - 1; i > first && e.inSight[i].distance < e.inSight[i-1].distance; i-- {
			e.inSight[i], e.inSight[i-1] = e.inSight[i-1], e.inSight[i]
		}
	}
}

// see marks a cell as in sight. A new cell inherits from its parent whether its ground was a frame ago.
func (n *node) see(frame int) {
	if n.seenAt != frame-1 {
		n.seen = 0
		if n.parent != nil && n.parent.seenBefore&(1<<n.key.Quadrant()) != 0 {
			n.seen = 15
		}
	}
	n.seenAt = frame
}

func (e *Engine) morph(n *node, step float64) {
	entering := n.seenAt != e.frame-1
	switch {
	case n.chunk == nil || n.parent.fade == 0 || entering && !n.wanted:
		n.fade = 0
	case entering && n.parent.seenBefore&(1<<n.key.Quadrant()) == 0:
		n.fade = 1 // its ground was out of sight, so there is nothing to morph from
	case e.outgoing != nil:
	case !n.wanted:
		e.fading = true
		if !slices.ContainsFunc(n.children[:], func(child *node) bool { return child != nil && child.seenAt == e.frame-1 }) {
			n.fade = max(n.fade-step*e.haste(n), 0)
		}
	case n.fade < 1 && (n.fade > 0 || n.parent.steady(e.frame)):
		n.fade = min(n.fade+step*e.haste(n), 1)
		e.fading = e.fading || n.fade < 1
	}
}

// haste shortens a morph when others wait behind it, so that detail keeps up with a fast descent or climb.
func (e *Engine) haste(n *node) float64 {
	waits := func(other *node) bool { return other != nil && other.wanted == n.wanted && other.chunk != nil }
	if !n.wanted {
		if waits(n.parent) {
			return 2 * e.haste(n.parent)
		}
		return 1
	}
	if i := slices.IndexFunc(n.children[:], waits); i >= 0 {
		return 2 * e.haste(n.children[i])
	}
	return 1
}

// steady reports whether a cell and the neighbours that are coming in beside it have finished their morphs.
// Only then may its children start theirs, so no edge is ever more than one level apart.
func (n *node) steady(frame int) bool {
	return n.fade == 1 && !slices.ContainsFunc(n.around[:], func(other *node) bool {
		return other != nil && other.wanted && other.priority != OffScreen && other.seenAt == frame && other.fade < 1
	})
}
