package e2e

import (
	"fmt"
	"image/color"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/internal/testkit/testimage"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
)

// hostile would run, or break the page, if it were taken as markup.
const hostile = `<img src=x onerror="window.ran=1">&amp;`

func feature(properties, kind, coordinates string) string {
	return fmt.Sprintf(`{"type":"Feature","properties":{%s},"geometry":{"type":%q,"coordinates":%s}}`, properties, kind, coordinates)
}

// marks has a frame over the antimeridian, a cap on the north pole, and a road of 4 m and a path of 6 px along meridians.
func marks() string {
	const green = `"fill":"#00ff00","fill-opacity":1,"stroke-opacity":0`
	return `{"type":"FeatureCollection","features":[` + strings.Join([]string{
		feature(green, "Polygon", "[[[178,-2],[-178,-2],[-178,2],[178,2],[178,-2]],[[179,-1],[-179,-1],[-179,1],[179,1],[179,-1]]]"),
		feature(green, "Polygon", "[[[0,88],[120,88],[-120,88],[0,88]]]"),
		feature(`"stroke":"#00ff00","stroke-width":"4m"`, "LineString", "[[30,10],[30,30]]"),
		feature(`"stroke":"#00ff00","stroke-width":6,"kind":"path"`, "LineString", "[[60,10],[60,30]]"),
		feature(fmt.Sprintf(`"name":%q`, hostile), "Point", "[61,20]"),
	}, ",") + "]}"
}

func isGreen(r, g, b int) bool { return g > 200 && r < 60 && b < 60 }

// wrongPixels compares a grid of pixels with a shape, given as the degrees by which a place is inside. It leaves out
// those within slack of the edge, and fails unless it has seen both sides.
func (p *tab) wrongPixels(slack float64, inside func(lat, lon float64) float64) (wrong int) {
	p.Helper()
	const step = 9
	picture, sides := p.screenshot(), map[bool]bool{}
	hits := eval[[]*ground](p, `Array.from({length: %d}, (_, i) => terrella.pick(i %% %d * %d + 0.5, Math.floor(i / %[2]d) * %[3]d + 0.5))`,
		width/step*(height/step), width/step, step)
	for i, hit := range hits {
		if hit == nil || math.Abs(inside(hit.Lat, hit.Lon)) < slack {
			continue
		}
		want := inside(hit.Lat, hit.Lon) > 0
		sides[want] = true
		if isGreen(rgb(picture, i%(width/step)*step, i/(width/step)*step)) != want {
			wrong++
		}
	}
	if len(sides) != 2 {
		p.Errorf("the view has only %v", sides)
	}
	return wrong
}

func TestFeaturesLieOnTheGroundFromOrbitToEyeHeight(t *testing.T) {
	t.Parallel()
	planet := testplanet.New(1, 16).Marked(marks())
	p := newBrowser(t)
	const keys = "&hud=0&debug=albedo&planet=test&detail=50"
	p.open(serveSource(t, testplanet.NewSource(planet)), "lat=0&lon=180&alt=12000"+keys)
	frame := func(lat, lon float64) float64 {
		off := max(math.Abs(lat), 180-math.Abs(lon))
		return min(2-off, off-1)
	}
	if wrong := p.wrongPixels(0.05, frame); wrong > 0 {
		t.Errorf("%d pixels are wrong at the antimeridian", wrong)
	}
	if wrong := p.show("lat=90&lon=0&alt=12000"+keys).wrongPixels(0.05, func(lat, _ float64) float64 { return lat - 88 }); wrong > 0 {
		t.Errorf("%d pixels are wrong at the pole", wrong)
	}
	degree := planet.Manifest().Radius * math.Pi / 180
	p.show("lat=20&lon=30&pitch=-40&fov=80&alt=" + quote(p.heightAt(20, 30)+1.7) + keys)
	road := func(lat, lon float64) float64 { return 2 - math.Abs(lon-30)*degree*math.Cos(lat*math.Pi/180) }
	if wrong := p.wrongPixels(0.2, road); wrong > 0 {
		t.Errorf("%d pixels are wrong on the road", wrong)
	}
	for _, above := range []float64{100000, 3000, 5} {
		picture, wide := p.show("lat=20&lon=60&alt="+quote(p.heightAt(20, 60)+above)+keys).screenshot(), 0
		for x := width/2 - 15; x < width/2+15; x++ {
			if isGreen(rgb(picture, x, height/2+8)) {
				wide++
			}
		}
		if wide < 5 || wide > 7 {
			t.Errorf("from %v m a line of 6 px is %d wide", above, wide)
		}
	}
	if s := p.stats(); s.DrawCalls > 10 || s.GPUBytes > 128<<20 {
		t.Errorf("%d draw calls, and %d bytes", s.DrawCalls, s.GPUBytes)
	}
}

