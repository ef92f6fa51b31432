package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
	"github.com/terrella-viewer/terrella/terrain/store/internal/files"
	"github.com/terrella-viewer/terrella/terrain/store/internal/storetest"
)

func wantMessage(t tester, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func TestOpenAndCreateRefuseOtherDirectories(t *testing.T) {
	dir := t.TempDir()
	_, err := Open(dir)
	wantMessage(t, err, "is not a store")
	_, err = Open(filepath.Join(dir, "missing"))
	wantError(t, err, fs.ErrNotExist)

	notes := filepath.Join(dir, "notes.txt")
	wantError(t, os.WriteFile(notes, nil, 0o666), nil)
	_, err = Open(notes)
	wantMessage(t, err, "is a file")
	_, err = Create(dir)
	wantMessage(t, err, "it holds notes.txt")
	wantEqual(t, len(must(os.ReadDir(dir))), 1)
}

func TestRacingCreatesAgreeOnARandomID(t *testing.T) {
	dir, ids := filepath.Join(t.TempDir(), "a", "b"), make([]string, 8)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = must(must(Create(dir)).ID(t.Context())) })
	}
	group.Wait()
	for _, id := range ids {
		wantEqual(t, id, ids[0])
	}

	s := must(Open(dir))
	wantError(t, os.RemoveAll(dir), nil)
	_, err := s.Channel(t.Context(), "")
	wantMessage(t, err, "the store is gone")
	must(Create(dir))
	if must(s.ID(t.Context())) == ids[0] {
		t.Error("a new store at the same path has the old ID")
	}
}

func TestChannelFallsBackOnlyWhenThereAreNone(t *testing.T) {
	s, dir := newStore(t)
	earth := publish(t, s, "earth", storetest.Full(0, 1))
	must(s.Promote(t.Context(), "unstable", "dev"))
	for _, name := range []string{"prod", "../store"} {
		_, err := s.Channel(t.Context(), name)
		wantError(t, err, terrain.ErrNotFound)
	}
	_, err := s.Channel(t.Context(), "prod")
	wantMessage(t, err, "the store has dev, unstable")

	wantError(t, os.Remove(filepath.Join(dir, channelPath("unstable"))), nil)
	_, err = s.Channel(t.Context(), "")
	wantMessage(t, err, "the store has dev")

	wantError(t, os.RemoveAll(filepath.Join(dir, channelsDir)), nil)
	want := terrain.Channel{Name: "unstable", Planets: map[string]terrain.Version{"earth": earth}, Fallback: true}
	wantEqual(t, must(s.Channel(t.Context(), "")), want)
	_, err = s.Channel(t.Context(), "unstable")
	wantError(t, err, terrain.ErrNotFound)

	want.Planets["mars"], want.Fallback = publish(t, s, "mars", storetest.Full(0, 1)), false
	wantEqual(t, must(s.Channel(t.Context(), "")), want)
}

func TestALostShardIsNeitherAbsentNorNotFound(t *testing.T) {
	s, dir := newStore(t)
	key := healpix.KeyFromIndex(2, 5)
	version := publish(t, s, "earth", storetest.Full(0, 1).With(2, key))
	planet := must(s.Open(t.Context(), "earth", version))
	wantError(t, os.Remove(shardFile(t, s, dir, version, key)), nil)
	_, err := planet.Tile(t.Context(), key)
	wantError(t, err, terrain.ErrCorrupt)
	if errors.Is(err, terrain.ErrAbsent) || errors.Is(err, terrain.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	for _, version := range []terrain.Version{"", "../latest", terrain.Version(terrain.Hash(nil))} {
		_, err = s.Open(t.Context(), "earth", version)
		wantError(t, err, terrain.ErrNotFound)
	}
}

func TestAFileSystemIsReadOnly(t *testing.T) {
	s := must(OpenFS(fixture(t)))
	_, err := s.NewDraft(t.Context(), "earth", "")
	wantError(t, err, files.ErrReadOnly)
	_, err = s.Promote(t.Context(), "unstable", "dev")
	wantError(t, err, files.ErrReadOnly)
}
