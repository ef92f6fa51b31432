package e2e

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// scratch holds the program, and the stores that tests share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "terrella-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	for _, args := range [][]string{{"run", "./internal/build/buildviewer", "-brotli", "2"}, {"build", "-o", program(), "./cmd/terrella"}} {
		build := exec.Command("go", args...)
		build.Dir = testenv.Root()
		if output, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("go %v: %v\n%s", args, err, output))
		}
	}
	m.Run()
}

func program() string { return filepath.Join(scratch, "terrella.exe") }

// programCommand takes on the directory and the environment of a test that is a shell.
func programCommand(t testing.TB, args ...string) *exec.Cmd {
	if s, ok := t.(shell); ok {
		return s.command(program(), args...)
	}
	return exec.Command(program(), args...)
}

func terrella(t testing.TB, args ...string) {
	t.Helper()
	if output, err := programCommand(t, args...).CombinedOutput(); err != nil {
		t.Fatalf("terrella %v: %v\n%s", args, err, output)
	}
}

type service struct {
	URL  string
	cmd  *exec.Cmd
	stop func()
}

// start runs a command that serves, until it is stopped or the test ends.
func start(t testing.TB, args ...string) *service {
	t.Helper()
	cmd := programCommand(t, args...)
	cmd.Env = append(cmd.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	var log strings.Builder
	cmd.Stderr = &log
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s := &service{cmd: cmd, stop: sync.OnceFunc(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })}
	t.Cleanup(func() {
		s.stop()
		if t.Failed() {
			t.Logf("the end of the log of terrella %v:\n%s", args, log.String()[max(log.Len()-4000, 0):])
		}
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Open "); ok {
			s.URL = url
			return s
		}
	}
	s.stop()
	t.Fatalf("terrella %v: %s", args, &log)
	return nil
}

func serve(t testing.TB, source ...string) *service {
	t.Helper()
	return start(t, append([]string{"serve", "--addr", "127.0.0.1:0"}, source...)...)
}

const everest = "planet=earth&lat=27.8&lon=86.8&alt=9000&heading=30&pitch=-12&fov=45"

// importing guards the stores in scratch.
var importing sync.Mutex

// sharedStore returns a store in scratch, and has it filled for the first test that asks.
func sharedStore(name string, fill func(store string)) string {
	importing.Lock()
	defer importing.Unlock()
	store := filepath.Join(scratch, name)
	if _, err := os.Stat(filepath.Join(store, "channels", "unstable.json")); err != nil {
		fill(store)
	}
	return store
}

// realEarth returns a store of ETOPO5 and two SRTM squares, which tests must not change.
func realEarth(t testing.TB) string {
	t.Helper()
	return sharedStore("earth", func(store string) {
		terrella(t, "import", testenv.Shared(t, "data/earth_etopo5.tif"), testenv.Shared(t, "data/N27E086.hgt"),
			testenv.Shared(t, "data/N27E088.hgt"), "--store", store, "--planet", "earth")
	})
}

// writeHills writes a RAW file of rolling hills between level and level+relief metres.
func writeHills(t testing.TB, path string, width, height int, level, relief float64) string {
	t.Helper()
	var data []byte
	for i := range width * height {
		wave := math.Sin(float64(i%width)*2*math.Pi/16) * math.Sin(float64(i/width)*2*math.Pi/23)
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(level+relief*(wave+1)/2)))
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// overHills looks at latitude 10, longitude 20 of a hillStore.
const overHills = "planet=hills&lat=9.5&lon=20&alt=4000&heading=0&pitch=-55"

// hillStore returns a new store with a small planet of hills 100 to 700 m high.
func hillStore(t testing.TB, flags ...string) string {
	t.Helper()
	store := filepath.Join(t.TempDir(), "store")
	if len(flags) > 0 {
		importHills(t, store, flags...)
	} else if err := os.CopyFS(store, os.DirFS(sharedStore("hills", func(shared string) { importHills(t, shared) }))); err != nil {
		t.Fatal(err)
	}
	return store
}

func importHills(t testing.TB, store string, flags ...string) {
	t.Helper()
	file := writeHills(t, filepath.Join(t.TempDir(), "hills.r32"), 1024, 512, 100, 600)
	terrella(t, append([]string{"import", file, "--store", store, "--planet", "hills", "--radius", "200000"}, flags...)...)
}

// patch lays a plateau one degree wide over a hillStore.
func patch(t testing.TB, store string, lat, lon, height float64) {
	t.Helper()
	file := writeHills(t, filepath.Join(t.TempDir(), "patch.r32"), 32, 32, height, 4)
	terrella(t, "patch", file, "--store", store, "--planet", "hills", "--bounds", fmt.Sprintf("%v,%v,%v,%v", lon-0.5, lat-0.5, lon+0.5, lat+0.5))
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
