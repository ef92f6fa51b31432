package terrella

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestEveryFormatHasAMagicNumberOfItsOwn(t *testing.T) {
	magic, owners := regexp.MustCompile(`Magic: *"(\w+)"`), map[string]string{}
	err := fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, path)
		for _, match := range magic.FindAllStringSubmatch(string(source), -1) {
			if owner := owners[match[1]]; owner != "" {
				t.Errorf("%s and %s both use %s", owner, path, match[1])
			}
			owners[match[1]] = path
		}
		return err
	})
	if err != nil || owners["TRT"] == "" {
		t.Errorf("found %v: %v", owners, err)
	}
}
