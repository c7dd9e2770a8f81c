package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// reasonToApply returns "" if nobody has changed what we last applied, and that is
// still the intent: the digest matches, and our entry has the intent's fields, in
// our order, and no others.
//
// Our values need not be there. Whoever changes or removes a field takes it out of
// our entry, so one that is still in it is as the server and its webhooks made it.
// altered reports that there is such a field.
func (c *comparison) reasonToApply() (reason string, altered bool) {
	live := c.live
	switch {
	case live.isMarkedForDeletion():
		return "we had begun to delete it", false
	case !c.sameDigest():
		return "its digest is not that of the desired object", false
	case c.intent.MustReplaceDigest(live.object):
		return "its digest was written for another object", false
	case c.hasOtherSetLabel():
		return "it has the label of another set", false
	case !c.intent.IgnoresAsBefore():
		return "it has values that were ignored when we last applied it", false
	case live.hasInterimEntry():
		return "a patch has stood in for our last apply", false
	case live.isProvisional:
		return "our entry is marked as provisional", false
	case !live.hasOurEntry():
		return "its managedFields have no apply entry of ours", false
	case live.entries[live.ours].APIVersion != c.intent.request.GVK.GroupVersion().String():
		return "we last applied it in another API version", false
	}

	check := ownershipCheck{comparison: c, confidential: c.intent.ConfidentialIn(c.want), altered: live.lacksOurs}
	path, found := check.firstDifference(c.want, live.root)
	switch {
	case found && len(path) == 0:
		return "our entry has fields that are not desired", false
	case found:
		return path.String() + " differs from what we applied", false
	}
	if live.subtreeOwners(live.root).include(takenOver) && findRemovals(c).takesAnything() {
		return "a manager that we take over has fields that are not desired", false
	}
	return "", check.altered
}

// hasOtherSetLabel reports whether the object has another set's label, as after a set is renamed. The digest
// does not cover the label, and our entry has that whichever of the manager's sets wrote it.
func (c *comparison) hasOtherSetLabel() bool {
	label := c.live.root.Get("metadata", "labels", marks.SetLabel).Value()
	return label != "" && label != c.intent.request.Set
}

// sameDigest reports whether the intent is the one last applied, apart from confidential values.
func (c *comparison) sameDigest() bool {
	return c.intent.Stored.Content == c.intent.Digest
}

// An ownershipCheck walks the intent and the live object side by side.
type ownershipCheck struct {
	*comparison
	confidential nodeSet // of want
	inOurEntry   nodeSet // of want; nil until it is needed
	altered      bool
}

// firstDifference finds where live is not what an apply of want leaves.
func (c *ownershipCheck) firstDifference(want, live *tree.Node) (path tree.Path, found bool) {
	switch {
	case live == nil:
		return nil, !c.isNotStored(want)
	case !c.live.hasOurs(live):
		return nil, !onlyEmptyLists(want) || !c.hasLists(want, live)
	case c.confidential[want]:
		return nil, !tree.Equal(want, live)
	case live.Kind != want.Kind || c.live.isAtomic(live):
		if !live.Contains(want) && live != c.live.digest() {
			c.altered = true
		}
		return nil, false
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

// isNotStored reports whether the server itself has dropped a field that we applied:
// a `false` that its own type leaves out, or a field whose feature gate is off.
// A custom resource may also have lost it to an older schema, so there it is sent again.
func (c *ownershipCheck) isNotStored(want *tree.Node) bool {
	if !c.live.lacksOurs || want.Any(func(n *tree.Node) bool { return c.confidential[n] }) {
		return false
	}
	if !c.intent.IsBuiltIn() && !isZero(want) {
		return false
	}
	// A restore from backup leaves out owner references, and may put back our entry, which has them.
	if c.want.Get("metadata", "ownerReferences").Any(func(n *tree.Node) bool { return n == want }) {
		return false
	}
	if c.inOurEntry == nil {
		c.inOurEntry = nodeSet{}
		// The entry has been read without an error before.
		_ = fieldset.Walk(&c.live.entries[c.live.ours], c.want, func(f fieldset.Field) {
			// The nulls that emptied a struct stay in our entry when someone removes it.
			c.inOurEntry[f.Node] = f.Owned || len(f.Node.Items()) > 0
		})
	}
	return c.inOurEntry[want]
}

func isZero(n *tree.Node) bool {
	return !n.Any(func(n *tree.Node) bool {
		return n.IsScalar() && !slices.Contains([]string{"", "0", "false"}, n.Text)
	})
}

// onlyEmptyLists reports whether n leaves no trace in managedFields, as an empty keyed list does not.
func onlyEmptyLists(n *tree.Node) bool {
	if n.Kind == tree.Object && len(n.Children) > 0 {
		return !slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return !onlyEmptyLists(child) })
	}
	return n.Kind == tree.List && len(n.Children) == 0
}

// hasLists reports whether live has the empty lists of want. A keyed one may have other managers' items.
func (c *ownershipCheck) hasLists(want, live *tree.Node) bool {
	switch {
	case live == nil || live.Kind != want.Kind:
		return false
	case live.Kind == tree.List:
		// Whoever had filled an atomic list would own it.
		return len(live.Children) == 0 || c.live.isGranular(live) || c.live.subtreeOwners(live) == 0
	}
	return !slices.ContainsFunc(want.Children, func(child *tree.Node) bool { return !c.hasLists(child, live.Get(child.Name)) })
}

// drifted reports whether the intent is the one last applied, so that a write is a repair.
func (c *comparison) drifted(record *ApplyRecord) bool {
	if record != nil {
		return record.content == c.intent.contentHash()
	}
	if !c.sameDigest() {
		// Another digest that is still ours is that of an earlier intent. Otherwise
		// someone has removed the annotation, or has put back an older one.
		return c.live.hasOurApply() && !c.live.ownsDigest() && !c.intent.LeavesAnnotation
	}
	// The digest does not cover a Secret's values. If one differs and is still
	// ours, then it is the desired value that has changed.
	for value := range c.intent.ConfidentialIn(c.live.root) {
		wanted := c.want.Get("data", value.Name)
		mayBeOurs := c.live.lacksManagedFields() || c.live.hasOurs(value)
		if wanted != nil && mayBeOurs && !tree.Equal(wanted, value) {
			return false
		}
	}
	return true
}
