package assets

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/terrella-viewer/terrella/internal/build/scripts"
)

// library is the viewer for other people's pages: its module, and a bare page that mounts it.
type library struct {
	module, page *File
	// script stands in that page.
	script string
}

func (v *Viewer) readLibrary(files fs.FS, programPath string) error {
	module, moduleErr := scripts.Library(files, "served.js")
	script, scriptErr := scripts.Library(files, "page.js")
	script = strings.ReplaceAll(script, "__LIBRARY__", programPath)
	page, pageErr := fs.ReadFile(files, "web/library/page.html")
	v.library = library{
		module: v.textFile("text/javascript", strings.ReplaceAll(module, "__LIBRARY__", programPath)),
		page:   v.textFile("text/html", strings.ReplaceAll(string(page), "__SCRIPT__", script)),
		script: script,
	}
	return errors.Join(moduleErr, scriptErr, pageErr)
}

// RouteLibrary adds the routes under /embed/. policyFor returns the content security policy of a page with a script.
func (v *Viewer) RouteLibrary(mux *http.ServeMux, policyFor func(script string) string) {
	policy := policyFor(v.library.script) + "; worker-src blob:"
	servePage := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		v.library.page.Serve(w, r, "no-cache")
	}
	mux.HandleFunc("GET /embed/{$}", servePage)
	mux.HandleFunc("GET /embed/index.html", servePage)
	mux.HandleFunc("GET /embed/terrella.js", func(w http.ResponseWriter, r *http.Request) { v.library.module.Serve(w, r, "no-cache") })
	mux.HandleFunc("GET /embed", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", strings.TrimSuffix("embed/?"+r.URL.RawQuery, "?")) // relative, so that a prefix stays
		w.WriteHeader(http.StatusFound)
	})
}

func (l *library) export(write func(path string, content []byte) error) error {
	if err := l.module.export(write, "embed/terrella.js"); err != nil {
		return err
	}
	return l.page.export(write, "embed/index.html")
}
