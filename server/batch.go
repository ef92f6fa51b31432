package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/server/internal/limits"
	"github.com/terrella-viewer/terrella/terrain"
)

const (
	// batchSize is the most tiles in one message. Cancels and more urgent wants take effect between batches.
	batchSize = 48
	// batchReaders is the most tiles that are read from the source at once for one client.
	batchReaders = 16
	// quickReads is how long a batch reads alone. From a local disk that is enough, and more readers only cost.
	quickReads = 500 * time.Microsecond
	// After batchPatience no more reads begin, and a batch goes out with what it has.
	batchPatience = 250 * time.Millisecond
	// replyOverhead is the most that a reply takes beside its tile.
	replyOverhead = 16
	// unanswered marks a reply whose want goes back in the queue.
	unanswered = wire.Failed + 1
)

// answer sends the replies to a client's wants, one batch at a time, so a slow client holds one message at most.
func (c *socket) answer(ctx context.Context) error {
	jobs, replies := make([]job, 0, batchSize), make(wire.Replies, batchSize)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.queue.filled:
		}
		jobs = c.queue.take(jobs[:0], batchSize)
		if len(jobs) == 0 {
			continue
		}
		replies = replies[:len(jobs)]
		refused := c.server.gather(ctx, jobs, replies)
		if err := c.sendBatch(ctx, jobs, replies, refused); err != nil {
			return err
		}
	}
}

// sendBatch puts back the jobs that are unanswered, or that there is no memory for, and sends the other replies.
func (c *socket) sendBatch(ctx context.Context, jobs []job, replies wire.Replies, refused *limits.Refusal) error {
	s := c.server
	memory := s.meters.ReplyBytes.Lease(c.client.Address)
	defer memory.Release()
	pool, size := &s.smallBuffers, 0
	for _, r := range replies {
		size += len(r.Tile) + replyOverhead
	}
	if size > limits.FreeBytes {
		pool = &s.largeBuffers
	}
	buffer := pool.Get().(*[]byte)
	short := memory.Resize(max(size, cap(*buffer)))
	if short != nil { // stalled clients have the budget, so this one is served in small messages
		pool.Put(buffer)
		pool = &s.smallBuffers
		buffer = pool.Get().(*[]byte)
		size = keepWithin(replies, limits.FreeBytes)
	}
	defer pool.Put(buffer)
	for i, r := range slices.Backward(replies) {
		if r.Status == unanswered {
			c.queue.putBack(jobs[i])
		}
	}
	replies = slices.DeleteFunc(replies, func(r wire.Reply) bool { return r.Status == unanswered })
	message := c.encodeReplies(ctx, slices.Grow((*buffer)[:0], size), replies, refused)
	if pool == &s.largeBuffers {
		*buffer = message
	}
	clear(replies) // or a stalled socket would keep tiles that the cache has let go
	return c.way.first(func() error { return c.send(ctx, message) })
}

// keepWithin marks replies as unanswered past a number of bytes, though never the first tile. It returns the size of the rest.
func keepWithin(replies wire.Replies, most int) (size int) {
	for i, r := range replies {
		next := size + len(r.Tile) + replyOverhead
		switch {
		case r.Status == unanswered:
		case size > 0 && next > most:
			replies[i] = wire.Reply{Status: unanswered}
		default:
			size = next
		}
	}
	return size
}

// encodeReplies counts replies, and puts the reason for a refusal in the first that is busy.
func (c *socket) encodeReplies(ctx context.Context, buffer []byte, replies wire.Replies, refused *limits.Refusal) []byte {
	var counts [wire.Failed + 1]int
	for i, r := range replies {
		counts[r.Status]++
		if r.Status == wire.Busy && counts[wire.Busy] == 1 {
			replies[i].Tile = []byte(refused.Reason)
			c.server.noteRefusal(ctx, refused)
		}
	}
	c.server.metrics.countReplies(counts)
	return replies.AppendTo(buffer)
}

// gather fills in a reply for each of some jobs of one version. When some are busy, it says why.
func (s *Server) gather(ctx context.Context, jobs []job, replies wire.Replies) *limits.Refusal {
	started := time.Now()
	defer func() { s.metrics.batchTime(time.Since(started)) }()
	var misses []int
	opened, err := s.open(ctx, jobs[0].of.Ref)
	planet, _ := opened.(*cachedPlanet)
	for i, j := range jobs {
		replies[i] = wire.Reply{Ticket: j.Ticket, Status: unanswered}
		if err != nil {
			continue
		}
		switch tile, held := planet.held(j.Key); {
		case !held:
			misses = append(misses, i)
		case tile == nil:
			replies[i].Status = wire.Absent
		default:
			replies[i].Status, replies[i].Tile = wire.Found, tile
		}
	}
	if len(misses) > 0 {
		err = s.readMisses(ctx, planet, jobs, misses, replies)
	}
	if err == nil {
		return nil
	}

	// A refusal or a lost version holds for the rest of the batch too. A damaged tile says nothing of the others.
	status, refused := wire.Failed, limits.AsRefusal(err)
	switch {
	case refused != nil:
		status = wire.Busy
	case errors.Is(err, terrain.ErrNotFound):
		status = wire.Gone
	case ctx.Err() == nil:
		s.log.Error("cannot read a tile", "planet", jobs[0].of.Planet, "version", jobs[0].of.Version, "error", err)
	}
	for i, reply := range replies {
		if reply.Status == wire.Failed || reply.Status == unanswered && (status != wire.Failed || planet == nil) {
			replies[i].Status = status
		}
	}
	return refused
}

// readMisses reads tiles until the first error. It reads several at once only while the source has turns to spare,
// so that under load every client waits in line with one.
func (s *Server) readMisses(ctx context.Context, planet *cachedPlanet, jobs []job, misses []int, replies wire.Replies) error {
	var taken atomic.Int64
	var failure atomic.Pointer[error]
	deadline := time.Now().Add(batchPatience)
	readNext := func() (more bool) {
		n := int(taken.Add(1))
		if n > len(misses) {
			return false
		}
		reply := &replies[misses[n-1]]
		switch tile, err := planet.Tile(ctx, jobs[misses[n-1]].Key); {
		case err == nil:
			reply.Status, reply.Tile = wire.Found, tile
		case errors.Is(err, terrain.ErrAbsent):
			reply.Status = wire.Absent
		default:
			reply.Status = wire.Failed
			failure.CompareAndSwap(nil, new(fmt.Errorf("tile %v: %w", jobs[misses[n-1]].Key, err)))
		}
		return failure.Load() == nil && time.Now().Before(deadline)
	}
	// The first reader may not have taken its turn yet. A helper that took the last one would get it refused.
	spare := func() int { return s.meters.Reads.Spare() - 1 }
	var readers sync.WaitGroup
	readers.Add(1)
	help := time.AfterFunc(quickReads, func() {
		defer readers.Done()
		for range min(len(misses)-int(taken.Load()), batchReaders-1, spare()) {
			readers.Go(func() {
				for more := true; more && spare() > 0; {
					more = readNext()
				}
			})
		}
	})
	for more := true; more; {
		more = readNext()
	}
	if help.Stop() {
		readers.Done()
	}
	readers.Wait()
	if err := failure.Load(); err != nil {
		return s.explain(ctx, jobs[0].of.Ref, *err)
	}
	return nil
}
