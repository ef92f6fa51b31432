package geotiff

import (
	"encoding/binary"
	"math"

	"github.com/terrella-viewer/terrella/terrain"
)

// headerBytes leaves room for the header of a BigTIFF.
const headerBytes = 16

// The types of TIFF fields.
const (
	typeText   = 2
	typeShort  = 3
	typeLong   = 4
	typeDouble = 12
	typeLong8  = 16
)

type field struct {
	tag, kind uint16
	count     int
	data      []byte
}

func newField[T any](tag, kind uint16, values ...T) field {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // T has a fixed size
	return field{tag, kind, len(values), data}
}

func shorts(tag uint16, values ...uint16) field { return newField(tag, typeShort, values...) }

func text(tag uint16, value string) field { return newField(tag, typeText, []byte(value+"\x00")...) }

func positions(tag uint16, values []uint64, big bool) field {
	if big {
		return newField(tag, typeLong8, values...)
	}
	narrow := make([]uint32, len(values))
	for i, value := range values {
		narrow[i] = uint32(value)
	}
	return newField(tag, typeLong, narrow...)
}

// fields returns the directory, in order of tag.
func (f *file) fields(g Grid, m terrain.Manifest, big bool) []field {
	width, height := g.pixel()
	fields := []field{
		newField(256, typeLong, uint32(g.Columns)),
		newField(257, typeLong, uint32(g.Rows)),
		shorts(258, 32), // bits a sample
		shorts(259, 8),  // Deflate
		shorts(262, 1),  // black is zero
		shorts(277, 1),  // samples a pixel
		shorts(317, 3),  // the floating-point predictor
		shorts(322, blockSize),
		shorts(323, blockSize),
		positions(324, f.offsets, big),
		positions(325, f.lengths, big),
		shorts(339, 3), // samples are floats
	}
	if m.Credit != "" {
		fields = append(fields, text(33432, m.Credit))
	}
	fields = append(fields, newField(33550, typeDouble, width, height, 0), newField(33922, typeDouble, 0, 0, 0, g.West, g.North, 0))
	fields = append(fields, coordinateSystem(m)...)
	return append(fields, text(42112, `<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">m</Item></GDALMetadata>`))
}

// coordinateSystem is WGS 84 for a planet of the Earth's radius, and otherwise degrees on the planet's own sphere.
func coordinateSystem(m terrain.Manifest) []field {
	const keys, doubles, names, userDefined = 34735, 34736, 34737, 32767
	if m.Radius == terrain.EarthRadius {
		return []field{shorts(keys, 1, 1, 0, 3,
			1024, 0, 1, 2, // geographic
			1025, 0, 1, 1, // a pixel is an area
			2048, 0, 1, 4326,
		)}
	}
	return []field{shorts(keys, 1, 1, 0, 9,
		1024, 0, 1, 2,
		1025, 0, 1, 1,
		2048, 0, 1, userDefined,
		2049, names, uint16(len(m.Name)+1), 0,
		2050, 0, 1, userDefined, // datum
		2054, 0, 1, 9102, // degrees
		2056, 0, 1, userDefined, // ellipsoid
		2057, doubles, 1, 0, // its axes
		2058, doubles, 1, 1,
	), newField(doubles, typeDouble, m.Radius, m.Radius), text(names, m.Name+"|")}
}

// finish writes the directory after the blocks, and the header. It makes a BigTIFF only where it must.
func (f *file) finish(g Grid, m terrain.Manifest) error {
	return f.finishAs(g, m, f.end+uint64(8*len(f.offsets)+len(m.Credit))+4096 > math.MaxUint32)
}

func (f *file) finishAs(g Grid, m terrain.Manifest, big bool) error {
	word, countBytes, header := 4, 2, []byte("II*\x00")
	if big {
		word, countBytes, header = 8, 8, []byte("II+\x00\x08\x00\x00\x00")
	}
	appendNumber := func(data []byte, value uint64, size int) []byte {
		return binary.LittleEndian.AppendUint64(data, value)[:len(data)+size]
	}
	fields, start := f.fields(g, m, big), f.end+f.end%2
	directory := appendNumber(nil, uint64(len(fields)), countBytes)
	valuesAt := start + uint64(countBytes+len(fields)*(4+2*word)+word)
	var values []byte
	for _, field := range fields {
		directory = appendNumber(appendNumber(directory, uint64(field.tag), 2), uint64(field.kind), 2)
		directory = appendNumber(directory, uint64(field.count), word)
		if len(field.data) <= word {
			directory = append(append(directory, field.data...), make([]byte, word-len(field.data))...)
		} else {
			directory = appendNumber(directory, valuesAt+uint64(len(values)), word)
			values = append(append(values, field.data...), make([]byte, len(field.data)%2)...)
		}
	}
	if _, err := f.to.WriteAt(append(appendNumber(directory, 0, word), values...), int64(start)); err != nil {
		return err
	}
	_, err := f.to.WriteAt(appendNumber(header, start, word), 0)
	return err
}
