// Package app is one viewer as a plain value: its link, its panes, its frames and its notices. It knows no browser,
// element or history. A host lends it a loop, a network and a screen, and features attach themselves through On and
// Attach. Nothing in it is safe for concurrent use.
package app

import (
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/diagnose"
	"github.com/terrella-viewer/terrella/internal/viewer/remember"
	"github.com/terrella-viewer/terrella/internal/viewer/settings"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
)

// Viewer shows one planet in one or two panes.
type Viewer struct {
	Options
	// Line is the way to the server, and Cache the remembered ground.
	Line  *Line
	Cache *remember.Cache
	// Events is the log that a problem report holds.
	Events diagnose.Events

	// link is as it was opened and then changed. Once a pane has a rig, that has the camera.
	link camera.Link
	// stored is what persists, and settings is that with the link's overrides.
	stored, settings settings.Settings
	device           Device
	// fatal is a failure that only a new viewer can end.
	fatal  string
	closed bool

	storage Storage
	// panes is empty only until a link is opened.
	panes []*Pane
	pool  *lod.Pool
	// local stands in for the server while a planet of this page's own is shown. served is the server's last catalog.
	local  *localSource
	served *wire.Catalog

	own           ownLayers
	layerSwitches []layerSwitch
	// layerChanges counts those that no link or manifest shows.
	layerChanges int

	attached  attached
	graphics  graphics
	frames    frames
	work      work
	questions questions
	notices   notices
	logged    situation
}

// Device is what the host knows of the player's.
type Device struct {
	// Width and Height are in CSS pixels, and PixelRatio is the device's pixels to one of them.
	Width, Height, PixelRatio  float64
	TouchScreen, ReducedMotion bool
	// Hidden stops all fetching.
	Hidden bool
	// Left means that the player is on another page, while the browser keeps this one and its sockets for Back.
	Left bool
}

// New returns a Viewer that shows nothing yet. Attach features, then call Open and SetScreen.
func New(options Options, device Device) *Viewer {
	v := &Viewer{Options: options}
	v.work.alarm = v.NewAlarm(func() { v.slice(sliceTime) })
	v.frames.refresh, v.frames.step = v.NewRefresh(v.frame), v.step
	v.Line = newLine(v.NewNetwork(v.Wake), v.Now, v.work.alarm)
	v.stored = settings.Parse(v.Shelf.Get(SettingsKey))
	v.settings = v.stored
	v.storage = v.OpenStorage(v.Wake, func(written, deleted []string) { v.Cache.Announce(written, deleted) })
	v.Cache = remember.New(v.storage, v.stored.StorageBytes())
	v.SetDevice(device)
	return v
}

// Close ends every connection, timer and worker, and rejects what still waits. The screen is the host's to close.
func (v *Viewer) Close() {
	if v.closed {
		return
	}
	v.closed, v.fatal = true, "The viewer was closed."
	v.tell(Closing)
	v.questions.rejectSettled(v.fatal)
	last := v.First().Client
	v.closePanes(0)
	v.panes = []*Pane{{Client: last}} // a closed client still answers for its state
	v.attached, v.graphics, v.pool = attached{}, graphics{}, nil
	v.work.stop()
	v.frames.refresh.Stop()
	v.Line.network.Close()
	v.Cache.Close()
	v.storage.Close()
}

// Device returns what SetDevice was last given.
func (v *Viewer) Device() Device { return v.device }

// SetDevice follows a change of size, of preferences or of visibility.
func (v *Viewer) SetDevice(device Device) {
	device.Width, device.Height = max(device.Width, 1), max(device.Height, 1)
	was := v.device
	v.device = device
	if device.Hidden != was.Hidden {
		v.frames.began = 0 // the wait for the next frame is no frame's time
		for _, p := range v.panes {
			p.Client.Pause(device.Hidden)
		}
		v.Wake()
	}
	if device.Left != was.Left {
		v.slice(0) // no task will run after this one
	}
	was.Hidden, was.Left = device.Hidden, device.Left
	if device != was {
		v.Moved()
		v.Repaint()
	}
}

// Fail stops the viewer for good.
func (v *Viewer) Fail(message string) {
	v.fatal = message
	v.Log(message)
	v.Wake()
}

// Failure says why nothing can be shown, if that is so.
func (v *Viewer) Failure() string {
	if v.fatal != "" {
		return v.fatal
	}
	return v.First().Client.Status().Failure
}

// Stopped reports whether the viewer has failed for good, or was closed.
func (v *Viewer) Stopped() bool { return v.fatal != "" }

// Log writes to the console and to Events.
func (v *Viewer) Log(message string) {
	v.Console(message)
	v.Note(message)
}

// Note writes to Events alone.
func (v *Viewer) Note(message string) { v.Events.Add(v.Now(), message) }

// since returns the time that has passed.
func (v *Viewer) since(then time.Duration) time.Duration { return v.Now() - then }
