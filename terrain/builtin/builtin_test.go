package builtin

import (
	"io/fs"
	"testing"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func TestTheEarthIsSmallAndCredited(t *testing.T) {
	var size int64
	err := fs.WalkDir(earthFiles, ".", func(_ string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		size += info.Size()
		return err
	})
	source, _ := Open(t.Context())
	channel, _ := source.Channel(t.Context(), "")
	earth, _ := source.Open(t.Context(), "earth", channel.Planets["earth"])
	if err != nil || size > 3e6 || earth.Manifest().Credit == "" {
		t.Errorf("%d bytes, credited to %q, %v", size, earth.Manifest().Credit, err)
	}
}

func TestEveryPlaceIsAboveItsGround(t *testing.T) {
	source, err := Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	channel, _ := source.Channel(t.Context(), "")
	for name, version := range channel.Planets {
		planet, _ := source.Open(t.Context(), name, version)
		for _, place := range planet.Manifest().Places {
			ground, err := terrain.NewReader(planet).Height(t.Context(), healpix.PointFromLatLon(place.Lat, place.Lon))
			if err != nil || place.Alt < ground+50 {
				t.Errorf("%s, %s: the ground is at %v, %v", name, place.Name, ground, err)
			}
		}
	}
}
