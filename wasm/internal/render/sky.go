//go:build js && wasm

package render

import (
	"math"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// sky is the pass that fills what the others have left.
type sky struct {
	gl       *device
	programs *programs
	// clouds is nil unless they are seen from above.
	program, clouds *program
	// The map holds the sky's colours. planet, altitude and sunHeight are what they were worked out for.
	texture, framebuffer js.Value
	planet               *terrain.Manifest
	altitude, sunHeight  float64
}

func newSky(gl *device, programs *programs) *sky {
	s := &sky{gl: gl, programs: programs, texture: gl.newTexture(unitSkyMap, glTexture2D, glLinear), framebuffer: gl.Call("createFramebuffer")}
	gl.Call("texStorage2D", glTexture2D, 1, glRGBA8, shaders.SkyMapWidth, shaders.SkyMapHeight)
	gl.drawTo(s.framebuffer)
	gl.Call("framebufferTexture2D", glDrawFramebuffer, glColorAttachment0, glTexture2D, s.texture, 0)
	return s
}

func (s *sky) prepare(f *frame) error {
	if f.holes {
		return nil
	}
	if err := s.updateMap(f); err != nil {
		return err
	}
	look, above := f.look, isAboveClouds(f.look, f.Engine, f.Altitude)
	if above {
		look = look.Clear()
	}
	whole, err := s.programs.await(look.For(shaders.Sky))
	s.program = whole
	if s.isPlain(f) {
		s.program = s.programs.readyOr(look.For(shaders.PlainSky), whole)
	}
	s.clouds = nil
	if err == nil && above {
		s.clouds, err = s.programs.await(f.look.For(shaders.Clouds))
	}
	return err
}

func isAboveClouds(look shaders.Program, engine *lod.Engine, altitude float64) bool {
	planet, _ := engine.Shown()
	return look.HasClouds() && altitude-meshing.Datum(planet) > engine.Look().Clouds.Level()*airScale(planet)
}

// startSky compiles what draws the sky from one side of the clouds.
func (p *programs) startSky(look shaders.Program, aboveClouds bool) {
	if aboveClouds {
		p.start(look.For(shaders.SkyMap), look.Clear().For(shaders.Sky), look.For(shaders.Clouds))
	} else {
		p.start(look.For(shaders.SkyMap), look.For(shaders.Sky))
	}
}

// updateMap leaves it as it is while the change is too small to see.
func (s *sky) updateMap(f *frame) error {
	vertical := f.Frame.Vertical
	altitude, sunHeight := f.Frame.Eye.Len()-f.Planet.Radius, sunDirection(vertical, f.Sun).Dot(vertical)
	if s.planet == f.Planet && math.Abs(altitude-s.altitude) < 0.5 && math.Abs(sunHeight-s.sunHeight) < 1e-4 {
		return nil
	}
	colors, err := s.programs.await(f.look.For(shaders.SkyMap))
	if err != nil {
		return err
	}
	s.planet, s.altitude, s.sunHeight = f.Planet, altitude, sunHeight
	s.gl.drawTo(s.framebuffer)
	s.gl.setViewport(0, shaders.SkyMapWidth, shaders.SkyMapHeight)
	s.gl.fill(colors)
	return nil
}

// airScale is that of air.glsl.
func airScale(planet *terrain.Manifest) float64 { return min(planet.Radius/1.5e6, 1) }

// isPlain reports whether neither the stars nor the sun can show.
func (s *sky) isPlain(f *frame) bool {
	const glowAngle = 0.26
	blue := f.look.Look.DenseAir && s.sunHeight > 0.4 &&
		s.altitude-meshing.Datum(f.Planet) < 10000*airScale(f.Planet)
	fromSun := math.Acos(sunDirection(f.Frame.Vertical, f.Sun).Dot(f.Frame.Forward))
	return blue && fromSun > math.Atan(math.Hypot(f.Frame.TanX, f.Frame.TanY))+glowAngle
}

// draw puts the sky on the far plane of the farthest slice, and then the clouds over all.
func (s *sky) draw(f *frame, slice int) {
	if f.holes || slice < len(f.slices)-1 {
		return
	}
	s.gl.bindTexture(unitSkyMap, glTexture2D, s.texture)
	s.gl.fill(s.program)
	if s.clouds != nil {
		s.gl.setDepthRange(0, 1)
		s.gl.Call("enable", glBlend)
		s.gl.fill(s.clouds)
		s.gl.Call("disable", glBlend)
	}
}

func (s *sky) delete() {
	s.gl.Call("deleteFramebuffer", s.framebuffer)
	s.gl.Call("deleteTexture", s.texture)
}
