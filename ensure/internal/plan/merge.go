package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// preview returns a JSON merge patch from the live object to the predicted one.
func (r *removals) preview() *tree.Node {
	patch := mergePatch(r.live.root, r.predicted())
	if patch == nil {
		return r.live.root.Shell()
	}
	return patch
}

// predicted returns the live object as the write will leave it, before the server fills in defaults.
func (r *removals) predicted() *tree.Node { return r.merge(r.want, r.live.root) }

// merge returns a live node as the write will leave it. want is its counterpart in the apply, or nil.
func (r *removals) merge(want, live *tree.Node) *tree.Node {
	return merger{remove: r.remove, replaces: r.replaces}.merge(want, live)
}

// replaces reports whether want takes the place of live, and is not merged into it.
func (r *removals) replaces(want, live *tree.Node) bool {
	// Nothing shows whether a list that nobody owns has keys. If it has, an empty one leaves it as it is.
	mayHaveKeys := live.Kind == tree.List && r.live.subtreeOwners(live) == 0 && !r.isSurelyAtomicList(live)
	return r.live.isAtomic(live) && (len(want.Children) > 0 || !mayHaveKeys)
}

// A merger does what the server does with an apply, but removes just the nodes that it is given.
type merger struct {
	remove   nodeSet
	replaces func(want, live *tree.Node) bool
}

// merge returns live with want merged into it. want is nil for a node that only live has.
func (m merger) merge(want, live *tree.Node) *tree.Node {
	switch {
	case live == nil || m.remove[live]:
		return want
	case want != nil && want.Kind != live.Kind, want != nil && m.replaces(want, live):
		return want
	}
	result := live.Shell()
	wanted := want.Items()
	counterparts := tree.Counterparts(want, live, live.Keys)
	// The wanted items come in their own order. Each waits for its place in live, and gives that up
	// if it comes before its turn. Items that only live has keep their places.
	placed, turn := 0, 0
	placeUpTo := func(end int) {
		for ; placed < end; placed++ {
			result.Children = append(result.Children, m.merge(wanted[placed], counterparts[placed]))
		}
		turn = max(turn, placed)
		for turn < len(wanted) && counterparts[turn] == nil {
			turn++
		}
	}
	placeUpTo(0)
	wantedAt := make(map[*tree.Node]int, len(counterparts))
	for index, counterpart := range slices.Backward(counterparts) {
		wantedAt[counterpart] = index
	}
	for _, child := range live.Children {
		index, isWanted := wantedAt[child]
		switch {
		case isWanted && index == turn:
			placeUpTo(index + 1)
		case !isWanted && !m.remove[child]:
			result.Children = append(result.Children, m.merge(nil, child))
		}
	}
	placeUpTo(len(wanted))
	if result.Kind == tree.Object {
		result.SortFields()
	}
	return result
}

// mergePatch returns nil if before and after are equal.
func mergePatch(before, after *tree.Node) *tree.Node {
	switch {
	case tree.Equal(before, after):
		return nil
	case before == nil || before.Kind != tree.Object || after.Kind != tree.Object:
		return after
	}
	patch := after.Shell()
	for _, child := range after.Children {
		changed := mergePatch(before.Get(child.Name), child)
		if changed != nil {
			patch.Children = append(patch.Children, changed)
		}
	}
	for _, child := range before.Children {
		if after.Get(child.Name) == nil {
			patch.Children = append(patch.Children, tree.Null(child.Name))
		}
	}
	patch.SortFields()
	return patch
}
