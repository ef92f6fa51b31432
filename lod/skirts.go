package lod

import (
	"math"

	"github.com/terrella-viewer/terrella/lod/mesh"
)

// strayShare is how many tolerances an edge can stray from its lattice, as the splits that it lacks add up.
const strayShare = 2.5

// hangSkirts takes a draw that has its Detail. Each skirt is as short as its edge allows, since a software rasteriser
// shades it although it is hidden.
func (e *Engine) hangSkirts(draw *Draw, n *node) {
	own := e.gapToFiner(n)
	if draw.Detail != [4]float32{1, 1, 1, 1} {
		own += n.parent.heightError() // it morphs towards its parent's lattice
	}
	for edge := range draw.EdgeSkirts {
		direction, depth := 2*edge, own
		if n.parent != nil && e.fadeBeside(n, direction) == 0 {
			depth = larger(depth, e.gapToCoarser(n, direction))
		} else if other := n.around[direction]; other != nil {
			depth = larger(depth, strayShare*other.spec.Tolerance/2) // it is lower where it cuts a ridge, which it may by half
		}
		depth = smaller(depth, e.eye.radius/8)
		draw.EdgeSkirts[edge], draw.SkirtDepth = float32(depth), larger(draw.SkirtDepth, depth)
	}
}

// gapToFiner is for ground of the same level too. Both sides follow one lattice, and differ by the splits that one lacks.
func (e *Engine) gapToFiner(n *node) float64 {
	spacing := e.shown().planet.spacing(n.key.Level())
	splits := larger(strayShare*n.spec.Tolerance, spacing/2)
	// Long edges and those near a pole also bend sideways. That leaves a slit, which takes a deep skirt to close.
	fromAxis := e.eye.radius * math.Sqrt(larger(1-n.own.center[2]*n.own.center[2], 1e-12))
	longest := spacing * mesh.Cells / 2
	return smaller(splits+longest*longest/fromAxis, 2*spacing) + n.heightError()
}

// gapToCoarser allows for a whole cliff where the ground beside is more than a level apart, as while loading.
func (e *Engine) gapToCoarser(n *node, direction int) float64 {
	coarser := n
	for coarser.parent != nil && e.fadeBeside(coarser, direction) == 0 {
		facesSibling := coarser.aroundKeys[direction].Parent() == coarser.parent.key
		coarser = coarser.parent
		if facesSibling {
			break
		}
	}
	gap := 2*e.shown().planet.spacing(coarser.key.Level()) + coarser.heightError()
	if coarser != n.parent {
		gap += coarser.own.high - coarser.own.low
	}
	return gap
}

// heightError bounds how far finer ground lies from the node's.
func (n *node) heightError() float64 {
	if n.lit != n {
		return 0
	}
	return float64(n.source.Error)
}

// skirtAt returns the depth at a lattice point. The skirts of the inner cross take the least of the edges'.
func (d *Draw) skirtAt(x, y uint8) float64 {
	depth := min(d.EdgeSkirts[0], d.EdgeSkirts[1], d.EdgeSkirts[2], d.EdgeSkirts[3])
	for edge, on := range [4]bool{x == 0, y == mesh.Cells, x == mesh.Cells, y == 0} {
		if on {
			depth = max(depth, d.EdgeSkirts[edge])
		}
	}
	return float64(depth)
}
