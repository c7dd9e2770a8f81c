package marks

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// OrphanEntry is the manager of an entry in the managedFields of an owner that has a finalizer of ours. The
// entry names two finalizers that the owner does not have. The server takes "orphan" out of
// it when the garbage collector has orphaned the owner's dependents. The other one then keeps it from vanishing.
const OrphanEntry = "workloadkit-finalizer"

const orphanKey = `"v:\"` + metav1.FinalizerOrphanDependents + `\""`

// WithOrphanEntry returns entries with an intact [OrphanEntry]. It is an Apply entry, as the server merges the oldest of too many others.
func WithOrphanEntry(entries []metav1.ManagedFieldsEntry, version schema.GroupVersion) []metav1.ManagedFieldsEntry {
	entry := metav1.ManagedFieldsEntry{
		Manager: OrphanEntry, Operation: metav1.ManagedFieldsOperationApply, APIVersion: version.String(),
		Time: ptr.To(metav1.Now()), FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{},
	}
	_ = entry.FieldsV1.UnmarshalJSON([]byte(`{"f:metadata":{"f:finalizers":{"v:\"` + metav1.FinalizerDeleteDependents + `\"":{},` + orphanKey + `:{}}}}`)) // it only copies
	return append(slices.DeleteFunc(slices.Clone(entries), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == OrphanEntry }), entry)
}

// FindOrphanEntry reports whether an owner has an [OrphanEntry], and whether that still names "orphan".
func FindOrphanEntry(owner client.Object) (exists, isIntact bool) {
	entries := owner.GetManagedFields()
	index := OurEntry(entries, OrphanEntry)
	return index >= 0, index >= 0 && bytes.Contains(fieldset.Raw(&entries[index]), []byte(orphanKey))
}
