package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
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
		return before.changesTo(d.removals.predicted()), nil
	}
	written, err := d.comparison.intent.read(after)
	if err != nil {
		return Changes{}, err
	}
	return before.changesTo(written.root), nil
}

// changesTo returns the difference to after. It lists the digest annotation only if nothing else changed.
func (l *liveObject) changesTo(after *tree.Node) Changes {
	d := differ{live: l}
	d.compare(l.root, after, change{})

	var changes Changes
	for _, change := range d.found {
		changes.Paths = append(changes.Paths, change.path.String())
		changes.Restarts = changes.Restarts || change.inTemplate
		manager := l.takenBy(change.before)
		if manager != "" {
			changes.Managers = append(changes.Managers, manager)
		}
	}
	if len(changes.Paths) > 1 {
		changes.Paths = slices.DeleteFunc(changes.Paths, func(path string) bool { return path == marks.DigestPath.String() })
	}
	changes.Paths, changes.Managers = sortedSet(changes.Paths), sortedSet(changes.Managers)
	return changes
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// A change is one place where two trees differ. Either side may be absent.
type change struct {
	path          tree.Path
	before, after *tree.Node
	inTemplate    bool
	inAtomic      bool // it is a part of a value that the server replaces whole
}

type differ struct {
	live *liveObject // which the older tree is of
	// exact makes it look into atomic lists too.
	exact bool
	found []change
}

// compare collects the differences between two nodes, which are at the place that at describes.
func (d *differ) compare(before, after *tree.Node, at change) {
	if tree.Equal(before, after) {
		return
	}
	either := cmp.Or(before, after)
	isAnnotation := len(at.path) == 3 // metadata.annotations[...]
	// kubectl's copy of the object can hold an old password, so that a take-over removes it is worth telling.
	dropsLastApplied := after == nil && either.Name == corev1.LastAppliedConfigAnnotation
	if isAnnotation && slices.Contains(kinds.Bookkeeping, either.Name) && !dropsLastApplied {
		return
	}
	at.before, at.after = before, after
	at.inTemplate = at.inTemplate || kinds.StartsPods(either.Decl.Type())

	keys, canPair := either.Keys, false
	if d.exact && keys == nil {
		keys, canPair = pairAtomicItems(before, after)
	}
	if !canPair && changesAsOne(before, after) {
		d.found = append(d.found, at)
		return
	}
	if either.Kind == tree.List && !tree.InOrder(keys.Pair(before.Items(), after.Items())) {
		d.found = append(d.found, at)
	}

	enter := func(parent *tree.Node, index int, childBefore, childAfter *tree.Node) {
		inside := at
		if before != nil && d.live.isAtomic(before) {
			inside.inAtomic = true
		}
		inside.path = append(slices.Clip(at.path), tree.StepBy(keys, parent, index))
		d.compare(childBefore, childAfter, inside)
	}
	for index, counterpart := range tree.Counterparts(before, after, keys) {
		if !tree.Equal(before.Children[index], counterpart) {
			enter(before, index, before.Children[index], counterpart)
		}
	}
	for index, counterpart := range tree.Counterparts(after, before, keys) {
		if counterpart == nil {
			enter(after, index, nil, after.Children[index])
		}
	}
}

// pairAtomicItems pairs the items of two lists without keys by name if each has its own, or else by position.
func pairAtomicItems(before, after *tree.Node) (keys *tree.Keys, ok bool) {
	if before == nil || after == nil || before.Kind != tree.List || after.Kind != tree.List {
		return nil, false
	}
	if hasDistinctNames(before) && hasDistinctNames(after) {
		return &tree.Keys{Names: []string{"name"}}, true
	}
	return nil, len(before.Children) == len(after.Children)
}

func hasDistinctNames(list *tree.Node) bool {
	names := sets.New("")
	for _, item := range list.Children {
		names.Insert(tree.KeyValue(item, "name"))
	}
	return names.Len() == len(list.Children)+1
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
