package kubeio

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// The caller's objects can be of any Go type, or unstructured. These functions work on both.

// Kinds that several packages have rules for.
var (
	Secret             = corev1.SchemeGroupVersion.WithKind("Secret")
	ConfigMap          = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	Pod                = corev1.SchemeGroupVersion.WithKind("Pod")
	Claim              = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	StatefulSet        = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	ControllerRevision = appsv1.SchemeGroupVersion.WithKind("ControllerRevision")
	Job                = batchv1.SchemeGroupVersion.WithKind("Job")
)

// Is reports whether the object is of a kind, in any version.
func (id Identity) Is(kind schema.GroupVersionKind) bool { return id.GroupKind == kind.GroupKind() }

func IsUnstructured(obj client.Object) bool {
	_, ok := obj.(runtime.Unstructured)
	return ok
}

// IsMetadataOnly is true of a PartialObjectMetadata. Past the cache, the rest of such an object is read too.
func IsMetadataOnly(obj client.Object) bool {
	_, ok := obj.(*metav1.PartialObjectMetadata)
	return ok
}

// WithKind fills in apiVersion and kind, which a client leaves empty in a typed object. An
// unstructured one has them, and its map may be the cache's own, which must not be written to.
func WithKind(obj client.Object, kind schema.GroupVersionKind) client.Object {
	if !IsUnstructured(obj) {
		obj.GetObjectKind().SetGroupVersionKind(kind)
	}
	return obj
}

// Copy returns a deep copy. It avoids DeepCopy for unstructured content, where an int or a []string makes that panic.
func Copy(obj client.Object) client.Object {
	content, ok := obj.(runtime.Unstructured)
	if !ok {
		return obj.DeepCopyObject().(client.Object)
	}
	clone := &unstructured.Unstructured{}
	data, err := json.Marshal(content.UnstructuredContent())
	if err != nil || clone.UnmarshalJSON(data) != nil {
		return TargetOf(obj.GetObjectKind().GroupVersionKind(), obj).Unstructured()
	}
	return clone
}

// Typed converts an unstructured object of a built-in kind. It returns any other as it is.
func Typed(obj client.Object) runtime.Object {
	content, ok := obj.(runtime.Unstructured)
	if !ok {
		return obj
	}
	typed, err := kube.BuiltIn().New(obj.GetObjectKind().GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(content.UnstructuredContent(), typed) != nil {
		return obj
	}
	return typed
}

// As returns a typed or an unstructured object as a T, which is a type of k8s.io/api.
func As[T client.Object](obj client.Object) (T, error) {
	typed, ok := Typed(obj).(T)
	if !ok {
		return typed, fmt.Errorf("it cannot be read as a %T; use that type, or unstructured content that fits it", typed)
	}
	return typed, nil
}

// Annotate sets an annotation.
func Annotate(obj client.Object, name, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{name: value}))
}

// HasAnnotation reports whether obj has an annotation, even an empty one.
func HasAnnotation(obj client.Object, name string) bool {
	_, has := obj.GetAnnotations()[name]
	return has
}

// HasOwner reports whether obj has an owner reference with this UID.
func HasOwner(obj client.Object, uid types.UID) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == uid })
}

// HashUID returns a hash of the object's UID.
func HashUID(obj client.Object) tree.Hash { return tree.Hash(0).Text(string(obj.GetUID())) }

// HashContent returns a hash of a live object that only a status update leaves the same, or zero.
func HashContent(live client.Object) tree.Hash {
	h, entries := HashUID(live), live.GetManagedFields()
	for i := range entries {
		if entries[i].Subresource != "status" {
			h = h.Text(entries[i].Manager).Bytes(fieldset.Raw(&entries[i]))
		}
	}
	// The generation covers all but the metadata.
	if len(entries) > 0 && live.GetGeneration() > 0 {
		h = h.Number(uint64(live.GetGeneration()))
		live = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Labels:          live.GetLabels(),
			Annotations:     live.GetAnnotations(),
			OwnerReferences: live.GetOwnerReferences(),
			Finalizers:      live.GetFinalizers(),
		}}
	}
	h, ok := h.Object(live)
	if !ok {
		return 0
	}
	return h
}

// HasOnlyNewStatus compares two reads of an object, either of which may have found none.
func HasOnlyNewStatus(before, after client.Object) bool {
	if before == nil || after == nil || before.GetResourceVersion() == after.GetResourceVersion() {
		return false
	}
	return after.GetDeletionTimestamp() == nil && HashContent(before) == HashContent(after)
}
