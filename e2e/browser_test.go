package e2e

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// The viewport is small, since test machines draw in software.
const width, height = 400, 240

// browsersOwnPages are loaded at every start, for an address bar that no test uses, and take half of its work.
const browsersOwnPages = "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton," +
	"PreloadTopChromeWebUI,OptimizationHints,MediaRouter,SpareRendererForSitePerProcess"

type object = map[string]any

func findChromium(t testing.TB) string {
	for _, name := range []string{
		os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.Missing(t, "Chromium or Chrome, for the browser tests,")
	return ""
}

// tab is a page in a browser with a profile of its own.
type tab struct {
	testing.TB
	ctx context.Context
}

func newBrowser(t testing.TB, flags ...chromedp.ExecAllocatorOption) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)),
		chromedp.Flag("use-angle", "swiftshader"), chromedp.Flag("enable-unsafe-swiftshader", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-features", browsersOwnPages),
		chromedp.Flag("disable-gpu-rasterization", true)) // Debian turns it on, and SwiftShader takes a second to compile for it
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	life := 5 * time.Minute
	if _, benchmark := t.(*testing.B); benchmark {
		life = 20 * time.Minute
	}
	ctx, cancel := context.WithTimeout(context.Background(), life)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(options, flags...)...)
	t.Cleanup(cancel)
	return (&tab{t, ctx}).newTab()
}

// newTab shares the profile.
func (p *tab) newTab() *tab {
	ctx, cancel := chromedp.NewContext(p.ctx)
	p.Cleanup(cancel)
	next := &tab{p.TB, ctx}
	next.resize(width, height)
	next.inject(watcher)
	return next
}

// watcher counts draws on all canvases and collects uncaught errors. With skipDraws set, nothing is rasterised.
const watcher = `
window.draws = 0;
window.errors = [];
addEventListener('error', (event) => errors.push(event.message));
addEventListener('securitypolicyviolation', (event) => errors.push('the policy blocked ' + event.blockedURI + ' by ' + event.effectiveDirective));
const counted = (owner, name) => {
	const draw = owner[name];
	owner[name] = function (...args) { draws++; if (!window.skipDraws) draw.apply(this, args); };
};
const gl2 = WebGL2RenderingContext.prototype, getExtension = gl2.getExtension;
for (const name of Object.keys(gl2).filter((name) => /^draw(Arrays|Elements|RangeElements)/.test(name))) counted(gl2, name);
gl2.getExtension = function (name) {
	const extension = name === window.hiddenExtension ? null : getExtension.call(this, name);
	if (extension?.multiDrawElementsWEBGL && !Object.hasOwn(extension, 'multiDrawElementsWEBGL')) counted(extension, 'multiDrawElementsWEBGL');
	return extension;
};
window.nextFrames = async (count) => { while (count--) await new Promise(requestAnimationFrame); };`

func (p *tab) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.must(chromedp.Do(p.ctx, steps...))
}

// devtools sends a command of the DevTools protocol.
func (p *tab) devtools(method string, params object) object {
	p.Helper()
	p.do()
	result, err := chromedp.Call(p.ctx, cdp.Command[object, object]{Method: method}, params)
	p.must(err)
	return result
}

func (p *tab) resize(w, h int) { p.do(chromedp.EmulateViewport(int64(w), int64(h))) }

// withoutPixels counts draws but rasterises none, which makes frames quick for a test that takes no screenshot.
func (p *tab) withoutPixels() *tab {
	p.inject("window.skipDraws = true")
	return p
}

// inject runs a script first in every page from now on.
func (p *tab) inject(script string) {
	p.devtools("Page.addScriptToEvaluateOnNewDocument", object{"source": script})
}

func eval[T any](p *tab, format string, args ...any) T {
	p.Helper()
	script := fmt.Sprintf(format, args...)
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", script, err)
	}
	return value
}

func (p *tab) run(format string, args ...any) {
	p.Helper()
	eval[bool](p, "(async () => { %s; return true; })()", fmt.Sprintf(format, args...))
}

// until waits for a condition, also across a reload.
func (p *tab) until(format string, args ...any) {
	p.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		met, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if met {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("never %s: %v; %s", condition, err, eval[string](p, "JSON.stringify([window.terrella?.stats(), window.terrella?.getView(), document.body.innerText])"))
		}
	}
}

