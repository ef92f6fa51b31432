package collision

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/internal/binread"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// maxRecordBytes has room for nine inputs at every level.
const maxRecordBytes = 16 << 10

// The version is the schema's. It rises whenever the same tiles would give other heights, too.
func recordEnvelope() terrain.Envelope {
	return terrain.Envelope{Magic: "TRK", Version: 1, MaxSize: maxRecordBytes}
}

// encodeRecord returns a shape as docs/collision.md describes it. The record holds its own name, so that it cannot
// pass for another.
func encodeRecord(name recordName, shape *Shape) []byte {
	data := binread.AppendBlock(recordEnvelope().Begin(), name.String())
	data = binary.LittleEndian.AppendUint64(data, math.Float64bits(shape.radius))
	data = binary.AppendUvarint(data, uint64(len(shape.inputs)))
	for _, in := range shape.inputs {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(in.key)), in.fingerprint)
	}
	for _, height := range shape.heights {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(height))
	}
	return recordEnvelope().Seal(data)
}

func decodeRecord(name recordName, data []byte) (*Shape, error) {
	body, err := recordEnvelope().Open(data)
	if err != nil {
		return nil, err
	}
	r := binread.New(body)
	sound := string(r.Block()) == name.String()
	shape := &Shape{key: name.key, radius: r.Float64()}
	for count := r.Uvarint(); count > 0 && sound && !r.Failed(); count-- {
		in := input{healpix.Key(r.Uvarint()), r.Uvarint()}
		shape.inputs, sound = append(shape.inputs, in), in.key.Valid()
	}
	for i := range shape.heights {
		shape.heights[i] = r.Float32()
		sound = sound && math.Abs(float64(shape.heights[i])) <= terrain.MaxHeight
	}
	if !sound || r.Failed() || r.Len() > 0 || len(shape.inputs) == 0 {
		return nil, fmt.Errorf("%w: it is not the shape that its name says", terrain.ErrCorrupt)
	}
	shape.highest = slices.Max(shape.heights[:])
	return shape, nil
}
