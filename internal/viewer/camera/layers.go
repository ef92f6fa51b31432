package camera

import (
	"slices"
	"strconv"
	"strings"

	"github.com/terrella-viewer/terrella/terrain"
)

// Layers is the part of a link that says how a planet's layers show. Its zero value shows them all, opaque.
type Layers struct {
	// names lists the layers to show, joined by commas, if chosen is set.
	chosen bool
	names  string
	// opacities holds NAME:SHARE, joined by commas.
	opacities string
}

func listed(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// Missing returns the layers that the link asks for by name, and that do not exist.
func (l Layers) Missing(exists func(name string) bool) (missing []string) {
	// This runs in every frame, and an iterator would allocate where the build does not inline it.
	for rest := l.names; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, ",")
		if !exists(name) {
			missing = append(missing, name)
		}
	}
	return missing
}

// Shows reports whether a layer is shown.
func (l Layers) Shows(name string) bool { return !l.chosen || slices.Contains(listed(l.names), name) }

// Opacity returns a layer's, from 0 to 1, whether or not it is shown.
func (l Layers) Opacity(name string) float64 {
	for _, item := range slices.Backward(listed(l.opacities)) {
		if layer, share, ok := parseOpacity(item); ok && layer == name {
			return share
		}
	}
	return 1
}

// Show shows or hides one of a planet's layers. Once all are shown, the link names none.
func (l *Layers) Show(all []terrain.Layer, name string, shown bool) {
	var names []string
	for _, layer := range all {
		if layer.Name == name && shown || layer.Name != name && l.Shows(layer.Name) {
			names = append(names, layer.Name)
		}
	}
	l.chosen, l.names = len(names) < len(all), ""
	if l.chosen {
		l.names = strings.Join(names, ",")
	}
}

// SetOpacity takes a share from 0 to 1.
func (l *Layers) SetOpacity(name string, share float64) {
	items := slices.DeleteFunc(listed(l.opacities), func(item string) bool { return strings.HasPrefix(item, name+":") })
	if share < 1 {
		items = append(items, name+":"+spell(max(share, 0)))
	}
	slices.Sort(items)
	l.opacities = strings.Join(items, ",")
}

func parseOpacity(item string) (layer string, share float64, ok bool) {
	layer, number, _ := strings.Cut(item, ":")
	share, err := strconv.ParseFloat(number, 64)
	return layer, share, err == nil && share >= 0 && share <= 1 && terrain.CheckName("layer", layer) == nil
}

func (l *Layers) set(key, word string) bool {
	items := listed(word)
	for _, item := range items {
		_, _, isOpacity := parseOpacity(item)
		if key == "opacity" && !isOpacity || key == "layers" && terrain.CheckName("layer", item) != nil {
			return false
		}
	}
	if key == "layers" {
		l.chosen, l.names = true, strings.Join(items, ",")
	} else {
		l.opacities = strings.Join(items, ",")
	}
	return true
}

func (l Layers) addKeys(add func(key, value string, present bool)) {
	add("layers", l.names, l.chosen)
	add("opacity", l.opacities, l.opacities != "")
}
