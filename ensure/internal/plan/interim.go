package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Where an apply cannot get through, a patch stands in for it, and the server gives the changed fields
// an Update entry. The process may die before the next write. So that entry is read as a part of
// ours, and the next ownership patch moves it there.

// InterimManager is the name of that entry, and a stored format. Under our own name,
// its fields could not be told from those of the caller's other updates, which must stay.
const InterimManager = "workloadkit-interim"

func isInterim(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == InterimManager }

func (l *liveObject) hasInterimEntry() bool { return slices.ContainsFunc(l.entries, isInterim) }

// readInterimEntries must follow the reading of our entry.
func (l *liveObject) readInterimEntries() error {
	for index := range l.entries {
		if !isInterim(l.entries[index]) {
			continue
		}
		if err := l.readEntry(index, us); err != nil {
			return err
		}
	}
	return nil
}

// withInterimAsOurs returns a copy of the entries. The interim ones are left empty, for [fieldset.Transfer] to drop.
func withInterimAsOurs(entries []metav1.ManagedFieldsEntry, ours int) (_ []metav1.ManagedFieldsEntry, err error) {
	entries = slices.Clone(entries)
	for index := range entries {
		if !isInterim(entries[index]) {
			continue
		}
		entries[ours].FieldsV1, err = fieldset.Union(&entries[ours], &entries[index])
		if err != nil {
			return nil, err
		}
		entries[index].FieldsV1 = nil
	}
	return entries, nil
}

// StandIn returns the content for a patch that is to have the effect of the apply. It takes the
// object and the reply to a dry run of the apply, and leaves out what the server has made of
// that: the patch would own a webhook's sidecar, and store a node port that was never allocated.
func (d Decision) StandIn(object, dryRun client.Object) (*tree.Node, error) {
	before, err := d.comparison.intent.read(object)
	if err != nil {
		return nil, err
	}
	after, err := d.comparison.intent.read(dryRun)
	if err != nil {
		return nil, err
	}
	return standIn{before, after}.content(before.root, after.root, d.Apply), nil
}

type standIn struct{ before, after *liveObject }

// content returns nil to leave a node out. Only after is never nil.
func (s standIn) content(before, after, sent *tree.Node) *tree.Node {
	if sent == nil && !s.before.hasOurs(before) {
		return before // the apply neither sets nor drops anything here
	}
	keys := after.Keys
	if keys == nil && before != nil {
		keys = before.Keys // we have dropped the last item that had an owner
	}
	isAtomic := after.Kind != tree.Object && keys == nil
	switch {
	case sent != nil && sent.Kind != after.Kind, isAtomic && sent != nil && s.after.hasOurs(after):
		return sent
	case isAtomic && sent == nil && s.after.subtreeOwners(after) == 0:
		return nil // we have dropped it, and a default has taken its place
	case isAtomic:
		return after
	}
	result := after.Shell()
	inBefore, inSent := tree.Counterparts(after, before, keys), tree.Counterparts(after, sent, keys)
	for index, child := range after.Children {
		child = s.content(inBefore[index], child, inSent[index])
		if child != nil {
			result.Children = append(result.Children, child)
		}
	}
	return result
}
