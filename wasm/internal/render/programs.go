//go:build js && wasm

package render

import (
	"errors"
	"slices"
	"syscall/js"

	"github.com/terrella-viewer/terrella/wasm/internal/render/depth"
	"github.com/terrella-viewer/terrella/wasm/internal/render/shaders"
)

// programs compiles each program once, in the background until it is needed.
type programs struct {
	gl      *device
	started map[shaders.Program]*program
	// looks has those in use, the latest last.
	looks []*shaders.Look
}

type program struct {
	js.Value
	gl *device
	// Once the program is finished, it has a failure or can be used.
	finished bool
	failure  error
	// depthLine is the uniform that takes a depth.Slice's Line, and slice the one that it was last set for.
	depthLine js.Value
	slice     depth.Slice
	firstPlot js.Value
}

func newPrograms(gl *device) *programs {
	return &programs{gl: gl, started: map[shaders.Program]*program{}}
}

// keptLooks is enough for two views, each with the look that it leaves.
const keptLooks = 4

// adopt returns the one pointer under which programs know a look, and deletes those of the look that was used least lately.
func (p *programs) adopt(look *shaders.Look) *shaders.Look {
	if i := slices.IndexFunc(p.looks, func(known *shaders.Look) bool { return known == look || *known == *look }); i >= 0 {
		look = p.looks[i]
		p.looks = slices.Delete(p.looks, i, i+1)
	}
	if p.looks = append(p.looks, look); len(p.looks) <= keptLooks {
		return look
	}
	for name, old := range p.started {
		if name.Look == p.looks[0] {
			p.gl.Call("deleteProgram", old.Value)
			delete(p.started, name)
		}
	}
	p.looks = slices.Delete(p.looks, 0, 1)
	return look
}

func (p *programs) start(names ...shaders.Program) {
	for _, name := range names {
		if p.started[name] == nil {
			p.started[name] = link(p.gl, name)
		}
	}
}

// await waits for the compiler.
func (p *programs) await(name shaders.Program) (*program, error) {
	p.start(name)
	wanted := p.started[name]
	return wanted, wanted.finish()
}

// readyOr returns a program that only saves time if it can be had without waiting, and else the usual one.
func (p *programs) readyOr(name shaders.Program, usual *program) *program {
	spare := p.started[name]
	if spare == nil {
		return usual
	}
	if !spare.finished && p.gl.compilesAside && !p.gl.Call("getProgramParameter", spare.Value, glCompletionStatus).Truthy() {
		return usual
	}
	if err := spare.finish(); err != nil {
		return usual
	}
	return spare
}

func link(gl *device, name shaders.Program) *program {
	p := &program{Value: gl.Call("createProgram"), gl: gl}
	attach := func(kind int, source string) {
		// A lost context may give no shader, and passing none on would throw.
		if shader := gl.Call("createShader", kind); shader.Truthy() {
			gl.Call("shaderSource", shader, source)
			gl.Call("compileShader", shader)
			gl.Call("attachShader", p.Value, shader)
			gl.Call("deleteShader", shader)
		}
	}
	if !p.Truthy() {
		p.finished, p.failure = true, errors.New("the graphics context is lost")
		return p
	}
	vertex, fragment := name.Sources()
	attach(glVertexShader, vertex)
	attach(glFragmentShader, fragment)
	gl.Call("linkProgram", p.Value)
	return p
}

func (p *program) finish() error {
	if p.finished {
		return p.failure
	}
	gl := p.gl
	p.finished = true
	if !gl.Call("getProgramParameter", p.Value, glLinkStatus).Truthy() {
		p.failure = errors.New("this graphics driver cannot compile the shaders: " + p.log())
		return p.failure
	}
	gl.useProgram(p.Value)
	for unit, name := range [...]string{
		unitChunks: "chunks", unitRelief: "relief", unitSkylines: "skylines",
		unitRegions: "regionNoise", unitColorMap: "colorMap", unitSkyMap: "skyMap", unitImages: "images", unitDrape: "drape",
		unitSheets: "sheets", unitHorizons: "horizons", unitGrain: "grainNoise", unitPlots: "plots", unitPlotGround: "plotGround",
		unitPlanted: "planted", unitPlantShadows: "plantShadows",
	} {
		gl.Call("uniform1i", gl.Call("getUniformLocation", p.Value, name), unit)
	}
	p.depthLine, p.firstPlot = gl.Call("getUniformLocation", p.Value, "depthLine"), gl.Call("getUniformLocation", p.Value, "firstPlot")
	return nil
}

func (p *program) log() string {
	log := js.Global().Call("String", p.gl.Call("getProgramInfoLog", p.Value)).String()
	if attached := p.gl.Call("getAttachedShaders", p.Value); attached.Truthy() {
		for i := range attached.Length() {
			log += p.gl.Call("getShaderInfoLog", attached.Index(i)).String()
		}
	}
	return log
}

// useIn makes the program current, for drawing in a slice.
func (p *program) useIn(slice *depth.Slice) {
	p.gl.useProgram(p.Value)
	if *slice != p.slice {
		p.slice = *slice
		scale, offset := slice.Line()
		p.gl.Call("uniform2f", p.depthLine, scale, offset)
	}
}
