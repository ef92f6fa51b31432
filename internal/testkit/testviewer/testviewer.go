// Package testviewer runs viewers natively against a real server. Only tests import it.
package testviewer

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/support/nativehost"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/server"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// The size of every viewer.
const (
	Width  = 160
	Height = 120
)

// Above looks straight down on latitude 20, longitude 30 of the test planet.
const Above = "planet=test&lat=20&lon=30&alt=20000&detail=50"

// Bench is a server behind a proxy, and one browser's loop and profile.
type Bench struct {
	*testing.T
	Loop  *nativehost.Loop
	Proxy *testenv.Proxy
	Disk  *nativehost.Disk
	Shelf nativehost.Shelf

	planet *testplanet.Planet
	source *source
	http   *http.Client
}

// NewBench serves the test planet, unless options have a Source.
func NewBench(t *testing.T, options server.Options) *Bench {
	b := &Bench{T: t, Loop: nativehost.NewLoop(), Disk: &nativehost.Disk{}, Shelf: nativehost.Shelf{}, planet: testplanet.New(1, 16)}
	b.source, b.http = &source{Source: testplanet.NewSource(b.planet)}, &http.Client{Transport: &http.Transport{}}
	b.Proxy = testenv.NewProxy(t, b.Serve(options))
	t.Cleanup(b.http.CloseIdleConnections)
	t.Cleanup(b.Loop.Close)
	return b
}

// Serve starts another server, and returns its address.
func (b *Bench) Serve(options server.Options) string {
	if options.Source == nil {
		options.Source = b.source
	}
	options.Logger = slog.New(slog.DiscardHandler)
	handler, err := server.New(b.Context(), options)
	if err != nil {
		b.Fatal(err)
	}
	web := httptest.NewServer(handler)
	b.Cleanup(web.Close)
	b.Cleanup(handler.Close)
	return web.URL
}

// Patch publishes a version of the test planet in which the cell of a level under Above is higher.
func (b *Bench) Patch(level int) terrain.Version {
	b.planet = b.planet.Patch(healpix.PointFromLatLon(20, 30).Key(level))
	b.source.Publish(b.planet)
	return b.planet.Version()
}

// Publish makes the channel show what an edit makes of the test planet.
func (b *Bench) Publish(edit func(*testplanet.Planet) *testplanet.Planet) terrain.Version {
	b.planet = edit(b.planet)
	b.source.Publish(b.planet)
	return b.planet.Version()
}

// Withdraw takes the test planet out of the channel, or puts it back.
func (b *Bench) Withdraw(withdrawn bool) { b.source.withdrawn.Store(withdrawn) }

type source struct {
	*testplanet.Source
	withdrawn atomic.Bool
}

func (s *source) Channel(ctx context.Context, name string) (terrain.Channel, error) {
	channel, err := s.Source.Channel(ctx, name)
	if s.withdrawn.Load() {
		channel.Planets = nil
	}
	return channel, err
}

// Unplug makes the server unreachable.
func (b *Bench) Unplug() {
	b.Proxy.Down.Store(true)
	b.Proxy.Cut()
}

// NetworkTo returns a way to the server at an address.
func (b *Bench) NetworkTo(address string) func(wake func()) app.Network {
	return b.Loop.NetworkTo(nativehost.Server{Page: address, HTTP: b.http})
}

// Tab is a viewer with a player at its controls.
type Tab struct {
	*app.Viewer
	Screen nativehost.Screen
	// Held is the input of every frame.
	Held app.Input

	bench *Bench
	once  *app.Input
}

// NewTab returns one that has no link yet, so that features can be attached.
func (b *Bench) NewTab() *Tab { return b.NewTabOn(b.Loop) }

// NewTabOn is NewTab with a loop that wraps the Bench's.
func (b *Bench) NewTabOn(loop app.Loop) *Tab {
	t := &Tab{bench: b, Viewer: app.New(app.Options{
		Loop: loop, Shelf: b.Shelf, NewNetwork: b.NetworkTo(b.Proxy.URL), OpenStorage: b.Disk.Open, Console: func(string) {},
	}, app.Device{Width: Width, Height: Height, PixelRatio: 1})}
	t.SetDevices(t)
	t.SetScreen(&t.Screen)
	t.On(app.Stepped, func() { t.Notices() }) // as a page does
	b.Cleanup(t.Close)
	return t
}

// Read implements app.Devices.
func (t *Tab) Read(step func(app.Input)) bool {
	in := t.Held
	if t.once != nil {
		in, t.once = *t.once, nil
	}
	step(in)
	if t.Held != (app.Input{}) {
		t.RequestFrame()
	}
	return true
}

// Do gives one frame an input.
func (t *Tab) Do(in app.Input) {
	t.once = &in
	t.RequestFrame()
	t.bench.Until("read the input", func() bool { return t.once == nil })
}

// Until runs all viewers until a condition holds.
func (b *Bench) Until(what string, done func() bool) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	if err := b.Loop.Run(ctx, done); err != nil {
		b.Fatalf("never %s: %v", what, err)
	}
}

// Open opens a link, and waits for its final picture.
func (t *Tab) Open(fragment string) *Tab {
	t.bench.Helper()
	t.OpenFragment(fragment)
	return t.Settle()
}

// Settle waits for the final picture.
func (t *Tab) Settle() *Tab {
	t.bench.Helper()
	answered := false
	t.WhenSettled(func(err error) {
		answered = true
		if err != nil {
			t.bench.Error(err)
		}
	})
	t.bench.Until("settled", func() bool { return answered })
	return t
}

// Rest waits until nothing is left to load or store.
func (t *Tab) Rest() *Tab {
	t.bench.Helper()
	t.Settle().bench.Until("at rest", func() bool { return t.First().Engine.Progress() == lod.Idle && t.Cache.Stats().Queued == 0 })
	return t
}

// Notice returns the one of a kind, which has no text while there is none.
func (t *Tab) Notice(kind string) app.Notice {
	notices := t.Notices()
	if i := slices.IndexFunc(notices, func(n app.Notice) bool { return n.Kind == kind }); i >= 0 {
		return notices[i]
	}
	return app.Notice{}
}

// AwaitNotice waits for one of a kind.
func (t *Tab) AwaitNotice(kind string) app.Notice {
	t.bench.Helper()
	t.bench.Until("gave the notice "+kind, func() bool { return t.Notice(kind).Text != "" })
	return t.Notice(kind)
}
