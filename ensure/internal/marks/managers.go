package marks

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

const (
	// CheckManager is the field manager of dry runs that must not count as ours. No object has an entry of it.
	CheckManager = "workloadkit-check"
	// UnownedManager stands for the fields that nobody owns, when it is taken over.
	// Release 2 gave such fields an entry under this name.
	UnownedManager = "workloadkit-kept"

	interimPrefix = "workloadkit-interim-"
	// provisionalKey is a field that no object has, under f:metadata in our entry.
	provisionalKey = "f:workloadkit-provisional"
)

// OurEntry returns the index of the manager's apply entry, or -1.
func OurEntry(entries []metav1.ManagedFieldsEntry, manager string) int {
	return slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
	})
}

// InterimManager returns the name under which a manager patches content, until its own entry is recorded. Under
// the manager's own name, those fields could not be told from those of the caller's other updates, which must stay.
func InterimManager(manager string) string { return interimPrefix + shortDigest(manager) }

// IsInterimOf reports whether an entry is that of the manager's [InterimManager].
func IsInterimOf(manager string, entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, interimPrefix) && entry.Manager == InterimManager(manager)
}

type entryFields struct {
	Metadata map[string]*metav1.FieldsV1 `json:"f:metadata"`
}

// LastApplied returns a provisional entry as the last apply left it, or nil if the entry is not provisional.
// Release 2 marked its entry so when it had added others' fields to it, for the next apply to remove.
// The fields of the result are {} if there has been no apply.
func LastApplied(entry *metav1.ManagedFieldsEntry) (*metav1.ManagedFieldsEntry, error) {
	raw := fieldset.Raw(entry)
	if !bytes.Contains(raw, []byte(provisionalKey)) {
		return nil, nil
	}
	var fields entryFields
	if err := json.Unmarshal(raw, &fields); err != nil || fields.Metadata[provisionalKey] == nil {
		return nil, err
	}
	return &metav1.ManagedFieldsEntry{FieldsV1: fields.Metadata[provisionalKey]}, nil
}

var (
	setLabelKey = []byte(`"f:` + SetLabel + `"`)
	digestKey   = []byte(`"f:` + DigestAnnotation + `"`)
)

// OwnsDigest reports whether an entry has the digest annotation.
func OwnsDigest(entry *metav1.ManagedFieldsEntry) bool { return ownsKey(entry, digestKey) }

// IsSetLabelApplied reports whether some apply entry owns the set label, as that of a set which has written the object does.
func IsSetLabelApplied(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Operation == metav1.ManagedFieldsOperationApply && ownsKey(&e, setLabelKey)
	})
}

// ownsKey reports whether an entry has a label or an annotation, other than under its provisional mark.
func ownsKey(entry *metav1.ManagedFieldsEntry, key []byte) bool {
	raw := fieldset.Raw(entry)
	if bytes.Contains(raw, []byte(provisionalKey)) {
		var fields entryFields
		_ = json.Unmarshal(raw, &fields) // if it fails, the entry has no key
		delete(fields.Metadata, provisionalKey)
		raw, _ = json.Marshal(fields)
	}
	return bytes.Contains(raw, key)
}
