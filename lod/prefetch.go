package lod

import (
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// lookAhead is how far in time the second ring lies ahead of a moving camera.
	lookAhead = 1500 * time.Millisecond
	// leadTime is how early the chunks on screen are refined.
	leadTime = 600 * time.Millisecond
	// A ring is skipped where the camera crosses one of its tiles within this time: it would come too late.
	shortestStay = 100 * time.Millisecond
)

// prefetch holds the 3 x 3 tiles under the camera at every level, and the same around a point ahead.
type prefetch struct {
	rings    tiles.Hold
	ringKeys []healpix.Key
	// centres are the deepest cells of the two rings.
	centres [2]healpix.Key
	// velocity is in metres a second.
	velocity mgl64.Vec3
}

// leadDistance covers the time to fetch and build a chunk, and the way that the camera goes between two traversals.
func (e *Engine) leadDistance() float64 {
	if speed := portable.Distance(e.velocity, mgl64.Vec3{}); speed > 0 && !e.settings.NoPrefetch && !e.Frozen() {
		return float64(speed*leadTime.Seconds()) + e.traversalStep()
	}
	return 0
}

func (e *Engine) moveRings() {
	eye, vertical := e.sight.Eye, e.sight.Vertical
	groundSpeed := e.velocity.Cross(vertical).Len() * e.planet.Radius / eye.Len()
	level := e.planet.MaxLevel
	for level > 0 && groundSpeed*shortestStay.Seconds() > e.planet.Radius/float64(int(1)<<level) {
		level--
	}
	centres := [2]healpix.Key{e.below.Ancestor(level), healpix.PointFromVector(eye.Add(e.velocity.Mul(lookAhead.Seconds()))).Key(level)}
	if e.settings.NoPrefetch {
		centres = [2]healpix.Key{}
	}
	if centres == e.centres {
		return
	}
	e.centres, e.ringKeys = centres, e.ringKeys[:0]
	for l := 0; l <= level && centres[0] != 0; l++ {
		start := len(e.ringKeys)
		for _, centre := range centres {
			for _, key := range neighborhood.Append(make([]healpix.Key, 0, 9), centre.Ancestor(l)) {
				if !slices.Contains(e.ringKeys[start:], key) {
					e.ringKeys = append(e.ringKeys, key)
				}
			}
		}
	}
	for _, entry := range e.rings {
		if entry.Prefetched && entry.Content() != nil && !slices.Contains(e.ringKeys, entry.Cell) {
			entry.Prefetched = false
			e.counters.PrefetchWaste++
		}
	}
	e.rings = e.heights.Replace(e.rings, e.ringKeys)
}
