package readme

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// The tutorial's reader has kubebuilder make the rest of the project. Here that is testdata/scaffold.
func scaffold(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/scaffold/" + name)
	cluster.Must(t, err)
	return content
}

func tutorialFiles(t *testing.T) map[string][]byte {
	t.Helper()
	blocks := goBlocksOf(t, "docs/tutorial.md")
	if len(blocks) != 4 {
		t.Fatalf("the tutorial has %d blocks of Go, want the types, the objects, the controller and its test", len(blocks))
	}
	return map[string][]byte{
		"api/v1/app_types.go":                        slices.Concat(scaffold(t, "types.go.txt"), blocks[0]),
		"internal/controller/objects.go":             blocks[1],
		"internal/controller/app_controller.go":      blocks[2],
		"internal/controller/app_controller_test.go": blocks[3],
		"internal/controller/main_test.go":           scaffold(t, "main.go.txt"),
	}
}

func TestTutorialPassesItsOwnTest(t *testing.T) {
	output := runGo(t, newModule(t, tutorialFiles(t)), "test", "-v", "./internal/controller")
	if !bytes.Contains(output, []byte("--- PASS: TestEditOfARunningApp/")) {
		t.Errorf("the tutorial's table has not run:\n%s", output)
	}
}
