package lod

import (
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/layers"
	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// layersInFlight bounds the requests for the tiles of layers. Each may be as large as ten of heights, so while a
	// moving camera lacks most of its heights there are only layersBesideHeights.
	layersInFlight, layersBesideHeights = 160, 4
	// A resting view that still waits after standInTime has a slow link. The hidden images of every third level then
	// overtake the rest, to stand in for them.
	standInTime, standInLevels = time.Second, 3
	// layerPatience is how often such a tile may fail before the picture counts as final without it.
	layerPatience = 2
	// keptFeatureTiles is the number in a layer above which those not in use are evicted.
	keptFeatureTiles = 48
)

// layer is one of the current version, or of the host's own.
type layer struct {
	terrain.Layer
	tiles *tiles.Layer
	// own has the encoded tiles of one that is the host's.
	own map[healpix.Key][]byte
	// opacity is zero while the layer is hidden.
	opacity float64
	// held has the tiles that the view wants, and cells is room to list them.
	held  tiles.Hold
	cells []healpix.Key
}

// layerWant is a tile that the view wants.
type layerWant struct {
	layer    *layer
	cell     healpix.Key
	distance float64
	// hidden means that finer tiles cover all of it that a resting camera sees, so that it can only stand in for them.
	hidden bool
}

// layering chooses the tiles of a view's layers. They follow the ground that is in sight, and have no say in it.
type layering struct {
	layers  []*layer
	own     []OwnLayer
	opacity func(layer string) float64
	// expected has what ExpectLayer was told.
	expected map[[2]string]terrain.Ranges
	probes   []*FeatureProbe

	// wanted is coarsest first, then nearest first. entries has the same tiles, and needed those of them that are not
	// hidden, or have been asked for.
	wanted          []layerWant
	entries, needed []*tiles.Entry
	// certain counts the images that exist whatever the unknown ones turn out to be, and waiting the tiles and sheets
	// that are not ready to draw. lost counts the tiles that had been given up when they were chosen.
	certain, waiting, lost int
	// sight, resting and focal, in pixels a radian, are what they were chosen for.
	sight   sight
	resting bool
	focal   float64
	// stale asks for a new choice, and stirred for a new look at what is ready.
	stale, stirred bool
	// crowded means that a wanted image found no slot.
	crowded bool
}

// OwnLayer is a layer whose encoded tiles the host has in memory.
//
// Deprecated: not meant for other programs.
type OwnLayer struct {
	terrain.Layer
	Tiles map[healpix.Key][]byte
}

// LayOver puts the host's own layers over the planet's, in place of any earlier ones and of the planet's namesakes.
//
// Deprecated: not meant for other programs.
func (e *Engine) LayOver(own []OwnLayer) {
	e.over.own = own
	e.setLayers()
}

// ShowLayers says how opaque each layer is drawn. One at zero is not loaded. Call it again when the answers change.
// Images are not shown before Pool.KeepImages, nor features before Pool.KeepSheets.
//
// Deprecated: not meant for other programs.
func (e *Engine) ShowLayers(opacity func(layer string) float64) {
	e.over.opacity = opacity
	for _, l := range e.over.layers {
		if next := e.over.opacityOf(l); next != l.opacity {
			l.opacity, e.over.stale, e.drape.changed, e.drape.outgoing = next, true, true, false
		}
	}
}

// opacityOf leaves the host no say over the layers of the look.
func (m *layering) opacityOf(l *layer) float64 {
	switch {
	case layers.IsOfLook(l.Kind):
		return 1
	case m.opacity == nil:
		return 0
	}
	return m.opacity(l.Name)
}

// ExpectLayer says in which tiles a layer will differ, if the next Invalidate gives it a Content. Without that,
// all of them do.
//
// Deprecated: not meant for other programs.
func (e *Engine) ExpectLayer(name, content string, changed terrain.Ranges) {
	if e.over.expected == nil {
		e.over.expected = map[[2]string]terrain.Ranges{}
	}
	e.over.expected[[2]string{name, content}] = changed
}

