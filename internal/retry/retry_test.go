package retry

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitsDoubleUntilTheAttemptsOrTheContextEnd(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		wait        func(usual time.Duration) time.Duration
		tries       int
		least, most time.Duration
		err         error
	}{
		"passing":   {func(usual time.Duration) time.Duration { return usual }, 4, 3500 * time.Millisecond, 10500 * time.Millisecond, refused},
		"final":     {func(time.Duration) time.Duration { return Never }, 1, 0, 0, refused},
		"held back": {func(time.Duration) time.Duration { return 40 * time.Second }, 2, time.Minute, time.Minute, context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start, tries := time.Now(), 0
			err := Do(ctx, 4, time.Second, func(usual time.Duration) (time.Duration, error) {
				tries++
				return c.wait(usual), refused
			})
			if took := time.Since(start); !errors.Is(err, c.err) || tries != c.tries || took < c.least || took > c.most {
				t.Errorf("%s: %v after %d tries and %v", name, err, tries, took)
			}
		})
	}
}

func TestADateIsMeasuredByTheHostsClock(t *testing.T) {
	header := http.Header{"Retry-After": {"Wed, 21 Oct 2015 07:28:09 GMT"}, "Date": {"Wed, 21 Oct 2015 07:28:00 GMT"}}
	if wait := After(header, time.Now()); wait != 9*time.Second {
		t.Errorf("a date gives %v", wait)
	}
}
