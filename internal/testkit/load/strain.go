package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/terrain"
)

const (
	// strainAddresses is how many clients the connections claim to be from. It takes 32 to fill the default limits.
	strainAddresses = 64
	// strainPause lies, on average, between a client's requests, so that the clients leave the server some of the machine.
	strainPause = 2 * time.Second
	// A request's headers are padded to what it may hold for free, and every tenth to what the server reads at most.
	usualPadding, mostPadding = 6 << 10, 30 << 10
)

// Strain makes the most costly requests that a server's limits allow, on every route. Half of its clients stall, in
// sending or in reading. The server must trust it as a proxy, and be on this computer.
type Strain struct {
	// Ground is a planet with tiles down to Level and the radius Radius, and Earlier another of its versions.
	Ground  wire.Ref
	Earlier terrain.Version
	Level   int
	Radius  float64
	// Painted planets have a colour map and a scene.
	Painted []wire.Ref

	// address is the server's host and port, and build that of its viewer.
	address, build string
}

// Aim points the Strain at the server of a page. It makes each kind of request until that has been served, so that a
// later refusal is known to be for the load and not for the request.
func (s *Strain) Aim(ctx context.Context, page string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page+wire.CatalogPath(""), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var catalog wire.Catalog
	if err := json.NewDecoder(response.Body).Decode(&catalog); err != nil {
		return err
	}
	s.address, s.build = request.URL.Host, catalog.Build

	for _, kind := range slices.Concat(s.requests(), s.downloads(), []strainKind{tileSocket(), worldSocket()}) {
		trying, served := context.WithCancel(ctx)
		c := s.newStrainer(0)
		c.served = served
		for again := true; again; again = retry.Sleep(trying, strainPause) == nil {
			kind.connect(trying, c)
		}
		served()
		if ctx.Err() != nil {
			return fmt.Errorf("%s was never served: %w", kind.name, ctx.Err())
		}
	}
	return nil
}

// strainKind is one thing that a client does.
type strainKind struct {
	name    string
	connect func(context.Context, strainer)
}

// Run has a number of clients of the API, as many of the viewer's files, and as many of sockets, an eighth of those in
// the world of Ground. Each connects again and again until ctx ends.
func (s *Strain) Run(ctx context.Context, each int) {
	var running sync.WaitGroup
	defer running.Wait()
	start := func(count int, kinds ...strainKind) {
		for i := range count {
			c, kind := s.newStrainer(i), kinds[i/2%len(kinds)]
			running.Go(func() {
				for retry.Sleep(ctx, time.Duration(c.random.Int64N(int64(2*strainPause)))) == nil {
					kind.connect(ctx, c)
				}
			})
		}
	}
	start(each, s.requests()...)
	start(each, s.downloads()...)
	start(each-each/8, tileSocket())
	start(each/8, worldSocket())
}

// strainer is one of a Strain's clients.
type strainer struct {
	*Strain
	number int
	random *rand.Rand
	// served is called for each proper answer.
	served func()
}

func (s *Strain) newStrainer(number int) strainer {
	return strainer{s, number, rand.New(rand.NewPCG(uint64(number), 1)), func() {}}
}

func (c strainer) stalls() bool { return c.number%2 == 1 }

func (c strainer) header() http.Header {
	padding := usualPadding
	if c.random.IntN(10) == 0 {
		padding = mostPadding
	}
	return http.Header{
		"X-Forwarded-For": {fmt.Sprint("192.0.2.", c.number/2%strainAddresses)}, "Cookie": {strings.Repeat("x", padding)},
	}
}

func (c strainer) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err == nil && c.stalls() {
		_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10) // or the kernel would take the answer off the server's hands
	}
	return conn, err
}

// request makes one. A client that stalls leaves out the last byte of a body, or reads only the head of an answer.
func (c strainer) request(ctx context.Context, r costly) {
	conn, err := c.dial(ctx, "", "")
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	method, body, header := http.MethodGet, r.body, c.header()
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Length", strconv.Itoa(len(body)))
		if c.stalls() {
			body = body[:len(body)-1]
		}
	}
	head := bytes.NewBufferString(method + " /" + r.path(c.random) + " HTTP/1.1\r\nHost: localhost\r\n")
	_ = header.Write(head) // a bytes.Buffer cannot fail
	if _, err := (&net.Buffers{head.Bytes(), []byte("\r\n"), body}).WriteTo(conn); err != nil {
		return
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // closing it would read it to its end
	if err != nil || response.StatusCode != r.status {
		return
	}
	c.served()
	if c.stalls() && (response.ContentLength < 0 || response.ContentLength > 64<<10) {
		<-ctx.Done()
	}
	_, _ = io.CopyN(io.Discard, response.Body, 1<<20) // more would only cost the machine
}
