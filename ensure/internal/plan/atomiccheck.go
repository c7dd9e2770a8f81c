package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An entry of managedFields that has `f:x: {}` says one of two things. Either x is atomic, as a nodeSelector
// is, and the manager owns all that is in it. Or the manager has sent an empty x, and owns nothing in it: a
// Go operator sends `resources: {}`, and a webhook fills that. Such a claim is no proof for a removal.
//
// The server can tell. An apply that empties x, and is not forced, conflicts with that manager only if x is atomic.

// checkAtomicBeforeRemoving notes a question for the server if n counts as atomic only by an entry that may have sent it empty.
func (r *removals) checkAtomicBeforeRemoving(n *tree.Node) {
	isClaimed := r.live.isAtomic(n) && r.live.owners(n) != 0 && !n.IsItem()
	hasOwner := func(child *tree.Node) bool { return r.live.owners(child) != 0 }
	hasUnownedContent := len(n.Children) > 0 && !slices.ContainsFunc(n.Children, hasOwner)
	if isClaimed && hasUnownedContent && !r.isSurelyAtomicList(n) && !r.live.fields[n].sentEmpty.isKnown() {
		r.mayBeSentEmpty[n] = true
	}
}

// checkAtomicBeforeReplacing notes that question if want would take the place of what may be a webhook's fields.
func (r *removals) checkAtomicBeforeReplacing(want, live *tree.Node) {
	// Our own claim is in doubt only if we send the value empty. And a list can be merged only by known keys.
	isOurValue := r.live.hasOurs(live) && len(want.Children) > 0
	lacksKeys := live.Kind == tree.List && keysByGoType(live) == nil
	if r.live.isAtomic(live) && !isOurValue && !lacksKeys && !want.Contains(live) {
		r.checkAtomicBeforeRemoving(live)
	}
}

// isSurelyAtomicList reports whether n is a built-in kind's list without keys. The Go type of a custom resource need not show its keys.
func (r *removals) isSurelyAtomicList(n *tree.Node) bool {
	return n.Kind == tree.List && r.intent.IsBuiltIn() && n.Decl != nil && n.Decl.Keys == nil
}

func keysByGoType(list *tree.Node) *tree.Keys {
	if list.Decl == nil || list.Guessed {
		return nil
	}
	return (*tree.Keys)(list.Decl.Keys)
}

// markSentEmpty records the server's answers. A list without a Go type has no keys, and so still counts as atomic.
func (l *liveObject) markSentEmpty(answers []Answer) {
	for _, answer := range answers {
		n := answer.path.First(l.root)
		if n == nil || !l.isAtomic(n) {
			continue
		}
		o := l.fields[n]
		o.sentEmpty = answer.finding
		if o.sentEmpty == yes {
			o.granular, n.Keys = true, keysByGoType(n)
		}
		l.fields[n] = o
	}
}

// visitSentEmpty removes a node that the old manager has sent empty if only defaults are in it, and otherwise ends that manager's claim.
func (r *removals) visitSentEmpty(n *tree.Node) {
	if r.goesWithItsDefaults(n) {
		r.remove[n] = true
	} else {
		r.disclaimed[n] = true // so that the server need not be asked again
	}
}

// disclaimIfLeftEmpty ends the old manager's claim on a node that loses its fields and stays for others'. The claim would read as atomic.
func (r *removals) disclaimIfLeftEmpty(n *tree.Node) {
	owners := r.live.owners(n)
	isGivenUp := func(child *tree.Node) bool { return r.remove[child] || r.disclaimed[child] || r.losesAPart(child) }
	if owners.include(takenOver) && !owners.include(applier) && !r.remove[n] && slices.ContainsFunc(n.Children, isGivenUp) {
		r.disclaimed[n] = true
	}
}

// An AtomicCheck asks the server which values are atomic, and which were only sent empty.
type AtomicCheck struct {
	// Apply is to be sent as a dry run, not forced, and under a field manager that has no entry.
	Apply  *tree.Node
	claims []claim
}

type claim struct {
	path  tree.Path
	field string // the path as the server writes it in a conflict
}

// atomicCheck returns nil if there is nothing to ask.
func (r *removals) atomicCheck() *AtomicCheck {
	doubted := r.live.askable(r.mayBeSentEmpty)
	if len(doubted) == 0 {
		return nil
	}
	check := &AtomicCheck{}
	check.Apply = check.empty(r.live.root, "", doubted)
	return check
}

// empty returns the way from n to the doubted nodes in it, with those empty.
func (c *AtomicCheck) empty(n *tree.Node, field string, doubted map[*tree.Node]tree.Path) *tree.Node {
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

// Answers returns what to add to Observed.SentEmpty. It takes the causes of the conflict, or nil if there was none.
func (c *AtomicCheck) Answers(conflicts []metav1.StatusCause) (answers []Answer) {
	for _, claim := range c.claims {
		isAtomic := slices.ContainsFunc(conflicts, func(cause metav1.StatusCause) bool { return cause.Field == claim.field })
		answers = append(answers, newAnswer(claim.path, !isAtomic))
	}
	return answers
}

// Unanswered returns the answers to a check that the server cannot make. The claims then count as they read.
func (c *AtomicCheck) Unanswered() (answers []Answer) {
	for _, claim := range c.claims {
		answers = append(answers, newAnswer(claim.path, false))
	}
	return answers
}
