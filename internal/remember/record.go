package remember

import (
	"fmt"
	"strconv"
	"strings"
	"unique"

	"github.com/terrella-viewer/terrella/internal/binread"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Overhead is what a record costs beyond its value, in bytes: its name and the database's own bookkeeping.
const Overhead = 320

const (
	tilePrefix = "t/"
	notePrefix = "n/"
)

// Origin fingerprints where a tile came from and what it means. A record of another origin is dropped.
type Origin struct{ Source, Definition string }

// ID names a tile of a planet. The cache keeps one version of each.
type ID struct {
	Planet string
	Key    healpix.Key
}

// entry is all that the index knows of a record. It is spelled out in the record's name, so that listing the
// names loads the index.
type entry struct {
	id      ID
	version unique.Handle[terrain.Version]
	size    int
	// sequence orders records by last use, across visits. It is a count and not a time.
	sequence uint64
}

func (e *entry) name() string {
	return tilePrefix + e.id.Planet + "/" + strconv.FormatUint(uint64(e.id.Key), 36) + "/" + string(e.version.Value()) +
		"/" + strconv.FormatUint(uint64(e.size), 36) + "/" + strconv.FormatUint(e.sequence, 36)
}

func parseName(name string) (e entry, ok bool) {
	fields := strings.Split(name, "/")
	if len(fields) != 6 || !terrain.IsHash(fields[3]) {
		return e, false
	}
	key, _ := strconv.ParseUint(fields[2], 36, 64)
	size, _ := strconv.ParseUint(fields[4], 36, 24)
	e = entry{id: ID{unique.Make(fields[1]).Value(), healpix.Key(key)}, version: unique.Make(terrain.Version(fields[3])), size: int(size)}
	e.sequence, _ = strconv.ParseUint(fields[5], 36, 63)
	return e, e.id.Key.Valid() && e.name() == name
}

// The envelope's version is the schema version.
func recordEnvelope() terrain.Envelope {
	return terrain.Envelope{Magic: "TRR", Version: 1, MaxSize: 8 << 20}
}

// seal binds a value to a label that says what it is.
func seal(label string, value []byte) []byte {
	return recordEnvelope().Seal(append(binread.AppendBlock(recordEnvelope().Begin(), label), value...))
}

func unseal(label string, record []byte) ([]byte, bool) {
	body, err := recordEnvelope().Open(record)
	r := binread.New(body)
	if err != nil || string(r.Block()) != label {
		return nil, false
	}
	return r.Rest(), true
}

func (e *entry) label(origin Origin) string {
	return fmt.Sprintf("%d %s %s %s", uint64(e.id.Key), e.version.Value(), origin.Source, origin.Definition)
}
