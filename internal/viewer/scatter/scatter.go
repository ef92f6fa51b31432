// Package scatter chooses the plots of ground on which plants are drawn, and measures them. What stands there is for
// planting.frag.glsl to say, from the look. It knows no GPU.
//
// A plot is a cell with Side x Side places. In tier 0 they lie about 6 m apart. Each further tier has plots twice as wide,
// and keeps one place of four; each reaches twice as far. Grass has small plots of its own.
package scatter

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/look"
	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// Side is the number of places along that of a plot.
	Side = 8
	// GrassTier follows those of trees, and has plots grassLevels finer than tier 0.
	GrassTier   = 3
	grassLevels = 3
	// DetailReach is the share of a Field's Reach within which plants have all their cards, and rocks show.
	DetailReach = 0.24
	// BushReach is the same for bushes.
	BushReach = 0.5
	// GrassReach is the same for grass.
	GrassReach = 0.046
	// MaxPlots bounds those of a view.
	MaxPlots = 1024

	placeSpacing = 6
	// Reach is reachPixels times a metre's pixels at one metre, up to mostReach. shadowShare is the part of it with shadows.
	reachPixels, mostReach, shadowShare = 0.8, 520, 0.19
	// samplePixels is the least that the samples which shape a plot lie apart on screen. The engine has those loaded.
	samplePixels = 8
	// The view may move and turn by these metres and radians before it is looked at again.
	moveLeeway, turnLeeway = 3, 0.04
	// shadowStep is the metres in which the middle of the shadows moves, so that their edges stay still between.
	shadowStep = 16
)

// Ground is what an engine has on screen.
type Ground interface {
	Shown() (planet *terrain.Manifest, current bool)
	Look() *look.Look
	ShownTiles() terrain.Lookup
	ShownHeight(p healpix.Point) float64
}

// Field is the plots of one view. Its zero value is ready.
type Field struct {
	// Hidden are out of sight, and only cast shadows. Near ones are drawn in detail, and cast shadows too.
	Hidden, Near, Grass, Far []*Plot
	// Fresh are those whose ground was measured in the last Update.
	Fresh []*Plot
	// Reach is the distance from which trees thin out, and ShadowReach that from ShadowMiddle in which shadows fall.
	Reach, ShadowReach float64
	ShadowMiddle       mgl64.Vec3
	// Crowding is the area of a place, as a share of the usual.
	Crowding float64
	// Close means that the eye is low enough for plants to come into view soon.
	Close bool

	plots
	look *look.Look
	// level is that of tier 0. furthest and tallest are of the look's plants.
	level             int
	furthest, tallest float64
	hasGrass          bool

	frame            *lod.Frame
	focal, clearance float64
}

// Update chooses the plots for a view whose detail is chosen for some lines of pixels. With none, there are no plots.
func (f *Field) Update(ground Ground, frame *lod.Frame, lines float64) {
	f.Hidden, f.Near, f.Grass, f.Far, f.Fresh = f.Hidden[:0], f.Near[:0], f.Grass[:0], f.Far[:0], f.Fresh[:0]
	f.frame, f.focal, f.ShadowReach, f.Close = frame, lines/(2*frame.TanY), 0, false
	f.Reach = min(reachPixels*f.focal, mostReach)
	if planet, _ := ground.Shown(); planet != f.planet {
		f.begin(planet, ground)
	}
	under := healpix.PointFromVector(frame.Eye)
	f.clearance = max(frame.Eye.Len()-f.planet.Radius-ground.ShownHeight(under), 0)
	furthest := f.furthest * f.Reach
	// Ground beside the eye may be higher than that under it.
	if f.Close = f.clearance < 2*furthest; !f.Close {
		return
	}
	f.aimShadows()
	f.pass++
	f.sampler.Reset()
	level := f.level - (GrassTier - 1)
	for level > 0 && f.side(level) < 2*furthest {
		level--
	}
	home := under.Key(max(level, 0))
	for _, key := range neighborhood.Append(make([]healpix.Key, 0, 9), home) {
		f.visit(key)
	}
	f.trim()
}

