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
	return layers.Descend(ctx, func(key healpix.Key) (uint8, error) {
		if !layer.HasFace(key.Face()) {
			return 0, nil
		}
		encoded, children, err := layers.ReadNamed(ctx, planet, layer, key)
		switch {
		case errors.Is(err, terrain.ErrAbsent):
			return 0, nil
		case err != nil:
			return 0, err
		}
		return children, visit(key, encoded)
	})
}
