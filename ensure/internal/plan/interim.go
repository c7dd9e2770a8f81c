package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The server gives the fields that a content patch changes an Update entry. The process may die
// before the ownership patch removes that. So the entry is read as a part of ours.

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

// CheckManager is the field manager of dry runs that must not count as ours. No object has an entry of it.
const CheckManager = "workloadkit-check"
