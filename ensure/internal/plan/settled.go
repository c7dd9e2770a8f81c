package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Settled reports whether an apply is certain to change nothing: the digest
// matches, our entry has the intent's fields and no others, and the live
// object shows our values in our order.
func (p *Plan) Settled() (bool, error) {
	if !p.SameDigest() || p.ours < 0 || p.entries[p.ours].APIVersion != p.intent.GVK.GroupVersion().String() {
		return false, nil
	}
	if err := p.resolve(false); err != nil || !holds(p.want, p.live) {
		return false, err
	}
	if p.live.Under&tree.Yielding == 0 {
		return true, nil
	}
	p.findLeftovers()
	return !p.live.Any(goes), nil
}

// SameDigest reports whether the intent is the one last applied, apart from confidential values.
func (p *Plan) SameDigest() bool {
	return p.live.Get("metadata", "annotations", DigestAnnotation).Value() == p.intent.digest
}

func holds(want, live *tree.Node) bool {
	switch {
	case live == nil || live.Kind != want.Kind:
		return false
	case live.Under&tree.Ours == 0:
		return onlyEmptyLists(want) && live.Shows(want)
	case live.Atomic():
		return live.Shows(want)
	}

	var pairs []int
	if want.Kind == tree.List {
		if pairs = live.Keys.Pair(want.Children, live.Children); !tree.InOrder(pairs) {
			return false
		}
	}
	ours := 0
	for index, child := range want.Children {
		counterpart := live.Get(child.Name)
		if pairs != nil && pairs[index] >= 0 {
			counterpart = live.Children[pairs[index]]
		}
		if !holds(child, counterpart) {
			return false
		}
		if counterpart.Under&tree.Ours != 0 {
			ours++
		}
	}
	for _, child := range live.Children {
		if child.Under&tree.Ours != 0 {
			ours--
		}
	}
	// The nulls that emptied a struct leave us owning whatever defaults took their place.
	return ours == 0 || len(want.Children) == 0 && live.Own&tree.Ours == 0
}

// onlyEmptyLists reports whether n leaves no trace in managedFields, as an empty keyed list does not.
func onlyEmptyLists(n *tree.Node) bool {
	if n.Kind == tree.Object && len(n.Children) > 0 {
		return !slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return !onlyEmptyLists(child) })
	}
	return n.Kind == tree.List && len(n.Children) == 0
}

// Drifted reports whether the live object needs a write although the intent is
// the one last applied to it. remembered is what was known after that write, if anything.
func (p *Plan) Drifted(remembered *Recall) bool {
	if remembered != nil {
		return remembered.intent == p.intent.hash()
	}
	if digest := p.live.Get("metadata", "annotations", DigestAnnotation); !p.SameDigest() {
		return p.ours >= 0 && (digest == nil || digest.Under&tree.Ours == 0)
	}
	// The digest does not cover confidential values. Whoever else changes one takes it from us.
	for _, path := range p.intent.kind.Confidential {
		for _, value := range path.Select(p.live) {
			wanted := p.want.Get("data", value.Name)
			if wanted != nil && !tree.Equal(wanted, value) && (p.blind() || value.Under&tree.Ours != 0) {
				return false
			}
		}
	}
	return true
}
