package main

import (
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/store"
)

// openSource opens what a command line calls SOURCE.
func openSource(path string) (terrain.Source, error) {
	source, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	return source, nil
}
