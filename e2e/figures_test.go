package e2e

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testimage"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/store"
)

// Each ray's error is how far the drawn ground would move on screen if it were put at the finest data's height.
func TestReducedMeshesStayWithinTwoPixelsOfTheFinestData(t *testing.T) {
	t.Parallel()
	dir := realEarth(t)
	page := serve(t, dir).URL
	var shares []float64
	for _, view := range [][2]string{
		{"orbit", "planet=earth&lat=25&lon=80&alt=10000000"},
		{"plain", "planet=earth&lat=26.2&lon=85.5&alt=1000&heading=30&pitch=-12"},
		{"Everest", everest},
		{"Kangchenjunga", "planet=earth&lat=27.5&lon=88.2&alt=9000&heading=350&pitch=-12&fov=45"},
	} {
		v := settleNatively(t, page, view[1], 960, 540)
		source, _ := store.Open(dir)
		planet, err := source.Open(t.Context(), "earth", v.Client.Ref().Version)
		if err != nil {
			t.Fatal(err)
		}
		finest, random := terrain.NewReader(planet), rand.New(rand.NewPCG(1, 2))
		_, frame := v.Engine.Drawn()
		var errors []float64
		for len(errors) < 3000 {
			x, y := 2*random.Float64()-1, 2*random.Float64()-1
			if hit, ok := v.Engine.Pick(frame.Ray(x, y), false); ok {
				height, _ := finest.Height(t.Context(), healpix.PointFromVector(hit))
				trueX, trueY, _ := frame.Project(hit.Normalize().Mul(terrain.EarthRadius + height))
				errors = append(errors, math.Hypot((trueX-x)*480, (trueY-y)*270))
			}
		}
		slices.Sort(errors)
		reduced, full := v.Triangles()
		shares = append(shares, float64(reduced)/float64(full))
		t.Logf("%s: %d of %d triangles (%.1f%%); 99%% of rays within %.2f px, all within %.2f", view[0], reduced, full, 100*shares[len(shares)-1], errors[2970], errors[2999])
		if errors[2970] > 2 {
			t.Errorf("%s: 99%% of rays are within %.2f px", view[0], errors[2970])
		}
	}
	if mean := (shares[0] + shares[1] + shares[2] + shares[3]) / 4; mean > 0.1 {
		t.Errorf("the meshes have %.1f%% of the triangles of full grids", 100*mean)
	}
}

// The time runs from the end of the patch command to settled ground, with draws counted but not rasterised.
func BenchmarkPatchToScreen(b *testing.B) {
	dir := b.TempDir() + "/earth"
	if err := os.CopyFS(dir, os.DirFS(realEarth(b))); err != nil {
		b.Fatal(err)
	}
	p := newBrowser(b).withoutPixels()
	p.resize(960, 540)
	first := p.open(serve(b, dir).URL, everest).stats()
	var times, tiles, builds []float64
	for i := range 5 {
		before := p.rest().stats()
		file := writeHills(b, b.TempDir()+"/patch.r32", 48, 48, 5000+100*float64(i), 300)
		terrella(b, "patch", file, "--store", dir, "--planet", "earth", "--bounds", "86.82,27.85,86.86,27.89", "--size", "48x48")
		published := time.Now()
		p.run("while (terrella.stats().version === %q) await new Promise((go) => setTimeout(go, 5)); await terrella.settled()", before.Version)
		times = append(times, float64(time.Since(published).Milliseconds()))
		tiles, builds = append(tiles, float64(p.stats().Tiles-before.Tiles)), append(builds, float64(p.stats().Built-before.Built))
	}
	b.ReportMetric(slices.Sorted(slices.Values(times))[2], "ms/patch")
	b.ReportMetric(slices.Max(times), "worst-ms")
	b.ReportMetric(slices.Max(tiles)/float64(first.Tiles), "tiles/opening-tiles")
	b.ReportMetric(slices.Max(builds)/float64(first.Built), "builds/opening-builds")
}

// The flight takes ten minutes at 300 m/s, 150 m above generated ground with woods, under an image that is coarse enough for
// them to grow on.
func BenchmarkMemoryOverALongFlight(b *testing.B) {
	dir, image := b.TempDir()+"/store", b.TempDir()+"/ground.png"
	terrella(b, "generate", "--store", dir, "--planet", "hills", "--level", "7", "--radius", "200000")
	if err := os.WriteFile(image, testimage.PNG(b, testimage.Draw(6000, 6000, speckle)), 0o644); err != nil {
		b.Fatal(err)
	}
	terrella(b, "drape", image, "--store", dir, "--planet", "hills", "--bounds", "21,-27,75,27")
	p := newBrowser(b).withoutPixels()
	p.resize(1280, 720)
	p.open(serve(b, dir).URL, "planet=hills&lat=0&lon=22&alt=6000&heading=90&pitch=-10")
	var wasm, gpu, triangles []float64
	for range 10 {
		p.run(`const from = terrella.getView().lon, begin = performance.now();
			for (let seconds = 0, alt = 0; seconds < 60; seconds = (performance.now() - begin) / 1000) {
				const lon = from + seconds * 300 / 3490;
				terrella.heightAt(0, lon).then((height) => { alt = Math.max(height, 0) + 150; });
				terrella.setView({lon, alt});
				await nextFrames(1);
			}`)
		s := p.stats()
		wasm, gpu, triangles = append(wasm, float64(s.WebAssemblyBytes)/(1<<20)), append(gpu, float64(s.GPUBytes)/(1<<20)), append(triangles, float64(s.Triangles))
	}
	b.Logf("after each minute: MiB of WebAssembly %.0f and of graphics %.0f; triangles %.0f", wasm, gpu, triangles)
	s := p.rest().stats()
	b.ReportMetric(wasm[9]+gpu[9], "MiB")
	b.ReportMetric((wasm[9]+gpu[9])/(wasm[4]+gpu[4]), "end/halfway")
	b.ReportMetric(float64(s.Tiles), "tiles")
	b.ReportMetric(eval[float64](p, "navigator.storage.estimate().then((e) => e.usageDetails.indexedDB)")/float64(s.StorageBytes), "disk/counted")
}
