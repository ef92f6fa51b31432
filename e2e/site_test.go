package e2e

import (
	"compress/gzip"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// staticConfig serves a site as nginx does by default, and again as a host that ignores ranges and knows few types.
const staticConfig = `
	include %[3]s;
	default_type application/octet-stream;
	gzip on;
	log_format short '$status $uri';
	access_log access.log short;
	server {
		listen %[1]s;
		location /games/maps/ { alias %[2]s/; }
		location /crude/ { alias %[2]s/; max_ranges 0; types { text/html html; application/javascript js; } }
	}`

// stockTypes returns the mime.types that came with nginx.
func stockTypes() string {
	built, _ := exec.Command("nginx", "-V").CombinedOutput()
	_, config, _ := strings.Cut(string(built), "--conf-path=")
	config, _, _ = strings.Cut(config, " ")
	return filepath.Join(filepath.Dir(config), "mime.types")
}

// hostStatically returns the address of an nginx, and a function that counts the lines of its log with a prefix.
func hostStatically(t *testing.T, site string) (url string, logged func(prefix string) int) {
	dir, address := t.TempDir(), testenv.FreeAddress(t)
	startNginx(t, dir, address, 1, fmt.Sprintf(staticConfig, address, site, stockTypes()))
	return "http://" + address, func(prefix string) int {
		log, _ := os.ReadFile(filepath.Join(dir, "access.log"))
		return strings.Count("\n"+string(log), "\n"+prefix)
	}
}

// writtenAt returns the time of each file of a site.
func writtenAt(site string) map[string]time.Time {
	times := map[string]time.Time{}
	_ = fs.WalkDir(os.DirFS(site), ".", func(name string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			times[name] = info.ModTime()
		}
		return nil
	})
	return times
}

func TestAnExportedSiteFollowsItsChannelBehindNginx(t *testing.T) {
	t.Parallel()
	dir, site := hillStore(t), filepath.Join(t.TempDir(), "site")
	patch(t, dir, 10, 20, 1200) // so that the pyramid is sparse
	terrella(t, "import", writeHills(t, filepath.Join(t.TempDir(), "moon.r32"), 64, 32, 0, 50), "--store", dir, "--planet", "moon")
	host, logged := hostStatically(t, site)
	page, live := host+"/games/maps/", serve(t, dir)
	terrella(t, "export", dir, "--format", "site", "--out", site)

	p := newBrowser(t).open(page, overHills+"&hud=0")
	p.sameAsFresh(live.URL)
	first, picture, files := p.rest().stats(), p.screenshot(), writtenAt(site)
	if ranges := logged("206 /games/maps/bundles/"); ranges == 0 || ranges > first.Tiles/2 {
		t.Errorf("%d tiles took %d range requests", first.Tiles, ranges)
	}

	patch(t, dir, 10, 20.3, 900)
	terrella(t, "export", dir, "--planet", "hills", "--format", "site", "--out", site)
	p.until("terrella.stats().version != %s", quote(first.Version))
	p.sameAsFresh(live.URL)
	second := p.rest().stats()
	if fetched, changed := second.Tiles-first.Tiles, changedTiles(t, dir, first.Version, second.Version); fetched == 0 || fetched > changed {
		t.Errorf("a change of %d tiles fetched %d", changed, fetched)
	}
	for _, name := range []string{"api/channel", "site.json", "index.html", "index.html.gz"} { // these name the new version
		delete(files, name)
	}
	for name, at := range writtenAt(site) {
		if before, old := files[name]; old && !at.Equal(before) {
			t.Errorf("%s was written again", name)
		}
	}
	if failed := eval[int](p, "terrella.stats().failedRequests + terrella.stats().corruptTiles"); failed > 0 {
		t.Errorf("%d requests failed", failed)
	}
	if planet := p.show("planet=moon").stats().Planet; planet != "moon" {
		t.Errorf("the other planet is gone: the page shows %s", planet)
	}

	// Another origin frames a link pinned to the first version, from the crude host.
	outer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<body style="margin:0;overflow:hidden"><iframe src="%s/crude/#%s&hud=0&cache=0&v=%s" width=%d height=%d style="border:0"></iframe>`,
			host, overHills, first.Version, width, height)
	}))
	t.Cleanup(outer.Close)
	p.inject(`addEventListener('message', (event) => window.framed = event.data);
		if (parent != window) (async () => {
			while (!window.terrella) await new Promise((resolve) => setTimeout(resolve, 20));
			await terrella.settled();
			await nextFrames(2);
			parent.postMessage(terrella.stats(), '*');
		})();`)
	p.load(outer.URL)
	p.until("window.framed")
	if framed := eval[stats](p, "framed"); framed.Version != first.Version || framed.Hash != first.Hash || difference(picture, p.screenshot()) > 1 {
		t.Errorf("the frame shows %+v, want %+v", framed, first)
	}
	if logged("200 /crude/bundles/") == 0 {
		t.Error("the frame read no whole bundle")
	}
}

func TestASiteStartsHoweverItsHostLabelsOrPacksTheProgram(t *testing.T) {
	t.Parallel()
	site := filepath.Join(t.TempDir(), "site")
	terrella(t, "export", hillStore(t), "--format", "site", "--out", site)
	p := newBrowser(t).withoutPixels()
	for _, host := range []struct {
		contentType, encoding string
		packsAgain            bool
	}{
		{"application/gzip", "", false},
		{"application/wasm", "", false},
		{"application/wasm", "gzip", false},
		{"application/wasm", "gzip", true}, // a CDN that compresses by type
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			program, err := os.ReadFile(filepath.Join(site, r.URL.Path))
			if err != nil || !strings.HasSuffix(r.URL.Path, ".wasm.gz") {
				http.FileServer(http.Dir(site)).ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", host.contentType)
			if host.encoding != "" {
				w.Header().Set("Content-Encoding", host.encoding)
			}
			if !host.packsAgain {
				_, _ = w.Write(program)
				return
			}
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(program)
			_ = packer.Close()
		}))
		t.Cleanup(server.Close)
		p.load(server.URL + "/#planet=hills&detail=25")
		p.until("window.terrella || document.getElementById('failure').textContent")
		if failure := eval[string](p, "document.getElementById('failure').textContent"); failure != "" {
			t.Errorf("%+v: %s", host, failure)
		}
	}
}
