package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Other managers' fields normally stay. Those of a manager that is taken over
// count as ours instead, so they go unless the intent has them.

// takesAll reports whether we take over all of an entry's fields.
func (i *Intent) takesAll(live *liveObject, entry *metav1.ManagedFieldsEntry) bool {
	isOurs := entry.Manager == i.request.Manager && entry.Operation == metav1.ManagedFieldsOperationApply
	if isOurs || entry.Subresource == "status" {
		return false
	}
	hasWritten := func(manager string) bool { return entry.Manager == manager || marks.IsInterimOf(manager, *entry) }
	return slices.ContainsFunc(i.request.TakeOver, hasWritten) || i.tookDigest(live, entry)
}

// tookDigest reports whether a manager has put an earlier state of the object
// back, as `kubectl rollout undo` does with a Deployment. One that restored it
// from a backup has the annotation too, but has not taken it from us.
func (i *Intent) tookDigest(live *liveObject, entry *metav1.ManagedFieldsEntry) bool {
	if i.LeavesAnnotation || !live.hasOurApply() || !marks.OwnsDigest(entry) {
		return false
	}
	return !marks.OwnsDigest(&live.entries[live.ours])
}

// takesTemplate reports whether an entry is a `kubectl rollout undo` of a kind
// where that changes the pod template alone. One from before our last write,
// and so from before we adopted the object, is history and stays.
func (i *Intent) takesTemplate(live *liveObject, entry *metav1.ManagedFieldsEntry) bool {
	isUpdate := entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
	if !isUpdate || !live.hasOurApply() || !slices.Contains(i.Rules.RollbackManagers, entry.Manager) {
		return false
	}
	return !entry.Time.Before(live.entries[live.ours].Time)
}

// readTakenOver reads the entries that we take over, and returns the indexes of the other managers'.
func (i *Intent) readTakenOver(live *liveObject) (remaining []int, err error) {
	var templateOnly, whole []int
	for index := range live.entries {
		entry := &live.entries[index]
		switch {
		case index == live.ours, live.isInterim(*entry):
		case i.takesAll(live, entry):
			whole = append(whole, index)
		case i.takesTemplate(live, entry):
			templateOnly = append(templateOnly, index)
		default:
			remaining = append(remaining, index)
		}
	}
	if len(templateOnly)+len(whole) == 0 {
		return remaining, nil
	}

	// The rollbacks go first, so that sparing what is outside the template spares only theirs.
	for _, index := range templateOnly {
		if err := live.readEntry(index, takenOver); err != nil {
			return nil, err
		}
	}
	spec := live.root.Get("spec")
	for _, n := range slices.Concat(live.root.Children, spec.Items()) {
		if n != spec && n != spec.Get("template") {
			live.spare(n)
		}
	}
	for _, index := range whole {
		if err := live.readEntry(index, takenOver); err != nil {
			return nil, err
		}
	}
	i.spareNeverTaken(live)
	return remaining, nil
}

func (i *Intent) spareNeverTaken(live *liveObject) {
	for _, path := range i.neverTaken(live) {
		for _, n := range path.Select(live.root) {
			o := live.fields[n]
			o.isSpared = o.isSpared || o.subtreeOwners != us // a default that nobody owns can be immutable too
			live.fields[n] = o
			live.spare(n)
		}
	}
}

// neverTaken lists the fields whose removal would roll pods, release a finalizer or be refused.
func (i *Intent) neverTaken(live *liveObject) []tree.Path {
	// Not every immutable field is in the table. Those of a custom resource never are.
	paths := slices.Concat(kinds.NeverTaken, i.Immutable, i.request.Refused.paths())
	for _, rule := range i.Rules.Immutable {
		if rule.AppliesTo(i.Full, live.root) {
			paths = append(paths, rule.Path)
		}
	}
	return paths
}

// spare leaves n with the manager that is taken over, as if that were any other.
func (l *liveObject) spare(n *tree.Node) {
	spared := func(m managers) managers {
		if m.include(takenOver) {
			return m&^takenOver | updater
		}
		return m
	}
	n.Walk(func(n *tree.Node) {
		o := l.fields[n]
		o.owners, o.subtreeOwners = spared(o.owners), spared(o.subtreeOwners)
		l.fields[n] = o
	})
}

func (l *liveObject) hasSpared(n *tree.Node) bool {
	return l.subtreeOwners(n).include(takenOver) && n.Any(func(n *tree.Node) bool { return l.fields[n].isSpared })
}

// wasMadeByTakenOver reports whether a struct is there for a manager that we take over. One
// that creates or updates owns the struct itself, but an applier only the fields that it names.
func (l *liveObject) wasMadeByTakenOver(n *tree.Node) bool {
	o := l.fields[n]
	if o.owners.include(takenOver) {
		return true
	}
	hasOtherAuthor := o.owners.include(updater) || o.subtreeOwners.include(applier)
	return o.inTakenOverApply && !hasOtherAuthor
}

// takeOver makes the fields at path count as ours, whoever has written them.
func (l *liveObject) takeOver(path tree.Path) {
	path.Follow(l.root, func(visit tree.Visit) {
		if visit.HasTarget {
			o := l.fields[visit.Node]
			o.subtreeOwners |= takenOver
			l.fields[visit.Node] = o
		}
		if !visit.IsTarget {
			return
		}
		visit.Node.Walk(func(n *tree.Node) {
			o := l.fields[n]
			o.owners, o.subtreeOwners = o.owners|takenOver, o.subtreeOwners|takenOver
			l.fields[n] = o
		})
	})
}
