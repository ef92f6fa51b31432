package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// WriteSite writes the viewer and one version of a planet into dir, as a file for each route that a viewer reads.
// Any static host can then stand in for a Server. It returns the number of tiles.
func WriteSite(ctx context.Context, dir string, viewer fs.FS, version terrain.Version, planet terrain.Planet) (tiles int, err error) {
	site, err := newSite(viewer)
	if err != nil {
		return 0, err
	}
	manifest := planet.Manifest()
	w := siteWriter{dir: dir, planet: planet, ref: wire.Ref{Planet: manifest.Name, Version: version}}
	w.writeAsset("index.html", site.page)
	w.writeAsset("sw.js", site.worker)
	for name, file := range site.assets {
		w.writeAsset("assets/"+site.build+"/"+name, file)
	}
	w.write(w.ref.Path("floor"))(planet.Floor(ctx))
	if manifest.Look.ColorMap != "" {
		w.write(w.ref.Path("colormap"))(planet.ColorMap(ctx))
	}
	for face := range healpix.Count(0) {
		w.writeTiles(ctx, healpix.KeyFromIndex(0, face))
	}

	// The channel comes last, so that an unfinished site shows nothing.
	channel := terrain.Channel{Name: terrain.DefaultChannel, Planets: map[string]terrain.Version{manifest.Name: version}}
	path, _, _ := strings.Cut(wire.CatalogPath(""), "?")
	w.write(path)(json.Marshal(wire.Catalog{
		Channel: channel, Protocol: wire.Protocol, Build: site.build, Source: "site", Static: true,
		Fingerprint: channel.Fingerprint(), Manifests: map[string]terrain.Manifest{manifest.Name: manifest},
	}))
	return w.tiles, w.err
}

// siteWriter does nothing more after its first error.
type siteWriter struct {
	dir    string
	planet terrain.Planet
	ref    wire.Ref
	tiles  int
	err    error
}

// write returns a function that takes the result of producing a route's body.
func (w *siteWriter) write(route string) func(body []byte, err error) {
	return func(body []byte, err error) {
		path := filepath.Join(w.dir, filepath.FromSlash(route))
		if w.err != nil {
			return
		}
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil {
			err = os.WriteFile(path, body, 0o666)
		}
		if err != nil {
			w.err = fmt.Errorf("writing %s: %w", path, err)
		}
	}
}

// writeAsset puts the compressed forms beside the plain one, where hosts look for them.
func (w *siteWriter) writeAsset(route string, file *asset) {
	w.write(route)(file.plain())
	w.write(route+".gz")(file.gzip, nil)
	if file.brotli != nil {
		w.write(route+".br")(file.brotli, nil)
	}
}

func (w *siteWriter) writeTiles(ctx context.Context, key healpix.Key) {
	var tile *terrain.Tile
	data, err := w.planet.Tile(ctx, key)
	if err == nil {
		tile, err = terrain.DecodeTileHeader(data)
	}
	w.write(w.ref.TilePath(key))(data, cmp.Or(err, ctx.Err()))
	w.tiles++
	for q := 0; q < 4 && w.err == nil; q++ {
		if tile.HasChild(q) {
			w.writeTiles(ctx, key.Child(q))
		}
	}
}
