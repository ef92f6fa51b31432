package lod

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// picker reads the version on screen. Meshes live only on the GPU, so it builds the few that a ray passes again.
type picker struct {
	maxLevel int
	sampler  *terrain.Sampler
	builder  *mesh.Builder
	recent   *simplelru.LRU[healpix.Key, *mesh.Geometry]
}

func (p *picker) reset(planet *planet, lookup terrain.Lookup) {
	p.maxLevel, p.sampler, p.builder = planet.MaxLevel, terrain.NewSampler(planet.TileRes, lookup), mesh.NewBuilder(planet.Manifest)
	p.recent, _ = simplelru.NewLRU[healpix.Key, *mesh.Geometry](128, nil) // fails only for a size below 1
}

func (p *picker) height(at healpix.Point, level int) float64 {
	p.sampler.Reset()
	height, _ := p.sampler.Height(at, min(level, p.maxLevel))
	return height
}

func (p *picker) geometry(spec mesh.Spec) *mesh.Geometry {
	if g, ok := p.recent.Get(spec.Key); ok {
		return g
	}
	p.sampler.Reset()
	g := *p.builder.Build(spec, p.sampler)
	g.Vertices, g.Indices = slices.Clone(g.Vertices), slices.Clone(g.Indices)
	p.recent.Add(spec.Key, &g)
	return &g
}

// Pick returns where a ray from the drawn frame's eye first meets the drawn triangles. The sea stops it only when
// atSea is set; otherwise it goes on to the sea bed.
func (e *Engine) Pick(direction mgl64.Vec3, atSea bool) (hit mgl64.Vec3, ok bool) {
	ray := ray{origin: e.eye.Eye, direction: direction, sea: math.Inf(-1), length: math.Inf(1)}
	aim := func(draw *Draw) {
		if atSea {
			ray.sea = e.eye.sea
		}
		if atSea && e.eye.floor != e.eye.sea {
			ray.sea = min(e.SeaAt(draw.Key.Center()), e.eye.Eye.Len()-e.eye.radius-1)
		}
	}
	var passed []*Draw
	for i := range e.drawn {
		draw := &e.drawn[i]
		n := e.shown().nodes[draw.Key]
		aim(draw)
		if n != nil && n.chunk != nil && ray.mayHit(&n.own, e.eye.radius, n.spec.Tolerance) {
			passed = append(passed, draw)
		}
	}
	slices.SortFunc(passed, func(a, b *Draw) int { return cmp.Compare(a.Near, b.Near) })
	for _, draw := range passed {
		if draw.Near > ray.length {
			break
		}
		aim(draw)
		ray.cast(e.picker.geometry(e.shown().nodes[draw.Key].spec), draw)
	}
	if math.IsInf(ray.length, 1) {
		return mgl64.Vec3{}, false
	}
	return ray.origin.Add(direction.Mul(ray.length)), true
}

type ray struct {
	origin, direction mgl64.Vec3
	sea               float64
	// length is the distance to the nearest hit so far.
	length float64
}

func (r *ray) mayHit(b *bounds, radius, slack float64) bool {
	low, high := max(b.low, r.sea), max(b.high, r.sea)
	to := b.center.Mul(radius + (low+high)/2).Sub(r.origin)
	size := math.Hypot(b.chord*(radius+high), (high-low)/2) + 4*slack
	return to.Dot(r.direction) > -size && to.Cross(r.direction).Len() < size
}

// cast places the vertices as the vertex shader does.
func (r *ray) cast(g *mesh.Geometry, draw *Draw) {
	corners := make([]mgl64.Vec3, len(g.Vertices))
	for i, v := range g.Vertices {
		x, y, d := float32(v.X%mesh.Skirt)/mesh.Cells, float32(v.Y)/mesh.Cells, draw.Detail
		detail := (d[0]*(1-x)+d[1]*x)*(1-y) + (d[2]*(1-x)+d[3]*x)*y
		rise := max(float64(v.CoarseHeight+(v.Height-v.CoarseHeight)*detail), r.sea) - float64(v.Height)
		position := g.Origin.Add(mgl64.Vec3{float64(v.Offset[0]), float64(v.Offset[1]), float64(v.Offset[2])})
		upward := position.Normalize()
		position = position.Add(upward.Mul(rise))
		if v.X >= mesh.Skirt {
			drop, along := draw.skirtAt(v.X-mesh.Skirt, v.Y), upward
			if r.origin.Len() > position.Len()+drop {
				along = g.Origin.Normalize()
			}
			position = position.Sub(along.Mul(drop))
		}
		corners[i] = position.Sub(r.origin)
	}
	for part := range 8 {
		if draw.Parts()>>part&1 == 0 {
			continue
		}
		for triangle := range slices.Chunk(g.Indices[g.Parts[part]:g.Parts[part+1]], 3) {
			r.castTriangle(corners[triangle[0]], corners[triangle[1]], corners[triangle[2]])
		}
	}
}

// castTriangle takes corners relative to the ray's origin, and ignores a triangle seen from behind.
func (r *ray) castTriangle(a, b, c mgl64.Vec3) {
	if a.Cross(b).Dot(r.direction) > 0 || b.Cross(c).Dot(r.direction) > 0 || c.Cross(a).Dot(r.direction) > 0 {
		return
	}
	normal := b.Sub(a).Cross(c.Sub(a))
	if length := normal.Dot(a) / normal.Dot(r.direction); length > 0 && length < r.length {
		r.length = length
	}
}
