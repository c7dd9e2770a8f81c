package recipes

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const pagePath = "../../../docs/recipes.md"

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	cluster.Must(t, err)
	return string(content)
}

func TestPageHasTheTestedCode(t *testing.T) {
	var bodies, blocks []string
	for _, match := range regexp.MustCompile(`(?ms)^func [^\n]*\{\n\t(.*?\n)^\}`).FindAllStringSubmatch(readFile(t, "code_test.go"), -1) {
		bodies = append(bodies, strings.ReplaceAll(match[1], "\n\t", "\n"))
	}
	for _, match := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, pagePath), -1) {
		blocks = append(blocks, match[1])
	}
	slices.Sort(bodies)
	slices.Sort(blocks)
	equal(t, "the page's code", bodies, blocks)
}
