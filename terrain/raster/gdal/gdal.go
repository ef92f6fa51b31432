// Package gdal converts the elevation files that package raster does not read, with GDAL's command line. It lets
// GDAL open only local files of listed formats. It knows nothing of planets or tiles.
package gdal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/terrain/internal/confined"
	"github.com/terrella-viewer/terrella/terrain/internal/crs"
	"github.com/terrella-viewer/terrella/terrain/raster"
	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

// Convert is a raster.Options.Convert for files whose Label is their path on this computer. The result lies in a
// temporary directory until it is closed.
func Convert(ctx context.Context, file raster.File, reason error) (raster.Converted, error) {
	request, _ := errors.AsType[*band.Request](reason)
	programs, err := findPrograms(ctx, request != nil && request.Colors)
	if err != nil {
		return raster.Converted{}, fmt.Errorf("%w, and %w", reason, err)
	}
	path, err := filepath.Abs(file.Label)
	if err != nil {
		return raster.Converted{}, err
	}
	dir, err := os.MkdirTemp("", "terrella-gdal-")
	if err != nil {
		return raster.Converted{}, err
	}
	j := &job{programs: programs, path: path, dir: dir, request: request}
	result, err := j.convert(ctx)
	var output *os.File
	if err == nil {
		output, err = os.Open(j.output())
	}
	if err != nil {
		return raster.Converted{}, errors.Join(err, os.RemoveAll(dir))
	}
	result.File = temporary{output, dir}
	return result, nil
}

// job is the conversion of one file.
type job struct {
	programs  *confined.Programs
	path, dir string
	// request is nil if the caller is not package raster, which then gets degrees in one step.
	request *band.Request
}

func (j *job) wantsColors() bool { return j.request != nil && j.request.Colors }

func (j *job) output() string { return filepath.Join(j.dir, "converted.tif") }

func (j *job) admit(width, height int64, place band.Georef) error {
	if err := band.CheckSize(width, height); err != nil || j.request == nil {
		return err
	}
	return j.request.Admit(int(width), int(height), place)
}

func (j *job) convert(ctx context.Context) (result raster.Converted, err error) {
	const reprojected = "was reprojected to degrees by GDAL"
	if j.request != nil && j.request.Grid != nil {
		result.Note = reprojected
		result.System, err = j.warpRequested(ctx)
		return result, err
	}
	d, err := j.describe(ctx, withLabel(j.path))
	if err != nil {
		return result, err
	}
	if err := d.checkLength(); err != nil {
		return result, err
	}
	for _, read := range d.Files {
		if relative, err := filepath.Rel(filepath.Dir(j.path), read); err == nil && read != j.path {
			result.Sidecars = append(result.Sidecars, filepath.ToSlash(relative))
		}
	}
	place, err := d.georef()
	if err != nil {
		return result, err
	}
	if err := j.admit(d.Size[0], d.Size[1], place); err != nil {
		return result, err
	}
	kind := place.System.Kind
	if j.request == nil && kind != crs.Unstated && (place.Rotated || kind != crs.Degrees && kind != crs.Cylindrical) {
		result.Note = reprojected
		return result, j.warpFile(ctx, d, place)
	}
	result.System = d.CoordinateSystem.WKT
	translate := j.translate
	if j.wantsColors() {
		translate = j.translateColors
	}
	result.Note, err = translate(ctx, d)
	return result, err
}

type temporary struct {
	*os.File
	dir string
}

func (t temporary) Close() error { return errors.Join(t.File.Close(), os.RemoveAll(t.dir)) }

// withLabel returns the detached label of a PDS image, which is what GDAL opens, or else the path itself.
func withLabel(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".img") {
		if label := sibling(path, ".lbl"); label != "" {
			return label
		}
	}
	return path
}

// sibling returns the file with another extension, in either case, or "".
func sibling(path, extension string) string {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	for _, name := range []string{stem + extension, stem + strings.ToUpper(extension)} {
		if _, err := os.Stat(name); err == nil {
			return name
		}
	}
	return ""
}

