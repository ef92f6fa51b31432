package load

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

func tileSocket() strainKind  { return strainKind{"socket", wantTiles} }
func worldSocket() strainKind { return strainKind{"world", visitWorld} }

// converse opens a socket, and sends what say returns again and again. Unless the client stalls, it reads all, and counts
// as served by a message that proper accepts.
func (c strainer) converse(ctx context.Context, path string, interval time.Duration, say func() wire.Message, proper func([]byte) bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	transport := &http.Transport{DialContext: c.dial, DisableKeepAlives: true}
	options := &websocket.DialOptions{HTTPHeader: c.header(), HTTPClient: &http.Client{Transport: transport}}
	conn, _, err := websocket.Dial(ctx, "http://"+c.address+"/"+path, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1)
	if !c.stalls() {
		go func() {
			defer cancel()
			for served := false; ; {
				_, data, err := conn.Read(ctx)
				if err != nil {
					return
				}
				if !served && proper(data) {
					served = true
					c.served()
				}
			}
		}()
	}
	for conn.Write(ctx, websocket.MessageBinary, say().Encode()) == nil {
		if retry.Sleep(ctx, interval) != nil {
			return
		}
	}
}

// wantTiles takes no partial updates, and asks for more tiles than it may wait for: in turns by the largest message
// that needs no budget, and by the largest of all.
func wantTiles(ctx context.Context, c strainer) {
	const wantBytes = 6
	sent := 0
	c.converse(ctx, wire.SocketPath(""), 2*strainPause, func() wire.Message {
		sent++
		size := []int{wire.MaxClientMessage, 8 << 10, 8 << 10}[sent%3]
		request := wire.Request{Ref: c.Ground, Wants: make([]lod.Want, (size-200)/wantBytes)}
		for i := range request.Wants {
			request.Wants[i] = lod.Want{Ticket: lod.Ticket(i), Key: c.anyTile(c.random)}
		}
		return request
	}, func(data []byte) bool {
		message, _ := wire.Decode(data)
		replies, _ := message.(wire.Replies)
		return slices.ContainsFunc(replies, func(r wire.Reply) bool { return r.Status == wire.Found })
	})
}

// visitWorld walks about in sight of all the others, and drops markers with the longest notes. Half only watch.
func visitWorld(ctx context.Context, c strainer) {
	path := wire.WorldPath("", c.Ground.Planet)
	if c.number%4 >= 2 {
		path = wire.WatchPath("", c.Ground.Planet)
	}
	sent := 0
	c.converse(ctx, path, strainPause/4, func() wire.Message {
		sent++
		at := terrain.LatLon{Lat: 10 + c.random.Float64()/100, Lon: 20 + c.random.Float64()/100}
		if sent%2 == 0 {
			return wire.Action{Verb: wire.Drop, At: at, Note: strings.Repeat("𝄞", 200)}
		}
		return wire.Presence{Name: strings.Repeat("𝄞", wire.MaxPlayerName), Pose: wire.Pose{LatLon: at, Clearance: 2, Stance: wire.Walking}}
	}, func(data []byte) bool {
		message, _ := wire.DecodeWorld(data)
		news, _ := message.(wire.News)
		return slices.ContainsFunc(news.Shown, func(thing wire.Thing) bool { return thing.ID.Kind() == wire.Marker })
	})
}
