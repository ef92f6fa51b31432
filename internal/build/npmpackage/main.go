// Command npmpackage writes the library as the npm package terrella-viewer. make package runs it from the root of the
// repository, after building the viewer.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terrella-viewer/terrella/internal/build/scripts"
)

func main() {
	out := flag.String("out", "dist", "the directory to write")
	described := flag.String("version", "devel", "the release, as git describes it")
	flag.Parse()
	log.SetFlags(0)
	if err := write(*out, semanticVersion(*described)); err != nil {
		log.Fatal("package: ", err)
	}
}

// semanticVersion returns a version that npm takes. Anything but a release's tag becomes a pre-release of 0.0.0.
func semanticVersion(described string) string {
	if release := regexp.MustCompile(`^v?(\d+\.\d+\.\d+(-[a-z]+\.\d+)?)$`).FindStringSubmatch(described); release != nil {
		return release[1]
	}
	return "0.0.0-build-" + regexp.MustCompile(`[^0-9A-Za-z]`).ReplaceAllString(described, "-")
}

func write(out, version string) error {
	files, err := contents(os.DirFS("."), version)
	if err != nil {
		return err
	}
	archive, err := pack(files)
	if err != nil {
		return err
	}
	// Only one is left, so that dist/terrella-viewer-*.tgz names it.
	older, _ := fs.Glob(os.DirFS(out), "terrella-viewer-*.tgz")
	for _, name := range older {
		if err := os.Remove(filepath.Join(out, name)); err != nil {
			return err
		}
	}
	name := filepath.Join(out, "terrella-viewer-"+version+".tgz")
	if err := errors.Join(os.MkdirAll(out, 0o777), os.WriteFile(name, archive, 0o644)); err != nil {
		return err
	}
	log.Printf("wrote %s (%.1f MB)", name, float64(len(archive))/1e6)
	return nil
}

func contents(repository fs.FS, version string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, source := range map[string]string{
		"package.json": "web/library/package.json", "terrella.d.ts": "web/library/terrella.d.ts", "LICENSE": "LICENSE",
		"README.md": "docs/library.md", "links.md": "docs/links.md", "images/library.jpg": "docs/images/library.jpg",
	} {
		content, err := fs.ReadFile(repository, source)
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	files["package.json"] = []byte(strings.Replace(string(files["package.json"]), `"0.0.0"`, `"`+version+`"`, 1))
	for name, entry := range map[string]string{"terrella.js": "beside.js", "bundled.js": "bundled.js"} {
		module, err := scripts.Library(repository, entry)
		if err != nil {
			return nil, err
		}
		files[name] = []byte(module)
	}

	packed, err := fs.ReadFile(repository, "web/dist/library.wasm.gz")
	if err != nil {
		return nil, err
	}
	files["terrella.wasm.js"] = fmt.Appendf(nil, "export default '%s';\n", base64.StdEncoding.EncodeToString(packed))
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	files["terrella.wasm"], err = io.ReadAll(unpacker)
	return files, err
}

// pack gives the same bytes for the same files.
func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return packed.Bytes(), err
}
