package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const hillScene = `{"type": "FeatureCollection", "features": [
{"type": "Feature", "properties": {"name": "Camp"}, "geometry": {"type": "Point", "coordinates": [19.6, 10.2]}},
{"type": "Feature", "properties": {"name": "Scout"}, "geometry": {"type": "LineString", "coordinates": [[20.3, 10.2], [20.5, 10.2]]}}]}`

// worldWatcher finds symbols, and counts all that wakes the page but the Go runtime's timer, which Ebitengine keeps going.
const worldWatcher = `
window.symbol = (kind, name) => [...document.querySelectorAll('.thing.' + kind)].find((thing) => thing.textContent.trim() === name);
window.wakes = 0;
for (const [owner, name] of [[window, 'setTimeout'], [window, 'requestAnimationFrame'], [MessagePort.prototype, 'postMessage']]) {
	const original = owner[name];
	owner[name] = function (...args) {
		if (!new Error().stack.includes('scheduleTimeoutEvent')) wakes++;
		return original.apply(this, args);
	};
}`

func joinWorld(t *testing.T, page, name, where string) *tab {
	p := newBrowser(t).withoutPixels()
	p.resize(640, 480)
	p.inject(worldWatcher)
	p.open(page, "planet=hills&quality=low&detail=25&lon=20&alt=3000&pitch=-20&fov=90&"+where)
	p.choose("world")
	p.fill("world-name", name)
	return p
}

// underSymbol returns the drawn ground at the foot of a symbol.
func (p *tab) underSymbol(kind, name string) ground {
	p.Helper()
	p.until("symbol(%q, %q)", kind, name)
	return eval[ground](p, "((foot) => terrella.pick(foot.x, foot.y))(symbol(%q, %q).getBoundingClientRect())", kind, name)
}

func (p *tab) clickGround(x, y float64) ground {
	p.Helper()
	p.mouse("mousePressed", "left", x, y, 1)
	p.mouse("mouseReleased", "left", x, y, 1)
	return p.pick(x, y)
}

func TestTwoBrowsersShareAWorld(t *testing.T) {
	t.Parallel()
	scene, state := filepath.Join(t.TempDir(), "scene.geojson"), t.TempDir()
	if err := os.WriteFile(scene, []byte(hillScene), 0o600); err != nil {
		t.Fatal(err)
	}
	store := hillStore(t, "--scene", scene)
	server := serve(t, store, "--state", state)
	ada, ben := joinWorld(t, server.URL, "Ada", "lat=9.5&heading=0"), joinWorld(t, server.URL, "Ben", "lat=10.9&heading=180")
	ada.until("symbol('player', 'Ben') && symbol('rover', 'Scout') && symbol('label', 'Camp')")
	ben.until("symbol('player', 'Ada') && symbol('rover', 'Scout') && symbol('label', 'Camp')")
	ben.run("window.roverX = symbol('rover', 'Scout').getBoundingClientRect().x")
	ben.until("symbol('rover', 'Scout').getBoundingClientRect().x !== roverX")

	const note = "<b>Water</b>"
	var marked ground
	expectMarker := func(when string, lowest float64) {
		t.Helper()
		if got := ben.settle().underSymbol("marker", note); apart(got, marked) > 0.02 || got.Height < lowest {
			t.Errorf("%s the marker is at %+v, expected %+v", when, got, marked)
		}
	}
	ada.fill("world-note", note)
	ada.click("#world-drop button")
	marked = ada.clickGround(440, 300)
	expectMarker("once dropped", 0)
	patch(t, store, marked.Lat, marked.Lon, 1000)
	expectMarker("on raised ground", 990)

	ada.click("#world-markers [name=move]")
	marked = ada.settle().clickGround(400, 280)
	ada.says("Moved.")
	server.stop() // with SIGKILL
	ben.until("!terrella.stats().worldConnected && !document.querySelector('.thing')")
	start(t, "serve", store, "--state", state, "--addr", strings.Trim(strings.TrimPrefix(server.URL, "http:"), "/"))
	expectMarker("after a crash", 0)
	ada.until("symbol('marker', %q)", note)

	// Escape ends aiming wherever the focus is.
	ada.fill("world-note", "Second")
	ada.click("#world-drop button")
	ada.click("#world-note")
	ada.do(chromedp.KeyEvent(kb.Escape))
	ada.until("document.getElementById('world-aim').hidden")
	ada.click("#world-drop button")
	ada.clickGround(480, 300)
	ben.until("symbol('marker', 'Second')")
	ada.until("symbol('marker', 'Second')")

	// A double click picks up one marker, and moves no row.
	ben.run("document.querySelector('#world-markers li:last-child').scrollIntoView()")
	pickUp := ben.centre("#world-markers [name=pick]")
	for clicks := 1; clicks <= 2; clicks++ {
		ben.mouse("mousePressed", "left", pickUp.X, pickUp.Y, clicks)
		ben.mouse("mouseReleased", "left", pickUp.X, pickUp.Y, clicks)
		ben.says("You picked up: Second")
	}
	ada.until("!symbol('marker', 'Second')")
	if ben.centre("#world-markers [name=pick]") != pickUp {
		t.Error("the rows moved")
	}
	ben.click("#world-markers [name=undo]")
	ben.says("Put back: Second")
	ada.until("symbol('marker', 'Second') && symbol('marker', %q)", note)
	ben.click("#world-markers li:last-child [name=pick]")
	ben.says("You picked up: " + note)
	ada.until("!symbol('marker', %q)", note)

	ben.click("#world-players [name=follow]")
	ben.until("document.querySelector('#world-layers > :nth-child(2) .player')")
	ada.run("terrella.setView({lat: -40, lon: 100})")
	ben.until("location.hash.includes('=-40.0') && document.querySelector('#world-layers > :nth-child(2) .player') && terrella.getView().lat > 10")
	ben.click("#following [name=remedy]")
	ben.until("terrella.stats().views.length === 1")
	ben.choose("world")
	ben.click("#world-players [name=jump]")
	ben.until("Math.abs(terrella.getView().lon - 100) < 0.01 && symbol('player', 'Ada')")

	// With its back to the rover, a view rests.
	ada.run("terrella.setView({lat: 10.2, lon: 20.1, heading: 270, pitch: -35})")
	ada.rest().until("symbol('label', 'Camp') && terrella.stats().worldRovers === 0")
	ada.expectRest("[wakes, draws, terrella.stats().worldBytes]")

	for _, bare := range []string{"hud=0", "debug=holes"} {
		ada.show("planet=hills&quality=low&detail=25&lat=9.5&lon=20&alt=3000&heading=0&pitch=-20&fov=90&" + bare)
		if eval[bool](ada, "terrella.stats().worldConnected || Boolean(document.querySelector('.thing'))") {
			t.Errorf("with %s there is a world", bare)
		}
	}
	ben.until("!document.querySelector('#world-players li')")

	// The browser keeps a page that was left, with its sockets.
	ada.show("planet=hills&quality=low&detail=25")
	ben.until("document.querySelector('#world-players li')")
	ada.do(chromedp.Navigate("about:blank"))
	ben.until("!document.querySelector('#world-players li')")
}

// expectRest waits until some counters have stood still for ten of the server's ticks.
func (p *tab) expectRest(counters string) {
	p.Helper()
	p.until(`((now) => {
		if (now !== window.counted) [window.counted, window.countedAt] = [now, performance.now()];
		return performance.now() - countedAt > 1000;
	})(String(%s))`, counters)
}
