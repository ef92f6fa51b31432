package e2e

import (
	"bytes"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/terrella-viewer/terrella/internal/testkit/testbus"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testimage"
	"github.com/terrella-viewer/terrella/internal/testkit/testmap"
	"github.com/terrella-viewer/terrella/terrain/store"
)

// samples are small stand-ins for the files, stores and hosts that the manual's examples name.
type samples struct {
	shell
	// server serves the store planets, tiles is the game's tree, and webMap has heights and images by {z}/{x}/{y}.
	server, tiles, webMap string
	version               string
	// bus is started for the first example that needs one.
	bus func() string
}

func newSamples(t *testing.T) *samples {
	s := &samples{shell: shell{T: t, dir: t.TempDir()}}
	s.bus = sync.OnceValue(func() string { return testbus.Start(t).URL() })
	s.writeFiles()
	s.writeCertificate()
	builtin := filepath.Join(testenv.Root(), "terrain", "builtin", "earth")
	s.run(program(), "export", builtin, "--format", "geotiff", "--size", "256x128", "--out", "earth.tif")
	s.run(program(), "export", builtin, "--format", "geotiff", "--bounds", "86,27,87,28", "--size", "64x64", "--out", "heights.tif")
	const promoteAll = "terrella promote planets --to dev; terrella promote planets --to preprod; terrella promote planets --to prod"
	s.run("sh", "-ec", fmt.Sprintf(`terrella() { '%s' "$@"; }
		terrella generate --store planets --planet tarsis --level 1
		terrella export planets --planet tarsis --format pack --out heights.pack
		cp heights.pack old.pack; cp heights.pack new.pack
		mkdir tarsis_3_chunks; cp heights.pack tarsis_3_chunks
		terrella import earth.tif --store planets --planet earth; %[2]s
		terrella export planets --planet tarsis --format tree --out tree
		sed s/unstable/dev/ tree/channels/unstable.json >tree/channels/dev.json
		terrella patch heights.tif --store planets --planet earth; %[2]s
		terrella drape survey.png --layer survey --bounds 10,20,11,21 --store planets --planet earth
		terrella patch crater.png --bounds 20,20,21,21 --range 0:900 --store planets --planet earth`, program(), promoteAll))
	if t.Failed() {
		t.FailNow()
	}
	planets, err := store.Open(s.path("planets"))
	s.must(err)
	channel, err := planets.Channel(t.Context(), "")
	s.must(err)
	tiles := httptest.NewServer(http.FileServer(http.Dir(s.path("tree"))))
	t.Cleanup(tiles.Close)
	webMap := httptest.NewServer(testmap.To(4))
	t.Cleanup(webMap.Close)
	s.webMap = webMap.URL
	s.server, s.tiles, s.version = strings.TrimSuffix(serve(t, s.path("planets")).URL, "/"), tiles.URL, string(channel.Planets["earth"])
	return s
}

func (s *samples) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *samples) write(name string, content []byte) {
	s.must(os.WriteFile(s.path(name), content, 0o644))
}

// hill returns a square of 16-bit samples that rise from 0 at the border to top.
func hill(side int, top float64, order binary.AppendByteOrder) (data []byte) {
	wave := func(i int) float64 { return math.Sin(math.Pi * float64(i) / float64(side-1)) }
	for i := range side * side {
		data = order.AppendUint16(data, uint16(top*wave(i%side)*wave(i/side)))
	}
	return data
}

func featureCollection(features ...string) []byte {
	return []byte(`{"type": "FeatureCollection", "features": [` + strings.Join(features, ",") + `]}`)
}

func (s *samples) writeFiles() {
	s.write("N27E086.hgt", hill(1201, 500, binary.BigEndian))
	s.write("island.r16", hill(65, math.MaxUint16, binary.LittleEndian))
	var crater bytes.Buffer
	s.must(png.Encode(&crater, &image.Gray16{Pix: hill(33, math.MaxUint16, binary.BigEndian), Stride: 2 * 33, Rect: image.Rect(0, 0, 33, 33)}))
	s.write("crater.png", crater.Bytes())
	s.writeImages()
	s.write("points.csv", []byte("27.9,86.9\n"))

	ring := func(height int, radius float64) string {
		return fmt.Sprintf(`{"type": "Feature", "properties": {"elevation": %d}, "geometry":
			{"type": "LineString", "coordinates": [[%[2]g, 0], [0, %[2]g], [-%[2]g, 0], [0, -%[2]g], [%[2]g, 0]]}}`, height, radius)
	}
	point := func(properties string) string {
		return `{"type": "Feature", "properties": {` + properties + `}, "geometry": {"type": "Point", "coordinates": [0, 0]}}`
	}
	s.write("contours.geojson", featureCollection(ring(100, 2), ring(200, 1)))
	s.write("summits.geojson", featureCollection(point(`"elevation": 260`)))
	s.write("roads.geojson", featureCollection(feature(`"surface": "gravel"`, "LineString", "[[86.5, 27.5], [86.6, 27.6]]")))
	s.write("desert.toml", []byte(lookInGuide(s.T)))
	s.write("walk.gpx", []byte(`<gpx><rte><rtept lat="27.5" lon="86.5"/><rtept lat="27.6" lon="86.7"/></rte></gpx>`))
	s.write("scene.geojson", featureCollection(point(`"name": "Base camp"`)))
}

