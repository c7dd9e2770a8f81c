package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Changes is the difference that a write made. It holds no values.
type Changes struct {
	Paths    []string
	Managers []string // who, other than us, had written those fields
	Restarts bool     // one of them is in a pod template
}

// Content returns the live object's tree.
func (p *Plan) Content() *tree.Node { return p.live }

// Changes compares the live object with what it became. The digest annotation
// is listed only if nothing else changed.
func (p *Plan) Changes(after *tree.Node) Changes {
	d := differ{plan: p}
	d.compare(p.live, after, false)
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
	plan *Plan
	path tree.Path
}

func (d *differ) compare(before, after *tree.Node, inTemplate bool) {
	if tree.Equal(before, after) {
		return
	}
	either := before
	if either == nil {
		either = after
	}
	if len(d.path) == 3 && slices.Contains(kinds.Bookkeeping, either.Name) { // metadata.annotations[...]
		return
	}
	inTemplate = inTemplate || kinds.StartsPods(either.Decl.Type())
	both := before != nil && after != nil
	switch {
	case len(before.Items())+len(after.Items()) == 0, both && before.Kind != after.Kind,
		!both && (either.Decl.IsUnit() || either.Name == ""),
		// An item that is its own key has no path but its value.
		either.Kind == tree.List && (either.Keys == nil || len(either.Keys.Names) == 0):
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
	if before != nil && before.By > 0 && before.Under&tree.Ours == 0 {
		d.Managers = append(d.Managers, d.plan.entries[before.By-1].Manager)
	}
}
