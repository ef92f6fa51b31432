package lod

import (
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
)

// mostDecoding bounds the images that the host decodes at once.
const mostDecoding = 8

// ImageStore keeps decoded image tiles where the host draws from.
//
// Deprecated: not meant for other programs.
type ImageStore interface {
	// Load puts a tile's texels in a slot, in place of what was there. It calls done, at once or later, on the goroutine
	// that uses the Pool. The host then calls Tick.
	Load(slot int, tile terrain.ImageTile, done func(decoded bool))
}

// image is the content of a tile in an image layer. Engines may share it.
type image struct {
	terrain.ImageTile
	// slot means something while the slots have this image there.
	slot             int
	decoding, broken bool
	// drapes counts those that show it.
	drapes int
	// wantedAt is the last time that a view wanted it. It fades in from shownAt, once shown is set.
	wantedAt, shownAt time.Duration
	shown             bool
}

// imageIn returns nil unless the tile is present.
func imageIn(entry *tiles.Entry) *image {
	picture, _ := entry.Content().(*image)
	return picture
}

// imageSlots says which image each slot of a store holds.
type imageSlots struct {
	pool            *Pool
	store           ImageStore
	held            []*image
	limit, decoding int
}

// KeepImages lets the engines show image layers from some slots of a store, and forgets what another store held.
// The chunks make do with fewer than the budget gave them. None is built again for that.
//
// Deprecated: not meant for other programs.
func (p *Pool) KeepImages(store ImageStore, slots, chunks int) {
	p.images = &imageSlots{pool: p, store: store, limit: slots}
	p.makeDo(chunks)
}

func (p *Pool) makeDo(chunks int) {
	p.budget.Chunks = min(max(chunks, MinChunks), p.budget.Chunks)
	p.shareOut()
	for _, e := range p.engines {
		e.clearDrape()
	}
}

func (s *imageSlots) holds(picture *image) bool {
	return s != nil && picture.slot < len(s.held) && s.held[picture.slot] == picture
}

func (s *imageSlots) ready(picture *image) bool {
	return s.holds(picture) && !picture.decoding && !picture.broken
}

// load starts to decode an image, if that is still to do and its turn has come. It reports false when there is no room.
func (s *imageSlots) load(picture *image, jumpedAt time.Duration) bool {
	if s.holds(picture) || picture.broken || s.decoding == mostDecoding {
		return true
	}
	slot := s.vacate(picture.wantedAt, jumpedAt)
	if slot < 0 {
		return false
	}
	s.held[slot], picture.slot, picture.decoding, picture.shown = picture, slot, true, false
	s.decoding++
	s.store.Load(slot, picture.ImageTile, func(decoded bool) {
		if s.pool.images != s {
			return
		}
		s.decoding--
		picture.decoding, picture.broken = false, !decoded
		for _, e := range s.pool.engines {
			e.over.stirred, e.over.stale = true, e.over.stale || !decoded
		}
	})
	return true
}

// vacate returns the slot that has been out of use the longest, or a new one, or -1. A new one costs the store memory, so
// it is taken only to keep images that a turn may show again: those that were wanted since the last jump.
func (s *imageSlots) vacate(now, jumpedAt time.Duration) int {
	oldest, oldestAt := -1, now
	for slot, picture := range s.held {
		if picture.drapes == 0 && !picture.decoding && picture.wantedAt < oldestAt {
			oldest, oldestAt = slot, picture.wantedAt
		}
	}
	if len(s.held) < s.limit && (oldest < 0 || oldestAt >= jumpedAt) {
		s.held = append(s.held, nil)
		return len(s.held) - 1
	}
	return oldest
}