func (s *samples) writeImages() {
	colors := testimage.PNG(s, testimage.Draw(32, 32, func(x, y int) color.NRGBA { return color.NRGBA{R: uint8(8 * x), G: uint8(8 * y), A: 255} }))
	for _, name := range []string{"survey.png", "island-colors.png", "landsat.png", "sand.png", "splat.png"} {
		s.write(name, colors)
	}
	s.write("landsat.pgw", []byte("0.01\n0\n0\n-0.01\n86.8\n28.1\n"))
}

func (s *samples) writeCertificate() {
	host := httptest.NewTLSServer(nil)
	defer host.Close()
	key, err := x509.MarshalPKCS8PrivateKey(host.TLS.Certificates[0].PrivateKey)
	s.must(err)
	s.write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	s.write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw}))
}

// newUser returns a shell in a copy of the samples, with the program on its PATH.
func (s *samples) newUser(t *testing.T, script string) shell {
	home := t.TempDir()
	user := shell{t, filepath.Join(home, "work"), []string{"XDG_CACHE_HOME=" + t.TempDir(), "PATH=" + home + string(os.PathListSeparator) + os.Getenv("PATH")}}
	user.must(os.CopyFS(user.dir, os.DirFS(s.dir)))
	user.must(os.Symlink(program(), filepath.Join(home, "terrella")))
	if strings.Contains(script, "survey.shp") {
		needs(t, "ogr2ogr")
		user.run("ogr2ogr", "survey.shp", "contours.geojson", "-sql", "SELECT elevation AS COTE FROM contours")
	}
	if strings.Contains(script, "nats://") {
		needs(t, "nats-server")
		user.must(os.CopyFS(filepath.Join(user.dir, "state"), os.DirFS(testenv.Released("state"))))
	}
	if strings.Contains(script, "curl ") {
		needs(t, "curl")
	}
	if strings.Contains(script, "terrella snapshot") {
		findChromium(t)
	}
	return user
}

// localise changes as little as it can: placeholders, addresses, and the size of the work.
func (s *samples) localise(line string) string {
	for _, change := range [][2]string{
		{`\b(STORE|SOURCE|DIR)\b`, "planets"},
		{`\bVERSION\b`, s.version},
		{`\b(LINK|URL)\b`, s.server + "/#" + everest + "&viewport=160x120"},
		{`https://maps\.example\.com|(http://)?(localhost|127\.0\.0\.1):8080\b`, s.server},
		{`https://tiles\.example\.org`, s.tiles},
		{`https://((elevation|imagery)\.example\.org|s3\.amazonaws\.com)`, s.webMap},
		{`--allow-origin http://localhost`, "--allow-origin http://127.0.0.1"},
		{` --addr \S+`, ""},
		{`terrella serve\b`, "$0 --addr 127.0.0.1:0"},
		{`terrella preview\b`, "$0 --addr 127.0.0.1:0 --no-open"},
		{`terrella (snapshot|replay)\b`, "$0 --viewport 160x120"},
		{`curl `, "curl --fail-with-body --noproxy '*' "},
		{`(terrella generate.*) --(tiles|level) \d+`, "$1"},
		{`terrella generate\b`, "$0 --tiles 60"},
	} {
		line = regexp.MustCompile(change[0]).ReplaceAllString(line, change[1])
	}
	return regexp.MustCompile(`nats://\S+`).ReplaceAllStringFunc(line, func(string) string { return s.bus() })
}

// lookInGuide returns the look that the manual prints.
func lookInGuide(t *testing.T) string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "looks.md")))), "```toml\n")
	text, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatal("docs/looks.md has no look")
	}
	return text
}
