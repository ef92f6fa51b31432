package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/terrain/store"
)

// acrossHills has the sky, the horizon and near ground of a hillStore.
const acrossHills = "planet=hills&lat=9.7&lon=20&alt=2500&heading=20&pitch=-20&hud=0"

// guest is a page in a browser other than Chromium. It is known only by links and window.terrella.
type guest struct {
	*testing.T
	driver
}

func (g guest) must(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// read awaits an expression, and decodes its value.
func (g guest) read(value any, expression string) {
	g.Helper()
	text, err := g.evaluate("(async () => JSON.stringify(await (" + expression + ") ?? null))()")
	if err != nil {
		g.Fatalf("%s: %v", expression, err)
	}
	g.must(json.Unmarshal([]byte(text), value))
}

func (g guest) until(format string, args ...any) {
	g.Helper()
	condition := fmt.Sprintf(format, args...)
	eventually(g.T, func() error {
		state, err := g.evaluate("(" + condition + ") ? 'met' : JSON.stringify([window.terrella?.stats(), document.body.innerText])")
		if err != nil {
			return fmt.Errorf("%s: %w", condition, err)
		}
		if state != "met" {
			return fmt.Errorf("never %s: %s", condition, state)
		}
		return nil
	})
}

func (g guest) open(page, fragment string) stats {
	g.Helper()
	g.must(g.navigate("about:blank"))
	g.must(g.navigate(page + "#" + fragment))
	return g.settle()
}

func (g guest) show(fragment string) stats {
	g.Helper()
	g.read(new(any), "new Promise((changed) => { addEventListener('hashchange', () => changed(), {once: true}); location.hash = "+quote(fragment)+"; })")
	return g.settle()
}

func (g guest) settle() (s stats) {
	g.Helper()
	g.until("window.terrella")
	g.read(&s, "terrella.settled().then(terrella.stats)")
	return s
}

func (g guest) picture() image.Image {
	g.Helper()
	g.read(new(any), "new Promise((shown) => requestAnimationFrame(() => requestAnimationFrame(shown)))")
	data, err := g.screenshot()
	g.must(err)
	picture, err := png.Decode(bytes.NewReader(data))
	g.must(err)
	return picture
}

func (g guest) size() (w, h int) {
	g.Helper()
	var size [2]int
	g.read(&size, "[innerWidth, innerHeight]")
	return size[0], size[1]
}

func TestOtherBrowsers(t *testing.T) {
	t.Parallel()
	// A plateau stands among hills by the sea, and an older version lacks it and the layers.
	dir := hillStore(t, "--look", "earth", "--sea-level", "250")
	source, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	channel, err := source.Channel(t.Context(), "unstable")
	if err != nil {
		t.Fatal(err)
	}
	patch(t, dir, 11.2, 20.5, 900)
	drapeHills(t, dir)
	page, older := serve(t, dir).URL, string(channel.Planets["hills"])
	seen := map[sizedLink]chromiumsView{}
	for _, browser := range []struct {
		name  string
		start func(*testing.T) driver
	}{{"Firefox", newFirefox}, {"WebKit", newWebKit}} {
		t.Run(browser.name, func(t *testing.T) {
			d := browser.start(t)
			t.Run("draws what Chromium draws", func(t *testing.T) { guest{t, d}.drawsAsChromium(page, older, seen) })
			t.Run("builds in a worker", func(t *testing.T) { guest{t, d}.buildsInAWorker(page) })
			t.Run("follows a patch and opens offline", func(t *testing.T) { guest{t, d}.followsAPatchAndOpensOffline() })
			t.Run("shows a file", func(t *testing.T) { guest{t, d}.showsAFile(page) })
		})
	}
}

type sizedLink struct {
	fragment      string
	width, height int
}

type chromiumsView struct {
	hash    string
	picture image.Image
}

// drawsAsChromium adds to seen what Chromium has not drawn for another guest.
func (g guest) drawsAsChromium(page, olderVersion string, seen map[sizedLink]chromiumsView) {
	const bare = acrossHills + "&layers="
	fragments := []string{
		bare, acrossHills, acrossHills + "&quality=low", bare + "&quality=high",
		"planet=hills&lat=10&lon=20&alt=0&heading=90&pitch=-4&sun=16&hud=0", // in two depth slices
	}
	for _, overlay := range camera.OverlayNames() {
		fragment := bare + "&overlay=" + overlay
		if overlay == "difference" {
			fragment += "&compare=" + olderVersion
		}
		fragments = append(fragments, fragment)
	}
	g.open(page, overHills)
	w, h := g.size()
	if _, drawn := seen[sizedLink{bare, w, h}]; !drawn {
		p := newBrowser(g)
		p.resize(w, h)
		p.open(page, overHills+"&hud=0")
		for _, fragment := range fragments {
			seen[sizedLink{fragment, w, h}] = chromiumsView{p.show(fragment).stats().Hash, p.screenshot()}
		}
	}
	var plain image.Image
	for _, fragment := range fragments {
		s, picture := g.show(fragment), g.picture()
		chromiums := seen[sizedLink{fragment, w, h}]
		hash, want := chromiums.hash, chromiums.picture
		apart, limit := difference(want, picture), 1.5
		if plain == nil {
			plain = want
		}
		// A thin overlay could be missing within the limit.
		if strings.Contains(fragment, "overlay") {
			limit = min(limit, difference(plain, want)/2)
		}
		if s.Hash != hash || apart > limit {
			g.Errorf("%s: drawnSetHash is %s, and %s in Chromium; the pictures differ by %.2f, and may by %.2f", fragment, s.Hash, hash, apart, limit)
		}
	}
}

// sameAsNative compares the drawn set and the ground in the middle of the view with those of a native first visit.
func (g guest) sameAsNative(page, fragment string) {
	g.Helper()
	w, h := g.size()
	native := settleNatively(g, page, fragment, w, h)
	planet, _ := native.Engine.Shown()
	_, frame := native.Engine.Drawn()
	hit, _ := native.Engine.Pick(frame.Forward, false)
	s := g.settle()
	var middle ground
	g.read(&middle, "terrella.pick(innerWidth / 2, innerHeight / 2)")
	if want := hit.Len() - planet.Radius; s.Hash != native.Engine.DrawnSetHash() || max(middle.Height-want, want-middle.Height) > 0.001 {
		g.Errorf("%+v with ground at %v m; want drawnSetHash %s and %v m", s, middle.Height, native.Engine.DrawnSetHash(), want)
	}
}

// The page builds alone until the worker has started, so the camera keeps jumping to new ground.
func (g guest) buildsInAWorker(page string) {
	g.open(page, overHills)
	g.until("terrella.stats().idle") // a view that is left at once starts no worker
	random := rand.New(rand.NewPCG(1, 2))
	var fragment string
	eventually(g.T, func() error {
		fragment = fmt.Sprintf("planet=hills&lat=%.3f&lon=%.3f&alt=3000&heading=0&pitch=-35", 120*random.Float64()-60, 180*random.Float64())
		s := g.show(fragment)
		var built int
		g.read(&built, "terrella.stats().chunksFromWorker")
		if built == 0 {
			return fmt.Errorf("no worker took part: %+v", s)
		}
		return nil
	})
	g.sameAsNative(page, fragment)
}

func (g guest) followsAPatchAndOpensOffline() {
	dir := hillStore(g)
	service := serve(g, dir)
	proxy := testenv.NewProxy(g, service.URL)
	first := g.open(proxy.URL, overHills+"&hud=0")
	before := g.picture()
	patch(g, dir, 10, 20, 1200)
	g.until("terrella.stats().version !== %q", first.Version)
	g.sameAsNative(service.URL, overHills)
	patched, picture := g.settle(), g.picture()
	if !patched.Socket || difference(before, picture) < 1 {
		g.Errorf("the patch did not come over the socket, or is not to be seen: %+v", patched)
	}

	g.until("terrella.stats().idle && navigator.serviceWorker.controller")
	service.stop()
	proxy.Down.Store(true)
	offline := g.open(proxy.URL, overHills+"&hud=0")
	if apart := difference(picture, g.picture()); !offline.Offline || offline.Version != patched.Version || offline.Hash != patched.Hash || apart > 0.1 {
		g.Errorf("with the server stopped, the picture differs by %.2f: %+v", apart, offline)
	}
}

func (g guest) showsAFile(page string) {
	first := g.open(page, overHills)
	g.must(g.chooseFile(writeHills(g, filepath.Join(g.TempDir(), "island.r32"), 128, 128, 5000, 10)))
	g.until("(s => s.version && s.version !== %q)(terrella.stats())", first.Version)
	var middle ground
	s := g.settle()
	g.read(&middle, "terrella.pick(innerWidth / 2, innerHeight / 2)")
	if middle.Height < 5000 || middle.Height > 5010 {
		g.Errorf("the view is on %+v: %+v", middle, s)
	}
}
