package e2e

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/terrella-viewer/terrella/internal/look"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/internal/viewer/settings"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/builtin"
)

// flight flies north at 300 m/s. It times each entry into Go, which is all that the viewer does on the main thread.
const flight = `(async (seconds) => {
	const tasks = [], resume = Go.prototype._resume;
	let depth = 0;
	Go.prototype._resume = function () {
		const start = performance.now();
		depth++;
		resume.call(this);
		if (--depth === 0) tasks.push(performance.now() - start);
	};
	const from = terrella.getView(), begin = performance.now();
	const fly = async (until) => {
		for (let time = 0; time < until; time = (performance.now() - begin) / 1000) {
			terrella.setView({lat: from.lat + (performance.now() - begin) * 0.3 / 111195});
			await nextFrames(1);
		}
	};
	await fly(2); // a start from rest is not steady flight
	const before = terrella.stats();
	tasks.length = 0;
	await fly(2 + seconds);
	const sorted = tasks.toSorted((a, b) => a - b), after = terrella.stats(), frames = after.frames - before.frames;
	return {
		'p99-task-ms': sorted[Math.floor(sorted.length * 0.99)], 'worst-task-ms': sorted.at(-1),
		'script-ms/frame': sorted.reduce((a, b) => a + b) / frames, 'allocations/frame': (after.allocations - before.allocations) / frames,
		'builds/frame': (after.chunksBuilt - before.chunksBuilt) / frames, 'tiles-fetched': after.tilesFetched - before.tilesFetched,
		'%%-full-detail': 100 * (after.fullDetailFrames - before.fullDetailFrames) / frames,
	};
})(%d)`

// upTheKhumbu starts a flight at 7,000 m, over a link of 100 ms.
const upTheKhumbu = "planet=earth&lat=27.72&lon=86.8&alt=7000&heading=0&pitch=-12&latency=100"

// Draws are counted but not rasterised.
func BenchmarkFlight(b *testing.B) {
	page := serve(b, realEarth(b)).URL
	for _, prefetch := range []bool{true, false} {
		p := newBrowser(b).withoutPixels()
		p.resize(960, 540)
		chosen := settings.Parse("")
		chosen.DataSaver = !prefetch
		p.inject("try { localStorage.setItem('terrella.settings', " + quote(quote(chosen)) + ") } catch {}")
		for _, cache := range []string{"cold", "warm"} {
			b.Run(map[bool]string{true: "prefetch/", false: "no-prefetch/"}[prefetch]+cache, func(b *testing.B) {
				for unit, value := range eval[map[string]float64](p.open(page, upTheKhumbu), flight, 30) {
					b.ReportMetric(value, unit)
				}
				p.rest()
			})
		}
	}
}

// Each figure is what the layer adds to the same planet with the layer hidden.
func BenchmarkAMillionPositions(b *testing.B) {
	store := filepath.Join(b.TempDir(), "store")
	if err := os.CopyFS(store, os.DirFS(realEarth(b))); err != nil {
		b.Fatal(err)
	}
	terrella(b, "drape", testplanet.WriteLargeMap(b), "--store", store, "--planet", "earth")
	page := serve(b, store).URL
	open := func(link string) (p *tab, kib float64) {
		p = newBrowser(b).withoutPixels()
		p.resize(960, 540)
		return p, float64(p.open(page, link).stats().Bytes) / 1024
	}
	for name, link := range map[string]string{"orbit": "planet=earth&lat=28&lon=87&alt=15000000", "600km": "planet=earth&lat=28&lon=87&alt=600000"} {
		_, with := open(link)
		_, without := open(link + "&layers=")
		b.ReportMetric(with-without, "KiB-"+name)
	}
	p, with := open(upTheKhumbu)
	script := eval[map[string]float64](p, flight, 20)["script-ms/frame"]
	p, without := open(upTheKhumbu + "&layers=")
	bare := eval[map[string]float64](p, flight, 20)["script-ms/frame"]
	b.ReportMetric(with-without, "KiB-7km")
	b.ReportMetric(script-bare, "script-ms/frame")
	b.ReportMetric(script/bare, "script-ratio")
}

// walk goes north through a wood at 6 m/s, as fast as a player runs.
const walk = `(async (seconds) => {
	const from = terrella.getView(), resume = Go.prototype._resume;
	let depth = 0, script = 0, triangles = 0;
	Go.prototype._resume = function () {
		const start = performance.now();
		depth++;
		resume.call(this);
		if (--depth === 0) script += performance.now() - start;
	};
	for (let frame = 0; frame < seconds * 60; frame++) {
		terrella.setView({lat: from.lat + frame * 0.1 / 34907, alt: 0, heading: from.heading + frame / 10});
		await nextFrames(1);
		if (frame %% 60 === 0) triangles = Math.max(triangles, terrella.stats().triangles);
	}
	return {script: script / seconds / 60, triangles};
})(%d)`

// Bare ground is the same under a look that scatters nothing.
func BenchmarkFlightInAWood(b *testing.B) {
	source, err := builtin.Open(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	var costs [2]map[string]float64
	for i, source := range []terrain.Source{source, bareSource{source}} {
		p := newBrowser(b).withoutPixels()
		p.resize(960, 540)
		costs[i] = eval[map[string]float64](p.open(serveSource(b, source), "planet=tessera&lat=45.445&lon=44.26&alt=0&heading=290&pitch=2&hud=0").rest(), walk, 15)
	}
	b.ReportMetric(costs[0]["triangles"], "most-triangles")
	b.ReportMetric(costs[1]["triangles"], "most-triangles-bare")
	b.ReportMetric(costs[0]["script"], "script-ms/frame")
	b.ReportMetric(costs[0]["script"]/costs[1]["script"], "script-ratio")
}

type bareSource struct{ terrain.Source }

type barePlanet struct{ terrain.LayeredPlanet }

func (s bareSource) Open(ctx context.Context, name string, version terrain.Version) (terrain.Planet, error) {
	planet, err := s.Source.Open(ctx, name, version)
	if err != nil {
		return nil, err
	}
	return barePlanet{planet.(terrain.LayeredPlanet)}, nil
}

func (p barePlanet) Manifest() terrain.Manifest {
	m := p.LayeredPlanet.Manifest()
	own := look.Of(&m)
	for i := range own.Materials {
		own.Materials[i].Scatter = nil
	}
	own.ApplyTo(&m.Look)
	m.Scene = ""
	return m
}

// The link is Lighthouse's slow mobile one. The first planet is the first frame that shows ground.
func BenchmarkOpeningOnASlowLink(b *testing.B) {
	page := serve(b, realEarth(b)).URL
	for name, path := range map[string]string{"viewer": "", "library": "embed/"} {
		b.Run(name, func(b *testing.B) {
			p := newBrowser(b).withoutPixels()
			p.resize(960, 540)
			p.devtools("Network.enable", object{})
			p.devtools("Network.emulateNetworkConditions", object{"offline": false, "latency": 150, "downloadThroughput": 1.6e6 / 8, "uploadThroughput": 750e3 / 8})
			p.load(page + path + "#" + everest)
			p.until("window.terrella?.stats().frames > 0")
			b.ReportMetric(eval[float64](p, "performance.now()")/1000, "s-to-planet")
			b.ReportMetric(eval[float64](p.settle(), "performance.now()")/1000, "s-to-final-detail")
			if path == "" {
				b.ReportMetric(eval[float64](p, "performance.getEntriesByName(document.getElementById('poster').src)[0].responseEnd")/1000, "s-to-picture")
			}
		})
	}
}
