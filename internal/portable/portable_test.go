package portable

import (
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSincosAgreesWithPackageMath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		degrees := rapid.Float64Range(-720, 720).Draw(t, "degrees")
		sin, cos := Sincos(degrees)
		if wantSin, wantCos := math.Sincos(degrees * math.Pi / 180); math.Hypot(sin-wantSin, cos-wantCos) > 4e-15 {
			t.Fatalf("got %v, %v; want %v, %v", sin, cos, wantSin, wantCos)
		}
	})
}

// arm64 fuses where amd64 and WebAssembly do not, so its assembly shows every place where the bits could differ.
func TestSelectionAndTheGeneratorHaveNoFusedMultiplyAdd(t *testing.T) {
	compile := exec.Command("go", "build", "-gcflags=-S", ".", "../../lod", "../../terrain", "../../terrain/healpix", "../../terrain/generator")
	compile.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	assembly, err := compile.CombinedOutput()
	if err != nil || !strings.Contains(string(assembly), "FMULD") {
		t.Fatalf("%v\n%.2000s", err, assembly)
	}
	// These pick, morph, or judge when to traverse. None decides what a resting view draws.
	exempt := regexp.MustCompile(`lod\.(\(\*ray\)|\(\*Frame\)\.Ray|\(\*Engine\)\.(Pick|Reach|trackMotion|movedEnough|moveRings|morph|describe|hangSkirts|gapToFiner|gapToCoarser))|healpix\.PointFromVector`)
	fused := regexp.MustCompile(`\(([^)]*)\)\s+FN?M(ADD|SUB)[DS]`)
	var function string
	for line := range strings.Lines(string(assembly)) {
		if name, _, ok := strings.Cut(line, " STEXT"); ok {
			function = name
		}
		if match := fused.FindStringSubmatch(line); match != nil && !exempt.MatchString(function) {
			t.Errorf("%s, in %s: wrap the product in float64()", match[1], function)
		}
	}
}
