package dyingstar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// pruneTolerance is how many metres a pruned tile may lie from the ground.
	pruneTolerance = 1
	// settledTolerance ends the descent where a planet has no finer data. What the prediction gets wrong there
	// halves with each level, so it adds up to about twice this.
	settledTolerance = 0.4
	// filledLevels is how many of a patch's deepest levels get the tiles that the prediction would miss.
	filledLevels = 2
	// maxExportTiles bounds the tiles that an export looks at.
	maxExportTiles = 40_000_000
	// scouts is the number of random descents that estimate them.
	scouts = 384
)

// errOutOfRange says that a patch does not fit the range of heights that the game gave its planet.
var errOutOfRange = errors.New("a height is out of range")

// resampler makes the game's tiles from any planet. It is safe for concurrent use.
type resampler struct {
	*Export
	predictor enlarger
	readers   chan *terrain.Reader
	// gameScale is nil unless some tiles are still the game's own. keepsScale says that the export uses it too.
	gameScale  *terrain.Exact
	keepsScale bool
}

// resample defines a new pack for a planet, and prunes it.
func (e *Export) resample(ctx context.Context, from terrain.Planet, version terrain.Version, level int) (err error) {
	m := from.Manifest()
	e.definition = definition{shape: shape{res: m.TileRes, maxLevel: level}, name: m.Name, radius: m.Radius}
	e.baseLevel, err = findBaseLevel(ctx, from, level)
	if err != nil {
		return err
	}
	r := &resampler{Export: e, predictor: newPredictor(e.res), readers: make(chan *terrain.Reader, min(e.workers, 8))}
	for range cap(r.readers) {
		r.readers <- terrain.NewReader(from)
	}
	r.gameScale, err = findGameScale(ctx, from)
	if err != nil {
		return err
	}
	e.read = func(ctx context.Context, key healpix.Key) (samples, error) {
		heights, _, err := r.ground(ctx, key)
		return r.round(heights), err
	}
	// Within the game's own range, the tiles that no patch has touched keep their values.
	e.whole, r.keepsScale = r.gameScale == nil || r.gameScale.Whole, r.gameScale != nil
	if r.keepsScale {
		e.offset, e.span = r.gameScale.Offset, spanOf(r.gameScale)
		err = r.chooseTiles(ctx)
	}
	highest := e.offset + e.span
	if !r.keepsScale || errors.Is(err, errOutOfRange) {
		r.keepsScale, e.offset, e.span, highest = false, m.MinHeight, max(m.MaxHeight-m.MinHeight, 1), m.MaxHeight
		err = r.chooseTiles(ctx)
	}
	if err != nil {
		return err
	}
	e.dataVersion = terrain.Hash(fmt.Appendf(nil, "export %s %d %d %v %v", version, level, e.baseLevel, e.offset, e.span))[:gameVersionDigits]
	e.text, err = e.newManifest(highest)
	return err
}

func (r *resampler) chooseTiles(ctx context.Context) error {
	if err := r.checkSize(ctx); err != nil {
		return err
	}
	r.stored = newTileSet(r.shape)
	return inParallel(ctx, healpix.Faces, r.workers, func(ctx context.Context, face int) error {
		return r.prune(ctx, healpix.KeyFromIndex(0, uint64(face)), nil)
	})
}

func (e *Export) newManifest(highest float64) ([]byte, error) {
	keys := e.keys()
	maps.Copy(keys, map[string]any{
		"planet_name": e.name, "radius": e.radius, "format": wholeFormat, "data_version": e.dataVersion,
		"elev_min": e.offset, "elev_max": highest, "height_offset": e.offset, "max_height": e.span,
		"packed": true, "pack_file": "heights.pack", "layout": "n{nside}/face_{face}/f{ipix}.r32",
	})
	if !e.whole {
		keys["format"] = floatFormat
	}
	if e.baseLevel < e.maxLevel {
		keys[baseNsideKey] = 1 << e.baseLevel
	}
	return withJSONKeys([]byte("{}"), keys)
}

// tile returns nil if the planet has no data as fine as the key.
func (r *resampler) tile(ctx context.Context, key healpix.Key) (*terrain.Tile, error) {
	reader := <-r.readers
	defer func() { r.readers <- reader }()
	tile, err := reader.Tile(ctx, key)
	if errors.Is(err, terrain.ErrAbsent) {
		return nil, nil
	}
	return tile, err
}

