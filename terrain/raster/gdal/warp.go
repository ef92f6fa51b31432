package gdal

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terrella-viewer/terrella/terrain/internal/crs"
	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

// lattice is the number of steps across a raster at which its extent in degrees is probed.
const lattice = 64

// warpFile resamples a file as it is.
func (j *job) warpFile(ctx context.Context, d *dataset, place band.Georef) error {
	if d.Bands[0].ColorInterpretation == "Red" {
		return errors.New("it is a projected colour image, which cannot be resampled: decode it to one band of heights first")
	}
	flags, err := j.warpFlags(ctx, d, place.System)
	if err == nil {
		_, err = j.programs.Output(ctx, "", "gdalwarp", slices.Concat(flags, heightFlags(), []string{d.Path, j.output()})...)
	}
	return err
}

// warpRequested resamples the samples that package raster read, and returns their system. GDAL knows only one nodata
// value, and would blend any other void into a pit.
func (j *job) warpRequested(ctx context.Context) (wkt string, err error) {
	grid := j.request.Grid
	wkt, err = j.systemOf(ctx, grid.Georef.System.Text)
	if err != nil {
		return "", err
	}
	system, err := crs.Parse(wkt)
	if err != nil {
		return "", err
	}
	if system.Kind == crs.Unstated {
		return "", errors.New("GDAL does not know its coordinate system: assign one by its EPSG code")
	}
	g := grid.Georef
	d := &dataset{Size: [2]int64{int64(grid.Width), int64(grid.Height)}, GeoTransform: []float64{g.X, g.StepX, g.SkewX, g.Y, g.SkewY, g.StepY}}
	d.CoordinateSystem.WKT = wkt
	flags, err := j.warpFlags(ctx, d, system)
	if err != nil {
		return "", err
	}
	if j.wantsColors() {
		return wkt, j.warpColors(ctx, flags)
	}
	input := filepath.Join(j.dir, "samples.bil")
	err = j.writeGrid(ctx, input)
	if err == nil {
		_, err = j.programs.Output(ctx, "", "gdalwarp", slices.Concat(flags, heightFlags(), []string{"-srcnodata", "nan", input, j.output()})...)
	}
	if err != nil {
		return "", err
	}
	return wkt, os.Remove(input)
}

// systemOf spells out the text of a system, or if there is none, asks GDAL for the file's.
func (j *job) systemOf(ctx context.Context, text string) (string, error) {
	switch {
	case text == "":
		d, err := j.describe(ctx, j.path)
		if err != nil {
			return "", err
		}
		return cmp.Or(d.CoordinateSystem.WKT, `LOCAL_CS["none"]`), nil
	case strings.HasPrefix(strings.ToLower(text), "projection"): // GDAL takes ArcInfo's keywords only from a file
		prj := filepath.Join(j.dir, "system.prj")
		if err := os.WriteFile(prj, []byte(text), 0o600); err != nil {
			return "", err
		}
		return j.spell(ctx, prj)
	case !startsWithKeyword.MatchString(text):
		return "", fmt.Errorf("the coordinate system %.40q is not well-known text", text)
	}
	return j.spell(ctx, text)
}

// startsWithKeyword keeps GDAL from taking a system for an option, a file or an address.
var startsWithKeyword = regexp.MustCompile(`^(?i)(EPSG:\d+$|[A-Z_]+\s*[\[(])`)

// describeGrid writes the header and the world file of raw samples.
func describeGrid(path string, grid *band.Band, layout string) error {
	g, stem := grid.Georef, strings.TrimSuffix(path, filepath.Ext(path))
	x, y := g.At(0.5, 0.5)
	header := fmt.Sprintf("nrows %d\nncols %d\n%s", grid.Height, grid.Width, layout)
	var world strings.Builder
	for _, value := range []float64{g.StepX, g.SkewY, g.SkewX, g.StepY, x, y} {
		fmt.Fprintln(&world, number(value))
	}
	return errors.Join(os.WriteFile(stem+".hdr", []byte(header), 0o600), os.WriteFile(stem+".wld", []byte(world.String()), 0o600))
}

