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

	"github.com/terrella-viewer/terrella/terrain/raster"
	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

// Convert is a raster.Options.Convert for files whose Label is their path on this computer. The result lies in a
// temporary directory until it is closed.
func Convert(ctx context.Context, file raster.File, reason error) (raster.Converted, error) {
	commands, err := findCommands(ctx)
	if err != nil {
		return raster.Converted{}, fmt.Errorf("%w, and %w", reason, err)
	}
	path, err := filepath.Abs(file.Label)
	if err != nil {
		return raster.Converted{}, err
	}
	source, err := commands.describe(ctx, withLabel(path))
	if err != nil {
		return raster.Converted{}, err
	}
	if err := source.checkLength(); err != nil {
		return raster.Converted{}, err
	}
	dir, err := os.MkdirTemp("", "terrella-gdal-")
	if err != nil {
		return raster.Converted{}, err
	}
	output := filepath.Join(dir, "converted.tif")
	note, err := commands.convert(ctx, source, output)
	var converted *os.File
	if err == nil {
		converted, err = os.Open(output)
	}
	if err != nil {
		return raster.Converted{}, errors.Join(err, os.RemoveAll(dir))
	}
	result := raster.Converted{File: temporary{converted, dir}, Note: note}
	for _, read := range source.Files {
		if relative, err := filepath.Rel(filepath.Dir(path), read); err == nil && read != path {
			result.Sidecars = append(result.Sidecars, filepath.ToSlash(relative))
		}
	}
	return result, nil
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
		Type                     string
		ColorInterpretation      string
		NoDataValue              any
		ComputedMin, ComputedMax any
	}
}

func (c *commands) describe(ctx context.Context, path string, flags ...string) (*dataset, error) {
	text, err := c.run(ctx, "", "gdalinfo", append(flags, "-json", "-noct", "-norat", path)...)
	if err != nil {
		return nil, fmt.Errorf("%w; it may be damaged, or not of a format that is allowed (VRT and network sources are not)", err)
	}
	d := new(dataset)
	if err := json.Unmarshal([]byte(text), d); err != nil {
		return nil, fmt.Errorf("what gdalinfo said of it: %w", err)
	}
	switch {
	case len(d.Bands) == 0:
		return nil, fmt.Errorf("it holds %d grids, such as %s: extract the heights with gdal_translate",
			len(d.Metadata.Subdatasets)/2, d.Metadata.Subdatasets["SUBDATASET_1_NAME"])
	case d.Bands[0].ColorInterpretation == "Palette":
		return nil, errors.New("it is a colour picture, not heights: export the elevation band itself")
	case d.GCPs != nil && d.GeoTransform == nil:
		return nil, errors.New("it is placed by control points: run gdalwarp on it, with the fit that suits them")
	case slices.ContainsFunc(d.Files, func(name string) bool { return strings.HasPrefix(name, "/vsi") }):
		return nil, errors.New("it refers to data that is not a local file")
	}
	// GDAL reads a .prj beside some formats only.
	if prj := sibling(path, ".prj"); d.CoordinateSystem.WKT == "" && d.GeoTransform != nil && prj != "" {
		wkt, err := c.run(ctx, "", "gdalsrsinfo", "-o", "wkt2", "--single-line", prj)
		if err != nil {
			return nil, err
		}
		d.CoordinateSystem.WKT, d.Files = strings.TrimSpace(wkt), append(d.Files, prj)
	}
	return d, band.CheckSize(d.Size[0], d.Size[1])
}

// outputFlags choose a fast compression, as the file is read once or twice and then deleted.
func outputFlags() []string {
	return strings.Fields("-q -of GTiff -co TILED=YES -co BIGTIFF=YES -co COMPRESS=PACKBITS -co INTERLEAVE=PIXEL")
}

func (c *commands) convert(ctx context.Context, d *dataset, output string) (note string, err error) {
	var georef band.Georef
	wkt := d.CoordinateSystem.WKT
	if len(d.GeoTransform) == 6 && wkt != "" {
		georef.SetTransform([6]float64(d.GeoTransform))
		if err := georef.SetSystem(wkt); err != nil {
			return "", err
		}
	}
	if georef.Rotated || georef.System == band.Projected && !isPlainCylindrical(wkt) {
		return "was reprojected to degrees by GDAL", c.warp(ctx, d, georef.Radius, output)
	}
	flags := outputFlags()
	note = "was read by GDAL, as " + d.Driver
	if d.Bands[0].ColorInterpretation != "Red" {
		flags = append(flags, "-b", "1")
		if len(d.Bands) > 1 {
			note += fmt.Sprintf(", taking the first of its %d bands", len(d.Bands))
		}
	}
	if wkt != "" {
		flags = append(flags, "-a_srs", wkt)
	}
	_, err = c.run(ctx, "", "gdal_translate", append(flags, d.Path, output)...)
	return note, err
}

// isPlainCylindrical picks out the projection that package raster reads without resampling, on a sphere.
func isPlainCylindrical(wkt string) bool {
	return strings.Contains(wkt, `METHOD["Equidistant Cylindrical`) && sphere.MatchString(wkt)
}