// load opens a link in a new page, even when only its fragment differs.
func (p *tab) load(link string) {
	p.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
}

func (p *tab) open(page, fragment string) *tab {
	p.Helper()
	p.load(page + "#" + fragment)
	return p.settle()
}

// show changes the link of the open page.
func (p *tab) show(fragment string) *tab {
	p.Helper()
	p.run("location.hash = %s", quote(fragment))
	return p.settle()
}

func (p *tab) settle() *tab {
	p.Helper()
	p.until("window.terrella")
	p.run("window.outcome = ''; terrella.settled().then(() => outcome = 'settled', (error) => outcome = error.message)")
	p.until("outcome")
	if outcome := eval[string](p, "errors[0] ?? outcome"); outcome != "settled" {
		p.Fatal(outcome)
	}
	return p
}

// rest waits until what is off screen has been loaded and remembered too.
func (p *tab) rest() *tab {
	p.Helper()
	p.settle().until("terrella.stats().idle")
	return p
}

type stats struct {
	Version          string `json:"version"`
	Planet           string `json:"planet"`
	Hash             string `json:"drawnSetHash"`
	Mode             string `json:"mode"`
	Offline          bool   `json:"offline"`
	Socket           bool   `json:"socket"`
	Chunks           int    `json:"chunksDrawn"`
	Built            int    `json:"chunksBuilt"`
	Triangles        int    `json:"triangles"`
	DrawCalls        int    `json:"drawCalls"`
	Tiles            int    `json:"tilesFetched"`
	Bytes            int    `json:"bytesFetched"`
	StorageTiles     int    `json:"storageTiles"`
	StorageBytes     int    `json:"storageBytes"`
	StorageDamaged   int    `json:"storageDamaged"`
	StorageErrors    int    `json:"storageErrors"`
	GPUBytes         int    `json:"gpuBytes"`
	WebAssemblyBytes int    `json:"wasmBytes"`
}

func (p *tab) stats() stats { p.Helper(); return eval[stats](p, "terrella.stats()") }

type view struct {
	Lat     float64 `json:"lat"`
	Lon     float64 `json:"lon"`
	Alt     float64 `json:"alt"`
	Heading float64 `json:"heading"`
	Pitch   float64 `json:"pitch"`
}

func (p *tab) view() view { p.Helper(); return eval[view](p, "terrella.getView()") }

type ground struct {
	Lat    float64 `json:"lat"`
	Lon    float64 `json:"lon"`
	Height float64 `json:"height"`
}

func (p *tab) pick(x, y float64) ground {
	p.Helper()
	hits := eval[[]ground](p, "[terrella.pick(%v, %v)].filter(Boolean)", x, y)
	if len(hits) == 0 {
		p.Fatalf("no ground at %v, %v", x, y)
	}
	return hits[0]
}

func (p *tab) clearance() float64 {
	p.Helper()
	return eval[float64](p, "(async (v) => v.alt - await terrella.heightAt(v.lat, v.lon))(terrella.getView())")
}

func (p *tab) text() string { p.Helper(); return eval[string](p, "document.body.innerText") }

func (p *tab) screenshot() image.Image {
	p.Helper()
	data, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.must(err)
	picture, err := png.Decode(bytes.NewReader(data))
	p.must(err)
	return picture
}

func rgb(picture image.Image, x, y int) (r, g, b int) {
	red, green, blue, _ := picture.At(x, y).RGBA()
	return int(red >> 8), int(green >> 8), int(blue >> 8)
}

// difference returns the mean difference of two pictures, from 0 to 255.
func difference(a, b image.Image) float64 {
	sum, size := 0, a.Bounds().Size()
	for i := range size.X * size.Y {
		r1, g1, b1 := rgb(a, i%size.X, i/size.X)
		r2, g2, b2 := rgb(b, i%size.X, i/size.X)
		sum += max(r1-r2, r2-r1) + max(g1-g2, g2-g1) + max(b1-b2, b2-b1)
	}
	return float64(sum) / float64(3*size.X*size.Y)
}
