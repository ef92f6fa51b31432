package lod

import (
	"cmp"
	"slices"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/features/sheet"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// leastSheetMetres is the side of a cell below which there are no finer sheets.
const leastSheetMetres = 4

// sheeting chooses the cells whose features a view draws. A cell's sheet is built from its parent's tiles.
type sheeting struct {
	built map[healpix.Key]*builtSheet
	// wanted is coarsest first, then nearest first. Those before next have been looked at by buildSheet.
	wanted []sheetWant
	next   int
	// sources and inputs are the memory of one choice.
	sources []featureSource
	inputs  []sheet.Layer
	// choices counts them.
	choices int
}

type sheetWant struct {
	cell     healpix.Key
	distance float64
	// inputs are not final while a tile is pending.
	inputs  []sheet.Layer
	pending bool
	// lackedRoomAt is the store's count of changes when it had no room for the sheet, or zero.
	lackedRoomAt int
	// shown is what the drape is to show, while that is being made.
	shown *builtSheet
}

// featureSource is what a layer has for a cell: its tile, or that of the nearest ancestor that has arrived.
type featureSource struct {
	layer *layer
	tile  *features.Tile
	// deeper means that there may be tiles below.
	deeper, pending bool
}

func (e *Engine) chooseSheets(focal float64) {
	s, m := &e.sheets, &e.over
	clear(s.sources)
	clear(s.inputs)
	s.wanted, s.next, s.sources, s.inputs, m.focal = s.wanted[:0], 0, s.sources[:0], s.inputs[:0], focal
	s.choices++
	for _, face := range e.shown().faces {
		seen, first := m.sight.look(&face.own), len(s.sources)
		for _, l := range m.layers {
			if l.Kind == terrain.FeatureLayer && l.opacity > 0 && l.HasFace(face.key.Face()) && !seen.beyondHorizon {
				s.sources = append(s.sources, featureSource{layer: l, deeper: true})
			}
		}
		if len(s.sources) > first {
			e.wantSheet(face.key, face, &face.own, seen.distance, e.wantFeatures(face.key, seen.distance, s.sources[first:]))
		}
	}
	slices.SortStableFunc(s.wanted, func(a, b sheetWant) int {
		return cmp.Or(a.cell.Level()-b.cell.Level(), cmp.Compare(a.distance, b.distance))
	})
	e.trimSheets()
}

// wantFeatures wants a cell's tiles, given the sources of its parent, and returns its own. Below unknown tiles it
// guesses that there are more, so that all levels are asked for at once.
func (e *Engine) wantFeatures(cell healpix.Key, distance float64, above []featureSource) []featureSource {
	s := &e.sheets
	first := len(s.sources)
	for _, source := range above {
		if !source.deeper {
			s.sources = append(s.sources, source)
			continue
		}
		if source.tile != nil && !source.tile.HasChild(cell.Ancestor(source.tile.Key.Level()+1).Quadrant()) {
			continue
		}
		l := source.layer
		e.over.wanted = append(e.over.wanted, layerWant{layer: l, cell: cell, distance: distance})
		source.deeper = cell.Level() < l.MaxLevel
		switch content, residency := l.tiles.Lookup(cell); residency {
		case terrain.Absent:
			continue
		case terrain.Present:
			source.tile, source.pending = content.(*features.Tile), false
			source.deeper = source.deeper && source.tile.Children != 0
		default:
			entry := l.tiles.Find(cell)
			source.pending = entry == nil || e.awaits(entry)
		}
		s.sources = append(s.sources, source)
	}
	return s.sources[first:]
}

// wantSheet wants a cell's sheet, and those of its children that it would be too coarse for.
func (e *Engine) wantSheet(cell healpix.Key, n *node, b *bounds, distance float64, sources []featureSource) {
	s, m := &e.sheets, &e.over
	want, first, deeper := sheetWant{cell: cell, distance: distance}, len(s.inputs), false
	for _, source := range sources {
		want.pending, deeper = want.pending || source.pending, deeper || source.deeper
		if source.tile != nil {
			s.inputs = append(s.inputs, sheet.Layer{Name: source.layer.Name, Tile: source.tile, Opacity: source.layer.opacity})
		}
	}
	want.inputs = s.inputs[first:]
	s.wanted = append(s.wanted, want)
	built := s.built[cell]
	if built != nil {
		built.wantedIn = s.choices
	}
	side := e.shown().planet.spacing(cell.Level()) * mesh.Cells
	if !deeper && (built == nil || built.plain) || side < leastSheetMetres || distance*sheet.Pixels >= side*m.focal {
		return
	}
	quadrants, descended := quadrantsOf(cell, n, b), cell.Level() == 0
	for q := range quadrants {
		seen := m.sight.look(&quadrants[q])
		if seen.beyondHorizon || seen.distance*sheet.Pixels >= side*m.focal || m.sight.outside(&quadrants[q]) > 1 {
			continue
		}
		if !descended {
			sources, descended = e.wantFeatures(cell, distance, sources), true
		}
		e.wantSheet(cell.Child(q), n.onScreen(q), &quadrants[q], seen.distance, sources)
	}
}

// currentSheet returns the one that is built from just what a want has, or nil.
func (e *Engine) currentSheet(want *sheetWant) *builtSheet {
	built := e.sheets.built[want.cell]
	if built == nil || want.pending || built.radius != e.planet.Radius || !built.look.ChoosesLike(e.planet.look) || !slices.Equal(built.inputs, want.inputs) {
		return nil
	}
	return built
}

func (e *Engine) awaitsSheet(want *sheetWant) bool {
	return e.currentSheet(want) == nil && want.lackedRoomAt != e.pool.sheets.changes
}

// buildSheet reports false when there is none to build.
func (e *Engine) buildSheet() bool {
	s := &e.sheets
	for ; s.next < len(s.wanted); s.next++ {
		want := &s.wanted[s.next]
		if want.pending || !e.awaitsSheet(want) {
			continue
		}
		store := e.pool.sheets
		texels, plain := store.builder.Build(want.cell, e.planet.stated.Radius, e.planet.Radius, e.planet.look, want.inputs)
		rows, fits := store.put(texels)
		if !fits {
			want.lackedRoomAt, e.over.stirred = store.changes, true
			e.counters.BackPressure++
			return true
		}
		if s.built == nil {
			s.built = map[healpix.Key]*builtSheet{}
		}
		store.release(s.built[want.cell])
		s.built[want.cell] = &builtSheet{
			cell: want.cell, rows: rows, inputs: slices.Clone(want.inputs), radius: e.planet.Radius, look: e.planet.look,
			plain: plain, refs: 1, wantedIn: s.choices,
		}
		e.over.stale = true
		return true
	}
	return false
}

// keepShownSheets picks those of the next drape. One that is out of date stays for as long as it has been shown.
func (e *Engine) keepShownSheets() {
	for i := range e.sheets.wanted {
		want := &e.sheets.wanted[i]
		want.shown = e.currentSheet(want)
		if old := e.sheets.built[want.cell]; want.shown == nil && old != nil && !e.drape.outgoing && slices.Contains(e.drape.sheets, old) {
			want.shown = old
		}
		if want.shown != nil {
			want.shown.refs++
		}
	}
}

func (e *Engine) laySheets() {
	d := &e.drape
	for i := range e.sheets.wanted {
		if want := &e.sheets.wanted[i]; want.shown != nil {
			cell := d.reach(want.cell)
			d.Cells[cell].Sheet, d.sheets = want.shown.rows.Start+1, append(d.sheets, want.shown)
		}
		// Rows may have come free.
		lackedRoomAt := e.sheets.wanted[i].lackedRoomAt
		e.over.stale = e.over.stale || lackedRoomAt != 0 && lackedRoomAt != e.pool.sheets.changes
	}
	// A cell comes after its parent.
	for i := range d.Cells {
		for _, child := range d.Cells[i].Children {
			if child != 0 && d.Cells[child].Sheet == 0 {
				d.Cells[child].Sheet = d.Cells[i].Sheet
			}
		}
	}
}