func TestAPagesOwnLayerHasLabelsAndPropertiesThatStayText(t *testing.T) {
	t.Parallel()
	p := newBrowser(t).withoutPixels().open(serveSource(t, testplanet.NewSource(testplanet.New(1, 16))), "planet=test&lat=20&lon=60.5&alt=20000&detail=25")
	for range 2 {
		p.run("terrella.addLayer({name: 'mine', geojson: %s})", marks())
		if label := eval[string](p.settle(), "[...document.querySelectorAll('.terrella-label')].map(e => e.textContent).join()"); label != hostile {
			t.Errorf("the labels are %q", label)
		}
	}
	found := eval[string](p, "(({x, y}) => JSON.stringify(terrella.featuresAt(x, y)))(terrella.project({lat: 20, lon: 60}))")
	if want := `[{"layer":"mine","properties":{"stroke":"#00ff00","stroke-width":6,"kind":"path"}}]`; found != want {
		t.Errorf("featuresAt gives %s", found)
	}
	at := eval[struct{ X, Y float64 }](p, "terrella.project({lat: 20, lon: 61})")
	p.clickAt(at.X, at.Y)
	p.until("document.querySelector('#selection:not([hidden]) dd')?.textContent === %q", hostile)
	if thrown := eval[string](p, "(() => { try { terrella.addLayer({name: 'bad', geojson: {type: 'Point', coordinates: [1]}}) } catch (e) { return e.message } })()"); !strings.Contains(thrown, "feature 1") {
		t.Errorf("a broken feature throws %q", thrown)
	}
	p.choose("layers")
	p.click("#layers [name=remove]")
	if left := eval[string](p.settle(), "[window.ran, document.querySelector('.terrella-label'), document.querySelector('#selection:not([hidden])')].join('')"); left != "" {
		t.Errorf("what is left: %s", left)
	}
}

// drapeHills lays an image, a named area and a line over a hillStore, where overHills and acrossHills look.
func drapeHills(t *testing.T, store string) {
	dir := t.TempDir()
	photo := testimage.PNG(t, testimage.Draw(256, 256, func(x, y int) color.NRGBA { return color.NRGBA{R: uint8(x), G: uint8(y), B: 200, A: 255} }))
	shapes := featureCollection(
		feature(`"name":"Pasture","fill":"#00ff00"`, "Polygon", "[[[19.8,9.9],[20.3,9.9],[20.3,10.5],[19.8,9.9]]]"),
		feature(`"stroke":"red"`, "LineString", "[[19,9.8],[21,10.6]]"))
	for name, content := range map[string][]byte{"photo.png": photo, "land.geojson": shapes} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	terrella(t, "drape", filepath.Join(dir, "photo.png"), "--bounds", "19,9,22,13", "--store", store, "--planet", "hills")
	terrella(t, "drape", filepath.Join(dir, "land.geojson"), "--store", store, "--planet", "hills")
}

