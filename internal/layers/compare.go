package layers

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Compare returns the keys in which a layer of two planets differs. It reads every tile of both.
func Compare(ctx context.Context, from, to terrain.Planet, layer string) (terrain.Ranges, error) {
	var keys []healpix.Key
	err := Descend(ctx, func(key healpix.Key) (uint8, error) {
		older, before, err := read(ctx, from, layer, key)
		if err != nil {
			return 0, err
		}
		newer, after, err := read(ctx, to, layer, key)
		if !bytes.Equal(before, after) {
			keys = append(keys, key)
		}
		return older | newer, err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(keys)
	var changed terrain.Ranges
	for _, key := range keys {
		changed = changed.Append(terrain.Range{First: key, Last: key})
	}
	return changed, nil
}

// read returns zeros for an absent tile.
func read(ctx context.Context, planet terrain.Planet, name string, key healpix.Key) (children uint8, encoded []byte, err error) {
	encoded, err = terrain.LayerTile(ctx, planet, name, key)
	if errors.Is(err, terrain.ErrAbsent) {
		return 0, nil, nil
	}
	if err != nil {
		return 0, nil, err
	}
	layer, _ := planet.Manifest().Layer(name)
	children, err = Children(layer.Kind, key, encoded)
	return children, encoded, err
}

// Descend visits the faces, and depth first the children whose bits visit returns.
func Descend(ctx context.Context, visit func(healpix.Key) (children uint8, err error)) error {
	var stack []healpix.Key
	for face := healpix.Faces - 1; face >= 0; face-- {
		stack = append(stack, healpix.KeyFromIndex(0, uint64(face)))
	}
	for len(stack) > 0 && ctx.Err() == nil {
		key := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		children, err := visit(key)
		if err != nil {
			return err
		}
		for q := 3; q >= 0; q-- {
			if children>>q&1 != 0 {
				stack = append(stack, key.Child(q))
			}
		}
	}
	return ctx.Err()
}
