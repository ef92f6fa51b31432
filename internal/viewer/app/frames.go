package app

import (
	"math"
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/diagnose"
	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/internal/viewer/survey"
	"github.com/terrella-viewer/terrella/lod"
)

const (
	// FrameTime is that of a screen at 60 Hz.
	FrameTime = time.Second / 60
	// longestStep keeps a stall from throwing the camera far.
	longestStep = 250 * time.Millisecond
	// clockPeriod is in seconds. Beyond it, the floats of a shader would make the water jerk.
	clockPeriod = 4 * 3600
)

// frames is the state of the frame loop, which runs only while something changes.
type frames struct {
	refresh Refresh
	devices Devices
	// step and input are kept here so that a frame allocates neither.
	step  func(Input)
	input Input

	// steppedAt is the time of the last step, or zero when nothing was under way after it.
	steppedAt         time.Duration
	coasting, jumping bool
	// clock counts the seconds in which the player has moved since a link was opened. So a link always gives one picture.
	clock float64

	// redraw is set when the picture must be drawn although the engine's set is the same.
	redraw, drewGround bool
	scenes             []picture.Scene
	gauge              survey.Gauge
	cost               picture.Cost
	// supplied counts those of the drawn frames that lacked no detail.
	drawn, supplied int
	drawnAt         time.Duration

	// began is when the last frame did, and timed how many had been drawn by then.
	began      time.Duration
	timed      int
	times      diagnose.FrameTimes
	resolution resolution
	// quick means that the last two frames both drew, within longestPace.
	quick bool
}

// SetDevices lets a player steer.
func (v *Viewer) SetDevices(devices Devices) { v.frames.devices = devices }

// RequestFrame asks for a frame, which draws only if something has changed.
func (v *Viewer) RequestFrame() { v.frames.refresh.Request() }

// FrameComing reports whether a frame will run soon. It ends in Stepped.
func (v *Viewer) FrameComing() bool { return v.frames.refresh.Requested() && !v.device.Hidden }

// Repaint draws the next frame whatever has changed.
func (v *Viewer) Repaint() {
	v.frames.redraw = true
	v.RequestFrame()
	v.Wake()
}

// ShowsGround reports whether the present planet has been drawn.
func (v *Viewer) ShowsGround() bool { return v.frames.drewGround }

// Frames returns how many frames have been drawn, and when the last was.
func (v *Viewer) Frames() (count int, last time.Duration) { return v.frames.drawn, v.frames.drawnAt }

// Cost returns what the last frame drew.
func (v *Viewer) Cost() picture.Cost { return v.frames.cost }

// Scene returns what the first pane last drew. Call it while ShowsGround.
func (v *Viewer) Scene() *picture.Scene { return &v.frames.scenes[0] }

// frame runs at a refresh of the screen.
func (v *Viewer) frame() {
	f, now := &v.frames, v.Now()
	// A frame that draws is always followed by another at once, so the time until that one is its own.
	took, timed := now-f.began, f.drawn != f.timed && f.began != 0
	if timed {
		f.times.Add(took)
		f.resolution.time(took)
	}
	f.began, f.timed = now, f.drawn

	if f.devices == nil {
		v.step(Input{})
	} else if !f.devices.Read(f.step) {
		v.paint(now)
	}
	f.quick = timed && took <= longestPace && f.drawn != f.timed
	v.sliceAfterFrame()
}

// step moves the cameras, and draws.
func (v *Viewer) step(in Input) {
	f, now := &v.frames, v.Now()
	if v.First().Rig == nil || v.Stopped() {
		f.steppedAt = 0
		return
	}
	elapsed := min(now-f.steppedAt, longestStep)
	if f.steppedAt == 0 {
		elapsed = FrameTime
	}
	f.steppedAt, f.input = now, in
	moved := v.advance(&f.input, elapsed.Seconds())
	if moved {
		f.clock = math.Mod(f.clock+elapsed.Seconds(), clockPeriod)
	}

	// An exact link asks for its pixels, and a program that places the camera may be saving each frame.
	share := f.resolution.share()
	f.resolution.follow(moved && v.settings.KeepPace && v.link.Viewport.Width == 0, now)
	f.redraw = f.redraw || f.resolution.share() != share
	if f.coasting || f.resolution.share() < 1 {
		v.RequestFrame()
	} else if !f.refresh.Requested() {
		f.steppedAt = 0
	}
	v.paint(now)
}

