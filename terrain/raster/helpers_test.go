package raster_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/png"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/terrella-viewer/terrella/terrain/raster"
	"github.com/terrella-viewer/terrella/terrain/raster/gdal"
)

// files maps names to contents.
type files map[string][]byte

func (f files) open(options raster.Options, names ...string) (*raster.Set, error) {
	fsys := fstest.MapFS{}
	for name, data := range f {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	var list []raster.File
	for _, name := range names {
		list = append(list, raster.File{FS: fsys, Name: name})
	}
	return raster.Open(context.Background(), list, options)
}

func (f files) mustOpen(t *testing.T, options raster.Options, names ...string) *raster.Set {
	t.Helper()
	set, err := f.open(options, names...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// openPath opens a file on disk, through GDAL if need be.
func openPath(t *testing.T, path string, options raster.Options) (*raster.Set, error) {
	options.Convert = gdal.Convert
	file := raster.File{FS: os.DirFS(filepath.Dir(path)), Name: filepath.Base(path), Label: path}
	set, err := raster.Open(t.Context(), []raster.File{file}, options)
	if err == nil {
		t.Cleanup(func() { _ = set.Close() })
	}
	return set, err
}

func mustOpenPath(t *testing.T, path string, options raster.Options) *raster.Set {
	t.Helper()
	set, err := openPath(t, path, options)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func samples(t *testing.T, r *raster.Raster) []float32 {
	t.Helper()
	heights := make([]float32, r.Width*r.Height)
	if err := r.Read(0, 0, r.Width, heights); err != nil {
		t.Fatal(err)
	}
	return heights
}

// nearest returns the sample at a place.
func nearest(t *testing.T, r *raster.Raster, lat, lon float64) float64 {
	t.Helper()
	lon += 360 * math.Round(((r.Bounds.West+r.Bounds.East)/2-lon)/360)
	var height [1]float32
	if err := r.Read(int(math.Round(r.Column(lon))), int(math.Round(r.Row(lat))), 1, height[:]); err != nil {
		t.Fatal(err)
	}
	return float64(height[0])
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		t.Fatalf("%s is %v, expected %v", what, got, want)
	}
}

func checkBounds(t *testing.T, r *raster.Raster, west, south, east, north, tolerance float64) {
	t.Helper()
	near(t, "west", r.Bounds.West, west, tolerance)
	near(t, "south", r.Bounds.South, south, tolerance)
	near(t, "east", r.Bounds.East, east, tolerance)
	near(t, "north", r.Bounds.North, north, tolerance)
}

func checkSamples(t *testing.T, r *raster.Raster, tolerance float64, want ...float64) {
	t.Helper()
	got := samples(t, r)
	near(t, "the number of samples", float64(len(got)), float64(len(want)), 0)
	for i := range got {
		near(t, "a sample", float64(got[i]), want[i], tolerance)
	}
}

func checkNote(t *testing.T, set *raster.Set, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(set.Notes, "\n"), words) {
		t.Errorf("no note says %q: %q", words, set.Notes)
	}
}

func checkError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, expected one that says %q", err, words)
	}
}

func pack(order binary.ByteOrder, values any) []byte {
	data, err := binary.Append(nil, order, values)
	if err != nil {
		panic(err)
	}
	return data
}

func pngOf(picture image.Image) []byte {
	var out bytes.Buffer
	if err := png.Encode(&out, picture); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func gray16(width int, values ...uint16) []byte {
	return pngOf(&image.Gray16{Pix: pack(binary.BigEndian, values), Stride: 2 * width, Rect: image.Rect(0, 0, width, len(values)/width)})
}

// tags maps TIFF tags to a []uint32, a []float64 or a string.
type tags map[uint16]any

// degrees places a TIFF's first corner on WGS 84, with further geo keys as pairs.
func degrees(west, north, lonStep, latStep float64, keys ...uint32) tags {
	directory := []uint32{1, 1, 0, 0, 1024, 0, 1, 2, 2048, 0, 1, 4326}
	for pair := range slices.Chunk(keys, 2) {
		directory = append(directory, pair[0], 0, 1, pair[1])
	}
	return tags{33550: []float64{lonStep, latStep, 0}, 33922: []float64{0, 0, 0, west, north, 0}, 34735: directory}
}

// tiffOf writes one uncompressed strip.
func tiffOf[T int16 | uint16 | float32 | float64](width int, values []T, extra ...tags) []byte {
	le := binary.LittleEndian
	format := uint32(3)
	switch any(values).(type) {
	case []uint16:
		format = 1
	case []int16:
		format = 2
	}
	strip := pack(le, values)
	all := tags{256: []uint32{uint32(width)}, 257: []uint32{uint32(len(values) / width)}, 258: []uint32{uint32(8 * len(strip) / len(values))},
		273: []uint32{8}, 279: []uint32{uint32(len(strip))}, 339: []uint32{format}}
	for _, more := range extra {
		maps.Copy(all, more)
	}
	data, entries := append([]byte("II*\x00...."), strip...), le.AppendUint16(nil, uint16(len(all)))
	for _, tag := range slices.Sorted(maps.Keys(all)) {
		var value []byte
		kind, size := 4, 4
		switch v := all[tag].(type) {
		case string:
			value, kind, size = []byte(v+"\x00"), 2, 1
		case []float64:
			value, kind, size = pack(le, v), 12, 8
		default:
			value = pack(le, v)
		}
		entries = le.AppendUint32(le.AppendUint16(le.AppendUint16(entries, tag), uint16(kind)), uint32(len(value)/size))
		if len(value) <= 4 {
			entries = append(entries, append(value, 0, 0, 0)[:4]...)
		} else {
			entries, data = le.AppendUint32(entries, uint32(len(data))), append(data, value...)
		}
	}
	le.PutUint32(data[4:], uint32(len(data)))
	return append(append(data, entries...), 0, 0, 0, 0)
}
