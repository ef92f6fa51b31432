package healpix

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/terrella-viewer/terrella/internal/portable"
)

// rows reads answers computed with healpy 1.16.1.
func rows(t *testing.T, name string) [][]string {
	file, err := os.Open("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 100 {
		t.Fatalf("%d rows, %v", len(records), err)
	}
	return records[1:]
}

func integer(s string) int    { v, _ := strconv.Atoi(s); return v }
func number(s string) float64 { v, _ := strconv.ParseFloat(s, 64); return v }

func TestPointsFallInTheCellsHealpyNames(t *testing.T) {
	for _, row := range rows(t, "healpix_points.csv") {
		got := PointFromLatLon(number(row[1]), number(row[2])).Key(integer(row[0]))
		if got.Index() != uint64(integer(row[3])) {
			t.Errorf("%v: got %v", row, got)
		}
	}
}

func TestCellsAgreeWithHealpy(t *testing.T) {
	for _, row := range rows(t, "healpix_cells.csv") {
		level := integer(row[0])
		key := KeyFromIndex(level, uint64(integer(row[1])))
		x, y := key.XY()
		if key.Level() != level || key.Face() != integer(row[2]) || x != integer(row[3]) || y != integer(row[4]) ||
			KeyFromXY(level, key.Face(), x, y) != key {
			t.Errorf("%v: face %d, x %d, y %d", row, key.Face(), x, y)
		}
		lat, lon := key.Center().LatLon()
		if math.Abs(lat-number(row[5])) > 1e-9 || math.Abs(math.Remainder(lon-number(row[6]), 360)) > 1e-9 {
			t.Errorf("%v: centre %v, %v", row, lat, lon)
		}
		for i, got := range key.Neighbors() {
			var want Key
			if index := integer(row[7+i]); index >= 0 {
				want = KeyFromIndex(level, uint64(index))
			}
			if got != want {
				t.Errorf("%v: neighbour %d is %v, want %v", key, i, got, want)
			}
		}
	}
}

func anyPoint(t *rapid.T) Point {
	coordinate := rapid.OneOf(rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 0.5, 1}))
	return Point{rapid.IntRange(0, 11).Draw(t, "face"), coordinate.Draw(t, "x"), coordinate.Draw(t, "y")}
}

func TestProjectionRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyPoint(t)
		for _, back := range []Point{PointFromVector(p.Vector()), PointFromLatLon(p.LatLon())} {
			if d := portable.Distance(back.Vector(), p.Vector()); d > 1e-13 {
				t.Fatalf("%v came back as %v, %g away", p, back, d)
			}
		}
	})
}

func TestNeighborsAreMutualAndAncestorsContain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, level := anyPoint(t), rapid.IntRange(1, MaxLevel).Draw(t, "level")
		key := p.Key(level)
		if !key.Valid() || key.Parent() != p.Key(level-1) || !p.Key(0).Contains(key) || key.Contains(key.Parent()) {
			t.Fatalf("%v does not nest", key)
		}
		for _, other := range key.Neighbors() {
			if other == 0 {
				continue
			}
			if back := other.Neighbors(); !slices.Contains(back[:], key) {
				t.Fatalf("%v is next to %v but not the reverse", other, key)
			}
		}
	})
}

func TestEastKeepsTheLatitudeAndReturns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := PointFromLatLon(rapid.Float64Range(-89, 89).Draw(t, "lat"), rapid.Float64Range(-180, 180).Draw(t, "lon"))
		d := rapid.Float64Range(-0.5, 0.5).Draw(t, "d")
		moved := p.East(d)
		if math.Abs(moved.Vector()[2]-p.Vector()[2]) > 1e-12 || portable.Distance(moved.East(-d).Vector(), p.Vector()) > 1e-11 {
			t.Fatalf("%v moved %g east to %v", p, d, moved)
		}
	})
}
