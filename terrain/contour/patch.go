package contour

import (
	"math"

	"github.com/terrella-viewer/terrella/terrain/contour/internal/delaunay"
)

// patch is the cubic over one triangle.
type patch struct {
	inward [3]delaunay.Vector
	// corner has the heights at the corners. toward[i] has three times the control points beside corner i, on the
	// edges to the next corner and to the one before, and middle six times the inner one.
	corner [3]float64
	toward [3][2]float64
	middle float64
}

func (m *mesh) loadPatch(p *patch, triangle int32) {
	t := &m.Triangles[triangle]
	var edges, corners float64
	low, high := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	for i, v := range t.Corners {
		n, at := &m.nodes[v], &m.Points[v]
		p.inward[i], p.corner[i] = m.inward(t, i), float64(n.height)
		after, before := t.Edge(i)
		for side, other := range [2]int32{after, before} {
			to, far := &m.Points[other], &m.nodes[other]
			control := float32(p.corner[i] + n.rise(to.X-at.X, to.Y-at.Y, to.Z-at.Z)/3)
			// This also keeps the edges along a line level.
			if control < n.low && control < far.low {
				control = min(n.low, far.low)
			} else if control > n.high && control > far.high {
				control = max(n.high, far.high)
			}
			p.toward[i][side] = 3 * float64(control)
			edges += float64(control)
		}
		corners, low, high = corners+p.corner[i], min(low, n.low), max(high, n.high)
	}
	p.middle = 6 * min(max(edges/4-corners/6, float64(low)), float64(high))
}

// at returns the height at the weights of the three corners, which add up to 1.
func (p *patch) at(a, b, c float64) float64 {
	return a*a*(p.corner[0]*a+p.toward[0][0]*b+p.toward[0][1]*c) +
		b*b*(p.corner[1]*b+p.toward[1][0]*c+p.toward[1][1]*a) +
		c*c*(p.corner[2]*c+p.toward[2][0]*a+p.toward[2][1]*b) + p.middle*a*b*c
}
