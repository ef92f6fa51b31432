// Package confined runs GDAL's programs with the network, and all drivers but some, turned off. Some of the others open
// whatever a file names. It knows no format.
package confined

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// Options say which programs are needed, and what they may read.
type Options struct {
	// Names are those of the programs. The first lists the drivers.
	Names   []string
	Drivers []string
	// SkipVariable turns drivers off. The list must have Dangerous, or it was not understood.
	SkipVariable, Dangerous string
	Environment             []string
	// Harmless, unless nil, matches error messages that do not count when a program succeeds.
	Harmless *regexp.Regexp
	// Failure follows a program's name when it gives no reason, and Alternative the advice to install GDAL.
	Failure, Alternative string
}

// Programs are ready to run.
type Programs struct{ options Options }

var driverLine = regexp.MustCompile(`(?m)^\s+(\S.*?) -[a-z, ]+- ?\(`)

// Find fails if a program is missing, or cannot be confined.
func Find(ctx context.Context, options Options) (*Programs, error) {
	for _, name := range options.Names {
		if _, err := exec.LookPath(name); err != nil {
			return nil, fmt.Errorf("GDAL's %s is not on the PATH: install GDAL (apt install gdal-bin, brew install gdal, or OSGeo4W on Windows)%s",
				name, options.Alternative)
		}
	}
	options.Environment = slices.Concat(os.Environ(), options.Environment, []string{
		"GDAL_SKIP=", "OGR_SKIP=", "PROJ_NETWORK=OFF",
		// Every remote file system asks this first, and no address matches it.
		"CPL_VSIL_CURL_ALLOWED_FILENAME=none",
		// GeoJSON can give its coordinate system as a link. With a proxy of no known kind, no request starts.
		"GDAL_HTTP_PROXY=none://none", "GDAL_HTTPS_PROXY=none://none", "no_proxy=", "NO_PROXY=",
	})
	p := &Programs{options}
	list, err := p.Output(ctx, "", options.Names[0], "--formats")
	if err != nil {
		return nil, err
	}
	var skipped []string
	for _, match := range driverLine.FindAllStringSubmatch(list, -1) {
		if !slices.Contains(options.Drivers, match[1]) {
			skipped = append(skipped, match[1])
		}
	}
	if !slices.Contains(skipped, options.Dangerous) {
		return nil, fmt.Errorf("the list from %s --formats was not understood, so GDAL cannot be confined to local files", options.Names[0])
	}
	// A list of raster drivers lacks OGR_VRT.
	p.options.Environment = append(p.options.Environment, options.SkipVariable+"=OGR_VRT,"+strings.Join(skipped, ","))
	return p, nil
}

// Output returns what a program printed, also when it failed.
func (p *Programs) Output(ctx context.Context, input, name string, arguments ...string) (string, error) {
	var text []byte
	err := p.Run(ctx, input, func(out io.Reader) { text, _ = io.ReadAll(out) }, name, arguments...)
	return string(text), err
}

// Run fails on any error message, since some leave the exit status at 0.
func (p *Programs) Run(ctx context.Context, input string, read func(out io.Reader), name string, arguments ...string) error {
	var messages strings.Builder
	command := exec.CommandContext(ctx, name, arguments...)
	command.Env, command.Stdin, command.Stderr = p.options.Environment, strings.NewReader(input), &messages
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	read(out)
	_, _ = io.Copy(io.Discard, out)
	err = command.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for line := range strings.Lines(messages.String()) {
		harmless := err == nil && p.options.Harmless != nil && p.options.Harmless.MatchString(line)
		if strings.HasPrefix(line, "ERROR") && !harmless {
			return fmt.Errorf("%s said %q", name, strings.TrimSpace(line))
		}
	}
	if err != nil {
		return fmt.Errorf("%s %s: %.300s", name, p.options.Failure, cmp.Or(strings.TrimSpace(messages.String()), err.Error()))
	}
	return nil
}
