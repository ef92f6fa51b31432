package collision

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// MaxShapes bounds the shapes of a zone or a pin.
const MaxShapes = 16384

// Zone is a part of a planet whose ground stays resident: a Bounds or a Box.
type Zone interface {
	check() error
	// overlaps may err towards true.
	overlaps(cell healpix.Key, planet *terrain.Manifest) bool
}

// Bounds is a Zone in degrees. It crosses the antimeridian when West is greater than East.
type Bounds struct{ West, South, East, North float64 }

// Box is a Zone in world space: the ground in it and below it.
type Box struct{ Min, Max mgl64.Vec3 }

// ParseZone reads a Bounds as "W,S,E,N", or a Box as "X0,Y0,Z0,X1,Y1,Z1".
func ParseZone(text string) (Zone, error) {
	var v []float64
	for field := range strings.SplitSeq(text, ",") {
		value, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			v = nil
			break
		}
		v = append(v, value)
	}
	var zone Zone
	switch len(v) {
	case 4:
		zone = Bounds{v[0], v[1], v[2], v[3]}
	case 6:
		zone = Box{mgl64.Vec3(v[:3]), mgl64.Vec3(v[3:])}
	default:
		return nil, fmt.Errorf("%.80q is not a zone: expected W,S,E,N in degrees, or X0,Y0,Z0,X1,Y1,Z1 in metres from the planet's centre", text)
	}
	if err := zone.check(); err != nil {
		return nil, err
	}
	return zone, nil
}

func (b Bounds) check() error {
	switch {
	case !(-90 <= b.South && b.South <= b.North && b.North <= 90):
		return fmt.Errorf("the zone runs from latitude %g to %g: expected south and then north, from -90 to 90", b.South, b.North)
	case !(math.Abs(b.West) <= 360 && math.Abs(b.East) <= 360):
		return fmt.Errorf("the zone runs from longitude %g to %g: expected west and then east, from -360 to 360", b.West, b.East)
	}
	return nil
}

// overlaps relies on a cell's four corners being its furthest points south, north, east and west.
func (b Bounds) overlaps(cell healpix.Key, _ *terrain.Manifest) bool {
	south, _ := cell.Point(0, 0).LatLon()
	north, _ := cell.Point(1, 1).LatLon()
	_, east := cell.Point(1, 0).LatLon()
	_, west := cell.Point(0, 1).LatLon()
	eastward := func(from, to float64) float64 { return to - from - 360*math.Floor((to-from)/360) }
	const rounding = 1e-9
	return south <= b.North+rounding && north >= b.South-rounding && (b.East-b.West >= 360 ||
		eastward(b.West, west) <= eastward(b.West, b.East) || eastward(west-rounding, b.West) <= eastward(west-rounding, east+rounding))
}

func (b Box) check() error {
	for axis, name := range "xyz" {
		if !(-FarthestOrigin <= b.Min[axis] && b.Min[axis] <= b.Max[axis] && b.Max[axis] <= FarthestOrigin) {
			return fmt.Errorf("the zone runs from %c = %g to %g: expected the lesser first, within %g m of the centre", name, b.Min[axis], b.Max[axis], FarthestOrigin)
		}
	}
	return nil
}

// overlaps looks for a radius, no less than that of the lowest ground, at which the cell reaches the box on all axes.
func (b Box) overlaps(cell healpix.Key, planet *terrain.Manifest) bool {
	centre, chord := capOf(cell)
	low, high := planet.Radius+planet.MinHeight, math.Inf(1)
	require := func(slope, atLeast float64) { // radius * slope >= atLeast
		switch {
		case slope > 0:
			low = max(low, atLeast/slope)
		case slope < 0:
			high = min(high, atLeast/slope)
		case atLeast > 0:
			high = 0
		}
	}
	for axis := range centre {
		require(chord+centre[axis], b.Min[axis])
		require(chord-centre[axis], -b.Max[axis])
	}
	return low <= high
}

// capOf returns the unit vector of a cell's centre, and the greatest distance from there to another of the cell.
func capOf(cell healpix.Key) (centre mgl64.Vec3, chord float64) {
	centre = cell.Center().Vector()
	for corner := range 4 {
		chord = max(chord, centre.Sub(cell.Point(float64(corner&1), float64(corner>>1)).Vector()).Len())
	}
	return centre, chord
}

// cover returns the cells of a level that overlap something, and their neighbours, so that queries hold right up to
// its edge. It reports false when they are more than MaxShapes.
func cover(level int, overlaps func(healpix.Key) bool) (keys []healpix.Key, ok bool) {
	found := 0
	var visit func(cell healpix.Key)
	visit = func(cell healpix.Key) {
		switch {
		case found > MaxShapes || !overlaps(cell):
		case cell.Level() == level:
			keys = neighborhood.Append(keys, cell)
			found++
		default:
			for q := range 4 {
				visit(cell.Child(q))
			}
		}
	}
	for face := range healpix.Faces {
		visit(healpix.KeyFromIndex(0, uint64(face)))
	}
	keys = distinct(keys)
	return keys, len(keys) <= MaxShapes
}

func distinct(keys []healpix.Key) []healpix.Key {
	slices.Sort(keys)
	return slices.Clone(slices.Compact(keys))
}
