package pyramid

import (
	"context"
	"math"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// errorMargin allows for errors being measured at the children's samples, and not between them.
const errorMargin = 1.1

// verdict is what is known of a tile once all below it is settled.
type verdict struct {
	// tile is rounded, and complete but for its encoding.
	tile *terrain.Tile
	// gap is nil for a tile without children.
	gap *gap
	// slack is how much farther pruning may move the finest ground here.
	slack float32
}

// gap bounds the height of the finest ground above the ground at a tile's level, within each sample's cell.
type gap struct{ low, high grid }

// judgeLeaf settles a tile below which nothing is computed.
func (r *run) judgeLeaf(ctx context.Context, n *node) error {
	if n.old != nil && n.old.Children != 0 {
		return r.judge(ctx, n)
	}
	n.tile = r.round(n, false)
	n.slack = n.tile.Step
	return nil
}

// judge decides which children of a tile to keep, writes those, and settles the tile.
func (r *run) judge(ctx context.Context, n *node) error {
	surface, err := r.surface(ctx, n)
	if err != nil {
		return err
	}
	finest := r.round(n, false)
	n.slack, n.gap = finest.Step, new(gap)
	rounding := largestDifference((*grid)(finest.Heights), n.heights)
	var kept [4]*terrain.Tile
	var children uint8
	for q, child := range n.children {
		var coarse grid
		surface.enlarge(q, &coarse)
		switch {
		case child == nil && n.old != nil && n.old.HasChild(q):
			if kept[q], err = r.base.tile(ctx, n.key.Child(q)); kept[q] != nil {
				n.gap.inherit(q, kept[q], &coarse, n.old.Error)
			}
		case child == nil:
		case n.prune(child, &coarse, surface.seam(q), rounding):
			err = r.remove(child)
		default:
			kept[q] = child.tile
			n.gap.measure(q, child, &coarse, r.openEdges(child.key))
			err = r.write(child)
		}
		if err != nil {
			return err
		}
		if kept[q] != nil {
			children |= 1 << q
		}
	}
	n.tile, n.children, n.around = finest, [4]*node{}, nil
	if children == 0 {
		n.gap = nil
		return nil
	}
	if children == 0b1111 {
		n.tile = r.round(n, true)
	}
	n.tile.Children = children
	for _, child := range kept {
		if child != nil {
			n.tile.Min, n.tile.Max = min(n.tile.Min, child.Min), max(n.tile.Max, child.Max)
		}
	}
	// So far the gap is measured from the heights before rounding.
	var widest float32
	for i, rounded := range n.tile.Heights {
		n.gap.low[i] += n.heights[i] - rounded
		n.gap.high[i] += n.heights[i] - rounded
		widest = greater(widest, greater(-n.gap.low[i], n.gap.high[i]))
	}
	n.tile.Error = widest * errorMargin
	if n.old != nil && n.tile.Error <= n.old.Error*errorMargin*1.001 && n.tile.Error > n.old.Error {
		// A bound carried over from the base has its margin already, and must not grow with every patch.
		n.tile.Error = max(widest, n.old.Error)
	}
	return nil
}

// surface returns a tile's heights with the nearest of its neighbours'.
func (r *run) surface(ctx context.Context, n *node) (surface *padded, err error) {
	surface = pad(n.key, 1, func(key healpix.Key) *grid {
		if key == n.key {
			return n.heights
		}
		for _, near := range n.around {
			if near.key == key {
				return near.heights
			}
		}
		tile, failure := r.base.tile(ctx, key)
		if failure != nil {
			err = failure
		}
		if tile == nil {
			return nil
		}
		return (*grid)(tile.Heights)
	}, n.heights.continued)
	return surface, err
}

// prune reports whether n can stand in for a child, and if so charges the difference to n's slack.
func (n *node) prune(child *node, coarse *grid, seam, rounding float32) bool {
	if child.tile.Children != 0 {
		return false
	}
	if child.old != nil && child.detail < child.key.Level() { // it was deep only for ground that a patch has replaced
		return true
	}
	if seam > child.slack {
		return false
	}
	slack := child.slack - largestDifference(child.heights, coarse)
	if slack < seam+rounding {
		return false
	}
	n.slack = min(n.slack, slack)
	return true
}

// seam returns how far the ground would bend along the edges of quadrant q if its child were absent beside a
// present one. By the sampler's rule that is a quarter of the rise between two of the child's samples.
func (p *padded) seam(q int) (bend float32) {
	left, bottom := quadrantOrigin(q)
	for along := range half {
		for _, across := range [2]int{0, half} {
			i, j := paddedIndex(left+across, bottom+along), paddedIndex(left+along, bottom+across)
			bend = greater(bend, greater(abs(p[i]-p[i-1]), abs(p[j]-p[j-stride])))
		}
	}
	return bend / 8
}

func largestDifference(a, b *grid) (largest float32) {
	for i := range a {
		if d := math.Float32frombits(math.Float32bits(a[i]-b[i]) &^ (1 << 31)); d > largest {
			largest = d
		}
	}
	return largest
}

// edge lists the samples along one side of a tile.
type edge struct{ first, along, inward int }

// openEdges returns the sides of a tile beyond which nothing is computed.
func (r *run) openEdges(key healpix.Key) (open []edge) {
	around := key.Neighbors()
	for direction, side := range [...]edge{
		healpix.SouthWest / 2: {0, res, 1},
		healpix.NorthWest / 2: {res * (res - 1), 1, -res},
		healpix.NorthEast / 2: {res - 1, res, -1},
		healpix.SouthEast / 2: {0, 1, res},
	} {
		if !r.includes(around[2*direction]) {
			open = append(open, side)
		}
	}
	return open
}

// measure fills quadrant q from a child and the parent's ground at its samples.
func (g *gap) measure(q int, child *node, coarse *grid, open []edge) {
	heights := (*grid)(child.tile.Heights)
	var low, high grid
	if child.gap != nil {
		low, high = child.gap.low, child.gap.high
	}
	for i := range low {
		above := heights[i] - coarse[i]
		low[i] += above
		high[i] += above
	}
	for _, side := range open {
		for n := range res {
			i := side.first + n*side.along
			bend := abs(heights[i]-heights[i+side.inward]) / 4
			low[i] -= bend
			high[i] += bend
		}
	}
	g.gather(q, &low, &high)
}

// inherit fills quadrant q from a child that a patch leaves alone, whose error is known only as a whole.
func (g *gap) inherit(q int, child *terrain.Tile, coarse *grid, bound float32) {
	var low, high grid
	for i, height := range child.Heights {
		above := height - coarse[i]
		low[i], high[i] = lesser(above, greater(above-child.Error, -bound)), greater(above, lesser(above+child.Error, bound))
	}
	g.gather(q, &low, &high)
}

func (g *gap) gather(q int, low, high *grid) {
	eachBlock(q, func(to, i int) {
		g.low[to] = min(low[i], low[i+1], low[i+res], low[i+res+1])
		g.high[to] = max(high[i], high[i+1], high[i+res], high[i+res+1])
	})
}
