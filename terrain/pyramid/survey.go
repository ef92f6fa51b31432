package pyramid

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// holdLevels is how far below its old depth a patch refines ground that it only resamples. A patch's ancestors
// reach well beyond it, and would round off the old ground's creases; each further level halves that.
const holdLevels = 4

// survey lists the tiles to compute.
func (p *Plan) survey(ctx context.Context) error {
	for face := range uint64(healpix.Faces) {
		key := healpix.KeyFromIndex(0, face)
		if p.base != nil && !p.anyLayer((*layer).reaches, key) {
			continue
		}
		if err := p.descend(ctx, key, 0); err != nil {
			return err
		}
	}
	// Going from north to south reads rasters a band of rows at a time, however their files are laid out.
	type ranked struct {
		southing float64
		key      healpix.Key
	}
	order := make([]ranked, len(p.leaves))
	for i, key := range p.leaves {
		middle := key.Center()
		order[i] = ranked{float64(middle.Face/4) - middle.X - middle.Y, key}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.southing, b.southing), cmp.Compare(a.key, b.key))
	})
	for i := range order {
		p.leaves[i] = order[i].key
	}
	return nil
}

// descend plans a tile and what lies below it. baseLevel is the level of its deepest ancestor in the base.
func (p *Plan) descend(ctx context.Context, key healpix.Key, baseLevel int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(p.leaves)+len(p.children) > MaxTiles {
		return fmt.Errorf("the work is over the limit of %d tiles: resample the files, or add them in parts with patch", MaxTiles)
	}
	old, err := p.base.tile(ctx, key)
	if err != nil {
		return err
	}
	if old != nil {
		baseLevel = key.Level()
	}
	if key.Level() <= p.maxLevel {
		p.stored++
	}
	hold := p.base != nil && old == nil && key.Level() < min(baseLevel+holdLevels, p.Level())
	var children uint8
	for q := range 4 {
		child := key.Child(q)
		if hold || p.anyLayer((*layer).needs, child) || old != nil && old.HasChild(q) && p.anyLayer((*layer).reaches, child) {
			children |= 1 << q
			if err := p.descend(ctx, child, baseLevel); err != nil {
				return err
			}
		}
	}
	if children == 0 {
		p.leaves = append(p.leaves, key)
	} else {
		p.children[key] = children
	}
	return nil
}

func (p *Plan) anyLayer(test func(*layer, healpix.Key) bool, key healpix.Key) bool {
	for _, l := range p.layers {
		if test(l, key) {
			return true
		}
	}
	return false
}

// includes reports whether a tile is computed.
func (p *Plan) includes(key healpix.Key) bool {
	if key.Level() == 0 {
		return p.base == nil || p.anyLayer((*layer).reaches, key)
	}
	return p.children[key.Parent()]>>key.Quadrant()&1 != 0
}

// branches reports whether a tile is computed together with children that may be stored.
func (p *Plan) branches(key healpix.Key) bool {
	return key.Level() < p.maxLevel && p.children[key] != 0
}
