package load

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/wire"
)

// maxJoining bounds the clients that have yet to hear the channel. On a busy machine, more would starve each other
// past the server's timeouts.
const maxJoining = 64

// Crowd is many viewers that fly in real time. The first error of any, such as a refusal or a wrong tile, ends them all.
type Crowd struct {
	page    string
	players []*player
	buffers *sync.Pool
	// catalogs has each that was decoded, by its bytes.
	catalogs sync.Map

	lifetime context.Context
	end      context.CancelCauseFunc
	running  sync.WaitGroup
	// outage is held while the server is known to be down, and players who lose their socket wait for it.
	outage sync.RWMutex
}

// Fly connects the clients that rest, and then starts those that fly at an even pace over ramp, or more slowly if the
// machine cannot keep up. Each opens a planet as a viewer does. Close the result after use.
func Fly(ctx context.Context, page, planet string, flights []Flight, resting, flying int, ramp time.Duration) *Crowd {
	c := &Crowd{page: page, buffers: newBuffers()}
	c.lifetime, c.end = context.WithCancelCause(ctx)
	for range resting {
		c.players = append(c.players, newPlayer(c, planet, nil))
	}
	for i := range flying {
		c.players = append(c.players, newPlayer(c, planet, flights[i%len(flights)]))
	}
	c.running.Go(func() {
		began := time.Now()
		for i, p := range c.players {
			if i < resting {
				began = time.Now()
			} else if !c.sleep(time.Until(began.Add(ramp * time.Duration(i-resting) / time.Duration(flying)))) {
				return
			}
			if _, err := c.await(c.players[max(i-maxJoining, 0):max(i-maxJoining+1, 0)], caughtUp); err != nil {
				return
			}
			c.running.Go(func() { c.end(p.run()) })
		}
	})
	return c
}

// catalog decodes each one once. Real players do that on their own machines, and not on the server's.
func (c *Crowd) catalog(encoded []byte) (*wire.Catalog, error) {
	if known, ok := c.catalogs.Load(string(encoded)); ok {
		return known.(*wire.Catalog), nil
	}
	catalog, err := wire.DecodeCatalog(encoded)
	if err == nil {
		c.catalogs.Store(string(encoded), catalog)
	}
	return catalog, err
}

func caughtUp(p *player) time.Time { return p.caughtUpAt }

// sleep reports whether the crowd is still flying.
func (c *Crowd) sleep(wait time.Duration) bool {
	return retry.Sleep(c.lifetime, wait) == nil
}

// await returns the latest of the times that since gives for some players, once none is zero.
func (c *Crowd) await(players []*player, since func(*player) time.Time) (last time.Time, err error) {
	for _, p := range players {
		for {
			p.lock.Lock()
			at := since(p)
			p.lock.Unlock()
			if at.After(last) {
				last = at
			}
			if !at.IsZero() {
				break
			}
			if !c.sleep(5 * time.Millisecond) {
				return last, context.Cause(c.lifetime)
			}
		}
	}
	return last, nil
}

// Gathered waits until all are connected.
func (c *Crowd) Gathered() error {
	_, err := c.await(c.players, caughtUp)
	return err
}

// Told returns when the last client was pushed a version and its changed ranges.
func (c *Crowd) Told(ref wire.Ref) (time.Time, error) {
	return c.await(c.players, func(p *player) time.Time { return p.told[ref] })
}

// Restart calls replace, which kills the server and returns once another listens in its place. Then all clients dial
// in the same instant, with none of a viewer's jitter. The result is the time until the last has heard the channel,
// and has the tiles that it asked for meanwhile.
func (c *Crowd) Restart(replace func()) (time.Duration, error) {
	c.outage.Lock()
	for _, p := range c.players {
		p.lock.Lock()
		p.caughtUpAt, p.mayLose = time.Time{}, true
		p.lock.Unlock()
	}
	replace()
	began := time.Now()
	c.outage.Unlock()
	last, err := c.await(c.players, caughtUp)
	return last.Sub(began), err
}

// Landed waits until every flight has ended and every want is answered.
func (c *Crowd) Landed() error {
	_, err := c.await(c.players, func(p *player) time.Time {
		if len(p.waiting) > 0 {
			return time.Time{}
		}
		return p.landedAt
	})
	return err
}

// Latencies returns, in order, how long each tile took since the last call, counted from when its flight called for it.
func (c *Crowd) Latencies() (all []time.Duration) {
	for _, p := range c.players {
		p.lock.Lock()
		all, p.latencies = append(all, p.latencies...), nil
		p.lock.Unlock()
	}
	slices.Sort(all)
	return all
}

// Close ends all clients.
func (c *Crowd) Close() {
	c.end(errors.New("the crowd was closed"))
	c.running.Wait()
}
