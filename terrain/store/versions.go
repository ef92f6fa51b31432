package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/terrain"
)

const minPrefix = 4

// Resolve returns the one stored version that starts with prefix, and its planet. An empty planet means any.
func (s *Store) Resolve(ctx context.Context, planet, prefix string) (string, terrain.Version, error) {
	if len(prefix) < minPrefix {
		return "", "", fmt.Errorf("version %q is too short: give at least its first %d digits", prefix, minPrefix)
	}
	manifests, _, err := s.listPlanetFiles(ctx)
	manifests = slices.DeleteFunc(manifests, func(file planetFile) bool {
		return planet != "" && file.planet != planet || !strings.HasPrefix(string(file.version), strings.ToLower(prefix))
	})
	switch {
	case err != nil:
		return "", "", err
	case len(manifests) > 1:
		return "", "", fmt.Errorf("version %s could be %s or %s: give more digits", prefix, manifests[0].version, manifests[1].version)
	case len(manifests) == 1:
		return manifests[0].planet, manifests[0].version, nil
	case planet != "":
		prefix += " of planet " + planet
	}
	return "", "", fmt.Errorf("version %s: %w: it was never stored here, or gc removed it", prefix, terrain.ErrNotFound)
}

// Size returns the number of tiles in a version, and the bytes of its shards, shared ones included.
func (s *Store) Size(ctx context.Context, planet string, version terrain.Version) (tiles, bytes uint64, err error) {
	p, err := s.planet(ctx, planet, version)
	if err != nil {
		return 0, 0, err
	}
	return p.manifest.Shards.Tiles, p.manifest.Shards.Bytes, nil
}
