package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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

// versionChoice is the flags that choose versions of planets from a source.
type versionChoice struct{ planet, channel, version string }

func (c *versionChoice) addFlags(cmd *cobra.Command, planetUsage string) {
	cmd.Flags().StringVar(&c.planet, "planet", "", planetUsage)
	cmd.Flags().StringVar(&c.channel, "channel", "", "the channel to read (default "+terrain.DefaultChannel+")")
	cmd.Flags().StringVar(&c.version, "version", "", "a version, or its first digits, in place of a channel")
	cmd.MarkFlagsMutuallyExclusive("channel", "version")
}

// choose returns the chosen versions as a channel, which has no name if --version chose.
func (c *versionChoice) choose(cmd *cobra.Command, source terrain.Source) (terrain.Channel, error) {
	if c.version != "" {
		planet, version, err := c.resolve(cmd.Context(), source)
		return terrain.Channel{Planets: map[string]terrain.Version{planet: version}}, err
	}
	channel, err := source.Channel(cmd.Context(), c.channel)
	if err != nil {
		return channel, err
	}
	if channel.Fallback && len(channel.Planets) > 0 {
		cmd.PrintErrln("terrella: warning: the source has no channels, so each planet's latest.json stands in")
	}
	if c.planet != "" && channel.Planets[c.planet] == "" {
		return channel, fmt.Errorf("planet %s: %w: channel %s has %s", c.planet, terrain.ErrNotFound, channel.Name, planetList(channel))
	}
	return channel, nil
}

// planets narrows what choose returned to --planet.
func (c *versionChoice) planets(channel terrain.Channel) []string {
	if c.planet != "" {
		return []string{c.planet}
	}
	return channel.Names()
}

func (c *versionChoice) resolve(ctx context.Context, source terrain.Source) (string, terrain.Version, error) {
	if s, ok := source.(*store.Store); ok {
		return s.Resolve(ctx, c.planet, c.version)
	}
	if c.planet == "" {
		return "", "", errors.New("--version needs --planet for this source")
	}
	return c.planet, terrain.Version(c.version), nil
}

func planetList(channel terrain.Channel) string {
	if len(channel.Planets) == 0 {
		return "no planets"
	}
	return strings.Join(channel.Names(), ", ")
}
