package world

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// newsPatience is how long the news of a marker that was put back may take. Of one far away, none comes.
const newsPatience = 3 * time.Second

// markers is the state of dropping, moving and picking them up.
type markers struct {
	// aim is the action that waits for a place on the ground, and aimedFrom the view that knows its marker.
	aim       *wire.Action
	aimedFrom int
	dropped   int
	// pickedUp keeps their rows, so that no other slides under the pointer and each can be put back.
	pickedUp   []Row
	unanswered int
	// putBack keeps their rows from the server's answer to its news, which come apart, but not past putBackUntil.
	putBack      []Row
	putBackUntil time.Duration
}

// AimDrop makes the next Shoot drop a marker.
func (w *World) AimDrop(note string) { w.setAim(&wire.Action{Verb: wire.Drop, Note: note}, 0) }

// AimMove makes the next Shoot move a marker.
func (w *World) AimMove(marker Row) {
	w.setAim(&wire.Action{Verb: wire.Move, Target: marker.ID}, marker.View)
}

// CancelAim undoes either.
func (w *World) CancelAim() { w.setAim(nil, 0) }

func (w *World) setAim(action *wire.Action, view int) {
	w.markers.aim, w.markers.aimedFrom, w.status = action, view, ""
}

// Shoot carries the aim out on the ground or the sea at a CSS pixel, or with nil in the middle of the first view.
func (w *World) Shoot(pixel *mgl64.Vec2) {
	action, owner := w.markers.aim, w.markers.aimedFrom
	if action == nil {
		return
	}
	w.CancelAim()
	view, at := 0, mgl64.Vec2{}
	if layout := w.viewer.Layout(); pixel != nil {
		view = layout.PaneAt(pixel[0])
		at = layout.InPane(view, *pixel)
	}
	w.status = "There is no ground there."
	if w.visits[view] == nil {
		return
	}
	engine := w.visits[view].pane.Engine
	_, frame := engine.Drawn()
	hit, ok := engine.Pick(frame.Ray(at.Elem()), true)
	if !ok {
		return
	}
	w.status = ""
	action.At.Lat, action.At.Lon = healpix.PointFromVector(hit).LatLon()
	if action.Verb == wire.Drop {
		w.act(view, *action, func(wire.Thing) {
			w.markers.dropped++
			w.status = "Dropped."
		})
		return
	}
	if !w.sameWorld() {
		view = owner
	}
	w.act(view, *action, func(wire.Thing) { w.status = "Moved." })
}

// PickUp takes a marker out of the world. Its row stays from now on, unless the server refuses.
func (w *World) PickUp(marker Row) {
	s, m := w.visits[marker.View], &w.markers
	if s == nil || slices.ContainsFunc(m.pickedUp, marker.sameAs) {
		return
	}
	marker.PickedUp = true
	m.pickedUp, w.lists = append(m.pickedUp, marker), nil
	m.unanswered++
	s.Act(wire.Action{Verb: wire.PickUp, Target: marker.ID}, func(outcome wire.Outcome) {
		m.unanswered--
		w.status, w.lists = cmp.Or(outcome.Refusal, "You picked up: "+marker.Name), nil
	})
	w.alarm.Soon()
}

// PutBack undoes PickUp.
func (w *World) PutBack(marker Row) {
	w.act(marker.View, wire.Action{Verb: wire.Restore, Target: marker.ID}, func(wire.Thing) {
		m := &w.markers
		marker.PickedUp = false
		m.putBack, m.putBackUntil = append(m.putBack, marker), w.viewer.Now()+newsPatience
		w.status, w.lists = "Put back: "+marker.Name, nil
	})
}

// stepPutBack lets go of the rows that need keeping no longer. The result is when to step again.
func (w *World) stepPutBack() time.Duration {
	m := &w.markers
	if len(m.putBack) == 0 {
		return lod.Never
	}
	held := len(m.putBack)
	m.putBack = slices.DeleteFunc(m.putBack, func(row Row) bool {
		s := w.visits[row.View]
		return s == nil || s.Thing(row.ID) != nil || w.viewer.Now() >= m.putBackUntil
	})
	if len(m.putBack) < held {
		w.lists = nil
	}
	return m.putBackUntil
}

// restorable returns the rows of the markers that were picked up, and forgets those that cannot be put back.
func (w *World) restorable() []Row {
	m := &w.markers
	m.pickedUp = slices.DeleteFunc(m.pickedUp, func(row Row) bool {
		s := w.visits[row.View]
		return s == nil || m.unanswered == 0 && !s.CanRestore(row.ID)
	})
	return m.pickedUp
}

// VisitMarker flies to a marker.
func (w *World) VisitMarker(marker Row) {
	s, first := w.visits[marker.View], w.viewer.First()
	if s == nil || s.Thing(marker.ID) == nil {
		return
	}
	pose := s.Thing(marker.ID).Pose
	w.viewer.AskHeight(first, pose.Point(), func(height float64, err error) {
		if err != nil {
			w.status = err.Error()
			return
		}
		// As if behind someone high up, which leaves room to see the surroundings.
		pose.Alt, pose.Heading, pose.Pitch = first.Surface(pose.Point(), height), first.Rig.Camera.Heading, -35
		pose.Clearance = min(10e3, first.Planet().Radius)
		w.viewer.FlyTo(w.behind(pose))
	})
}