// writeGrid writes the requested samples as floats.
func (j *job) writeGrid(ctx context.Context, path string) (err error) {
	grid := j.request.Grid
	if err := describeGrid(path, grid, "nbits 32\npixeltype float\nbyteorder I\n"); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	rows := band.RowsPerBlock(grid.Width)
	for top := 0; top < grid.Height && ctx.Err() == nil; top += rows {
		samples := make([]float32, min(rows, grid.Height-top)*grid.Width)
		if err := j.request.ReadRows(top, samples); err != nil {
			return err
		}
		if err := binary.Write(file, binary.LittleEndian, samples); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// warpFlags have gdalwarp resample a projected or rotated grid to degrees. They give the extent, because gdalwarp's
// own choice spans the whole planet, coarsely, for a region on the antimeridian.
func (j *job) warpFlags(ctx context.Context, d *dataset, system crs.System) ([]string, error) {
	target := system.InDegrees()
	box, err := j.extent(ctx, d, target)
	if err != nil {
		return nil, err
	}
	width, height := math.Ceil((box.east-box.west)/box.lonStep), math.Ceil((box.north-box.south)/box.latStep)
	place := band.Georef{System: crs.System{Kind: crs.Degrees}}
	place.SetTransform([6]float64{box.west, (box.east - box.west) / width, 0, box.north, 0, (box.south - box.north) / height})
	if err := j.admit(int64(min(width, math.MaxInt32)), int64(min(height, math.MaxInt32)), place); err != nil {
		return nil, fmt.Errorf("in degrees: %w", err)
	}
	return append(outputFlags(), "-s_srs", d.CoordinateSystem.WKT, "-t_srs", target, "-r", "cubic", "-et", "0.01", "-ovr", "NONE", "-novshiftgrid",
		"-multi", "-wo", "NUM_THREADS=ALL_CPUS", "-wo", "XSCALE=1", "-wo", "YSCALE=1",
		"-te", number(box.west), number(box.south), number(box.east), number(box.north), "-ts", number(width), number(height)), nil
}

func heightFlags() []string { return []string{"-ot", "Float32", "-dstnodata", "nan"} }

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// extent is a grid in degrees.
type extent struct{ west, south, east, north, lonStep, latStep float64 }

func (j *job) extent(ctx context.Context, d *dataset, target string) (extent, error) {
	t, width, height := d.GeoTransform, float64(d.Size[0]), float64(d.Size[1])
	var probes [][2]float64
	for i := range (lattice + 1) * (lattice + 1) {
		x, y := float64(i%(lattice+1))/lattice*width, float64(i/(lattice+1))/lattice*height
		probes = append(probes, [2]float64{t[0] + x*t[1] + y*t[2], t[3] + x*t[4] + y*t[5]})
	}
	places, err := j.transform(ctx, d.CoordinateSystem.WKT, target, probes)
	if err != nil {
		return extent{}, err
	}
	box := extent{south: 90, north: -90}
	var lons, steps []float64
	for i, place := range places {
		if math.IsNaN(place[0]) {
			continue
		}
		lons, box.south, box.north = append(lons, math.Remainder(place[0], 360)), min(box.south, place[1]), max(box.north, place[1])
		if i%(lattice+1) > 0 && i > lattice {
			if step := min(arc(place, places[i-1])*lattice/width, arc(place, places[i-lattice-1])*lattice/height); step > 0 {
				steps = append(steps, step)
			}
		}
	}
	if len(steps) == 0 {
		return extent{}, errors.New("it lies outside its own map projection: check its georeference")
	}
	slices.Sort(steps)
	box.latStep = steps[len(steps)/2]
	box.west, box.east = narrowestSpan(lons)
	if len(lons) < len(places) { // the edge of the projection lies somewhere between two probes
		reach := 2 * box.latStep * max(width, height) / lattice
		box = extent{-180, max(-90, box.south-reach), 180, min(90, box.north+reach), 0, box.latStep}
	}
	poles, err := j.transform(ctx, target, d.CoordinateSystem.WKT, [][2]float64{{0, -90}, {0, 90}})
	if err != nil {
		return extent{}, err
	}
	for i, edge := range []*float64{&box.south, &box.north} {
		east, north, area := poles[i][0]-t[0], poles[i][1]-t[3], t[1]*t[5]-t[2]*t[4]
		if x, y := (east*t[5]-north*t[2])/area, (north*t[1]-east*t[4])/area; x > 0 && x < width && y > 0 && y < height {
			*edge, box.west, box.east = float64(180*i-90), -180, 180
		}
	}
	box.lonStep = box.latStep / math.Cos(max(0, box.south, -box.north)*math.Pi/180)
	return box, nil
}

// transform gives NaN for a point that has no image.
func (j *job) transform(ctx context.Context, from, to string, points [][2]float64) ([][2]float64, error) {
	var input strings.Builder
	for _, p := range points {
		fmt.Fprintln(&input, number(p[0]), number(p[1]))
	}
	text, err := j.programs.Output(ctx, input.String(), "gdaltransform", "-s_srs", from, "-t_srs", to, "-output_xy")
	if err != nil {
		return nil, err
	}
	var images [][2]float64
	for line := range strings.Lines(text) {
		var p [2]float64
		if _, err := fmt.Sscan(line, &p[0], &p[1]); err != nil || math.IsInf(p[0]+p[1], 0) {
			p = [2]float64{math.NaN(), math.NaN()}
		}
		images = append(images, p)
	}
	if len(images) != len(points) {
		return nil, fmt.Errorf("gdaltransform answered %d of %d points: check the file's coordinate system", len(images), len(points))
	}
	return images, nil
}

// arc returns the angle between two places, given as longitude and latitude.
func arc(a, b [2]float64) float64 {
	const radians = math.Pi / 180
	north, east := math.Sin((a[1]-b[1])*radians/2), math.Sin((a[0]-b[0])*radians/2)
	return 2 * math.Asin(math.Sqrt(north*north+east*east*math.Cos(a[1]*radians)*math.Cos(b[1]*radians))) / radians
}

// narrowestSpan leaves out the widest gap between longitudes, unless that is no more than the spacing of probes.
func narrowestSpan(lons []float64) (west, east float64) {
	slices.Sort(lons)
	west, east = lons[0], lons[len(lons)-1]
	for i, lon := range lons[1:] {
		if lons[i]+360-lon < east-west {
			west, east = lon, lons[i]+360
		}
	}
	if east-west > 360-2*360/lattice {
		return -180, 180
	}
	return west, east
}
