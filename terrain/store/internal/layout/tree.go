package layout

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/terrella-viewer/terrella/internal/binread"
	"github.com/terrella-viewer/terrella/terrain"
)

const (
	numberBits = 42
	// A tree page that would have over maxRefs shards is split by one digit of their IDs.
	maxRefs   = 128
	digitBits = 6
	// MaxPageBytes bounds a tree page, a shard's head and an index page.
	MaxPageBytes = 8 << 10
)

// ShardID orders shards by level, then by number.
type ShardID uint64

// IDFromShard returns the ID of a valid shard.
func IDFromShard(s terrain.Shard) ShardID { return ShardID(uint64(s.Level)<<numberBits | s.Number) }

// Shard returns the shard that id names.
func (id ShardID) Shard() terrain.Shard {
	return terrain.Shard{Level: int(id >> numberBits), Number: uint64(id) & (1<<numberBits - 1)}
}

func (id ShardID) String() string { return fmt.Sprintf("%d/%d", id.Shard().Level, id.Shard().Number) }

// Ref names the shards from First to Last: a single shard itself, or else the tree page that lists them.
// The zero Ref names nothing.
type Ref struct {
	First ShardID `json:"first"`
	Last  ShardID `json:"last"`
	// Hash names the object. It covers the first Length bytes: all of a tree page, or the head of a shard.
	Hash   Hash   `json:"hash"`
	Length uint64 `json:"length"`
	// Tiles and Bytes are totals over the shards.
	Tiles uint64 `json:"tiles"`
	Bytes uint64 `json:"bytes"`
}

// IsShard reports whether r names a shard rather than a tree page.
func (r Ref) IsShard() bool { return r.First == r.Last }

// IsZero reports whether r names nothing.
func (r Ref) IsZero() bool { return r.Tiles == 0 }

func (r Ref) validate() error {
	if r.First > r.Last || !r.First.Shard().Valid() || !r.Last.Shard().Valid() || r.Length > MaxPageBytes || r.IsZero() {
		return fmt.Errorf("shards %v to %v, with %d tiles and a page of %d bytes, are out of bounds", r.First, r.Last, r.Tiles, r.Length)
	}
	return nil
}

func treeEnvelope() terrain.Envelope {
	return terrain.Envelope{Magic: "TRN", Version: 1, MaxSize: MaxPageBytes}
}

// BuildTree pages a sorted, non-empty list of shards, hands each page to put and returns the root. The shape depends
// on the IDs alone, so equal lists give equal trees and an edit changes only the pages above it.
func BuildTree(shards []Ref, put func(Hash, []byte) error) (Ref, error) {
	if len(shards) == 1 {
		return shards[0], nil
	}
	refs := shards
	if len(shards) > maxRefs {
		refs = nil
		shift := (bits.Len64(uint64(shards[0].First^shards[len(shards)-1].First)) - 1) / digitBits * digitBits
		for len(shards) > 0 {
			n := 1
			for n < len(shards) && shards[n].First>>shift == shards[0].First>>shift {
				n++
			}
			child, err := BuildTree(shards[:n], put)
			if err != nil {
				return Ref{}, err
			}
			refs, shards = append(refs, child), shards[n:]
		}
	}
	data := treeEnvelope().Begin()
	for _, ref := range refs {
		for _, field := range [...]uint64{uint64(ref.First), uint64(ref.Last - ref.First), ref.Length, ref.Tiles, ref.Bytes} {
			data = binary.AppendUvarint(data, field)
		}
		data = append(data, ref.Hash[:]...)
	}
	data = treeEnvelope().Seal(data)
	page := summarize(refs, data)
	return page, put(page.Hash, data)
}

func summarize(refs []Ref, data []byte) Ref {
	page := Ref{First: refs[0].First, Last: refs[len(refs)-1].Last, Hash: Sum(data), Length: uint64(len(data))}
	for _, ref := range refs {
		page.Tiles += ref.Tiles
		page.Bytes += ref.Bytes
	}
	return page
}

// DecodeTreePage reads the page that page names.
func DecodeTreePage(page Ref, data []byte) ([]Ref, error) {
	if err := page.Hash.Check(data); err != nil {
		return nil, err
	}
	body, err := treeEnvelope().Open(data)
	if err != nil {
		return nil, err
	}
	var refs []Ref
	for r := binread.New(body); r.Len() > 0; {
		ref := Ref{First: ShardID(r.Uvarint())}
		ref.Last, ref.Length, ref.Tiles, ref.Bytes = ref.First+ShardID(r.Uvarint()), r.Uvarint(), r.Uvarint(), r.Uvarint()
		copy(ref.Hash[:], r.Bytes(hashSize))
		if r.Failed() || ref.validate() != nil || len(refs) > 0 && ref.First <= refs[len(refs)-1].Last {
			return nil, fmt.Errorf("%w: entry %d is cut short, out of bounds or out of order", terrain.ErrCorrupt, len(refs))
		}
		refs = append(refs, ref)
	}
	if len(refs) < 2 || summarize(refs, data) != page {
		return nil, fmt.Errorf("%w: the entries do not add up to shards %v to %v", terrain.ErrCorrupt, page.First, page.Last)
	}
	return refs, nil
}
