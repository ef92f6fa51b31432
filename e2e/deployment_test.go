package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/terrella-viewer/terrella/internal/testkit/testbucket"
	"github.com/terrella-viewer/terrella/internal/testkit/testbus"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/wire"
)

func (s *service) address() string { return strings.Trim(strings.TrimPrefix(s.URL, "http:"), "/") }

// metric returns the value of a series, or 0.
func (s *service) metric(t testing.TB, series string) float64 {
	t.Helper()
	response, err := http.Get(s.URL + "metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(page), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// balance puts two replicas behind the nginx configuration of the manual.
func balance(t *testing.T, replicas []*service) *service {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "deployment.md"))
	_, config, found := strings.Cut(string(manual), "upstream replicas")
	config, _, _ = strings.Cut(config, "```")
	if !found {
		t.Fatalf("the manual has no configuration for replicas; %v", err)
	}
	address := testenv.FreeAddress(t)
	local := strings.NewReplacer("10.0.0.1:8080", replicas[0].address(), "10.0.0.2:8080", replicas[1].address(), "listen 80;", "listen "+address+";")
	return startNginx(t, t.TempDir(), address, 1, "access_log off; upstream replicas"+local.Replace(config))
}

func TestAViewerCarriesOnWhenItsReplicaDies(t *testing.T) {
	t.Parallel()
	bucket := testbucket.Start(t)
	user, store := shell{T: t, env: bucket.Env()}, bucket.NewURL()
	promote := func() { terrella(user, "promote", store, "--from", "unstable", "--to", "prod") }
	terrella(user, "import", writeHills(t, filepath.Join(t.TempDir(), "hills.r32"), 1024, 512, 100, 600), "--store", store, "--planet", "hills", "--radius", "200000")
	promote()
	var replicas []*service
	for range 2 {
		replicas = append(replicas, serve(user, store, "--channel", "prod", "--trusted-proxy", "127.0.0.1"))
	}
	front := balance(t, replicas)

	p := newBrowser(t).withoutPixels()
	p.open(front.URL, overHills).until("terrella.stats().socket")
	p.run("window.samePage = true")
	own := slices.IndexFunc(replicas, func(s *service) bool { return s.metric(t, "terrella_updates_total") > 0 })
	if own < 0 {
		t.Fatal("no replica has the viewer's socket")
	}
	other := replicas[1-own]

	// Each replica pushes a change to its own viewers.
	first, elsewhere := p.stats(), settleNatively(t, other.URL, overHills, 80, 60)
	patch(user, store, 10, 20, 1200)
	promote()
	p.until("terrella.stats().version != %q", first.Version)
	second := p.settle().stats()
	p.must(elsewhere.Run(p.ctx, func() bool { return string(elsewhere.Client.Ref().Version) == second.Version }))
	elsewhere.Close()

	// The replica dies as the viewer asks for new ground, and the next change comes through the other.
	patch(user, store, 10, 20.3, 900)
	p.run("terrella.setView({lon: 100})")
	replicas[own].stop()
	promote()
	p.until("terrella.stats().version != %q && terrella.stats().socket", second.Version)
	p.settle().run("terrella.setView({lon: 20})")
	p.sameAsFresh(other.URL)
	if last := p.stats(); last.Offline || !eval[bool](p, "window.samePage") {
		t.Errorf("the page was reloaded, or is offline: %+v", last)
	}
}

func TestReplicasShareAWorldThatOutlastsOneOfThemAndTheBus(t *testing.T) {
	t.Parallel()
	store, bus := hillStore(t), testbus.Start(t)
	var replicas []*service
	for range 2 {
		replicas = append(replicas, serve(t, store, "--channel", "unstable", "--trusted-proxy", "127.0.0.1", "--world-bus", bus.URL()))
	}
	ada, ben := joinWorld(t, replicas[0].URL, "Ada", "lat=10.9&heading=180"), joinWorld(t, replicas[1].URL, "Ben", "lat=9.5&heading=0")
	ada.until("symbol('player', 'Ben')")
	ben.until("symbol('player', 'Ada')")
	ben.fill("world-note", "Water")
	ben.click("#world-drop button")
	ben.clickGround(440, 300)
	ada.until("symbol('marker', 'Water')")

	front := balance(t, replicas)
	replicas[1].stop()
	ada.until("!symbol('player', 'Ben') && symbol('marker', 'Water')")
	joinWorld(t, front.URL, "Cleo", "lat=9.5&heading=0")
	ada.until("symbol('player', 'Cleo')")

	bus.Kill()
	ada.says("The shared world is out of reach")
	before := ada.stats().Tiles
	ada.run("terrella.setView({lon: 100})")
	if after := ada.settle().stats(); after.Offline || after.Tiles <= before || replicas[0].metric(t, "terrella_world_bus_down") != 1 {
		t.Errorf("without the bus: %+v", after)
	}
	ada.run("terrella.setView({lon: 20})")
	bus.Restart()
	ada.until("symbol('player', 'Cleo') && symbol('marker', 'Water')")
}

func TestAPlayerWithTheTokenIsToldOfALimitAndThenAdmitted(t *testing.T) {
	t.Parallel()
	store := hillStore(t)
	server := serve(t, store, "--channel", "unstable", "--token", "open+sesame", "--max-sockets", "1", "--world", "off")
	occupant, _, err := websocket.Dial(t.Context(), server.URL+wire.SocketPath("")+"&token=open+sesame", nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = occupant.CloseNow() }()
	occupant.CloseRead(t.Context()) // which answers pings

	p := newBrowser(t).withoutPixels()
	p.load(server.URL + "#" + overHills)
	p.until("document.body.innerText.includes('needs its access token')")
	p.open(server.URL+"?token=open+sesame", overHills)
	if links := eval[string](p, "location.href + terrella.link() + document.cookie"); strings.Contains(links, "sesame") || strings.Contains(links, "terrella-") || p.view().Lat != 9.5 {
		t.Errorf("the page is at %+v, and can read %s", p.view(), links)
	}
	p.until("document.getElementById('notice')?.innerText.includes('busy: it has reached its limit of 1 open sockets')")
	_ = occupant.CloseNow()
	p.until("terrella.stats().socket && !document.getElementById('notice')")

	// The service worker has the cookie too, or it could not have kept the viewer.
	p.until("navigator.serviceWorker.controller")
	p.rest()
	server.stop()
	if !p.open(server.URL, overHills).stats().Offline {
		t.Error("the page does not know that it is offline")
	}

	// A token leaves the address also when only the service worker answers, and is used once the server is back.
	for _, link := range []string{"#" + overHills + "&token=new+key", "?token=new+key#" + overHills} {
		p.load(server.URL + link)
		if all := eval[string](p.settle(), "location.href + document.body.innerText"); strings.Contains(all, "token") || p.view().Lat != 9.5 {
			t.Errorf("%s gave %+v and %s", link, p.view(), all)
		}
	}
	start(t, "serve", store, "--token", "new+key", "--addr", strings.Trim(strings.TrimPrefix(server.URL, "http:"), "/"))
	p.until("terrella.stats().socket && !terrella.stats().offline && document.getElementById('curtain').hidden")
}
