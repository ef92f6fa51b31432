package raster

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

// census sums up a band's samples.
type census struct {
	// low and high bound the samples that are no sentinel. low is above high if there are none.
	low, high float32
	sentinels [6]bool
	// filled says that there are samples beyond band.MaxSample.
	colored, filled bool
}

func newCensus() census { return census{low: math.MaxFloat32, high: -math.MaxFloat32} }

// scan decodes every block, so that damage is found before anything is written.
func (r *Raster) scan(ctx context.Context) (census, error) {
	b := r.band
	across, down := (b.Width+b.BlockWidth-1)/b.BlockWidth, (b.Height+b.BlockHeight-1)/b.BlockHeight
	parts := make([]census, runtime.GOMAXPROCS(0))
	var left atomic.Int64
	left.Store(int64(across * down))
	group, ctx := errgroup.WithContext(ctx)
	for worker := range parts {
		group.Go(func() error {
			part := newCensus()
			// Last to first, which leaves the rows that are usually needed first in the cache.
			for i := int(left.Add(-1)); i >= 0 && ctx.Err() == nil; i = int(left.Add(-1)) {
				samples, err := r.cache.get(blockKey{b, i % across, i / across})
				if err != nil {
					return err
				}
				for width := min(b.BlockWidth, b.Width-i%across*b.BlockWidth); len(samples) > 0; samples = samples[b.BlockWidth:] {
					part.add(samples[:width], b.Kind)
				}
			}
			parts[worker] = part
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return census{}, err
	}
	total := newCensus()
	for _, part := range parts {
		total.low, total.high = min(total.low, part.low), max(total.high, part.high)
		total.colored, total.filled = total.colored || part.colored, total.filled || part.filled
		for i, seen := range part.sentinels {
			total.sentinels[i] = total.sentinels[i] || seen
		}
	}
	if total.low > total.high && total.sentinels == [6]bool{} {
		return census{}, errors.New("every sample is nodata: check the area that was exported")
	}
	return total, nil
}

func (c *census) add(samples []float32, kind band.Kind) {
	if kind == band.Color && !c.colored {
		for _, sample := range samples {
			c.colored = c.colored || sample == sample && int(sample)%0x010101 != 0
		}
	}
	for _, sample := range samples {
		if sample < c.low || sample > c.high {
			c.widen(sample)
		}
	}
}

func (c *census) widen(sample float32) {
	if sample <= -band.MaxSample || sample >= band.MaxSample {
		c.filled = true
		return
	}
	for i, sentinel := range band.Sentinels() {
		if sample == sentinel {
			c.sentinels[i] = true
			return
		}
	}
	c.low, c.high = min(c.low, sample), max(c.high, sample)
}

// admitSentinels widens the range to the sentinels within reach of it, and returns the others.
func (c *census) admitSentinels(reach float32) (voids []float32) {
	for i, sentinel := range band.Sentinels() {
		switch {
		case !c.sentinels[i]:
		case c.low > c.high || sentinel >= c.low-reach && sentinel <= c.high+reach:
			c.low, c.high = min(c.low, sentinel), max(c.high, sentinel)
		default:
			voids = append(voids, sentinel)
		}
	}
	return voids
}
