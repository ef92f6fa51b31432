package layout

import (
	"encoding/binary"
	"fmt"

	"github.com/terrella-viewer/terrella/internal/binread"
	"github.com/terrella-viewer/terrella/terrain"
)

// A shard is a head, index pages, then tiles. Its name is the hash of the head, which holds the hashes of the pages,
// which hold those of the tiles: so the name vouches for any range that a reader fetches.
const (
	// PageSlots is the number of slots that one index page covers.
	PageSlots = 128
	// Pages is the most index pages that a shard has.
	Pages = terrain.ShardTiles / PageSlots

	entrySize  = 4 + 4 + hashSize
	frameBytes = 8
)

func headEnvelope() terrain.Envelope {
	return terrain.Envelope{Magic: "TRS", Version: 1, MaxSize: MaxPageBytes}
}

func indexEnvelope() terrain.Envelope {
	return terrain.Envelope{Magic: "TRI", Version: 1, MaxSize: MaxPageBytes}
}

// Extent is a run of bytes within a shard.
type Extent struct {
	Offset, Length int64
	Hash           Hash
}

// Head is the start of a shard.
type Head struct {
	Presence terrain.Presence
	// Index locates each index page, and Tiles the tiles that it lists. Both are zero where it would list none.
	Index, Tiles [Pages]Extent
}

// Index locates the tiles in the slots of one page, counting from the first of them. An absent tile is zero.
type Index [PageSlots]Extent

// EncodeShard returns what precedes the tiles of a shard, given their lengths and hashes. They follow in slot order.
// A shard with no tiles has the zero Ref.
func EncodeShard(id ShardID, tiles *[terrain.ShardTiles]Extent) (Ref, []byte) {
	ref := Ref{First: id, Last: id}
	var presence terrain.Presence
	var table, pages []byte
	for page := range Pages {
		index, offset := indexEnvelope().Begin(), uint32(0)
		for slot := page * PageSlots; slot < (page+1)*PageSlots; slot++ {
			if tile := tiles[slot]; tile.Length > 0 {
				presence.Set(slot)
				ref.Tiles++
				index = binary.LittleEndian.AppendUint32(index, offset)
				index = binary.LittleEndian.AppendUint32(index, uint32(tile.Length))
				index = append(index, tile.Hash[:]...)
				offset += uint32(tile.Length)
			}
		}
		if offset > 0 {
			index = indexEnvelope().Seal(index)
			hash := Sum(index)
			table = append(binary.AppendUvarint(table, uint64(offset)), hash[:]...)
			pages = append(pages, index...)
			ref.Bytes += uint64(len(index)) + uint64(offset)
		}
	}
	if ref.IsZero() {
		return Ref{}, nil
	}
	head := binary.AppendUvarint(headEnvelope().Begin(), uint64(id))
	head = headEnvelope().Seal(append(append(head, presence[:]...), table...))
	ref.Hash, ref.Length = Sum(head), uint64(len(head))
	ref.Bytes += ref.Length
	return ref, append(head, pages...)
}

// DecodeHead reads the head of the shard that ref names.
func DecodeHead(ref Ref, data []byte) (*Head, error) {
	if err := ref.Hash.Check(data); err != nil {
		return nil, err
	}
	body, err := headEnvelope().Open(data)
	if err != nil {
		return nil, err
	}
	head, r := new(Head), binread.New(body)
	id := ShardID(r.Uvarint())
	copy(head.Presence[:], r.Bytes(uint64(len(head.Presence))))
	offset := int64(len(data))
	for page := range Pages {
		count := int64(head.Presence.CountBelow((page+1)*PageSlots) - head.Presence.CountBelow(page*PageSlots))
		if count == 0 {
			continue
		}
		tileBytes := r.Uvarint()
		if tileBytes > uint64(count)*terrain.MaxTileBytes {
			return nil, fmt.Errorf("%w: %d tiles cannot take %d bytes", terrain.ErrCorrupt, count, tileBytes)
		}
		head.Tiles[page].Length = int64(tileBytes)
		head.Index[page] = Extent{Offset: offset, Length: frameBytes + count*entrySize}
		copy(head.Index[page].Hash[:], r.Bytes(hashSize))
		offset += head.Index[page].Length
	}
	for page := range Pages {
		if head.Index[page].Length > 0 {
			head.Tiles[page].Offset = offset
			offset += head.Tiles[page].Length
		}
	}
	if r.Failed() || r.Len() > 0 || id != ref.First || uint64(offset) != ref.Bytes ||
		uint64(head.Presence.CountBelow(terrain.ShardTiles)) != ref.Tiles ||
		uint64(head.Presence.CountBelow(ref.First.Shard().Slots())) != ref.Tiles {
		return nil, fmt.Errorf("%w: the head is not that of shard %v with %d tiles in %d bytes", terrain.ErrCorrupt, ref.First, ref.Tiles, ref.Bytes)
	}
	return head, nil
}

// DecodeIndex reads one of the shard's index pages.
func (h *Head) DecodeIndex(page int, data []byte) (*Index, error) {
	if err := h.Index[page].Hash.Check(data); err != nil {
		return nil, err
	}
	body, err := indexEnvelope().Open(data)
	if err != nil {
		return nil, err
	}
	index, r, end := new(Index), binread.New(body), int64(0)
	for i := range index {
		if !h.Presence.Has(page*PageSlots + i) {
			continue
		}
		entry := r.Bytes(entrySize)
		if r.Failed() {
			return nil, fmt.Errorf("%w: the index is shorter than the presence map", terrain.ErrCorrupt)
		}
		tile := Extent{int64(binary.LittleEndian.Uint32(entry)), int64(binary.LittleEndian.Uint32(entry[4:])), Hash(entry[8:])}
		if tile.Offset != end || tile.Length == 0 || tile.Length > terrain.MaxTileBytes {
			return nil, fmt.Errorf("%w: a tile of %d bytes at %d, expected one at %d", terrain.ErrCorrupt, tile.Length, tile.Offset, end)
		}
		index[i], end = tile, end+tile.Length
	}
	if end != h.Tiles[page].Length {
		return nil, fmt.Errorf("%w: the index lists %d bytes of tiles, expected %d", terrain.ErrCorrupt, end, h.Tiles[page].Length)
	}
	return index, nil
}
