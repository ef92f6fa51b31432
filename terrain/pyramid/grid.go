package pyramid

import (
	"math"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	res  = terrain.TileRes
	half = res / 2
	// apron is how far a padded grid reaches into the tiles around it, and stride the length of its rows.
	apron  = 2
	stride = res + 2*apron
)

// grid holds one value for each sample of a tile.
type grid [res * res]float32

// padded is a grid with the nearest samples of its neighbours.
type padded [stride * stride]float32

func paddedIndex(x, y int) int { return (y+apron)*stride + x + apron }

func (g *grid) fill(value float32) {
	for i := range g {
		g[i] = value
	}
}

// quadrantOrigin returns the first column and row that the child in quadrant q covers.
func quadrantOrigin(q int) (x, y int) { return q & 1 * half, q >> 1 * half }

// load takes the grid of key, and surrounds it with depth samples from the grids around it. Where gridOf gives nil,
// or no cell exists, the value comes from missing.
func (p *padded) load(key healpix.Key, depth int, gridOf func(healpix.Key) *grid, missing func(x, y int) float32) {
	level, face := key.Level(), key.Face()
	column, row := key.XY()
	spans := [3][2]int{{-depth, 0}, {0, res}, {res, res + depth}}
	for part := range 9 {
		xs, ys := spans[part%3], spans[part/3]
		var source *grid
		toFace, toColumn, toRow, exists := healpix.Unfold(face, column+part%3-1, row+part/3-1, 1<<level)
		if exists {
			source = gridOf(healpix.KeyFromXY(level, toFace, toColumn, toRow))
		}
		for y := ys[0]; y < ys[1]; y++ {
			if part == 4 && source != nil {
				copy(p[paddedIndex(0, y):], source[y*res:(y+1)*res])
				continue
			}
			for x := xs[0]; x < xs[1]; x++ {
				if source == nil {
					p[paddedIndex(x, y)] = missing(x, y)
					continue
				}
				toX, toY := x, y
				if toFace != face {
					_, toX, toY, _ = healpix.Unfold(face, column*res+x, row*res+y, res<<level)
				}
				p[paddedIndex(x, y)] = source[toY&(res-1)*res+toX&(res-1)]
			}
		}
	}
}

func zeroBeyond(int, int) float32 { return 0 }

// continued extends the slope at the edge of g by one sample.
func (g *grid) continued(x, y int) float32 {
	edgeX, edgeY := min(max(x, 0), res-1), min(max(y, 0), res-1)
	return 2*g[edgeY*res+edgeX] - g[(2*edgeY-y)*res+2*edgeX-x]
}

// enlarge interpolates p at the samples of the child in quadrant q.
func (p *padded) enlarge(q int, out *grid) {
	left, bottom := quadrantOrigin(q)
	var between [half + 2]float32
	for y := range res {
		near := p[paddedIndex(left-1, bottom+y/2):][:len(between)]
		far := p[paddedIndex(left-1, bottom+y/2+y&1*2-1):][:len(between)]
		for x := range between {
			between[x] = near[x] + (far[x]-near[x])/4
		}
		line := out[y*res:][:res]
		for x := range half {
			middle := between[x+1]
			line[2*x], line[2*x+1] = middle+(between[x]-middle)/4, middle+(between[x+2]-middle)/4
		}
	}
}

// eachBlock visits the samples of a parent's quadrant q, each with the first of the four child samples within it.
func eachBlock(q int, visit func(parent, child int)) {
	left, bottom := quadrantOrigin(q)
	for y := range half {
		for x := range half {
			visit((bottom+y)*res+left+x, 2*(y*res+x))
		}
	}
}

func (g *grid) blockMean(i int) float32 { return ((g[i] + g[i+1]) + (g[i+res] + g[i+res+1])) / 4 }

func (g *grid) blockEqual(other *grid, i int) bool {
	return g[i] == other[i] && g[i+1] == other[i+1] && g[i+res] == other[i+res] && g[i+res+1] == other[i+res+1]
}

// lesser and greater are for inner loops: min and max are slower, as they must order NaN and signed zeros.
func lesser(a, b float32) float32 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float32) float32 {
	if b > a {
		return b
	}
	return a
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
