package band

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ParseNumber reads a number from a file's metadata, which what names.
func ParseNumber(what, text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.ToLower(strings.TrimSpace(text)), "-nan", "nan", 1), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) { // the lowest double, rounded, is out of range
		return 0, fmt.Errorf("%s is %.40q, expected a number such as 1.5", what, text)
	}
	return value, nil
}

var (
	wktEllipsoid = regexp.MustCompile(`(?:SPHEROID|ELLIPSOID)\s*\[\s*"[^"]*"\s*,\s*([0-9.eE+]+)`)
	wktMeridian  = regexp.MustCompile(`PRIMEM\s*\[\s*"[^"]*"\s*,\s*-?[0.]*[1-9]`)
	wktKeyword   = regexp.MustCompile(`([A-Z_]+)\s*\[`)
)

// SetSystem takes the system and the radius from a coordinate system in well-known text.
func (g *Georef) SetSystem(wkt string) error {
	keyword := wktKeyword.FindStringSubmatch(wkt)
	switch {
	case keyword == nil:
		return fmt.Errorf("the coordinate system %.40q is not well-known text", wkt)
	case keyword[1] == "LOCAL_CS" || keyword[1] == "ENGCRS":
		g.System = Unstated
	case strings.Contains(wkt, "PROJCS") || strings.Contains(wkt, "PROJCRS") || strings.Contains(wkt, "DERIVINGCONVERSION") ||
		wktMeridian.MatchString(wkt) || !strings.Contains(wkt, "0.01745329"):
		g.System = Projected
	default:
		g.System = Degrees
	}
	if match := wktEllipsoid.FindStringSubmatch(wkt); match != nil {
		var err error
		g.Radius, err = ParseNumber("the ellipsoid's radius", match[1])
		return err
	}
	return nil
}
