package lod_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// gallery hosts an engine with one image layer, whose tiles come late and are decoded late. The byte at the end of
// each picture is its edition.
type gallery struct {
	*testing.T
	random  *rand.Rand
	pool    *lod.Pool
	engine  *lod.Engine
	planet  *testplanet.Planet
	now     time.Duration
	pending []func()
	slots   map[int]terrain.ImageTile
	limit   int

	edition byte
	// trouble is what becomes of an image tile, or nil. A share of the rest is lost.
	trouble func(healpix.Key) error
	lost    float64
	asked   []healpix.Key
	builds  int
	faded   bool
}

var errGarbled, errUndecodable = errors.New("garbled"), errors.New("undecodable")

const galleryLevels = 9

func newGallery(t *testing.T, seed uint64, slots int) *gallery {
	g := &gallery{T: t, random: rand.New(rand.NewPCG(seed, 2)), planet: testplanet.New(1, 16), slots: map[int]terrain.ImageTile{}, limit: slots}
	g.trouble = func(healpix.Key) error { return nil }
	g.pool = lod.NewPool(lod.Budget{Tiles: 4000, Chunks: 4000}, g)
	g.engine = g.pool.NewEngine(g.planet.Version(), g.manifest())
	g.engine.ShowLayers(func(string) float64 { return 1 })
	g.pool.KeepImages(g, slots, 4000)
	g.look(20, 8000, -90)
	return g
}

func (g *gallery) manifest() terrain.Manifest {
	manifest := g.planet.Manifest()
	manifest.Layers = []terrain.Layer{{
		Name: "color", Kind: terrain.ImageLayer, Content: terrain.Hash([]byte{g.edition}), MaxLevel: galleryLevels, Faces: terrain.AllFaces,
	}}
	return manifest
}

func (g *gallery) look(lat, alt, pitch float64) {
	g.engine.SetView(lod.View{Camera: lod.Camera{Lat: lat, Lon: 30, Alt: alt, Pitch: pitch, Fov: 50}, Aspect: 1.6, Lines: 300})
}

func (g *gallery) Build(lod.Job) { g.builds++ }
func (g *gallery) Release(int)   {}

func (g *gallery) Load(slot int, tile terrain.ImageTile, done func(bool)) {
	if slot >= g.limit {
		g.Fatalf("slot %d is over the budget", slot)
	}
	delete(g.slots, slot)
	g.pending = append(g.pending, func() {
		g.slots[slot] = tile
		done(!errors.Is(g.trouble(tile.Key), errUndecodable))
	})
}

func (g *gallery) answerImage(want lod.Want) func() {
	g.asked = append(g.asked, want.Key)
	picture := make([]byte, 32)
	copy(picture, "\x89PNG\r\n\x1a\n")
	picture[18], picture[22], picture[31] = 1, 1, g.edition
	tile := terrain.ImageTile{Key: want.Key, Picture: picture}
	if want.Key.Level() < galleryLevels {
		tile.Children = 15
	}
	data, err := terrain.EncodeImageTile(tile)
	if err != nil {
		g.Fatal(err)
	}
	return func() {
		switch trouble := g.trouble(want.Key); {
		case g.random.Float64() < g.lost:
			g.engine.Refuse(want.Ticket, lod.ErrBusy)
		case errors.Is(trouble, errGarbled):
			if g.engine.Deliver(want.Ticket, data[1:]) == nil && g.engine.LayerOf(want) != "" {
				g.Fatal("damage went unnoticed")
			}
		case trouble != nil && !errors.Is(trouble, errUndecodable):
			g.engine.Refuse(want.Ticket, trouble)
		default:
			if err := g.engine.Deliver(want.Ticket, data); err != nil {
				g.Fatal(err)
			}
		}
	}
}

func (g *gallery) tick() {
	g.now += tickTime
	due := g.pending
	g.pending = nil
	for _, action := range due {
		if g.random.IntN(3) == 0 {
			action()
		} else {
			g.pending = append(g.pending, action)
		}
	}
	g.engine.Tick(g.now)
	wants, _ := g.engine.Wants()
	for _, want := range wants {
		if g.engine.LayerOf(want) != "" {
			g.pending = append(g.pending, g.answerImage(want))
		} else if data, err := g.planet.Tile(g.Context(), want.Key); err != nil {
			g.engine.Refuse(want.Ticket, err)
		} else if err := g.engine.Deliver(want.Ticket, data); err != nil {
			g.Fatal(err)
		}
	}
	for more := true; more; {
		more = g.engine.BuildNext()
	}
	g.engine.Cover()
	g.shown()
}

// shown returns the edition of each tile that is drawn, and checks that the slots hold them.
func (g *gallery) shown() map[healpix.Key]byte {
	editions := map[healpix.Key]byte{}
	for _, image := range g.engine.Drape().Images {
		for key, slot := range map[healpix.Key]int{image.Key: image.Slot, image.From: image.FromSlot} {
			if key == 0 {
				continue
			}
			if g.slots[slot].Key != key {
				g.Fatalf("tile %v is drawn from slot %d, which holds %v", key, slot, g.slots[slot].Key)
			}
			editions[key] = g.slots[slot].Picture[31]
		}
		g.faded = g.faded || image.Fade > 0 && image.Fade < 1
	}
	return editions
}

