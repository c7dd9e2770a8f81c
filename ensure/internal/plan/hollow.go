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

// doubtClaim takes a node of which the write would remove content, because it counts as atomic.
func (l *leftovers) doubtClaim(n *tree.Node) {
	isClaimed := l.live.isAtomic(n) && l.live.owners(n) != 0 && !n.IsItem()
	hasOwner := func(child *tree.Node) bool { return l.live.owners(child) != 0 }
	hasUnownedContent := len(n.Children) > 0 && !slices.ContainsFunc(n.Children, hasOwner)
	if isClaimed && hasUnownedContent && !l.isSurelyAtomicList(n) && !l.live.fields[n].hollow.isKnown() {
		l.mayBeHollow[n] = true
	}
}

// doubtClaimOnWanted is for the preview, which would otherwise put want in the place of a webhook's fields.
func (l *leftovers) doubtClaimOnWanted(want, live *tree.Node) {
	// A claim of ours is hollow only if we send the value empty. And a list can be merged only by known keys.
	isOurValue := l.live.hasOurs(live) && len(want.Children) > 0
	lacksKeys := live.Kind == tree.List && keysByGoType(live) == nil
	if l.live.isAtomic(live) && !isOurValue && !lacksKeys && !want.Contains(live) {
		l.doubtClaim(live)
	}
}

// isSurelyAtomicList is true of a built-in kind's list without keys. The Go type of a custom resource need not show its keys.
func (l *leftovers) isSurelyAtomicList(n *tree.Node) bool {
	return n.Kind == tree.List && l.intent.isBuiltIn() && n.Decl != nil && n.Decl.Keys == nil
}

func keysByGoType(list *tree.Node) *tree.Keys {
	if list.Decl == nil || list.Guessed {
		return nil
	}
	return (*tree.Keys)(list.Decl.Keys)
}

// markHollow takes what the server has answered. A hollow list without a Go type has no keys, and so still counts as atomic.
func (l *liveObject) markHollow(answers []Answer) {
	for _, answer := range answers {
		n := answer.path.First(l.root)
		if n == nil || !l.isAtomic(n) {
			continue
		}
		o := l.fields[n]
		o.hollow = answer.finding
		if o.hollow == yes {
			o.granular, n.Keys = true, keysByGoType(n)
		}
		l.fields[n] = o
	}
}

// visitHollow handles a node that we do not want, and that the old manager has sent empty.
func (l *leftovers) visitHollow(n *tree.Node) {
	if l.goesWithItsDefaults(n) {
		l.remove[n] = true
	} else {
		l.disclaimed[n] = true // so that the server need not be asked again
	}
}

// disclaimIfLeftHollow takes a node that we do not want. If it stays for others' fields, the old manager's claim would read as atomic.
func (l *leftovers) disclaimIfLeftHollow(n *tree.Node) {
	owners := l.live.owners(n)
	isGivenUp := func(child *tree.Node) bool { return l.remove[child] || l.disclaimed[child] || l.losesAPart(child) }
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

// claimCheck returns nil if there is nothing to ask.
func (l *leftovers) claimCheck() *ClaimCheck {
	doubted := l.live.askable(l.mayBeHollow)
	if len(doubted) == 0 {
		return nil
	}
	check := &ClaimCheck{}
	check.Apply = check.empty(l.live.root, "", doubted)
	return check
}

// empty returns the way from n to the doubted nodes in it, with those empty.
func (c *ClaimCheck) empty(n *tree.Node, field string, doubted map[*tree.Node]tree.Path) *tree.Node {
	way := n.Shell()
	if doubted[n] != nil {
		c.claims = append(c.claims, claim{doubted[n], field})
		return way
	}
	for _, child := range n.Children {
		if !child.Any(func(n *tree.Node) bool { return doubted[n] != nil }) {
			continue
		}
		part := c.empty(child, field+fieldset.StepText(n, child), doubted)
		if n.Kind == tree.List {
			for _, key := range fieldset.KeyFields(n, child).Children {
				part.Put(key)
			}
		}
		way.Children = append(way.Children, part)
	}
	return way
}

// Answers returns what to add to Observed.Hollow. It takes the causes of the conflict, or nil if there was none.
func (c *ClaimCheck) Answers(conflicts []metav1.StatusCause) (answers []Answer) {
	for _, claim := range c.claims {
		isAtomic := slices.ContainsFunc(conflicts, func(cause metav1.StatusCause) bool { return cause.Field == claim.field })
		answers = append(answers, newAnswer(claim.path, !isAtomic))
	}
	return answers
}

// Unanswered is Answers for a check that the server cannot make. The claims then count as they read.
func (c *ClaimCheck) Unanswered() (answers []Answer) {
	for _, claim := range c.claims {
		answers = append(answers, newAnswer(claim.path, false))
	}
	return answers
}
