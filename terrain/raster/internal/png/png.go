// Package png presents a PNG image as a band. It knows nothing of planets.
package png

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"

	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

const (
	// maxBytes bounds a decoded image, which is held whole: rows of a PNG cannot be read in any order.
	maxBytes = 1 << 30
	// maxExpansion bounds the pixels that one compressed byte can stand for, at a bit each.
	maxExpansion = 1032 * 8
)

// Matches reports whether a file's first bytes are those of a PNG.
func Matches(head []byte) bool { return bytes.HasPrefix(head, []byte("\x89PNG")) }

// Open decodes a whole image.
func Open(file *io.SectionReader) (*band.Band, error) {
	config, err := png.DecodeConfig(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return nil, band.Damaged(err)
	}
	if err := band.CheckSize(int64(config.Width), int64(config.Height)); err != nil {
		return nil, err
	}
	b := &band.Band{Width: config.Width, Height: config.Height, BlockWidth: config.Width, BlockHeight: band.RowsPerBlock(config.Width)}
	pixels, pixelBytes := int64(b.Width)*int64(b.Height), int64(4)
	b.Kind, b.Bits = band.Color, 8
	switch config.ColorModel {
	case color.GrayModel:
		b.Kind, pixelBytes = band.Unsigned, 1
	case color.Gray16Model:
		b.Kind, b.Bits, pixelBytes = band.Unsigned, 16, 2
	case color.RGBA64Model, color.NRGBA64Model:
		b.Kind, b.Bits, pixelBytes = band.Unsigned, 16, 8
	}
	switch {
	case pixels*pixelBytes > maxBytes:
		return nil, fmt.Errorf("%d x %d pixels take over the limit of %d bytes for a PNG: save it as a GeoTIFF or as RAW", b.Width, b.Height, maxBytes)
	case pixels > file.Size()*maxExpansion:
		return nil, fmt.Errorf("%d bytes cannot hold %d x %d pixels: %w", file.Size(), b.Width, b.Height, band.ErrTruncated)
	}
	picture, err := png.Decode(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return nil, band.Damaged(err)
	}
	b.Block = func(_, row int) ([]float32, error) { return samples(b, picture, row) }
	return b, nil
}

func samples(b *band.Band, picture image.Image, row int) ([]float32, error) {
	top, out := row*b.BlockHeight, make([]float32, b.RowsIn(row)*b.Width)
	switch picture := picture.(type) {
	case *image.Gray:
		band.Convert(out, picture.Pix[top*picture.Stride:], band.Unsigned, 8, false)
		return out, nil
	case *image.Gray16:
		band.Convert(out, bytes.Clone(picture.Pix[top*picture.Stride:][:2*len(out)]), band.Unsigned, 16, true)
		return out, nil
	}
	for i := range out {
		switch red, green, blue, visible := channels(picture.At(i%b.Width, top+i/b.Width)); {
		case !visible:
			out[i] = band.Void()
		case b.Kind == band.Color:
			out[i] = float32(red<<16 | green<<8 | blue)
		case red != green || red != blue:
			return nil, band.ErrColorPicture
		default:
			out[i] = float32(red)
		}
	}
	return out, nil
}

// channels returns a pixel as stored. Color.RGBA would multiply it by its opacity.
func channels(pixel color.Color) (red, green, blue int, visible bool) {
	switch c := pixel.(type) {
	case color.RGBA:
		return int(c.R), int(c.G), int(c.B), c.A != 0
	case color.NRGBA:
		return int(c.R), int(c.G), int(c.B), c.A != 0
	case color.RGBA64:
		return int(c.R), int(c.G), int(c.B), c.A != 0
	case color.NRGBA64:
		return int(c.R), int(c.G), int(c.B), c.A != 0
	}
	return 0, 0, 0, false
}
