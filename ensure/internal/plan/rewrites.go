package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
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
	isCostly    bool // it is in a pod template, a Pod's spec, or a field that the caller calls immutable
	freshAgrees bool // a fresh create is like the live object here
}

// isCompleted reports whether the server may merely have added to our value, as it adds defaults.
func (m mismatch) isCompleted() bool { return m.live.Contains(m.want) }

// rewrites is the intent with the live values that the server is proven to have made from it.
type rewrites struct {
	want *tree.Node
	// explained says that every other mismatch is known to be a change of ours, or someone's edit.
	explained bool
	// muchAtStake says that one which is not would roll pods, or would count as a change of an immutable field.
	muchAtStake bool
	// unproven says that want has a live value only because that cannot change.
	unproven bool
}

func findRewrites(c *comparison) rewrites {
	finder := mismatchFinder{comparison: c, declared: intent.FindPaths(c.want, c.intent.Immutable)}
	finder.visit(c.want, c.live.root, c.intent.fresh, false)
	proven, explained := c.explainByDigest(finder.found)
	unchanged := proven
	hasFresh, wasRefused := c.intent.fresh != nil, len(c.intent.request.Refused.causes) > 0
	if wasRefused && c.sameDigest() {
		unchanged = c.withImmutable(proven)
	}
	// If pods roll anyway, nothing is gained by keeping a value that no create would give.
	rollsAnyway := !wasRefused && slices.ContainsFunc(finder.found, func(m mismatch) bool { return m.isCostly && m.live != nil && !unchanged[m.want] })

	result := rewrites{explained: explained || hasFresh}
	edits := edits{replacements: map[*tree.Node]*tree.Node{}, orders: map[*tree.Node]*tree.Node{}}
	for _, m := range finder.found {
		isEmptyStruct := m.want.Kind == tree.Object && len(m.want.Children) == 0
		switch {
		case isEmptyStruct && (m.live == nil || !wasRefused):
			// It is only there because its Go field is no pointer. An empty selector, which the server fills, gets refused.
		case !wasRefused && !m.isCostly:
			// Sending our value again restarts nothing.
		case !wasRefused && m.live == nil:
			// If we stopped sending a field that the server dropped, it would look removed by hand.
		case m.freshAgrees:
			edits.replacements[m.want] = m.live
		case unchanged[m.want] && rollsAnyway && !m.isCompleted():
			result.muchAtStake = true
		case unchanged[m.want]:
			edits.replacements[m.want] = m.live
			if !proven[m.want] && !m.isCompleted() {
				result.unproven = true
			}
		case !explained:
			result.muchAtStake = true
		}
	}
	// Reordering a list takes nothing out of our entry, so only a fresh create tells a webhook from a hand edit.
	for _, m := range finder.reordered {
		switch {
		case !wasRefused && !m.isCostly:
		case m.freshAgrees:
			edits.orders[m.want] = m.live
		case !explained || c.sameDigest():
			result.muchAtStake = true
		}
	}
	result.want = edits.apply(c.want)
	return result
}

// withImmutable adds the wanted nodes in immutable fields. If the digest is
// unchanged, we have not changed those, whoever owns them: the object was restored
// from a backup, say, and a webhook has moved on since it pinned the image.
func (c *comparison) withImmutable(unchanged nodeSet) nodeSet {
	result := c.immutableNodes()
	for _, path := range c.intent.request.Refused.paths() {
		path.First(c.want).Walk(func(n *tree.Node) { result[n] = true })
	}
	for _, path := range slices.Concat(c.intent.Rules.Mutable, c.intent.Rules.Verbatim) {
		for _, n := range path.Select(c.want) {
			n.Walk(func(n *tree.Node) { delete(result, n) })
		}
	}
	maps.Copy(result, unchanged)
	return result
}

func (c *comparison) immutableNodes() nodeSet {
	nodes := nodeSet{}
	for _, rule := range c.intent.Rules.Immutable {
		if rule.AppliesTo(c.want, c.live.root) {
			rule.Path.First(c.want).Walk(func(n *tree.Node) { nodes[n] = true })
		}
	}
	return nodes
}

type mismatchFinder struct {
	*comparison
	declared  intent.Ignored // of want: the fields that the caller calls immutable
	reordered []mismatch     // keyed lists that have our items in another order
	found     []mismatch
}

func (f *mismatchFinder) visit(want, live, fresh *tree.Node, isCostly bool) {
	if f.ignored.Is(live) || tree.Equal(want, live) {
		return
	}
	if live != nil && live == f.live.digest() {
		return
	}
	isCostly = isCostly || kinds.StartsPods(want.Decl.Type()) || f.declared.Is(want)
	if live == nil || live.Kind != want.Kind || f.live.isAtomic(live) {
		f.found = append(f.found, mismatch{
			want: want, live: live, isCostly: isCostly || f.declared.Within(want),
			isOurs:      f.live.hasOurs(live),
			freshAgrees: f.intent.fresh != nil && tree.Equal(fresh, live),
		})
		return
	}
	if want.Kind == tree.List && !tree.InOrder(live.Keys.Pair(want.Children, live.Children)) {
		freshAgrees := fresh != nil && tree.InOrder(live.Keys.Pair(live.Children, fresh.Children))
		f.reordered = append(f.reordered, mismatch{want: want, live: live, isCostly: isCostly, freshAgrees: freshAgrees})
	}
	inLive, inFresh := tree.Counterparts(want, live, live.Keys), tree.Counterparts(want, fresh, live.Keys)
	for index, child := range want.Children {
		f.visit(child, inLive[index], inFresh[index], isCostly)
	}
}

