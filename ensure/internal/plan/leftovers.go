package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// leftovers are the live fields that a fresh create would not have, apart from
// what others added: those we dropped, and those that conflict with what we want.
type leftovers struct {
	*comparison
	wanted     nodeSet // the live nodes that the apply sends too
	remove     nodeSet // the live nodes that must go, each with all that is in it
	dropped    nodeSet // the outermost live nodes that we have a part in, and that the apply does not send
	emptied    nodeSet // the live nodes that we want empty, and that lose a part
	needed     nodeSet // the live fields that stay although we take their manager over; see indivisible.go
	disclaimed nodeSet // the live nodes that stay, and on which others' claims go, as those are or would be hollow

	// Only the server can tell what is to become of these; see hollow.go and defaults.go.
	mayBeHollow, mayBeDefaulted nodeSet
	// needsFresh says that a fresh create would tell whether something that nobody owns is to stay.
	needsFresh bool
}

// removable are the managers whose fields go when the intent does not have them.
const removable = us | takenOver

func findLeftovers(c *comparison) *leftovers {
	l := &leftovers{
		comparison: c, wanted: nodeSet{}, remove: nodeSet{}, emptied: nodeSet{}, dropped: nodeSet{},
		needed: nodeSet{}, disclaimed: nodeSet{}, mayBeHollow: nodeSet{}, mayBeDefaulted: nodeSet{},
	}
	l.visitWanted(c.want, c.live.root)
	for _, reference := range c.live.root.Get("metadata", "ownerReferences").Items() {
		if c.intent.isDisowned(reference) {
			l.remove[reference] = true
		}
	}
	if c.live.isMarkedForDeletion() {
		l.remove[c.live.deletionMark()] = true
	}
	return l
}

func (l *leftovers) takesAnything() bool { return len(l.remove)+len(l.disclaimed) > 0 }

// visitWanted handles a live node that the intent has too.
func (l *leftovers) visitWanted(want, live *tree.Node) {
	l.wanted[live] = true
	if l.ignored.is(live) {
		return
	}
	l.doubtClaimOnWanted(want, live)
	if live.Kind == tree.List && live.Keys == nil {
		return
	}
	if want.Kind != live.Kind {
		// A map becomes null. The server would keep it for any entry that has another owner too.
		l.visitOtherChildren(nil, live)
		return
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if counterpart != nil {
			l.visitWanted(want.Children[index], counterpart)
		}
	}
	l.visitOtherChildren(want, live)
	for _, child := range live.Children {
		if !l.wanted[child] && l.live.hasOurs(child) {
			l.dropped[child] = true
		}
	}
	if (len(want.Children) == 0 || onlyEmptyLists(want)) && l.losesAPart(live) {
		l.emptied[live] = true
	}
}

// visitOtherChildren handles the children of live that want lacks. want is nil if the intent lacks live too.
func (l *leftovers) visitOtherChildren(want, live *tree.Node) {
	for _, child := range live.Children {
		if !l.wanted[child] {
			l.visitDropped(live, child)
		}
	}
	switch {
	case live.Guessed && !l.displacesOurs(want, live):
	case live.Kind == tree.List:
		l.removeClashingItems(want, live)
	case live.Decl.Is(kube.Struct):
		l.removeExcludedFields(want, live)
		l.removeStaleDefaults(want, live)
	}
}

// visitDropped handles a live node that the intent does not have.
func (l *leftovers) visitDropped(parent, n *tree.Node) {
	if !l.live.subtreeOwners(n).include(removable) || l.ignored.is(n) || l.needed[n] || l.anotherApplierWants(n) {
		return
	}
	if l.live.fields[n].hollow == yes && !l.live.hasOurs(n) {
		l.visitHollow(n)
		return
	}
	isItem := parent.Kind == tree.List
	if l.goesWhole(n, isItem) {
		l.remove[n] = true
		if !l.live.hasOurs(n) && !l.takesUnowned() {
			l.doubtClaim(n)
		}
		return
	}
	if isItem || n.Decl.IsStructPointer() {
		l.spareCore(n)
	}
	// A map, a list or a group of fields, which can hold other people's entries.
	l.visitOtherChildren(nil, n)
	isEmpty := len(n.Children) == 0 && !l.live.fields[n].hasUnseenField
	if isEmpty || l.removesAllChildren(n) || l.takesUnownedRest(n) {
		l.remove[n] = true
	}
	l.disclaimIfLeftHollow(n)
}