// LayerOf returns the layer that a want is a tile of, or "" for the heights. Call it right after Wants.
//
// Deprecated: not meant for other programs.
func (e *Engine) LayerOf(want Want) string {
	for _, l := range e.over.layers {
		if entry := l.tiles.Find(want.Key); entry != nil && Ticket(entry.Ticket()) == want.Ticket {
			return l.Name
		}
	}
	return ""
}

// setLayers keeps the tiles that the next layers share with the present ones.
func (e *Engine) setLayers() {
	m := &e.over
	var listed []OwnLayer
	for _, next := range e.planet.Layers {
		replaced := slices.ContainsFunc(m.own, func(own OwnLayer) bool { return own.Name == next.Name })
		if !replaced && layers.Known(next.Kind) {
			listed = append(listed, OwnLayer{Layer: next})
		}
	}
	before := m.layers
	m.layers = nil
	for _, next := range append(listed, m.own...) {
		l := &layer{}
		if i := slices.IndexFunc(before, func(l *layer) bool { return l.Name == next.Name && l.Kind == next.Kind }); i >= 0 {
			l = before[i]
			before = slices.Delete(before, i, i+1)
			e.changeLayer(l, next.Layer)
		} else {
			l.tiles = e.requests.NewLayer()
			l.tiles.Elsewhere = func(entry *tiles.Entry) bool { return e.findElsewhere(l, entry) }
		}
		l.Layer, l.own, l.tiles.MaxLevel = next.Layer, next.Tiles, next.MaxLevel
		l.opacity = m.opacityOf(l)
		m.layers, m.stale = append(m.layers, l), true
	}
	for _, gone := range before {
		e.requests.DropLayer(gone.tiles)
		m.stale, e.drape.outgoing = true, true
	}
	m.expected, m.wanted, e.sheets.wanted = nil, m.wanted[:0], e.sheets.wanted[:0]
	m.entries, m.needed = m.entries[:0], m.needed[:0]
}

func (e *Engine) changeLayer(l *layer, next terrain.Layer) {
	if next.Content == l.Content {
		return
	}
	changed, known := e.over.expected[[2]string{next.Name, next.Content}]
	if !known {
		changed = terrain.AllKeys()
	}
	l.tiles.Invalidate(changed)
	e.drape.outgoing = true
}

// findElsewhere reports whether the host or another engine has a tile, which is then taken, or has already asked for it.
func (e *Engine) findElsewhere(l *layer, entry *tiles.Entry) bool {
	if l.own != nil {
		if data := l.own[entry.Cell]; data == nil || e.deliverLayer(entry, data) != nil {
			entry.MarkAbsent()
			e.over.stale = true
		}
		return true
	}
	for _, peer := range e.pool.engines {
		i := slices.IndexFunc(peer.over.layers, func(other *layer) bool { return other.Content == l.Content })
		if peer == e || i < 0 {
			continue
		}
		switch theirs := peer.over.layers[i].tiles.Find(entry.Cell); {
		case theirs == nil:
		case theirs.Content() != nil:
			e.acceptLayer(entry, theirs.Content())
			return true
		case theirs.Ticket() != 0:
			e.requests.DueBy(e.now + borrowInterval)
			return true
		}
	}
	return false
}

func (e *Engine) acceptLayer(entry *tiles.Entry, content any) {
	switch tile := content.(type) {
	case *image:
		entry.Layer.Store(entry, tile, tile.Children)
	case *features.Tile:
		entry.Layer.Store(entry, tile, tile.Children)
	}
	e.over.stale = true
}

func (e *Engine) deliverLayer(entry *tiles.Entry, data []byte) error {
	if slices.ContainsFunc(e.over.layers, func(l *layer) bool { return l.tiles == entry.Layer && l.Kind == terrain.FeatureLayer }) {
		tile, err := features.Decode(entry.Cell, data)
		if err == nil {
			e.acceptLayer(entry, tile)
		}
		return err
	}
	tile, err := terrain.DecodeImageTile(entry.Cell, data)
	if err == nil {
		e.acceptLayer(entry, &image{ImageTile: tile})
	}
	return err
}
