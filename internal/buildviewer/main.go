// Command buildviewer compiles the browser programs and writes them, compressed, to web/dist. Run it from the root of
// the repository.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/andybalholm/brotli"
	"golang.org/x/sync/errgroup"

	"github.com/terrella-viewer/terrella/terrain"
)

const (
	dist = "web/dist"
	// scratch is outside dist, so that the uncompressed program is not embedded.
	scratch = ".cache/viewer"
	// noBrotli is the quality of a program that few download, and that is not worth a minute of compression.
	noBrotli = -1
)

func main() {
	quality := flag.Int("brotli", brotli.BestCompression, "brotli quality, 0 to 11")
	flag.Parse()
	log.SetFlags(0)
	var group errgroup.Group
	group.Go(copyRuntime)
	group.Go(func() error { return build("viewer.wasm", "./wasm", *quality) })
	group.Go(func() error { return build("importer.wasm", "./wasm/importer", noBrotli) })
	if err := group.Wait(); err != nil {
		log.Fatal("building the viewer: ", err)
	}
}

func build(name, pkg string, quality int) error {
	output, stampFile := filepath.Join(scratch, name), filepath.Join(dist, name+".stamp")
	compile := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", output, pkg)
	compile.Env, compile.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	if err := compile.Run(); err != nil {
		return err
	}
	program, err := os.ReadFile(output)
	if err != nil {
		return err
	}
	// The same program at the same or a better quality is left as it is.
	hash := terrain.Hash(program)
	stamp := fmt.Appendf(nil, "%s %02d\n", hash, quality)
	if previous, _ := os.ReadFile(stampFile); bytes.HasPrefix(previous, []byte(hash)) && bytes.Compare(previous, stamp) >= 0 {
		return nil
	}

	log.Printf("compressing %s (%.1f MB)", name, float64(len(program))/1e6)
	if err := os.RemoveAll(stampFile); err != nil {
		return err
	}
	err = compress(name+".gz", program, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	if err == nil && quality != noBrotli {
		err = compress(name+".br", program, func(w io.Writer) io.WriteCloser {
			return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: quality, LGWin: 24})
		})
	}
	if err != nil {
		return err
	}
	return os.WriteFile(stampFile, stamp, 0o644)
}

// copyRuntime takes the JavaScript half of Go's runtime from the toolchain that compiled the other half.
func copyRuntime() error {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	script, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dist, "wasm_exec.js"), script, 0o644)
}

func compress(name string, content []byte, newWriter func(io.Writer) io.WriteCloser) error {
	var packed bytes.Buffer
	writer := newWriter(&packed)
	_, err := writer.Write(content)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dist, name), packed.Bytes(), 0o644)
}
