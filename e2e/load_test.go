package e2e

import (
	"errors"
	"fmt"
	"image/color"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terrella-viewer/terrella/internal/testkit/load"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testimage"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/store"
)

const crowdSize = 1000

// airfield is a generated planet with flights over it.
type airfield struct {
	testing.TB
	dir      string
	store    *store.Store
	planet   terrain.Planet
	ref      wire.Ref
	flights  []load.Flight
	cacheMiB int
	// resting players are connected beside the crowd that flies.
	resting int
}

func (a airfield) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

// newAirfield drapes an image of some width over the planet, unless that is 0.
func newAirfield(t testing.TB, level, imageWidth, flights int, length time.Duration) airfield {
	a := airfield{TB: t, cacheMiB: 64, dir: filepath.Join(t.TempDir(), "store"), flights: make([]load.Flight, flights)}
	terrella(t, "generate", "--store", a.dir, "--planet", "hills", "--level", strconv.Itoa(level))
	if imageWidth > 0 {
		image := filepath.Join(t.TempDir(), "ground.png")
		a.must(os.WriteFile(image, testimage.PNG(t, testimage.Draw(imageWidth, imageWidth/2, speckle)), 0o644))
		terrella(t, "drape", image, "--store", a.dir, "--planet", "hills", "--layer", "ground", "--bounds", "-180,-90,180,90")
	}
	var err error
	a.store, err = store.Open(a.dir)
	a.must(err)
	a.ref = a.current()
	a.planet, err = a.store.Open(t.Context(), "hills", a.ref.Version)
	a.must(err)

	var recording errgroup.Group
	recording.SetLimit(runtime.GOMAXPROCS(0))
	for i := range a.flights {
		recording.Go(func() (err error) {
			a.flights[i], err = load.Record(t.Context(), a.planet, uint64(i), length)
			return err
		})
	}
	a.must(recording.Wait())
	return a
}

// speckle compresses about as well as a photograph of the ground.
func speckle(x, y int) color.NRGBA {
	grey := uint8(90 + rand.NewPCG(uint64(x/2), uint64(y/2)).Uint64()%48)
	return color.NRGBA{R: grey, G: grey + 20, B: grey - 30, A: 255}
}

func (a airfield) current() wire.Ref {
	channel, err := a.store.Channel(a.Context(), "")
	a.must(err)
	return wire.Ref{Planet: "hills", Version: channel.Planets["hills"]}
}

func (a airfield) serve(t testing.TB, address string) *service {
	return start(t, "serve", a.dir, "--addr", address, "--channel", terrain.DefaultChannel, "--cache-mib", strconv.Itoa(a.cacheMiB),
		"--max-sockets", "12000", "--max-requests", "12000")
}

// flown is what became of a crowd.
type flown struct {
	latencies               []time.Duration
	invalidation, recovery  time.Duration
	tilesPerSecond, peakMiB float64
	// cpu is the server's, from its start until the latencies were taken.
	cpu time.Duration
}

// fly has a crowd join over ramp, and publishes a patch as the last has joined. After as long again it kills the server.
func (a airfield) fly(t testing.TB, ramp time.Duration) (result flown) {
	a.TB = t
	address := testenv.FreeAddress(t)
	server := a.serve(t, address)
	crowd, began := load.Fly(t.Context(), server.URL, "hills", a.flights, a.resting, crowdSize, ramp), time.Now()
	defer crowd.Close()
	a.must(crowd.Gathered())
	patch(t, a.dir, 10, 20, 1200)
	told, err := crowd.Told(a.current())
	a.must(err)
	// The channel's file is written just before it takes effect.
	channel, err := os.Stat(filepath.Join(a.dir, "channels", terrain.DefaultChannel+".json"))
	a.must(err)
	result.invalidation = told.Sub(channel.ModTime())
	time.Sleep(ramp)
	result.latencies, result.peakMiB = crowd.Latencies(), server.peakMiB()
	result.tilesPerSecond = float64(len(result.latencies)) / time.Since(began).Seconds()
	result.recovery, err = crowd.Restart(func() {
		server.stop()
		result.cpu = server.cpu()
		server = a.serve(t, address)
	})
	a.must(err)
	a.must(crowd.Landed())
	result.peakMiB = max(result.peakMiB, server.peakMiB())
	return result
}

// peakMiB returns the most memory that a running service has held, or 0 where there is no /proc to tell.
func (s *service) peakMiB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, _ = fmt.Sscan(rest, &kiB)
	return kiB / 1024
}