// explainByDigest returns the wanted values that are known to be as we last
// applied them, and whether the others are known not to be.
func (c *comparison) explainByDigest(mismatches []mismatch) (unchanged nodeSet, explained bool) {
	if !c.live.hasOurApply() {
		return nil, false
	}
	confidential, immutable := c.intent.ConfidentialIn(c.want), c.immutableNodes()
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
	reliesOnEntry := slices.ContainsFunc(mismatches, func(m mismatch) bool { return m.isOurs })
	if c.sameDigest() && c.doubtsEntry && reliesOnEntry {
		return nil, false
	}
	if c.sameDigest() && c.intent.IgnoresAsBefore() && c.live.ownsDigest() {
		unchanged, _ = candidates(everything)
		return unchanged, true
	}

	// The digest can confirm a guess at which values the server has made, and cannot
	// name them. So the likely guesses are tried, from the fewest values to all.
	for _, chosen := range []func(mismatch) bool{
		// None: each mismatch is a change of ours.
		func(mismatch) bool { return false },
		// Those to which it has only added, as it does defaults.
		mismatch.isCompleted,
		// Also those in pods and immutable fields, while we change something else, such as a label.
		func(m mismatch) bool { return m.isCompleted() || m.isCostly || immutable[m.want] },
		// All: we only add or drop a field.
		everything,
	} {
		unchanged, inPlace := candidates(chosen)
		if c.isDigestOfOurFields(inPlace) {
			if !c.intent.IgnoresAsBefore() {
				return nil, true // what was ignored is in these values, and must go
			}
			return unchanged, true
		}
	}
	return nil, false
}

// isDigestOfOurFields reports whether the intent last written had just our live fields, with some of them replaced.
func (c *comparison) isDigestOfOurFields(replacements map[*tree.Node]*tree.Node) bool {
	stored := c.intent.Stored.Content
	if c.digestOf(c.live.hasOurs, replacements) == stored {
		return true
	}
	if !c.live.hasInterimEntry() && !c.live.isProvisional {
		return false
	}
	// We own fields that no intent had, such as defaults. The likely ones are those that this intent lacks too.
	wanted := findRemovals(c).wanted
	return c.digestOf(func(n *tree.Node) bool { return c.live.hasOurs(n) && wanted[n] }, replacements) == stored
}

// digestOf returns the digest of an intent that has the chosen live nodes, with some of them replaced.
func (c *comparison) digestOf(isChosen func(*tree.Node) bool, replacements map[*tree.Node]*tree.Node) string {
	var ourPart func(n *tree.Node) *tree.Node
	ourPart = func(n *tree.Node) *tree.Node {
		if replacements[n] != nil || c.live.isAtomic(n) {
			return cmp.Or(replacements[n], n).Clone()
		}
		part := n.Shell()
		for _, child := range n.Children {
			if isChosen(child) {
				part.Children = append(part.Children, ourPart(child))
			}
		}
		return part
	}
	return c.intent.DigestOf(ourPart(c.live.root))
}

// edits are changes to some nodes of the intent.
type edits struct {
	replacements map[*tree.Node]*tree.Node // nil leaves the node out
	orders       map[*tree.Node]*tree.Node // the live list whose order a list is to have
}

// apply copies what it changes.
func (e edits) apply(n *tree.Node) *tree.Node {
	replacement, isReplaced := e.replacements[n]
	if isReplaced {
		return replacement.Clone()
	}
	if len(e.replacements)+len(e.orders) == 0 || n.IsScalar() {
		return n
	}
	children := n.Children
	if e.orders[n] != nil {
		children = inOrderOf(e.orders[n], children)
	}
	result := n.Shell()
	for _, child := range children {
		child = e.apply(child)
		if child != nil {
			result.Children = append(result.Children, child)
		}
	}
	return result
}

// inOrderOf sorts the items that live has, and leaves new ones in their places.
func inOrderOf(live *tree.Node, items []*tree.Node) []*tree.Node {
	position := map[*tree.Node]int{}
	var places []int
	var known []*tree.Node
	for place, index := range live.Keys.Pair(items, live.Children) {
		if index >= 0 {
			position[items[place]] = index
			places, known = append(places, place), append(known, items[place])
		}
	}
	slices.SortFunc(known, func(a, b *tree.Node) int { return position[a] - position[b] })
	sorted := slices.Clone(items)
	for i, place := range places {
		sorted[place] = known[i]
	}
	return sorted
}
