package nativehost

import (
	"github.com/terrella-viewer/terrella/internal/features/sheet"
	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

// Screen is an app.Screen that builds no meshes and draws nothing. Its zero value is ready.
type Screen struct {
	// Canvas is that of the last frame.
	Canvas picture.Canvas
}

// NewChunks implements app.Screen.
func (*Screen) NewChunks(*meshing.Dispatcher, int, bool) app.Chunks { return noChunks{} }

// NewImages implements app.Screen.
func (*Screen) NewImages(slots int, _ func()) app.Images { return noImages(slots) }

// NewSheets implements app.Screen.
func (*Screen) NewSheets(int) app.Sheets { return noSheets{} }

// Prepare implements app.Screen.
func (*Screen) Prepare(picture.Canvas, *lod.Engine, float64, camera.Overlays) {}

// CompileSpareShaders implements app.Screen.
func (*Screen) CompileSpareShaders() {}

// SetColorMap implements app.Screen.
func (*Screen) SetColorMap(image []byte, done func(read bool)) { done(len(image) > 0) }

// Draw implements app.Screen.
func (s *Screen) Draw(canvas picture.Canvas, _ []picture.Scene) (picture.Cost, error) {
	s.Canvas = canvas
	return picture.Cost{}, nil
}

// noImages is a number of slots, into which nothing is decoded.
type noImages int

func (noImages) Load(_ int, _ terrain.ImageTile, done func(bool)) { done(true) }
func (n noImages) Slots() int                                     { return int(n) }
func (noImages) Bytes() int                                       { return 0 }

type noSheets struct{}

func (noSheets) Put(int, []sheet.Texel) {}
func (noSheets) Bytes() int             { return 0 }

type noChunks struct{}

func (noChunks) Build(lod.Job)      {}
func (noChunks) Release(int)        {}
func (noChunks) Bytes() int         { return 0 }
func (noChunks) UploadedBytes() int { return 0 }
