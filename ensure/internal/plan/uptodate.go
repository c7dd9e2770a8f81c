package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// reasonToApply returns "" if an apply is certain to change nothing: the digest
// matches, our entry has the intent's fields and no others, and the live
// object has our values in our order.
func (c *comparison) reasonToApply() string {
	live := c.live
	switch {
	case !c.sameDigest():
		return "its digest is not that of the desired object"
	case !live.hasOurEntry():
		return "its managedFields have no apply entry of ours"
	case live.entries[live.ours].APIVersion != c.intent.request.GVK.GroupVersion().String():
		return "we last applied it in another API version"
	}
	path, found := c.firstDifference(c.want, live.root)
	switch {
	case found && len(path) == 0:
		return "our entry has fields that are not desired"
	case found:
		return path.String() + " differs from what we applied"
	}
	if live.subtreeOwners(live.root).include(takenOver) && len(findLeftovers(c).remove) > 0 {
		return "a manager that we take over has fields that are not desired"
	}
	return ""
}

// sameDigest reports whether the intent is the one last applied, apart from confidential values.
func (c *comparison) sameDigest() bool { return c.live.digest().Value() == c.intent.digest }

// firstDifference finds where live is not what an apply of want leaves. Whoever
// changes or removes a field takes it out of our entry, so that shows too.
func (c *comparison) firstDifference(want, live *tree.Node) (path tree.Path, found bool) {
	if live == nil || live.Kind != want.Kind {
		return nil, true
	}
	if !c.live.hasOurs(live) {
		return nil, !onlyEmptyLists(want) || !live.Contains(want)
	}
	if c.live.isAtomic(live) {
		return nil, !live.Contains(want)
	}

	var pairs []int
	if want.Kind == tree.List {
		pairs = live.Keys.Pair(want.Children, live.Children)
		if !tree.InOrder(pairs) {
			return nil, true
		}
	}
	wantedAndOurs := 0
	for index, child := range want.Children {
		counterpart := live.Get(child.Name)
		if pairs != nil && pairs[index] >= 0 {
			counterpart = live.Children[pairs[index]]
		}
		path, found = c.firstDifference(child, counterpart)
		if found {
			return slices.Insert(path, 0, tree.StepTo(want, index)), true
		}
		if c.live.hasOurs(counterpart) {
			wantedAndOurs++
		}
	}

	// After `rollingUpdate: {}` was applied with nulls, we own the defaults that took their place.
	wasEmptied := len(want.Children) == 0 && !c.live.owners(live).include(us)
	if wasEmptied || wantedAndOurs == len(live.Children) {
		return nil, false
	}
	ours := 0
	for _, child := range live.Children {
		if c.live.hasOurs(child) {
			ours++
		}
	}
	return nil, ours != wantedAndOurs
}

// onlyEmptyLists reports whether n leaves no trace in managedFields, as an empty keyed list does not.
func onlyEmptyLists(n *tree.Node) bool {
	if n.Kind == tree.Object && len(n.Children) > 0 {
		return !slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return !onlyEmptyLists(child) })
	}
	return n.Kind == tree.List && len(n.Children) == 0
}

// drifted tells a repair from an update: it reports whether the intent is the one last applied.
func (c *comparison) drifted(record *ApplyRecord) bool {
	if record != nil {
		return record.intent == c.intent.hash()
	}
	if !c.sameDigest() {
		// Another digest that is still ours is that of an earlier intent. Otherwise
		// someone has removed the annotation, or has put back an older one.
		return c.live.hasOurEntry() && !c.live.hasOurs(c.live.digest())
	}
	// The digest does not cover a Secret's values. If one differs and is still
	// ours, then it is the desired value that has changed.
	for _, path := range c.intent.rules.Confidential {
		for _, value := range path.Select(c.live.root) {
			wanted := c.want.Get("data", value.Name)
			mayBeOurs := c.live.lacksManagedFields() || c.live.hasOurs(value)
			if wanted != nil && mayBeOurs && !tree.Equal(wanted, value) {
				return false
			}
		}
	}
	return true
}
