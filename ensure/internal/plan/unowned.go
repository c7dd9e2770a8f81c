package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// When an apply removes the last owned entry of a map, the server removes the whole map. With
// data.old, it would remove a password that was applied as stringData, and that nobody
// owns. So the ownership patch first gives such entries a manager. The same goes for a webhook's field in a struct.

// keeper is the name of that manager. It is a stored format.
const keeper = "workloadkit-kept"

// keepUnowned takes a map or struct that the apply does not send, and of which some entries are to stay.
func (l *leftovers) keepUnowned(n *tree.Node) {
	staying := slices.DeleteFunc(slices.Clone(n.Children), func(child *tree.Node) bool { return l.remove[child] })
	isOwned := func(child *tree.Node) bool {
		return l.live.subtreeOwners(child) != 0 && !slices.Contains(l.live.folded, child)
	}
	staysAnyway := l.live.owners(n) != 0 || slices.ContainsFunc(staying, isOwned)
	if staysAnyway || len(staying) == len(n.Children) {
		return
	}
	for _, child := range staying {
		if !isSwitchAtItsDefault(n, child) {
			l.unowned[child] = true
		}
	}
}

// keepUnownedItem takes a list item that stays. If nobody owns it, as with a webhook's sidecar, the server
// removes each struct in it that we remove a field from, whoever owns the rest of that struct.
func (l *leftovers) keepUnownedItem(item *tree.Node) {
	losesAPart := func(field *tree.Node) bool {
		return !l.remove[field] && field.Any(func(n *tree.Node) bool { return l.remove[n] })
	}
	if l.live.owners(item) == 0 && slices.ContainsFunc(item.Children, losesAPart) {
		l.unownedItems[item] = true
	}
}

// isSwitchAtItsDefault is true of a strategy's `type: RollingUpdate`, which the server puts back by itself.
func isSwitchAtItsDefault(parent, field *tree.Node) bool {
	return slices.ContainsFunc(oneof.Of(parent.Decl.Type()).Switches, func(s oneof.Switch) bool {
		return s.Field == field.Name && s.Default == field.Text
	})
}

// withKeeper returns the entries with the unowned nodes in the keeper's.
func (l *leftovers) withKeeper(entries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	if len(l.unowned)+len(l.unownedItems) == 0 {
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
	return fieldset.Transfer{Take: l.unowned, TakeItems: l.unownedItems, Granular: l.live.isGranular}.Rewrite(l.live.root, entries, index)
}
