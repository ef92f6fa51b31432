package lod

import (
	"cmp"
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// followLayers acts on the tiles, decoded images and sheets that have come.
func (e *Engine) followLayers() {
	m := &e.over
	if m.stale {
		e.chooseLayers()
	}
	if m.stirred {
		m.stirred, e.drape.changed = false, true
		e.loadImages()
		m.waiting = e.countAwaited()
	}
}

// chooseLayers starts afresh each time, so that what a resting view shows does not depend on its history.
func (e *Engine) chooseLayers() {
	m := &e.over
	m.stale, m.stirred, m.sight, m.wanted = false, true, e.culled, m.wanted[:0]
	// While the ground is coarse, the eye of the last pass may be far above the view's own.
	if e.Frozen() || e.arriving() && (e.waiting > 0 || e.coverChanged) {
		m.sight = e.sight
	}
	m.resting = (e.exact || !e.stirred) && !e.Frozen()
	if len(e.drawn) > 0 {
		focal := e.covered.Lines / (m.sight.TanY + m.sight.TanY)
		if e.pool.images != nil {
			e.chooseImages(focal)
		}
		if e.pool.sheets != nil {
			e.chooseSheets(focal)
		}
	}
	for _, probe := range m.probes {
		if l := probe.layer(); l != nil && !slices.ContainsFunc(m.wanted, func(w layerWant) bool { return w.layer == l && w.cell == probe.cell }) {
			m.wanted = append(m.wanted, layerWant{layer: l, cell: probe.cell})
		}
	}
	slices.SortStableFunc(m.wanted, func(a, b layerWant) int {
		return cmp.Or(a.cell.Level()-b.cell.Level(), cmp.Compare(a.distance, b.distance))
	})
	e.holdLayers()
	m.lost = m.countLost()
}

// quadrantsOf bounds those of a cell. Where the ground has no chunk of its own, n is nil.
func quadrantsOf(cell healpix.Key, n *node, b *bounds) [4]bounds {
	if n != nil && n.source != nil {
		return n.quadrants
	}
	quadrants := [4]bounds{*b, *b, *b, *b}
	for q := range quadrants {
		quadrants[q].chord = 0
	}
	capQuadrants(cell, &quadrants)
	return quadrants
}

// onScreen returns a child that the screen wants, or nil. What has loaded off screen depends on history.
func (n *node) onScreen(q int) *node {
	if n != nil && n.children[q] != nil && n.children[q].wanted && n.children[q].priority != OffScreen {
		return n.children[q]
	}
	return nil
}

func (e *Engine) holdLayers() {
	m := &e.over
	for _, l := range m.layers {
		l.cells = l.cells[:0]
	}
	for _, want := range m.wanted {
		want.layer.cells = append(want.layer.cells, want.cell)
	}
	for _, l := range m.layers {
		l.held = l.tiles.Replace(l.held, l.cells)
		if l.Kind == terrain.FeatureLayer {
			l.tiles.Trim(keptFeatureTiles)
		} else if e.pool.images != nil {
			l.tiles.Trim(e.pool.images.limit / len(m.layers))
		}
	}
	m.entries, m.needed = m.entries[:0], m.needed[:0]
	for _, want := range m.wanted {
		entry := want.layer.tiles.Find(want.cell)
		m.entries = append(m.entries, entry)
		if !want.hidden || !entry.Unknown() || entry.Ticket() != 0 {
			m.needed = append(m.needed, entry)
		}
		if entry.Unknown() {
			e.requests.DueBy(0)
		}
	}
}

func (e *Engine) countAwaited() (count int) {
	for _, entry := range e.over.needed {
		if e.awaits(entry) {
			count++
		}
	}
	for i := range e.sheets.wanted {
		if e.awaitsSheet(&e.sheets.wanted[i]) {
			count++
		}
	}
	return count
}

// awaits reports whether a tile is still to be drawn. One that keeps failing is asked for, but not waited for.
func (e *Engine) awaits(entry *tiles.Entry) bool {
	picture := imageIn(entry)
	return !isLost(entry) && (entry.Unknown() || picture != nil && !e.pool.images.ready(picture))
}

func (e *Engine) askLayers() {
	m := &e.over
	asked := 0
	for _, entry := range m.entries {
		if entry.Ticket() != 0 {
			asked++
		}
	}
	room := layersInFlight
	// A moving camera goes on asking for heights, which must not find the link full.
	if !m.resting && e.waiting > 0 && (e.tilesCame || e.requests.InFlight()-asked > e.waiting/4) {
		room = layersBesideHeights
	}
	limit := min(e.requests.InFlight()-asked+room, MaxInFlight)
	if asked > 0 && e.now-e.tickedAt > standInTime {
		for i, want := range m.wanted {
			if want.hidden && want.cell.Level()%standInLevels == 0 {
				e.askWithin(limit, m.entries[i:i+1], UnderCamera)
			}
		}
	}
	e.askWithin(limit, m.needed, OnScreen)
	// Patience with a tile may have run out since the last round, or begun again.
	m.stale = m.stale || m.lost != m.countLost()
}

func (m *layering) countLost() (count int) {
	for _, entry := range m.entries {
		if isLost(entry) {
			count++
		}
	}
	return count
}

// layersAt returns when followLayers has work, or Never.
func (e *Engine) layersAt() time.Duration {
	if e.over.stale || e.over.stirred {
		return 0
	}
	return Never
}

// LacksLayerTiles reports whether LayerStats may count any as Failed. It is far quicker.
//
// Deprecated: not meant for other programs.
func (e *Engine) LacksLayerTiles() bool { return e.over.lost > 0 }

// LayerStats describes the tiles of one layer that a view wants.
//
// Deprecated: not meant for other programs.
type LayerStats struct {
	Name string
	Kind terrain.LayerKind
	// Waiting are on their way, and Failed could not be fetched or decoded. Resident counts the unwanted ones too.
	Drawn, Waiting, Failed, Resident int
	// Deepest is the level of the finest that is drawn.
	Deepest int
}

// LayerStats has an entry for each layer, lowest first.
//
// Deprecated: not meant for other programs.
func (e *Engine) LayerStats() (all []LayerStats) {
	for _, l := range e.over.layers {
		stats := LayerStats{Name: l.Name, Kind: l.Kind, Resident: l.tiles.Resident()}
		for i, entry := range e.over.entries {
			switch picture := imageIn(entry); {
			case entry.Layer != l.tiles || e.over.wanted[i].hidden:
			case picture != nil && e.pool.images.ready(picture), picture == nil && entry.Content() != nil:
				stats.Drawn, stats.Deepest = stats.Drawn+1, max(stats.Deepest, entry.Cell.Level())
			case e.awaits(entry):
				stats.Waiting++
			case !entry.Absent():
				stats.Failed++
			}
		}
		all = append(all, stats)
	}
	return all
}
