package pyramid

import (
	"math"

	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/raster"
)

// touches reports whether a raster comes within margin degrees of a tile. A tile fills only half of its box, so
// this looks at the boxes of its parts, depth levels down.
func touches(r *raster.Raster, key healpix.Key, margin float64, depth int) bool {
	if !overlaps(r, surroundings(key, margin)) {
		return false
	}
	for q := range 4 {
		if depth == 0 || touches(r, key.Child(q), margin, depth-1) {
			return true
		}
	}
	return false
}

// surroundings returns a box that holds a tile and margin degrees around it.
func surroundings(key healpix.Key, margin float64) raster.Bounds {
	south, _ := key.Point(0, 0).LatLon()
	north, _ := key.Point(1, 1).LatLon()
	box := raster.Bounds{West: -180, South: south - margin, East: 180, North: north + margin}
	if poleward := max(-box.South, box.North); poleward < 90 {
		// Meridians converge, so any corner can be the farthest west or east.
		_, middle := key.Center().LatLon()
		var west, east float64
		for q := range 4 {
			_, lon := key.Point(float64(q&1), float64(q>>1)).LatLon()
			turn := math.Remainder(lon-middle, 360)
			west, east = min(west, turn), max(east, turn)
		}
		margin /= math.Cos(poleward / degreesPerRadian)
		box.West, box.East = middle+west-margin, middle+east+margin
	}
	return box
}

// overlaps counts the half sample by which a raster softens its edges.
func overlaps(r *raster.Raster, box raster.Bounds) bool {
	b := r.Bounds
	rimLon, rimLat := (b.East-b.West)/float64(r.Width), (b.North-b.South)/float64(r.Height)
	return b.South-rimLat <= box.North && b.North+rimLat >= box.South &&
		lonBetween(b, box) <= (b.East-b.West+box.East-box.West)/2+rimLon
}

func filter(rasters []*raster.Raster, keep func(*raster.Raster) bool) (kept []*raster.Raster) {
	for _, r := range rasters {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// lonBetween returns the longitude between the middles of two boxes.
func lonBetween(a, b raster.Bounds) float64 {
	return math.Abs(math.Remainder((a.West+a.East-b.West-b.East)/2, 360))
}

// encloses reports whether inner lies within outer and is clearly smaller.
func encloses(outer, inner raster.Bounds) bool {
	const rounding = 1e-7
	if inner.South < outer.South-rounding || inner.North > outer.North+rounding || area(inner) > 0.99*area(outer) {
		return false
	}
	outerSpan, innerSpan := outer.East-outer.West, inner.East-inner.West
	return outerSpan >= 360-rounding || lonBetween(outer, inner) <= (outerSpan-innerSpan)/2+rounding
}

// area returns the share of the sphere within a box.
func area(b raster.Bounds) float64 {
	sin := func(lat float64) float64 { return math.Sin(min(max(lat, -90), 90) / degreesPerRadian) }
	return min(b.East-b.West, 360) / 360 * (sin(b.North) - sin(b.South)) / 2
}
