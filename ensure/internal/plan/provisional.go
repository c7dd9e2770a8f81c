package plan

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// Release 2 made fields ours ahead of the apply that removed them, and marked our entry as provisional
// meanwhile. In such an entry, the old operator's runAsUser must not look like a securityContext that
// we have dropped, which goes whole, with someone's fsGroup. The mark holds the entry as our last apply left it.

// provisionalKey is that field, in metadata. It is a stored format.
const provisionalKey = "f:workloadkit-provisional"

type markedFields struct {
	Metadata map[string]*metav1.FieldsV1 `json:"f:metadata"`
}

// readProvisionalMark must directly follow the reading of our entry.
func (l *liveObject) readProvisionalMark() error {
	// An entry with the mark names a field that the object lacks. Nearly no other does.
	if !l.lacksOurs {
		return nil
	}
	var fields markedFields
	if err := json.Unmarshal(fieldset.Raw(&l.entries[l.ours]), &fields); err != nil {
		return err
	}
	applied := &metav1.ManagedFieldsEntry{FieldsV1: fields.Metadata[provisionalKey]}
	if applied.FieldsV1 == nil {
		return nil
	}
	l.isProvisional, l.hasNoApply = true, string(fieldset.Raw(applied)) == "{}"
	wasApplied := nodeSet{}
	err := fieldset.Walk(applied, l.root, func(field fieldset.Field) { wasApplied[field.Node] = true })
	for n, o := range l.fields {
		o.isTransferredOnly = !wasApplied[n]
		l.fields[n] = o
	}
	return err
}

// ownsMetadataKey reports whether an entry has a label or an annotation, other than under its mark.
func ownsMetadataKey(entry *metav1.ManagedFieldsEntry, key []byte) bool {
	raw := fieldset.Raw(entry)
	if bytes.Contains(raw, []byte(provisionalKey)) {
		var fields markedFields
		_ = json.Unmarshal(raw, &fields) // if it fails, the entry has no key
		delete(fields.Metadata, provisionalKey)
		raw, _ = json.Marshal(fields)
	}
	return bytes.Contains(raw, key)
}
