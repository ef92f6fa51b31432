package lod

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Camera is a place and a direction, with the units of a link: degrees, and metres from the planet's sphere.
type Camera struct {
	Lat, Lon, Alt  float64
	Heading, Pitch float64
	// Fov is the vertical field of view.
	Fov float64
}

// Point returns the place under the camera.
func (c Camera) Point() healpix.Point { return healpix.PointFromLatLon(c.Lat, c.Lon) }

// Axes returns the unit vectors east, north and up at the camera.
func (c Camera) Axes() (east, north, up mgl64.Vec3) {
	sinLat, cosLat := portable.Sincos(c.Lat)
	sinLon, cosLon := portable.Sincos(c.Lon)
	outward, axis := mgl64.Vec3{cosLon, sinLon, 0}, mgl64.Vec3{0, 0, 1}
	return mgl64.Vec3{-sinLon, cosLon, 0}, portable.Mix(outward, -sinLat, axis, cosLat), portable.Mix(outward, cosLat, axis, sinLat)
}

// View is a camera and everything else that decides what it is shown.
type View struct {
	Camera
	// Aspect is the viewport's width over its height.
	Aspect float64
	// Lines is the height in pixels that detail is chosen for.
	Lines float64
}

// Frame is a View placed in the planet's space.
type Frame struct {
	Eye                mgl64.Vec3
	Right, Up, Forward mgl64.Vec3
	// Vertical is the unit vector from the planet's centre to the eye.
	Vertical mgl64.Vec3
	// TanX and TanY are the tangents of half the field of view.
	TanX, TanY float64
}

// Frame places the view on a planet, with the same bits on every platform.
func (v View) Frame(radius float64) Frame {
	east, north, up := v.Axes()
	sinHeading, cosHeading := portable.Sincos(v.Heading)
	sinPitch, cosPitch := portable.Sincos(v.Pitch)
	sinFov, cosFov := portable.Sincos(v.Fov / 2)
	ahead := portable.Mix(north, cosHeading, east, sinHeading)
	return Frame{
		Eye: portable.Scale(up, radius+v.Alt), Vertical: up,
		Right:   portable.Mix(east, cosHeading, north, -sinHeading),
		Up:      portable.Mix(up, cosPitch, ahead, -sinPitch),
		Forward: portable.Mix(ahead, cosPitch, up, sinPitch),
		TanX:    sinFov / cosFov * v.Aspect, TanY: sinFov / cosFov,
	}
}

// Ray returns the unit direction through a point of the viewport, from (-1, -1) at its lower left to (1, 1).
func (f *Frame) Ray(x, y float64) mgl64.Vec3 {
	return f.Forward.Add(f.Right.Mul(x * f.TanX)).Add(f.Up.Mul(y * f.TanY)).Normalize()
}

// Project returns where a point lies in the viewport, or false when it is behind the eye.
func (f *Frame) Project(point mgl64.Vec3) (x, y float64, ok bool) {
	to := point.Sub(f.Eye)
	depth := portable.Dot(to, f.Forward)
	return portable.Dot(to, f.Right) / (depth * f.TanX), portable.Dot(to, f.Up) / (depth * f.TanY), depth > 0
}

// sight answers what a view can see, and how far away it is.
type sight struct {
	Frame
	radius, alt float64
	// sea is the height that the surface is raised to, or -Inf on a dry planet and under water.
	sea float64
	// core is the radius of the solid ball within the lowest basin, and toHorizon the distance to its rim.
	core, toHorizon  float64
	secantX, secantY float64
}

func newSight(view View, planet *planet) sight {
	s := sight{Frame: view.Frame(planet.Radius), radius: planet.Radius, alt: view.Alt, sea: planet.seaSeenFrom(view.Alt)}
	s.core = s.radius + min(max(planet.MinHeight, s.sea), s.alt)
	s.toHorizon = s.tangentLength(s.alt)
	s.secantX, s.secantY = math.Sqrt(portable.MulAdd(s.TanX, s.TanX, 1)), math.Sqrt(portable.MulAdd(s.TanY, s.TanY, 1))
	return s
}

func (s *sight) tangentLength(height float64) float64 {
	r := s.radius + height
	return math.Sqrt(positive(float64((r - s.core) * (r + s.core))))
}

// sighting is how a cell's bounds lie to the eye.
type sighting struct {
	// distance is at most that of the nearest ground, and steepness the sine of the angle down to it.
	distance, steepness float64
	beyondHorizon       bool
	// outside is how far the bounds' centre is outside the frustum, in their own radii: over 1 is out of sight.
	outside float64
}

func (s sighting) visible() bool { return !s.beyondHorizon && s.outside <= 1 }

func (s *sight) look(b *bounds) (seen sighting) {
	low, high := b.low, b.high
	if low < s.sea {
		low, high = s.sea, s.sea+positive(high-s.sea)
	}
	nearest := high - positive(high-s.alt) + positive(low-s.alt)
	chord := positive(portable.Distance(s.Vertical, b.center) - b.chord)
	spread := float64(float64(chord*chord) * (s.radius + s.alt))
	distanceTo := func(height float64) float64 {
		return math.Sqrt(portable.MulAdd(s.alt-height, s.alt-height, float64(spread*(s.radius+height))))
	}
	seen.distance = distanceTo(nearest)
	seen.beyondHorizon = distanceTo(high) > s.toHorizon+s.tangentLength(high)
	if seen.distance > 0 {
		seen.steepness = positive(s.alt-nearest-float64(spread*0.5)) / seen.distance
	}

	middle := float64((low + high) * 0.5)
	width := float64(b.chord * (s.radius + high))
	size := math.Sqrt(portable.MulAdd(width, width, float64((high-middle)*(high-middle))))
	to := portable.Mix(b.center, s.radius+middle, s.Eye, -1)
	depth := portable.Dot(to, s.Forward)
	x := portable.MulAdd(depth, -s.TanX, math.Abs(portable.Dot(to, s.Right))) / s.secantX
	y := portable.MulAdd(depth, -s.TanY, math.Abs(portable.Dot(to, s.Up))) / s.secantY
	seen.outside = (x + positive(y-x)) / size
	return seen
}

// positive is max(v, 0) without the cost of handling NaN.
func positive(v float64) float64 {
	if v > 0 {
		return v
	}
	return 0
}
