package dropped

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/terrella-viewer/terrella/internal/preview/defaults"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/pyramid"
	"github.com/terrella-viewer/terrella/terrain/raster"
)

const (
	// maxSamples and maxTiles admit a whole planet of 21,600 x 10,800 samples.
	maxSamples = 1 << 28
	maxTiles   = 300_000
	// readingShare is the part of the progress that goes to reading the files through.
	readingShare = 0.15

	useTheCommand = "open it with the command terrella preview"
)

func build(ctx context.Context, d *drop, given Options, progress func(float64)) (*planet, Result, error) {
	progress = neverBackwards(progress)
	var size int64
	for _, file := range d.files {
		size += file.Size
	}
	d.onRead = func(total int64) { progress(readingShare * min(1, float64(total)/float64(max(1, size)))) }
	set, err := openRasters(ctx, d, given)
	if err != nil {
		return nil, Result{}, err
	}
	defer set.Close()
	manifest, notes := describe(defaults.PlanetName(d.subjects[0]), set)
	for _, name := range d.sidecars {
		if !slices.ContainsFunc(set.Sidecars, func(used raster.File) bool { return used.Name == name }) {
			notes = append(notes, name+": was not used")
		}
	}
	plan, err := pyramid.NewPlan(ctx, set.Rasters, pyramid.Options{Radius: manifest.Radius, SeaLevel: manifest.Look.SeaLevel})
	if err != nil {
		return nil, Result{}, err
	}
	next := newPlanet(manifest)
	if _, err := plan.Run(ctx, next, func(share float64) { progress(readingShare + (1-readingShare)*share) }); err != nil {
		return nil, Result{}, err
	}
	return next, Result{Planet: manifest.Name, Notes: notes, Values: inEffect(set, given)}, next.seal()
}

func openRasters(ctx context.Context, d *drop, given Options) (*raster.Set, error) {
	options, err := given.forRasters()
	if err != nil {
		return nil, err
	}
	options.Admit = func(rasters []*raster.Raster) error { return admit(ctx, rasters) }
	options.Convert = func(_ context.Context, _ raster.File, reason error) (raster.Converted, error) {
		return raster.Converted{}, fmt.Errorf("%w, and a page cannot run GDAL: %s", reason, useTheCommand)
	}
	var files []raster.File
	for _, name := range d.subjects {
		files = append(files, raster.File{FS: d, Name: name})
	}
	return raster.Open(ctx, files, options)
}

// admit refuses what a page should not hold, before any sample is read.
func admit(ctx context.Context, rasters []*raster.Raster) error {
	var samples int64
	for _, r := range rasters {
		if samples += int64(r.Width) * int64(r.Height); samples > maxSamples {
			return fmt.Errorf("%s brings the samples to %d, and the limit in a page is %d: %s", r.Name, samples, maxSamples, useTheCommand)
		}
	}
	plan, err := pyramid.NewPlan(ctx, rasters, pyramid.Options{Radius: terrain.EarthRadius}) // tiles go by angles alone
	if err == nil && plan.Tiles() > maxTiles {
		err = fmt.Errorf("%s needs up to %d tiles, and the limit in a page is %d: %s", rasters[0].Name, plan.Tiles(), maxTiles, useTheCommand)
	}
	return err
}

// describe makes the choices that the import command makes without flags.
func describe(name string, set *raster.Set) (manifest terrain.Manifest, notes []string) {
	manifest = terrain.Manifest{Name: name, Radius: set.Radius, TileRes: terrain.TileRes, Look: terrain.Look{Preset: terrain.PresetFor(set.Radius)}}
	sea := "no sea"
	if manifest.Look.Preset == terrain.EarthLike {
		manifest.Look.SeaLevel, sea = new(0.0), "the sea at 0 m"
	}
	notes = append(slices.Clone(set.Notes), fmt.Sprintf("for a radius of %.0f m the look is %s, with %s", set.Radius, manifest.Look.Preset, sea))
	lowest := math.Inf(1)
	for _, r := range set.Rasters {
		if lowest = min(lowest, r.Min); r.Bounds.Global() {
			return manifest, notes
		}
	}
	if place, regional := defaults.ViewOfRegion(set); regional {
		manifest.Places = []terrain.Place{place}
	}
	return manifest, append(notes, fmt.Sprintf("ground that no file covers is a plain at their lowest height, %.6g m", lowest))
}

func neverBackwards(progress func(float64)) func(float64) {
	var lock sync.Mutex
	var highest float64
	return func(share float64) {
		lock.Lock()
		defer lock.Unlock()
		highest = max(highest, share)
		progress(highest)
	}
}
