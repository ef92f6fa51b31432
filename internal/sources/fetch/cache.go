package fetch

import (
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
)

const (
	// defaultLifetime is for a reply that does not say how long it may be kept.
	defaultLifetime = 7 * 24 * time.Hour
	// missingLifetime bounds how long a file is known to be missing.
	missingLifetime = 24 * time.Hour
	// An entry starts with the Unix time at which it expires.
	expiryBytes = 8
)

// recall returns an empty body for a file that is known to be missing.
func (c *Client) recall(name string) (body []byte, fresh bool) {
	entry, found := c.cache.Get(name)
	if !found || len(entry) < expiryBytes || time.Now().Unix() >= int64(binary.LittleEndian.Uint64(entry)) {
		return nil, false
	}
	return entry[expiryBytes:], true
}

func (c *Client) keep(name string, body []byte, lifetime time.Duration) {
	if lifetime > 0 {
		expiry := binary.LittleEndian.AppendUint64(nil, uint64(time.Now().Add(lifetime).Unix()))
		c.cache.Put(name, append(expiry, body...))
	}
}

// lifetime returns how long a reply may be kept.
func lifetime(header http.Header, now time.Time) time.Duration {
	seconds := func(text string) time.Duration {
		count, _ := strconv.ParseUint(strings.Trim(text, `"`), 10, 32)
		return time.Duration(count) * time.Second
	}
	left := defaultLifetime
	if date := header.Get("Expires"); date != "" {
		left = retry.Until(date, header, now)
	}
	for directive := range strings.SplitSeq(strings.Join(header.Values("Cache-Control"), ","), ",") {
		switch name, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(directive)), "="); name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			left = seconds(value) - seconds(header.Get("Age"))
		}
	}
	return left
}
