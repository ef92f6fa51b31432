package collision

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// A body pins the chunks that it will reach within aheadSeconds, up to aheadChunks away.
const (
	aheadSeconds = 1.5
	aheadChunks  = 32
)

// State is where a body is.
type State struct {
	Position mgl64.Vec3
	// Held says that the ground is not ready where the body was sent. Apply no force to it until it is.
	Held bool
	// Outside says that it is held because it was sent out of the zone, or to no position at all. Send it elsewhere.
	Outside bool
	// Grounded says that it rests on the ground. It then follows the ground down as well as up when that changes.
	Grounded bool
	// Height and Normal are those of the ground at Position, when that was last ready.
	Height float64
	Normal mgl64.Vec3
}

// Body is a point that stays on or above the ground. The game moves it; the Ground holds it or lifts it.
type Body struct {
	ground *Ground
	state  State
	// target is where it was last sent, which is its position unless it is held.
	target, velocity mgl64.Vec3
	cells            bodyCells
	claimed          claim
	removed          bool
}

// bodyCells decide what a body refers to: three chunks, and the tile of the finest data at its target.
type bodyCells struct{ position, target, ahead, data healpix.Key }

// AddBody puts a body at a position. It is held there until its ground is ready.
func (g *Ground) AddBody(position mgl64.Vec3) *Body {
	g.lock.Lock()
	defer g.lock.Unlock()
	b := &Body{ground: g, state: State{Position: position}, target: position}
	g.bodies[b] = struct{}{}
	b.spread(false)
	b.settle()
	return b
}

// Move sends a body to a position, or to the ground above it. While the ground there is not ready the body is held
// where it was, and it arrives in the Tick that makes it so. The velocity, in metres a second, only says which shapes
// to prepare. The way between the two positions is not checked: Raycast does that.
func (b *Body) Move(position, velocity mgl64.Vec3) State {
	b.ground.lock.Lock()
	defer b.ground.lock.Unlock()
	if !b.removed {
		b.target, b.velocity = position, velocity
		b.spread(false)
		b.settle()
	}
	return b.state
}

// State returns where the body is now.
func (b *Body) State() State {
	b.ground.lock.Lock()
	defer b.ground.lock.Unlock()
	return b.state
}

// Remove lets go of the body's ground. It does nothing the second time, or to nil.
func (b *Body) Remove() {
	if b == nil {
		return
	}
	g := b.ground
	g.lock.Lock()
	defer g.lock.Unlock()
	delete(g.bodies, b)
	delete(g.waiting, b)
	b.claimed.replace(g, nil)
	b.holdData(0)
	b.removed, b.state.Held = true, true
}

// cellAt returns the zero key for what is not a position.
func cellAt(position mgl64.Vec3, level int) healpix.Key {
	if p, ok := locate(position); ok {
		return p.Key(level)
	}
	return 0
}

func (b *Body) holdData(cell healpix.Key) {
	g := b.ground
	if cell == b.cells.data || g.closed {
		return
	}
	if cell != 0 {
		g.gate.Hold(cell, lod.UnderCamera)
	}
	if b.cells.data != 0 {
		g.gate.Release(b.cells.data)
	}
	b.cells.data = cell
}

// spread pins the chunks around the body, around its target, and ahead of that.
func (b *Body) spread(afresh bool) {
	g := b.ground
	level := g.layout.level
	b.holdData(cellAt(b.target, g.surface.manifest.MaxLevel))
	// In flight a chunk is wider than on the ground.
	width := terrain.Spacing(b.target.Len(), level, 1)
	up, steps := b.target.Normalize(), 0
	ahead := b.velocity.Sub(up.Mul(b.velocity.Dot(up))).Mul(aheadSeconds)
	if chunks := ahead.Len() / width; chunks > 0 && !math.IsInf(chunks, 1) {
		steps, ahead = int(math.Ceil(min(chunks, aheadChunks))), ahead.Mul(min(aheadChunks/chunks, 1))
	}
	next := bodyCells{cellAt(b.state.Position, level), cellAt(b.target, level), cellAt(b.target.Add(ahead), level), b.cells.data}
	if next == b.cells && !afresh {
		return
	}
	b.cells = next
	path := []healpix.Key{next.target, next.position}
	for step := range steps {
		path = append(path, cellAt(b.target.Add(ahead.Mul(float64(step+1)/float64(steps))), level))
	}
	// The order is that in which shapes are prepared. A key that comes twice is just counted twice.
	var keys []healpix.Key
	for i, cell := range path {
		if cell != 0 && (i == 0 || cell != path[i-1]) {
			keys = neighborhood.Append(keys, cell)
		}
	}
	b.claimed.replace(g, keys)
}

// settle takes the body to its target if the ground there is ready. Otherwise it keeps it on the ground where it is.
func (b *Body) settle() {
	g := b.ground
	resting := b.target == b.state.Position
	if b.stand(b.target, resting && b.state.Grounded) {
		b.target, b.state.Held, b.state.Outside = b.state.Position, false, false
		delete(g.waiting, b)
		if b.cells.position != b.cells.target {
			b.spread(false)
		}
		return
	}
	supported := !resting && b.stand(b.state.Position, b.state.Grounded)
	b.state.Held, b.state.Outside = true, g.slots[b.cells.target] == nil
	if b.state.Outside && (supported || g.slots[b.cells.position] == nil) {
		delete(g.waiting, b)
	} else {
		g.waiting[b] = struct{}{}
	}
}

// stand puts the body at a position, but no lower than the ground. It reports false where that is not ready.
func (b *Body) stand(position mgl64.Vec3, onGround bool) bool {
	p, ok := locate(position)
	if !ok {
		return false
	}
	ground, up := &b.ground.surface, position.Normalize()
	height, normal, ok := ground.under(p, up)
	if !ok {
		return false
	}
	clearance := position.Len() - ground.manifest.Radius - height
	if clearance < 0 || onGround && clearance > touching {
		position, clearance = up.Mul(ground.manifest.Radius+height), 0
	}
	b.state.Position, b.state.Grounded, b.state.Height, b.state.Normal = position, clearance <= touching, height, normal
	return true
}

func (g *Ground) settleAll() {
	for body := range g.bodies {
		body.settle()
	}
}
