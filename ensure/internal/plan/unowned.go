package plan

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// When an apply removes the last owned entry of a map, list or struct, the server removes all of that. With
// data.old, it would remove a password that was applied as stringData, and with the old operator's
// volume that of a webhook: nobody owns those. So the ownership patch first gives them a manager.

// keeper is the name of that manager. It is a stored format.
const keeper = "workloadkit-kept"

// keepUnowned takes a node that is to stay although the apply does not name it, once its children are decided.
func (l *leftovers) keepUnowned(parent, n *tree.Node) {
	if !l.losesAPart(n) {
		return
	}
	// The server overlooks all that others own in an item which nobody owns, such as a webhook's sidecar.
	if parent.Kind == tree.List {
		l.keepNode(n)
		return
	}
	// An entry of a map is like such an item. If nobody owns pools.a, removing pools.a.backup.bucket would remove all
	// of pools.a.backup. A nested map that we own itself is safe, as we give that up first.
	isStructThatLoses := func(child *tree.Node) bool { return l.losesAPart(child) && !l.live.owners(child).include(us) }
	mayBeEntry := n.Kind == tree.Object && !parent.Decl.Is(kube.Struct)
	if mayBeEntry && slices.ContainsFunc(n.Children, isStructThatLoses) {
		l.keepNode(n)
	}
	l.keepRest(n)
}

// keepRest has the keeper own what stays of n, unless an owned field among that holds the rest.
func (l *leftovers) keepRest(n *tree.Node) {
	isAtRisk := func(child *tree.Node) bool {
		return !l.remove[child] && !l.wanted[child] && !isSwitchAtItsDefault(n, child)
	}
	if slices.ContainsFunc(n.Children, isAtRisk) && !slices.ContainsFunc(n.Children, l.isHeld) {
		l.keepAll(n)
	}
}

func (l *leftovers) keepAll(n *tree.Node) {
	if l.remove[n] {
		return
	}
	if n.IsItem() || len(n.Children) == 0 || l.isSurelyAtomicList(n) {
		l.keepNode(n)
		return
	}
	if n.Kind == tree.Object {
		l.keepNode(n)
	}
	// No entry can name the items of a list whose keys are not known. That stays with the struct around it.
	if n.Kind == tree.Object || n.Keys != nil {
		for _, child := range n.Children {
			l.keepAll(child)
		}
	}
}

func (l *leftovers) keepNode(n *tree.Node) {
	if !l.hasOwner(n) {
		l.kept[n] = true
	}
}

func (l *leftovers) takesKeeperOver() bool { return slices.Contains(l.intent.request.TakeOver, keeper) }

// goesWithTheKeeper reports whether n would need the keeper in a call that takes that over. The next call would remove it unplanned.
func (l *leftovers) goesWithTheKeeper(n *tree.Node) bool {
	if !l.takesKeeperOver() || !l.losesAPart(n) || l.mustSpareAPart(n) {
		return false
	}
	return !l.isHeld(n)
}

func (l *leftovers) losesAPart(n *tree.Node) bool {
	return !l.remove[n] && n.Any(func(n *tree.Node) bool { return l.remove[n] })
}

// hasOwner reports whether an entry other than ours will have n itself after the ownership patch.
func (l *leftovers) hasOwner(n *tree.Node) bool {
	isOnlyCounted := slices.Contains(l.live.folded, n)
	return l.live.owners(n)&^us != 0 && !l.disclaimed[n] && !isOnlyCounted
}

// isHeld reports whether the server will find an owned field in n, and so leave what is around n.
func (l *leftovers) isHeld(n *tree.Node) bool {
	switch {
	case l.remove[n]:
		return false
	case l.kept[n], l.live.fields[n].hasUnseenField:
		return true
	case n.IsItem(), l.live.isAtomic(n):
		return l.hasOwner(n)
	}
	return slices.ContainsFunc(n.Children, l.isHeld)
}

// hasUnownedEntry reports whether n is a map or keyed list with an entry that nobody owns, or only groups such ones, as resources does.
// Only Kubernetes' own structs count. In a custom resource's, a whole map can be a default.
func (l *liveObject) hasUnownedEntry(n *tree.Node) bool {
	switch {
	case l.isAtomic(n):
		return false
	case n.Kind == tree.List, n.Decl.Is(kube.Map):
		return slices.ContainsFunc(n.Children, func(entry *tree.Node) bool { return l.subtreeOwners(entry) == 0 })
	}
	isGroup := n.Decl.Is(kube.Struct) && !n.Decl.IsStructPointer() && len(coreOf(n)) == 0
	return isGroup && strings.HasPrefix(n.Decl.Type().PkgPath(), "k8s.io/") && slices.ContainsFunc(n.Children, l.hasUnownedEntry)
}

// isSwitchAtItsDefault is true of a strategy's `type: RollingUpdate`, which the server puts back by itself.
func isSwitchAtItsDefault(parent, field *tree.Node) bool {
	return slices.ContainsFunc(oneof.Of(parent.Decl.Type()).Switches, func(s oneof.Switch) bool {
		return s.Field == field.Name && s.Default == field.Text
	})
}

// withKeeper returns the entries with the kept nodes in the keeper's.
func (l *leftovers) withKeeper(entries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	if len(l.kept) == 0 {
		return entries, nil
	}
	version := l.intent.request.GVK.GroupVersion().String()
	index := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == keeper && e.APIVersion == version })
	if index < 0 {
		index = len(entries)
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: keeper, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: version, FieldsType: "FieldsV1",
		})
	}
	return fieldset.Transfer{ShareNodeOnly: l.kept}.Rewrite(l.live.root, entries, index)
}
