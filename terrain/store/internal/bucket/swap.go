package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/terrain/store/internal/files"
)

const (
	// maxPointerBytes is more than any pointer takes.
	maxPointerBytes = 2 << 20

	swapTries = 5
	swapPause = 100 * time.Millisecond
)

// Swap implements files.Backend. Few servers can delete on a condition, so removing a pointer can undo a write that
// lands just before it.
func (b *Backend) Swap(ctx context.Context, name string, old, next []byte) error {
	if err := b.CheckConditions(ctx); err != nil {
		return err
	}
	return b.whileLeased(ctx, func(ctx context.Context) error { return b.swap(ctx, name, old, next) })
}

// swap never lets the client repeat a write blindly. One whose reply was lost would be refused the second time, and
// the caller, told that nothing happened, would roll back twice.
func (b *Backend) swap(ctx context.Context, name string, old, next []byte) error {
	var failure, doubt error
	for try := 0; ; try++ {
		current, etag, err := b.pointer(ctx, name)
		switch {
		case err == nil && doubt != nil && bytes.Equal(current, next):
			return nil
		case doubt != nil && (err != nil || !same(current, old) || try == swapTries):
			return fmt.Errorf("%w; the write may have landed, so look before you try again", doubt)
		case err != nil:
			return err
		case !same(current, old):
			return fmt.Errorf("%s: %w", name, files.ErrChanged)
		case try == swapTries:
			return failure
		case next == nil:
			return b.remove(ctx, name)
		}
		_, failure = b.putIf(ctx, name, etag, next)
		switch {
		case failure == nil:
			return nil
		case refused(failure):
		case statusOf(failure)/100 == 4:
			return failure
		default:
			doubt = failure
		}
		_ = retry.Sleep(ctx, swapPause<<try) // the next read reports it
	}
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// pointer returns nil and no ETag for a missing file.
func (b *Backend) pointer(ctx context.Context, name string) (data []byte, etag string, err error) {
	data, etag, err = b.get(ctx, name, minio.GetObjectOptions{}, maxPointerBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return data, etag, err
}

// putIf writes a file that has an ETag or, if that is empty, does not exist. It returns the new ETag. It does not
// repeat a request that may have been carried out.
func (b *Backend) putIf(ctx context.Context, name, etag string, data []byte) (string, error) {
	options, digest := minio.PutObjectOptions{CacheControl: "no-cache"}, md5.Sum(data)
	if etag == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(etag)
	}
	body := func() io.Reader { return bytes.NewBuffer(data) }
	return b.upload(ctx, name, body, int64(len(data)), digest[:], options)
}

// refused reports whether a conditional write lost to another write, to one in progress, or to a delete.
func refused(err error) bool {
	return statusOf(err) == http.StatusPreconditionFailed || statusOf(err) == http.StatusConflict || errors.Is(err, fs.ErrNotExist)
}
