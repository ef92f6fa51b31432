//go:build js && wasm

// Package stage mounts a viewer on an element: it lends it the browser's loop, network, storage and a canvas. It
// touches nothing outside that element, and reads no input.
package stage

import (
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/labels"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
	"github.com/terrella-viewer/terrella/wasm/internal/worker"
)

// Options configure a Stage.
type Options struct {
	// Loader is the TerrellaLoader of web/globals.d.ts.
	Loader js.Value
	// Build and StaticPage are those of app.Options.
	Build      string
	StaticPage bool
	Source     browser.Source
	Shelf      app.Shelf
	// Database names the one for remembered ground, and WorkerScript is an address. Without them, there are none.
	Database, WorkerScript string
}

// Stage is a viewer in an element. Closing the viewer empties that again.
type Stage struct {
	Viewer *app.Viewer
	Labels *labels.Placer

	element   js.Value
	listeners browser.Listeners
	// These are lists of media queries.
	touchScreen, reducedMotion js.Value
	left                       bool

	canvas js.Value
	// screen is nil before Start, and where there is no WebGL2.
	screen *screen
	// restoring replaces a canvas whose context has not come back.
	restoring app.Alarm
	lost      bool
}

// Mount puts a canvas into an element. Attach features to the viewer and open a link, and then call Start. A
// program mounts one viewer, whose settings bound its heap.
func Mount(element js.Value, options Options) *Stage {
	postponeCollection()
	s := &Stage{
		element: element, canvas: element.Call("appendChild", browser.Document().Call("createElement", "canvas")),
		touchScreen:   js.Global().Call("matchMedia", "(any-pointer: coarse)"),
		reducedMotion: js.Global().Call("matchMedia", "(prefers-reduced-motion: reduce)"),
	}
	s.canvas.Call("setAttribute", "role", "img")
	s.canvas.Call("setAttribute", "aria-label", "The planet")
	s.canvas.Get("style").Set("cssText", "display: block; width: 100%; height: 100%; margin: 0; padding: 0; border: 0")

	loader := options.Loader
	lent := app.Options{
		Loop: loop{time.Now(), loader.Get("requestFrame")}, Shelf: options.Shelf, Build: options.Build, StaticPage: options.StaticPage,
		NewNetwork: func(wake func()) app.Network { return browser.NewNetwork(options.Source, loader.Get("early"), wake) },
		OpenStorage: func(wake func(), announce func(written, deleted []string)) app.Storage {
			return browser.OpenDatabase(options.Database, wake, announce)
		},
		Console: func(message string) { js.Global().Get("console").Call("info", "terrella: "+message) },
	}
	if options.WorkerScript != "" {
		lent.StartWorker = func(dispatcher *meshing.Dispatcher, replied, lost func()) func() {
			return worker.Start(options.WorkerScript, loader.Get("program"), dispatcher, replied, lost)
		}
	}
	v := app.New(lent, s.device())
	s.Viewer, s.restoring = v, v.NewAlarm(s.replaceCanvas)

	display := &labelLayer{bridge: loader.Get("bridge"), parent: element}
	s.Labels = labels.Attach(v, display)
	v.On(app.Closing, display.close)
	s.followDevice()
	s.followContext()
	v.On(app.Configured, s.fitCanvas)
	v.On(app.Configured, s.limitMemory)
	v.On(app.Closing, s.close)
	v.Attach(app.Hooks{Stats: func(stats map[string]any) {
		stats["wasmBytes"] = loader.Get("memory").Get("buffer").Get("byteLength").Int()
	}})
	return s
}

func (s *Stage) device() app.Device {
	return app.Device{
		Width: s.element.Get("clientWidth").Float(), Height: s.element.Get("clientHeight").Float(),
		PixelRatio:  js.Global().Get("devicePixelRatio").Float(),
		TouchScreen: s.touchScreen.Get("matches").Bool(), ReducedMotion: s.reducedMotion.Get("matches").Bool(),
		Hidden: browser.Document().Get("hidden").Bool(), Left: s.left,
	}
}

func (s *Stage) followDevice() {
	measure := func(js.Value) { s.Viewer.SetDevice(s.device()) }
	s.listeners.OnResize(func() { measure(js.Undefined()) }, s.element)
	s.listeners.On(js.Global(), "resize", measure) // which also tells of a new pixel ratio
	s.listeners.On(s.touchScreen, "change", measure)
	s.listeners.On(s.reducedMotion, "change", measure)
	s.listeners.On(browser.Document(), "visibilitychange", measure)
	for kind, left := range map[string]bool{"pagehide": true, "pageshow": false} {
		s.listeners.On(js.Global(), kind, func(event js.Value) {
			s.left = left
			measure(event)
		})
	}
	s.listeners.On(js.Global(), "storage", func(event js.Value) {
		if event.Get("key").Equal(js.ValueOf(app.SettingsKey)) {
			s.Viewer.ReloadSettings()
		}
	})
}

// fitCanvas shows a link's viewport between bars.
func (s *Stage) fitCanvas() {
	fit := "fill"
	if s.Viewer.Link().Viewport.Width != 0 {
		fit = "contain"
	}
	s.canvas.Get("style").Set("objectFit", fit)
}

// CanvasElement returns the canvas, which can be read only during app.Drawn. A lost context may replace it.
func (s *Stage) CanvasElement() js.Value { return s.canvas }

func (s *Stage) close() {
	s.listeners.Close()
	s.restoring.Stop()
	if s.screen != nil {
		s.screen.close()
	}
	s.canvas.Call("remove")
}

// loop is the browser's event loop.
type loop struct {
	began        time.Time
	requestFrame js.Value
}

func (l loop) Now() time.Duration               { return time.Since(l.began) + 1 }
func (l loop) NewAlarm(action func()) app.Alarm { return browser.NewAlarm(action) }
func (l loop) NewRefresh(action func()) app.Refresh {
	return browser.NewRefresh(l.requestFrame, action)
}
