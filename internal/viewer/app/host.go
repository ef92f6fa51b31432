package app

import (
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/client"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/internal/viewer/picture"
	"github.com/terrella-viewer/terrella/internal/viewer/remember"
	"github.com/terrella-viewer/terrella/lod"
)

// Options are what a host lends to a Viewer.
type Options struct {
	Loop
	Shelf Shelf
	// NewNetwork and OpenStorage are given a function to call after each of their results. announce takes what other
	// viewers have written and deleted.
	NewNetwork  func(wake func()) Network
	OpenStorage func(wake func(), announce func(written, deleted []string)) Storage
	// StartWorker may be nil. It calls replied after each reply of the worker, and lost when there is none after all.
	StartWorker func(dispatcher *meshing.Dispatcher, replied, lost func()) (stop func())
	Console     func(message string)
	// Build and StaticPage are those of client.Options.
	Build      string
	StaticPage bool
}

// Loop runs one thing at a time.
type Loop interface {
	// Now is a steady clock that starts above zero.
	Now() time.Duration
	NewAlarm(action func()) Alarm
	NewRefresh(action func()) Refresh
}

// Alarm runs its action as a task, once however often it was set.
type Alarm interface {
	Soon()
	Within(delay time.Duration)
	// Stop is final.
	Stop()
}

// Refresh runs its action before the screen's next refresh, once however often that was requested.
type Refresh interface {
	Request()
	Requested() bool
	// Stop is final.
	Stop()
}

// Shelf keeps short texts between visits, and shares them with other viewers. It may forget anything.
type Shelf interface {
	Get(key string) string
	Set(key, value string)
}

// Network reaches the server.
type Network interface {
	client.Network
	// BypassCache turns the host's own HTTP cache off or on.
	BypassCache(bypass bool)
	// Close ends the requests that are under way, and calls nobody back.
	Close()
}

// Storage keeps remembered ground.
type Storage interface {
	remember.Storage
	// Collect hands over one result, and reports false when there is none.
	Collect() bool
	Close()
}

// Screen draws.
type Screen interface {
	// NewChunks drops all chunks and makes room for a number of them. Only loose ones can show the Wireframe overlay.
	NewChunks(dispatcher *meshing.Dispatcher, slots int, loose bool) Chunks
	// NewImages drops all images, and makes room for as many of a number as the device allows. It calls wake after each
	// one that it has decoded.
	NewImages(slots int, wake func()) Images
	// NewSheets drops all sheets of features, and makes room for a number of rows.
	NewSheets(rows int) Sheets
	// Prepare starts on the shaders for what an engine shows, and CompileSpareShaders on those that make later frames quicker.
	Prepare(canvas picture.Canvas, engine *lod.Engine, altitude float64, overlays camera.Overlays)
	CompileSpareShaders()
	// SetColorMap paints the ground with an image file, in place of any that is still being decoded. With nil, or when
	// it cannot be read, the ground has its preset's colours. done is not called for one that was replaced.
	SetColorMap(image []byte, done func(read bool))
	// Draw draws a frame. An error is final.
	Draw(canvas picture.Canvas, scenes []picture.Scene) (picture.Cost, error)
}

// Chunks keeps built chunks for a Screen.
type Chunks interface {
	lod.Builder
	// Bytes is the memory that is allocated, and UploadedBytes all that was ever sent there.
	Bytes() int
	UploadedBytes() int
}

// Images keeps decoded image tiles for a Screen, until its next NewChunks or NewImages.
type Images interface {
	lod.ImageStore
	Slots() int
	// Bytes is the memory that is allocated.
	Bytes() int
}

// Sheets keeps sheets of features for a Screen, until its next NewChunks or NewSheets.
type Sheets interface {
	lod.SheetStore
	// Bytes is the memory that is allocated.
	Bytes() int
}

// Devices are what the player steers with.
type Devices interface {
	// Read calls step with what the player did since the last frame. It reports false, and calls nothing, when it cannot
	// tell yet.
	Read(step func(Input)) bool
}