func (g *gallery) settle(each ...func()) map[healpix.Key]byte {
	g.Helper()
	for range 5000 {
		g.tick()
		for _, check := range each {
			check()
		}
		if g.engine.Settled() {
			return g.shown()
		}
	}
	g.Fatalf("never settled: %+v", g.engine.LayerStats())
	return nil
}

func (g *gallery) under() healpix.Key {
	drape := g.engine.Drape()
	return drape.Images[drape.CellOver(healpix.PointFromLatLon(20, 30).Key(20))].Key
}

func TestImagesLoadToAboutOneTexelAPixel(t *testing.T) {
	g := newGallery(t, 1, 200)
	manifest := g.manifest()
	for _, radii := range []float64{2, 0.5, 0.1, 0.03} {
		g.look(20, manifest.Radius*radii, -90)
		g.settle()
		_, frame := g.engine.Drawn()
		pixel := (manifest.Radius*radii - g.engine.ShownHeight(healpix.PointFromLatLon(20, 30))) * 2 * frame.TanY / 300
		if pixels := terrain.Spacing(manifest.Radius, g.under().Level(), terrain.ImageRes-1) / pixel; pixels > 1.05 || pixels < 0.3 {
			t.Errorf("from %v radii, a texel covers %.2f pixels", radii, pixels)
		}
	}
}

func TestTheSettledImagesDoNotDependOnHistory(t *testing.T) {
	for _, slots := range []int{24, 200} {
		direct := newGallery(t, 1, slots)
		direct.look(20, 20000, -25)
		want := direct.settle()
		for seed := range uint64(3) {
			g := newGallery(t, seed+2, slots)
			g.lost = 0.2
			for step := range 150 {
				g.look(20+float64(150-step)*0.02, 20000+float64(step%50)*300, -25-float64(step%60))
				g.tick()
			}
			g.look(20, 20000, -25)
			if got := g.settle(); !maps.Equal(got, want) || len(got) < 10 {
				t.Errorf("with %d slots, a flight ends on %d tiles, and a jump on %d", slots, len(got), len(want))
			}
			if !g.faded {
				t.Error("no image faded in")
			}
		}
	}
}

func TestImagesHaveNoSayInTheGround(t *testing.T) {
	bare := newGallery(t, 1, 200)
	bare.engine.ShowLayers(func(string) float64 { return 0 })
	if shown := bare.settle(); len(shown)+len(bare.asked) > 0 {
		t.Fatal("a hidden layer was loaded")
	}
	for _, trouble := range []error{errors.New("failed"), terrain.ErrAbsent, errGarbled, errUndecodable} {
		g := newGallery(t, 2, 200)
		g.trouble = func(key healpix.Key) error {
			if key.Level() > 1 {
				return trouble
			}
			return nil
		}
		g.settle()
		if g.engine.DrawnSetHash() != bare.engine.DrawnSetHash() || g.under().Level() != 1 {
			t.Errorf("%v: the ground differs, or has tile %v", trouble, g.under())
		}
		if failed := g.engine.LayerStats()[0].Failed; (failed == 0) != errors.Is(trouble, terrain.ErrAbsent) {
			t.Errorf("%v: %d tiles count as failed", trouble, failed)
		}
	}
}

func TestAChangedLayerIsSwappedWholeAndBuildsNoChunk(t *testing.T) {
	g := newGallery(t, 1, 200)
	before, builds := g.settle(), g.builds
	publish := func() {
		g.edition, g.asked = g.edition+1, nil
		g.engine.Invalidate(terrain.Version(terrain.Hash([]byte{g.edition})), g.manifest(), nil)
	}
	publish()
	after := g.settle(func() {
		shown := g.shown()
		if editions := slices.Compact(slices.Sorted(maps.Values(shown))); len(editions) != 1 || len(shown) != len(before) {
			t.Fatalf("a frame has %d of %d tiles, in the editions %v", len(shown), len(before), editions)
		}
	})
	edited := g.under()
	if after[edited] != 1 || g.builds != builds {
		t.Errorf("edition %d is shown, after %d builds", after[edited], g.builds-builds)
	}

	g.engine.ExpectLayer("color", terrain.Hash([]byte{2}), terrain.Ranges{{First: edited, Last: edited}})
	publish()
	if g.settle()[edited] != 2 || !slices.Equal(g.asked, []healpix.Key{edited}) {
		t.Errorf("an edit of %v fetched %v", edited, g.asked)
	}
}

func TestImagesComeBackFromMemoryWhenTheStoreIsLost(t *testing.T) {
	g := newGallery(t, 1, 200)
	before := g.settle()
	g.asked = nil
	clear(g.slots)
	g.pool.KeepImages(g, 200, 4000)
	if after := g.settle(); !maps.Equal(before, after) || len(g.asked) > 0 {
		t.Errorf("%d of %d tiles are back, and %d were fetched", len(after), len(before), len(g.asked))
	}
}