// cpu returns the processor time of a service that has stopped.
func (s *service) cpu() time.Duration {
	return s.cmd.ProcessState.UserTime() + s.cmd.ProcessState.SystemTime()
}

func TestAThousandClientsOutlastAPatchAndARestartWithNoError(t *testing.T) {
	t.Parallel()
	a := newAirfield(t, 3, 512, 4, 3*time.Second)
	a.resting = 100
	if result := a.fly(t, time.Second); len(result.latencies) < crowdSize {
		t.Errorf("only %d tiles were fetched", len(result.latencies))
	}
}

// BenchmarkLoad runs the server and 10,000 clients on one machine.
func BenchmarkLoad(b *testing.B) {
	a := newAirfield(b, 6, 8192, crowdSize/4, 40*time.Second)
	a.resting = 9 * crowdSize
	a.benchmarkFlights(b)
}

// BenchmarkBesideNginx has a planet that fits in the larger cache, and is five times the smaller.
func BenchmarkBesideNginx(b *testing.B) {
	a := newAirfield(b, 6, 0, crowdSize/4, 40*time.Second)
	files := a.writeTileFiles()

	// nginx is asked for one tile at a time, as by a browser over HTTP/1.1, or for a bunch at once, much as over HTTP/2.
	const bunch = 256
	for _, workload := range []struct {
		name    string
		flights []load.Flight
		depth   int
	}{{"steps", a.flights, 1}, {"bunches", load.Bunched(a.flights, bunch), bunch}} {
		var theirs float64
		b.Run(workload.name+"/nginx", func(b *testing.B) {
			address := testenv.FreeAddress(b)
			nginx := startNginx(b, b.TempDir(), address, runtime.GOMAXPROCS(0), fmt.Sprintf(tileFiles, address, files))
			theirs = rush(b, nginx, load.ByFile(address, workload.depth), workload.flights)
		})
		for _, a.cacheMiB = range []int{64, 8} {
			b.Run(fmt.Sprint(workload.name, "/cache=", a.cacheMiB), func(b *testing.B) {
				server := a.serve(b, "127.0.0.1:0")
				b.ReportMetric(rush(b, server, load.BySocket(server.URL, a.ref), workload.flights)/theirs, "times-nginx")
			})
		}
	}
}

func (a airfield) benchmarkFlights(b *testing.B) {
	result := a.fly(b, 15*time.Second)
	count := len(result.latencies)
	for unit, took := range map[string]time.Duration{
		"p50-ms": result.latencies[count/2], "p99-ms": result.latencies[count*99/100], "worst-ms": result.latencies[count-1],
		"invalidation-ms": result.invalidation, "recovery-ms": result.recovery,
	} {
		b.ReportMetric(took.Seconds()*1000, unit)
	}
	b.ReportMetric(result.tilesPerSecond, "tiles/s")
	b.ReportMetric(result.cpu.Seconds()*1000/float64(count), "server-s/1000-tiles")
	reportMemory(b, result.peakMiB, 1024)
}

func reportMemory(b *testing.B, peakMiB, targetMiB float64) {
	b.ReportMetric(peakMiB, "peak-MiB")
	if peakMiB >= targetMiB {
		b.Errorf("the server took %.0f MiB", peakMiB)
	}
}

// tileFiles spares nginx its log, its limit on a connection's requests, and opening the most used files again.
const tileFiles = `access_log off; keepalive_requests 1000000000; open_file_cache max=12000; open_file_cache_valid 1h; etag off;
	server { listen %s reuseport; root %s; }`

func (a airfield) writeTileFiles() (dir string) {
	dir = a.TempDir()
	for _, key := range load.Keys(a.flights) {
		name := filepath.Join(dir, key.String())
		tile, err := a.planet.Tile(a.Context(), key)
		a.must(errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, tile, 0o644)))
	}
	return dir
}

// rush returns the most tiles a second that a server gives the crowd, and stops it.
func rush(b *testing.B, server *service, connect load.Connect, flights []load.Flight) float64 {
	perSecond, all, err := load.Rush(b.Context(), connect, flights, crowdSize, 5*time.Second)
	if err != nil {
		b.Fatal(err)
	}
	if server.cmd.Path == program() { // nginx's memory is in its workers
		reportMemory(b, server.peakMiB(), 512)
	}
	server.stop()
	b.ReportMetric(perSecond, "tiles/s")
	b.ReportMetric(server.cpu().Seconds()*1000/float64(all), "server-s/1000-tiles")
	return perSecond
}
