package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
)

// maxPause bounds what a Retry-After can ask for.
const maxPause = time.Hour

// host holds back all the requests to one server.
type host struct {
	slots chan struct{}

	lock        sync.Mutex
	pausedUntil time.Time
}

func (c *Client) host(name string) *host {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.hosts[name] == nil {
		c.hosts[name] = &host{slots: make(chan struct{}, connections)}
	}
	return c.hosts[name]
}

// enter waits for a slot, and for the end of any pause.
func (h *host) enter(ctx context.Context) error {
	for {
		select {
		case h.slots <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		h.lock.Lock()
		left := time.Until(h.pausedUntil)
		h.lock.Unlock()
		if left <= 0 {
			return nil
		}
		h.leave()
		if left > maxWait {
			return fmt.Errorf("the host has asked for a pause, of which %v is left", left.Round(time.Second))
		}
		if retry.Sleep(ctx, left) != nil {
			return context.Cause(ctx)
		}
	}
}

func (h *host) leave() { <-h.slots }

func (h *host) pause(duration time.Duration) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if until := time.Now().Add(min(duration, maxPause)); until.After(h.pausedUntil) {
		h.pausedUntil = until
	}
}

type statusError struct {
	code int
	// missing says that the host has no such file.
	missing bool
}

// statusOf returns nil for a reply that holds what was asked for.
func statusOf(address *url.URL, code int, body []byte) error {
	switch code {
	case http.StatusOK, http.StatusPartialContent:
		if len(body) == 0 {
			return &statusError{code: http.StatusNoContent, missing: true}
		}
		return nil
	case http.StatusNoContent, http.StatusNotFound, http.StatusGone,
		http.StatusBadRequest, http.StatusUnprocessableEntity: // the last two for a zoom that the host lacks
		return &statusError{code: code, missing: true}
	case http.StatusForbidden:
		// So answers a bucket that may not be listed. With a query it may mean that a signature has expired.
		return &statusError{code: code, missing: address.RawQuery == "" && bytes.Contains(body, []byte("<Code>AccessDenied</Code>"))}
	}
	return &statusError{code: code}
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the host answered %d %s", e.code, http.StatusText(e.code))
	switch e.code {
	case http.StatusOK:
		return "the host sent the whole file when asked for a part: download it, and give its path"
	case http.StatusUnauthorized, http.StatusForbidden:
		return text + ": check the key in the address"
	}
	return text
}

func (e *statusError) Is(target error) bool { return target == fs.ErrNotExist && e.missing }

func (e *statusError) overloaded() bool {
	return e.code == http.StatusTooManyRequests || e.code == http.StatusServiceUnavailable
}
