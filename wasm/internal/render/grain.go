//go:build js && wasm

package render

import (
	"math"
	"math/rand/v2"
)

const (
	grainSide   = 32
	grainTexels = grainSide * grainSide * grainSide
)

// uploadGrain makes a cube of smooth noise that repeats, with its slope in RGB and its value in A.
func uploadGrain(gl *device) {
	random := rand.New(rand.NewPCG(1, 2))
	white := make([]float32, grainTexels)
	for i := range white {
		white[i] = random.Float32() - 0.5
	}
	// Two sizes of feature, since the shader's octaves are a factor of four apart.
	field := blur(white)
	for i, broad := range blur(blur(blur(field))) {
		field[i] = field[i]*2.6 + broad*6
	}
	texels := make([][4]uint8, grainTexels)
	pack := func(v float32) uint8 { return uint8(127.5 + 127*v/float32(math.Sqrt(float64(1+v*v)))) }
	for i := range texels {
		for axis := range 3 {
			texels[i][axis] = pack((field[beside(i, axis, -1)] - field[beside(i, axis, 1)]) * 1.2)
		}
		texels[i][3] = pack(field[i] * 1.5)
	}
	gl.newTexture(unitGrain, glTexture3D, glLinear)
	stage(gl, texels)
	gl.Call("texImage3D", glTexture3D, 0, glRGBA8, grainSide, grainSide, grainSide, 0, glRGBA, glUnsignedByte, gl.bytes, 0)
}

func blur(field []float32) []float32 {
	for axis := range 3 {
		blurred := make([]float32, grainTexels)
		for i := range blurred {
			blurred[i] = (field[beside(i, axis, -1)] + 2*field[i] + field[beside(i, axis, 1)]) / 4
		}
		field = blurred
	}
	return field
}

// beside returns the texel one step along an axis, wrapping around.
func beside(i, axis, step int) int {
	const bitsPerAxis = 5
	mask := (grainSide - 1) << (bitsPerAxis * axis)
	return i&^mask | (i+step<<(bitsPerAxis*axis))&mask
}
