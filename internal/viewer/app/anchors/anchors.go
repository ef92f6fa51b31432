// Package anchors says where places of the planet appear on screen, and keeps things over them. It knows no browser.
package anchors

import (
	"slices"

	"github.com/terrella-viewer/terrella/internal/viewer/app"
)

// sightLines is how many anchors are tested against the ground in one frame. With more on screen, they take turns.
const sightLines = 32

// Set has the anchors of one viewer.
type Set struct {
	viewer  *app.Viewer
	anchors []*Anchor
	// next is where the turns go on, and untested how many anchors have had none since the last frame.
	next, untested int
	// latestEye is kept here so that a frame allocates none.
	latestEye Eye
}

// Anchor is kept over a place.
type Anchor struct {
	set   *Set
	place Place
	show  func(Sighting)
	shown Sighting
	// hidden is the result of the last test against the ground.
	hidden bool
}

// Attach returns a Set without anchors.
func Attach(v *app.Viewer) *Set {
	s := &Set{viewer: v}
	v.On(app.Drawn, s.follow)
	v.On(app.Connected, s.follow)
	v.On(app.Stepped, func() {
		if s.untested > 0 && !v.FrameComing() {
			s.takeTurns()
			v.Wake()
		}
	})
	v.Attach(app.Hooks{Busy: func() bool { return s.untested > 0 }})
	return s
}

// Add calls show whenever a place appears, moves on screen or goes out of sight. It starts out of sight.
func (s *Set) Add(place Place, show func(Sighting)) *Anchor {
	a := &Anchor{set: s, show: show}
	s.anchors = append(s.anchors, a)
	a.Move(place)
	return a
}

// Move takes the anchor to another place.
func (a *Anchor) Move(place Place) {
	a.place = place
	a.update(a.set.eye(), true)
}

// Remove ends the calls.
func (a *Anchor) Remove() {
	a.set.anchors = slices.DeleteFunc(a.set.anchors, func(other *Anchor) bool { return other == a })
}

// eye returns nil while there is no ground for anything to stand on.
func (s *Set) eye() *Eye {
	e, ok := eyeOf(s.viewer)
	if !ok || !s.viewer.ShowsGround() {
		return nil
	}
	s.latestEye = e
	return &s.latestEye
}

// follow runs in the task that drew the ground, so that anchors never lag behind it.
func (s *Set) follow() {
	if len(s.anchors) == 0 {
		return
	}
	s.untested = len(s.anchors)
	s.takeTurns()
	e := s.eye()
	for i := range s.untested {
		s.anchors[(s.next+i)%len(s.anchors)].update(e, false)
	}
}

func (s *Set) takeTurns() {
	e := s.eye()
	for tested := 0; tested < sightLines && s.untested > 0 && len(s.anchors) > 0; s.untested-- {
		s.next %= len(s.anchors)
		if s.anchors[s.next].update(e, true) {
			tested++
		}
		s.next++
	}
	s.untested = min(s.untested, len(s.anchors))
}

// update tests the anchor against the ground if it is told to, and reports whether it is within the pane.
func (a *Anchor) update(e *Eye, test bool) (inPane bool) {
	var now Sighting
	if e != nil {
		position := e.position(a.place)
		now.Pixel, inPane = e.Pixel(position)
		if test {
			a.hidden = !inPane || !e.Sees(position)
		}
		now.Visible = inPane && !a.hidden
	}
	if !now.Visible {
		now = Sighting{}
	}
	if now != a.shown {
		a.shown = now
		a.show(now)
	}
	return inPane
}
