package lod

import (
	"math"

	"github.com/terrella-viewer/terrella/internal/portable"
)

// leewayAngle is in radians.
const leewayAngle = 0.015

// basinMargin is the degrees from which the depth of a basin no longer shows.
const basinMargin = 1

// sight answers what a view can see, and how far away it is. Traversal and culling spend most of their time here, so
// it spells out its vectors: Go keeps an array in memory, and copies it for every call.
type sight struct {
	Frame
	radius, alt float64
	// sea is the height that the surface is raised to, or -Inf on a dry planet and under water.
	sea float64
	// floor is sea, or -Inf near a basin, where some ground is not raised.
	floor float64
	// core is the radius of the solid ball within the lowest basin, and toHorizon the distance to its rim.
	core, toHorizon float64
	// These are the cosines of half the field of view.
	cosX, cosY float64
	// leeway widens the frustum by what the eye may move, in metres, and by a turn of leewayAngle.
	leeway float64
}

func newSight(view View, planet *planet) sight {
	s := sight{Frame: view.Frame(planet.Radius), radius: planet.Radius, alt: view.Alt, sea: planet.seaSeenFrom(view.Alt)}
	s.floor = s.sea
	if planet.look.BasinAt(view.Point(), basinMargin) != nil {
		s.floor = math.Inf(-1)
	}
	s.core = s.radius + min(max(planet.MinHeight, s.floor), s.alt)
	s.toHorizon = s.tangentLength(s.alt)
	s.cosX, s.cosY = 1/math.Sqrt(portable.MulAdd(s.TanX, s.TanX, 1)), 1/math.Sqrt(portable.MulAdd(s.TanY, s.TanY, 1))
	return s
}

func (s *sight) tangentLength(height float64) float64 {
	r := s.radius + height
	return math.Sqrt(larger(float64((r-s.core)*(r+s.core)), 0))
}

// sighting is how a cell's bounds lie to the eye.
type sighting struct {
	// distance is at most that of the nearest ground, and steepness the sine of the angle down to it.
	distance, steepness float64
	beyondHorizon       bool
}

func (s *sight) look(b *bounds) (seen sighting) {
	low, high := larger(b.low, s.floor), larger(b.high, s.sea)
	x, y, z := s.Vertical[0]-b.center[0], s.Vertical[1]-b.center[1], s.Vertical[2]-b.center[2]
	chord := larger(math.Sqrt(float64(x*x)+float64(y*y)+float64(z*z))-b.chord, 0)
	spread := float64(float64(chord*chord) * (s.radius + s.alt))

	nearest := smaller(larger(s.alt, low), high)
	drop := s.alt - nearest
	seen.distance = math.Sqrt(float64(drop*drop) + float64(spread*(s.radius+nearest)))
	if steep := drop - float64(spread*0.5); steep > 0 {
		seen.steepness = steep / seen.distance
	}
	if toTop := float64((s.alt-high)*(s.alt-high)) + float64(spread*(s.radius+high)); toTop > s.toHorizon*s.toHorizon {
		seen.beyondHorizon = math.Sqrt(toTop) > s.toHorizon+s.tangentLength(high)
	}
	return seen
}

// outside returns how far the centre of some bounds is outside the frustum, in their own radii. Over 1 they are out of
// sight, and under -1 wholly in it.
func (s *sight) outside(b *bounds) float64 {
	low, high := larger(b.low, s.floor), larger(b.high, s.sea)
	middle := float64((low + high) * 0.5)
	width, r := float64(b.chord*(s.radius+high)), s.radius+middle
	x, y, z := float64(b.center[0]*r)-s.Eye[0], float64(b.center[1]*r)-s.Eye[1], float64(b.center[2]*r)-s.Eye[2]
	depth := float64(x*s.Forward[0]) + float64(y*s.Forward[1]) + float64(z*s.Forward[2])
	aside := math.Abs(float64(x*s.Right[0])+float64(y*s.Right[1])+float64(z*s.Right[2])) - float64(depth*s.TanX)
	above := math.Abs(float64(x*s.Up[0])+float64(y*s.Up[1])+float64(z*s.Up[2])) - float64(depth*s.TanY)
	beyond, size := larger(aside*s.cosX, above*s.cosY), math.Sqrt(float64(width*width)+float64((high-middle)*(high-middle)))
	if s.leeway > 0 {
		beyond -= s.leeway + float64(leewayAngle*(math.Sqrt(float64(x*x)+float64(y*y)+float64(z*z))+s.leeway))
	}
	return beyond / size
}

// allows reports whether another frame is within the leeway, and so sees nothing that is outside.
func (s *sight) allows(f *Frame) bool {
	// The sum is 1 + 2 cos of the angle between them.
	turn := portable.Dot(f.Forward, s.Forward) + portable.Dot(f.Up, s.Up) + portable.Dot(f.Right, s.Right)
	return f.TanX == s.TanX && f.TanY == s.TanY && turn > 3-leewayAngle*leewayAngle && portable.Distance(f.Eye, s.Eye) < s.leeway
}

// larger and smaller are max and min without the cost of handling NaN.
func larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func smaller(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
