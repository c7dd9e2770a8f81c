package intent

import "github.com/workloadkit/workloadkit/ensure/internal/tree"

// ConfidentialIn returns the nodes of root whose values the digest does not cover.
func (i *Intent) ConfidentialIn(root *tree.Node) map[*tree.Node]bool {
	var nodes map[*tree.Node]bool
	for _, path := range i.Rules.Confidential {
		for _, n := range path.Select(root) {
			if nodes == nil {
				nodes = map[*tree.Node]bool{}
			}
			nodes[n] = true
		}
	}
	return nodes
}
