// Package labels chooses the names that show over the ground, so that none overlaps another or stands behind a hill. It
// knows no browser.
package labels

import (
	"maps"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/paulmach/orb"

	"github.com/terrella-viewer/terrella/internal/features"
	"github.com/terrella-viewer/terrella/internal/features/sheet"
	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/anchors"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const (
	// Height is that of a label, in CSS pixels. That of a point stands lift above it, and spacing is kept around each.
	Height, lift, spacing = 16, 14, 3
	mostShown             = 80
	// leastPixels is the size on screen from which a line or an area is named.
	leastPixels = 30
)

// effort bounds the work of one pass.
type effort struct{ heights, sightLines int }

// Label is one on screen.
type Label interface {
	// Move takes the CSS pixel of its middle.
	Move(to mgl64.Vec2)
	Remove()
}

// Display shows labels.
type Display interface {
	// Width returns that of a text, in CSS pixels.
	Width(text string) float64
	// Add makes a label. One that is pinned has a dot some pixels below its middle.
	Add(text string, pinnedBy float64) Label
}

// Box is a rectangle of CSS pixels.
type Box struct{ Middle, Half mgl64.Vec2 }

func (b Box) overlaps(other Box) bool {
	return math.Abs(b.Middle[0]-other.Middle[0]) < b.Half[0]+other.Half[0]+spacing &&
		math.Abs(b.Middle[1]-other.Middle[1]) < b.Half[1]+other.Half[1]+spacing
}

// Placer keeps the labels of one viewer.
type Placer struct {
	// Scene has those of the planet's scene, which are drawn here where no shared world does.
	Scene *Scene
	// HasWorld says that the viewer joins one where it can.
	HasWorld bool

	viewer  *app.Viewer
	display Display
	panes   [2]pane
	sought  Sought
	// controls are the boxes that the page covers, in any pane.
	controls []Box
}

// Sought is a label that a player has asked for. It shows before all others, even where its tile is too fine to be drawn.
type Sought struct {
	features.Label
	// Layer and Content are those of the layer that has it.
	Layer, Content string
}

// pane is the labels over one view.
type pane struct {
	// candidates are in the order in which they get room, and come from tiles and the scene named here.
	candidates []*candidate
	tiles      []sheet.Layer
	scene      string
	sought     name
	known      map[name]*candidate
	// spare is memory for the next tiles.
	spare []sheet.Layer

	avoided, taken []Box
	shown          []*candidate
	// contenders counts those that had room in the last pass, and unfinished says that it left work undone.
	contenders int
	unfinished bool
}

// name tells one label from another.
type name struct {
	layer string
	features.Label
}

type candidate struct {
	name
	point healpix.Point
	up    mgl64.Vec3
	// The height was read in the frame measuredIn, and hidden was found in testedIn. Both are zero until then.
	height, width        float64
	measuredIn, testedIn int
	hidden, listed       bool
	// label is nil while it is not shown.
	label Label
	at    mgl64.Vec2
}

// Attach adds labels to a viewer.
func Attach(v *app.Viewer, display Display) *Placer {
	l := &Placer{viewer: v, display: display, Scene: &Scene{viewer: v}}
	for i := range l.panes {
		l.panes[i].known = map[name]*candidate{}
	}
	// Labels move in the task that drew the ground. They take turns at the costly tests until the picture rests.
	v.On(app.Drawn, func() { l.place(true) })
	v.On(app.Connected, func() { l.place(true) })
	v.On(app.Stepped, func() {
		if l.drawsScene() {
			l.Scene.follow()
		}
		if l.unfinished() && !v.FrameComing() {
			l.place(false)
			v.Wake()
		}
	})
	v.Attach(app.Hooks{
		Busy:  func() bool { return l.unfinished() || l.drawsScene() && l.Scene.loading() },
		Stats: func(stats map[string]any) { stats["labelsShown"] = len(l.panes[0].shown) + len(l.panes[1].shown) },
	})
	return l
}

// Avoid keeps the labels of a pane off some boxes, in place of the last ones.
func (l *Placer) Avoid(index int, boxes []Box) {
	if p := &l.panes[index]; !slices.Equal(p.avoided, boxes) {
		p.avoided = append(p.avoided[:0], boxes...)
		l.rearrange(p)
	}
}

// AvoidControls keeps all labels off some boxes, in place of the last ones.
func (l *Placer) AvoidControls(boxes []Box) {
	l.controls = boxes
	for i := range l.panes {
		l.rearrange(&l.panes[i])
	}
}

func (l *Placer) rearrange(p *pane) {
	if len(p.candidates) > 0 && !p.unfinished {
		p.unfinished = true
		l.viewer.Wake()
	}
}

// Seek takes the place of the last label that was sought.
func (l *Placer) Seek(label Sought) { l.sought = label }

// soughtIn returns nothing once the label's layer is hidden or has changed.
func (l *Placer) soughtIn(tiles []sheet.Layer) name {
	drawn := slices.ContainsFunc(tiles, func(tile sheet.Layer) bool { return tile.Name == l.sought.Layer })
	if !drawn || !l.viewer.HasLayer(l.sought.Content) {
		return name{}
	}
	return name{l.sought.Layer, l.sought.Label}
}

func (l *Placer) unfinished() bool {
	return l.panes[0].unfinished || l.panes[1].unfinished || l.panes[0].scene != l.sceneToDraw()
}

func (l *Placer) drawsScene() bool {
	v := l.viewer
	if !v.ShowsGround() || v.Link().HideHUD || v.Link().Holes || v.Link().Albedo {
		return false
	}
	client := v.First().Client
	return !l.HasWorld || v.Local() || client.Catalog() == nil || !client.Catalog().World || client.Status().Offline
}

