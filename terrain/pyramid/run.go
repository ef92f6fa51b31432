package pyramid

import (
	"context"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// A tile goes through three stages, each run by whichever worker supplies the last thing it needs:
//
//	shape   its heights are sampled, or averaged from its children's
//	judge   with its neighbours' heights at hand, its children are pruned or kept, and its error is measured
//	write   its parent has kept it
//
// Only tiles along the front between finished and unstarted ground are in memory.

// node is a tile in the making.
type node struct {
	key healpix.Key
	// unshaped counts the children that shape waits for. unready counts what judge waits for: this tile's and its
	// neighbours' heights, and its children's verdicts.
	unshaped, unready int
	children          [4]*node
	around            []neighbor

	heights *grid
	// old is the base's tile, if it has one, and before is the base's ground. Both are nil without a base.
	old    *terrain.Tile
	before *grid
	// detail is the deepest level at which the ground here has any.
	detail int
	verdict
}

// neighbor holds the heights of a tile and of its computed children.
type neighbor struct {
	key      healpix.Key
	heights  *grid
	children [4]*grid
}

type run struct {
	*Plan
	ground *ground
	sink   Sink

	mu      sync.Mutex
	waiting map[healpix.Key]*node
	result  Result
}

// Run computes the tiles on all cores. progress, which may be nil, is called concurrently with the share done.
func (p *Plan) Run(ctx context.Context, sink Sink, progress func(done float64)) (Result, error) {
	r := &run{Plan: p, ground: newGround(p), sink: sink, waiting: map[healpix.Key]*node{}}
	if p.base != nil {
		moves, err := r.movesGround(ctx)
		if !moves || err != nil {
			return Result{}, err
		}
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for ctx.Err() == nil {
				taken := int(next.Add(1))
				if taken > len(p.leaves) {
					return nil
				}
				if err := r.shape(ctx, &node{key: p.leaves[taken-1]}); err != nil {
					return err
				}
				if progress != nil && taken%64 == 0 {
					progress(float64(taken) / float64(len(p.leaves)))
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	return r.result, nil
}

// movesGround reports whether a patch changes any sample. One that does not must write nothing, though its tiles
// might be pruned otherwise than the base's were.
func (r *run) movesGround(ctx context.Context) (bool, error) {
	sampled := slices.Clip(r.leaves)
	for key, children := range r.children {
		if children != 0b1111 {
			sampled = append(sampled, key)
		}
	}
	for _, key := range sampled {
		heights, _, err := r.ground.heights(ctx, len(r.layers), key)
		if err != nil {
			return false, err
		}
		before, err := r.base.heights(ctx, key)
		if err != nil {
			return false, err
		}
		if *heights != *before {
			return true, nil
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (r *run) shape(ctx context.Context, n *node) (err error) {
	if r.children[n.key] == 0b1111 {
		n.heights = new(grid)
	} else {
		n.heights, n.detail, err = r.ground.heights(ctx, len(r.layers), n.key)
		if err != nil {
			return err
		}
	}
	if r.base != nil {
		n.old, err = r.base.tile(ctx, n.key)
		if err != nil {
			return err
		}
		n.before, err = r.base.heights(ctx, n.key)
		if err != nil {
			return err
		}
	}
	for q, child := range n.children {
		if child == nil {
			continue
		}
		n.detail = max(n.detail, child.detail)
		eachBlock(q, func(to, from int) {
			// Averaging ground that has not moved would smooth it.
			if n.before != nil && child.heights.blockEqual(child.before, from) {
				n.heights[to] = n.before[to]
			} else {
				n.heights[to] = child.heights.blockMean(from)
			}
		})
	}
	if !r.branches(n.key) {
		n.children = [4]*node{}
		if err := r.judgeLeaf(ctx, n); err != nil {
			return err
		}
	}
	return r.announce(ctx, n)
}

// announce hands a tile's heights to its parent and its neighbours, and runs the stages that waited for them.
func (r *run) announce(ctx context.Context, n *node) error {
	own := neighbor{key: n.key, heights: n.heights}
	for q, child := range n.children {
		if child != nil {
			own.children[q] = child.heights
		}
	}
	var interested []healpix.Key
	for _, key := range neighborhood.Append(nil, n.key) {
		if r.branches(key) {
			interested = append(interested, key)
		}
	}
	var ready []*node
	var parent *node
	r.mu.Lock()
	for _, key := range interested {
		other := r.nodeAt(key)
		other.around = append(other.around, own)
		if r.countDown(other) {
			ready = append(ready, other)
		}
	}
	if n.key.Level() > 0 {
		parent = r.nodeAt(n.key.Parent())
		parent.children[n.key.Quadrant()] = n
		parent.unshaped--
		if parent.unshaped > 0 {
			parent = nil
		} else if !r.branches(parent.key) {
			delete(r.waiting, parent.key)
		}
	}
	r.mu.Unlock()

	for _, other := range ready {
		if err := r.judgeUpwards(ctx, other); err != nil {
			return err
		}
	}
	switch {
	case parent != nil:
		return r.shape(ctx, parent)
	case n.key.Level() == 0 && !r.branches(n.key):
		return r.write(n)
	}
	return nil
}

// judgeUpwards judges a tile, and each ancestor that waited only for that.
func (r *run) judgeUpwards(ctx context.Context, n *node) error {
	for ready := true; ready; {
		if err := r.judge(ctx, n); err != nil {
			return err
		}
		if n.key.Level() == 0 {
			return r.write(n)
		}
		r.mu.Lock()
		n = r.nodeAt(n.key.Parent())
		ready = r.countDown(n)
		r.mu.Unlock()
	}
	return nil
}

// nodeAt returns the node of a tile with children. The caller holds mu.
func (r *run) nodeAt(key healpix.Key) *node {
	n := r.waiting[key]
	if n != nil {
		return n
	}
	n = &node{key: key, unshaped: bits.OnesCount8(r.children[key]), unready: 1}
	for _, near := range key.Neighbors() {
		if near.Valid() && r.includes(near) {
			n.unready++
		}
	}
	for q := range 4 {
		if r.branches(key.Child(q)) {
			n.unready++
		}
	}
	r.waiting[key] = n
	return n
}

// countDown reports whether n can now be judged. The caller holds mu.
func (r *run) countDown(n *node) bool {
	n.unready--
	if n.unready > 0 {
		return false
	}
	delete(r.waiting, n.key)
	return true
}
