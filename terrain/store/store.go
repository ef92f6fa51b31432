// Package store keeps versions of planets as plain files, and publishes them to channels. docs/store.md describes
// the format. It does not know where tiles come from or how they are served.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/store/internal/files"
	"github.com/terrella-viewer/terrella/terrain/store/internal/layout"
)

// Store is a terrain.Source that can be written. It is safe for concurrent use, also by several processes, and
// holds nothing that needs closing.
type Store struct {
	files files.Backend
	pages *pages
}

var _ terrain.Source = (*Store)(nil)

// Open returns the existing store in dir.
func Open(dir string) (*Store, error) {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not a store: %w; terrella import creates one", dir, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file, not a store: name the directory that holds %s", dir, identityPath)
	}
	return open(dir, files.NewDir(dir))
}

// OpenFS returns the store at the root of fsys, read-only.
func OpenFS(fsys fs.FS) (*Store, error) { return open("the file system", files.ReadOnly{FS: fsys}) }

func open(where string, backend files.Backend) (*Store, error) {
	s := &Store{backend, newPages(backend)}
	switch _, err := s.ID(context.Background()); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not a store: it has no %s; name a directory that terrella import wrote", where, identityPath)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	return s, nil
}

// Create returns the store in dir, and makes one if dir is missing or empty.
func Create(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == identityPath }) {
		return Open(dir)
	}
	for _, entry := range entries {
		// An interrupted Create, a fresh mount and the Finder leave these in a directory that is otherwise empty.
		if name := entry.Name(); name != files.PrivateDir && name != "lost+found" && name != ".DS_Store" {
			return nil, fmt.Errorf("%s is not a store and is not empty (it holds %s): name a new or empty directory", dir, name)
		}
	}
	if err := initialize(files.NewDir(dir)); err != nil && !errors.Is(err, files.ErrChanged) {
		return nil, fmt.Errorf("creating a store in %s: %w", dir, err)
	}
	return Open(dir)
}

func initialize(backend files.Backend) error {
	ctx := context.Background()
	unlock, err := backend.Lock(ctx, false, nil)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := layout.EncodeDocument(layout.Identity{ID: terrain.Hash([]byte(rand.Text()))})
	if err != nil {
		return err
	}
	return backend.Swap(ctx, identityPath, nil, data)
}

// ID implements terrain.Source. It is read afresh, so that a store put in this one's place is noticed.
func (s *Store) ID(ctx context.Context) (string, error) {
	var identity layout.Identity
	_, err := s.readDocument(ctx, identityPath, &identity)
	return identity.ID, err
}

// readDocument decodes a JSON file into doc, and returns its bytes.
func (s *Store) readDocument(ctx context.Context, name string, doc layout.Document) ([]byte, error) {
	data, err := s.files.Read(ctx, name, 0, layout.MaxDocumentBytes+1)
	if err != nil {
		return nil, err
	}
	if err := layout.DecodeDocument(data, doc); err != nil {
		return data, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (s *Store) putObject(ctx context.Context, data []byte) (layout.Hash, error) {
	hash := layout.Sum(data)
	return hash, s.files.Put(ctx, objectPath(hash), files.Bytes(data))
}
