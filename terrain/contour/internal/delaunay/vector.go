package delaunay

import "math"

// Vector is a point of the unit sphere, or a step between two. It is no array, as those are not kept in registers.
type Vector struct{ X, Y, Z float64 }

// VectorFromArray returns the vector with the coordinates x, y and z.
func VectorFromArray(v [3]float64) Vector { return Vector{v[0], v[1], v[2]} }

// Array returns x, y and z.
func (a Vector) Array() [3]float64 { return [3]float64{a.X, a.Y, a.Z} }

// Add returns a + b.
func (a Vector) Add(b Vector) Vector { return Vector{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a - b.
func (a Vector) Sub(b Vector) Vector { return Vector{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Scale returns a times s.
func (a Vector) Scale(s float64) Vector {
	return Vector{float64(a.X * s), float64(a.Y * s), float64(a.Z * s)}
}

// Dot returns the scalar product.
func (a Vector) Dot(b Vector) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) + float64(a.Z*b.Z) }

// Cross returns the vector product. It is not fused, so swapping a and b changes exactly the sign.
func (a Vector) Cross(b Vector) Vector {
	return Vector{float64(a.Y*b.Z) - float64(a.Z*b.Y), float64(a.Z*b.X) - float64(a.X*b.Z), float64(a.X*b.Y) - float64(a.Y*b.X)}
}

// Length returns the length.
func (a Vector) Length() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a with length 1.
func (a Vector) Unit() Vector { return a.Scale(1 / a.Length()) }

// Tangents returns two unit vectors at right angles to the point a and to each other, with u x v = a.
func (a Vector) Tangents() (u, v Vector) {
	axis := Vector{0, 0, 1}
	if math.Abs(a.Z) > 0.5 {
		axis = Vector{1, 0, 0}
	}
	u = axis.Cross(a).Unit()
	return u, a.Cross(u)
}

// side returns 1 if p lies left of the great circle from a to b, -1 if right, and 0 if rounding could decide.
func side(a, b, p Vector) int {
	edge := b.Sub(a)
	area := a.Sub(p).Cross(b.Sub(p)).Dot(p)
	switch {
	case area*area <= onEdge*onEdge*edge.Dot(edge):
		return 0
	case area > 0:
		return 1
	}
	return -1
}

// inCircle reports whether p is clearly inside the circle through the counterclockwise a, b and c. It works with
// chords from p, so that the rounding of each point's length, which dwarfs the curvature at a few metres, drops out.
func inCircle(a, b, c, p Vector) bool {
	a, b, c = a.Sub(p), b.Sub(p), c.Sub(p)
	x, y, z := a.Dot(a)*b.Cross(c).Dot(p), b.Dot(b)*c.Cross(a).Dot(p), c.Dot(c)*a.Cross(b).Dot(p)
	return x+y+z > 1e-12*(math.Abs(x)+math.Abs(y)+math.Abs(z))
}
