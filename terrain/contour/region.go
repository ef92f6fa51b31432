package contour

import (
	"cmp"
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/terrain/contour/internal/delaunay"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// Contours are regional if some point lies this many degrees from them all: about a hemisphere if they are alone,
	// and much less if there is other ground to show in the gap.
	gapAlone, gapOverGround = 85, 30
	// minChannel is the narrowest gap between two groups of contours that stays open, as a chord of 10 degrees.
	minChannel = 0.174
	// channelSpacings is the same in spacings of the lines, so that a sparse drawing is not taken apart.
	channelSpacings = 4
	// sliverCosine is that of 150 degrees.
	sliverCosine = -0.866
)

// outside marks the triangles that can be reached from the middle of the widest gap, which is vertex 0, without
// crossing an edge of the data that is shorter than channel, except into a sliver.
func (m *mesh) outside(channel float64) []bool {
	outside := make([]bool, len(m.Triangles))
	queue := []int32{m.Touching(0)}
	for outside[queue[0]] = true; len(queue) > 0; queue = queue[1:] {
		t := &m.Triangles[queue[0]]
		for i, beyond := range t.Across {
			if a, b := t.Edge(i); !outside[beyond] && (m.isOpen(a, b, channel) || m.isSliver(beyond, a, b)) {
				outside[beyond], queue = true, append(queue, beyond)
			}
		}
	}
	return outside
}

// isOpen reports whether an edge leads away from the data, or across a gap in it.
func (m *mesh) isOpen(a, b int32, channel float64) bool {
	isSeed := func(v int32) bool { return v < delaunay.Seeds && !m.nodes[v].given }
	return isSeed(a) || isSeed(b) || m.distance(a, b) > channel
}

// isSliver reports whether a triangle is little more than its edge from a to b. Along the border such triangles join
// far-off lines across nearer ones, and would show as a wall.
func (m *mesh) isSliver(triangle, a, b int32) bool {
	corners := m.Triangles[triangle].Corners
	apex := m.Points[corners[0]^corners[1]^corners[2]^a^b]
	return m.Points[a].Sub(apex).Unit().Dot(m.Points[b].Sub(apex).Unit()) < sliverCosine
}

// coverage returns a test of whether the mesh, as it is now, covers a point near one of its later vertices.
func (m *mesh) coverage(channel float64) func(p delaunay.Vector, near int32) bool {
	frozen, outside := m.Clone(), m.outside(channel)
	var last int32
	return func(p delaunay.Vector, near int32) bool {
		if int(near) < len(frozen.Points) {
			last = frozen.Touching(near)
		}
		last = frozen.Locate(p, last)
		return !outside[last]
	}
}

// span is a stretch of longitudes.
type span struct{ west, east float64 }

// setBounds finds the box around the triangles that are not outside, and sets Flush.
func (s *Surface) setBounds() {
	const pieces = 8 // an edge bulges towards the pole
	var spans []span
	s.South, s.North, s.Flush = 90, -90, true
	for i := range s.mesh.Triangles {
		t := &s.mesh.Triangles[i]
		for corner, beyond := range t.Across {
			if s.outside[i] || !s.outside[beyond] {
				continue
			}
			a, b := t.Edge(corner)
			s.Flush = s.Flush && (!s.mesh.nodes[a].given || s.mesh.nodes[a].height == float32(s.Min))
			var before float64
			for n := range pieces + 1 {
				lat, lon := healpix.PointFromVector(s.mesh.Points[a].Scale(float64(pieces - n)).Add(s.mesh.Points[b].Scale(float64(n))).Array()).LatLon()
				s.South, s.North = min(s.South, lat), max(s.North, lat)
				if turn := math.Remainder(lon-before, 360); n > 0 {
					west := math.Remainder(min(before, before+turn), 360)
					spans = append(spans, span{west, west + math.Abs(turn)})
				}
				before = lon
			}
		}
	}
	s.West, s.East = enclose(spans)
	if !s.outside[s.mesh.Locate(delaunay.Vector{Z: 1}, 0)] {
		s.West, s.East, s.North = -180, 180, 90
	}
	if !s.outside[s.mesh.Locate(delaunay.Vector{Z: -1}, 0)] {
		s.West, s.East, s.South = -180, 180, -90
	}
}

// enclose returns the shortest stretch of longitudes that holds all spans.
func enclose(spans []span) (west, east float64) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.west, b.west) })
	reached := math.Inf(-1)
	for _, s := range spans {
		reached = max(reached, s.east-360)
	}
	west, east = -180, 180
	for _, s := range spans {
		if gap := s.west - reached; gap > 1e-6 && 360-gap < east-west {
			west, east = s.west, reached+360
		}
		reached = max(reached, s.east)
	}
	return west, east
}
