package plan

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// The ownership patch makes the old operator's runAsUser ours, and then the apply conflicts. To the
// next decision that would look like a securityContext which we have dropped, and so goes whole,
// with someone's fsGroup. So the patch marks our entry as provisional: it has fields that came
// from no intent. The mark is a field that no object has, so any apply removes it from the entry.

// provisionalKey is that field, in metadata. It is a stored format.
const provisionalKey = "f:workloadkit-provisional"

func isMarkedProvisional(entry *metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Metadata map[string]json.RawMessage `json:"f:metadata"`
	}
	_ = json.Unmarshal(fieldset.Raw(entry), &fields) // it has been read without an error before
	return fields.Metadata[provisionalKey] != nil
}

// takesUnintended reports whether an ownership patch can give us fields that came from no intent.
func (l *liveObject) takesUnintended() bool {
	return l.hasInterimEntry() || l.subtreeOwners(l.root).include(takenOver)
}

func markProvisional(entry *metav1.ManagedFieldsEntry) (err error) {
	mark := &metav1.ManagedFieldsEntry{FieldsV1: &metav1.FieldsV1{}}
	if err := json.Unmarshal([]byte(`{"f:metadata":{"`+provisionalKey+`":{}}}`), mark.FieldsV1); err != nil {
		return err
	}
	entry.FieldsV1, err = fieldset.Union(entry, mark)
	return err
}
