package contour

import (
	"context"
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/terrain/contour/internal/delaunay"
)

const (
	// skinny is the ratio of a triangle's circle to its shortest edge from which it gets a free vertex.
	skinny = 1.5
	// widestCircle, as a chord, keeps triangles small enough to be nearly flat.
	widestCircle = 0.1
	// stageRatio is the ratio of the widest circle to the narrowest within one stage.
	stageRatio = 2
)

// verdict is what refine found for a triangle while it had these corners.
type verdict struct {
	corners [3]int32
	// radius is that of its circle, or 0 if it needs no vertex.
	radius float32
}

// refine puts a free vertex in the middle of each circle whose triangle is flat, or is skinny and wider than finest.
// Flat triangles are the terraces and cut-off summits of a plain triangulation; these vertices lie along the ridges
// and valleys that they hide.
//
// It goes from wide circles to narrow ones, and relaxes the ground after each stage. The middle of a summit is then
// set while it is still joined to the line around it. Through a fine mesh that would take thousands of sweeps.
func (s *solver) refine(ctx context.Context, finest float64, covers func(p delaunay.Vector, corner int32) bool) {
	var verdicts []verdict
	for least := float32(math.MaxFloat32); least > 0 && len(s.nodes) < s.limit && ctx.Err() == nil; {
		var widest float32
		for i := 0; i < len(s.Triangles) && len(s.nodes) < s.limit; i++ {
			if i == len(verdicts) {
				verdicts = append(verdicts, verdict{})
			}
			v := &verdicts[i]
			for v.corners != s.Triangles[i].Corners || v.radius >= least {
				centre, radius := s.Circle(int32(i))
				*v = verdict{corners: s.Triangles[i].Corners}
				switch {
				case !s.wantsVertex(v.corners, radius, finest):
				case float32(radius) < least:
					v.radius = float32(radius)
				case covers(centre, slices.Min(v.corners[:])):
					s.addFree(centre, int32(i))
				}
			}
		}
		for i, v := range verdicts {
			if v.corners != s.Triangles[i].Corners { // a later vertex changed it
				widest = max(widest, min(least, 2))
			}
			widest = max(widest, v.radius)
		}
		s.relax(ctx)
		least = widest / stageRatio
	}
}

func (m *mesh) wantsVertex(corners [3]int32, radius, finest float64) bool {
	a, b, c := &m.nodes[corners[0]], &m.nodes[corners[1]], &m.nodes[corners[2]]
	if flat := a.given && b.given && c.given && a.height == b.height && b.height == c.height; flat {
		return radius > finest/4
	}
	return radius > widestCircle || radius > finest &&
		radius > skinny*min(m.distance(corners[0], corners[1]), m.distance(corners[1], corners[2]), m.distance(corners[2], corners[0]))
}

// addFree adds a vertex where its neighbours would have it.
func (s *solver) addFree(p delaunay.Vector, from int32) {
	before := len(s.nodes)
	if v := s.add(p, from); len(s.nodes) > before {
		if around := s.around(v); len(around) > 0 {
			n, first := &s.nodes[v], &s.nodes[around[0]]
			n.height, n.membrane = first.height, first.membrane
			s.stretch(v, around)
			s.bend(v, around, true, 1)
		}
	}
}

// seedHeights gives the free vertices that the mesh started with the height of the nearest given one.
func (m *mesh) seedHeights() {
	for seed := range int32(delaunay.Seeds) {
		nearest := math.Inf(1)
		for v := range int32(len(m.nodes)) {
			if d := m.distance(seed, v); m.nodes[v].given && d < nearest {
				nearest, m.nodes[seed].height, m.nodes[seed].membrane = d, m.nodes[v].height, m.nodes[v].height
			}
		}
	}
}
