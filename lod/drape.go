package lod

import (
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/lod/internal/tiles"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// Drape is the images and sheets of features that lie on the drawn chunks, as a tree of cells. A point shows the deepest cell that holds it.
//
// Deprecated: not meant for other programs.
type Drape struct {
	// Layers are the masks, and then the image layers that show, lowest first.
	Layers []DrapeLayer
	// Cells starts with one that holds no image, and stands for the faces that have none.
	Cells []DrapeCell
	// Images has one for each layer of the first cell, then for each of the second, and so on.
	Images []DrapeImage
	// Textures has the slot of each of the look's, counted from 1, or zero.
	Textures [healpix.Faces]int
	// Pass changes whenever the rest does.
	Pass int

	index map[healpix.Key]int
}

// DrapeLayer is how a layer is drawn. A mask has no Opacity.
//
// Deprecated: not meant for other programs.
type DrapeLayer struct {
	Name    string
	Opacity float64
	Shaded  bool
}

// DrapeCell has the index of the cell in each of its quadrants, or zero.
//
// Deprecated: not meant for other programs.
type DrapeCell struct {
	Key      healpix.Key
	Children [4]int
	// Sheet is the first row of the one that it shows, counted from 1, or zero.
	Sheet int
}

// DrapeImage is what one layer shows in a cell: the tile Key, which is the cell or an ancestor. Until Fade is 1, the
// coarser tile From shows too. A key is zero where there is no tile.
//
// Deprecated: not meant for other programs.
type DrapeImage struct {
	Key, From      healpix.Key
	Slot, FromSlot int
	Fade           float64
}

// CellOver returns the index of the deepest cell that holds all of a chunk.
func (d *Drape) CellOver(chunk healpix.Key) int {
	if len(d.Cells) == 0 {
		return 0
	}
	at := d.index[chunk.Ancestor(0)]
	for level := 1; level <= chunk.Level(); level++ {
		below := d.Cells[at].Children[chunk.Ancestor(level).Quadrant()]
		if below == 0 {
			break
		}
		at = below
	}
	return at
}

// draping is the state of the pass that makes the Drape.
type draping struct {
	Drape
	// pictures are those that it shows, whose slots must stay as they are.
	pictures []*image
	sheets   []*builtSheet
	// outgoing means that it is of an earlier version, and stays until the current one can replace all of it.
	outgoing        bool
	changed, fading bool
	madeAt          time.Duration
}

// Drape returns the images to draw. It lasts until the next Cover.
//
// Deprecated: not meant for other programs.
func (e *Engine) Drape() *Drape { return &e.drape.Drape }

// draped reports whether the images are final.
func (e *Engine) draped() bool {
	return e.over.waiting == 0 && e.layersAt() == Never && !e.drape.outgoing && !e.drape.changed && !e.drape.fading
}

func (e *Engine) clearDrape() {
	d := &e.drape
	for _, picture := range d.pictures {
		picture.drapes--
	}
	for _, s := range d.sheets {
		e.pool.sheets.release(s)
	}
	clear(d.sheets)
	d.sheets = d.sheets[:0]
	clear(d.pictures)
	clear(d.index)
	clear(d.Textures[:])
	d.pictures, d.Layers, d.Cells, d.Images = d.pictures[:0], d.Layers[:0], d.Cells[:0], d.Images[:0]
	d.outgoing, d.fading, e.over.stale = false, false, len(e.over.layers) > 0
	d.Pass++
}

// canRedrape reports whether the current version has an image for every cell that the outgoing one shows. When both
// do not fit, it takes over with what it has.
func (e *Engine) canRedrape() bool {
	if e.over.crowded {
		return true
	}
	for _, entry := range e.over.needed {
		if e.drape.index[entry.Cell] != 0 && e.awaits(entry) {
			return false
		}
	}
	for _, want := range e.sheets.wanted {
		if e.drape.index[want.cell] != 0 && e.awaitsSheet(&want) {
			return false
		}
	}
	return e.outgoing == nil
}

func (e *Engine) updateDrape() {
	d, m := &e.drape, &e.over
	d.changed, d.fading, d.madeAt = false, false, e.now
	if d.outgoing && !e.canRedrape() {
		return
	}
	sudden, stale := d.outgoing || e.arriving(), m.stale
	e.keepShownSheets()
	e.clearDrape()
	m.stale, m.stirred = stale, m.stirred || m.crowded // slots may have come free
	for _, layer := range m.layers {
		if layer.Kind == terrain.MaskLayer {
			d.Layers = append(d.Layers, DrapeLayer{Name: layer.Name})
		}
	}
	for _, layer := range m.layers {
		if layer.Kind == terrain.ImageLayer && layer.opacity > 0 {
			d.Layers = append(d.Layers, DrapeLayer{layer.Name, layer.opacity, layer.Shaded})
		}
	}
	if d.index == nil {
		d.index = map[healpix.Key]int{}
	}
	d.Cells, d.Images = append(d.Cells, DrapeCell{}), append(d.Images, make([]DrapeImage, len(d.Layers))...)
	standingIn := m.waiting > 0 || !sudden && slices.ContainsFunc(m.needed, e.fadesIn)
	// Coarser tiles come first, so a new cell starts with all that its parent shows.
	for i, want := range m.wanted {
		picture := imageIn(m.entries[i])
		if picture == nil || !e.pool.images.ready(picture) {
			continue
		}
		// Whether a hidden tile has loaded depends on history, so it leaves once the others have faded in.
		if want.hidden && !standingIn {
			picture.shown, picture.shownAt = true, e.now-fadeTime
			continue
		}
		d.fading = d.fading || want.hidden && m.waiting == 0
		if want.layer.Kind == terrain.TextureLayer {
			picture.drapes, picture.shown = picture.drapes+1, true // it has no fade to wait for
			d.Textures[want.cell.Face()], d.pictures = picture.slot+1, append(d.pictures, picture)
			continue
		}
		layer := slices.IndexFunc(d.Layers, func(l DrapeLayer) bool { return l.Name == want.layer.Name })
		cell := d.reach(want.cell)
		e.lay(&d.Images[cell*len(d.Layers)+layer], picture, sudden)
	}
	e.laySheets()
}

func (e *Engine) fadesIn(entry *tiles.Entry) bool {
	picture := imageIn(entry)
	return picture != nil && e.pool.images.ready(picture) && (!picture.shown || e.now-picture.shownAt < fadeTime)
}

// reach returns a cell's index, after adding it and its ancestors.
func (d *Drape) reach(cell healpix.Key) int {
	if at := d.index[cell]; at != 0 {
		return at
	}
	parent := 0
	if cell.Level() > 0 {
		parent = d.reach(cell.Parent())
		d.Cells[parent].Children[cell.Quadrant()] = len(d.Cells)
	}
	d.index[cell], d.Cells = len(d.Cells), append(d.Cells, DrapeCell{Key: cell})
	d.Images = append(d.Images, d.Images[parent*len(d.Layers):][:len(d.Layers)]...)
	return len(d.Cells) - 1
}

// lay puts an image in the place of its ancestor's. If that is still fading in, it takes over the fade.
func (e *Engine) lay(at *DrapeImage, picture *image, sudden bool) {
	if !picture.shown {
		picture.shown, picture.shownAt = true, e.now
	}
	if sudden {
		picture.shownAt = min(picture.shownAt, e.now-fadeTime)
	}
	if at.Key != 0 && at.Fade < 1 {
		picture.shownAt = min(picture.shownAt, e.now-time.Duration(at.Fade*float64(fadeTime)))
	} else {
		at.From, at.FromSlot = at.Key, at.Slot
	}
	at.Key, at.Slot, at.Fade = picture.Key, picture.slot, min(float64(e.now-picture.shownAt)/float64(fadeTime), 1)
	picture.drapes++
	e.drape.pictures, e.drape.fading = append(e.drape.pictures, picture), e.drape.fading || at.Fade < 1
}

// drapeAt returns when the Drape should next be made, or Never.
func (e *Engine) drapeAt() time.Duration {
	switch {
	case !e.drape.changed && !e.drape.fading:
		return Never
	case e.arriving() && e.over.waiting > 0 && e.view == e.covered:
		return max(e.coveredAt, e.drape.madeAt) + arrivalFrameTime
	}
	return 0
}
