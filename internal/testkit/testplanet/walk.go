package testplanet

import (
	"context"
	"errors"
	"fmt"

	"github.com/terrella-viewer/terrella/internal/layers"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// WalkLayer visits every tile of a layer, each before those below it.
func WalkLayer(ctx context.Context, planet terrain.Planet, name string, visit func(key healpix.Key, encoded []byte) error) error {
	layer, found := planet.Manifest().Layer(name)
	if !found {
		return fmt.Errorf("layer %q: %w", name, terrain.ErrNotFound)
	}
	var keys []healpix.Key
	for face := range healpix.Faces {
		if layer.HasFace(face) {
			keys = append(keys, healpix.KeyFromIndex(0, uint64(face)))
		}
	}
	for ; len(keys) > 0; keys = keys[1:] {
		encoded, children, err := layers.ReadNamed(ctx, planet, layer, keys[0])
		if errors.Is(err, terrain.ErrAbsent) {
			continue
		}
		if err == nil {
			err = visit(keys[0], encoded)
		}
		if err != nil {
			return err
		}
		for q := range 4 {
			if children>>q&1 != 0 {
				keys = append(keys, keys[0].Child(q))
			}
		}
	}
	return nil
}
