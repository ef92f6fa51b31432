package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/terrella-viewer/terrella/internal/sources"
	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/store"
)

func (w testStore) ensure(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// addTestLayer publishes the planet with the 11 tiles of the test planet's image.
func (w testStore) addTestLayer() {
	w.Helper()
	s, err := store.Open(w.store)
	w.ensure(err)
	planet, version, err := sources.CurrentPlanet(w.Context(), s, "p")
	w.ensure(err)
	draft, err := s.NewDraft(w.Context(), "p", version)
	w.ensure(err)
	defer draft.Close()
	w.ensure(testplanet.WalkLayer(w.Context(), testplanet.New(1, 2).Draped(0), testplanet.Layer, func(key healpix.Key, encoded []byte) error {
		return draft.PutLayerTile("color", key, encoded)
	}))
	manifest := planet.Manifest()
	manifest.Layers = []terrain.Layer{{Name: "color", Kind: terrain.ImageLayer, Credit: "A satellite", Shaded: true}}
	_, err = draft.Commit(w.Context(), manifest)
	w.ensure(err)
	_, err = draft.Publish(w.Context())
	w.ensure(err)
}

func (w testStore) says(command string, want ...string) {
	w.Helper()
	out := w.must(strings.Fields(command)...)
	for _, text := range want {
		if !strings.Contains(out, text) {
			w.Errorf("%s does not say %q:\n%s", command, text, out)
		}
	}
}

func TestALayerIsShownAndSurvivesPatchAndImport(t *testing.T) {
	w := newTestStore(t)
	w.must("import", w.plateau(100, 16, 8))
	w.addTestLayer()
	draped := w.planet().Manifest().Layers
	w.says("info", "layer    color: image, levels 0 to 0, finest texels 25,567", "11 tiles", "with its own shadows; A satellite")
	w.says("info --json", `"layers": [`, `"name": "color"`, `"tiles": 11`)
	w.says("diff", "settings changed: layers", "layer color was added", "    0         11          0          0")

	for _, arguments := range [][]string{{"patch", w.plateau(300, 8, 8), "--bounds", "10,10,30,30"}, {"import", w.plateau(200, 16, 8)}} {
		w.must(arguments...)
		if got := w.planet().Manifest().Layers; !reflect.DeepEqual(got, draped) {
			t.Errorf("after %s the layers are %v, want %v", arguments[0], got, draped)
		}
	}
	s, err := store.Open(w.store)
	w.ensure(err)
	_, err = s.GC(t.Context(), store.GCOptions{})
	w.ensure(err)
	w.must("verify")
}

// releasedProgram builds release 9fcb4e2 from the repository's history, unless TERRELLA_RELEASED names a build of it.
func releasedProgram(t *testing.T) string {
	if path := os.Getenv("TERRELLA_RELEASED"); path != "" {
		return path
	}
	archive, err := exec.CommandContext(t.Context(), "git", "-C", testenv.Root(), "archive", "9fcb4e2").Output()
	if err != nil {
		testenv.Missing(t, "release 9fcb4e2 in git's history")
	}
	dir := t.TempDir()
	unpack := exec.CommandContext(t.Context(), "tar", "-x")
	unpack.Stdin = bytes.NewReader(archive)
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", "released", "./cmd/terrella")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	for _, command := range []*exec.Cmd{unpack, build} {
		command.Dir = dir
		if said, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, said)
		}
	}
	return filepath.Join(dir, "released")
}

// contents returns the files of the store, without its locks.
func (w testStore) contents() map[string]string {
	files := map[string]string{}
	w.ensure(filepath.WalkDir(w.store, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, ".terrella") {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func TestTheReleasedProgramRefusesAStoreWithLayersAndHarmsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	w, program := newTestStore(t), releasedProgram(t)
	ground := w.plateau(100, 16, 8)
	released := func(arguments ...string) (string, error) {
		said, err := exec.CommandContext(t.Context(), program, append(arguments, "--store", w.store)...).CombinedOutput()
		return string(said), err
	}
	refuses := func(commands ...[]string) {
		t.Helper()
		before := w.contents()
		for _, arguments := range commands {
			if said, err := released(arguments...); err == nil || !strings.Contains(said, "upgrade Terrella") {
				t.Errorf("%v: %v\n%s", arguments, err, said)
			}
		}
		if !reflect.DeepEqual(w.contents(), before) {
			t.Errorf("%v changed the store", commands)
		}
	}
	gc := []string{"gc", "--keep", "0"}
	w.must("import", ground)
	if said, err := released(gc...); err != nil {
		t.Fatalf("before any layer: %v\n%s", err, said)
	}
	unmarked := w.contents()
	w.addTestLayer()
	refuses(gc, []string{"info"}, []string{"verify"}, []string{"promote", "--to", "dev"}, []string{"rollback", "--planet", "p"},
		[]string{"import", ground, "--planet", "p"}, []string{"patch", ground, "--planet", "p"})

	// One that opened the store before the change stops at the channel, and without channels at the manifest.
	identity := filepath.Join(w.store, "store.json")
	w.ensure(os.WriteFile(identity, []byte(unmarked[identity]), 0o600))
	refuses(gc)
	w.ensure(os.RemoveAll(filepath.Join(w.store, "channels")))
	refuses(gc)
}
