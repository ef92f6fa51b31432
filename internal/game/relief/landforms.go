package relief

import (
	"context"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/game/modifiers"
	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// cachedFields bounds the cells whose landforms are kept.
const cachedFields = 2048

func tiledKinds() []modifiers.Kind {
	return []modifiers.Kind{modifiers.Mountains, modifiers.Ridges, modifiers.Volcanoes, modifiers.Rocky, modifiers.Craters}
}

// landforms finds the field of any cell.
type landforms struct {
	globe
	set *modifiers.Set
	// channels are those of the whole planet.
	channels field
	// Below level, cells share the field of their ancestor.
	level  int
	fields *lru.Cache[healpix.Key, field]
}

// openLandforms returns nil for a set that changes no height.
func openLandforms(ctx context.Context, set *modifiers.Set, radius float64) (*landforms, error) {
	l := &landforms{globe: globe{radius: radius}, set: set, level: modifiers.SurveyLevel}
	l.fields, _ = lru.New[healpix.Key, field](cachedFields) // only a size below 1 fails
	lines, err := set.Lines(ctx, modifiers.Linears)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		l.channels = append(l.channels, l.linear(line))
	}
	shapesGround := len(lines) > 0
	for _, kind := range tiledKinds() {
		level, has := set.Deepest(kind)
		l.level, shapesGround = max(l.level, level), shapesGround || has
	}
	if !shapesGround {
		return nil, nil
	}
	// Only a volcano has both a position and a vector, to tell the game's axes by.
	var agreement float64
	err = set.Survey(ctx, modifiers.Volcanoes, 0, func(_ healpix.Key, records modifiers.Records) {
		for _, z := range records.Zones {
			if len(z.Points) > 0 {
				agreement += z.Number("cz") * l.vector(z.Points[0]).Z()
			}
		}
	})
	l.mirrored = agreement < -1e-12
	return l, err
}

// around returns the field of a cell, or of an ancestor. It holds only within that.
func (l *landforms) around(ctx context.Context, cell healpix.Key) (field, error) {
	cell = cell.Ancestor(min(cell.Level(), l.level))
	if all, ok := l.fields.Get(cell); ok {
		return all, nil
	}
	var all field
	for _, kind := range tiledKinds() {
		records, err := l.set.Read(ctx, kind, cell)
		if err != nil {
			return nil, err
		}
		for _, crater := range records.Rounds {
			all = append(all, l.crater(crater))
		}
		for _, z := range records.Zones {
			all = append(all, l.zone(kind, z))
		}
	}
	all = append(all, l.channels.within(features.Bounds(cell), 0)...)
	l.fields.Add(cell, all)
	return all, nil
}

func (g globe) zone(kind modifiers.Kind, z modifiers.Zone) landform {
	switch kind {
	case modifiers.Mountains:
		return g.mountain(z)
	case modifiers.Ridges:
		return g.ridge(z)
	case modifiers.Volcanoes:
		return g.volcano(z)
	}
	return g.rocky(z)
}

// in returns the field of a cell alone.
func (l *landforms) in(ctx context.Context, cell healpix.Key) (field, error) {
	all, err := l.around(ctx, cell)
	return all.within(features.Bounds(cell), 0), err
}

// reach reports whether any lies within some degrees of arc of a cell, which are less than its side.
func (l *landforms) reach(ctx context.Context, cell healpix.Key, margin float64) (bool, error) {
	bounds, seen := features.Bounds(cell), map[healpix.Key]bool{}
	for _, near := range neighborhood.Append(nil, cell) {
		// The margin is for the samples of the level above, so those tiles are asked.
		near = near.Ancestor(min(near.Level()-1, l.level))
		if seen[near] {
			continue
		}
		seen[near] = true
		if all, err := l.around(ctx, near); err != nil || len(all.within(bounds, margin)) > 0 {
			return err == nil, err
		}
	}
	all, err := l.in(ctx, cell)
	return len(all) > 0, err
}

// span bounds what is added in a cell. It also reads finer tiles where the game's coarse ones may lack a landform.
func (l *landforms) span(ctx context.Context, cell healpix.Key) (low, high float64, _ error) {
	cells := modifiers.Cover(cell, 0, modifiers.SurveyLevel)
	if len(cells) > 1 {
		cells = append(cells, cell)
	}
	for _, part := range cells {
		all, err := l.in(ctx, part)
		if err != nil {
			return 0, 0, err
		}
		least, most := all.span(part)
		low, high = math.Min(low, least), math.Max(high, most)
	}
	return low, high, nil
}
