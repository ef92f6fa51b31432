package collision

import (
	"cmp"
	"fmt"

	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Regime says what decides which shapes are attached. A Ground has one at a time.
type Regime string

// The regimes.
const (
	// ZoneRegime keeps the shapes of a zone and no others. It needs a level no finer than the data's.
	ZoneRegime Regime = "zone"
	// PinRegime keeps the shapes that bodies and pins are near.
	PinRegime Regime = "pins"
)

// layout is what the options come to on one version of a planet.
type layout struct {
	regime Regime
	level  int
	// zone has the zone's cells. In the pin regime they are those of the data's level, and only their tiles are kept.
	zone []healpix.Key
}

func checkLevel(level int) error {
	if level < 0 || level > terrain.MaxLevel {
		return fmt.Errorf("the collision level is %d: expected 1 to %d, or 0 to have it chosen", level, terrain.MaxLevel)
	}
	return nil
}

func newLayout(planet terrain.Manifest, zone Zone, level int) (layout, error) {
	if err := cmp.Or(planet.Validate(), checkLevel(level)); err != nil {
		return layout{}, err
	}
	if zone == nil {
		return layout{regime: PinRegime, level: cmp.Or(level, min(lod.FinestChunkLevel(planet), terrain.MaxLevel))}, nil
	}
	if err := zone.check(); err != nil {
		return layout{}, err
	}
	for at := min(cmp.Or(level, planet.MaxLevel), planet.MaxLevel); ; at-- {
		keys, fits := cover(at, func(cell healpix.Key) bool { return zone.overlaps(cell, &planet) })
		switch {
		case len(keys) == 0:
			return layout{}, fmt.Errorf("the zone lies below all the ground of %s: a box is in metres from the centre, and the radius is %g m", planet.Name, planet.Radius)
		case fits && level > planet.MaxLevel:
			return layout{PinRegime, level, keys}, nil
		case fits:
			return layout{ZoneRegime, at, keys}, nil
		case at == level:
			return layout{}, fmt.Errorf("the zone has more than %d shapes at level %d: make it smaller, or choose a coarser level", MaxShapes, level)
		}
	}
}
