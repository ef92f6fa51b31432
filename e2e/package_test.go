package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// libraryBudget bounds what a page downloads of the library, in KiB after a release's brotli.
const libraryBudget = 1200

var packed = sync.OnceValues(func() (string, error) {
	build := exec.Command("go", "run", "./internal/build/npmpackage", "-out", scratch, "-version", "v1.2.3")
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return filepath.Join(scratch, "terrella-viewer-1.2.3.tgz"), nil
})

// project is a fresh one outside the checkout, with the package installed.
type project struct {
	testing.TB
	dir string
}

func newProject(t testing.TB) project {
	t.Helper()
	if _, err := exec.LookPath("npm"); err != nil {
		testenv.Missing(t, "npm")
	}
	archive, err := packed()
	if err != nil {
		t.Fatal(err)
	}
	p := project{t, t.TempDir()}
	p.write("package.json", `{"private": true, "type": "module"}`)
	p.run("npm", "install", "--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--cache", t.TempDir(), archive)
	return p
}

func (p project) write(name, content string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o644); err != nil {
		p.Fatal(err)
	}
}

func (p project) run(name string, args ...string) {
	p.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = p.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
}

// tool returns the path of something that package-lock.json pins.
func (p project) tool(name string) string {
	p.Helper()
	path := filepath.Join(testenv.Root(), "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(p, "node_modules/"+name+" (npm ci)")
	}
	return path
}

// host serves the project's files as a plain host would. A page gets the policy in its query.
func (p project) host() string {
	files := http.FileServer(http.Dir(p.dir))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if policy := r.URL.Query().Get("policy"); policy != "" {
			w.Header().Set("Content-Security-Policy", policy)
		}
		files.ServeHTTP(w, r)
	}))
	p.Cleanup(web.Close)
	return web.URL
}