// ground returns the planet's heights at a tile's samples, and that tile if the planet has it.
func (r *resampler) ground(ctx context.Context, key healpix.Key) (heights []float32, own *terrain.Tile, err error) {
	own, err = r.tile(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	if own != nil {
		return own.Heights, own, nil
	}
	reader := <-r.readers
	defer func() { r.readers <- reader }()
	// Starting at the deepest level with a tile nearby spares each sample the levels between.
	level := key.Level() - 1
	for ; level > 0; level-- {
		if near, err := anyTileAround(ctx, reader, key.Ancestor(level)); err != nil {
			return nil, nil, err
		} else if near {
			break
		}
	}
	heights = make([]float32, r.res*r.res)
	for i := range heights {
		point := key.Point((float64(i%r.res)+0.5)/float64(r.res), (float64(i/r.res)+0.5)/float64(r.res))
		height, err := reader.HeightAtLevel(ctx, point, level)
		if err != nil {
			return nil, nil, err
		}
		heights[i] = float32(height)
	}
	return heights, nil, nil
}

func anyTileAround(ctx context.Context, reader *terrain.Reader, key healpix.Key) (bool, error) {
	for _, near := range neighborhood.Append(nil, key) {
		if _, err := reader.Tile(ctx, near); !errors.Is(err, terrain.ErrAbsent) {
			return err == nil, err
		}
	}
	return false, nil
}

func (r *resampler) round(heights []float32) samples {
	values := make([]float32, len(heights))
	for i, height := range heights {
		value := min(max((float64(height)-r.offset)/r.span, 0), 1)
		if r.whole {
			value = math.Round(value * maxWholeValue)
		}
		values[i] = float32(value)
	}
	return samplesFromValues(values, r.whole)
}

func (r *resampler) inRange(heights []float32) bool {
	low, high := rangeOf(heights)
	slack := r.span / maxWholeValue / 2
	return float64(low) >= r.offset-slack && float64(high) <= r.offset+r.span+slack
}

// decideTile decides on a tile, given what the game has for its parent. It returns what the game will have for the tile,
// or nil if nothing below it needs storing.
//
// Down to the base level that is the exporter's rule. Below it, the rule would store most of the planet only to mend
// its own prediction, whereas the game reads the finest stored ancestor. So there the planet's own tiles are stored.
func (r *resampler) decideTile(ctx context.Context, key healpix.Key, parent []float32) (seen []float32, store bool, err error) {
	level := key.Level()
	if level > r.baseLevel && level <= max(r.baseLevel+1, r.maxLevel-filledLevels) {
		if own, err := r.tile(ctx, key); own == nil {
			return nil, false, err
		}
	}
	heights, own, err := r.ground(ctx, key)
	if err != nil {
		return nil, false, err
	}
	miss := float32(math.Inf(1))
	if parent != nil {
		seen = r.predictor.child(parent, key.Quadrant())
		miss = largestDifference(seen, heights)
	}
	// Storing a tile cannot get it closer than its rounding, which the prediction can double.
	step := float32(r.HeightStep())
	settled := own == nil && miss <= settledTolerance+step/2
	if level > r.baseLevel {
		store = !settled
	} else {
		isGamesOwn := r.gameScale != nil && own != nil && own.Step == 0
		store = isGamesOwn || miss > max(pruneTolerance, step)
	}
	switch {
	case store && r.keepsScale && !r.inRange(heights):
		return nil, false, errOutOfRange
	case level == r.maxLevel || settled && !store:
		return nil, store, nil
	case store:
		g, err := r.decode(key, r.round(heights))
		return g.heights, true, err
	}
	return seen, false, nil
}

func (r *resampler) prune(ctx context.Context, key healpix.Key, parent []float32) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	seen, store, err := r.decideTile(ctx, key, parent)
	if store {
		r.stored.add(key)
	}
	for q := 0; q < 4 && seen != nil && err == nil; q++ {
		err = r.prune(ctx, key.Child(q), seen)
	}
	return err
}

// checkSize refuses an export that would not end.
func (r *resampler) checkSize(ctx context.Context) error {
	if r.denseTiles() <= maxExportTiles {
		return nil
	}
	reached := make([]float64, r.maxLevel+1)
	random := rand.New(rand.NewPCG(1, 2))
	for range scouts {
		leaf := healpix.KeyFromIndex(r.maxLevel, random.Uint64N(healpix.Count(r.maxLevel)))
		var seen []float32
		for level := 0; level == 0 || seen != nil; level++ {
			var err error
			seen, _, err = r.decideTile(ctx, leaf.Ancestor(level), seen)
			if err != nil {
				return err
			}
			reached[level] += float64(healpix.Count(level)) / scouts
		}
	}
	var total float64
	for level, tiles := range reached {
		total += tiles
		if total > maxExportTiles {
			return fmt.Errorf("planet %s would take about %.0f million tiles at level %d, and the limit is %d million: export it with --level %d or less",
				r.name, total/1e6, level, maxExportTiles/1_000_000, level-1)
		}
	}
	return nil
}
