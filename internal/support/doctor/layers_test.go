package doctor_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/terrella-viewer/terrella/internal/support/doctor"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/server"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/store"
)

func TestADamagedLayer(t *testing.T) {
	c, image := newClinic(t), testplanet.New(1, 8).Draped(1)
	c.publish(func(draft *store.Draft, m *terrain.Manifest) {
		m.Layers = []terrain.Layer{{Name: testplanet.Layer, Kind: terrain.ImageLayer}}
		check(t, testplanet.WalkLayer(t.Context(), image, testplanet.Layer, func(key healpix.Key, encoded []byte) error {
			return draft.PutLayerTile(testplanet.Layer, key, encoded)
		}))
	})
	site := c.export()
	page := c.host(siteHost(site))
	c.expect(c.examine(c.serve(server.Options{})))

	key := below(1)
	encoded := must(image.LayerTile(t.Context(), testplanet.Layer, key))
	c.damage(site, encoded, flip)
	c.damage(c.dir, encoded, flip)
	named := anError(doctor.LayerDamaged, "1 tile of layer color of test cannot be read, and the image there stays coarse: tile "+key.String()+" ")
	// The link leads to it whatever the sample, and a large sample does without a link.
	c.expect(c.examineWith(c.serve(server.Options{})+view, doctor.Options{Sample: 1}), named)
	c.expect(c.examineWith(page, doctor.Options{Sample: 100_000}), named)

	check(t, os.Remove(filepath.Join(site, c.ref.LayerPath(testplanet.Layer, "index"))))
	c.expect(c.examine(page), anError(doctor.LayerDamaged, "index of layer color"))
}
