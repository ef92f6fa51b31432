package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/terrella-viewer/terrella/internal/retry"
)

var errNoConditions = errors.New("does not honour conditional writes")

// CheckConditions fails unless the server honours conditional writes. Some accept the headers and ignore them, and
// there one publisher would silently undo another.
func (b *Backend) CheckConditions(ctx context.Context) error {
	if b.checked.Load() {
		return nil
	}
	name := sharedPrefix + rand.Text() // as a lease, it expires if this process is killed
	defer b.discard(ctx, name)
	var err error
	for try := range swapTries {
		err = b.probe(ctx, name)
		if err == nil || errors.Is(err, errNoConditions) || statusOf(err)/100 == 4 {
			break
		}
		b.discard(ctx, name)
		_ = retry.Sleep(ctx, swapPause<<try)
	}
	b.checked.Store(err == nil)
	return explainProbe(b.client.EndpointURL(), err)
}

func (b *Backend) probe(ctx context.Context, name string) error {
	var first string
	for _, step := range []struct {
		header  string
		etag    *string
		allowed bool
	}{{"If-None-Match", new(""), true}, {"If-None-Match", new(""), false}, {"If-Match", &first, true}, {"If-Match", &first, false}} {
		etag, err := b.putIf(ctx, name, *step.etag, []byte(rand.Text()))
		switch {
		case notImplemented(err):
			return fmt.Errorf("%w (%s)", errNoConditions, step.header)
		case err != nil && !refused(err):
			return err
		case step.allowed != (err == nil):
			return fmt.Errorf("%w (%s)", errNoConditions, step.header)
		case first == "":
			first = etag
		}
	}
	return nil
}

func notImplemented(err error) bool {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.StatusCode == http.StatusNotImplemented || response.Code == minio.NotImplemented
}

// explainProbe says what to do about a server without conditional writes.
func explainProbe(server *url.URL, err error) error {
	const remedy = "publish to a directory and copy that to the bucket, from which serve can read it"
	google := strings.HasSuffix(server.Hostname(), ".googleapis.com")
	switch {
	case google && (errors.Is(err, errNoConditions) || statusOf(err) == http.StatusBadRequest):
		return fmt.Errorf("nothing was published: Google Cloud Storage applies If-Match and If-None-Match only to reads, "+
			"so publishers could undo each other, and no setting changes that; %s: %w", remedy, err)
	case errors.Is(err, errNoConditions):
		return fmt.Errorf("nothing was published: %s %w, so publishers could undo each other; %s, or use a server that has them",
			server.Host, err, remedy)
	}
	return err
}
