package fetch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type standIn struct {
	*httptest.Server
	requests atomic.Int64
}

// newStandIn tells its handler the number of each request, from 1.
func newStandIn(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, number int64)) *standIn {
	s := new(standIn)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, s.requests.Add(1)) }))
	t.Cleanup(s.Close)
	return s
}

func newClient(t *testing.T, options Options) *Client {
	options.RetryDelay, options.Patience = time.Millisecond, cmp.Or(options.Patience, time.Minute)
	c := New(options)
	t.Cleanup(c.Close)
	return c
}

func anything([]byte) error { return nil }

func TestRetryAfterHoldsBackEveryRequestToTheHost(t *testing.T) {
	var refusedAt atomic.Pointer[time.Time]
	host := newStandIn(t, func(w http.ResponseWriter, r *http.Request, number int64) {
		if number == 1 || r.URL.Path == "/quota" {
			refusedAt.Store(new(time.Now()))
			w.Header().Set("Retry-After", map[bool]string{true: "1", false: "600"}[number == 1])
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		fmt.Fprint(w, r.UserAgent(), " ", time.Since(*refusedAt.Load()) >= time.Second)
	})
	c := newClient(t, Options{UserAgent: "Agent/1"})
	if body, err := c.Get(t.Context(), host.URL, anything); string(body) != "Agent/1 true" {
		t.Errorf("%q, %v", body, err)
	}
	for _, path := range []string{"/quota", "/other"} {
		if _, err := c.Get(t.Context(), host.URL+path, anything); err == nil || errors.Is(err, fs.ErrNotExist) || host.requests.Load() != 3 {
			t.Errorf("%s, in a long pause: %v after %d requests", path, err, host.requests.Load())
		}
	}
}

func TestASilentHostIsGivenUp(t *testing.T) {
	for _, start := range []string{"", "half a file"} {
		host := newStandIn(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
			if start != "" {
				fmt.Fprint(w, start)
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})
		_, err := newClient(t, Options{Patience: 20 * time.Millisecond}).Get(t.Context(), host.URL+"/secret?key=secret", anything)
		if err == nil || !strings.Contains(err.Error(), "silent") || strings.Contains(err.Error(), "secret") {
			t.Errorf("after %q: %v", start, err)
		}
	}
}

func TestWhatIsKeptAndWhatCountsAsMissing(t *testing.T) {
	const denied = "<Error><Code>AccessDenied</Code></Error>"
	for _, c := range []struct {
		status               int
		body, control, query string
		missing              bool
		requests             int64
	}{
		{status: 200, body: "tile", requests: 1},
		{status: 200, body: "tile", control: "public, max-age=3600", requests: 1},
		{status: 200, body: "tile", control: "max-age=0", requests: 2},
		{status: 200, body: "tile", control: "max-age=3600, No-Store", requests: 2},
		{status: 200, body: "apology", requests: 2},
		{status: 200, missing: true, requests: 1},
		{status: 204, missing: true, requests: 1},
		{status: 404, missing: true, requests: 1},
		{status: 403, body: denied, missing: true, requests: 1},
		{status: 403, body: denied, query: "?signature=1", requests: 2},
		{status: 403, body: "bad key", requests: 2},
		{status: 502, requests: 2 * attempts},
	} {
		host := newStandIn(t, func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.Header().Set("Cache-Control", c.control)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		options := Options{CacheDir: t.TempDir()}
		for range 2 {
			_, err := newClient(t, options).Get(t.Context(), host.URL+c.query, func(body []byte) error {
				if string(body) != "tile" {
					return errors.New("no tile")
				}
				return nil
			})
			if errors.Is(err, fs.ErrNotExist) != c.missing || (err == nil) != (c.body == "tile") {
				t.Errorf("%+v: %v", c, err)
			}
		}
		if host.requests.Load() != c.requests {
			t.Errorf("%+v: %d requests", c, host.requests.Load())
		}
	}
}

func TestARedirectDoesNotPassOnTheKey(t *testing.T) {
	other := newStandIn(t, func(w http.ResponseWriter, r *http.Request, _ int64) { fmt.Fprint(w, r.Header) })
	host := newStandIn(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.Redirect(w, r, other.URL, http.StatusFound)
	})
	if seen, err := newClient(t, Options{}).Get(t.Context(), host.URL+"?key=secret", anything); err != nil || bytes.Contains(seen, []byte("secret")) {
		t.Errorf("%s, %v", seen, err)
	}
}

func TestAFileIsReadInPartsAndNeverMixedWithItsSuccessor(t *testing.T) {
	content := make([]byte, 4*pageBytes+100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	var edition atomic.Int64
	host := newStandIn(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		if r.URL.Path == "/whole" {
			r.Header.Del("Range")
		}
		w.Header().Set("ETag", fmt.Sprintf(`"%d"`, edition.Load()))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
	c := newClient(t, Options{CacheDir: t.TempDir()})
	var file *File
	for _, requests := range []int64{3, 4} {
		var err error
		file, err = c.Open(t.Context(), host.URL)
		if err != nil {
			t.Fatal(err)
		}
		end := make([]byte, 300)
		n, err := file.ReadAt(end, file.Size-200)
		if !errors.Is(err, io.EOF) || !bytes.Equal(end[:n], content[len(content)-200:]) || host.requests.Load() != requests {
			t.Errorf("%d bytes after %d requests: %v", n, host.requests.Load(), err)
		}
	}
	edition.Add(1)
	if _, err := file.ReadAt(make([]byte, 1), pageBytes); !errors.Is(err, errChanged) {
		t.Errorf("after a change: %v", err)
	}
	if _, err := c.Open(t.Context(), host.URL+"/whole"); err == nil || !strings.Contains(err.Error(), "download it") {
		t.Errorf("without ranges: %v", err)
	}
}
