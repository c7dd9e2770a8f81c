package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// Where an apply cannot get through, a patch stands in for it, and the server gives the changed fields
// an Update entry. The process may die before the next write. So that entry is read as a part of
// ours, and the next ownership patch moves it there.

const interimPrefix = "workloadkit-interim-"

// InterimManager returns the name of that entry for a field manager. It is a stored format. Under the
// manager's own name, its fields could not be told from those of the caller's other updates, which must stay.
func InterimManager(manager string) string {
	sum := sha256.Sum256([]byte(manager))
	return interimPrefix + hex.EncodeToString(sum[:4])
}

func isInterimOf(manager string, entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, interimPrefix) && entry.Manager == InterimManager(manager)
}

func (l *liveObject) isInterim(entry metav1.ManagedFieldsEntry) bool {
	return isInterimOf(l.manager, entry)
}

func (l *liveObject) hasInterimEntry() bool { return slices.ContainsFunc(l.entries, l.isInterim) }

// readInterimEntries must follow the reading of our entry.
func (l *liveObject) readInterimEntries() error {
	for index := range l.entries {
		if !l.isInterim(l.entries[index]) {
			continue
		}
		if err := l.readEntry(index, us); err != nil {
			return err
		}
	}
	return nil
}

// withInterimAsOurs returns a copy of the entries. The interim ones are left empty, for [fieldset.Transfer] to drop.
func (l *liveObject) withInterimAsOurs(entries []metav1.ManagedFieldsEntry, ours int) (_ []metav1.ManagedFieldsEntry, err error) {
	entries = slices.Clone(entries)
	for index := range entries {
		if !l.isInterim(entries[index]) {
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
