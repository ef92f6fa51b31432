package lod

import (
	"github.com/terrella-viewer/terrella/internal/portable"
	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// imagePixelsAbove and imagePixelsAside are the most that a texel covers, seen from above and from the side.
	imagePixelsAbove, imagePixelsAside = 1.0, 1.4
	// imageDetailStep is the factor by which the detail of images drops until they fit their budget.
	imageDetailStep = 0.9
	// Within plantMetres, an image also decides the plants that stand out of sight and cast their shadows into it.
	plantMetres = 1000
)

// overlap says how much of its parent a cell leaves to be seen.
type overlap uint8

const (
	hidesParent overlap = iota
	// showsParent means that the parent is fine enough there.
	showsParent
	// lacksTile means that the parent has to stand in, and may be missing too.
	lacksTile
)

// chooseImages lowers their detail until they fit. As with chunks, only tiles that are certain count, so the order in
// which they came does not matter.
func (e *Engine) chooseImages(focal float64) {
	m := &e.over
	for detail := 1.0; detail > leastDetail; detail *= imageDetailStep {
		m.wanted, m.certain, m.focal = m.wanted[:0], 0, detail*focal
		for _, l := range m.layers {
			for _, face := range e.shown().faces {
				switch {
				case l.Kind == terrain.FeatureLayer || l.opacity == 0 || !l.HasFace(face.key.Face()):
				case l.Kind == terrain.TextureLayer:
					m.wanted, m.certain = append(m.wanted, layerWant{layer: l, cell: face.key}), m.certain+1
				default:
					e.wantImage(l, face.key, face, &face.own, true)
				}
			}
		}
		if m.certain <= e.imageLimit() {
			break
		}
	}
}

// imageLimit leaves some slots for the images that a moving camera still shows, and no longer wants.
func (e *Engine) imageLimit() int { return e.pool.images.limit * 7 / 8 / len(e.pool.engines) }

// wantImage wants a cell's tile if the cell is in sight and the tile's parent too coarse, and then looks below it. Where
// the ground has no chunk of its own, n is nil. Below unknown tiles it guesses that there are more, so that all levels
// are asked for at once. It returns what the cell leaves of its parent.
func (e *Engine) wantImage(l *layer, cell healpix.Key, n *node, b *bounds, certain bool) overlap {
	m := &e.over
	seen := m.sight.look(b)
	switch {
	case seen.beyondHorizon:
		return hidesParent
	case !certain && len(m.wanted) > 4*e.imageLimit() || m.certain > e.imageLimit():
		return showsParent
	case cell.Level() > 0 && !e.needsFinerImage(cell.Level()-1, seen):
		return e.leaveToParent(n, b)
	case cell.Level() > 0 && !m.sight.shows(n, b):
		return hidesParent
	}
	content, residency := l.tiles.Lookup(cell)
	index, counted := len(m.wanted), m.certain
	m.wanted = append(m.wanted, layerWant{layer: l, cell: cell, distance: seen.distance})
	if residency == terrain.Absent {
		return lacksTile // it is held, so that this stays known
	}
	picture, present := content.(*image)
	below := showsParent
	if cell.Level() < l.MaxLevel && (!present || picture.Children != 0) {
		below = e.wantImagesBelow(l, cell, n, b, picture)
	}
	if certain || present || m.certain > counted {
		m.certain++
	}
	m.wanted[index].hidden = below == hidesParent && m.resting && l.Kind == terrain.ImageLayer && cell.Level() > 0 && seen.distance > plantMetres
	if below != hidesParent && isLost(l.tiles.Find(cell)) || below == lacksTile && !present {
		return lacksTile
	}
	return hidesParent
}

// wantImagesBelow returns the most that a cell's quadrants leave of its picture, which is nil while that is unknown.
func (e *Engine) wantImagesBelow(l *layer, cell healpix.Key, n *node, b *bounds, picture *image) (most overlap) {
	quadrants := quadrantsOf(cell, n, b)
	for q := range quadrants {
		if picture == nil || picture.HasChild(q) {
			most = max(most, e.wantImage(l, cell.Child(q), n.onScreen(q), &quadrants[q], picture != nil))
		} else {
			most = max(most, e.leaveToParent(n.onScreen(q), &quadrants[q]))
		}
	}
	return most
}

func (e *Engine) leaveToParent(n *node, b *bounds) overlap {
	if m := &e.over; m.resting && !m.sight.shows(n, b) {
		return hidesParent
	}
	return showsParent
}

// isLost reports whether the picture has to do without a tile. The entry may be nil.
func isLost(entry *tiles.Entry) bool {
	if entry == nil {
		return false
	}
	if picture := imageIn(entry); picture != nil {
		return picture.broken
	}
	return entry.Failures() >= layerPatience
}

func (e *Engine) needsFinerImage(level int, seen sighting) bool {
	const texelsInSpacing = float64(terrain.ImageRes-1) / mesh.Cells
	pixels := portable.Lerp(imagePixelsAside, imagePixelsAbove, seen.steepness)
	return float64(seen.distance*pixels)*texelsInSpacing < e.shown().planet.spacing(level)*e.over.focal
}

// loadImages has the wanted tiles decoded.
func (e *Engine) loadImages() {
	m := &e.over
	m.crowded = false
	for _, entry := range m.entries {
		if picture := imageIn(entry); picture != nil {
			picture.wantedAt = e.now
		}
	}
	for _, entry := range m.entries {
		if picture := imageIn(entry); picture != nil {
			room := e.pool.images.load(picture, e.jumpedAt)
			m.crowded = m.crowded || !room
		}
	}
}

// shows reports whether some ground of a cell is in sight. The bounds of its chunks fit that far better than its own.
func (s *sight) shows(n *node, b *bounds) bool {
	if s.outside(b) > 1 || s.look(b).beyondHorizon {
		return false
	}
	if n == nil || n.source == nil {
		return true
	}
	for q := range n.quadrants {
		if s.shows(n.onScreen(q), &n.quadrants[q]) {
			return true
		}
	}
	return false
}