// ask runs a round after some time, and answers nothing.
func (g *gallery) ask(after time.Duration) (heights, images []lod.Want) {
	g.now += after
	g.engine.Tick(g.now)
	wants, _ := g.engine.Wants()
	for _, want := range wants {
		if g.engine.LayerOf(want) == "" {
			heights = append(heights, want)
		} else {
			images = append(images, want)
		}
	}
	return heights, images
}

func TestAJumpAsksForItsImagesBehindItsHeightsInOneRound(t *testing.T) {
	g := newGallery(t, 1, 200)
	g.settle()
	g.look(-40, 8000, -20)
	heights, images := g.ask(tickTime)
	if len(heights) == 0 || len(images) < 10 || images[0].Ticket < heights[len(heights)-1].Ticket {
		t.Errorf("asked for the images %v beside the heights %v", images, heights)
	}
}

func TestAMovingCamerasImagesWaitForMostHeightsButNotForChunks(t *testing.T) {
	g := newGallery(t, 1, 200)
	g.settle()
	lat := -40.0
	ask := func() (heights []lod.Want, images int) {
		lat += 1e-5
		g.look(lat, 8000, -20)
		heights, all := g.ask(100 * time.Millisecond)
		return heights, len(all)
	}
	g.look(lat, 8000, -20)
	g.engine.Tick(g.now)
	lat++
	heights, early := ask()
	if len(heights) == 0 || early > 4 {
		t.Fatalf("%d images were asked for beside %d tiles of heights", early, len(heights))
	}
	late := 0
	for len(heights) > 0 {
		for _, want := range heights {
			if data, err := g.planet.Tile(t.Context(), want.Key); err != nil {
				g.engine.Refuse(want.Ticket, err)
			} else if err := g.engine.Deliver(want.Ticket, data); err != nil {
				t.Fatal(err)
			}
		}
		var images int
		heights, images = ask()
		late += images
	}
	if late <= 4 || g.engine.Progress() != lod.Coarse {
		t.Errorf("%d images were asked for with no chunk built, at stage %d", late, g.engine.Progress())
	}
}

// ground returns the places that a grid of pixels shows.
func (g *gallery) ground() (places []healpix.Key) {
	_, frame := g.engine.Drawn()
	for i := range 41 * 41 {
		if hit, ok := g.engine.Pick(frame.Ray(float64(i%41)/20-1, float64(i/41)/20-1), false); ok {
			places = append(places, healpix.PointFromVector(hit).Key(20))
		}
	}
	return places
}

func (g *gallery) imagesAt(places []healpix.Key) (keys []healpix.Key) {
	drape := g.engine.Drape()
	for _, place := range places {
		keys = append(keys, drape.Images[drape.CellOver(place)].Key)
	}
	return keys
}

func TestARestingViewDoesWithoutTheImagesThatFinerOnesHide(t *testing.T) {
	troubles := []error{nil, terrain.ErrAbsent, errGarbled, errUndecodable}
	for seed := uint64(28); seed < 40; seed++ { // at 34, a tile fails just as another is decoded
		g := newGallery(t, seed, 200)
		g.trouble = func(key healpix.Key) error {
			if key.Level() >= 4 && key.Ancestor(4).Quadrant() != 0 {
				return troubles[seed%4]
			}
			return nil
		}
		g.look(-60+120*g.random.Float64(), 6000+6000*g.random.Float64(), -45-45*g.random.Float64())
		resting, places := len(g.settle()), g.ground()
		shown := g.imagesAt(places)
		g.engine.Freeze(true) // frozen detail can be looked at from anywhere, so none of it is hidden
		if whole := len(g.settle()); !slices.Equal(shown, g.imagesAt(places)) || len(shown) == 0 {
			t.Errorf("seed %d: the hidden images change the picture", seed)
		} else if seed%4 == 0 && resting >= whole {
			t.Errorf("seed %d: a resting view has %d of %d images", seed, resting, whole)
		}
	}
}

func TestOnASlowLinkHiddenImagesOvertakeTheRestToStandInForThem(t *testing.T) {
	g := newGallery(t, 1, 200)
	g.settle()
	g.look(-40, 8000, -90)
	_, first := g.ask(tickTime)
	g.engine.Retry() // any news starts a round
	_, soon := g.ask(500 * time.Millisecond)
	g.engine.Retry()
	_, late := g.ask(time.Second)
	if len(soon) > 0 || len(late) == 0 || late[0].Priority >= first[0].Priority || late[0].Key.Level() >= first[len(first)-1].Key.Level() {
		t.Errorf("asked for %v, then for %v, then for %v", first, soon, late)
	}
}

func TestAJumpReusesTheSlotsOfTheViewBefore(t *testing.T) {
	g := newGallery(t, 1, 200)
	most := len(g.settle())
	for _, lat := range []float64{-40, 60, -10, 35} {
		g.look(lat, 8000, -90)
		most = max(most, len(g.settle()))
	}
	if len(g.slots) > most*3/2 {
		t.Errorf("%d slots are in use for views of at most %d images", len(g.slots), most)
	}
}
