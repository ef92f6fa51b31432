package e2e

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/testkit/examples"
	"github.com/terrella-viewer/terrella/internal/testkit/testbucket"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/wire"
)

// readManual returns the examples of the README, the docs and every command's help, and that help by command.
func readManual(t *testing.T) (manual examples.Manual, help map[string]string) {
	for _, page := range manualPages() {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.AddMarkdown(filepath.Base(page), string(text))
	}
	help = map[string]string{}
	overview := string(outputOf(t, "--help"))
	manual.AddHelp("help", overview)
	for _, listed := range regexp.MustCompile(`(?m)^  ([a-z][-a-z]+)  +[A-Z]`).FindAllStringSubmatch(overview, -1) {
		command := listed[1]
		help[command] = string(outputOf(t, command, "--help"))
		manual.AddHelp("help of "+command, help[command])
	}
	if len(manual.Examples) < 30 || len(manual.Mentions) == 0 || len(manual.Links) < 3 {
		t.Fatalf("too little was found: %+v", manual)
	}
	return manual, help
}

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	manual, help := readManual(t)
	for _, mention := range manual.Mentions {
		command := strings.Fields(mention.Lines[0])[1]
		if help[command] == "" {
			t.Errorf("%s: there is no command %s", mention.Where, command)
		}
		for _, flag := range regexp.MustCompile(`--[a-z][-a-z]*`).FindAllString(mention.Lines[0], -1) {
			if !strings.Contains(help[command], " "+flag+" ") {
				t.Errorf("%s: %s has no flag %s", mention.Where, command, flag)
			}
		}
	}
	allHelp, checked := strings.Join(slices.Collect(maps.Values(help)), ""), 0
	for _, page := range manualPages() {
		for _, flag := range regexp.MustCompile("`(--[-a-z]+)[` ]").FindAllStringSubmatch(readText(t, page), -1) {
			checked++
			if !strings.Contains(allHelp, " "+flag[1]+" ") {
				t.Errorf("%s: no command has the flag %s", filepath.Base(page), flag[1])
			}
		}
	}
	if checked < 10 {
		t.Errorf("only %d flags were found", checked)
	}
}

func TestEveryExampleLinkOpens(t *testing.T) {
	t.Parallel()
	manual, _ := readManual(t)
	server := serve(t, "--token", "TOKEN")
	p := newBrowser(t).withoutPixels().open(server.URL+"?token=TOKEN", "")
	for _, example := range slices.Compact(slices.Sorted(slices.Values(manual.Links))) {
		address, fragment, _ := strings.Cut(example, "#")
		_, query, _ := strings.Cut(address, "?")
		link, ignored := camera.ParseLink(fragment)
		if len(ignored)+len(link.Missing()) > 0 {
			t.Errorf("%s: %v is ignored, and %v missing", example, ignored, link.Missing())
		}
		p.open(strings.TrimSuffix(server.URL+"?"+query, "?"), fragment)
		shown, at := p.stats(), p.view()
		if shown.Triangles == 0 || link.Planet != "" && shown.Planet != link.Planet || math.Hypot(at.Lat-link.Camera.Lat, at.Lon-link.Camera.Lon) > 1e-6 {
			t.Errorf("%s shows %+v from %+v", example, shown, at)
		}
	}
}

func TestEveryExampleCommandRuns(t *testing.T) {
	t.Parallel()
	manual, _ := readManual(t)
	samples := newSamples(t)
	var inBuckets []examples.Example
	seen := map[string]bool{}
	for _, example := range manual.Examples {
		script := strings.Join(example.Lines, "\n")
		switch {
		case seen[script]:
		case bucketURL.MatchString(script):
			inBuckets = append(inBuckets, example)
		default:
			t.Run(example.Where, func(t *testing.T) { samples.runExample(t, example, nil) })
		}
		seen[script] = true
	}
	t.Run("in a bucket", func(t *testing.T) {
		bucket := testbucket.Start(t)
		for _, example := range inBuckets {
			t.Run(example.Where, func(t *testing.T) { samples.runExample(t, example, bucket) })
		}
	})
}

// This test is not parallel, because make writes to web/dist, which others read.
func TestTheReadmesMakeCommandsInstallAndRun(t *testing.T) {
	developer, prefix := shell{T: t, dir: testenv.Root()}, t.TempDir()
	developer.run("make", "install", "BROTLI=2", "PREFIX="+prefix)
	developer.run(filepath.Join(prefix, "bin", "terrella"), "--version")
	developer.servesPlanets("make run BROTLI=2 ADDR=127.0.0.1:0")
}

var (
	bucketURL = regexp.MustCompile(`s3://\S+`)
	serving   = regexp.MustCompile(`terrella (serve|preview)\b`)
	hostName  = regexp.MustCompile(`https?://([^/:\s']+)`)
)

// runExample gives an example a directory of its own. bucket may be nil.
func (s *samples) runExample(t *testing.T, example examples.Example, bucket *testbucket.Server) {
	script := strings.Join(example.Lines, "\n")
	user := s.newUser(t, script)
	if bucket != nil {
		store := bucket.NewURL()
		user.env, script = append(user.env, bucket.Env()...), bucketURL.ReplaceAllString(script, store)
		user.run(program(), "import", s.path("earth.tif"), "--store", store, "--planet", "earth")
		user.run(program(), "promote", store, "--from", "unstable", "--to", "prod")
	}
	for line := range strings.SplitSeq(script, "\n") {
		line = s.localise(line)
		hosts := hostName.FindAllStringSubmatch(line, -1)
		if slices.ContainsFunc(hosts, func(host []string) bool { return host[1] != "127.0.0.1" }) || strings.Contains(line, "curl ") && len(hosts) == 0 {
			t.Fatalf("%s: no server of this test stands in for its host", line)
		}
		if serving.MatchString(line) {
			user.servesPlanets(line)
		} else {
			user.run("sh", "-c", line)
		}
	}
}

// servesPlanets runs a line until the address that it prints has a planet.
func (s shell) servesPlanets(line string) {
	cmd := s.command("sh", "-c", "exec env "+line)
	cmd.Stderr = s.Output()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	defer func() { cancel(); _ = cmd.Wait() }()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		link, ok := strings.CutPrefix(lines.Text(), "Open ")
		for ok && ctx.Err() == nil {
			if hasPlanets(ctx, link) {
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	s.Errorf("%s served no planet", line)
}

func hasPlanets(ctx context.Context, link string) bool {
	// The certificate is the test's own.
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	page := regexp.MustCompile(`[?#].*`).ReplaceAllString(link, "")
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, page+wire.CatalogPath(""), nil)
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	catalog, err := wire.DecodeCatalog(body)
	return err == nil && len(catalog.Planets) > 0
}

func needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testenv.Missing(t, program)
	}
}
