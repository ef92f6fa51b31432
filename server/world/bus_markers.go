package world

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/terrain"
)

// sharedBoard keeps a board in step with the bucket. Each change names the revision that it replaces, so of two servers
// that change one marker, one fails and looks again.
type sharedBoard struct {
	*board
	bus *bus
	// loaded is set while the board follows the bucket.
	loaded atomic.Bool
	// revisions has the last of each marker, also of those that are gone. The board's lock guards it.
	revisions map[wire.ID]uint64
}

func markerPrefix(room Address) string { return "marker." + room.Channel + "." + room.Planet + "." }

func (b *sharedBoard) key(id wire.ID) string { return fmt.Sprint(markerPrefix(b.address), id.Number()) }

// isStale reports whether a write was refused because the key has another revision.
func isStale(err error) bool {
	refused, ok := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, jetstream.ErrKeyExists) || ok && refused.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant
}

// follow ends with ctx.
func (b *sharedBoard) follow(ctx context.Context, log *slog.Logger) {
	for logged := ""; ctx.Err() == nil; {
		if b.bus.conn.IsConnected() {
			err := b.watch(ctx, log)
			if err != nil && ctx.Err() == nil && err.Error() != logged {
				logged = err.Error()
				log.Error("cannot read the markers from the bus", "error", err)
			}
			b.bus.forgetStore()
		}
		_ = retry.Sleep(ctx, busRedial) // the loop ends with the context
	}
}

