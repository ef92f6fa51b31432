package bucket

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/terrella-viewer/terrella/internal/retry"
)

const (
	// throttlePause doubles with each of throttleTries, which then take about 20 s: less than a read or a lease may.
	throttlePause = 250 * time.Millisecond
	throttleTries = 7
)

// untilAdmitted repeats a request while the server answers 429, as Cloudflare R2 and Google do to a second write of one
// file within a second. Such a request was not carried out, so even a conditional write can be sent again.
func (b *Backend) untilAdmitted(ctx context.Context, request func() error) error {
	wait := b.throttlePause
	for try := 1; ; try++ {
		err := request()
		if statusOf(err) != http.StatusTooManyRequests || try == throttleTries {
			return err
		}
		if interrupted := retry.Sleep(ctx, wait+rand.N(wait/2)); interrupted != nil {
			return fmt.Errorf("%w: %w", err, interrupted)
		}
		wait *= 2
	}
}
