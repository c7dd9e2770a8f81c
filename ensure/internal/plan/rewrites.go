package plan

import (
	"cmp"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A webhook turned our `image: web` into `mirror/web` when the object was created,
// and does not act on updates. Now we add a label. Sending `web` again would roll
// a Deployment's pods, and a Job would refuse it as a change of its template.
//
// So where our value and the live one differ, it matters whether we changed ours
// or the server made its own from it. There are three proofs of the latter:
//
//   - The digest is unchanged, and the field is still ours.
//   - The stored digest is that of our live fields, with our value in this place.
//   - A fresh create of the intent has the live value.

// A mismatch is an atomic value of the intent that the live object does not have.
type mismatch struct {
	want, live  *tree.Node // live is nil if the object lacks the field
	isOurs      bool
	inPod       bool // it is in a pod template, or in a Pod's spec
	freshAgrees bool // a fresh create is like the live object here
}

// isCompleted reports whether the server may merely have added to our value, as it adds defaults.
func (m mismatch) isCompleted() bool { return m.live.Contains(m.want) }

// rewrites is the intent with the live values that the server is proven to have made from it.
type rewrites struct {
	want *tree.Node
	// explained says that every other mismatch is known to be a change of ours, or someone's edit.
	explained bool
	// podAtStake says that one which is not would change a pod template.
	podAtStake bool
}

func findRewrites(c *comparison, fresh *tree.Node) rewrites {
	finder := mismatchFinder{comparison: c, hasFresh: fresh != nil}
	finder.visit(c.want, c.live.root, fresh, false)
	byServer, explained := c.explainByDigest(finder.found)

	result := rewrites{explained: explained || fresh != nil}
	wasRefused := len(c.intent.request.Refused.causes) > 0
	replacements := map[*tree.Node]*tree.Node{}
	for _, m := range finder.found {
		isEmptyStruct := m.want.Kind == tree.Object && len(m.want.Children) == 0
		switch {
		case isEmptyStruct:
			// Sending it removes nothing.
		case !wasRefused && !m.inPod:
			// Sending our value again restarts nothing.
		case !wasRefused && m.live == nil:
			// If we stopped sending a field that the server dropped, it would look removed by hand.
		case byServer[m.want] || m.freshAgrees:
			replacements[m.want] = m.live
		case !result.explained:
			result.podAtStake = true
		}
	}
	result.want = replaceNodes(c.want, replacements)
	return result
}

type mismatchFinder struct {
	*comparison
	hasFresh bool
	found    []mismatch
}

func (f *mismatchFinder) visit(want, live, fresh *tree.Node, inPod bool) {
	if f.ignored.is(live) || tree.Equal(want, live) {
		return
	}
	if live != nil && live == f.live.digest() {
		return
	}
	inPod = inPod || kinds.StartsPods(want.Decl.Type())
	if live == nil || live.Kind != want.Kind || f.live.isAtomic(live) {
		f.found = append(f.found, mismatch{
			want: want, live: live, inPod: inPod,
			isOurs:      f.live.hasOurs(live),
			freshAgrees: f.hasFresh && tree.Equal(fresh, live),
		})
		return
	}
	inLive, inFresh := tree.Counterparts(want, live, live.Keys), tree.Counterparts(want, fresh, live.Keys)
	for index, child := range want.Children {
		f.visit(child, inLive[index], inFresh[index], inPod)
	}
}

// explainByDigest returns the wanted values that are known to be as we last
// applied them, and whether the others are known not to be.
func (c *comparison) explainByDigest(mismatches []mismatch) (unchanged nodeSet, explained bool) {
	if !c.live.hasOurEntry() {
		return nil, false
	}
	confidential, immutable := c.intent.confidential(c.want), nodeSet{}
	for _, rule := range c.intent.rules.Immutable {
		rule.Path.First(c.want).Walk(func(n *tree.Node) { immutable[n] = true })
	}
	candidates := func(chosen func(mismatch) bool) (nodeSet, map[*tree.Node]*tree.Node) {
		wanted, inPlace := nodeSet{}, map[*tree.Node]*tree.Node{}
		for _, m := range mismatches {
			if m.isOurs && !confidential[m.want] && chosen(m) {
				wanted[m.want], inPlace[m.live] = true, m.want
			}
		}
		return wanted, inPlace
	}
	everything := func(mismatch) bool { return true }
	if c.sameDigest() && c.sameIgnoredPaths() {
		unchanged, _ = candidates(everything)
		return unchanged, true
	}

	for _, chosen := range []func(mismatch) bool{
		func(mismatch) bool { return false },
		mismatch.isCompleted,
		func(m mismatch) bool { return m.isCompleted() || m.inPod || immutable[m.want] },
		everything,
	} {
		unchanged, inPlace := candidates(chosen)
		if c.digestOfOurFields(inPlace) == parseDigest(c.live.object).content {
			if !c.sameIgnoredPaths() {
				return nil, true // what was ignored is in these values, and must go
			}
			return unchanged, true
		}
	}
	return nil, false
}

// digestOfOurFields returns the digest of an intent that has just our live fields, with some of them replaced.
func (c *comparison) digestOfOurFields(replacements map[*tree.Node]*tree.Node) string {
	var ourPart func(n *tree.Node) *tree.Node
	ourPart = func(n *tree.Node) *tree.Node {
		if replacements[n] != nil || c.live.isAtomic(n) {
			return cmp.Or(replacements[n], n).Clone()
		}
		part := n.Shell()
		for _, child := range n.Children {
			if c.live.hasOurs(child) {
				part.Children = append(part.Children, ourPart(child))
			}
		}
		return part
	}
	root := ourPart(c.live.root)
	c.intent.dropCopiedMetadata(root)
	return c.intent.computeDigest(cmp.Or(c.intent.findIgnored(root).without(root), root.Shell()))
}

// replaceNodes returns n with some nodes replaced, or left out for nil. It copies what it changes.
func replaceNodes(n *tree.Node, replacements map[*tree.Node]*tree.Node) *tree.Node {
	replacement, isReplaced := replacements[n]
	if isReplaced {
		return replacement.Clone()
	}
	if len(replacements) == 0 || n.IsScalar() {
		return n
	}
	result := n.Shell()
	for _, child := range n.Children {
		child = replaceNodes(child, replacements)
		if child != nil {
			result.Children = append(result.Children, child)
		}
	}
	return result
}