func (l *Placer) sceneToDraw() string {
	if !l.drawsScene() {
		return ""
	}
	return l.Scene.loaded
}

func (l *Placer) place(moving bool) {
	v := l.viewer
	for index := range l.panes {
		p := &l.panes[index]
		eye, ok := anchors.DrawnEye(v, index)
		tiles := p.spare[:0]
		if ok && !v.Link().Albedo && !v.Link().Holes {
			tiles = v.Panes()[index].Engine.AppendFeatureTiles(tiles)
		}
		p.spare = tiles
		if scene, sought := l.sceneToDraw(), l.soughtIn(tiles); scene != p.scene || sought != p.sought || !slices.Equal(tiles, p.tiles) {
			p.tiles, p.spare, p.scene, p.sought = tiles, p.tiles, scene, sought
			l.gather(p)
		}
		p.unfinished = false
		shown := len(p.shown)
		if ok {
			l.arrange(p, &eye, moving)
		}
		for _, c := range p.shown[:shown] {
			if c.label != nil && !slices.Contains(p.shown[shown:], c) {
				c.label.Remove()
				c.label = nil
			}
		}
		p.shown = slices.Delete(p.shown, 0, shown)
	}
}

// gather lists the candidates. Coarse tiles come first, and have the labels that matter most.
func (l *Placer) gather(p *pane) {
	for _, c := range p.candidates {
		c.listed = false
	}
	p.candidates = p.candidates[:0]
	add := func(n name) {
		if n.Text == "" {
			return
		}
		c := p.known[n]
		if c == nil {
			c = &candidate{name: n, point: healpix.PointFromLatLon(n.At[1], n.At[0])}
			c.up, p.known[n] = c.point.Vector(), c
		}
		if !c.listed {
			p.candidates, c.listed = append(p.candidates, c), true
		}
	}
	add(p.sought)
	if p.scene != "" {
		for i, label := range l.Scene.labels[:min(len(l.Scene.labels), mostOfScene)] {
			add(name{Label: features.Label{ID: uint64(i), Text: label.Name, At: orb.Point{label.Lon, label.Lat}}})
		}
	}
	for _, points := range [2]bool{true, false} {
		for _, layer := range p.tiles {
			for _, label := range layer.Tile.Labels {
				if label.Extent == 0 == points {
					add(name{layer.Name, label})
				}
			}
		}
	}
	maps.DeleteFunc(p.known, func(_ name, c *candidate) bool { return !c.listed })
}

// arrange appends those that get room to p.shown. At rest, what it shows in the end follows from the picture alone.
func (l *Placer) arrange(p *pane, eye *anchors.Eye, moving bool) {
	frame, _ := l.viewer.Frames()
	left, patience, first := effort{heights: 1000, sightLines: 24}, 0, len(p.shown)
	if moving {
		left = effort{heights: 24, sightLines: 2}
		patience = p.contenders / left.sightLines
	}
	p.taken, p.contenders = append(append(p.taken[:0], l.controls...), p.avoided...), 0
	for _, c := range p.candidates {
		if len(p.shown)-first == mostShown {
			break
		}
		if eye.BeyondHorizon(c.up) {
			continue
		}
		if c.measuredIn != frame && left.heights > 0 && (!moving || frame-c.measuredIn > len(p.candidates)/16 || c.measuredIn == 0) {
			c.height, c.measuredIn = eye.Surface(c.point), frame
			left.heights--
		}
		p.unfinished = p.unfinished || c.measuredIn != frame
		position := eye.Above(c.up, c.height)
		box, ok := l.room(p, c, eye, position, first)
		if !ok {
			continue
		}
		p.contenders++
		if left.sightLines > 0 && (frame-c.testedIn > patience || c.testedIn == 0) {
			c.height, c.measuredIn = eye.Surface(c.point), frame
			c.hidden, c.testedIn = !eye.Sees(eye.Above(c.up, c.height)), frame
			left.sightLines--
			p.unfinished = true // the height may have changed
		}
		p.unfinished = p.unfinished || c.testedIn != frame
		if c.testedIn != 0 && !c.hidden {
			l.show(c, box.Middle)
			p.shown, p.taken = append(p.shown, c), append(p.taken, box)
		}
	}
}

// room returns where a label would stand, or false if it cannot.
func (l *Placer) room(p *pane, c *candidate, eye *anchors.Eye, position mgl64.Vec3, first int) (box Box, ok bool) {
	pixel, inPane := eye.Pixel(position)
	if c.measuredIn == 0 || !inPane || c.Extent > 0 && eye.Pixels(float64(c.Extent)*math.Pi/180, position) < leastPixels {
		return box, false
	}
	if c.width == 0 {
		c.width = l.display.Width(c.Text)
	}
	box = Box{pixel, mgl64.Vec2{c.width / 2, Height / 2}}
	if c.Extent == 0 {
		box.Middle[1] -= lift
	}
	box.Middle = eye.KeepInPane(box.Middle, box.Half)
	twice := slices.ContainsFunc(p.shown[first:], func(other *candidate) bool { return other.ID == c.ID && other.layer == c.layer })
	return box, !twice && !slices.ContainsFunc(p.taken, box.overlaps)
}

func (l *Placer) show(c *candidate, at mgl64.Vec2) {
	if c.label == nil {
		pinnedBy := 0.0
		if c.layer == "" { // a feature's own point is drawn on the ground
			pinnedBy = lift
		}
		c.label, c.at = l.display.Add(c.Text, pinnedBy), mgl64.Vec2{math.NaN(), 0}
	}
	if at != c.at {
		c.at = at
		c.label.Move(at)
	}
}
