package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terrella-viewer/terrella/internal/layers"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

// Layers returns those of the planets on screen and then the viewer's own, lowest first.
func (v *Viewer) Layers() []terrain.Layer {
	layers := v.planetLayers()
	for _, own := range v.own.list {
		layers = append(layers, own.Layer)
	}
	return layers
}

func (v *Viewer) planetLayers() (layers []terrain.Layer) {
	for _, p := range v.Started() {
		for _, layer := range p.Planet().Layers {
			known := v.IsOwnLayer(layer.Name) || slices.ContainsFunc(layers, func(other terrain.Layer) bool { return other.Name == layer.Name })
			if isListed(layer) && !known {
				layers = append(layers, layer)
			}
		}
	}
	return layers
}

// isListed leaves out the layers of a look, and those of kinds that a later release may add.
func isListed(layer terrain.Layer) bool {
	return layer.Kind == terrain.ImageLayer || layer.Kind == terrain.FeatureLayer
}

// HasLayer reports whether one of Layers has a Content.
func (v *Viewer) HasLayer(content string) bool {
	return slices.ContainsFunc(v.Layers(), func(layer terrain.Layer) bool { return layer.Content == content })
}

// LayerChanges counts the changes of the viewer's own layers.
func (v *Viewer) LayerChanges() int { return v.layerChanges }

// LayerShown reports whether a layer is.
func (v *Viewer) LayerShown(name string) bool {
	if own := v.own.find(name); own != nil {
		return !own.hidden
	}
	return v.link.Layers.Shows(name)
}

// LayerOpacity returns a layer's, from 0 to 1, whether or not it is shown.
func (v *Viewer) LayerOpacity(name string) float64 {
	if own := v.own.find(name); own != nil {
		return own.opacity
	}
	return v.link.Layers.Opacity(name)
}

// SetLayerOpacity takes a share from 0 to 1.
func (v *Viewer) SetLayerOpacity(name string, share float64) {
	if own := v.own.find(name); own != nil {
		own.opacity = share
		v.layOver()
		return
	}
	v.Change(func(link *camera.Link) { link.Layers.SetOpacity(name, share) })
}

func (v *Viewer) drawnOpacity(name string) float64 {
	if !v.LayerShown(name) {
		return 0
	}
	return v.LayerOpacity(name)
}

// Credit names the sources of the heights and of the layers that show.
func (v *Viewer) Credit() string {
	var credits []string
	add := func(credit string) {
		if credit != "" && !slices.ContainsFunc(credits, func(other string) bool { return strings.Contains(other, credit) }) {
			credits = append(credits, credit)
		}
	}
	for _, p := range v.Started() {
		add(p.Planet().Credit)
		for _, layer := range p.Planet().Layers {
			if v.LayerShown(layer.Name) {
				add(layer.Credit)
			}
		}
	}
	return strings.Join(credits, " · ")
}

func (v *Viewer) hasLayer(name string) bool {
	return v.IsOwnLayer(name) || slices.ContainsFunc(v.Started(), func(p *Pane) bool {
		layer, found := p.Planet().Layer(name)
		return found && isListed(layer)
	})
}

// layerSwitch is a call of ShowLayer that came before the planet was known.
type layerSwitch struct {
	name  string
	shown bool
}

// ShowLayer shows or hides one of the Layers. While the planet is not known, it does so once it is.
func (v *Viewer) ShowLayer(name string, shown bool) error {
	if own := v.own.find(name); own != nil {
		own.hidden = !shown
		v.layOver()
		return nil
	}
	if len(v.Started()) == 0 {
		v.layerSwitches = append(v.layerSwitches, layerSwitch{name, shown})
		return nil
	}
	if !v.hasLayer(name) {
		return fmt.Errorf("the planet has no layer %.64q", name)
	}
	v.Change(func(link *camera.Link) { link.Layers.Show(v.planetLayers(), name, shown) })
	return nil
}

