package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// removals are the live fields that a fresh create would not have, apart from
// what others added: those we dropped, and those that conflict with what we want.
type removals struct {
	*comparison
	wanted     nodeSet // the live nodes that the apply sends too
	remove     nodeSet // the live nodes that must go, each with all that is in it
	dropped    nodeSet // the outermost live nodes that we have a part in, and that the apply does not send
	emptied    nodeSet // the live nodes that we want empty, and that lose a part
	needed     nodeSet // the live fields that stay although we take their manager over
	disclaimed nodeSet // the live nodes that stay, and on which others' claims go, as those would read as atomic

	// Only the server can tell what is to become of these.
	mayBeSentEmpty, mayBeDefaulted nodeSet
	// needsFresh says that a fresh create would tell whether something that nobody owns is to stay.
	needsFresh bool
}

// removable are the managers whose fields go when the intent does not have them.
const removable = us | takenOver

func findRemovals(c *comparison) *removals {
	r := &removals{
		comparison: c, wanted: nodeSet{}, remove: nodeSet{}, emptied: nodeSet{}, dropped: nodeSet{},
		needed: nodeSet{}, disclaimed: nodeSet{}, mayBeSentEmpty: nodeSet{}, mayBeDefaulted: nodeSet{},
	}
	r.visitWanted(c.want, c.live.root)
	for _, reference := range c.live.root.Get("metadata", "ownerReferences").Items() {
		if c.intent.IsDisowned(reference) {
			r.remove[reference] = true
		}
	}
	if c.live.isMarkedForDeletion() {
		r.remove[c.live.deletionMark()] = true
	}
	return r
}

func (r *removals) takesAnything() bool { return len(r.remove)+len(r.disclaimed) > 0 }

// visitWanted finds what must go from a live node that the intent has too.
func (r *removals) visitWanted(want, live *tree.Node) {
	r.wanted[live] = true
	if r.ignored.Is(live) {
		return
	}
	r.checkAtomicBeforeReplacing(want, live)
	if live.Kind == tree.List && live.Keys == nil {
		return
	}
	if want.Kind != live.Kind {
		// A map becomes null. The server would keep it for any entry that has another owner too.
		r.visitOtherChildren(nil, live)
		return
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if counterpart != nil {
			r.visitWanted(want.Children[index], counterpart)
		}
	}
	r.visitOtherChildren(want, live)
	for _, child := range live.Children {
		if !r.wanted[child] && r.live.hasOurs(child) {
			r.dropped[child] = true
		}
	}
	if (len(want.Children) == 0 || onlyEmptyLists(want)) && r.losesAPart(live) {
		r.emptied[live] = true
	}
}

// visitOtherChildren finds what must go among the children of live that want lacks. want is nil if the intent lacks live too.
func (r *removals) visitOtherChildren(want, live *tree.Node) {
	for _, child := range live.Children {
		if !r.wanted[child] {
			r.visitDropped(live, child)
		}
	}
	switch {
	case live.Guessed && !r.displacesOurs(want, live):
	case live.Kind == tree.List:
		r.removeClashingItems(want, live)
	case live.Decl.Is(kube.Struct):
		r.removeExcludedFields(want, live)
		r.removeStaleDefaults(want, live)
	}
}

// visitDropped finds what must go of a live node that the intent does not have.
func (r *removals) visitDropped(parent, n *tree.Node) {
	if !r.live.subtreeOwners(n).include(removable) || r.ignored.Is(n) || r.needed[n] || r.anotherApplierWants(n) {
		return
	}
	if r.live.fields[n].sentEmpty == yes && !r.live.hasOurs(n) {
		r.visitSentEmpty(n)
		return
	}
	isItem := parent.Kind == tree.List
	if r.goesWhole(n, isItem) {
		r.remove[n] = true
		if !r.live.hasOurs(n) && !r.takesUnowned() {
			r.checkAtomicBeforeRemoving(n)
		}
		return
	}
	if isItem || n.Decl.IsStructPointer() {
		r.spareEssentials(n)
	}
	// A map, a list or a group of fields, which can hold other people's entries.
	r.visitOtherChildren(nil, n)
	isEmpty := len(n.Children) == 0 && !r.live.fields[n].hasUnseenField
	if isEmpty || r.removesAllChildren(n) || r.takesUnownedRest(n) {
		r.remove[n] = true
	}
	r.disclaimIfLeftEmpty(n)
}

