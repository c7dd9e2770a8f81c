package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An Answer is what a dry run has shown about one live field.
type Answer struct {
	path    tree.Path
	finding finding
}

type finding uint8

const (
	notAsked finding = iota
	no               // or the server could not tell
	yes
)

func (f finding) isKnown() bool { return f != notAsked }

func newAnswer(path tree.Path, isSo bool) Answer {
	if isSo {
		return Answer{path, yes}
	}
	return Answer{path, no}
}

// askable returns the paths of the nodes. It leaves out the second of two items with one key, which no answer could name.
func (l *liveObject) askable(nodes nodeSet) map[*tree.Node]tree.Path {
	if len(nodes) == 0 {
		return nil
	}
	paths := map[*tree.Node]tree.Path{}
	var visit func(n *tree.Node, path tree.Path)
	visit = func(n *tree.Node, path tree.Path) {
		if nodes[n] && path.First(l.root) == n {
			paths[n] = path
		}
		for index, child := range n.Children {
			visit(child, append(slices.Clip(path), tree.StepTo(n, index)))
		}
	}
	visit(l.root, nil)
	return paths
}
