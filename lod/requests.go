package lod

import (
	"errors"
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// MaxInFlight bounds the requests that await a reply.
	MaxInFlight = 1024
	// backgroundInFlight is the smaller bound under which tiles that are not on screen are asked for, so that
	// they never stand long in front of those that are.
	backgroundInFlight = 96
)

// Ticket names one request. A reply is dropped when its ticket was cancelled, expired or invalidated.
type Ticket uint32

// Priority is why a tile or chunk is wanted. Lower values go first.
type Priority uint8

// The priorities.
const (
	UnderCamera Priority = iota
	OnScreen
	Prefetch
	OffScreen
)

// Want is a request for a tile of the current version.
type Want struct {
	Ticket   Ticket
	Key      healpix.Key
	Priority Priority
}

// Wants returns the new requests, most urgent first, and the tickets of those no longer needed. Both slices last
// until the next call.
func (e *Engine) Wants() (wants []Want, cancels []Ticket) {
	e.wants, e.cancels = e.wants[:0], e.cancels[:0]
	due := e.now >= e.requests.Due()
	if due {
		e.requests.Begin(e.now)
	}
	e.requests.TakeCancels(func(ticket tiles.Ticket) { e.cancels = append(e.cancels, Ticket(ticket)) })
	if !due {
		return nil, e.cancels
	}

	for _, probe := range e.probes {
		e.ask(probe.tiles, UnderCamera)
	}
	offScreen := min(e.firstOffScreen, len(e.backlog))
	for _, n := range e.backlog[:offScreen] {
		e.ask(n.gate(), n.priority)
	}
	e.askLayers()
	if e.arrived {
		e.ask(e.rings, Prefetch)
	}
	if e.looksAround() {
		for _, n := range e.backlog[offScreen:] {
			e.ask(n.gate(), OffScreen)
		}
	}
	return e.wants, e.cancels
}

func (e *Engine) ask(needed []*tiles.Entry, priority Priority) {
	limit := MaxInFlight
	if priority >= Prefetch {
		limit = backgroundInFlight
	}
	e.askWithin(limit, needed, priority)
}

// askWithin asks as far as fewer than limit requests are in flight.
func (e *Engine) askWithin(limit int, needed []*tiles.Entry, priority Priority) {
	for _, entry := range e.requests.Ask(needed, limit, e.now) {
		entry.Prefetched = priority == Prefetch
		e.wants = append(e.wants, Want{Ticket(entry.Ticket()), entry.Cell, priority})
	}
}

// AllowDelay is for a slow network. A request fails after 6 s without any reply, or 45 s without its own; this adds
// to both.
func (e *Engine) AllowDelay(delay time.Duration) { e.requests.Delay = delay }

// Withdraw takes back a want that only an estimate called for, and reports whether it did. It is for a host that has
// not sent the want yet.
//
// Deprecated: not meant for other programs.
func (e *Engine) Withdraw(ticket Ticket) bool { return e.requests.Withdraw(tiles.Ticket(ticket)) }

// Deliver answers a request with an encoded tile. It returns an error for a corrupt one, which is asked for again.
func (e *Engine) Deliver(ticket Ticket, data []byte) error {
	return e.deliver(ticket, data, false)
}

// DeliverRemembered is Deliver for a tile that came from the host's own storage.
//
// Deprecated: not meant for other programs.
func (e *Engine) DeliverRemembered(ticket Ticket, data []byte) error {
	return e.deliver(ticket, data, true)
}

func (e *Engine) deliver(ticket Ticket, data []byte, remembered bool) error {
	entry := e.requests.Redeem(tiles.Ticket(ticket))
	if entry == nil {
		return nil
	}
	var err error
	if entry.Layer == e.heights {
		err = e.deliverHeights(entry, data, remembered)
	} else {
		err = e.deliverLayer(entry, data)
	}
	if err != nil {
		e.requests.Reject(entry, e.now)
	}
	return err
}

func (e *Engine) deliverHeights(entry *tiles.Entry, data []byte, remembered bool) error {
	tile, err := terrain.DecodeTile(entry.Cell, data)
	if err != nil {
		return err
	}
	return e.accept(entry, tile, remembered)
}

// Refuse answers a request with no tile: terrain.ErrAbsent, or a failure, after which it is asked for again.
func (e *Engine) Refuse(ticket Ticket, reason error) {
	entry := e.requests.Redeem(tiles.Ticket(ticket))
	switch {
	case entry == nil:
	case errors.Is(reason, terrain.ErrAbsent) && entry.Layer != e.heights:
		// A source that makes layers on demand may promise one that proves absent.
		entry.MarkAbsent()
		e.over.stale = true
	case errors.Is(reason, terrain.ErrAbsent):
		e.requests.Deny(entry)
	case errors.Is(reason, ErrBusy):
		e.requests.Postpone(entry, e.now)
	default:
		e.requests.Fail(entry, e.now)
	}
}

// ErrBusy is the reason to give Refuse when a queue was full. It is counted apart from failures.
var ErrBusy = errors.New("busy")

// Retry ends every back-off, for when the source is known to be reachable again.
func (e *Engine) Retry() { e.requests.Retry() }

// DeliverFloor adds the floor of the current version.
func (e *Engine) DeliverFloor(data []byte) error {
	floor, err := terrain.DecodeFloor(data)
	for _, tile := range floor {
		entry := e.heights.Acquire(tile.Key)
		if entry.Content() == nil {
			err = errors.Join(err, e.accept(entry, tile, false))
		}
		e.heights.Release(entry)
	}
	return err
}
