package plan

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Removes reports whether the write is to remove any live field.
func (d Decision) Removes() bool { return len(d.removals.remove) > 0 }

// Survivors returns the fields that the apply was to remove, and that its reply
// still has. Nothing showed beforehand that they would stay:
//
//   - A cache has hidden the entry of an updater that owns them too.
//   - They are in a list or map that we owned whole, and that its CRD has since given keys.
func (d Decision) Survivors(reply client.Object) ([]tree.Path, error) {
	after, err := d.comparison.intent.read(reply)
	if err != nil {
		return nil, err
	}
	finder := survivorFinder{removals: d.removals, after: after}
	finder.visit(d.comparison.live.root, after.root, nil)
	return finder.found, nil
}

type survivorFinder struct {
	*removals
	after *liveObject
	found []tree.Path
}

// visit collects the survivors in a node, given as it was before the apply and as the reply has it.
func (f *survivorFinder) visit(before, after *tree.Node, path tree.Path) {
	if f.remove[before] {
		// Only what was there before counts. Anything else in its place is new.
		if f.after.subtreeOwners(after) == updater && before.Contains(after) {
			f.found = append(f.found, path)
		}
		return
	}
	hadWhole := f.live.owners(before).include(us) && !slices.ContainsFunc(before.Children, f.live.hasOurs)
	gotKeys := hadWhole && f.after.isGranular(after) && !before.Decl.Is(kube.Struct) && !f.ignored.Is(before)
	for index, counterpart := range tree.Counterparts(after, before, after.Keys) {
		child := after.Children[index]
		switch {
		case counterpart == nil:
		case gotKeys && f.after.subtreeOwners(child) == 0:
			f.found = append(f.found, append(slices.Clip(path), tree.StepTo(after, index)))
		case f.remove[counterpart] || !child.IsScalar():
			f.visit(counterpart, child, append(slices.Clip(path), tree.StepTo(after, index)))
		}
	}
}
