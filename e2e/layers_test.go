package e2e

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/internal/layers/texels"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/server"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// wavyLevel is the deepest of the wavy image. Its waves are 25 texels long there.
const wavyLevel = 7

// waves returns a grey that changes quickly in every direction, so that a misplaced texel shows. Hues lose too much
// in the codec.
func waves(point healpix.Point) color.NRGBA {
	v := point.Vector()
	wave := func(along float64) float64 { return 40 * math.Sin(along*(64<<wavyLevel)) }
	grey := uint8(128 + wave(v[0]) + wave(v[1]) + wave(v[2]))
	return color.NRGBA{R: grey, G: grey, B: grey, A: 255}
}

// paintedSource gives the test planet the tiles of another image.
type paintedSource struct {
	terrain.Source
	paint func(healpix.Key) ([]byte, error)
}

type paintedPlanet struct {
	terrain.Planet
	paint func(healpix.Key) ([]byte, error)
}

func (s paintedSource) Open(ctx context.Context, name string, version terrain.Version) (terrain.Planet, error) {
	planet, err := s.Source.Open(ctx, name, version)
	return paintedPlanet{planet, s.paint}, err
}

func (p paintedPlanet) LayerTile(_ context.Context, _ string, key healpix.Key) ([]byte, error) {
	return p.paint(key)
}

// wavyTile is plain at the coarse levels.
func wavyTile(key healpix.Key) ([]byte, error) {
	picture, children := texels.New(), uint8(15)
	if key.Level() == wavyLevel {
		children = 0
	}
	for row := range terrain.ImageRes {
		for col := range terrain.ImageRes {
			texel := color.NRGBA{R: 128, G: 128, B: 128, A: 255}
			if key.Level() == wavyLevel {
				texel = waves(terrain.ImageTexel(key, col, row))
			}
			picture.SetNRGBA(col, row, texel)
		}
	}
	return texels.Encode(key, children, picture)
}

