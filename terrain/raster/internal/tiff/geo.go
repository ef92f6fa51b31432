package tiff

import (
	"encoding/xml"
	"fmt"
	"math"
	"slices"

	"github.com/terrella-viewer/terrella/terrain/raster/internal/band"
)

const (
	tagPixelScale     = 33550
	tagTiePoints      = 33922
	tagTransformation = 34264
	tagGeoKeys        = 34735
	tagGeoDoubles     = 34736
	tagGDALMetadata   = 42112
	tagGDALNoData     = 42113

	keyModelType        = 1024
	keyRasterType       = 1025
	keyGeographicType   = 2048
	keyPrimeMeridian    = 2051
	keyAngularUnits     = 2054
	keySemiMajorAxis    = 2057
	keyMeridianLon      = 2061
	keyProjectedType    = 3072
	keyProjection       = 3075
	keyLinearUnits      = 3076
	keyStandardParallel = 3078
	keyOriginLon        = 3080
	keyOriginLat        = 3081
	keyFalseEasting     = 3082
	keyFalseNorthing    = 3083
	keyCenterLon        = 3088
	keyCenterLat        = 3089
	keyVerticalType     = 4096
	keyVerticalUnits    = 4099

	modelProjected  = 1
	modelGeographic = 2
	pixelIsPoint    = 2
	equirectangular = 17
	userDefined     = 32767

	epsgGreenwich = 8901
	epsgMetre     = 9001
	epsgFoot      = 9002
	epsgUSFoot    = 9003
	epsgDegree    = 9102
	epsgDegreeAny = 9122
	// wgs84Radius stands for every EPSG system, as they are all of the Earth.
	wgs84Radius = 6378137
)

// describe reads the place and the meaning of the samples.
func describe(d *directory, b *band.Band) error {
	keys := geoKeys(d)
	readTransform(d, &b.Georef)
	if b.Georef.Known && keys[keyRasterType] == pixelIsPoint {
		b.Georef.X -= b.Georef.StepX / 2
		b.Georef.Y -= b.Georef.StepY / 2
	}
	readSystem(keys, &b.Georef)
	// The vertical systems are NAVD88 and NGVD29, in survey and international feet.
	switch units, system := keys[keyVerticalUnits], keys[keyVerticalType]; {
	case units == epsgFoot || system == 8228:
		b.Unit = "ft"
	case units == epsgUSFoot || system == 6360 || system == 5702:
		b.Unit = "us survey foot"
	}
	if text := d.text(tagGDALNoData); text != "" {
		value, err := band.ParseNumber("its nodata value", text)
		if err != nil {
			return err
		}
		b.NoData = &value
	}
	if text := d.text(tagGDALMetadata); text != "" {
		return readMetadata(text, b)
	}
	return d.err
}

// geoKeys returns the keys that hold a number.
func geoKeys(d *directory) map[int]float64 {
	keys := map[int]float64{}
	shorts, doubles := d.uints(tagGeoKeys), d.floats(tagGeoDoubles)
	for i := 4; i+4 <= len(shorts); i += 4 {
		switch key, location, value := int(shorts[i]), shorts[i+1], shorts[i+3]; {
		case location == 0:
			keys[key] = float64(value)
		case location == tagGeoDoubles && value < uint64(len(doubles)):
			keys[key] = doubles[value]
		}
	}
	return keys
}

func readTransform(d *directory, g *band.Georef) {
	scale, ties, matrix := d.floats(tagPixelScale), d.floats(tagTiePoints), d.floats(tagTransformation)
	switch {
	case len(scale) >= 2 && len(ties) >= 6 && scale[0] != 0:
		g.SetTransform([6]float64{ties[3] - ties[0]*scale[0], scale[0], 0, ties[4] + ties[1]*scale[1], 0, -scale[1]})
	case len(matrix) == 16:
		g.SetTransform([6]float64{matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]})
	case len(ties) > 6: // control points
		g.Known, g.Rotated = true, true
	}
}

func readSystem(keys map[int]float64, g *band.Georef) {
	oneOf := func(key int, values ...float64) bool { return slices.Contains(values, keys[key]) }
	g.Radius = keys[keySemiMajorAxis]
	if g.Radius == 0 && (!oneOf(keyGeographicType, 0, userDefined) || !oneOf(keyProjectedType, 0, userDefined)) {
		g.Radius = wgs84Radius
	}
	// EPSG 4801 to 4904 count longitudes from other meridians than Greenwich.
	plainAngles := oneOf(keyAngularUnits, 0, epsgDegree, epsgDegreeAny) && oneOf(keyPrimeMeridian, 0, epsgGreenwich, userDefined) &&
		keys[keyMeridianLon] == 0 && (keys[keyGeographicType] < 4801 || keys[keyGeographicType] > 4904)
	model := keys[keyModelType]
	switch {
	case model == modelGeographic && plainAngles:
		g.System = band.Degrees
	case keys[keyProjection] == equirectangular && plainAngles && oneOf(keyLinearUnits, 0, epsgMetre) && g.Radius > 0:
		// Space agencies publish in this projection, which is degrees under another name.
		perMetreNorth := 180 / math.Pi / g.Radius
		perMetreEast := perMetreNorth / math.Cos(keys[keyStandardParallel]*math.Pi/180)
		g.X = (g.X-keys[keyFalseEasting])*perMetreEast + either(keys, keyCenterLon, keyOriginLon)
		g.Y = (g.Y-keys[keyFalseNorthing])*perMetreNorth + either(keys, keyCenterLat, keyOriginLat)
		g.System, g.StepX, g.StepY = band.Degrees, g.StepX*perMetreEast, g.StepY*perMetreNorth
	case model == modelProjected || model == modelGeographic || keys[keyProjectedType] != 0 || keys[keyProjection] != 0:
		g.System = band.Projected
	}
}

func either(keys map[int]float64, first, second int) float64 {
	if value, found := keys[first]; found {
		return value
	}
	return keys[second]
}

func readMetadata(text string, b *band.Band) (err error) {
	var metadata struct {
		Items []struct {
			Role   string `xml:"role,attr"`
			Sample int    `xml:"sample,attr"`
			Value  string `xml:",chardata"`
		} `xml:"Item"`
	}
	if err := xml.Unmarshal([]byte(text), &metadata); err != nil {
		return fmt.Errorf("its GDAL metadata, which may hold a scale and an offset: %w", err)
	}
	for _, item := range metadata.Items {
		switch {
		case item.Sample != 0:
		case item.Role == "scale":
			b.Scale, err = band.ParseNumber("its scale", item.Value)
		case item.Role == "offset":
			b.Offset, err = band.ParseNumber("its offset", item.Value)
		case item.Role == "unittype":
			b.Unit = item.Value
		}
		if err != nil {
			return err
		}
	}
	return nil
}