// goesWhole reports whether a dropped node goes with all that is in it, whoever wrote that.
func (l *leftovers) goesWhole(n *tree.Node, isItem bool) bool {
	owners, subtreeOwners := l.live.owners(n), l.live.subtreeOwners(n)
	isStructPointer := n.Decl.IsStructPointer()
	if n.Guessed {
		// Other people's fields go only with what has the exact form of a choice of variants, as a probe has.
		isStructPointer = isStructPointer && n.FitsDecl() && len(oneof.Of(n.Decl.Type()).Unions) > 0
	}
	switch {
	case l.live.isAtomic(n):
		// An apply can carry the ignored part of our atomic value, but not of another manager's.
		return isItem || owners.include(us) || !l.mustSpareAPart(n)
	case isItem && owners.include(removable):
		// We drop a container in which someone has set a limit.
		return true
	case isStructPointer && subtreeOwners.include(us):
		return l.ourStructGoesWhole(n)
	case l.mustSpareAPart(n):
		return false
	case isStructPointer && l.live.wasMadeByTakenOver(n):
		// kubectl has applied a probe's port. The defaults around it, or someone's timing, would be invalid
		// alone. But an fsGroup that someone or a webhook has put into the old operator's securityContext is not.
		return l.live.changesCore(n) || l.goesWithItsDefaults(n)
	case isStructPointer && !l.live.hasOthersField(n) && len(l.live.lostCore(n)) > 0:
		// The port of our probe has been edited, so that only the defaults around it are left of what we applied.
		return true
	case l.goesWithItsDefaults(n):
		return true
	case l.live.hasUnownedEntry(n):
		// A webhook's volume is no default, nor is a key that was applied as stringData.
		return false
	}
	// If nobody else has a part in it, it goes with its defaults.
	return !isItem && subtreeOwners == us && !l.isCreatedWithoutUs(n)
}

func (l *leftovers) ourStructGoesWhole(n *tree.Node) bool {
	isOursAlone := !l.live.hasOthersField(n) && !l.ignored.within(n)
	switch o := l.live.fields[n]; {
	case o.isInterimOnly && o.owners.include(us):
		// A patch owns the defaults that it gave rise to, so this may never have been in an intent.
		return isOursAlone || l.live.changesCore(n)
	case o.isInterimOnly, o.isTransferredOnly:
		// We have only a part in it, and never asked for that. What was to go whole has gone, or has become ours whole.
		return isOursAlone || slices.ContainsFunc(l.live.lostCore(n), l.live.hasOurs)
	}
	// We drop a probe whose timing someone has tuned. The timing would be invalid alone.
	return true
}

// mustSpareAPart reports whether n has an ignored field, or one that no take-over removes.
func (l *leftovers) mustSpareAPart(n *tree.Node) bool {
	return l.ignored.within(n) || l.live.hasSpared(n)
}

func (l *leftovers) removesAllChildren(n *tree.Node) bool {
	stays := func(child *tree.Node) bool { return !l.remove[child] }
	return len(n.Children) > 0 && !slices.ContainsFunc(n.Children, stays) && !l.live.fields[n].hasUnseenField
}

// anotherApplierWants reports whether another applier asks for all that is ours in n.
// Then it stays for their sake. An updater, in contrast, owns whatever it once sent.
func (l *leftovers) anotherApplierWants(n *tree.Node) bool {
	if !l.live.subtreeOwners(n).include(applier) {
		return false
	}
	return !n.Any(func(n *tree.Node) bool {
		return l.live.owners(n).include(removable) && !l.live.subtreeOwners(n).include(applier)
	})
}
