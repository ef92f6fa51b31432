package collision

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"go.uber.org/goleak"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func TestMain(m *testing.M) {
	// The codec makes channels when first used, and those must not belong to one test's synctest bubble.
	face := healpix.KeyFromIndex(0, 0)
	must(terrain.DecodeTile(face, must(testplanet.New(1, 32).Tile(context.Background(), face))))
	goleak.VerifyTestMain(m)
}

// The radius and the deepest level of a test planet.
const (
	radius    = 50e3
	dataLevel = 7
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type versioned interface {
	terrain.Planet
	Version() terrain.Version
}

func open(t testing.TB, planet versioned, options Options) *Ground {
	t.Helper()
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	g, err := New(planet.Version(), planet, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func wait(t testing.TB, g *Ground) Stats {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := g.Wait(ctx); err != nil {
		t.Fatalf("%v: %+v", err, g.Stats())
	}
	return g.Stats()
}

func above(p healpix.Point, altitude float64) mgl64.Vec3 {
	return mgl64.Vec3(p.Vector()).Mul(radius + altitude)
}

func randomDirection(random *rand.Rand) mgl64.Vec3 {
	return mgl64.Vec3{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Normalize()
}

// awkwardPlaces has both poles, corners of three and of four faces, an edge, the rim of a cap, and plain ground.
func awkwardPlaces() []healpix.Point {
	return []healpix.Point{
		{Face: 0, X: 1, Y: 1}, {Face: 9}, {Face: 4, X: 1, Y: 1}, {Face: 6}, {Face: 5, X: 1}, {Face: 1, X: 1, Y: 0.4},
		{Face: 2, X: 0.3, Y: 0.7}, {Face: 7, X: 0.37, Y: 0.61},
	}
}

// watched is a planet that counts its reads, and lets a test step into them.
type watched struct {
	*testplanet.Planet
	// before, if set, runs ahead of each read. Its error ends the read.
	before func(context.Context, healpix.Key) error

	lock  sync.Mutex
	reads map[healpix.Key]int
}

func (w *watched) Tile(ctx context.Context, key healpix.Key) ([]byte, error) {
	w.lock.Lock()
	if w.reads == nil {
		w.reads = map[healpix.Key]int{}
	}
	w.reads[key]++
	w.lock.Unlock()
	if w.before != nil {
		if err := w.before(ctx, key); err != nil {
			return nil, err
		}
	}
	return w.Planet.Tile(ctx, key)
}

func (w *watched) count() (tiles, reads int) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, times := range w.reads {
		reads += times
	}
	return len(w.reads), reads
}

// mirror is what a physics engine would hold. It fails the test as soon as a place has two floors.
type mirror struct{ shapes map[healpix.Key]*Shape }

func newMirror(t testing.TB, options *Options) *mirror {
	m := &mirror{map[healpix.Key]*Shape{}}
	options.Attach = func(shape *Shape) {
		for other := range m.shapes {
			if other == shape.Key() || other.Level() != shape.Key().Level() {
				t.Errorf("shape %v was attached beside %v", shape.Key(), other)
			}
		}
		m.shapes[shape.Key()] = shape
	}
	options.Detach = func(shape *Shape) {
		if m.shapes[shape.Key()] != shape {
			t.Errorf("shape %v was detached but not attached", shape.Key())
		}
		delete(m.shapes, shape.Key())
	}
	return m
}

// truth gives the ground of a planet without a gate, a cache or a shape: one lattice point at a time.
type truth struct{ sampler *terrain.Sampler }

func truthOf(planet *testplanet.Planet) truth {
	return truth{terrain.NewSampler(planet.Manifest().TileRes, planet.Lookup)}
}

func (tr truth) height(p healpix.Point, level int) float64 {
	height, _ := tr.sampler.Height(p, min(level, dataLevel))
	return float64(float32(height))
}

type triangle [3]mgl64.Vec3

// appendCell appends the two triangles of a lattice cell, which is a cell five levels below its chunk.
func (tr truth) appendCell(triangles []triangle, cell healpix.Key) []triangle {
	corner := func(x, y float64) mgl64.Vec3 {
		return above(cell.Point(x, y), tr.height(cell.Point(x, y), cell.Level()-5))
	}
	east, west := corner(1, 0), corner(0, 1)
	return append(triangles, triangle{corner(0, 0), east, west}, triangle{corner(1, 1), west, east})
}

// surfaceAt returns the height of the triangles of a level under a position.
func (tr truth) surfaceAt(position mgl64.Vec3, level int) float64 {
	var triangles []triangle
	for _, cell := range neighborhood.Append(nil, healpix.PointFromVector(position).Key(level+5)) {
		triangles = tr.appendCell(triangles, cell)
	}
	up := position.Normalize()
	distance, _ := bruteForce(triangles, up.Mul(2*radius), up.Mul(-1))
	return radius - distance
}

// check fails unless a shape is this planet's.
func (tr truth) check(t testing.TB, shape *Shape) {
	t.Helper()
	for i := range Side * Side {
		col, row := i%Side, i/Side
		want := tr.height(shape.Key().Point(float64(col)/cells, float64(row)/cells), shape.Key().Level())
		if got := shape.Height(col, row); math.Abs(got-want) > 1e-3 {
			t.Fatalf("shape %v has %v at %d, %d, expected %v", shape.Key(), got, col, row, want)
		}
	}
}

// bruteForce tries every triangle, from either side, as Möller and Trumbore do. Without a hit the distance is +Inf.
func bruteForce(triangles []triangle, origin, direction mgl64.Vec3) (nearest float64, normal mgl64.Vec3) {
	const slack = 1e-9
	nearest = math.Inf(1)
	for i := range triangles {
		corners := &triangles[i]
		a, b, offset := corners[1].Sub(corners[0]), corners[2].Sub(corners[0]), origin.Sub(corners[0])
		p := direction.Cross(b)
		scale := 1 / a.Dot(p)
		u := offset.Dot(p) * scale
		if u < -slack || u > 1+slack {
			continue
		}
		q := offset.Cross(a)
		if v, distance := direction.Dot(q)*scale, b.Dot(q)*scale; v >= -slack && u+v <= 1+slack && distance >= 0 && distance < nearest {
			nearest, normal = distance, a.Cross(b).Normalize()
		}
	}
	return nearest, normal
}
