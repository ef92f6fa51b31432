package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/terrain/store/internal/files"
)

// A bucket has no locks, so each holder keeps rewriting a file of its own: its lease. It writes the lease and then
// lists the others, so of two that exclude each other at least one sees the other. A lease that is a term old, by the
// server's clock alone, is revoked with a conditional write, which its holder finds out before it changes anything more.
const (
	leaseDir     = files.PrivateDir + "/leases/"
	sharedPrefix = leaseDir + "shared-"
	alonePrefix  = leaseDir + "alone-"
	revoked      = "revoked"

	leaseTerm     = time.Minute
	renewalsATerm = 6
	longestWait   = 2 * time.Second
)

var errLeaseLost = errors.New("this process was stopped or cut off for so long that it lost its lock on the store: run the command again")

type lease struct {
	name string

	mu sync.Mutex
	// renewed has no monotonic reading, since that clock stops while a machine sleeps.
	renewed  time.Time
	released bool
}

// Lock implements files.Backend. The lock of a process that has died ends within a term.
func (b *Backend) Lock(ctx context.Context, alone bool, waiting func()) (func(), error) {
	if err := b.CheckConditions(ctx); err != nil {
		return nil, err
	}
	for wait := 20 * time.Millisecond; ; wait = min(2*wait, longestWait) {
		switch unlock, err := b.tryLock(ctx, alone); {
		case unlock != nil || err != nil:
			return unlock, err
		case waiting != nil:
			waiting()
			waiting = nil
		}
		if err := retry.Sleep(ctx, wait/2+mathrand.N(wait)); err != nil {
			return nil, err
		}
	}
}

// tryLock returns nil if the lock is taken.
func (b *Backend) tryLock(ctx context.Context, alone bool) (unlock func(), err error) {
	l := &lease{name: sharedPrefix + rand.Text(), renewed: time.Now().Round(0)}
	if alone {
		l.name = alonePrefix + rand.Text()
	}
	free := false
	err = b.swap(ctx, l.name, nil, []byte(rand.Text()))
	if err == nil {
		free, err = b.revokeExpiredRivals(ctx, l.name, alone)
	}
	if !free {
		b.discard(ctx, l.name)
		return nil, err
	}
	return b.hold(l), nil
}

// revokeExpiredRivals revokes the expired leases that exclude own, and reports whether no other does.
func (b *Backend) revokeExpiredRivals(ctx context.Context, own string, alone bool) (free bool, err error) {
	var now time.Time
	var rivals []minio.ObjectInfo
	for object, err := range b.objects(ctx, leaseDir) {
		switch {
		case err != nil:
			return false, err
		case object.Key == own:
			now = object.LastModified
		case alone || strings.HasPrefix(object.Key, alonePrefix):
			rivals = append(rivals, object)
		}
	}
	if now.IsZero() {
		return false, fmt.Errorf("%s does not list a file that was just written, so it cannot keep gc and publishers apart", b.client.EndpointURL().Host)
	}
	for _, rival := range rivals {
		if now.Sub(rival.LastModified) <= b.term {
			return false, nil
		}
		if _, err := b.putIf(ctx, rival.Key, rival.ETag, []byte(revoked)); refused(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		b.discard(ctx, rival.Key)
	}
	return true, nil
}

// hold renews a lease until release is called.
func (b *Backend) hold(l *lease) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = append(b.held, l)
	ctx, stop := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for retry.Sleep(ctx, b.term/renewalsATerm) == nil {
			// A write that is cut short could land after the release. A failure is met again by the next write.
			_ = b.renew(context.WithoutCancel(ctx), l, 0)
		}
	})
	return sync.OnceFunc(func() {
		stop()
		renewing.Wait()
		l.mu.Lock()
		l.released = true
		l.mu.Unlock()
		b.mu.Lock()
		b.held = slices.DeleteFunc(b.held, func(other *lease) bool { return other == l })
		b.mu.Unlock()
		b.discard(ctx, l.name)
	})
}

// renew starts a new term, unless the present one is younger than age.
func (b *Backend) renew(ctx context.Context, l *lease, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := time.Now().Round(0)
	if l.released || start.Sub(l.renewed).Abs() < age {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	current, _, err := b.pointer(ctx, l.name)
	if err == nil && (current == nil || string(current) == revoked) {
		return errLeaseLost
	}
	if err == nil {
		err = b.swap(ctx, l.name, current, []byte(rand.Text()))
	}
	if errors.Is(err, files.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		return errLeaseLost
	}
	if err == nil {
		l.renewed = start
	}
	return err
}

// confirmLeases fails unless every lease of this Backend was renewed within age, or can be now.
func (b *Backend) confirmLeases(ctx context.Context, age time.Duration) error {
	b.mu.Lock()
	held := slices.Clone(b.held)
	b.mu.Unlock()
	for _, l := range held {
		if err := b.renew(ctx, l, age); err != nil {
			return err
		}
	}
	return nil
}

// whileLeased runs a change that needs the lock, and gives up on it well before the leases could expire.
func (b *Backend) whileLeased(ctx context.Context, change func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm/2)
	defer cancel()
	if err := b.confirmLeases(ctx, 0); err != nil {
		return err
	}
	return change(ctx)
}

// discard removes a lease, even after an interrupt. One that stays will expire.
func (b *Backend) discard(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = b.remove(ctx, name)
}
