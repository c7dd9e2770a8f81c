package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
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
