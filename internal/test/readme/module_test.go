package readme

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const root = "../../.."

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

func goBlocksOf(t *testing.T, page string) (blocks [][]byte) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, page))
	cluster.Must(t, err)
	for _, match := range goBlock.FindAllSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// newModule makes a module of these files outside the checkout, which takes the library from the checkout.
func newModule(t *testing.T, files map[string][]byte) (dir string) {
	t.Helper()
	dir = t.TempDir()
	library, err := filepath.Abs(root)
	cluster.Must(t, err)
	files["go.sum"], err = os.ReadFile(filepath.Join(root, "go.sum")) // which spares the checksum database
	cluster.Must(t, err)
	for name, content := range files {
		path := filepath.Join(dir, name)
		cluster.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		cluster.Must(t, os.WriteFile(path, content, 0o644))
	}
	runGo(t, dir, "mod", "init", "example.com/shop")
	runGo(t, dir, "mod", "edit", "-require", "github.com/workloadkit/workloadkit@v0.0.0", "-replace", "github.com/workloadkit/workloadkit="+library)
	runGo(t, dir, "mod", "tidy")
	return dir
}

func runGo(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return output
}
