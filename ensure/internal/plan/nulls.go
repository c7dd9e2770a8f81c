package plan

import (
	"cmp"
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// In free-form content, such as Helm values, `affinity: null` means something,
// and a create stores it. Where a custom resource has a schema, a create drops a
// null, and an apply is refused for it. Only the server knows which is which. So
// an intent keeps the nulls that a fresh create has or, until that has been
// asked for, those that the live object has. The digest covers the others, so that
// a new null, or one that someone has removed, leads to a write.

func (i *Intent) dropUnstoredNulls() error {
	hasNull := func(n *tree.Node) bool {
		return n.Kind == tree.Object && slices.ContainsFunc(n.Children, (*tree.Node).IsNull)
	}
	if !i.full.Any(hasNull) {
		return nil
	}
	i.withNulls = i.full.Clone()

	witness := cmp.Or(i.request.Fresh, i.request.AppliedWithNulls, i.request.Live)
	if witness == nil {
		i.dropNulls(i.full, nil, nil)
		return nil
	}
	stored, err := i.read(witness)
	if err != nil {
		return err
	}
	i.dropNulls(i.full, stored.root, nil)
	return nil
}

// dropNulls removes the null fields of want that stored, which may be absent, does not have.
func (i *Intent) dropNulls(want, stored *tree.Node, path tree.Path) {
	var keys *tree.Keys
	if stored != nil {
		keys = stored.Keys
	}
	counterparts := tree.Counterparts(want, stored, keys)
	var kept []*tree.Node
	for index, child := range want.Children {
		childPath := append(path, tree.StepTo(want, index)) //nolint:gocritic // It is used up before the next append.
		if want.Kind == tree.Object && child.IsNull() && !counterparts[index].IsNull() {
			i.droppedNulls = append(i.droppedNulls, childPath.String())
			continue
		}
		i.dropNulls(child, counterparts[index], childPath)
		kept = append(kept, child)
	}
	want.Children = kept
}

// HasUncheckedNulls reports whether a write must wait for Observed.Fresh to show which nulls to send.
func (i *Intent) HasUncheckedNulls() bool { return len(i.droppedNulls) > 0 && !i.request.AskedForFresh }
