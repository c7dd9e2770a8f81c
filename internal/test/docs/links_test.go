package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

const root = "../../.."

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("``.*?``|`[^`\n]*`")
	link       = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	heading    = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInSlug  = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page []byte) map[string]bool {
	anchors := map[string]bool{}
	for _, match := range heading.FindAllSubmatch(fencedCode.ReplaceAll(page, nil), -1) {
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(string(match[1])), ""), " ", "-")
		anchor := slug
		for repeat := 1; anchors[anchor]; repeat++ {
			anchor = fmt.Sprintf("%s-%d", slug, repeat)
		}
		anchors[anchor] = true
	}
	return anchors
}

func leadsSomewhere(files fs.FS, from, target string) bool {
	if strings.Contains(target, ":") { // a URL
		return true
	}
	file, anchor, hasAnchor := strings.Cut(target, "#")
	to := from
	if file != "" {
		to = path.Join(path.Dir(from), file)
	}
	if !hasAnchor {
		_, err := fs.Stat(files, to)
		return err == nil
	}
	page, err := fs.ReadFile(files, to)
	return err == nil && anchorsOf(page)[anchor]
}

func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	t.Helper()
	pages := 0
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		pages++
		page, err := fs.ReadFile(files, name)
		prose := inlineCode.ReplaceAll(fencedCode.ReplaceAll(page, nil), nil)
		for _, match := range link.FindAllStringSubmatch(string(prose), -1) {
			target := match[1] + match[2]
			if !leadsSomewhere(files, name, target) {
				broken = append(broken, name+": "+target)
			}
		}
		return err
	})
	if err != nil || pages == 0 {
		t.Fatalf("read %d pages: %v", pages, err)
	}
	return broken
}

func TestNoLinkIsBroken(t *testing.T) {
	for _, broken := range brokenLinks(t, os.DirFS(root)) {
		t.Errorf("%s leads nowhere", broken)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte("# Why `Keep`?\n## Twice\n## Twice\n```sh\n# comment\nf[0](x)\n```\n`g[0](x)` [up](../README.md) [self](#twice-1)")},
		"README.md": {Data: []byte("[a](docs/a.md#why-keep) [dir](docs) [file](docs/b.md) [`code`](docs/a.md#comment) [here](#twice)\n\n[named]: c.md")},
	}
	want := []string{"README.md: docs/b.md", "README.md: docs/a.md#comment", "README.md: #twice", "README.md: c.md"}
	if diff := cmp.Diff(want, brokenLinks(t, files)); diff != "" {
		t.Error(diff)
	}
}
