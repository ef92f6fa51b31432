//go:build js && wasm

package render

import (
	"embed"
	"errors"
	"fmt"
	"strings"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/internal/workshop"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
)

//go:embed *.glsl
var shaderFiles embed.FS

// variant is what the shaders are compiled for.
type variant struct {
	preset                         terrain.Preset
	sea, grain, colorMap, overlays bool
}

func (v variant) header() string {
	header := fmt.Sprintf("#version 300 es\n#define LOOK_%s\n#define CELLS %d.0\n#define ATLAS_SLOTS %d\n#define TABLE_CHUNKS %d\n"+
		"#define HEIGHT_UNIT %d.0\n#define SKY_MAP_SIZE vec2(%d, %d)\n",
		strings.ToUpper(string(v.preset)), mesh.Cells, atlasSlots, tableChunks, workshop.HeightUnit, skyMapWidth, skyMapHeight)
	for _, option := range []struct {
		name string
		on   bool
	}{{"SEA", v.sea}, {"GRAIN", v.grain}, {"COLOR_MAP", v.colorMap}, {"OVERLAYS", v.overlays}} {
		if option.on {
			header += "#define " + option.name + "\n"
		}
	}
	for bit, name := range camera.OverlayNames() {
		header += fmt.Sprintf("#define SHOW_%s (overlays >> %d & 1) != 0\n", strings.ToUpper(name), bit)
	}
	return header
}

// programs compile in the background from compile until finish.
type programs struct {
	variant                        variant
	terrain, skyMap, sky, plainSky js.Value
	depthLine                      js.Value
	finished                       bool
}

func compile(gl *device, v variant) *programs {
	return &programs{
		variant:  v,
		terrain:  link(gl, v, []string{"grain", "terrain.vert"}, []string{"grain", "ground", "overlays", "terrain.frag"}),
		skyMap:   link(gl, v, []string{"screen.vert"}, []string{"skymap.frag"}),
		sky:      link(gl, v, []string{"screen.vert"}, []string{"lights", "sky.frag"}),
		plainSky: link(gl, v, []string{"screen.vert"}, []string{"sky.frag"}),
	}
}

func link(gl *device, v variant, vertex, fragment []string) js.Value {
	program := gl.Call("createProgram")
	if gl.Call("isContextLost").Bool() {
		return program
	}
	for kind, files := range map[int][]string{glVertexShader: vertex, glFragmentShader: fragment} {
		source := v.header()
		for _, name := range append([]string{"frame", "air"}, files...) {
			text, _ := shaderFiles.ReadFile(name + ".glsl") // a missing file fails the compile
			source += string(text)
		}
		shader := gl.Call("createShader", kind)
		gl.Call("shaderSource", shader, source)
		gl.Call("compileShader", shader)
		gl.Call("attachShader", program, shader)
		gl.Call("deleteShader", shader)
	}
	gl.Call("linkProgram", program)
	return program
}

// finish waits for the compiler.
func (p *programs) finish(gl *device) error {
	if p.finished {
		return nil
	}
	for _, program := range []js.Value{p.terrain, p.skyMap, p.sky, p.plainSky} {
		if !gl.Call("getProgramParameter", program, glLinkStatus).Truthy() {
			log := js.Global().Call("String", gl.Call("getProgramInfoLog", program)).String()
			if shaders := gl.Call("getAttachedShaders", program); shaders.Truthy() {
				for i := range shaders.Length() {
					log += gl.Call("getShaderInfoLog", shaders.Index(i)).String()
				}
			}
			return errors.New("this graphics driver cannot compile the shaders: " + log)
		}
		gl.Call("useProgram", program)
		for unit, name := range [...]string{
			unitChunks: "chunks", unitRelief: "relief", unitSkylines: "skylines",
			unitRegions: "regionNoise", unitColorMap: "colorMap", unitSkyMap: "skyMap",
		} {
			gl.Call("uniform1i", gl.Call("getUniformLocation", program, name), unit)
		}
	}
	p.depthLine, p.finished = gl.Call("getUniformLocation", p.terrain, "depthLine"), true
	return nil
}
