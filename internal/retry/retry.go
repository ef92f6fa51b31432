// Package retry repeats requests, and waits between them. It makes none itself.
package retry

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// Never is the wait after a failure that asking again cannot mend.
const Never time.Duration = -1

// Do calls try until it succeeds, at most some times. try is given the wait that would follow its failure, and returns
// that, a longer one, or Never. The waits double from about delay.
func Do(ctx context.Context, attempts int, delay time.Duration, try func(wait time.Duration) (time.Duration, error)) error {
	for attempt := 1; ; attempt++ {
		wait, err := try(delay/2 + rand.N(delay))
		switch {
		case err == nil || wait == Never:
			return err
		case attempt == attempts:
			return fmt.Errorf("asked %d times: %w", attempts, err)
		}
		if Sleep(ctx, wait) != nil {
			return context.Cause(ctx)
		}
		delay *= 2
	}
}

// Sleep ends early with the context, and then returns its error.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Passing reports whether asking again may help after a status.
func Passing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

// After reads a reply's Retry-After, as seconds or a date.
func After(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if count, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(count) * time.Second
	}
	return Until(text, header, now)
}

// Until measures a date in a reply by the host's own clock. One that cannot be read has passed.
func Until(date string, header http.Header, now time.Time) time.Duration {
	then, err := http.ParseTime(date)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return then.Sub(now)
}
