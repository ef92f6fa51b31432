package server

import (
	"slices"
	"sync"

	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
)

// maxQueued bounds the wants that one client may have waiting. A viewer never has more than half of it.
const maxQueued = 2 * lod.MaxInFlight

type job struct {
	lod.Want
	ref wire.Ref
}

// queue holds one client's wants, by priority and then in the order they came.
type queue struct {
	lock sync.Mutex
	jobs []job
	// filled has a value while there may be jobs.
	filled chan struct{}
}

// apply cancels and adds. It returns a refusal for each want that does not fit.
func (q *queue) apply(request wire.Request) (refused wire.Replies) {
	slices.Sort(request.Cancels)
	q.lock.Lock()
	defer q.lock.Unlock()
	q.jobs = slices.DeleteFunc(q.jobs, func(j job) bool {
		_, cancelled := slices.BinarySearch(request.Cancels, j.Ticket)
		return cancelled
	})
	for _, want := range request.Wants {
		if len(q.jobs) < maxQueued {
			q.jobs = append(q.jobs, job{want, request.Ref})
		} else {
			refused = append(refused, wire.Reply{Ticket: want.Ticket, Status: wire.Busy})
		}
	}
	slices.SortStableFunc(q.jobs, func(a, b job) int { return int(a.Priority) - int(b.Priority) })
	q.signal()
	return refused
}

// take removes the n most urgent jobs, or as many as there are.
func (q *queue) take(n int) []job {
	q.lock.Lock()
	defer q.lock.Unlock()
	taken := slices.Clone(q.jobs[:min(n, len(q.jobs))])
	q.jobs = q.jobs[len(taken):]
	q.signal()
	return taken
}

func (q *queue) signal() {
	if len(q.jobs) > 0 {
		select {
		case q.filled <- struct{}{}:
		default:
		}
	}
}
