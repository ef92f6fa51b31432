package app_test

import (
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/internal/support/nativehost"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/internal/testkit/testviewer"
	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/server"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func drape(planet *testplanet.Planet) *testplanet.Planet { return planet.Draped(3) }

func paint(planet *testplanet.Planet) *testplanet.Planet {
	return planet.Paint(healpix.PointFromLatLon(20, 30).Key(1))
}

func drapedBench(t *testing.T) *testviewer.Bench {
	b := testviewer.NewBench(t, server.Options{})
	b.Publish(drape)
	return b
}

func count(tab *testviewer.Tab, name string) int { return tab.Stats()[name].(int) }

func TestAnOpenViewFollowsALayerWithoutBuildingChunks(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	tab := b.NewTab().Open(testviewer.Above).Rest()
	built, hash := count(tab, "chunksBuilt"), tab.Stats()["drawnSetHash"]
	for _, edit := range []func(*testplanet.Planet) *testplanet.Planet{drape, paint} {
		before, version := count(tab, "tilesFetched"), b.Publish(edit)
		b.Until("moved on", func() bool { return tab.First().Version() == version })
		tab.Rest()
		if fetched, drawn := count(tab, "tilesFetched")-before, count(tab, "imagesDrawn"); fetched == 0 || drawn == 0 {
			t.Errorf("%d tiles were fetched, and %d images are drawn", fetched, drawn)
		}
	}
	if count(tab, "chunksBuilt") != built || tab.Stats()["drawnSetHash"] != hash {
		t.Error("the ground changed")
	}
}

func TestImagesAreRememberedAcrossVersionsAndOffline(t *testing.T) {
	t.Parallel()
	b := drapedBench(t)
	first := b.NewTab().Open(testviewer.Above).Rest()
	drawn := count(first, "imagesDrawn")
	first.Close()

	version := b.Publish(paint)
	second := b.NewTab().Open(testviewer.Above)
	b.Until("moved on", func() bool { return second.First().Version() == version })
	if fetched := count(second.Rest(), "tilesFetched"); fetched == 0 || fetched >= drawn {
		t.Errorf("an edit of one cell fetched %d of %d tiles", fetched, drawn)
	}
	second.Close()

	b.Unplug()
	if offline := b.NewTab().Open(testviewer.Above); count(offline, "imagesDrawn") != drawn {
		t.Errorf("offline, %d of %d images are drawn", count(offline, "imagesDrawn"), drawn)
	}
}

func TestOfflineTheGroundSettlesWithoutImagesThatWereNeverSeen(t *testing.T) {
	t.Parallel()
	b := drapedBench(t)
	b.NewTab().Open(testviewer.Above + "&layers=").Rest().Close()
	b.Unplug()
	if tab := b.NewTab().Open(testviewer.Above); count(tab, "imagesDrawn") != 0 || count(tab, "chunksDrawn") == 0 {
		t.Errorf("stats: %v", tab.Stats())
	}
}

func TestLinksCarryTheChoiceOfLayers(t *testing.T) {
	t.Parallel()
	tab := drapedBench(t).NewTab().Open(testviewer.Above + "&layers=roads")
	if count(tab, "imagesDrawn") != 0 || !strings.Contains(tab.Notice("layers").Text, "roads") {
		t.Errorf("a layer that the link leaves out is drawn, or the notice is %q", tab.Notice("layers").Text)
	}
	if tab.ShowLayer("roads", true) == nil || tab.ShowLayer(testplanet.Layer, true) != nil {
		t.Fatal("ShowLayer does not tell which layers exist")
	}
	tab.Change(func(link *camera.Link) { link.Layers.SetOpacity(testplanet.Layer, 0.25) })
	fragment := tab.Settle().ExactLink().Fragment(true)
	if layers := tab.Open(fragment).First().Engine.Drape().Layers; len(layers) != 1 || layers[0].Opacity != 0.25 || strings.Contains(fragment, "layers=") {
		t.Errorf("%s draws %v", fragment, layers)
	}
	if err := tab.ShowLayer(testplanet.Layer, false); err != nil {
		t.Fatal(err)
	}
	fragment = tab.ExactLink().Fragment(true)
	if count(tab.Open(fragment), "imagesDrawn") != 0 || tab.Notice("link").Text != "" {
		t.Errorf("%s shows the layer, or is not understood", fragment)
	}
}

func TestTheViewsOfASplitScreenShareImagesAndKeepTheirOwn(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	bare := b.Patch(3)
	b.Publish(drape)
	tab := b.NewTab().Open(testviewer.Above + "&compare=" + camera.CompareSame)
	left, right := tab.Panes()[0].Engine.Drape(), tab.Panes()[1].Engine.Drape()
	if last := len(left.Images) - 1; last < 1 || len(right.Images) != last+1 || left.Images[last] != right.Images[last] {
		t.Errorf("the views draw %v and %v", left.Images, right.Images)
	}
	tab.Open(testviewer.Above + "&compare=" + string(bare))
	if len(tab.Panes()[0].Engine.Drape().Layers) != 1 || len(tab.Panes()[1].Engine.Drape().Layers) != 0 {
		t.Error("a view does not show its own version's layers")
	}
}

func TestALayerCanBeHiddenBeforeThePlanetIsKnown(t *testing.T) {
	t.Parallel()
	tab := drapedBench(t).NewTab()
	tab.OpenFragment(testviewer.Above)
	if err := tab.ShowLayer(testplanet.Layer, false); err != nil || count(tab.Settle(), "imagesDrawn") != 0 {
		t.Errorf("the layer is drawn: %v", err)
	}
}

// pickyScreen decodes no image.
type pickyScreen struct{ nativehost.Screen }

func (s *pickyScreen) NewImages(slots int, wake func()) app.Images {
	return undecoded{s.Screen.NewImages(slots, wake)}
}

type undecoded struct{ app.Images }

func (undecoded) Load(_ int, _ terrain.ImageTile, done func(bool)) { done(false) }

func TestANoticeNamesALayerThatCannotBeLoadedWhileItShows(t *testing.T) {
	t.Parallel()
	tab := drapedBench(t).NewTab()
	tab.SetScreen(&pickyScreen{})
	if text := tab.Open(testviewer.Above).Notice("images").Text; !strings.Contains(text, testplanet.Layer) {
		t.Errorf("the notice is %q", text)
	}
	if text := tab.Open(testviewer.Above + "&layers=").Notice("images").Text; text != "" {
		t.Errorf("with the layer hidden, the notice is %q", text)
	}
}
