package tiles

import (
	"math"
	"slices"
	"time"
)

const (
	// A request has failed when nothing at all has arrived for stallLimit, or when it is older than ageLimit.
	stallLimit = 6 * time.Second
	ageLimit   = 45 * time.Second

	firstBackoff   = 200 * time.Millisecond
	longestBackoff = 8 * time.Second

	never = time.Duration(math.MaxInt64)
)

// Ticket names one request. It is never zero.
type Ticket uint32

// Counters only ever rise.
type Counters struct {
	Failed, Corrupt, Stale int
	// BackPressure counts the times that a request waited for room, here or at the source.
	BackPressure int
}

// Requests decides when the tiles of any number of layers are asked for, given up and asked for again. Its zero
// value is ready. A user works in rounds: Begin when it is Due, then Ask for all that is needed, most urgent first.
type Requests struct {
	Counters
	// Delay is added to the time that a reply may take.
	Delay time.Duration

	layers     []*Layer
	inFlight   map[Ticket]*Entry
	lastTicket Ticket
	// lastReply is the start of the first round after the latest reply.
	lastReply time.Duration
	replied   bool
	// dueAt is when a deadline or a back-off ends; zero means at once.
	dueAt time.Duration
	round int
	// abandoned collects the tickets that nothing waits for any more, and expired those that a round gave up.
	abandoned, expired []Ticket
	asked              []*Entry
}

// InFlight counts the requests that await a reply.
func (r *Requests) InFlight() int { return len(r.inFlight) }

// Awaits reports whether any of them is for a layer.
func (r *Requests) Awaits(l *Layer) bool {
	for _, entry := range r.inFlight {
		if entry.Layer == l {
			return true
		}
	}
	return false
}

// Due returns when the next round is, even if no need changes.
func (r *Requests) Due() time.Duration { return r.dueAt }

// DueBy brings the next round forward to a time. Zero is at once, as when the needs have changed.
func (r *Requests) DueBy(at time.Duration) { r.dueAt = min(r.dueAt, at) }

// Begin starts a round. It gives up the requests that are overdue, or whose parent has shown them to be absent.
func (r *Requests) Begin(now time.Duration) {
	r.round++
	r.dueAt = never
	if r.replied {
		r.lastReply, r.replied = now, false
	}
	for ticket, entry := range r.inFlight {
		if entry.ticket != ticket {
			continue // abandoned
		}
		if entry.Unknown() {
			deadline := min(max(entry.askedAt, r.lastReply)+stallLimit, entry.askedAt+ageLimit) + r.Delay
			if deadline > now {
				r.DueBy(deadline)
				continue
			}
			r.Fail(entry, now)
		}
		entry.ticket = 0
		delete(r.inFlight, ticket)
		r.expired = append(r.expired, ticket)
	}
}

// HasCancels reports whether TakeCancels would give any.
func (r *Requests) HasCancels() bool { return len(r.abandoned)+len(r.expired) > 0 }

// TakeCancels calls cancel with each ticket whose reply is no longer awaited.
func (r *Requests) TakeCancels(cancel func(Ticket)) {
	slices.Sort(r.expired)
	for _, ticket := range r.abandoned {
		delete(r.inFlight, ticket)
		cancel(ticket)
	}
	for _, ticket := range r.expired {
		cancel(ticket)
	}
	r.abandoned, r.expired = r.abandoned[:0], r.expired[:0]
}

// Ask notes that some tiles are needed in this round. It returns those to request now, each with a new Ticket, as far
// as fewer than limit are in flight. The slice lasts until the next call.
func (r *Requests) Ask(needed []*Entry, limit int, now time.Duration) []*Entry {
	r.asked = r.asked[:0]
	full := false
	for _, entry := range needed {
		entry.neededIn = r.round
		if full || entry.ticket != 0 || !entry.Unknown() || entry.Cell.Level() > entry.Layer.MaxLevel {
			continue
		}
		if entry.denied {
			if entry.parent != nil && entry.parent.Unknown() {
				continue
			}
			// The parent says that the tile exists, so the source contradicts itself.
			entry.denied = false
			r.Reject(entry, now)
		}
		if elsewhere := entry.Layer.Elsewhere; elsewhere != nil && elsewhere(entry) {
			continue
		}
		switch {
		case entry.retryAt > now:
			r.DueBy(entry.retryAt)
		case len(r.inFlight) >= limit:
			r.BackPressure++
			full = true
		default:
			r.issue(entry, now)
		}
	}
	return r.asked
}

func (r *Requests) issue(entry *Entry, now time.Duration) {
	if r.inFlight == nil {
		r.inFlight = map[Ticket]*Entry{}
	}
	r.lastTicket = max(r.lastTicket+1, 1)
	entry.ticket, entry.askedAt = r.lastTicket, now
	r.inFlight[entry.ticket] = entry
	r.asked = append(r.asked, entry)
	r.DueBy(now + stallLimit + r.Delay)
}

// Withdraw takes back a request that the last round had no use for, and reports whether it did.
func (r *Requests) Withdraw(ticket Ticket) bool {
	entry := r.inFlight[ticket]
	if entry == nil || entry.ticket != ticket || entry.neededIn == r.round {
		return false
	}
	entry.ticket = 0
	delete(r.inFlight, ticket)
	return true
}

// Heard notes that the source is alive, so that no request fails for its silence.
func (r *Requests) Heard() { r.replied = true }

// Redeem ends a request that has been answered. It returns nil for a stale ticket. Otherwise the caller follows with
// Layer.Store, Deny, Fail, Reject or Postpone.
func (r *Requests) Redeem(ticket Ticket) *Entry {
	entry := r.inFlight[ticket]
	delete(r.inFlight, ticket)
	r.replied, r.dueAt = true, 0
	if entry == nil || entry.ticket != ticket {
		r.Stale++
		return nil
	}
	entry.ticket = 0
	return entry
}

// Deny notes that the source has no such tile. That is believed only once its parent agrees.
func (r *Requests) Deny(entry *Entry) { entry.denied = true }

// Fail notes that no answer came. The tile is asked for again later.
func (r *Requests) Fail(entry *Entry, now time.Duration) {
	r.Failed++
	entry.backOff(now)
}

// Reject notes that the answer was corrupt. The tile is asked for again later.
func (r *Requests) Reject(entry *Entry, now time.Duration) {
	r.Corrupt++
	entry.backOff(now)
}

// Postpone notes that the source had no room. The tile is asked for again later.
func (r *Requests) Postpone(entry *Entry, now time.Duration) {
	r.BackPressure++
	entry.postponed++
	entry.backOff(now)
}

func (e *Entry) backOff(now time.Duration) {
	e.retryAt = now + min(firstBackoff<<min(e.failures, 8), longestBackoff)
	e.failures++
}

// Retry ends every back-off.
func (r *Requests) Retry() {
	for _, layer := range r.layers {
		for _, entry := range layer.entries {
			entry.retryAt, entry.failures, entry.postponed = 0, 0, 0
		}
	}
	r.dueAt = 0
}
