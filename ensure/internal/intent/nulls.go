package intent

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// In free-form content, such as Helm values, `affinity: null` means something,
// and a create stores it. Where a custom resource has a schema, a create drops a
// null, and an apply is refused for it. Only the server knows which is which. So
// an intent keeps the nulls that a fresh create has or, until that has been
// asked for, those that the live object has. The digest covers the others, so that
// a new null, or one that someone has removed, leads to a write.

// dropUnstoredNulls removes the nulls from Full that the server is not known to store.
func (i *Intent) dropUnstoredNulls() error {
	hasNull := func(n *tree.Node) bool {
		return n.Kind == tree.Object && slices.ContainsFunc(n.Children, (*tree.Node).IsNull)
	}
	if !i.Full.Any(hasNull) {
		return nil
	}
	i.withNulls = i.Full.Clone()

	stored, err := i.readWithKeys(i.request.ShowsNulls)
	if err == nil {
		i.dropNulls(i.Full, stored, nil)
	}
	return err
}

// readWithKeys returns the content of obj, which may be nil, with the list keys that its managedFields show.
func (i *Intent) readWithKeys(obj client.Object) (*tree.Node, error) {
	if obj == nil {
		return nil, nil
	}
	root, err := i.TreeOf(obj)
	if err != nil {
		return nil, err
	}
	for _, entry := range obj.GetManagedFields() {
		err := fieldset.Walk(&entry, root, func(field fieldset.Field) {
			if field.Keys != nil {
				field.Node.Keys = field.Keys
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

// dropNulls removes the null fields of want that stored, which may be absent, does not have.
func (i *Intent) dropNulls(want, stored *tree.Node, path tree.Path) {
	var keys *tree.Keys
	if stored != nil {
		keys = stored.Keys
	}
	counterparts := tree.Counterparts(want, stored, keys)
	var rest []*tree.Node
	for index, child := range want.Children {
		childPath := append(path, tree.StepTo(want, index)) //nolint:gocritic // It is used up before the next append.
		if want.Kind == tree.Object && child.IsNull() && !counterparts[index].IsNull() {
			i.droppedNulls = append(i.droppedNulls, childPath.String())
			continue
		}
		i.dropNulls(child, counterparts[index], childPath)
		rest = append(rest, child)
	}
	want.Children = rest
}

// LeavesOutNulls reports whether Full lacks a desired null, because nothing shows that the server stores it.
func (i *Intent) LeavesOutNulls() bool { return len(i.droppedNulls) > 0 }

// WithAllNulls returns Full with every desired null, for a dry run that shows which of them the server stores.
func (i *Intent) WithAllNulls() *tree.Node {
	if i.withNulls == nil {
		return i.Full
	}
	return i.stamped(i.withNulls, i.Digest)
}
