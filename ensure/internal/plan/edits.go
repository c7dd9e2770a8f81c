package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// edits are changes to some nodes of the intent.
type edits struct {
	replacements map[*tree.Node]*tree.Node // nil leaves the node out
	orders       map[*tree.Node]*tree.Node // the live list whose order a list is to have
}

// apply copies what it changes.
func (e edits) apply(n *tree.Node) *tree.Node {
	replacement, isReplaced := e.replacements[n]
	if isReplaced {
		return replacement.Clone()
	}
	if len(e.replacements)+len(e.orders) == 0 || n.IsScalar() {
		return n
	}
	children := n.Children
	if e.orders[n] != nil {
		children = inOrderOf(e.orders[n], children)
	}
	result := n.Shell()
	for _, child := range children {
		child = e.apply(child)
		if child != nil {
			result.Children = append(result.Children, child)
		}
	}
	return result
}

// inOrderOf sorts the items that live has, and leaves new ones in their places.
func inOrderOf(live *tree.Node, items []*tree.Node) []*tree.Node {
	position := map[*tree.Node]int{}
	var places []int
	var known []*tree.Node
	for place, index := range live.Keys.Pair(items, live.Children) {
		if index >= 0 {
			position[items[place]] = index
			places, known = append(places, place), append(known, items[place])
		}
	}
	slices.SortFunc(known, func(a, b *tree.Node) int { return position[a] - position[b] })
	sorted := slices.Clone(items)
	for i, place := range places {
		sorted[place] = known[i]
	}
	return sorted
}
