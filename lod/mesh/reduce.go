package mesh

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// reduction is the state of a right-triangulated irregular network. A triangle splits at the middle of its long
// side, and a split forces those of the larger triangles around it, so there are no T-junctions inside a chunk.
//
//	+---+---+    The eight triangles that every chunk starts from.
//	| \ | / |    Their diagonals are the ones its parent would split along.
//	+---+---+
//	| / | \ |
//	+---+---+
type reduction struct {
	split [points]bool
	// vertexOf maps a lattice point to its vertex plus one; the second half is for the feet of skirts.
	vertexOf    [2 * points]uint16
	innerSkirts []uint16
}

// markSplits works from the smallest triangles to the largest.
func (b *Builder) markSplits(tolerance float64) {
	clear(b.split[:])
	limit := tolerance * tolerance
	for s := 1; s < Cells/2; s *= 2 {
		// The middles of the sides of squares that are 2s wide.
		for y := 0; y < Side; y += s {
			along, first := 1, s
			if y&s != 0 {
				along, first = Side, 0
			}
			for x := first; x < Side; x += 2 * s {
				i := y*Side + x
				if !b.split[i] && !b.strays(i, along*s, limit) {
					continue
				}
				b.split[i] = true
				if along == 1 {
					b.force(x, y-s, x, y+s)
				} else {
					b.force(x-s, y, x+s, y)
				}
			}
		}
		// The centres of those squares.
		for y := s; y < Side; y += 2 * s {
			for x := s; x < Side; x += 2 * s {
				i, rise := y*Side+x, s
				if (x^y)&(2*s) != 0 {
					rise = -s
				}
				if b.split[i] || b.strays(i, rise*Side+s, limit) {
					b.split[i] = true
					b.force(x-s, y+rise, x+s, y-rise)
				}
			}
		}
	}
}

// force splits at the two points opposite a long side, where they are inside the chunk.
func (b *Builder) force(x0, y0, x1, y1 int) {
	if x0 >= 0 && y0 >= 0 {
		b.split[y0*Side+x0] = true
	}
	if x1 < Side && y1 < Side {
		b.split[y1*Side+x1] = true
	}
}

// strays reports whether point i is too far from the middle of the points i-reach and i+reach. It measures in
// space, so curvature counts, and both on the ground and on the sea's surface.
func (b *Builder) strays(i, reach int, limit float64) bool {
	mid, from, to := &b.directions[i], &b.directions[i-reach], &b.directions[i+reach]
	exceeds := func(m, f, t float64) bool {
		m, f, t = b.radius+m, (b.radius+f)/2, (b.radius+t)/2
		x, y, z := mid[0]*m-from[0]*f-to[0]*t, mid[1]*m-from[1]*f-to[1]*t, mid[2]*m-from[2]*f-to[2]*t
		return x*x+y*y+z*z > limit
	}
	m, f, t := b.heights[i], b.heights[i-reach], b.heights[i+reach]
	return exceeds(m, f, t) || (m < b.sea || f < b.sea || t < b.sea) && exceeds(b.aboveSea(m), b.aboveSea(f), b.aboveSea(t))
}

func (b *Builder) triangulate() {
	const half, centre = Cells / 2, points / 2
	g := &b.geometry
	middle := b.position(centre)
	g.Origin = mgl64.Vec3{math.Round(middle[0]), math.Round(middle[1]), math.Round(middle[2])}
	g.Vertices, g.Indices, b.innerSkirts = g.Vertices[:0], g.Indices[:0], b.innerSkirts[:0]
	clear(b.vertexOf[:])

	for q := range 4 {
		g.Parts[q], g.Parts[4+q] = len(g.Indices), len(b.innerSkirts)
		first := q>>1*half*Side + q&1*half
		corners := [4]int{first, first + half, first + half*Side + half, first + half*Side}
		turn := (q ^ q>>1) & 1
		b.emit(corners[turn], corners[turn+2], corners[(turn+3)%4])
		b.emit(corners[turn+2], corners[turn], corners[turn+1])
		for side, from := range corners {
			if to := corners[(side+1)%4]; from == centre || to == centre {
				b.innerSkirts = b.appendSkirt(b.innerSkirts, from, to)
			} else {
				g.Indices = b.appendSkirt(g.Indices, from, to)
			}
		}
	}
	for q := range 4 {
		g.Parts[4+q] += len(g.Indices)
	}
	g.Indices = append(g.Indices, b.innerSkirts...)
	g.Parts[8] = len(g.Indices)
}

// splitBetween returns the lattice point halfway between two, if the mesh has a vertex there.
func (b *Builder) splitBetween(from, to int) (mid int, ok bool) {
	// Side is odd, so indexes that differ in x alone or y alone by an odd count have an odd sum.
	mid = (from + to) / 2
	return mid, (from+to)&1 == 0 && (from/Side+to/Side)&1 == 0 && b.split[mid]
}

// emit adds the triangle whose long side runs from a to c, with its right angle at apex.
func (b *Builder) emit(a, c, apex int) {
	if mid, ok := b.splitBetween(a, c); ok {
		b.emit(apex, a, mid)
		b.emit(c, apex, mid)
		return
	}
	b.geometry.Indices = append(b.geometry.Indices, b.vertex(a), b.vertex(c), b.vertex(apex))
}

// appendSkirt hangs an outward-facing wall below an edge that has the ground on its left.
func (b *Builder) appendSkirt(indices []uint16, from, to int) []uint16 {
	if mid, ok := b.splitBetween(from, to); ok {
		return b.appendSkirt(b.appendSkirt(indices, from, mid), mid, to)
	}
	return append(indices, b.vertex(from), b.foot(from), b.vertex(to), b.vertex(to), b.foot(from), b.foot(to))
}

func (b *Builder) vertex(i int) uint16 {
	if b.vertexOf[i] == 0 {
		x, y := i%Side, i/Side
		offset := b.position(i).Sub(b.geometry.Origin)
		b.vertexOf[i] = b.add(Vertex{
			Offset: mgl32.Vec3{float32(offset[0]), float32(offset[1]), float32(offset[2])},
			Height: float32(b.heights[i]), CoarseHeight: float32(b.coarseHeight(x, y)), X: uint8(x), Y: uint8(y),
		})
	}
	return b.vertexOf[i] - 1
}

func (b *Builder) foot(i int) uint16 {
	if b.vertexOf[points+i] == 0 {
		top := b.vertex(i)
		foot := b.geometry.Vertices[top]
		foot.X += Skirt
		b.vertexOf[points+i] = b.add(foot)
	}
	return b.vertexOf[points+i] - 1
}

func (b *Builder) add(v Vertex) (count uint16) {
	b.geometry.Vertices = append(b.geometry.Vertices, v)
	return uint16(len(b.geometry.Vertices))
}

func (b *Builder) position(i int) mgl64.Vec3 { return b.directions[i].Mul(b.radius + b.heights[i]) }

// coarseHeight returns the height of the parent's lattice, which has every second point of this one.
func (b *Builder) coarseHeight(x, y int) float64 {
	at := func(x, y int) float64 {
		return b.height(b.key.Point(float64(x)/Cells, float64(y)/Cells), max(b.key.Level()-1, 0))
	}
	dx, dy := x&1, y&1
	if dx+dy == 0 {
		return at(x, y)
	}
	if dx+dy == 2 && (x^y)&2 != 0 {
		dy = -1
	}
	return (at(x-dx, y-dy) + at(x+dx, y+dy)) / 2
}
