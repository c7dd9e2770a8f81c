package plan

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Changes is the difference that a write made. It holds no values.
type Changes struct {
	Paths    []string
	Managers []string // who, other than us, had written those fields
	Restarts bool     // one of them is in a pod template
}

// Changes compares the live object with what it became. If after is nil, it
// compares with what the write is expected to leave. It must not be called if
// the object was up to date.
func (d Decision) Changes(after client.Object) (Changes, error) {
	before := d.comparison.live
	if after == nil {
		return before.changesTo(d.leftovers.predicted()), nil
	}
	written, err := d.comparison.intent.read(after)
	if err != nil {
		return Changes{}, err
	}
	return before.changesTo(written.root), nil
}

// changesTo lists the digest annotation only if nothing else changed.
func (l *liveObject) changesTo(after *tree.Node) Changes {
	d := differ{live: l}
	d.compare(l.root, after, false)
	if len(d.Paths) > 1 {
		d.Paths = slices.DeleteFunc(d.Paths, func(path string) bool { return path == digestPath })
	}
	slices.Sort(d.Paths)
	slices.Sort(d.Managers)
	d.Paths, d.Managers = slices.Compact(d.Paths), slices.Compact(d.Managers)
	return d.Changes
}

var digestPath = tree.Path{tree.FieldStep("metadata"), tree.FieldStep("annotations"), tree.FieldStep(DigestAnnotation)}.String()

type differ struct {
	Changes
	live *liveObject
	path tree.Path
}

func (d *differ) compare(before, after *tree.Node, inTemplate bool) {
	if tree.Equal(before, after) {
		return
	}
	either := cmp.Or(before, after)
	isAnnotation := len(d.path) == 3 // metadata.annotations[...]
	if isAnnotation && slices.Contains(kinds.Bookkeeping, either.Name) {
		return
	}
	inTemplate = inTemplate || kinds.StartsPods(either.Decl.Type())
	if changesAsOne(before, after) {
		d.report(before, inTemplate)
		return
	}

	if either.Kind == tree.List && !tree.InOrder(either.Keys.Pair(before.Items(), after.Items())) {
		d.report(before, inTemplate)
	}
	counterparts := tree.Counterparts(before, after, either.Keys)
	for index, child := range before.Items() {
		d.enter(either, child, child, counterparts[index], inTemplate)
	}
	for index, counterpart := range tree.Counterparts(after, before, either.Keys) {
		if counterpart == nil {
			d.enter(either, after.Children[index], nil, after.Children[index], inTemplate)
		}
	}
}

// changesAsOne reports whether a difference is named by this node's path, and not by those of its children.
func changesAsOne(before, after *tree.Node) bool {
	either := cmp.Or(before, after)
	switch {
	case len(before.Items())+len(after.Items()) == 0:
		return true
	case either.Kind == tree.List && either.Keys == nil:
		return true
	case either.Kind == tree.List && len(either.Keys.Names) == 0:
		// An item of a set has no path but its value.
		return true
	case before == nil || after == nil:
		// A container or a probe comes or goes.
		return either.IsItem() || either.Decl.IsStructPointer()
	}
	return before.Kind != after.Kind
}

func (d *differ) enter(parent, child, before, after *tree.Node, inTemplate bool) {
	step := tree.FieldStep(child.Name)
	if parent.Kind == tree.List {
		step = tree.ItemStep(parent.Keys, child)
	}
	d.path = append(d.path, step)
	d.compare(before, after, inTemplate)
	d.path = d.path[:len(d.path)-1]
}

func (d *differ) report(before *tree.Node, inTemplate bool) {
	d.Paths = append(d.Paths, d.path.String())
	d.Restarts = d.Restarts || inTemplate
	manager := d.live.takenBy(before)
	if manager != "" {
		d.Managers = append(d.Managers, manager)
	}
}
