package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An entry of managedFields that has `f:x: {}` says one of two things. Either x is atomic, as a nodeSelector
// is, and the manager owns all that is in it. Or the manager has sent an empty x, and owns nothing in it: a
// Go operator sends `resources: {}`, and a webhook fills that. Such a claim is hollow, and no proof for a removal.
//
// The server can tell. An apply that empties x, and is not forced, conflicts with that manager only if x is atomic.

// mayBeHollow reports whether n counts as atomic only for another manager's claim.
func (l *leftovers) mayBeHollow(n *tree.Node) bool {
	isClaimed := l.live.isAtomic(n) && l.live.owners(n) != 0 && !l.live.hasOurs(n)
	hasOwner := func(child *tree.Node) bool { return l.live.owners(child) != 0 }
	hasUnownedContent := len(n.Children) > 0 && !slices.ContainsFunc(n.Children, hasOwner)
	return isClaimed && hasUnownedContent && !n.IsItem() && !l.isSurelyAtomicList(n)
}

// isSurelyAtomicList is true of a built-in kind's list without keys. The Go type of a custom resource does not show its keys.
func (l *leftovers) isSurelyAtomicList(n *tree.Node) bool {
	return n.Kind == tree.List && l.intent.isBuiltIn() && n.Decl != nil && n.Decl.Keys == nil
}

// markHollow takes what the server has answered.
func (l *liveObject) markHollow(paths []tree.Path) {
	for _, path := range paths {
		n := path.First(l.root)
		if n != nil && l.isAtomic(n) && !l.hasOurs(n) {
			o := l.fields[n]
			o.isHollow, o.granular = true, true
			l.fields[n] = o
		}
	}
}

// disclaimIfLeftHollow takes a node that we do not want. If it stays for others' fields, the old manager's claim would read as atomic.
func (l *leftovers) disclaimIfLeftHollow(n *tree.Node) {
	owners := l.live.owners(n)
	isGivenUp := func(child *tree.Node) bool { return l.remove[child] || l.disclaimed[child] }
	if owners.include(takenOver) && !owners.include(applier) && !l.remove[n] && slices.ContainsFunc(n.Children, isGivenUp) {
		l.disclaimed[n] = true
	}
}

// A ClaimCheck asks the server which claims are hollow.
type ClaimCheck struct {
	// Apply is to be sent as a dry run, not forced, and under a field manager that has no entry.
	Apply  *tree.Node
	claims []claim
}

type claim struct {
	path  tree.Path
	field string // the path as the server writes it in a conflict
}

// claimCheck returns nil if the decision does not depend on a claim that may be hollow.
func (l *leftovers) claimCheck() *ClaimCheck {
	if len(l.doubted) == 0 || l.intent.request.AskedForHollow {
		return nil
	}
	check := &ClaimCheck{}
	check.Apply = check.empty(l.live.root, claim{}, l.doubted)
	return check
}

// empty returns the way from n to the doubted nodes in it, with those empty.
func (c *ClaimCheck) empty(n *tree.Node, at claim, doubted nodeSet) *tree.Node {
	way := n.Shell()
	if doubted[n] {
		c.claims = append(c.claims, at)
		return way
	}
	for index, child := range n.Children {
		if !child.Any(func(n *tree.Node) bool { return doubted[n] }) {
			continue
		}
		inside := claim{append(slices.Clip(at.path), tree.StepTo(n, index)), at.field + fieldset.StepText(n, child)}
		part := c.empty(child, inside, doubted)
		if n.Kind == tree.List {
			for _, key := range fieldset.KeyFields(n, child).Children {
				part.Put(key)
			}
		}
		way.Children = append(way.Children, part)
	}
	return way
}

// Hollow returns Observed.Hollow. It takes the causes of the conflict, or nil if there was none.
func (c *ClaimCheck) Hollow(conflicts []metav1.StatusCause) (paths []tree.Path) {
	for _, claim := range c.claims {
		if !slices.ContainsFunc(conflicts, func(cause metav1.StatusCause) bool { return cause.Field == claim.field }) {
			paths = append(paths, claim.path)
		}
	}
	return paths
}
