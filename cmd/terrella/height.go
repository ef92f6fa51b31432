package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

func newHeightCommand() *cobra.Command {
	var choice versionChoice
	cmd := &cobra.Command{
		Use:   "height SOURCE < points.csv",
		Short: "Print the height in metres at each lat,lon line of standard input",
		Long: `Print the height in metres at each "lat,lon" line of standard input, one a line.

A header row may name the columns lat and lon, in any order and among others.
The first line that cannot be read stops the command.`,
		Example: "  echo 27.98833,86.925 | terrella height planets --planet earth",
	}
	choice.addFlags(cmd, "the planet, if there is more than one")
	return withStorePath(cmd, 0, func(path string, _ []string) error {
		planet, _, err := choice.open(cmd, path)
		if err != nil {
			return err
		}
		return printHeights(cmd.Context(), terrain.NewReader(planet), cmd.InOrStdin(), cmd.OutOrStdout())
	})
}

func printHeights(ctx context.Context, reader *terrain.Reader, in io.Reader, out io.Writer) error {
	heights := bufio.NewWriter(out)
	err := readPoints(promptInput{ctx, in, heights}, func(lat, lon float64) error {
		height, err := reader.Height(ctx, healpix.PointFromLatLon(lat, lon))
		if err != nil {
			return err
		}
		if math.Abs(height) < 0.0005 {
			height = 0 // not "-0.000"
		}
		_, err = fmt.Fprintf(heights, "%.3f\n", height)
		return err
	})
	return cmp.Or(err, heights.Flush())
}

// promptInput flushes answers before it waits for more input, so that a person or a program can ask one point at a
// time, and stops waiting when interrupted.
type promptInput struct {
	ctx     context.Context
	in      io.Reader
	answers *bufio.Writer
}

func (p promptInput) Read(buffer []byte) (int, error) {
	if err := p.answers.Flush(); err != nil {
		return 0, err
	}
	var n int
	own, done := make([]byte, len(buffer)), make(chan error, 1)
	go func() {
		var err error
		n, err = p.in.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(buffer, own[:n]), err
	case <-p.ctx.Done():
		return 0, p.ctx.Err()
	}
}