// dataset is what gdalinfo says of a file.
type dataset struct {
	Path             string `json:"description"`
	Driver           string `json:"driverShortName"`
	Files            []string
	Size             [2]int64
	CoordinateSystem struct{ WKT string }
	GeoTransform     []float64
	GCPs             *struct{}
	Metadata         struct {
		Subdatasets map[string]string
	}
	Bands []struct {
		Block               [2]int64
		Type                string
		ColorInterpretation string
	}
}

func (j *job) describe(ctx context.Context, path string) (*dataset, error) {
	text, err := j.programs.Output(ctx, "", "gdalinfo", "-json", "-noct", "-norat", path)
	if err != nil {
		return nil, fmt.Errorf("GDAL could not open it, with VRT and network sources turned off: %w", err)
	}
	d := new(dataset)
	if err := json.Unmarshal([]byte(text), d); err != nil {
		return nil, fmt.Errorf("what gdalinfo said of it: %w", err)
	}
	switch {
	case len(d.Bands) == 0:
		return nil, fmt.Errorf("it holds %d grids, such as %s: extract the heights with gdal_translate",
			len(d.Metadata.Subdatasets)/2, d.Metadata.Subdatasets["SUBDATASET_1_NAME"])
	case d.Bands[0].ColorInterpretation == "Palette" && !j.wantsColors():
		return nil, errors.New("it is a colour picture, not heights: export the elevation band itself")
	case d.GCPs != nil && d.GeoTransform == nil:
		return nil, band.ErrControlPoints
	case d.Bands[0].Block[0]*d.Bands[0].Block[1] > band.MaxBlockSamples:
		return nil, fmt.Errorf("it is stored in blocks of %d x %d samples, and the limit is %d a block: save it as a tiled GeoTIFF",
			d.Bands[0].Block[0], d.Bands[0].Block[1], band.MaxBlockSamples)
	case slices.ContainsFunc(d.Files, func(name string) bool { return strings.HasPrefix(name, "/vsi") }):
		return nil, errors.New("it refers to data that is not a local file")
	}
	// GDAL reads a .prj beside some formats only.
	if prj := sibling(path, ".prj"); d.CoordinateSystem.WKT == "" && d.GeoTransform != nil && prj != "" {
		wkt, err := j.spell(ctx, prj)
		if err != nil {
			return nil, err
		}
		d.CoordinateSystem.WKT, d.Files = wkt, append(d.Files, prj)
	}
	return d, nil
}

// spell returns a coordinate system in full, from its code, its well-known text or a .prj file.
func (j *job) spell(ctx context.Context, system string) (string, error) {
	wkt, err := j.programs.Output(ctx, "", "gdalsrsinfo", "-o", "wkt2", "--single-line", system)
	return strings.TrimSpace(wkt), err
}

func (d *dataset) georef() (place band.Georef, err error) {
	if len(d.GeoTransform) == 6 {
		place.SetTransform([6]float64(d.GeoTransform))
	}
	if place.Known && d.CoordinateSystem.WKT != "" {
		err = place.SetSystem(d.CoordinateSystem.WKT)
	}
	return place, err
}

// outputFlags choose a fast compression, as the file is read once or twice and then deleted.
func outputFlags() []string {
	return strings.Fields("-q -of GTiff -co TILED=YES -co BIGTIFF=YES -co COMPRESS=PACKBITS -co INTERLEAVE=PIXEL")
}

// translate rewrites a file as a GeoTIFF, in its own coordinate system.
func (j *job) translate(ctx context.Context, d *dataset) (note string, err error) {
	flags := outputFlags()
	note = "was read by GDAL, as " + d.Driver
	if d.Bands[0].ColorInterpretation != "Red" {
		flags = append(flags, "-b", "1")
		if len(d.Bands) > 1 {
			note += fmt.Sprintf(", taking the first of its %d bands", len(d.Bands))
		}
	}
	if wkt := d.CoordinateSystem.WKT; wkt != "" {
		flags = append(flags, "-a_srs", wkt)
	}
	_, err = j.programs.Output(ctx, "", "gdal_translate", append(flags, d.Path, j.output())...)
	return note, err
}
