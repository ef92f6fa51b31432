package pyramid

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Where a layer has no data, the ground beneath it is moved by an offset that continues the layer's difference
// from that ground along the rim of its data. The difference is averaged up to the layer's fadeLevel. On the way back
// down, each level blurs it a little way beyond the data and takes the rest from the level above. So the offset
// matches the data at its edge, grows smoother with distance, and ends a few samples of fadeLevel away. What lies
// within the rim has no say, or an island would raise banks in the sea around it.

const (
	// These turn the share of data under the blur into the weight of a level against the one above. The first
	// leaves that little say even at a raster's corner. The second, for fadeLevel, is lower for a gentler slope.
	nearTrust, farTrust = 7, 2.5
	// parallelDepth is the height of a subtree from which its quadrants are worth a goroutine each.
	parallelDepth = 4
)

// difference is a layer's height above the ground beneath it, multiplied by the weight of its rim. cover is the share
// that holds data.
type difference struct{ weighted, weight, cover grid }

func (d *difference) grids() [3]*grid { return [3]*grid{&d.weighted, &d.weight, &d.cover} }

// difference returns nil for a tile without data.
func (g *ground) difference(ctx context.Context, index int, key healpix.Key) (*difference, error) {
	l := g.plan.layers[index]
	if !l.needs(key) {
		return nil, nil
	}
	return g.differences[l.level-key.Level()].get(index, key, func() (*difference, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if key.Level() < l.level {
			return g.averageDifferences(ctx, index, key)
		}
		data, err := g.resample(ctx, l, key)
		if err != nil || data.cover != nil && *data.cover == (grid{}) {
			return nil, err
		}
		beneath, _, err := g.heights(ctx, index, key)
		if err != nil {
			return nil, err
		}
		d := new(difference)
		d.cover.fill(1)
		if data.cover != nil {
			d.cover = *data.cover
		}
		carried := data.heights
		d.weight.fill(innerSay)
		if data.rim != nil {
			d.weight, carried = data.rim.say, &data.rim.heights
		}
		for i, weight := range &d.weight {
			d.weighted[i] = weight * (carried[i] - beneath[i])
		}
		return d, nil
	})
}

func (g *ground) averageDifferences(ctx context.Context, index int, key healpix.Key) (*difference, error) {
	d := new(difference)
	average := func(q int) error {
		child, err := g.difference(ctx, index, key.Child(q))
		if child == nil {
			return err
		}
		for part, fine := range child.grids() {
			coarse := d.grids()[part]
			eachBlock(q, func(to, from int) { coarse[to] = fine.blockMean(from) })
		}
		return err
	}
	var group errgroup.Group
	for q := range 4 {
		if g.plan.layers[index].level-key.Level() >= parallelDepth {
			group.Go(func() error { return average(q) })
		} else if err := average(q); err != nil {
			return nil, err
		}
	}
	return d, group.Wait()
}

// offset returns nil where it is zero throughout.
func (g *ground) offset(ctx context.Context, index int, key healpix.Key) (*grid, error) {
	l := g.plan.layers[index]
	if key.Level() < l.fadeLevel || !l.reaches(key) {
		return nil, nil
	}
	return g.offsets[max(0, l.level-key.Level())].get(index, key, func() (*grid, error) {
		blurred, err := g.blurredDifference(ctx, index, key)
		if err != nil {
			return nil, err
		}
		offset, trust := new(grid), float32(nearTrust)
		if key.Level() == l.fadeLevel {
			trust = farTrust
		}
		// Small voids need nothing from above, which spares averaging all the data around them.
		if slices.Min(blurred.cover[:])*trust < 1 && key.Level() > l.fadeLevel {
			if err := g.inheritOffset(ctx, index, key, offset); err != nil {
				return nil, err
			}
		}
		for i, cover := range &blurred.cover {
			if blurred.weight[i] > 0 {
				own := lesser(1, cover*trust)
				offset[i] = offset[i]*(1-own) + blurred.weighted[i]/blurred.weight[i]*own
			}
		}
		if *offset == (grid{}) {
			return nil, nil
		}
		return offset, nil
	})
}

func (g *ground) blurredDifference(ctx context.Context, index int, key healpix.Key) (*difference, error) {
	found := map[healpix.Key][3]*grid{}
	for _, near := range neighborhood.Append(nil, key) {
		d, err := g.difference(ctx, index, near)
		if err != nil {
			return nil, err
		}
		if d != nil {
			found[near] = d.grids()
		}
	}
	blurred := new(difference)
	if len(found) == 0 {
		return blurred, nil
	}
	var p padded
	for part, out := range blurred.grids() {
		p.load(key, apron, func(k healpix.Key) *grid { return found[k][part] }, zeroBeyond)
		p.blur(out)
	}
	return blurred, nil
}

func (g *ground) inheritOffset(ctx context.Context, index int, key healpix.Key, out *grid) error {
	own, err := g.offset(ctx, index, key.Parent())
	if err != nil {
		return err
	}
	// Only the neighbours of the parent that touch this quadrant matter.
	parents := map[healpix.Key]*grid{key.Parent(): own}
	for _, near := range key.Neighbors() {
		if _, known := parents[near.Parent()]; near.Valid() && !known {
			parents[near.Parent()], err = g.offset(ctx, index, near.Parent())
			if err != nil {
				return err
			}
		}
	}
	beyondCorner := zeroBeyond
	if own != nil {
		beyondCorner = func(x, y int) float32 {
			if x >= 0 && x < res || y >= 0 && y < res {
				return 0
			}
			return own[min(max(y, 0), res-1)*res+min(max(x, 0), res-1)]
		}
	}
	var p padded
	p.load(key.Parent(), 1, func(k healpix.Key) *grid { return parents[k] }, beyondCorner)
	p.enlarge(key.Quadrant(), out)
	return nil
}

// blur applies a 5 x 5 binomial kernel.
func (p *padded) blur(out *grid) {
	binomial := func(v []float32, step int) float32 {
		return (v[0] + v[4*step] + 4*(v[step]+v[3*step]) + 6*v[2*step]) / 16
	}
	var across [stride * res]float32
	for i := range across {
		across[i] = binomial(p[i/res*stride+i%res:], 1)
	}
	for i := range out {
		out[i] = binomial(across[i:], res)
	}
}