func readText(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// inGuide returns the first block of docs/library.md that begins so, with another source in it.
func inGuide(t testing.TB, beginning, source string) string {
	t.Helper()
	_, block, found := strings.Cut(readText(t, testenv.Root(), "docs", "library.md"), "```"+beginning)
	if !found {
		t.Fatalf("the guide has no block that begins with %q", beginning)
	}
	block, _, _ = strings.Cut(beginning+block, "\n```")
	_, block, _ = strings.Cut(block, "\n")
	host := strings.TrimSuffix(strings.TrimPrefix(source, "http://"), "/")
	return strings.NewReplacer("https://maps.example.com", "http://"+host, "wss://maps.example.com", "ws://"+host).Replace(block)
}

func TestThePackageWorksPlainAndThroughEachBundler(t *testing.T) {
	t.Parallel()
	project, source := newProject(t), serve(t, "--allow-origin", "*").URL
	project.write("main.js", inGuide(t, "js", source)+"\nwindow.terrella = viewer;")
	page := func(name, head string) { project.write(name, `<!doctype html><div id="planet"></div>`+head) }
	page("index.html", `<script type="module" src="./main.js"></script>`)
	page("plain.html", `<script type="importmap">{"imports": {"terrella-viewer": "./node_modules/terrella-viewer/terrella.js"}}</script>
		<script type="module" src="./main.js"></script>`)
	project.run(project.tool(".bin/vite"), "build", "--base", "./", "--outDir", "vite")
	project.run("node", "-e", `require(process.argv[1])({mode: 'production', entry: './main.js', output: {path: process.cwd() + '/webpack'}},
		(error, stats) => { if (error || stats.hasErrors()) throw error ?? stats.toString() })`, "--input-type=commonjs", project.tool("webpack"))
	page("webpack.html", `<script defer src="./webpack/main.js"></script>`)
	project.run(project.tool(".bin/esbuild"), "main.js", "--bundle", "--minify", "--format=esm", "--outdir=esbuild")
	page("esbuild.html", `<script type="module" src="./esbuild/main.js"></script>`)
	project.run(project.tool(".bin/esbuild"), "main.js", "--bundle", "--format=esm", "--conditions=production", "--outdir=small")
	project.write("small/terrella.wasm", string(must(os.ReadFile(filepath.Join(project.dir, "node_modules/terrella-viewer/terrella.wasm")))))
	page("small.html", `<script type="module" src="./small/main.js"></script>`)

	host, p := project.host(), newBrowser(t).withoutPixels()
	for path, fetchesProgram := range map[string]bool{"plain.html": true, "vite/": true, "webpack.html": true, "small.html": true, "esbuild.html": false} {
		p.load(host + "/" + path)
		p.settle().until("document.querySelector('button').checkVisibility()")
		p.rest() // a view that is left at once starts no worker
		eventually(t, func() error {
			p.run("await terrella.flyTo({lat: 41, lon: terrella.getView().lon + 7}, {duration: 0})")
			if eval[int](p.settle(), "terrella.stats().chunksFromWorker") == 0 {
				return fmt.Errorf("%s: no worker took part", path)
			}
			return nil
		})
		if got := eval[bool](p, "performance.getEntriesByType('resource').some((entry) => entry.name.endsWith('.wasm'))"); got != fetchesProgram {
			t.Errorf("%s fetches a program: %v", path, got)
		}
	}
	p.load(host + "/plain.html")
	p.settle().click("button")
	p.until("terrella.getView().alt == 200e3")

	project.write("served.html", inGuide(t, "html", source))
	p.load(host + "/served.html")
	p.until("draws > 0 && document.querySelector('.terrella-credit').innerText.includes('ETOPO')")

	// The declarations must name every call that a viewer has, and no other.
	p.load(host + "/plain.html")
	p.until("window.terrella")
	project.write("calls.ts", `import { mount, type Viewer } from 'terrella-viewer';
		export const calls: Record<keyof Viewer, string> = `+eval[string](p, "JSON.stringify(terrella, (key, value) => key || value)")+`;
		(await mount(document.body, { source: '/' })).on('click', (click) => click.lat?.toFixed());
		// @ts-expect-error: there is no such option
		mount(document.body, { source: '/', zoom: 3 });`)
	project.run(project.tool(".bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck", "calls.ts")

	project.run("node", "--input-type=module", "-e", `import assert from 'node:assert';
		const before = Reflect.ownKeys(globalThis), { mount } = await import('terrella-viewer');
		assert.deepEqual(Reflect.ownKeys(globalThis), before);
		await assert.rejects(mount(null, {}), /needs a page/);`)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serveExamples runs Vite's development server over a copy of the examples, as the guide does.
func serveExamples(t *testing.T) string {
	project, address := newProject(t), testenv.FreeAddress(t)
	source := serve(t, "--allow-origin", "http://"+address).URL
	for _, name := range must(filepath.Glob(filepath.Join(testenv.Root(), "examples", "*.*"))) {
		if filepath.Ext(name) != ".json" {
			project.write(filepath.Base(name), strings.ReplaceAll(readText(t, name), "http://127.0.0.1:8080/", source))
		}
	}
	for _, name := range []string{"react", "react-dom"} {
		if err := os.Symlink(project.tool(name), filepath.Join(project.dir, "node_modules", name)); err != nil {
			t.Fatal(err)
		}
	}
	vite := exec.Command(project.tool(".bin/vite"), "--host", "127.0.0.1", "--strictPort", "--port", strings.TrimPrefix(address, "127.0.0.1:"))
	vite.Dir = project.dir
	if err := vite.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = vite.Process.Kill(); _ = vite.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		response, err := http.Get("http://" + address + "/markers.html")
		if err == nil {
			response.Body.Close()
			return "http://" + address
		}
		if time.Now().After(deadline) {
			t.Fatal("Vite does not answer: ", err)
		}
	}
}

// catchViewer sets window.terrella to the page's latest viewer, which the examples keep to themselves.
const catchViewer = `
	const instantiate = WebAssembly.instantiate;
	WebAssembly.instantiate = (module, imports) => {
		const get = imports.gojs['syscall/js.valueGet'];
		imports.gojs['syscall/js.valueGet'] = (stack) => {
			const loader = window.terrellaLoader;
			if (loader && loader !== window.caught) queueMicrotask(() => window.terrella = loader.viewer);
			window.caught = loader;
			get(stack);
		};
		return instantiate(module, imports);
	};`

func TestTheExamplesDoWhatTheyShow(t *testing.T) {
	t.Parallel()
	examples, p := serveExamples(t), newBrowser(t).withoutPixels()
	p.resize(640, 480)
	p.inject(catchViewer)

	p.load(examples + "/markers.html")
	p.until("document.querySelector('.pin')")
	const pins = "[...document.querySelectorAll('.pin')].filter((pin) => pin.checkVisibility()).map((pin) => pin.innerText).join()"
	if got := eval[string](p.settle(), pins); got != "Gongga,Tirich Mir" {
		t.Errorf("the pins on this side of Earth are %q", got)
	}
	p.click(".pin summary")
	p.until("document.body.innerText.includes('highest summit')")
	p.clickAt(320, 380)
	p.until(`/ m$/.test(%s)`, pins)

	p.load(examples + "/tour.html")
	p.settle().wheel(320, 240, 960)
	p.until("(v => v.lat == 21 && v.lon == 84)(terrella.getView())")

	p.load(examples + "/react.html")
	p.settle().clickAt(320, 300)
	p.until("document.body.innerText.includes('ground there is at')")
	p.click("#Greenland")
	p.until("terrella.getView().lat == 55")
	for _, canvases := range []int{1, 0, 1} {
		p.until("document.querySelectorAll('canvas').length == %d", canvases)
		p.click("#toggle")
	}
	if errors := eval[[]string](p, "errors"); len(errors) > 0 {
		t.Error(errors)
	}
}

func TestTheLibraryKeepsToItsSizeBudget(t *testing.T) {
	t.Parallel()
	server := serve(t, hillStore(t)).URL
	get := func(path string) []byte {
		response, err := http.Get(server + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Fatalf("/%s: %s", path, response.Status)
		}
		return must(io.ReadAll(response.Body))
	}
	module := get("embed/terrella.js")
	program := get(regexp.MustCompile(`assets/\w+/library\.wasm`).FindString(string(module)))

	// The program is compressed as a release does it, and the module as the server does.
	var sent strings.Builder
	for writer, content := range map[io.WriteCloser][]byte{
		brotli.NewWriterOptions(&sent, brotli.WriterOptions{Quality: brotli.BestCompression, LGWin: 24}): program, gzip.NewWriter(&sent): module,
	} {
		must(writer.Write(content))
		must(0, writer.Close())
	}
	t.Logf("%d of %d KiB", sent.Len()>>10, libraryBudget)
	if sent.Len() > libraryBudget<<10 {
		t.Errorf("the library is over its budget: look for a new import in GOOS=js GOARCH=wasm go list -deps ./wasm/library")
	}
}
