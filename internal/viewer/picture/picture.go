// Package picture describes a frame to whatever draws it. It knows no GPU.
package picture

import (
	"github.com/terrella-viewer/terrella/internal/viewer/camera"
	"github.com/terrella-viewer/terrella/internal/viewer/settings"
	"github.com/terrella-viewer/terrella/internal/viewer/survey"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
)

// Scene is one view in a frame.
type Scene struct {
	Engine *lod.Engine
	// Planet and Frame are those that the engine shows.
	Planet *terrain.Manifest
	Frame  *lod.Frame
	// Altitude is the camera's own. The Frame's eye is higher while coarse ground would hide it.
	Altitude float64
	// Left and Width are the part of the canvas to fill, in device pixels.
	Left, Width int
	// Sun is the local solar time in hours.
	Sun float64
	// Exaggeration is the factor by which Planet's radius was shrunk.
	Exaggeration float64
	Overlays     camera.Overlays
	Scales       survey.Scales
	// Other is the view whose heights the Difference overlay subtracts, or nil.
	Other *lod.Engine
}

// Canvas is what the views of a frame have in common.
type Canvas struct {
	// Width and Height are in device pixels. They may change from frame to frame.
	Width, Height int
	// FullHeight is the usual Height while that is lowered for speed, or else zero. Far relief is shaded by the size
	// of a pixel, and would change with it.
	FullHeight int
	// CSSHeight is the height in CSS pixels that the picture is made for.
	CSSHeight float64
	Quality   settings.Level
	// Clock counts the seconds in which clouds and water have moved.
	Clock float64
	// Holes clears to magenta and leaves out the sky.
	Holes bool
	// Albedo draws the ground's own colour. Images and Features say that some view has such layers.
	Albedo, Images, Features bool
}

// Cost is what the last frame drew.
type Cost struct{ Triangles, Calls int }
