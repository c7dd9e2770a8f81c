package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An ignored field cannot just be left out of an apply: that would remove it
// if it is ours, or if it is part of an atomic value that is. So the apply
// carries its live value. That is safe, as every apply is pinned to the
// resourceVersion that the value was read at.

// withoutIgnored returns n itself if nothing in it is ignored, and otherwise a copy.
func withoutIgnored(n *tree.Node) *tree.Node {
	switch {
	case n == nil || n.Ignored:
		return nil
	case !n.Shelters:
		return n
	}
	rest := n.Shell()
	for _, child := range n.Children {
		if child = withoutIgnored(child); child != nil {
			rest.Children = append(rest.Children, child)
		}
	}
	if len(rest.Children) == 0 && n.Name != "" {
		return nil
	}
	return rest
}

// carry returns the intent with the live values of the ignored fields: those
// that are ours, or with everything, all of them.
func (i *Intent) carry(live *tree.Node, everything bool) *tree.Node {
	want := carry(i.full, live, everything)
	if want == nil {
		want = i.full.Shell()
	}
	if want != i.full {
		i.stamp(want)
	}
	return want
}

func carry(want, live *tree.Node, everything bool) *tree.Node {
	switch {
	case want != nil && want.Ignored || live != nil && live.Ignored:
		return ownedPart(live, everything)
	case live == nil:
		return whenNew(want)
	case !live.Shelters && (want == nil || !want.Shelters), want != nil && want.Kind != live.Kind:
		return want
	case want == nil && dropsWhole(live, everything):
		return nil
	}
	everything = everything || live.Atomic()
	result := live.Shell()
	counterparts := tree.Counterparts(want, live, live.Keys)
	if live.Kind == tree.List && live.Keys == nil && live.ChosenBy != nil {
		counterparts = pairChosen(want, live)
	}
	for index, child := range want.Items() {
		if carried := carry(child, counterparts[index], everything); carried != nil {
			result.Children = append(result.Children, carried)
		}
	}
	for index, child := range live.Children {
		// An item that is no longer wanted goes, with whatever is ignored in it.
		if slices.Contains(counterparts, child) || live.Kind == tree.List && !child.Ignored {
			continue
		}
		if carried := carry(nil, child, everything); carried != nil && live.Kind == tree.Object {
			result.Put(carried)
		} else if carried != nil {
			result.Children = slices.Insert(result.Children, placeAmong(result, live, index), carried)
		}
	}
	if len(result.Children) == 0 && (want == nil || len(want.Children) > 0 && want.Name != "" && !want.Decl.IsUnit()) {
		return nil
	}
	return result
}

// pairChosen pairs the items of a list without keys by the fields that the
// caller picks them by. By position, a new item would get its neighbour's values.
func pairChosen(want, live *tree.Node) []*tree.Node {
	var counterparts []*tree.Node
	left := slices.Clone(live.Children)
	for _, item := range want.Items() {
		var counterpart *tree.Node
		if j := slices.IndexFunc(left, func(other *tree.Node) bool { return live.ChosenBy.ID(item) == live.ChosenBy.ID(other) }); j >= 0 {
			counterpart = left[j]
			left = slices.Delete(left, j, j+1)
		}
		counterparts = append(counterparts, counterpart)
	}
	return counterparts
}

// whenNew handles a part of the intent that the live object lacks. A list item
// or a unit is being created, so its ignored fields are set.
func whenNew(want *tree.Node) *tree.Node {
	if want == nil || !want.Shelters {
		return want
	}
	switch {
	case withoutIgnored(want) == nil:
		return nil
	case want.Name == "" || want.Decl.IsUnit():
		return want
	}
	return carry(want, want.Shell(), false)
}

// dropsWhole reports whether an ignored field inside live goes along when live
// is no longer wanted. A probe's timing is invalid without the probe.
func dropsWhole(live *tree.Node, everything bool) bool {
	if !everything && live.Under&tree.Ours == 0 {
		return true
	}
	return live.Decl.IsUnit() && withoutIgnored(ownedMarks(live, everything)) != nil
}

// ownedMarks returns the part of n that is ours, with its marks.
func ownedMarks(n *tree.Node, everything bool) *tree.Node {
	part := *n
	if !everything && !n.Atomic() {
		part.Children = nil
		for _, child := range n.Children {
			if child.Under&tree.Ours != 0 && !child.Released {
				part.Children = append(part.Children, ownedMarks(child, false))
			}
		}
	}
	return &part
}

func ownedPart(live *tree.Node, everything bool) *tree.Node {
	if live == nil || live.Released || !everything && live.Under&tree.Ours == 0 {
		return nil
	}
	part := ownedMarks(live, everything).Clone()
	if len(part.Children) == 0 && len(live.Children) > 0 && live.Own&tree.Ours == 0 {
		return nil
	}
	return part
}

// placeAmong returns where in list the item at live's index belongs, so that the apply does not move it.
func placeAmong(list, live *tree.Node, index int) int {
	if live.Keys == nil {
		return min(index, len(list.Children))
	}
	if place := slices.IndexFunc(live.Keys.Pair(list.Children, live.Children), func(j int) bool { return j > index }); place >= 0 {
		return place
	}
	return len(list.Children)
}
