package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Preview returns a JSON merge patch with the effect of Room and Apply together.
// A dry run needs it, since it cannot send one request that builds on another.
func (p *Plan) Preview() *tree.Node {
	patch := mergePatch(p.live, p.Merged())
	if patch == nil {
		return p.live.Shell()
	}
	return patch.Clone()
}

// Merged returns the live object as the write will leave it, before the server fills in defaults.
func (p *Plan) Merged() *tree.Node { return merged(p.want, p.live) }

func merged(want, live *tree.Node) *tree.Node {
	switch {
	case live == nil || live.Goes:
		return want
	case want != nil && (want.Kind != live.Kind || live.Atomic()):
		return want
	}
	result := live.Shell()
	wanted := want.Items()
	counterparts := tree.Counterparts(want, live, live.Keys)
	// Items that only live has keep their places. The wanted ones fill the others, in their own order.
	placed := 0
	placeUpTo := func(end int) {
		for ; placed < end; placed++ {
			result.Children = append(result.Children, merged(wanted[placed], counterparts[placed]))
		}
	}
	for _, child := range live.Children {
		if index := slices.Index(counterparts, child); index >= 0 {
			placeUpTo(index + 1)
		} else if !child.Goes {
			result.Children = append(result.Children, merged(nil, child))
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
		if changed := mergePatch(before.Get(child.Name), child); changed != nil {
			patch.Put(changed)
		}
	}
	for _, child := range before.Children {
		if after.Get(child.Name) == nil {
			patch.Put(tree.Null(child.Name))
		}
	}
	return patch
}
