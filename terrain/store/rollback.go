package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/store/internal/layout"
)

// Rollback undoes the last change of each named planet on a channel or, if none is named, the channel's last change.
// Repeating it goes further back. Undoing a planet's arrival takes it off the channel.
func (s *Store) Rollback(ctx context.Context, channel string, planets ...string) ([]Move, error) {
	return s.moveBack(ctx, channel, actionRollback, func(state layout.Channel) (map[string]terrain.Version, error) {
		targets, err := s.undoTargets(ctx, state.History, planets)
		if err != nil {
			return nil, fmt.Errorf("channel %s: %w", channel, err)
		}
		return targets, nil
	})
}

// Restore sets a planet on a channel to any version in the store. Rollback undoes it.
func (s *Store) Restore(ctx context.Context, channel, planet string, version terrain.Version) ([]Move, error) {
	return s.moveBack(ctx, channel, actionRestore, func(layout.Channel) (map[string]terrain.Version, error) {
		_, err := s.planet(ctx, planet, version)
		return map[string]terrain.Version{planet: version}, err
	})
}

func (s *Store) moveBack(ctx context.Context, channel, action string, decide func(layout.Channel) (map[string]terrain.Version, error)) ([]Move, error) {
	unlock, err := s.files.Lock(ctx, false, nil)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, _, err := s.readChannel(ctx, channel); err != nil { // a mistyped name must not make a channel
		return nil, err
	}
	return s.moveChecked(ctx, channel, action, decide)
}

// undoTargets reads history as one stack of moves for each planet: a rollback pops, and anything else pushes.
func (s *Store) undoTargets(ctx context.Context, history layout.History, planets []string) (map[string]terrain.Version, error) {
	targets, undone := map[string]terrain.Version{}, map[string]int{}
	found := func(planet string) bool {
		_, ok := targets[planet]
		return ok
	}
	lacking := func() int { return slices.IndexFunc(planets, func(planet string) bool { return !found(planet) }) }
	_, err := s.walkHistory(ctx, history, func(event layout.Event) bool {
		for _, move := range event.Moves {
			switch {
			case found(move.Planet) || len(planets) > 0 && !slices.Contains(planets, move.Planet):
			case event.Action == actionRollback:
				undone[move.Planet]++
			case undone[move.Planet] > 0:
				undone[move.Planet]--
			default:
				targets[move.Planet] = move.From
			}
		}
		return len(targets) == 0 || lacking() >= 0
	})
	switch {
	case err != nil:
		return nil, err
	case lacking() >= 0:
		return nil, fmt.Errorf("a change of planet %s to undo: %w in the history", planets[lacking()], terrain.ErrNotFound)
	case len(targets) == 0:
		return nil, fmt.Errorf("a change to undo: %w in the history", terrain.ErrNotFound)
	}
	return targets, nil
}
