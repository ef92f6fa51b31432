package gdal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// translateColors rewrites all bands of an image, with its mask.
func (j *job) translateColors(ctx context.Context, d *dataset) (note string, err error) {
	flags := append(outputFlags(), "--config", "GDAL_TIFF_INTERNAL_MASK", "YES")
	if wkt := d.CoordinateSystem.WKT; wkt != "" {
		flags = append(flags, "-a_srs", wkt)
	}
	_, err = j.programs.Output(ctx, "", "gdal_translate", append(flags, d.Path, j.output())...)
	return "was read by GDAL, as " + d.Driver, err
}

// warpColors resamples the requested pixels. They are plain RGBA by now, whatever palette, nodata or mask the file has.
func (j *job) warpColors(ctx context.Context, flags []string) error {
	grid, input := j.request.Grid, filepath.Join(j.dir, "pixels.bip")
	if err := describeGrid(input, grid, "nbits 8\nnbands 4\nlayout bip\n"); err != nil {
		return err
	}
	file, err := os.Create(input)
	if err != nil {
		return err
	}
	err = j.request.ColorRows(func(row []byte) error {
		_, err := file.Write(row)
		return err
	})
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("writing its pixels for GDAL: %w", err)
	}
	own := []string{"-srcalpha", "-dstalpha", "-co", "PHOTOMETRIC=RGB", "-co", "ALPHA=YES", input, j.output()}
	_, err = j.programs.Output(ctx, "", "gdalwarp", slices.Concat(flags, own)...)
	return errors.Join(err, os.Remove(input))
}
