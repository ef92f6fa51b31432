package gdal

import (
	"context"
	"regexp"
	"strings"

	"github.com/terrella-viewer/terrella/terrain/internal/confined"
)

// allowedDrivers read elevation from local files. Drivers that can open other datasets by name, or a URL, are left out.
const allowedDrivers = "GTiff PNG JP2OpenJPEG AAIGrid GRASSASCIIGrid AIG XYZ netCDF GMT HDF5 HDF5Image BAG GRIB " +
	"PDS PDS4 ISIS2 ISIS3 VICAR FITS HFA ENVI EHdr DTED USGSDEM SRTMHGT BT HF2 Terragen Leveller GSAG GSBG GS7BG " +
	"SAGA RST RRASTER ZMap GXF SIGDEM GPKG PNM MEM"

// offProjection matches what PROJ says of each point that lies off a projection, as a map's corners often do.
var offProjection = regexp.MustCompile(`(?i)PROJ:|projection|latitude|coordinate|transform|tolerance`)

func findPrograms(ctx context.Context, forImages bool) (*confined.Programs, error) {
	drivers := strings.Fields(allowedDrivers)
	if forImages {
		drivers = append(drivers, "JPEG", "WEBP")
	}
	return confined.Find(ctx, confined.Options{
		Names: []string{"gdalinfo", "gdal_translate", "gdalwarp", "gdaltransform", "gdalsrsinfo"}, Drivers: drivers,
		SkipVariable: "GDAL_SKIP", Dangerous: "VRT", Environment: []string{"GDAL_CACHEMAX=256"}, Harmless: offProjection, Failure: "failed",
	})
}
