// Package client keeps an engine supplied with one planet: it follows the channel, and answers the engine's wants
// from remembered ground, the socket or HTTP. It reaches the world through a Network, so it also runs natively.
package client

import (
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/remember"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

const storeInterval = 2 * time.Second

// Network calls back later, on the goroutine that uses the Client. Paths are relative to the page.
type Network interface {
	// Fetch makes a GET request. Its status is 0 when no answer came within timeout. After abort, done is not called.
	// A path may end in "#bytes=FIRST-LAST", which is sent as the Range header.
	Fetch(path string, timeout time.Duration, done func(status int, body []byte)) (abort func())
	Dial(path string, events SocketEvents) Socket
}

// Delayer is a Network that knows how long it holds replies back, so that they are not taken for lost.
type Delayer interface {
	Delay() time.Duration
}

// SocketEvents receive what happens to a socket, until it is closed from either end.
type SocketEvents struct {
	Open    func()
	Message func(data []byte)
	Closed  func(code int)
}

// Socket is a WebSocket.
type Socket interface {
	Send(data []byte)
	Close()
}

// Target says what to show. Any field may be empty.
type Target struct {
	Planet, Channel string
	// Version pins the planet, so that it does not follow the channel. It may be the start of a version, as IsVersion
	// allows. A Client then completes it.
	Version terrain.Version
	// orChannel means that such a start is the name of a channel if no version has it.
	orChannel bool
}

// Traffic counts what came over the network. Heartbeats and polls are not requests.
type Traffic struct{ Tiles, Bytes, Requests int }

// Options configure a Client.
type Options struct {
	Target
	Network Network
	Cache   *remember.Cache
	Traffic *Traffic
	// Build names this viewer. When the server hands out another, Status says so.
	Build string
	// StaticPage saves dialling a socket before the catalog has said that there is none.
	StaticPage bool
	// NewEngine is called once, when the planet is known.
	NewEngine func(terrain.Version, terrain.Manifest) *lod.Engine
	// Clock is any steady clock.
	Clock func() time.Duration
	Log   func(message string)
}

// Client is not safe for concurrent use.
type Client struct {
	Options
	engine *lod.Engine
	// wakeAt is the earliest timer.
	wakeAt time.Duration
	// storedAt is when nothing last waited for the storage.
	storedAt       time.Duration
	paused, closed bool

	connection
	refusals
	versions
	choices
	supply
}

// New returns a Client, which starts work in its first Step.
func New(options Options) *Client {
	c := &Client{Options: options}
	c.startedAt, c.pending, c.asking = c.Clock(), map[lod.Ticket]*request{}, map[terrain.Version]bool{}
	c.gets, c.layerSteps = map[int]func(){}, map[layerStep]terrain.Ranges{}
	return c
}

// Step moves everything forward. It goes on decoding, building and storing while more returns true. The result is
// when to step again, if the Network has not called back by then.
func (c *Client) Step(more func() bool) (next time.Duration) {
	c.wakeAt = lod.Never
	if c.paused || c.closed {
		return lod.Never
	}
	c.follow() // first, so that the server knows what is held before it tells what has changed
	c.maintainConnection()
	c.retryRefused()
	if c.recheckAt > c.Clock() {
		c.due(c.recheckAt) // so that the host calls Versions again
	}
	busy := false
	if c.engine != nil {
		c.engine.AllowDelay(c.wantDelay())
		c.engine.RelyOnStorage(c.Cache.Reliable())
		busy = c.deliver(more)
		if !busy {
			c.engine.Tick(c.Clock())
		}
		c.takeWants()
		c.route()
		c.send()
	}
	for reading := true; reading; {
		reading = c.Cache.Reading() && c.Cache.Flush() && more()
	}
	for c.engine != nil && !busy && c.engine.BuildNext() {
		busy = !more()
	}
	for !busy && c.mayStore() {
		busy = !more() || !c.Cache.Flush()
	}
	if !c.Cache.Writing() {
		c.storedAt = c.Clock()
	}
	switch {
	case busy:
		return 0
	case c.engine != nil:
		return min(c.wakeAt, c.engine.NextTick())
	}
	return c.wakeAt
}

// mayStore holds writes back until the view is complete, or for storeInterval. Few large ones cost far less.
func (c *Client) mayStore() bool {
	return c.Cache.Pending() && (c.engine == nil || c.engine.Settled() || c.due(c.storedAt+storeInterval))
}

// due reports whether a time has come. If not, it sets the timer for it.
func (c *Client) due(at time.Duration) bool {
	if at <= c.Clock() {
		return true
	}
	c.wakeAt = min(c.wakeAt, at)
	return false
}

// Engine returns nil until the planet is known.
func (c *Client) Engine() *lod.Engine { return c.engine }

// Pause stops or resumes all fetching.
func (c *Client) Pause(paused bool) {
	c.paused = paused
	c.heardAt, c.pingedAt = max(c.heardAt, c.Clock()), 0
}

// Close ends the socket and every fetch. No callback has an effect after it.
func (c *Client) Close() {
	c.closed = true
	c.disconnect()
}

func (c *Client) disconnect() {
	c.hangUp()
	for ticket := range c.pending {
		c.cancel(ticket)
	}
	for _, abort := range c.gets {
		abort()
	}
	clear(c.gets)
	c.postponed = nil
}

// OnSocket reports whether tiles come by WebSocket, and not by HTTP.
func (c *Client) OnSocket() bool { return c.open }

// Confirm asks whether the channel has moved. Pass the result to Current.
func (c *Client) Confirm() (question uint64) {
	c.asked++
	return c.asked
}

// Current reports whether the version in hand is the one that the channel had when Confirm was called, or a later
// one. Offline, any version counts.
func (c *Client) Current(question uint64) bool {
	return c.offline || c.answered >= question && c.catalog != nil && c.followed == c.catalog && c.goal() == c.head.Version
}
