package collision

import (
	"encoding/binary"
	"hash/crc64"
	"image"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// Side is the number of lattice points along a shape's side, edges included.
	Side = mesh.Side

	cells = Side - 1
	// shapeBytes is the memory of a shape, with its inputs and its place in a map.
	shapeBytes = 5400
)

// Shape is the height lattice of one chunk. It never changes. Each lattice cell is two triangles, which meet along a
// parallel and run counter-clockwise seen from outside:
//
//	          (col+1, row+1)
//	            /        \
//	(col, row+1) -------- (col+1, row)
//	            \        /
//	            (col, row)
type Shape struct {
	key     healpix.Key
	radius  float64
	heights [Side * Side]float32
	highest float32
	inputs  []input
}

// input is a tile that decides a shape. The fingerprint of an absent one is zero.
type input struct {
	key         healpix.Key
	fingerprint uint64
}

// Key returns the chunk's cell.
func (s *Shape) Key() healpix.Key { return s.key }

// Height returns the height of a lattice point. Columns and rows run from 0 to Side-1.
func (s *Shape) Height(col, row int) float64 { return float64(s.heights[row*Side+col]) }

// Vertex returns the position of a lattice point.
func (s *Shape) Vertex(col, row int) mgl64.Vec3 {
	return mgl64.Vec3(s.key.Point(float64(col)/cells, float64(row)/cells).Vector()).Mul(s.radius + s.Height(col, row))
}

func (s *Shape) reads(tiles terrain.Ranges) bool {
	return slices.ContainsFunc(s.inputs, func(in input) bool { return tiles.Contains(in.key) })
}

// shaper builds the shapes of one version.
type shaper struct {
	manifest terrain.Manifest
	lookup   terrain.Lookup
	// recorder notes the tiles that it reads in inputs.
	recorder *terrain.Sampler
	inputs   []input
	samples  []byte
}

func newShaper(manifest terrain.Manifest, lookup terrain.Lookup) *shaper {
	s := &shaper{manifest: manifest, lookup: lookup}
	s.recorder = terrain.NewSampler(manifest.TileRes, s.record)
	return s
}

func (s *shaper) record(key healpix.Key) (*terrain.Tile, terrain.Residency) {
	if !slices.Contains(s.inputs, input{key: key}) {
		s.inputs = append(s.inputs, input{key: key})
	}
	return s.lookup(key)
}

// window returns the samples of a tile that a chunk can read. The tile may lie in another face.
func window(chunk healpix.Key, tile *terrain.Tile) image.Rectangle {
	const margin = 2 * sampleReach // which allows for a face's corner
	size := tile.Res << tile.Key.Level()
	sample := func(edge int) int { return edge * size >> chunk.Level() }
	x, y := chunk.XY()
	near := image.Rect(sample(x), sample(y), sample(x+1)+1, sample(y+1)+1).Inset(-margin)
	for i := range 9 {
		part := near.Intersect(image.Rect(0, 0, size, size).Add(image.Pt(i%3-1, i/3-1).Mul(size)))
		if face, x0, y0, ok := healpix.Unfold(chunk.Face(), part.Min.X, part.Min.Y, size); ok && !part.Empty() && face == tile.Key.Face() {
			_, x1, y1, _ := healpix.Unfold(chunk.Face(), part.Max.X-1, part.Max.Y-1, size)
			part = image.Rect(min(x0, x1), min(y0, y1), max(x0, x1)+1, max(y0, y1)+1)
			return part.Sub(image.Pt(tile.Key.XY()).Mul(tile.Res)).Intersect(image.Rect(0, 0, tile.Res, tile.Res))
		}
	}
	return image.Rectangle{}
}

// fingerprint covers only the samples that a chunk can read, since a patch changes every tile above it.
func (s *shaper) fingerprint(chunk healpix.Key, tile *terrain.Tile) uint64 {
	if tile == nil {
		return 0
	}
	s.samples = s.samples[:0]
	read := window(chunk, tile)
	for row := read.Min.Y; row < read.Max.Y; row++ {
		for _, height := range tile.Heights[row*tile.Res:][read.Min.X:read.Max.X] {
			s.samples = binary.LittleEndian.AppendUint32(s.samples, math.Float32bits(height))
		}
	}
	return max(crc64.Checksum(s.samples, crc64.MakeTable(crc64.ECMA)), 1)
}

// build returns nil when a tile that it needs is unknown.
func (s *shaper) build(key healpix.Key) *Shape {
	var heights [Side * Side]float64
	level := min(key.Level(), s.manifest.MaxLevel)
	s.inputs = s.inputs[:0]
	s.recorder.Reset()
	if !s.recorder.Heights(heights[:], terrain.Grid{Corner: key.Point(0, 0), Step: 1 / float64(int(cells)<<key.Level()), Side: Side}, level) {
		return nil
	}
	for i, in := range s.inputs {
		tile, _ := s.lookup(in.key)
		s.inputs[i].fingerprint = s.fingerprint(key, tile)
	}
	if level < key.Level() {
		// A later version may add a level. It changes this shape only by having one of these tiles.
		for _, finer := range neighborhood.Append(nil, key.Ancestor(level+1)) {
			s.inputs = append(s.inputs, input{key: finer})
		}
	}
	shape := &Shape{key: key, radius: s.manifest.Radius, inputs: slices.Clone(s.inputs)}
	for i, height := range heights {
		shape.heights[i] = float32(height)
	}
	shape.highest = slices.Max(shape.heights[:])
	return shape
}

// confirms reports whether a shape of some version is the one that build would give.
func (s *shaper) confirms(shape *Shape) bool {
	return shape != nil && shape.radius == s.manifest.Radius && !slices.ContainsFunc(shape.inputs, func(in input) bool {
		tile, residency := s.lookup(in.key)
		return residency == terrain.Unknown || s.fingerprint(shape.key, tile) != in.fingerprint
	})
}