// goesWhole reports whether a dropped node goes with all that is in it, whoever wrote that.
func (r *removals) goesWhole(n *tree.Node, isItem bool) bool {
	owners, subtreeOwners := r.live.owners(n), r.live.subtreeOwners(n)
	isStructPointer := n.Decl.IsStructPointer()
	if n.Guessed {
		// Other people's fields go only with what has the exact form of a choice of variants, as a probe has.
		isStructPointer = isStructPointer && n.FitsDecl() && len(oneof.Of(n.Decl.Type()).Unions) > 0
	}
	switch {
	case r.live.isAtomic(n):
		// An apply can carry the ignored part of our atomic value, but not of another manager's.
		return isItem || owners.include(us) || !r.mustSpareAPart(n)
	case isItem && owners.include(removable):
		// We drop a container in which someone has set a limit.
		return true
	case isStructPointer && subtreeOwners.include(us):
		return r.ourStructGoesWhole(n)
	case r.mustSpareAPart(n):
		return false
	case isStructPointer && r.live.wasMadeByTakenOver(n):
		// kubectl has applied a probe's port. The defaults around it, or someone's timing, would be invalid
		// alone. But an fsGroup that someone or a webhook has put into the old operator's securityContext is not.
		return r.live.changesEssentials(n) || r.goesWithItsDefaults(n)
	case isStructPointer && !r.live.hasOthersField(n) && len(r.live.lostEssentials(n)) > 0:
		// The port of our probe has been edited, so that only the defaults around it are left of what we applied.
		return true
	case r.goesWithItsDefaults(n):
		return true
	case r.live.hasUnownedEntry(n):
		// A webhook's volume is no default, nor is a key that was applied as stringData.
		return false
	}
	// If nobody else has a part in it, it goes with its defaults.
	return !isItem && subtreeOwners == us && !r.isCreatedWithoutUs(n)
}

func (r *removals) ourStructGoesWhole(n *tree.Node) bool {
	isOursAlone := !r.live.hasOthersField(n) && !r.ignored.Within(n)
	switch o := r.live.fields[n]; {
	case o.isInterimOnly && o.owners.include(us):
		// A patch owns the defaults that it gave rise to, so this may never have been in an intent.
		return isOursAlone || r.live.changesEssentials(n)
	case o.isInterimOnly, o.isProvisionalOnly:
		// We have only a part in it, and never asked for that. What was to go whole has gone, or has become ours whole.
		return isOursAlone || slices.ContainsFunc(r.live.lostEssentials(n), r.live.hasOurs)
	}
	// We drop a probe whose timing someone has tuned. The timing would be invalid alone.
	return true
}

// mustSpareAPart reports whether n has an ignored field, or one that no take-over removes.
func (r *removals) mustSpareAPart(n *tree.Node) bool {
	return r.ignored.Within(n) || r.live.hasSpared(n)
}

func (r *removals) removesAllChildren(n *tree.Node) bool {
	stays := func(child *tree.Node) bool { return !r.remove[child] }
	return len(n.Children) > 0 && !slices.ContainsFunc(n.Children, stays) && !r.live.fields[n].hasUnseenField
}

// anotherApplierWants reports whether another applier asks for all that is ours in n.
// Then it stays for their sake. An updater, in contrast, owns whatever it once sent.
func (r *removals) anotherApplierWants(n *tree.Node) bool {
	if !r.live.subtreeOwners(n).include(applier) {
		return false
	}
	return !n.Any(func(n *tree.Node) bool {
		return r.live.owners(n).include(removable) && !r.live.subtreeOwners(n).include(applier)
	})
}