func TestASitesLabelsShowAndAreSavedInThePicture(t *testing.T) {
	t.Parallel()
	store, site := hillStore(t), t.TempDir()
	drapeHills(t, store)
	terrella(t, "export", store, "--format", "site", "--out", site)
	host := httptest.NewServer(http.FileServer(http.Dir(site)))
	t.Cleanup(host.Close)
	p := newBrowser(t).open(host.URL+"/", overHills+"&quality=low")
	box := eval[struct{ Left, Top, Right, Bottom float64 }](p, "document.querySelector('.terrella-label').getBoundingClientRect().toJSON()")
	p.choose("inspector")
	saved, err := png.Decode(p.download("#save-png", "hills.png"))
	p.must(err)
	white := 0
	for y := int(box.Top); y < int(box.Bottom); y++ {
		for x := int(box.Left); x < int(box.Right); x++ {
			if r, g, b := rgb(saved, x, y); min(r, g, b) > 230 {
				white++
			}
		}
	}
	if white < 30 {
		t.Errorf("the label at %v has %d white pixels in the saved picture", box, white)
	}
}

func TestLabelsKeepOffTheControls(t *testing.T) {
	t.Parallel()
	store, file := hillStore(t), filepath.Join(t.TempDir(), "huts.geojson")
	var huts []string
	for i := range 225 {
		huts = append(huts, feature(fmt.Sprintf(`"name":"Hut %d"`, i), "Point", fmt.Sprintf("[%.2f,%.2f]", 19.3+0.1*float64(i%15), 9.3+0.1*float64(i/15))))
	}
	if err := os.WriteFile(file, featureCollection(huts...), 0o644); err != nil {
		t.Fatal(err)
	}
	terrella(t, "drape", file, "--store", store, "--planet", "hills")
	page, p := serve(t, store).URL, newBrowser(t).withoutPixels()
	// With hud=0 the controls are not shown, but keep their places.
	const covered = `[...document.querySelectorAll('.terrella-label')].filter((label) =>
		[...document.querySelectorAll('#toolbar, #compass, #minimap, #scale-bar, #position')].some((control) => {
			const a = label.getBoundingClientRect(), b = control.getBoundingClientRect();
			return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
		})).length`
	const link = "planet=hills&lat=10&lon=20&alt=4000&detail=25"
	p.resize(640, 400)
	p.open(page, link)
	for _, size := range [][2]int{{640, 400}, {390, 600}} {
		p.resize(size[0], size[1])
		for _, keys := range []string{"", "&hud=0", ""} {
			p.run("terrella.open(%q); await nextFrames(2)", link+keys)
			if count := eval[int](p.settle(), covered); (count > 0) != (keys != "") {
				t.Errorf("at %v with %q, %d labels lie where the controls are", size, keys, count)
			}
		}
	}
}

func TestATrackAndAnImageAreDroppedOnThePage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := newBrowser(t).withoutPixels()
	p.resize(640, 400)
	p.open(serve(t, hillStore(t)).URL, overHills+"&detail=25")
	track, photo := filepath.Join(dir, "Walk.gpx"), filepath.Join(dir, "photo.png")
	p.must(os.WriteFile(track, []byte(`<gpx><trk><trkseg><trkpt lat="40" lon="50"/><trkpt lat="41" lon="51"/></trkseg></trk></gpx>`), 0o644))
	for range 2 {
		p.dropOnly(track)
		p.until("terrella.stats().layers.walk && Math.abs(terrella.getView().lon - 50.5) < 0.2")
	}
	p.until("(({x, y, visible}) => visible && terrella.featuresAt(x, y).length === 1)(terrella.project({lat: 40.5, lon: 50.5}))")

	p.must(os.WriteFile(photo, testimage.PNG(t, testimage.Draw(64, 64, func(x, _ int) color.NRGBA { return color.NRGBA{R: uint8(x), A: 255} })), 0o644))
	p.drop(writeHills(t, filepath.Join(dir, "island.r32"), 64, 64, 0, 1), photo)
	if drawn := eval[int](p.settle(), "terrella.stats().layers.color?.tilesDrawn ?? 0"); drawn == 0 {
		t.Errorf("the dropped image is not drawn: %s", eval[string](p, "document.getElementById('dropped').innerText"))
	}
}
