//go:build linux

package main

import (
	"path/filepath"
	"testing"

	"github.com/terrella-viewer/terrella/internal/sources"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/store"
)

// BenchmarkDrapeAMillionPositions also logs the tiles of each level.
func BenchmarkDrapeAMillionPositions(b *testing.B) {
	program, file := builtTerrella(b), testplanet.WriteLargeMap(b)
	var kept string
	for b.Loop() {
		kept = filepath.Join(b.TempDir(), "store")
		timeProgram(b, program, "generate", "--level", "0", "--store", kept, "--planet", "earth")
		elapsed, peak := timeProgram(b, program, "drape", file, "--store", kept, "--planet", "earth")
		b.ReportMetric(elapsed.Seconds(), "drape-s")
		b.ReportMetric(peak, "peak-MiB")
	}
	if err := logLevels(b, kept); err != nil {
		b.Fatal(err)
	}
}

func logLevels(b *testing.B, dir string) error {
	source, err := store.Open(dir)
	if err != nil {
		return err
	}
	planet, _, err := sources.CurrentPlanet(b.Context(), source, "earth")
	if err != nil {
		return err
	}
	var levels [terrain.MaxLevel + 1]struct{ tiles, bytes, largest int }
	err = testplanet.WalkLayer(b.Context(), planet, "map", func(key healpix.Key, encoded []byte) error {
		l := &levels[key.Level()]
		l.tiles, l.bytes, l.largest = l.tiles+1, l.bytes+len(encoded), max(l.largest, len(encoded))
		return nil
	})
	for level, l := range levels {
		if l.tiles > 0 {
			b.Logf("level %d: %d tiles, %d KiB, the largest %d KiB", level, l.tiles, l.bytes>>10, l.largest>>10)
		}
	}
	return err
}