func serveSource(t testing.TB, source terrain.Source) string {
	handler, err := server.New(t.Context(), server.Options{Source: source, Viewer: os.DirFS(testenv.Root()), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	t.Cleanup(handler.Close)
	return web.URL
}

// worstColor returns how far the ground is from a colour, at the worst of a grid of pixels.
func (p *tab) worstColor(want func(healpix.Point) color.NRGBA) (worst int) {
	p.Helper()
	const step = 13
	picture := p.screenshot()
	hits := eval[[]ground](p, `Array.from({length: %d}, (_, i) => terrella.pick(i %% %d * %d + 0.5, Math.floor(i / %[2]d) * %[3]d + 0.5))`,
		width/step*(height/step), width/step, step)
	for i, hit := range hits {
		r, g, b := rgb(picture, i%(width/step)*step, i/(width/step)*step)
		c := want(healpix.PointFromLatLon(hit.Lat, hit.Lon))
		for _, off := range []int{r - int(c.R), g - int(c.G), b - int(c.B)} {
			worst = max(worst, off, -off)
		}
	}
	return worst
}

func TestAnImageLiesWhereItBelongsWithoutSeams(t *testing.T) {
	t.Parallel()
	planet := testplanet.New(1, 16).Draped(wavyLevel)
	p := newBrowser(t)
	page := serveSource(t, paintedSource{testplanet.NewSource(planet), wavyTile})
	const keys = "&hud=0&debug=albedo&planet=test"
	p.open(page, "lat=20&lon=30&alt=0&layers="+keys)
	for name, at := range map[string][2]float64{"north pole": {90, 0}, "three faces": {41.8103, 90}, "antimeridian": {0, 180}} {
		// From here a texel of the deepest level covers about one and a half pixels.
		alt := p.heightAt(at[0], at[1]) + planet.Manifest().Radius/(1<<wavyLevel)*0.75
		p.show("lat=" + quote(at[0]) + "&lon=" + quote(at[1]) + "&alt=" + quote(alt) + keys)
		if worst := p.worstColor(waves); worst > 16 {
			t.Errorf("%s: a colour is off by %d", name, worst)
		}
	}
	if s := p.stats(); s.DrawCalls > 10 || s.GPUBytes > 128<<20 {
		t.Errorf("%d draw calls, and %d bytes", s.DrawCalls, s.GPUBytes)
	}

	before := p.screenshot()
	p.run(`const lose = document.querySelector('#stage canvas').getContext('webgl2').getExtension('WEBGL_lose_context');
		lose.loseContext(); await nextFrames(3); lose.restoreContext(); await nextFrames(3)`)
	if off := difference(before, p.settle().screenshot()); off > 0.1 {
		t.Errorf("after a lost context the picture differs by %.2f", off)
	}
}

// Chromium keeps a record of over 64 KiB in a file of its own, and reads it in another way.
func TestLargeImageTilesAreRemembered(t *testing.T) {
	t.Parallel()
	noise := texels.New()
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // it never fails
	var picture bytes.Buffer
	if err := png.Encode(&picture, noise); err != nil || picture.Len() < 128<<10 {
		t.Fatal(picture.Len(), err)
	}
	page := serveSource(t, paintedSource{testplanet.NewSource(testplanet.New(1, 16).Draped(0)), func(key healpix.Key) ([]byte, error) {
		return terrain.EncodeImageTile(terrain.ImageTile{Key: key, Picture: picture.Bytes()})
	}})
	const link = "planet=test&lat=20&lon=30&alt=200000&detail=25"
	p := newBrowser(t).withoutPixels().open(page, link)
	p.until("terrella.stats().storageQueued === 0")
	p.open(page, link)
	if drawn, fetched := eval[int](p, "terrella.stats().imagesDrawn"), eval[int](p, "terrella.stats().bytesFetched"); drawn == 0 || fetched > picture.Len() {
		t.Errorf("the second visit shows %d images, and has fetched %d bytes", drawn, fetched)
	}
}

func TestTheLayersPanelShowsHidesAndFades(t *testing.T) {
	t.Parallel()
	p := newBrowser(t).open(serveSource(t, testplanet.NewSource(testplanet.New(1, 16).Draped(1))), "planet=test&lat=20&lon=30&alt=20000&debug=albedo&detail=25")
	middle := func() (red int) {
		red, _, _ = rgb(p.settle().screenshot(), width*3/4, height/2)
		return red
	}
	p.choose("layers")
	if text := p.text(); !strings.Contains(text, "Test colours") {
		t.Errorf("the credit is not in %q", text)
	}
	opaque := middle()
	p.run(`const slider = document.querySelector('#layers [name=opacity]'); slider.value = 50; slider.dispatchEvent(new Event('input', {bubbles: true}))`)
	half := middle()
	p.click("#layers [name=shown]")
	hidden := middle()
	at := p.pick(width*3/4, height/2)
	if want := int(testplanet.ColorAt(healpix.PointFromLatLon(at.Lat, at.Lon)).R); max(opaque-want, want-opaque) > 8 || (opaque-half)*(half-hidden) <= 0 {
		t.Errorf("red is %d opaque, %d at half and %d hidden; the image has %d", opaque, half, hidden, want)
	}
	if link := eval[string](p, "terrella.link()"); !strings.Contains(link, "&layers=&opacity=color:0.5") {
		t.Errorf("the link is %s", link)
	}
	p.run("terrella.showLayer('color', true)")
	if shown := middle(); shown != half || !eval[bool](p, "document.querySelector('#layers [name=shown]').checked") {
		t.Errorf("after showLayer, red is %d and not %d, or the panel has not followed", shown, half)
	}
	if thrown := eval[string](p, "(() => { try { terrella.showLayer('roads', true) } catch (e) { return e.message } })()"); !strings.Contains(thrown, "roads") {
		t.Errorf("an unknown layer throws %q", thrown)
	}

	p.run("%s", layoutChecks+"window.skipDraws = true")
	for _, size := range [][2]int{{360, 640}, {600, 320}, {980, 600}} {
		p.resize(size[0], size[1])
		p.until("innerWidth === %d", size[0])
		p.run("await nextFrames(2)")
		if faults := eval[string](p, "layoutFaults()"); faults != "" {
			t.Errorf("at %v: %s", size, faults)
		}
	}
}

func TestAnExportedSiteShowsTheImagesOfItsServer(t *testing.T) {
	t.Parallel()
	store, site, path := hillStore(t), t.TempDir(), filepath.Join(t.TempDir(), "photo.png")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := png.Encode(file, image.NewGray(image.Rect(0, 0, 512, 512))); err != nil {
		t.Fatal(err)
	}
	terrella(t, "drape", path, "--store", store, "--planet", "hills", "--bounds", "18,8,22,12")
	terrella(t, "export", store, "--format", "site", "--out", site)
	host := httptest.NewServer(http.FileServer(http.Dir(site)))
	t.Cleanup(host.Close)
	want := settleNatively(t, serve(t, store).URL, overHills, width, height).Engine.Drape().Cells
	if got := settleNatively(t, host.URL+"/", overHills, width, height).Engine.Drape().Cells; len(got) < 4 || !slices.Equal(got, want) {
		t.Errorf("the site gives %v, and the server %v", got, want)
	}
}
