package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/support/headless"
	"github.com/terrella-viewer/terrella/internal/wire"
)

const (
	// maxBody bounds any one answer, also once it is decompressed.
	maxBody = 128 << 20
	// A refused request is made up to attempts times, after waits of at most longestWait.
	attempts    = 3
	longestWait = 5 * time.Second
)

// host makes requests as the viewer's page would. It is safe for concurrent use once page is settled.
type host struct {
	page    *url.URL
	client  *http.Client
	timeout time.Duration
	// unshared is the first answer to which a redirect led, and that a browser would keep from the page.
	unshared atomic.Pointer[answer]
}

func newHost(address headless.Address, timeout time.Duration) *host {
	h := &host{page: address.Page, timeout: timeout}
	h.client = &http.Client{Transport: headless.NewTransport(address.Page.String(), address.Token), CheckRedirect: h.followRedirect}
	return h
}

// String returns the page's address without a password.
func (h *host) String() string {
	page := *h.page
	page.User = nil
	return page.String()
}

func (h *host) origin() string { return headless.Origin(h.page) }

func (h *host) followRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("it redirects in a circle")
	}
	if headless.Origin(next.URL) != h.origin() && next.Header.Get("Origin") == "" {
		next.Header.Set("Origin", h.origin())
	}
	return nil
}

// answer is a response with its body read. As an error, it is one whose status was not the wanted one.
type answer struct {
	status int
	header http.Header
	body   []byte
	// from is where redirects have led.
	from *url.URL
}

func (a *answer) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("the answer is %d %s", a.status, http.StatusText(a.status)))
	if reason := a.reason(); reason != "" {
		return status + " (" + reason + ")"
	}
	return status
}

// reason returns the first line of a body in plain text.
func (a *answer) reason() string {
	if !strings.HasPrefix(a.header.Get("Content-Type"), "text/plain") {
		return ""
	}
	line, _, _ := strings.Cut(string(a.body[:min(len(a.body), 300)]), "\n")
	return strings.TrimSpace(line)
}

func (a *answer) sharedWith(origin string) bool {
	allowed := a.header.Values("Access-Control-Allow-Origin")
	return len(allowed) == 1 && (allowed[0] == "*" || allowed[0] == origin)
}

// silence is the error of a request that got no whole answer.
type silence struct{ error }

func (s silence) Unwrap() error { return s.error }

// statusOf returns the status behind an error, or zero.
func statusOf(err error) int {
	if a, ok := errors.AsType[*answer](err); ok {
		return a.status
	}
	return 0
}

// get fails unless the status is of the 200s. A path is relative to the page, and header may be nil.
func (h *host) get(ctx context.Context, path string, header http.Header) (*answer, error) {
	return h.patiently(ctx, func() (*answer, error) { return h.getOnce(ctx, path, header) })
}

// patiently repeats a request that is refused, as Retry-After asks.
func (h *host) patiently(ctx context.Context, request func() (*answer, error)) (*answer, error) {
	for attempt := 1; ; attempt++ {
		a, err := request()
		if err != nil {
			return nil, err
		}
		if a.status < 300 {
			return a, nil
		}
		if _, refused := wire.RefusalIn(a.status, a.body); !refused || attempt == attempts {
			return nil, a
		}
		asked := retry.After(a.header, time.Now())
		if err := retry.Sleep(ctx, min(max(asked, time.Second), longestWait)); err != nil {
			return nil, err
		}
	}
}

func (h *host) getOnce(ctx context.Context, path string, header http.Header) (*answer, error) {
	// The time runs from the last byte, so that a large file may come over a slow line.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(h.timeout, func() { cancel(context.DeadlineExceeded) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.page.String()+path, nil)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := h.client.Do(request)
	if err != nil {
		return nil, silence{cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)} // without the address, which is said elsewhere
	}
	defer response.Body.Close()
	a := &answer{status: response.StatusCode, header: response.Header, from: response.Request.URL}
	a.body, err = io.ReadAll(io.LimitReader(flowing{response.Body, func() { stall.Reset(h.timeout) }}, maxBody))
	if err != nil {
		return nil, silence{cmp.Or(context.Cause(ctx), err)}
	}
	if path != "" && headless.Origin(a.from) != h.origin() && a.status < 300 && !a.sharedWith(cmp.Or(header.Get("Origin"), h.origin())) {
		h.unshared.CompareAndSwap(nil, a)
	}
	return a, nil
}

// flowing tells of each read.
type flowing struct {
	io.Reader
	told func()
}

func (f flowing) Read(data []byte) (int, error) {
	f.told()
	return f.Reader.Read(data)
}

// blocked makes a finding of an error that says nothing about the thing asked for, and reports whether it was one.
func (e *exam) blocked(thing string, err error) bool {
	a, answered := errors.AsType[*answer](err)
	if _, silent := errors.AsType[silence](err); silent {
		cause, fix := e.explainSilence(err)
		e.find(Unreachable, Error, "No answer came for "+thing+": "+cause+".", fix)
		return true
	} else if !answered {
		return false
	}
	switch limit, refused := wire.RefusalIn(a.status, a.body); {
	case refused:
		e.refused = true
		e.find(Busy, Error, fmt.Sprintf("The server refused %s %d times: %s.", thing, attempts, limit), busyFix)
	case a.status == http.StatusUnauthorized && !strings.HasPrefix(a.header.Get("WWW-Authenticate"), "Bearer"):
		e.find(AccessDenied, Error, "Something in front of the server asks for a login: "+a.Error()+".",
			"Put the name and password in the address, as https://NAME:PASSWORD@HOST/, or examine the server from behind that login.")
	case a.status == http.StatusUnauthorized && e.Address.Token == "":
		e.find(AccessDenied, Error, "The server needs its access token, and links never hold one.",
			"Give it to this command with --token or TERRELLA_TOKEN. A player opens the page once with ?token=TOKEN before the #.")
	case a.status == http.StatusUnauthorized:
		e.find(AccessDenied, Error, "The server does not accept this access token.",
			"Use the one that terrella serve was started with, and have any proxy pass the Authorization header on.")
	case a.status > http.StatusNotImplemented:
		e.find(Unreachable, Error, "A proxy answers for "+thing+", but cannot reach the server behind it: "+a.Error()+".",
			"Start terrella serve, and compare its --addr with the proxy's upstream address.")
	default:
		return false
	}
	return true
}

const busyFix = "Raise that limit (see terrella serve --help), or add a replica. Behind a proxy, give --trusted-proxy, " +
	"or all players count as one address."

func (e *exam) explainSilence(err error) (cause, fix string) {
	name := e.host.page.Hostname()
	_, unnamed := errors.AsType[*net.DNSError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	certificate, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case unnamed:
		return "the name " + name + " does not resolve", "Check the spelling of the address, and its DNS record."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens at " + e.host.page.Host,
			"Start terrella serve, and check the port. With its default --addr it answers only on its own computer."
	case distrusted:
		return "its certificate is not accepted (" + certificate.Err.Error() + ")",
			"Install a current certificate for " + name + " with its whole chain. For a private authority, set SSL_CERT_FILE."
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return "the server does not speak TLS", "Use http:// in the address, or give the server a certificate."
	case errors.Is(err, context.DeadlineExceeded):
		return "it stayed silent for " + e.Timeout.String(), "Check that the server runs and is not overloaded, and that no firewall drops its port."
	}
	return err.Error(), "Check that the server runs, and the proxies and firewalls on the way to it."
}
