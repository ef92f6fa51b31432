//go:build js && wasm

// Package panels drives the controls of index.html. Each part is bound to state that it reads from the viewer or a
// feature, and keeps none of its own but what is open. It writes only text into the page, never markup.
package panels

import (
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/diagnostics"
	"github.com/terrella-viewer/terrella/internal/viewer/app/inspect"
	"github.com/terrella-viewer/terrella/internal/viewer/app/places"
	"github.com/terrella-viewer/terrella/internal/viewer/app/replay"
	"github.com/terrella-viewer/terrella/internal/viewer/app/reporting"
	"github.com/terrella-viewer/terrella/wasm/internal/dropzone"
	"github.com/terrella-viewer/terrella/wasm/internal/stage"
)

// pacedInterval is the time between updates in flight, where one for each frame would show nothing more.
const pacedInterval = 100 * time.Millisecond

// Features are those that have panels. The shared world is attached with its own.
type Features struct {
	Finder    *places.Finder
	Inspector *inspect.Inspector
	Explainer *diagnostics.Explainer
	Benchmark *diagnostics.Benchmark
	Replay    *replay.Player
	Reporter  *reporting.Reporter
	Drops     *dropzone.Importer
}

// Panels are all the controls of one viewer.
type Panels struct {
	*page
	Features
	viewer *app.Viewer
	stage  *stage.Stage
	// scene is the element that takes the keys which move the camera.
	scene js.Value

	docks       docks
	instruments instruments
	followedAt  time.Duration
}

// Attach wires up the markup under root.
func Attach(s *stage.Stage, features Features, root, scene js.Value) *Panels {
	p := &Panels{page: &page{root: root, parts: map[string]js.Value{}}, Features: features, viewer: s.Viewer, stage: s, scene: scene}
	scene.Set("tabIndex", 0)
	scene.Call("setAttribute", "aria-label", "Planet view. Press the question mark for the controls.")
	scene.Call("setAttribute", "role", "application")

	p.wireCurtain()
	p.wireNotices()
	p.wireToolbar()
	p.wireDialogs()
	p.wireKeys()
	p.wireInstruments()
	p.wirePlaces()
	p.wireSettings()
	p.wireSharing()
	p.wireLayers()
	p.wireInspector()
	p.wireSelection()
	p.wireMarks()
	p.wireDropped()
	p.wireReplay()
	p.wireDiagnostics()
	p.wireWorld()
	p.wireDocks()       // late, since the others may open one
	p.wireSavePicture() // after the world has placed its labels

	p.viewer.On(app.Stepped, p.follow)
	p.viewer.On(app.Closing, func() {
		p.Update()
		p.listeners.Close()
	})
	return p
}

func (p *Panels) follow() {
	if now := p.viewer.Now(); !p.viewer.Paced() || now-p.followedAt >= pacedInterval {
		p.followedAt = now
		p.Update()
	}
}

// newAlarm returns one that ends with the viewer.
func (p *Panels) newAlarm(action func()) app.Alarm {
	alarm := p.viewer.NewAlarm(action)
	p.viewer.On(app.Closing, alarm.Stop)
	return alarm
}
