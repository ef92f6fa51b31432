package lod

import (
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/internal/look"
	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// planet is a manifest as it is drawn, with what follows from it.
type planet struct {
	terrain.Manifest
	// stated is the manifest before exaggeration.
	stated terrain.Manifest
	look   *look.Look
	// chunkLevels is the level of the smallest chunks.
	chunkLevels int
	faceSpacing float64
}

// newPlanet exaggerates by shrinking the radius, so that heights and altitudes keep their true values.
func newPlanet(manifest terrain.Manifest, exaggeration float64) *planet {
	p := &planet{Manifest: manifest, stated: manifest, look: look.Of(&manifest)}
	p.Radius = max(manifest.Radius/exaggeration, leastRadius(&manifest))
	p.faceSpacing, p.chunkLevels = terrain.Spacing(p.Radius, 0, mesh.Cells), FinestChunkLevel(p.Manifest)
	return p
}

// leastRadius keeps the deepest basin well away from the centre.
func leastRadius(manifest *terrain.Manifest) float64 {
	return min(max(-3*manifest.MinHeight, 0), manifest.Radius)
}

// FinestChunkLevel is two below the data, or deeper until the lattice is a metre or less.
func FinestChunkLevel(planet terrain.Manifest) int {
	level := planet.MaxLevel + 2
	for terrain.Spacing(planet.Radius, level, mesh.Cells) > 1 {
		level++
	}
	return level
}

// shapesLike reports whether the same tiles give the same chunks of a level on both.
func (p *planet) shapesLike(other *planet, level int) bool {
	return p.Radius == other.Radius && min(p.MaxLevel, level) == min(other.MaxLevel, level) &&
		p.seaSeenFrom(terrain.MaxHeight) == other.seaSeenFrom(terrain.MaxHeight)
}

// spacing returns the metres between a chunk's lattice points.
func (p *planet) spacing(level int) float64 { return p.faceSpacing / float64(int(1)<<level) }

// seaSeenFrom returns the height of the sea's surface, or -Inf when there is none or the eye is below it.
func (p *planet) seaSeenFrom(alt float64) float64 {
	if sea := p.Look.SeaLevel; sea != nil && alt >= *sea {
		return *sea
	}
	return math.Inf(-1)
}

// tree holds the cells of one version that are wanted, or still fading out.
type tree struct {
	planet *planet
	faces  [healpix.Faces]*node
	nodes  map[healpix.Key]*node
}

// node is one cell in a tree.
type node struct {
	key      healpix.Key
	parent   *node
	children [4]*node
	// around is indexed like healpix.Key.Neighbors, and aroundKeys is that result.
	around     [8]*node
	aroundKeys [8]healpix.Key
	// tiles holds the cell's own tile first, then its neighbours'.
	tiles     [9]*tiles.Entry
	tileCount int

	// resolved means that the gate has passed. Until then, the fields down to spec are estimates.
	resolved bool
	// own bounds the cell as its parent knows it, and quadrants bound its children.
	own       bounds
	quadrants [4]bounds
	// source is the deepest present tile at or above the cell, and lit the node of that tile.
	source *terrain.Tile
	lit    *node
	// ease is above 1 where the ground is smooth, and needs less detail when seen from the side.
	ease float64
	// firstTolerance stands for that of the spec when detail is chosen by View.FirstRules.
	firstTolerance float64
	spec           mesh.Spec

	wanted   bool
	priority Priority
	distance float64
	chunk    *chunk

	// fade runs from 0, when the parent draws this cell, to 1.
	fade float64
	// seenAt is the last frame in which the cell was in sight. seen has the quadrants that were, and seenBefore
	// those of the frame before.
	seenAt           int
	seen, seenBefore uint8
	// inside means that all of it was within the frustum then.
	inside bool
}

func (e *Engine) newTree() *tree {
	t := &tree{planet: e.planet, nodes: map[healpix.Key]*node{}}
	for face := range t.faces {
		key := healpix.KeyFromIndex(0, uint64(face))
		t.faces[face] = e.addNode(t, key, nil, faceBounds(key, e.planet))
	}
	return t
}

func (e *Engine) addNode(t *tree, key healpix.Key, parent *node, own bounds) *node {
	n := e.spareNodes.Take()
	*n = node{}
	n.key, n.parent, n.own, n.aroundKeys, n.seenAt = key, parent, own, key.Neighbors(), -1
	t.nodes[key] = n
	needsTiles := key.Level() <= t.planet.MaxLevel
	if needsTiles {
		n.tiles[0], n.tileCount = e.heights.Acquire(key), 1
	}
	for i, other := range n.aroundKeys {
		if other == 0 {
			continue
		}
		if needsTiles {
			n.tiles[n.tileCount] = e.heights.Acquire(other)
			n.tileCount++
		}
		if neighbor := t.nodes[other]; neighbor != nil {
			n.link(i, neighbor, n)
		}
	}
	capQuadrants(key, &n.quadrants)
	return n
}

// towards returns the child on the way down to a cell, or nil.
func (n *node) towards(cell healpix.Key) *node {
	return n.children[cell.Ancestor(n.key.Level()+1).Quadrant()]
}

// link joins n to its neighbour in direction i, and sets the neighbour's way back.
func (n *node) link(i int, neighbor, back *node) {
	n.around[i] = neighbor
	neighbor.around[slices.Index(neighbor.aroundKeys[:], n.key)] = back
}

// removeNode drops a node with all below it.
func (e *Engine) removeNode(t *tree, n *node) {
	for _, child := range n.children {
		if child != nil {
			e.removeNode(t, child)
		}
	}
	for i, neighbor := range n.around {
		if neighbor != nil {
			n.link(i, neighbor, nil)
		}
	}
	for _, entry := range n.tiles[:n.tileCount] {
		e.heights.Release(entry)
	}
	if n.chunk != nil {
		e.pool.chunks.release(n.chunk)
	}
	if n.parent != nil {
		n.parent.children[n.key.Quadrant()] = nil
	}
	delete(t.nodes, n.key)
	n.wanted, n.tileCount, e.spareNodes = false, 0, append(e.spareNodes, n)
}

// prune removes the nodes below the faces for which drop is true.
func (e *Engine) prune(t *tree, drop func(*node) bool) {
	var visit func(n *node)
	visit = func(n *node) {
		for _, child := range n.children {
			if child != nil && drop(child) {
				e.removeNode(t, child)
			} else if child != nil {
				visit(child)
			}
		}
	}
	for _, face := range t.faces {
		visit(face)
	}
}

// gate returns the tiles that a node may still be waiting for.
func (n *node) gate() []*tiles.Entry {
	if n.resolved {
		return nil
	}
	return n.tiles[:n.tileCount]
}

// waits reports whether a tile that the node needs is unknown.
func waits(n *node) bool {
	return slices.ContainsFunc(n.gate(), (*tiles.Entry).Unknown)
}

// resolve tries the residency gate: the node's tile and its neighbours must be present or known absent, and
// likewise for every ancestor. Until then it only estimates, so that all levels can be asked for at once.
func (e *Engine) resolve(n *node) {
	source := n.source
	if n.parent != nil {
		n.source, n.lit, n.ease = n.parent.source, n.parent.lit, n.parent.ease
	}
	if n.tileCount > 0 && n.tiles[0].Residency() == terrain.Present {
		n.source, n.lit = tileIn(n.tiles[0]), n
	}
	if n.parent != nil && !n.parent.resolved || waits(n) {
		e.counters.GateDefers++
		if n.source != source {
			for q := range n.quadrants {
				b := &n.quadrants[q]
				b.low, b.high = likelyHeights(n.key.Child(q), n.source, b.chord*e.planet.Radius)
			}
		}
		if n.source != nil {
			e.specify(n)
		}
		return
	}

	for _, entry := range n.gate() {
		if entry.Prefetched && entry.Content() != nil {
			entry.Prefetched = false
			e.counters.PrefetchHits++
		}
	}
	n.resolved = true
	e.counters.GateAccepts++
	e.specify(n)
	boundQuadrants(n, e.sampler, min(n.key.Level(), e.planet.MaxLevel))
	n.chunk = e.findChunk(n.spec)
}

// specify sets the node's ease and the spec of its chunk.
func (e *Engine) specify(n *node) {
	spacing := e.planet.spacing(n.key.Level())
	if n.lit == n && n.source.Children != 0 {
		n.ease = min(max(math.Sqrt(roughGround*spacing/(float64(n.source.Error)+1e-9)), 1), maxEase)
	}
	n.ease = max(n.ease, 1)
	tolerance := toleranceShare * spacing / n.ease
	n.firstTolerance = firstToleranceShare * spacing / n.ease
	if !n.mayHaveTile() {
		// Below the data the ground is smooth, so a tighter tolerance costs few triangles and saves whole levels.
		tolerance = max(n.parent.spec.Tolerance/4, spacing*finestShare)
		n.firstTolerance = max(n.parent.firstTolerance/4, spacing*finestShare)
	}
	n.spec = mesh.Spec{Key: n.key, Tolerance: tolerance}
}

// mayHaveTile is false once the cell is known to lie below the data.
func (n *node) mayHaveTile() bool { return n.tileCount > 0 && !n.tiles[0].Absent() }
