// Package remote reads the files of a published tree over HTTP. It knows nothing of what they hold.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/terrella-viewer/terrella/internal/files/diskcache"
	"github.com/terrella-viewer/terrella/internal/retry"
)

const (
	connections     = 16
	attempts        = 5
	maxRetryAfter   = 10 * time.Second
	maxPointerBytes = 1 << 20
	// requestTimeout is generous, since a floor can take tens of megabytes.
	requestTimeout = 2 * time.Minute
)

// Options are the settings of a Host. The zero value keeps nothing on disk.
type Options struct {
	// CacheDir keeps the files that never change, up to CacheBytes (default 1 GiB). Hosts can share it.
	CacheDir   string
	CacheBytes int64
	// PollInterval is how long the answer for a pointer stands (default 1 s).
	PollInterval time.Duration
	// RetryDelay is the wait after a first failure, which then doubles (default 200 ms).
	RetryDelay time.Duration
}

// Host is a dyingstar.Host at a URL.
type Host struct {
	root     *url.URL
	options  Options
	client   *http.Client
	cache    *diskcache.Cache
	flights  singleflight.Group
	pointers *lru.Cache[string, *pointer]
}

// pointer is the last answer for a file that can change.
type pointer struct {
	reply
	err   error
	asked time.Time
}

type reply struct {
	body []byte
	// conditions makes a request that is answered in full only if the file has changed.
	conditions http.Header
}

// New returns the Host of the tree at an http or https URL. It makes no request.
func New(address string, options Options) (*Host, error) {
	root, err := url.Parse(address)
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, errors.New("the address of a tree must be a URL such as https://example.org/tiles")
	}
	root.Path, root.RawPath, root.Fragment = strings.TrimRight(root.Path, "/"), "", ""
	if options.PollInterval == 0 {
		options.PollInterval = time.Second
	}
	if options.RetryDelay == 0 {
		options.RetryDelay = 200 * time.Millisecond
	}
	h := &Host{root: root, options: options, cache: diskcache.New(options.CacheDir, options.CacheBytes)}
	h.client = &http.Client{Timeout: requestTimeout, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections,
		IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 15 * time.Second,
	}}
	h.pointers, _ = lru.New[string, *pointer](1024) // only a size below 1 fails
	return h, nil
}

// Close ends the idle connections.
func (h *Host) Close() { h.client.CloseIdleConnections() }

// String returns the address without its password and query, which may be secret.
func (h *Host) String() string {
	return (&url.URL{Scheme: h.root.Scheme, Host: h.root.Host, Path: h.root.Path}).String()
}

// Object implements dyingstar.Host. A reply that check refuses is asked for again, and never kept.
func (h *Host) Object(ctx context.Context, name string, limit int, check func([]byte) error) ([]byte, error) {
	address := h.String() + "/" + name
	return h.merged(ctx, name, func(ctx context.Context) ([]byte, error) {
		if data, ok := h.cache.Get(address); ok && check(data) == nil {
			return data, nil
		}
		r, err := h.fetch(ctx, name, reply{}, limit, check)
		if err == nil {
			h.cache.Put(address, r.body)
		}
		return r.body, err
	})
}

// Pointer implements dyingstar.Host. It asks the server once in a PollInterval at most.
func (h *Host) Pointer(ctx context.Context, name string) ([]byte, error) {
	return h.merged(ctx, name, func(ctx context.Context) ([]byte, error) {
		last, known := h.pointers.Get(name)
		if !known {
			last = new(pointer)
		}
		if !known || time.Since(last.asked) >= h.options.PollInterval {
			r, err := h.fetch(ctx, name, last.reply, maxPointerBytes, func([]byte) error { return nil })
			last = &pointer{r, err, time.Now()}
			h.pointers.Add(name, last)
		}
		return last.body, last.err
	})
}

var folderLink = regexp.MustCompile(`href="(?:\./)?([\w-]+)/"`)

// Folders implements dyingstar.Host, from the server's index page if it shows one.
func (h *Host) Folders(ctx context.Context) (names []string, err error) {
	page, err := h.Pointer(ctx, "")
	if refusal, ok := errors.AsType[*statusError](err); ok && !retry.Passing(refusal.code) {
		return nil, nil
	}
	for _, link := range folderLink.FindAllSubmatch(page, 256) {
		names = append(names, string(link[1]))
	}
	return names, err
}

// merged lets callers that want one file share a request. It goes on when the first of them gives up.
func (h *Host) merged(ctx context.Context, name string, read func(context.Context) ([]byte, error)) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case result := <-h.flights.DoChan(name, func() (any, error) { return read(context.WithoutCancel(ctx)) }):
		return result.Val.([]byte), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (h *Host) fetch(ctx context.Context, name string, last reply, limit int, check func([]byte) error) (reply, error) {
	var r reply
	err := retry.Do(ctx, attempts, h.options.RetryDelay, func(wait time.Duration) (_ time.Duration, err error) {
		if r, err = h.request(ctx, name, last, limit); err == nil {
			err = check(r.body)
		}
		refusal, refused := errors.AsType[*statusError](err)
		switch {
		case !refused:
			return wait, err
		case retry.Passing(refusal.code):
			return max(wait, refusal.retryAfter), err
		}
		return retry.Never, err
	})
	if err != nil {
		return reply{}, fmt.Errorf("%v/%s: %w", h, name, err)
	}
	return r, nil
}

func (h *Host) request(ctx context.Context, name string, last reply, limit int) (reply, error) {
	address := *h.root
	address.Path += "/" + name
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return reply{}, err
	}
	if last.conditions != nil {
		request.Header = last.conditions.Clone()
	}
	response, err := h.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, failure.Err // without the query
	} else if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	// Reading the body of a refusal too keeps the connection open.
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch {
	case response.StatusCode == http.StatusNotModified && last.conditions != nil:
		return last, nil
	case response.StatusCode != http.StatusOK:
		return reply{}, &statusError{response.StatusCode, min(retry.After(response.Header, time.Now()), maxRetryAfter)}
	case err != nil:
		return reply{}, err
	case len(body) > limit:
		return reply{}, fmt.Errorf("the reply is over the limit of %d bytes", limit)
	}
	return reply{body, conditionsFrom(response.Header)}, nil
}

// conditionsFrom returns nil for a file that was changed just now. Servers make both of their marks from a time in
// whole seconds, so a second change within that second would go unseen for ever.
func conditionsFrom(header http.Header) http.Header {
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	now, _ := http.ParseTime(header.Get("Date"))
	switch {
	case err == nil && now.Sub(modified) < 2*time.Second:
	case header.Get("ETag") != "":
		return http.Header{"If-None-Match": {header.Get("ETag")}}
	case err == nil:
		return http.Header{"If-Modified-Since": {header.Get("Last-Modified")}}
	}
	return nil
}

type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.code == http.StatusNotFound || e.code == http.StatusGone)
}
