// Package fetch reads files, and parts of files, from other people's web servers: politely, through a disk cache, and
// never for ever. An address may hold a key, so no error has more of it than the host.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/files/diskcache"
	"github.com/terrella-viewer/terrella/internal/retry"
)

const (
	// connections bounds the requests in progress to one host.
	connections = 12
	attempts    = 4
	// maxBytes bounds a reply.
	maxBytes     = 32 << 20
	maxRedirects = 10
	// maxWait is the longest that a request waits for a host's pause to end. During a longer one it fails at once.
	maxWait = 15 * time.Second
	// deadline bounds a request with all its waits and attempts.
	deadline = 2 * time.Minute
)

// Options are the settings of a Client. The zero value keeps nothing on disk.
type Options struct {
	// CacheDir keeps replies, up to CacheBytes (default 1 GiB).
	CacheDir   string
	CacheBytes int64
	UserAgent  string
	// Patience is how long a host may be silent (default 6 s).
	Patience time.Duration
	// RetryDelay is the wait after a first failure, which then doubles (default 200 ms).
	RetryDelay time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
	cache   *diskcache.Cache

	lock  sync.Mutex
	hosts map[string]*host
}

// New returns a Client. It makes no request.
func New(options Options) *Client {
	options.Patience = cmp.Or(options.Patience, 6*time.Second)
	options.RetryDelay = cmp.Or(options.RetryDelay, 200*time.Millisecond)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: connections, IdleConnTimeout: 90 * time.Second,
		HTTP2: &http.HTTP2Config{SendPingTimeout: options.Patience, PingTimeout: options.Patience},
	}
	return &Client{
		options: options, http: &http.Client{Transport: transport, CheckRedirect: checkRedirect},
		cache: diskcache.New(options.CacheDir, options.CacheBytes), hosts: map[string]*host{},
	}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // which would show the key to another host
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("it redirected %d times", maxRedirects)
	}
	return nil
}

// Close ends the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// IsURL reports whether a location is an http or https address.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(location), "://")
	return found && (scheme == "http" || scheme == "https")
}

// Get returns a file, or fs.ErrNotExist. A reply that check refuses is never kept.
func (c *Client) Get(ctx context.Context, address string, check func([]byte) error) ([]byte, error) {
	kept, fresh := c.recall(address)
	switch {
	case fresh && len(kept) == 0:
		return nil, &statusError{code: http.StatusNotFound, missing: true}
	case fresh && check(kept) == nil:
		return kept, nil
	}
	r, err := c.ask(ctx, address, nil)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.missing {
		c.keep(address, nil, min(lifetime(r.header, time.Now()), missingLifetime))
	}
	if err == nil {
		err = check(r.body)
	}
	if err != nil {
		return nil, err
	}
	c.keep(address, r.body, lifetime(r.header, time.Now()))
	return r.body, nil
}

type reply struct {
	header http.Header
	body   []byte
}

// ask repeats a request for as long as that may help.
func (c *Client) ask(ctx context.Context, address string, header http.Header) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("the host took over %v", deadline))
	defer cancel()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil || request.URL.Host == "" {
		return reply{}, errors.New("the address is not a valid URL")
	}
	if header != nil {
		request.Header = header
	}
	request.Header.Set("User-Agent", c.options.UserAgent)
	host := c.host(request.URL.Host)
	var r reply
	err = retry.Do(ctx, attempts, c.options.RetryDelay, func(wait time.Duration) (_ time.Duration, err error) {
		if err := host.enter(ctx); err != nil {
			return retry.Never, err
		}
		defer host.leave()
		r, err = c.askOnce(ctx, request)
		refusal, refused := errors.AsType[*statusError](err)
		if refused && refusal.overloaded() {
			host.pause(max(wait, retry.After(r.header, time.Now())))
		}
		if refused && !retry.Passing(refusal.code) || errors.Is(err, errTooLarge) {
			return retry.Never, err
		}
		return wait, err
	})
	return r, err
}

var errTooLarge = fmt.Errorf("the reply is over the limit of %d MiB", maxBytes>>20)

func (c *Client) askOnce(ctx context.Context, request *http.Request) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.options.Patience, func() { cancel(fmt.Errorf("the host was silent for %v", c.options.Patience)) })
	defer silence.Stop()
	response, err := c.http.Do(request.Clone(ctx))
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the address
	}
	if err != nil {
		return reply{}, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	r := reply{header: response.Header}
	if request.Header.Get("Range") != "" && response.StatusCode == http.StatusOK {
		return r, &statusError{code: http.StatusOK}
	}
	r.body, err = io.ReadAll(io.LimitReader(&watched{response.Body, silence, c.options.Patience}, maxBytes+1))
	switch {
	case err != nil:
		return r, cmp.Or(context.Cause(ctx), err)
	case len(r.body) > maxBytes:
		return r, errTooLarge
	}
	return r, statusOf(request.URL, response.StatusCode, r.body)
}

// watched puts off a timer for as long as bytes come.
type watched struct {
	io.Reader
	silence  *time.Timer
	patience time.Duration
}

func (w *watched) Read(data []byte) (int, error) {
	w.silence.Reset(w.patience)
	return w.Reader.Read(data)
}
