package world

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/look"
	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/server/collision"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	tickInterval = 100 * time.Millisecond
	// retryInterval is how long a room stays on its version after failing to read the next.
	retryInterval = 2 * time.Second
)

// room is the world of one planet and channel.
type room struct {
	hub   *Hub
	board *board
	// editor is the board, or else the relay's. relay is nil without a bus.
	editor editor
	relay  *relay
	log    *slog.Logger
	stop   context.CancelFunc
	// holders is guarded by the Hub's lock.
	holders int
	// opened is closed once there is a first edition, or a failure.
	opened  chan struct{}
	failure error
	// ground is set before opened is closed. Only ticks use groundBudget.
	ground       *collision.Ground
	groundBudget int64

	lock     sync.Mutex
	version  terrain.Version
	manifest terrain.Manifest
	look     *look.Look
	scenery  *scenery
	cells    map[healpix.Key]*watched
	sessions map[wire.ID]*Session
	// others are the players on other servers.
	others  map[wire.ID]*other
	joined  uint64
	markers *markerList
	// stirred says that a player has changed since the last tick, and cast rises when one is added, renamed or gone.
	stirred             bool
	cast                int
	ticked, corrections int
}

// watched is a cell that is in the area of some views.
type watched struct {
	*cell
	views  int
	rovers []placed
	// moved says that the cell had rovers in this tick or the one before.
	moved bool
}

func newRoom(hub *Hub, markers *board, log *slog.Logger, stop context.CancelFunc) *room {
	r := &room{
		hub: hub, board: markers, editor: markers, log: log, stop: stop, opened: make(chan struct{}),
		cells: map[healpix.Key]*watched{}, sessions: map[wire.ID]*Session{}, markers: markers.current.Load(),
	}
	if hub.bus != nil {
		r.relay, r.others = newRelay(r), map[wire.ID]*other{}
		r.editor = r.relay.board
	}
	return r
}

func (r *room) run(ctx context.Context, feed Feed) {
	r.failure = r.advance(ctx, feed)
	close(r.opened)
	if r.failure != nil {
		return
	}
	var following sync.WaitGroup
	following.Go(func() { r.follow(ctx, feed) })
	if r.relay != nil {
		following.Go(func() { r.relay.run(ctx) })
		following.Go(func() { r.relay.board.follow(ctx, r.log) })
	}
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case now := <-ticker.C:
			r.tickGround(now)
			r.tick(time.Now())
		case <-ctx.Done():
		}
	}
	following.Wait()
	r.ground.Close()
	r.hub.spare.put(spareKey{scene: r.scenery.hash}, r.scenery)
}

func (r *room) follow(ctx context.Context, feed Feed) {
	for logged := ""; ctx.Err() == nil; {
		err := r.advance(ctx, feed)
		if err == nil || ctx.Err() != nil {
			logged = ""
			continue
		}
		if err.Error() != logged {
			logged = err.Error()
			r.log.Error("the world keeps the version it has", "error", err)
		}
		_ = retry.Sleep(ctx, retryInterval) // the loop ends with the context
	}
}

// advance moves to the next edition. Only one goroutine calls it, and ticks go on while it reads.
func (r *room) advance(ctx context.Context, feed Feed) error {
	next, err := feed(ctx, r.version)
	if err != nil {
		return err
	}
	manifest, scenery := next.Planet.Manifest(), r.scenery
	if scenery == nil || scenery.hash != manifest.Scene {
		scenery, err = r.hub.sceneryOf(ctx, next.Planet)
		if err != nil {
			return err
		}
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if err := r.moveGround(next); err != nil {
		return err
	}
	if r.scenery != nil && r.scenery != scenery {
		for _, s := range r.sessions {
			r.watch(s, wire.Area{})
		}
		r.hub.spare.put(spareKey{scene: r.scenery.hash}, r.scenery)
	}
	r.version, r.manifest, r.scenery, r.stirred = next.Version, manifest, scenery, true
	r.look = look.Of(&manifest)
	for _, s := range r.sessions {
		r.watch(s, s.wantedArea())
		s.viewport = viewport{}
	}
	return nil
}

func (h *Hub) sceneryOf(ctx context.Context, planet terrain.Planet) (*scenery, error) {
	hash := planet.Manifest().Scene
	if kept, ok := h.spare.take(spareKey{scene: hash}).(*scenery); ok {
		return kept, nil
	}
	scene, err := terrain.SceneOf(ctx, planet)
	if err != nil {
		return nil, err
	}
	return newScenery(hash, scene), nil
}

// watch gives a view another area, and lets go of the cells that are then in nobody's.
func (r *room) watch(s *Session, area wire.Area) {
	if area == s.area {
		return
	}
	for _, key := range area {
		if key == 0 {
			continue
		}
		if r.cells[key] == nil {
			kept, ok := r.hub.spare.take(spareKey{r.scenery.hash, key}).(*cell)
			if !ok {
				kept = r.scenery.cut(key)
			}
			r.cells[key] = &watched{cell: kept}
		}
		r.cells[key].views++
	}
	for _, key := range s.area {
		if c := r.cells[key]; c != nil {
			c.views--
			if c.views == 0 {
				delete(r.cells, key)
				r.hub.spare.put(spareKey{r.scenery.hash, key}, c.cell)
			}
		}
	}
	s.area, s.resurvey = area, true
}

// tick takes time in proportion to the views, and to the routes and rovers in their areas.
func (r *room) tick(now time.Time) {
	r.lock.Lock()
	defer r.lock.Unlock()
	markers := r.board.current.Load()
	for _, s := range r.sessions {
		s.noteRest(now)
		if s.changed {
			r.watch(s, s.wantedArea())
		}
		s.changed, s.resurvey = false, s.resurvey || markers != r.markers || s.changed && s.crowded
	}
	r.markers = markers
	r.checkWalkers(now)
	r.moveRovers(now)
	for _, s := range r.sessions {
		due := r.stirred || s.resurvey
		for _, key := range s.area {
			due = due || key != 0 && r.cells[key].moved
		}
		if due {
			s.wake()
		}
	}
	r.stirred = false
}

// moveRovers goes by the wall clock, so that restarts and replicas agree.
func (r *room) moveRovers(now time.Time) {
	seconds, stamp := float64(now.UnixMilli())/1000, uint32(now.UnixMilli())
	r.ticked = 0
	for _, c := range r.cells {
		before := len(c.rovers)
		c.rovers = c.rovers[:0]
		for _, within := range c.spans {
			c.rovers = r.scenery.routes[within.route].appendRovers(c.rovers, within, seconds, r.manifest.Radius)
			if len(c.rovers) == mostInCell {
				break
			}
		}
		for i := range c.rovers {
			c.rovers[i].Time = stamp
		}
		c.moved = before+len(c.rovers) > 0
		r.ticked += len(c.rovers)
	}
}
