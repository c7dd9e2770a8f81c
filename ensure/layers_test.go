package ensure_test

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// layers has the internal packages from the top down. Each may import only those after it.
var layers = strings.Fields(`link stateful leftover writeloop replace remove members saved statefulset converge owner kubeio
	plan intent marks kinds fieldset tree consistency`)

func TestPackagesImportOnlyThoseBelow(t *testing.T) {
	dirs, err := os.ReadDir("internal")
	must(t, err)
	for _, dir := range dirs {
		pkg, err := build.ImportDir(filepath.Join("internal", dir.Name()), 0)
		must(t, err)
		level := slices.Index(layers, dir.Name())
		if level < 0 {
			t.Errorf("%s is in no layer", dir.Name())
		}
		for _, imported := range pkg.Imports {
			if _, name, isInternal := strings.Cut(imported, "/ensure/internal/"); isInternal && slices.Index(layers, name) <= level {
				t.Errorf("%s imports %s, which is above it", dir.Name(), name)
			}
		}
	}
}

// Any other place that deletes would go round the gate.
func TestPlacesThatDelete(t *testing.T) {
	deletes := regexp.MustCompile(`(?i)(client|writer|To\(.*\))\.(Delete|Evict)\(ctx|client\.Delete\(`)
	files, err := filepath.Glob("internal/*/*.go")
	must(t, err)
	own, err := filepath.Glob("*.go")
	must(t, err)
	files = slices.DeleteFunc(append(files, own...), func(name string) bool {
		source, err := os.ReadFile(name)
		must(t, err)
		return strings.HasSuffix(name, "_test.go") || !deletes.Match(source)
	})
	want := []string{"internal/kubeio/writer.go", "internal/remove/deletion.go", "internal/remove/orphaning.go", "internal/remove/pod.go", "internal/saved/holder.go"}
	if diff := cmp.Diff(want, files); diff != "" {
		t.Error(diff)
	}
}
