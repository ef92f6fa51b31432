package world

import (
	"cmp"
	"slices"

	"github.com/terrella-viewer/terrella/internal/wire"
)

// State is what the panel shows.
type State struct {
	wire.Welcome
	Offered bool
	// Name is what the player typed, and ShownName what others see.
	Name, ShownName string
	Following       wire.ID
	Aiming          bool
	// Dropped counts the markers that were.
	Dropped int
	Status  string
	// Lists is the same pointer for as long as they are.
	Lists *Lists
}

// Lists has the other players, and the markers nearby with the newest first.
type Lists struct{ Players, Markers []Row }

// Row is a player or a marker, as one view knows it.
type Row struct {
	View         int
	ID           wire.ID
	Name, Author string
	// PickedUp is a marker that can be put back.
	PickedUp bool
}

func (r Row) sameAs(other Row) bool { return r.View == other.View && r.ID == other.ID }

// State returns the present one.
func (w *World) State() State {
	first := w.visits[0]
	if first == nil {
		return State{}
	}
	if w.lists == nil {
		w.lists = w.list()
	}
	state := State{
		Welcome: first.Welcome, Offered: true, Name: w.name, ShownName: w.shownName(), Following: w.following.player,
		Aiming: w.markers.aim != nil, Dropped: w.markers.dropped, Status: w.status, Lists: w.lists,
	}
	switch {
	case first.Full:
		state.Status = "This planet has no room for you now. Trying again."
	case first.Unreachable:
		state.Status = "The shared world is out of reach. The ground is not affected. Trying again."
	case !first.Connected():
		state.Status = "Connecting…"
	case state.Aiming:
		state.Status = "Click the ground, or press Enter for the middle of the view. Esc cancels."
	case first.ReadOnly && w.status == "":
		state.Status = "Markers are read-only here."
	}
	return state
}

func (w *World) list() *Lists {
	lists := &Lists{}
	for i, s := range w.visits {
		if s == nil {
			continue
		}
		for _, thing := range s.Things() {
			switch kind := thing.ID.Kind(); {
			case kind == wire.Member && i == 0 && thing.ID.Number() != s.You.Number():
				lists.Players = append(lists.Players, Row{ID: wire.Player.ID(thing.ID.Number()), Name: thing.Name})
			case kind == wire.Marker && (i == 0 || !w.sameWorld() || w.visits[0].Thing(thing.ID) == nil):
				lists.Markers = append(lists.Markers, Row{View: i, ID: thing.ID, Name: cmp.Or(thing.Name, "No note"), Author: thing.Author})
			}
		}
	}
	for _, kept := range slices.Concat(w.markers.putBack, w.restorable()) {
		lists.Markers = append(slices.DeleteFunc(lists.Markers, func(row Row) bool {
			return row.ID == kept.ID && (row.View == kept.View || w.sameWorld())
		}), kept)
	}
	slices.SortStableFunc(lists.Markers, func(a, b Row) int { return cmp.Compare(b.ID, a.ID) })
	return lists
}
