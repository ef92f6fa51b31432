// Package portable is arithmetic that gives the same bits on every CPU and in the browser. Chunk selection and the
// generator depend on it; it knows nothing of planets.
//
// Some compilers fuse a*b+c into one instruction with one rounding, also inside package math. Wrapping a product
// in float64() forbids that.
package portable

import "math"

// MulAdd returns a*b + c, rounded twice.
func MulAdd(a, b, c float64) float64 { return float64(a*b) + c }

// Lerp returns a at t = 0 and b at t = 1.
func Lerp(a, b, t float64) float64 { return MulAdd(b-a, t, a) }

// Dot returns the scalar product of a and b.
func Dot(a, b [3]float64) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2])
}

// Scale returns a times s.
func Scale(a [3]float64, s float64) [3]float64 {
	return [3]float64{float64(a[0] * s), float64(a[1] * s), float64(a[2] * s)}
}

// Mix returns a*s + b*t.
func Mix(a [3]float64, s float64, b [3]float64, t float64) [3]float64 {
	a, b = Scale(a, s), Scale(b, t)
	return [3]float64{a[0] + b[0], a[1] + b[1], a[2] + b[2]}
}

// Distance returns the length of a - b.
func Distance(a, b [3]float64) float64 {
	d := [3]float64{a[0] - b[0], a[1] - b[1], a[2] - b[2]}
	return math.Sqrt(Dot(d, d))
}

// Sincos returns the sine and cosine of an angle in degrees. Multiples of 90 are exact.
func Sincos(degrees float64) (sin, cos float64) {
	quarter := math.Floor(degrees/90 + 0.5)
	x := float64(MulAdd(quarter, -90, degrees) * (math.Pi / 180))
	q := float64(x * x)

	// Taylor series; within 45 degrees the first omitted term is under 1e-16.
	sin = MulAdd(q, -1.0/1307674368000, 1.0/6227020800)
	sin = MulAdd(q, MulAdd(q, MulAdd(q, sin, -1.0/39916800), 1.0/362880), -1.0/5040)
	sin = float64(x * MulAdd(q, MulAdd(q, MulAdd(q, sin, 1.0/120), -1.0/6), 1))
	cos = MulAdd(q, MulAdd(q, 1.0/20922789888000, -1.0/87178291200), 1.0/479001600)
	cos = MulAdd(q, MulAdd(q, MulAdd(q, cos, -1.0/3628800), 1.0/40320), -1.0/720)
	cos = MulAdd(q, MulAdd(q, MulAdd(q, cos, 1.0/24), -0.5), 1)

	switch int64(quarter) & 3 {
	case 1:
		return cos, -sin
	case 2:
		return -sin, -cos
	case 3:
		return -cos, sin
	}
	return sin, cos
}