// watch reads all markers, and then each change until the connection is another.
func (b *sharedBoard) watch(ctx context.Context, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer b.loaded.Store(false)
	slow, connection := time.AfterFunc(2*busPatience, stop), b.bus.returns.Load()
	defer slow.Stop()
	bucket, err := b.bus.store(ctx)
	if err != nil {
		return err
	}
	watcher, err := bucket.Watch(ctx, markerPrefix(b.address)+"*")
	if err != nil {
		return err
	}
	defer stopWatching(watcher)
	check, first := time.NewTicker(busRedial), map[string]jetstream.KeyValueEntry{}
	defer check.Stop()
	for b.bus.conn.IsConnected() && b.bus.returns.Load() == connection {
		select {
		case entry, open := <-watcher.Updates():
			switch {
			case !open:
				return errors.New("the bus has ended the watch")
			case entry == nil: // the end of what was there
				slow.Stop()
				b.load(slices.Collect(maps.Values(first)), log)
				first = nil
			case first != nil:
				slow.Reset(2 * busPatience)
				first[entry.Key()] = entry
			default:
				b.take(entry)
			}
		case <-check.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// stopWatching also lets the library's goroutine go, which may be waiting to hand over an entry.
func stopWatching(watcher jetstream.KeyWatcher) {
	go func() { _ = watcher.Stop() }() // it fails on a connection that is lost, or has been stopped by its context
	for range watcher.Updates() {      //nolint:revive // they are dropped
	}
}

// read returns no marker for an entry that says that it is gone.
func read(entry jetstream.KeyValueEntry) (id wire.ID, marker *wire.Thing, err error) {
	number, _ := strconv.ParseUint(entry.Key()[strings.LastIndexByte(entry.Key(), '.')+1:], 10, 61)
	if entry.Operation() != jetstream.KeyValuePut {
		return wire.Marker.ID(number), nil, nil
	}
	decoded, err := decodeMarker(number, entry.Value())
	if err != nil {
		return wire.Marker.ID(number), nil, fmt.Errorf("%s: %w", entry.Key(), err)
	}
	return decoded.ID, &decoded, nil
}

func (b *sharedBoard) load(entries []jetstream.KeyValueEntry, log *slog.Logger) {
	b.changing.Lock()
	defer b.changing.Unlock()
	var markers []wire.Thing
	b.revisions = map[wire.ID]uint64{}
	for _, entry := range entries {
		id, marker, err := read(entry)
		if err != nil {
			log.Error("a stored marker is left out", "error", err)
		} else if marker != nil {
			markers = append(markers, *marker)
		}
		b.revisions[id] = entry.Revision()
	}
	b.show(markers)
	b.loaded.Store(true)
}

func (b *sharedBoard) take(entry jetstream.KeyValueEntry) {
	id, marker, _ := read(entry) // one that is damaged is left out, and logged at the next load
	b.apply(id, entry.Revision(), marker)
}

// apply shows a revision, or no marker, unless a later one has come by another way.
func (b *sharedBoard) apply(id wire.ID, revision uint64, marker *wire.Thing) {
	b.changing.Lock()
	defer b.changing.Unlock()
	if revision <= b.revisions[id] {
		return
	}
	b.revisions[id] = revision
	others, _, err := b.without(id)
	if err != nil {
		others = slices.Clone(*b.current.Load())
	}
	if marker == nil {
		b.current.Store(&others)
	} else {
		_ = b.put(others, *marker) // there is no ledger to fail
	}
}

func (b *sharedBoard) add(ctx context.Context, marker wire.Thing, limit int) (wire.Thing, error) {
	ctx, cancel := context.WithTimeout(ctx, busPatience)
	defer cancel()
	if err := b.checkRoom(limit); err != nil {
		return marker, err
	}
	bucket, err := b.bus.store(ctx)
	if err != nil {
		return marker, err
	}
	var revision uint64
	if marker.ID == 0 {
		revision, err = b.createAnew(ctx, bucket, &marker)
	} else {
		revision, err = bucket.Create(ctx, b.key(marker.ID), encodeMarker(marker))
	}
	if err == nil {
		b.apply(marker.ID, revision, &marker)
	}
	return marker, err
}

// createAnew gives a marker a number. It passes over those that came from a state directory.
func (b *sharedBoard) createAnew(ctx context.Context, bucket jetstream.KeyValue, marker *wire.Thing) (revision uint64, _ error) {
	for {
		number, err := b.bus.nextNumber(ctx)
		if err == nil {
			marker.ID = wire.Marker.ID(number)
			revision, err = bucket.Update(ctx, b.key(marker.ID), encodeMarker(*marker), 0)
		}
		if !isStale(err) {
			return revision, err
		}
	}
}

func (b *sharedBoard) move(ctx context.Context, id wire.ID, to terrain.LatLon) (wire.Thing, error) {
	return b.change(ctx, id, func(ctx context.Context, bucket jetstream.KeyValue, marker *wire.Thing, last uint64) error {
		marker.LatLon = to
		revision, err := bucket.Update(ctx, b.key(id), encodeMarker(*marker), last)
		if err == nil {
			b.apply(id, revision, marker)
		}
		return err
	})
}

func (b *sharedBoard) pickUp(ctx context.Context, id wire.ID) (wire.Thing, error) {
	return b.change(ctx, id, func(ctx context.Context, bucket jetstream.KeyValue, _ *wire.Thing, last uint64) error {
		err := bucket.Delete(ctx, b.key(id), jetstream.LastRevision(last))
		if err == nil {
			b.apply(id, last+1, nil) // its own revision is not told, and is at least that
		}
		return err
	})
}

// change tries a write until it meets the revision that the board has. Between tries, the board catches up.
func (b *sharedBoard) change(ctx context.Context, id wire.ID, write func(context.Context, jetstream.KeyValue, *wire.Thing, uint64) error) (wire.Thing, error) {
	const catchingUp = 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, busPatience)
	defer cancel()
	bucket, err := b.bus.store(ctx)
	for err == nil {
		b.changing.Lock()
		_, marker, gone := b.without(id)
		last := b.revisions[id]
		b.changing.Unlock()
		if gone != nil {
			return marker, gone
		}
		if err := write(ctx, bucket, &marker, last); !isStale(err) {
			return marker, err
		}
		var entry jetstream.KeyValueEntry
		entry, err = bucket.Get(ctx, b.key(id))
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return marker, errMarkerGone
		} else if err == nil {
			b.take(entry)
			time.Sleep(catchingUp)
		}
	}
	return wire.Thing{}, err
}