// paint draws nothing when nothing has changed.
func (v *Viewer) paint(now time.Duration) {
	if v.First().Engine == nil || v.Stopped() || v.graphics.lost {
		return
	}
	f := &v.frames
	for _, p := range v.Started() {
		p.Engine.Tick(now)
		if p.Engine.Cover() {
			f.redraw = true
		}
	}
	if f.redraw {
		f.redraw, f.drawnAt = false, now
		if v.First().Engine.Progress() > lod.Blank {
			v.draw()
		}
		v.RequestFrame()
	}
}

func (v *Viewer) draw() {
	f, canvas, started := &v.frames, v.Canvas(), v.Started()
	overlays := v.link.Applied()
	f.scenes = f.scenes[:0]
	for i, p := range started {
		if p.Engine.Progress() == lod.Blank {
			continue
		}
		scene := picture.Scene{Engine: p.Engine, Sun: v.link.Sun, Exaggeration: p.Engine.Exaggeration(), Overlays: overlays}
		scene.Left = canvas.Width * i / len(v.panes)
		scene.Width = canvas.Width*(i+1)/len(v.panes) - scene.Left
		scene.Planet, scene.Altitude = p.Planet(), p.Rig.Camera.Alt
		_, scene.Frame = p.Engine.Drawn()
		// The first view shows how it differs from the second, which stays as it is for reference.
		if i == 0 && len(started) > 1 && overlays&camera.Difference != 0 {
			scene.Other = started[1].Engine
		} else {
			scene.Overlays &^= camera.Difference
		}
		p.lift = scene.Frame.Eye.Len() - scene.Planet.Radius - p.Rig.Camera.Alt
		if p.lift < 0.01 { // rounding
			p.lift = 0
		}
		f.scenes = append(f.scenes, scene)
	}
	if overlays != 0 {
		scales := f.gauge.Scales(v.First().Engine, f.scenes[0].Other, v.First().DistanceAhead(), f.drawnAt)
		for i := range f.scenes {
			f.scenes[i].Scales = scales
		}
	}

	cost, err := v.graphics.screen.Draw(canvas, f.scenes)
	if err != nil {
		v.Fail("Terrella cannot draw: " + err.Error())
	}
	f.cost, f.drewGround = cost, true
	f.drawn++
	if v.First().Engine.Progress() >= lod.Supplied {
		f.supplied++
	}
	v.tell(Drawn)
}

// followGauge draws once more when the picture has come to rest under a scale that was measured on the way.
func (v *Viewer) followGauge() {
	if f := &v.frames; f.drewGround && !f.redraw && f.gauge.Stale(v.First().Engine, f.scenes[0].Other) {
		v.Repaint()
	}
}

// Canvas returns what the panes of the next frame have in common.
func (v *Viewer) Canvas() picture.Canvas {
	canvas := picture.Canvas{Holes: v.link.Holes, Albedo: v.link.Albedo, Images: v.graphics.images != nil, Features: v.graphics.sheets != nil}
	canvas.CSSHeight, canvas.Clock = float64(v.viewport().Height), v.frames.clock
	canvas.Width, canvas.FullHeight = v.sceneSize()
	share := v.frames.resolution.share()
	canvas.Width, canvas.Height = max(int(float64(canvas.Width)*share), 1), max(int(float64(canvas.FullHeight)*share), 1)
	canvas.Quality, _ = v.settings.Quality.Level()
	return canvas
}
