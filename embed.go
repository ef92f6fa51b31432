// Package terrella holds the files of the browser viewer. make build compiles those under web/dist first.
package terrella

import (
	"embed"
	"io/fs"
)

//go:embed index.html web/*.js web/*.css all:web/dist
var viewer embed.FS

// Viewer returns the files for server.Options.Viewer.
func Viewer() fs.FS { return viewer }