// followLayers makes room for images and features once a planet has some. Other planets keep all of the budget for their chunks.
func (v *Viewer) followLayers() {
	for _, early := range v.layerSwitches {
		if err := v.ShowLayer(early.name, early.shown); err != nil {
			v.Log(err.Error())
		}
	}
	v.layerSwitches = nil
	v.followOwnLayers()
	g := &v.graphics
	if g.images == nil && !g.lost && v.hasLayerOf(terrain.ImageLayer) {
		g.images = g.screen.NewImages(v.settings.ImageSlots(), v.Wake)
		v.pool.KeepImages(g.images, g.images.Slots(), v.settings.ChunksBeside(true, g.sheets != nil))
		v.Repaint()
	}
	if g.sheets == nil && !g.lost && (len(v.own.list) > 0 || v.hasLayerOf(terrain.FeatureLayer)) {
		g.sheets = g.screen.NewSheets(v.settings.SheetRows())
		v.pool.KeepSheets(g.sheets, v.settings.SheetRows(), v.settings.ChunksBeside(g.images != nil, true))
		v.Repaint()
	}
}

func (v *Viewer) hasLayerOf(kind terrain.LayerKind) bool {
	return slices.ContainsFunc(v.Started(), func(p *Pane) bool {
		return slices.ContainsFunc(p.Planet().Layers, func(layer terrain.Layer) bool { return layers.TileKind(layer.Kind) == kind })
	})
}

func (v *Viewer) layerNotices(list []Notice) []Notice {
	first := v.First()
	if first.Engine == nil || first.Client.Status().Offline || first.Client.Status().Provisional {
		return list
	}
	if failing := failingLayers(first.Engine); failing != nil {
		list = append(list, Notice{Kind: "images", Text: "Parts of " + strings.Join(failing, " and ") + " cannot be loaded, so the picture is coarser there."})
	}
	if missing := v.link.Layers.Missing(v.hasLayer); missing != nil {
		list = append(list, Notice{Kind: "layers", Text: "This planet has no layer " + strings.Join(missing[:min(len(missing), mostIgnored)], " or ") + "."})
	}
	return list
}

func failingLayers(engine *lod.Engine) (names []string) {
	if !engine.LacksLayerTiles() {
		return nil
	}
	for _, layer := range engine.LayerStats() {
		if layer.Failed > 0 {
			names = append(names, layer.Name)
		}
	}
	return names
}

func (v *Viewer) addLayerStats(stats map[string]any, chunkBytes int) {
	layers, imageBytes, sheetBytes := map[string]any{}, 0, 0
	var images, features lod.LayerStats
	var listed []lod.LayerStats
	if engine := v.First().Engine; engine != nil {
		listed = engine.LayerStats()
	}
	for _, layer := range listed {
		all := &images
		if layer.Kind == terrain.FeatureLayer {
			all = &features
		}
		all.Drawn, all.Waiting, all.Failed = all.Drawn+layer.Drawn, all.Waiting+layer.Waiting, all.Failed+layer.Failed
		layers[layer.Name] = map[string]any{
			"kind": string(layer.Kind), "shown": v.LayerShown(layer.Name), "opacity": v.LayerOpacity(layer.Name), "deepestLevel": layer.Deepest,
			"tilesDrawn": layer.Drawn, "tilesWaiting": layer.Waiting, "tilesFailed": layer.Failed, "tilesResident": layer.Resident,
		}
	}
	if v.graphics.images != nil {
		imageBytes = v.graphics.images.Bytes()
	}
	if v.graphics.sheets != nil {
		sheetBytes = v.graphics.sheets.Bytes()
	}
	stats["layers"], stats["gpuBytes"] = layers, chunkBytes+imageBytes+sheetBytes
	stats["imageBytes"], stats["featureBytes"] = imageBytes, sheetBytes
	stats["imagesDrawn"], stats["imagesWaiting"], stats["imagesFailed"] = images.Drawn, images.Waiting, images.Failed
	stats["featureTilesDrawn"], stats["featureTilesWaiting"], stats["featureTilesFailed"] = features.Drawn, features.Waiting, features.Failed
}
