//go:build js && wasm

package render

import (
	"bytes"
	"syscall/js"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/internal/viewer/settings"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// These tests are run by package e2e, in a browser in which its habits.js counts what is on the GPU.

// viewer is a Renderer with one engine.
type viewer struct {
	*testing.T
	*Renderer
	element js.Value
	planet  *testplanet.Planet
	engine  *lod.Engine
	canvas  picture.Canvas
	now     time.Duration
	// sun is the local time, and camera is turned by turn.
	sun    float64
	camera lod.Camera
}

func gpu() js.Value { return js.Global().Get("gpu") }

func newViewer(t *testing.T, seed uint64, preset terrain.Preset) *viewer {
	if gpu().IsUndefined() {
		testenv.Missing(t, "the browser of package e2e")
	}
	v := &viewer{T: t, element: js.Global().Get("document").Call("createElement", "canvas"), planet: testplanet.New(seed, 32)}
	v.element.Set("id", "scene")
	v.canvas.Width, v.canvas.Height = 96, 64
	v.canvas.Quality, _ = settings.High.Level()
	var err error
	v.Renderer, err = New(v.element, v.canvas)
	if err != nil {
		t.Fatal(err)
	}
	manifest := v.planet.Manifest()
	manifest.Look.Preset = preset
	v.sun, v.camera = 10, lod.Camera{Lat: 10, Lon: 20, Alt: manifest.Radius / 20, Pitch: -35, Fov: 45}
	const slots = 1000
	v.engine = lod.NewPool(lod.Budget{Tiles: 2000, Chunks: slots}, v.NewChunks(new(meshing.Dispatcher), slots, false)).NewEngine(v.planet.Version(), manifest)
	t.Cleanup(v.Close)
	v.turn(0)
	return v
}

// turn settles on a heading.
func (v *viewer) turn(heading float64) {
	v.camera.Heading = heading
	v.engine.SetView(lod.View{Camera: v.camera, Aspect: 1.5, Lines: 200})
	for settled := false; !settled; settled = v.engine.Settled() {
		v.now += 100 * time.Millisecond
		v.engine.Tick(v.now)
		wants, _ := v.engine.Wants()
		for _, want := range wants {
			if data, err := v.planet.Tile(v.Context(), want.Key); err != nil {
				v.engine.Refuse(want.Ticket, err)
			} else if err := v.engine.Deliver(want.Ticket, data); err != nil {
				v.Fatal(err)
			}
		}
		for more := true; more; {
			more = v.engine.BuildNext()
		}
		v.engine.Cover()
	}
}

// nextTask returns to the browser, since the watch on habits takes one task for one frame.
func nextTask() {
	begun := make(chan struct{})
	begin := browser.Callback(func(js.Value) { close(begun) })
	defer begin.Release()
	js.Global().Call("setTimeout", begin)
	<-begun
}

// draw returns the pixels of a frame.
func (v *viewer) draw() ([]byte, picture.Cost) {
	defer nextTask()
	scene := picture.Scene{Engine: v.engine, Width: v.canvas.Width, Sun: v.sun, Exaggeration: 1}
	scene.Planet, _ = v.engine.Shown()
	_, scene.Frame = v.engine.Drawn()
	cost, err := v.Draw(v.canvas, []picture.Scene{scene})
	if err != nil || cost.Triangles == 0 {
		v.Fatalf("%+v: %v", cost, err)
	}
	pixels := make([]byte, 4*v.canvas.Width*v.canvas.Height)
	// The prototype's methods are not watched.
	methods := js.Global().Get("WebGL2RenderingContext").Get("prototype")
	methods.Get("bindFramebuffer").Call("call", v.gl.Value, glReadFramebuffer, nil)
	methods.Get("readPixels").Call("call", v.gl.Value, 0, 0, v.canvas.Width, v.canvas.Height, glRGBA, glUnsignedByte, v.gl.bytes)
	js.CopyBytesToGo(pixels, v.gl.bytes)
	for i := 3; i < len(pixels); i += 4 {
		if pixels[i] != 255 || pixels[i-3]|pixels[i-2]|pixels[i-1] == 0 {
			v.Fatalf("pixel %d is black or not opaque: %v", i/4, pixels[i-3:i+1])
		}
	}
	return pixels, cost
}

func (v *viewer) picture() []byte {
	pixels, _ := v.draw()
	return pixels
}

func TestTwoRenderersShareNothingAndCloseFreesOne(t *testing.T) {
	first := newViewer(t, 1, terrain.EarthLike)
	alone := first.picture()
	second := newViewer(t, 2, terrain.MarsLike)
	other := second.picture()
	if bytes.Equal(alone, other) || !bytes.Equal(alone, first.picture()) {
		t.Error("the second renderer changed the picture of the first")
	}

	context, chunks := first.gl.Value, first.chunks
	first.Close()
	first.Close()
	first.engine.Close()
	if !context.Call("isContextLost").Bool() || first.element.Get("width").Int() != 0 || chunks.Bytes() != 0 || chunks.triangles != nil {
		t.Error("something outlived Close")
	}
	if !bytes.Equal(other, second.picture()) {
		t.Error("closing the first renderer changed the picture of the second")
	}
}

func TestAChangeOfSizeMakesOnlyTheTargetAgain(t *testing.T) {
	v := newViewer(t, 1, terrain.EarthLike)
	full, before := v.canvas, v.picture()
	held := func() [2]int { return [2]int{gpu().Call("objects").Int(), gpu().Call("bytes").Int()} }
	made := func() (count int) {
		for _, method := range []string{"bufferData", "createTexture", "texSubImage2D", "texSubImage3D", "linkProgram"} {
			count += gpu().Get("calls").Get(method).Int()
		}
		return count
	}
	heldBefore, madeBefore := held(), made()
	for _, sixteenths := range []int{12, 8, 4, 11, 16, 5} {
		v.canvas.Width, v.canvas.Height, v.canvas.FullHeight = full.Width*sixteenths/16, full.Height*sixteenths/16, full.Height
		v.canvas.Quality.Antialias = sixteenths != 8
		v.draw()
	}
	v.canvas = full
	if !bytes.Equal(before, v.picture()) || held() != heldBefore || made() != madeBefore {
		t.Errorf("objects and bytes went from %v to %v, with %d uploads or compiles, or the picture changed", heldBefore, held(), made()-madeBefore)
	}
}

// In a turn, the chunks that come into view are drawn from a second index buffer.
func TestATurnGivesThePicturesOfAFreshRenderer(t *testing.T) {
	v := newViewer(t, 1, terrain.EarthLike)
	v.draw()
	split := 0
	for heading := 4.0; heading < 30; heading += 4 {
		v.turn(heading)
		turning, cost := v.draw()
		v.keepViews(0)
		v.draw() // with the sky's map
		fresh, freshCost := v.draw()
		if cost.Calls > freshCost.Calls {
			split++
		}
		// Where two skirts have one depth, the order of drawing decides.
		different := 0
		for i := range fresh {
			if fresh[i] != turning[i] {
				different++
			}
		}
		if cost.Triangles != freshCost.Triangles || different > len(fresh)/100 {
			t.Errorf("at heading %v, %d bytes differ, with %+v against %+v", heading, different, cost, freshCost)
		}
	}
	if split == 0 {
		t.Error("the second buffer was never drawn from")
	}
}

func TestThePlainSkyIsChosenOnlyWhereItLacksNothing(t *testing.T) {
	v := newViewer(t, 1, terrain.EarthLike)
	v.canvas.Quality = settings.Level{Lines: 200, PixelRatio: 1}
	v.camera = lod.Camera{Lat: 10, Lon: 20, Alt: 100, Pitch: 10, Fov: 60}
	v.turn(0)
	v.draw()
	name := v.look.For(shaders.PlainSky)
	plain, err := v.programs.await(name)
	if err != nil {
		t.Fatal(err)
	}
	chosen := 0
	for _, v.sun = range []float64{0, 6.5, 8, 12} {
		for heading := 0.0; heading < 360; heading += 90 {
			v.turn(heading)
			delete(v.programs.started, name)
			whole := v.picture()
			v.programs.started[name] = plain
			if !bytes.Equal(whole, v.picture()) {
				t.Errorf("at %v o'clock and heading %v, the sky lacks its sun or stars", v.sun, heading)
			}
			if v.views[0].passes[2].(*sky).program == plain {
				chosen++
			}
		}
	}
	if chosen == 0 {
		t.Error("the plain sky was never chosen")
	}
}
