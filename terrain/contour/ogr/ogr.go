// Package ogr reads contours and other features from GeoPackages, Shapefiles, KML and projected GeoJSON, with GDAL's
// command line. It lets GDAL open only local files of those formats. It knows nothing of planets or tiles.
package ogr

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/terrain/contour"
	"github.com/terrella-viewer/terrella/terrain/internal/confined"
	"github.com/terrella-viewer/terrella/terrain/internal/crs"
)

// StyleField is the attribute in which Convert gives the style of a KML feature, in GDAL's notation.
const StyleField = "OGR_STYLE"

// Layer is a layer with geometry in a file.
type Layer struct {
	Name string
	// Radius is that of the body that its coordinate system is for, in metres, or 0 for the Earth or none.
	Radius float64
	// Projected says that its coordinates are not degrees.
	Projected bool
	// WGS84 says that they are in that system, which is also what GDAL assumes for a name in GeoJSON that it does not know.
	//
	// Deprecated: not meant for other programs.
	WGS84 bool
	// Empty says that it has no features.
	Empty bool

	// degrees is the system to convert to. It is empty if the layer names none.
	degrees string
	// system is the layer's own, in well-known text.
	system string
}

// File is a vector file.
type File struct {
	Layers []Layer

	path     string
	programs *confined.Programs
}

// undefined matches what a GeoPackage has in place of no system.
var undefined = regexp.MustCompile(`^[A-Z]+\["Undefined`)

// Open lists the layers of a file. A GeoPackage that holds only rasters has none, nor has a zip file without a Shapefile.
func Open(ctx context.Context, path string) (*File, error) {
	path, err := nameForGDAL(path)
	if err != nil || path == "" {
		return new(File), err
	}
	f := &File{path: path}
	if err := f.findPrograms(ctx); err != nil {
		return nil, err
	}
	summary, err := f.programs.Output(ctx, "", "ogrinfo", "-ro", "-so", "-al", "-nomd", path)
	if err != nil {
		if _, statErr := os.Stat(path); statErr == nil && strings.EqualFold(filepath.Ext(path), ".gpkg") && strings.HasPrefix(summary, "FAILURE") {
			return f, nil
		}
		return nil, err
	}
	for _, text := range strings.Split(strings.ReplaceAll(summary, "\r\n", "\n"), "\nLayer name: ")[1:] {
		if name, rest, _ := strings.Cut(text, "\n"); !strings.Contains(text, "\nGeometry: None\n") {
			f.Layers = append(f.Layers, parseLayer(name, rest))
		}
	}
	return f, nil
}

// nameForGDAL returns nothing for a zip file without a Shapefile.
func nameForGDAL(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil || !strings.EqualFold(filepath.Ext(file), ".zip") {
		return file, err
	}
	archive, err := zip.OpenReader(file)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	var folders []string
	for _, entry := range archive.File {
		if strings.EqualFold(path.Ext(entry.Name), ".shp") && !strings.HasPrefix(path.Base(entry.Name), "._") {
			folders = append(folders, path.Dir(entry.Name))
		}
	}
	switch folders = slices.Compact(folders); len(folders) {
	case 0:
		return "", nil
	case 1:
		return "/vsizip/" + file + path.Clean("/"+folders[0]), nil
	}
	return "", errors.New("it has Shapefiles in several folders: unpack it, and name them")
}

// IsKML reports whether the file is KML or KMZ, whose layers are its folders.
func (f *File) IsKML() bool {
	extension := strings.ToLower(filepath.Ext(f.path))
	return extension == ".kml" || extension == ".kmz"
}

func (f *File) findPrograms(ctx context.Context) (err error) {
	drivers := []string{"GPKG", "ESRI Shapefile", "GeoJSON", "Memory", "MEM"}
	if f.IsKML() {
		drivers = []string{"LIBKML", "KML", "GeoJSON", "Memory", "MEM"}
	}
	f.programs, err = confined.Find(ctx, confined.Options{
		Names: []string{"ogrinfo", "ogr2ogr"}, Drivers: drivers, SkipVariable: "OGR_SKIP", Dangerous: "OGR_VRT",
		Environment: []string{"OGR_GEOJSON_MAX_OBJ_SIZE=0", "LIBKML_RESOLVE_STYLE=yes", "LIBKML_EXTERNAL_STYLE=no"},
		Failure:     "could not read it as a GeoPackage, a Shapefile, KML or GeoJSON", Alternative: ", or save the layer as GeoJSON in EPSG:4326",
	})
	return err
}

func parseLayer(name, summary string) Layer {
	layer := Layer{Name: name, Empty: strings.Contains(summary, "\nFeature Count: 0\n")}
	_, text, _ := strings.Cut(summary, "WKT:\n")
	text, _, _ = strings.Cut(text, "\nData axis")
	system, err := crs.Parse(text)
	if err != nil {
		return layer
	}
	layer.system = text
	if system.Radius == 0 || undefined.MatchString(text) {
		return layer
	}
	layer.WGS84 = strings.HasPrefix(text, `GEOGCRS["WGS 84"`)
	layer.Projected, layer.degrees = system.Kind != crs.Degrees && system.Unit != 0, system.InDegrees()
	if !system.IsEarth() {
		layer.Radius = system.Radius
	}
	return layer
}

// Read is contour.ReadGeoJSON for a layer, converted to degrees.
func (f *File) Read(ctx context.Context, layer Layer, field string) (*contour.Layer, error) {
	return f.ReadWith(ctx, layer, contour.Options{Field: field})
}

// ReadWith is Read with options.
func (f *File) ReadWith(ctx context.Context, layer Layer, options contour.Options) (read *contour.Layer, err error) {
	options.System = layer.system
	err = f.Convert(ctx, layer, func(text io.Reader) (err error) {
		read, err = contour.Read(text, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return read, nil
}

// Convert gives read a layer as GeoJSON in degrees. If GDAL fails, its error stands in place of that of read.
func (f *File) Convert(ctx context.Context, layer Layer, read func(text io.Reader) error) error {
	arguments := []string{"-f", "GeoJSON", "-lco", "COORDINATE_PRECISION=9"}
	if layer.degrees != "" {
		arguments = append(arguments, "-t_srs", layer.degrees)
	} else {
		arguments = append(arguments, "-a_srs", "EPSG:4326") // the reader refuses what is too large for degrees
	}
	arguments = append(arguments, "/vsistdout/", f.path)
	switch {
	case f.IsKML():
		query := fmt.Sprintf(`SELECT *, %s FROM "%s"`, StyleField, strings.ReplaceAll(layer.Name, `"`, `\"`))
		arguments = append(arguments, "-dialect", "OGRSQL", "-sql", query)
	case strings.HasPrefix(layer.Name, "-"):
		return fmt.Errorf("GDAL would take the layer name %q for an option: rename it", layer.Name)
	default:
		arguments = append(arguments, layer.Name)
	}
	var readErr error
	err := f.programs.Run(ctx, "", func(out io.Reader) { readErr = read(out) }, "ogr2ogr", arguments...)
	return cmp.Or(err, readErr)
}
