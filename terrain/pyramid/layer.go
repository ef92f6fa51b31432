package pyramid

import (
	"cmp"
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/raster"
)

const (
	// maxFadeLevels bounds how many levels above its own a layer's fade starts.
	maxFadeLevels = 7
	// fadeShare is the most that one sample of the fade's coarsest level spans of a raster's shorter side.
	fadeShare = 1.0 / 6
	// marginSamples is how far from a raster the samples of a level can feel it, in mean spacings. That is five
	// cells, along the long diagonal of the most sheared ones.
	marginSamples = 11
	// ancestorSamples is the further margin above a fade. Averaging moves whole samples of a parent, and the tiles
	// next to those must be present to hold the ground in place.
	ancestorSamples = 3
	// sameResolution is the ratio of sample sizes up to which rasters are joined as equals.
	sameResolution = 1.01
)

// layer is a mosaic of rasters of one resolution.
type layer struct {
	rasters []*raster.Raster
	// level is the coarsest that is as fine as the rasters, and fadeLevel the coarsest that holds their fade.
	level, fadeLevel int
	// nearby lists the rasters that can affect each tile, down to fadeLevel.
	nearby map[healpix.Key][]*raster.Raster
}

// stackLayers returns the layers from the bottom up.
func stackLayers(rasters []*raster.Raster, fadeLevels int) []*layer {
	sorted := slices.SortedFunc(slices.Values(rasters), func(a, b *raster.Raster) int {
		return cmp.Or(cmp.Compare(b.Resolution(), a.Resolution()), compareExtents(a, b))
	})
	var layers []*layer
	for len(sorted) > 0 {
		count := 1
		for count < len(sorted) && sorted[0].Resolution() <= sorted[count].Resolution()*sameResolution {
			count++
		}
		equals := sorted[:count]
		sorted = sorted[count:]
		slices.SortFunc(equals, compareExtents)
		level := 0
		for _, r := range equals {
			level = max(level, levelFor(r))
		}
		// A raster within a larger one is an edit of it, so it goes on top.
		for len(equals) > 0 {
			var outer, inner []*raster.Raster
			for _, r := range equals {
				if slices.ContainsFunc(outer, func(o *raster.Raster) bool { return encloses(o.Bounds, r.Bounds) }) {
					inner = append(inner, r)
				} else {
					outer = append(outer, r)
				}
			}
			layers, equals = append(layers, newLayer(outer, level, fadeLevels)), inner
		}
	}
	return layers
}

// compareExtents puts larger rasters first, and leaves no tie for the order of the arguments to break.
func compareExtents(a, b *raster.Raster) int {
	return cmp.Or(cmp.Compare(area(b.Bounds), area(a.Bounds)), cmp.Compare(a.Bounds.West, b.Bounds.West),
		cmp.Compare(a.Bounds.South, b.Bounds.South), cmp.Compare(a.Name, b.Name))
}

func newLayer(rasters []*raster.Raster, level, fadeLevels int) *layer {
	l := &layer{rasters: rasters, level: level, fadeLevel: level, nearby: map[healpix.Key][]*raster.Raster{}}
	var side float64
	for _, r := range rasters {
		width, height := r.Bounds.Size(degreesPerRadian)
		side = max(side, min(width, height))
	}
	for l.fadeLevel > max(0, level-fadeLevels) && spacingDegrees(l.fadeLevel-1) <= side*fadeShare {
		l.fadeLevel--
	}
	for face := range uint64(healpix.Faces) {
		l.index(healpix.KeyFromIndex(0, face), rasters)
	}
	return l
}

func (l *layer) index(key healpix.Key, candidates []*raster.Raster) {
	margin := marginSamples * spacingDegrees(l.fadeLevel)
	if key.Level() < l.fadeLevel {
		margin += ancestorSamples * spacingDegrees(key.Level())
	}
	found := filter(candidates, func(r *raster.Raster) bool { return r.Bounds.Global() || touches(r, key, margin, 4) })
	if len(found) == 0 {
		return
	}
	l.nearby[key] = found
	if key.Level() < l.fadeLevel {
		for q := range 4 {
			l.index(key.Child(q), found)
		}
	}
}

// around returns the rasters within the margin of marginLevel from a tile.
func (l *layer) around(key healpix.Key, marginLevel int) []*raster.Raster {
	candidates := l.nearby[key.Ancestor(min(key.Level(), l.fadeLevel))]
	if len(candidates) == 0 || key.Level() <= l.fadeLevel || len(candidates) == 1 && candidates[0].Bounds.Global() {
		return candidates
	}
	box := surroundings(key, marginSamples*spacingDegrees(marginLevel))
	return filter(candidates, func(r *raster.Raster) bool { return overlaps(r, box) })
}

// needs reports whether the layer has detail for a tile that its parent lacks.
func (l *layer) needs(key healpix.Key) bool {
	return key.Level() <= l.level && len(l.around(key, key.Level())) > 0
}

// reaches reports whether the layer or its fade can move ground within a tile.
func (l *layer) reaches(key healpix.Key) bool { return len(l.around(key, l.fadeLevel)) > 0 }

func levelFor(r *raster.Raster) int {
	level := 0
	for level < terrain.MaxLevel && spacingDegrees(level) > r.Resolution() {
		level++
	}
	return level
}

// estimateTiles counts the tiles of all levels within a raster, or along it if it is thinner than a tile.
func estimateTiles(r *raster.Raster) float64 {
	level := levelFor(r)
	width, height := r.Bounds.Size(degreesPerRadian)
	return max(area(r.Bounds)*float64(healpix.Count(level)), max(width, height)/spacingDegrees(level)/res) * 4 / 3
}

const degreesPerRadian = 180 / math.Pi

func spacingDegrees(level int) float64 { return terrain.Spacing(degreesPerRadian, level, res) }
