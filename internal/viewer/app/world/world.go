// Package world is what a viewer shows of the shared world, and what its player does there. It has its own alarm and
// frames, so that news of a rover does not wake the engine. It knows no browser.
package world

import (
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/worldclient"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

const (
	nameKey = "terrella.name"
	// The world is joined once the ground has settled, or after this long.
	longestYield = 3 * time.Second
)

// Layer is the symbols over one pane.
type Layer interface {
	// Show draws the visible things but one, in a viewport given in CSS pixels.
	Show(things []*worldclient.Thing, except wire.ID, corner, size mgl64.Vec2)
	// Count returns the number of symbols on screen.
	Count() int
	Close()
}

// Display shows a World.
type Display interface {
	NewLayer(pane int) Layer
	// Update is called when State or Lists may have changed between the viewer's own steps.
	Update()
}

// World is one viewer's part in the shared world.
type World struct {
	viewer  *app.Viewer
	display Display
	// visits has one for each pane, or nil where a pane has no world. The first is the player, and the second only watches.
	visits [2]*visit
	name   string

	network app.Network
	alarm   app.Alarm
	frame   app.Refresh
	// stepAt and lookAt are when step and draw are due even if nothing else happens, or lod.Never.
	stepAt, lookAt time.Duration

	following following
	markers   markers
	// status says how the last action went, and lists is nil until it is asked for after a change.
	status string
	lists  *Lists
}

// visit is one pane's stay in the world.
type visit struct {
	*worldclient.Client
	pane  *app.Pane
	layer Layer
	// listed is the Revision that the lists are of.
	listed int
	// joinAt is when to connect, unless the ground settles sooner.
	joinAt time.Duration
}

// Attach adds the world to a viewer. It is joined wherever the server has one.
func Attach(v *app.Viewer, display Display) *World {
	w := &World{viewer: v, display: display, name: v.Shelf.Get(nameKey), stepAt: lod.Never, lookAt: lod.Never}
	w.alarm = v.NewAlarm(func() {
		w.step()
		if !w.frame.Requested() {
			w.draw()
		}
		w.plan()
		display.Update()
	})
	w.network = v.NewNetwork(func() {
		w.lookAt = 0
		if !v.FrameComing() {
			w.alarm.Soon()
		}
	})
	w.frame = v.NewRefresh(func() {
		w.keepFollowing()
		if !w.groundIsMoving() {
			w.draw()
			w.plan()
		}
	})
	v.On(app.Opened, func() { w.following = following{} })
	v.On(app.Drawn, w.draw)
	v.On(app.Stepped, func() {
		w.step()
		w.plan()
	})
	v.On(app.Closing, w.close)
	v.Attach(app.Hooks{Notices: w.notices, Stats: w.stats})
	return w
}

func (w *World) close() {
	for i := range w.visits {
		w.leave(i)
	}
	w.alarm.Stop()
	w.frame.Stop()
	w.network.Close()
}

// groundIsMoving reports whether the ground's frames are drawing the world too.
func (w *World) groundIsMoving() bool {
	_, drawnAt := w.viewer.Frames()
	return w.viewer.FrameComing() && w.viewer.Now()-drawnAt < 3*app.FrameTime
}

func (w *World) bare() bool { return w.viewer.Link().HideHUD || w.viewer.Link().Holes }

func (w *World) existsFor(p *app.Pane) bool {
	v := w.viewer
	if !v.ShowsGround() || w.bare() || v.Local() || v.Stopped() || v.Device().Left {
		return false
	}
	catalog := p.Client.Catalog()
	return catalog != nil && catalog.World && catalog.Planets[v.Link().Planet] != "" && !p.Client.Status().Offline
}

// plan asks for the world's own frame or timer, unless the ground's frames make that needless.
func (w *World) plan() {
	now, next := w.viewer.Now(), w.stepAt
	if w.lookAt > now {
		next = min(next, w.lookAt)
	} else if !w.groundIsMoving() {
		w.frame.Request()
	}
	if next != lod.Never && !w.viewer.FrameComing() {
		w.alarm.Within(next - now)
	}
}

func (w *World) step() {
	started := w.viewer.Started()
	for i, old := range w.visits {
		var wanted *app.Pane
		if i < len(started) && w.existsFor(started[i]) {
			wanted = started[i]
		}
		if old != nil && old.pane != wanted {
			w.leave(i)
		}
		if w.visits[i] == nil && wanted != nil {
			w.visits[i] = w.newVisit(i, wanted)
		}
	}
	w.keepFollowing()
	w.stepAt = w.stepPutBack()
	for _, s := range w.visits {
		if s == nil {
			continue
		}
		switch now := w.viewer.Now(); {
		case now >= s.joinAt:
			w.stepAt = min(w.stepAt, s.Step(w.presence(s.pane)))
		case s.pane.Engine.Settled(): // a frame later, so that whoever waits for the ground goes first
			s.joinAt = min(s.joinAt, now+app.FrameTime)
			w.stepAt = min(w.stepAt, s.joinAt)
		}
		if s.listed != s.Revision {
			s.listed, w.lists = s.Revision, nil
		}
	}
}

func (w *World) leave(index int) {
	if s := w.visits[index]; s != nil {
		w.visits[index], w.lists, w.markers.aim = nil, nil, nil
		s.Close()
		s.layer.Close()
	}
}

func (w *World) newVisit(index int, p *app.Pane) *visit {
	v := w.viewer
	return &visit{pane: p, listed: -1, joinAt: v.Now() + longestYield, layer: w.display.NewLayer(index), Client: worldclient.New(worldclient.Options{
		Channel: p.Client.Channel, Planet: v.Link().Planet, Watch: p != v.First(), Dial: w.network.Dial, Clock: v.Now,
		Corrected: func(c wire.Correction) { w.correct(p, c) },
	})}
}

func (w *World) presence(p *app.Pane) wire.Presence {
	c := p.Rig.Camera
	presence := wire.Presence{Name: w.name, Away: w.viewer.Device().Hidden, Pose: wire.Pose{
		LatLon: terrain.LatLon{Lat: c.Lat, Lon: c.Lon}, Alt: c.Alt, Clearance: p.Rig.Clearance(), Heading: c.Heading, Pitch: c.Pitch, Stance: wire.Aloft,
	}}
	if p.Engine.Exaggeration() == 1 { // else the server cannot tell what is in the viewport
		presence.Fov, presence.Aspect = c.Fov, p.Rig.Aspect
	}
	if p.Rig.Mode() == camera.Walk && !p.Rig.Flying() {
		presence.Stance = wire.Walking
	}
	if p != w.viewer.First() {
		presence.Name, presence.Follow, presence.Spectator = w.shownName(), w.following.player, true
	}
	return presence
}

// shownName is the player's, or the one that the server made up.
func (w *World) shownName() string {
	if first := w.visits[0]; first != nil {
		if member := first.Thing(wire.Member.ID(first.You.Number())); member != nil {
			return member.Name
		}
	}
	return w.name
}

// Rename sets and stores the player's name.
func (w *World) Rename(name string) {
	w.name = name
	w.viewer.Shelf.Set(nameKey, name)
	w.alarm.Soon()
}

// correct obeys the server, unless the walker has gone on or stands on another version. A pinned link stays exact.
func (w *World) correct(p *app.Pane, c wire.Correction) {
	at := &p.Rig.Camera
	stayed := max(at.Lat-c.Lat, c.Lat-at.Lat, at.Lon-c.Lon, c.Lon-at.Lon) < 1e-4
	if stayed && w.presence(p).Stance == wire.Walking && p.Version() == c.Version && w.viewer.Link().Version == "" {
		at.Alt = c.Alt
		w.viewer.Moved()
	}
}

// sameWorld reports whether both views are on one channel.
func (w *World) sameWorld() bool {
	return w.visits[0] != nil && w.visits[1] != nil && w.visits[0].pane.Client.Catalog().Name == w.visits[1].pane.Client.Catalog().Name
}

// act says any refusal, and otherwise calls done.
func (w *World) act(view int, action wire.Action, done func(wire.Thing)) {
	s := w.visits[view]
	if s == nil {
		return
	}
	s.Act(action, func(outcome wire.Outcome) {
		w.status = outcome.Refusal
		if outcome.Refusal == "" && w.viewer.ShowsGround() {
			done(outcome.Thing)
		}
	})
	w.alarm.Soon()
}

// draw runs after the ground of each frame has been drawn, and by itself while something in sight moves.
func (w *World) draw() {
	v := w.viewer
	w.lookAt = lod.Never
	for i, s := range w.visits {
		if s == nil || i >= len(v.Panes()) || s.pane != v.Panes()[i] {
			continue
		}
		var things []*worldclient.Thing
		if !v.Device().Hidden && !w.bare() {
			frames, _ := v.Frames()
			things = s.Things()
			w.lookAt = min(w.lookAt, s.Look(s.pane.Engine, frames))
		}
		var self wire.ID
		if i > 0 && v.Link().Linked() && w.sameWorld() {
			self = w.visits[0].You
		}
		layout := v.Layout()
		corner := layout.FromPane(i, -1, 1)
		s.layer.Show(things, self, corner, layout.FromPane(i, 1, -1).Sub(corner))
	}
}

func (w *World) stats(stats map[string]any) {
	var counts [wire.Rover + 1]int
	connected, shown, bytes := false, 0, 0
	if first := w.visits[0]; first != nil {
		connected, shown, bytes = first.Connected(), first.layer.Count(), first.Bytes
		for _, thing := range first.Things() {
			counts[thing.ID.Kind()]++
		}
	}
	stats["worldConnected"], stats["worldShown"], stats["worldBytes"] = connected, shown, bytes
	stats["worldPlayers"], stats["worldMarkers"] = counts[wire.Player], counts[wire.Marker]
	stats["worldLabels"], stats["worldRovers"] = counts[wire.Label], counts[wire.Rover]
}
