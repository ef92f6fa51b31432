package store

import (
	"context"
	"fmt"
	"time"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/store/internal/layout"
)

// planetVersion names a manifest.
type planetVersion struct {
	planet  string
	version terrain.Version
}

// roots is what the pointers of a store refer to.
type roots struct {
	// cited names a file that points at each version.
	cited map[planetVersion]string
	// left is when each version last left a channel.
	left    map[planetVersion]time.Time
	history []layout.Hash
	// problems are the pointers that could not be read.
	problems []error
}

func (s *Store) readRoots(ctx context.Context) *roots {
	r := &roots{cited: map[planetVersion]string{}, left: map[planetVersion]time.Time{}}
	latest, err := s.latestVersions(ctx)
	r.note(err)
	for planet, version := range latest {
		r.cited[planetVersion{planet, version}] = latestPath(planet)
	}
	pins, err := s.Pins(ctx)
	r.note(err)
	for _, pin := range pins {
		r.cite(pin.Planets, pinPath(pin.Name))
	}
	channels, err := s.Channels(ctx)
	r.note(err)
	for _, name := range channels {
		r.note(r.addChannel(ctx, s, name))
	}
	return r
}

func (r *roots) addChannel(ctx context.Context, s *Store, name string) error {
	state, _, err := s.readChannel(ctx, name)
	if err != nil {
		return err
	}
	r.cite(state.Planets, channelPath(name))
	objects, err := s.walkHistory(ctx, state.History, func(event layout.Event) bool {
		for _, move := range event.Moves {
			if from := (planetVersion{move.Planet, move.From}); event.Time.After(r.left[from]) {
				r.left[from] = event.Time
			}
		}
		return true
	})
	if err != nil {
		return fmt.Errorf("%s: %w", channelPath(name), err)
	}
	r.history = append(r.history, objects...)
	return nil
}

func (r *roots) cite(planets map[string]terrain.Version, file string) {
	for planet, version := range planets {
		r.cited[planetVersion{planet, version}] = file
	}
}

func (r *roots) note(problem error) {
	if problem != nil {
		r.problems = append(r.problems, problem)
	}
}

// noteMissing adds a problem for each cited version that is not among manifests.
func (r *roots) noteMissing(manifests []planetFile) {
	stored := map[planetVersion]bool{}
	for _, file := range manifests {
		stored[file.planetVersion] = true
	}
	for v, file := range r.cited {
		if !stored[v] {
			r.note(fmt.Errorf("%s cites %s: %w", file, manifestPath(v.planet, v.version), errMissing))
		}
	}
}
