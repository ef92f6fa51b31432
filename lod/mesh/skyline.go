package mesh

import (
	"math"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// A low sun stands in the east or the west, so two skylines a point are enough to cast its shadows. HEALPix makes
// them cheap: the lattice diagonal (+1, -1) runs due east.
const (
	// apron is how many lattice steps are searched from every point.
	apron       = 8
	windowSide  = Side + 2*apron
	farInterval = 4
	farSide     = Cells/farInterval + 1
	// shadowReach is the longest shadow, as a share of the radius: 32 km on Earth.
	shadowReach = 1.0 / 200
	// lowestSkyline is the tangent below which no ground counts; the planet's own shadow takes over.
	lowestSkyline = -0.08
)

// occluder is distant ground. From height h it is seen at a tangent of rise - h*nearness.
type occluder struct{ rise, nearness float64 }

type skyline struct {
	// window holds the surface's heights on the lattice and its apron.
	window [windowSide * windowSide]float64
	// far holds the highest ground beyond the apron, east and west, on a sparser lattice.
	far [farSide * farSide][2]occluder
	// strides holds the metres in one step east, for each diagonal of the lattice.
	strides [2*Cells + 1]float64
}

// encodeSkyline maps the tangent of an elevation to a byte, finely near the horizontal.
func encodeSkyline(tangent float64) uint8 {
	above := tangent - lowestSkyline
	return uint8(above/(above+0.6)*255 + 0.5)
}

func (b *Builder) findSkylines() {
	b.measureStrides()
	b.fillWindow()
	for y := range farSide {
		for x := range farSide {
			for side, sign := range [2]float64{1, -1} {
				b.far[y*farSide+x][side] = b.searchFar(x*farInterval, y*farInterval, sign)
			}
		}
	}
	const east = 1 - windowSide
	for y := range Side {
		for x := range Side {
			at := (y+apron)*windowSide + x + apron
			height, perStride := b.window[at], 1/b.strides[x+y]
			texel := &b.texels.Skyline[y*Side+x]
			for side, step := range [2]int{east, -east} {
				tangent := b.nearRise(at, step) * perStride
				if far := b.farTangent(x, y, side, height); far > tangent {
					tangent = far
				}
				if tangent < lowestSkyline {
					tangent = lowestSkyline
				}
				texel[side] = encodeSkyline(tangent)
			}
			around := b.window[at+2*east] + b.window[at-2*east] + b.window[at+3*east] + b.window[at-3*east]
			bulge := (height - around/4) * perStride
			texel[2] = uint8(128 + 127*bulge/(math.Abs(bulge)+0.5))
		}
	}
}

// nearRise returns the steepest rise within the apron, in metres a step.
func (b *Builder) nearRise(at, step int) float64 {
	height := b.window[at]
	steepest := b.window[at+step] - height
	if rise := (b.window[at+2*step] - height) * (1.0 / 2); rise > steepest {
		steepest = rise
	}
	if rise := (b.window[at+3*step] - height) * (1.0 / 3); rise > steepest {
		steepest = rise
	}
	if rise := (b.window[at+5*step] - height) * (1.0 / 5); rise > steepest {
		steepest = rise
	}
	if rise := (b.window[at+apron*step] - height) * (1.0 / apron); rise > steepest {
		steepest = rise
	}
	return steepest
}

func (b *Builder) measureStrides() {
	for diagonal := range b.strides {
		x := diagonal / 2
		up := b.directions[(diagonal-x)*Side+x]
		// A step spans 1/size of a quarter turn between the polar caps, and more towards a pole.
		turn := math.Pi / 2 / float64(int(Cells)<<b.key.Level())
		sinLat := math.Abs(up[2])
		if sinLat > 2.0/3 {
			b.strides[diagonal] = b.radius * turn * math.Sqrt((1+sinLat)/3)
		} else {
			b.strides[diagonal] = b.radius * turn * math.Sqrt(1-sinLat*sinLat)
		}
	}
}

// fillWindow copies the lattice, and walks outward from both ends of each of its diagonals.
func (b *Builder) fillWindow() {
	for i, height := range b.heights {
		b.window[(i/Side+apron)*windowSide+i%Side+apron] = b.aboveSea(height)
	}
	_, step := b.grid()
	for diagonal := range b.strides {
		high, low := min(diagonal, Cells), max(diagonal-Cells, 0)
		for _, end := range [2][3]int{{high, low, 1}, {low, high, -1}} {
			x, y, sign := end[0], end[1], end[2]
			from := b.key.Point(float64(x)/Cells, float64(y)/Cells)
			for n := 1; n <= apron; n++ {
				b.window[(y-sign*n+apron)*windowSide+x+sign*n+apron] = b.surface(from.East(float64(sign*n)*step), b.key.Level())
			}
		}
	}
}

// searchFar steps outward through ever coarser levels, staying within the tiles around the chunk's ancestors.
func (b *Builder) searchFar(x, y int, sign float64) occluder {
	_, step := b.grid()
	from := b.key.Point(float64(x)/Cells, float64(y)/Cells)
	height, stride := b.window[(y+apron)*windowSide+x+apron], b.strides[x+y]
	best, bestTangent := occluder{rise: lowestSkyline}, lowestSkyline
	for level, scale := b.key.Level(), 1.0; level >= 0; level, scale = level-1, scale*2 {
		for _, steps := range [...]float64{10.5, 13, 16} {
			distance := steps * scale * stride
			drop := distance * distance / (2 * b.radius)
			if distance > shadowReach*b.radius || b.summit-drop-height < bestTangent*distance && bestTangent > 0 {
				return best
			}
			top := b.surface(from.East(sign*steps*scale*step), level) - drop
			if tangent := (top - height) / distance; tangent > bestTangent {
				best, bestTangent = occluder{top / distance, 1 / distance}, tangent
			}
		}
	}
	return best
}

func (b *Builder) surface(p healpix.Point, level int) float64 { return b.aboveSea(b.height(p, level)) }

func (b *Builder) farTangent(x, y, side int, height float64) float64 {
	col, row := min(x/farInterval, farSide-2), min(y/farInterval, farSide-2)
	right, up := float64(x-col*farInterval)/farInterval, float64(y-row*farInterval)/farInterval
	at := func(i int) float64 {
		o := &b.far[row*farSide+col+i][side]
		return o.rise - height*o.nearness
	}
	return (at(0)*(1-right)+at(1)*right)*(1-up) + (at(farSide)*(1-right)+at(farSide+1)*right)*up
}