func (f *Field) begin(planet *terrain.Manifest, ground Ground) {
	f.plots, f.look = newPlots(planet, ground.ShownTiles()), ground.Look()
	f.level = min(max(int(math.Round(math.Log2(f.side(0)/Side/placeSpacing))), GrassTier-1), healpix.MaxLevel-2*grassLevels)
	f.Crowding = math.Pow(f.side(f.level)/Side/placeSpacing, 2)
	f.furthest, f.tallest, f.hasGrass = 0, 0, false
	const treeReach = 1 << (GrassTier - 1)
	for i, kind := range f.look.Scattered() {
		if kind.Height > 0 {
			f.furthest = max(f.furthest, [...]float64{treeReach, treeReach, treeReach, BushReach, DetailReach, GrassReach}[i])
			f.tallest, f.hasGrass = max(f.tallest, 1.5*kind.Height), kind.Kind == "grass"
		}
	}
}

// aimShadows puts them on the ground ahead.
func (f *Field) aimShadows() {
	if f.clearance > DetailReach*f.Reach {
		return
	}
	f.ShadowReach = shadowShare * f.Reach
	up := f.frame.Vertical
	ahead := f.frame.Forward.Sub(up.Mul(f.frame.Forward.Dot(up)))
	for axis, metres := range f.frame.Eye.Sub(up.Mul(f.clearance)).Add(ahead.Mul(0.4 * f.ShadowReach)) {
		f.ShadowMiddle[axis] = math.Round(metres/shadowStep) * shadowStep
	}
}

// Count returns the number of plots.
func (f *Field) Count() int { return len(f.Hidden) + len(f.Near) + len(f.Grass) + len(f.Far) }

func (f *Field) visit(key healpix.Key) {
	p, tier := f.find(key), f.level-key.Level()
	aside := max(distance(&p.up, &f.frame.Vertical)*f.planet.Radius-f.side(key.Level()), 0)
	if aside > f.furthest*f.Reach || !f.measure(p, math.Hypot(aside, f.clearance)*samplePixels/f.focal) {
		return
	}
	tallest := f.tallest
	if tier < 0 {
		tallest = 1
	}
	nearest, inSight := distance(&p.middle, &f.frame.Eye)-p.size-moveLeeway, f.sees(p, tallest)
	casts := tier >= 0 && f.ShadowReach > 0 && distance(&p.middle, &f.ShadowMiddle)-p.size < 0.8*f.ShadowReach
	switch {
	case nearest > f.furthest*f.Reach || tier < 0 && nearest > GrassReach*f.Reach || !inSight && !casts:
	case tier >= GrassTier || tier > 0 && nearest < math.Ldexp(f.Reach, tier-1) || tier < 0 && tier > -grassLevels:
		f.visitChildren(key)
	case tier < 0:
		f.add(&f.Grass, p, GrassTier)
	case !inSight:
		f.add(&f.Hidden, p, tier)
	case nearest > DetailReach*f.Reach:
		f.add(&f.Far, p, tier)
	default:
		f.add(&f.Near, p, tier)
		if f.hasGrass && nearest < GrassReach*f.Reach {
			f.visitChildren(key)
		}
	}
}

func (f *Field) visitChildren(key healpix.Key) {
	for q := range 4 {
		f.visit(key.Child(q))
	}
}

func (f *Field) add(list *[]*Plot, p *Plot, tier int) {
	if sea := f.planet.Look.SeaLevel; sea != nil && p.high < *sea && f.look.BasinAt(p.Key.Center(), 0) == nil || f.Count() == MaxPlots {
		return
	}
	if p.Slot < 0 && !f.lodge(p) {
		return
	}
	if !p.sent {
		p.sent, f.Fresh = true, append(f.Fresh, p)
	}
	p.Tier, p.listedAt, *list = tier, f.pass, append(*list, p)
}

// sees spells out its vectors, since Go copies an array for every call.
func (f *Field) sees(p *Plot, tallest float64) bool {
	v := f.frame
	x, y, z := p.middle[0]-v.Eye[0], p.middle[1]-v.Eye[1], p.middle[2]-v.Eye[2]
	depth := x*v.Forward[0] + y*v.Forward[1] + z*v.Forward[2]
	aside := (math.Abs(x*v.Right[0]+y*v.Right[1]+z*v.Right[2]) - depth*v.TanX) / math.Sqrt(1+v.TanX*v.TanX)
	above := (math.Abs(x*v.Up[0]+y*v.Up[1]+z*v.Up[2]) - depth*v.TanY) / math.Sqrt(1+v.TanY*v.TanY)
	slack := p.size + moveLeeway + turnLeeway*math.Abs(depth)
	return aside < slack+tallest/2 && above < slack+tallest
}

func distance(a, b *mgl64.Vec3) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return math.Sqrt(x*x + y*y + z*z)
}
