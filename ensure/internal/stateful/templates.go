package stateful

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Of a claim, Kubernetes lets the size, the class of attributes, the labels and the annotations change.

var (
	sizeField       = []string{"spec", "resources", "requests", "storage"}
	attributesField = []string{"spec", "volumeAttributesClassName"}
	mutableFields   = [][]string{sizeField, attributesField, {"metadata", "labels"}, {"metadata", "annotations"}}
)

// isMutable reports whether a path in a StatefulSet is of such a field in a claim template.
func isMutable(path string) bool {
	list, rest, _ := strings.Cut(path, "].")
	return strings.HasPrefix(list, "spec.volumeClaimTemplates[") &&
		slices.ContainsFunc(mutableFields, func(field []string) bool { return strings.HasPrefix(rest, strings.Join(field, ".")) })
}

func sizeOf(claim *corev1.PersistentVolumeClaim) resource.Quantity {
	return *claim.Spec.Resources.Requests.Storage()
}

func attributesOf(claim *corev1.PersistentVolumeClaim) string {
	return ptr.Deref(claim.Spec.VolumeAttributesClassName, "")
}

// templates has a StatefulSet's claim templates, by their names.
type templates map[string]corev1.PersistentVolumeClaim

func templatesOf(set *appsv1.StatefulSet) templates {
	all := templates{}
	for _, template := range set.Spec.VolumeClaimTemplates {
		all[template.Name] = template
	}
	return all
}

// templatesIn takes the content of a StatefulSet.
func templatesIn(content *tree.Node) (templates, error) {
	var set appsv1.StatefulSet
	err := utiljson.Unmarshal(content.AppendJSON(nil), &set)
	return templatesOf(&set), err
}

func (t templates) sizes() map[string]resource.Quantity {
	sizes := map[string]resource.Quantity{}
	for name, template := range t {
		sizes[name] = sizeOf(&template)
	}
	return sizes
}

// modify reports whether t has the same names as other, each with a size, and differs in a mutable field.
func (t templates) modify(other templates) bool {
	differs := false
	for name, template := range t {
		before, exists := other[name]
		size := sizeOf(&template)
		if !exists || size.IsZero() {
			return false
		}
		differs = differs || !size.Equal(sizeOf(&before)) || attributesOf(&template) != attributesOf(&before) ||
			!maps.Equal(template.Labels, before.Labels) || !maps.Equal(template.Annotations, before.Annotations)
	}
	return differs && len(t) == len(other)
}

// setIn gives the claim templates of a StatefulSet their mutable fields. That is typed, or known to convert to that.
func (t templates) setIn(obj client.Object) error {
	if set, isTyped := obj.(*appsv1.StatefulSet); isTyped {
		for i := range set.Spec.VolumeClaimTemplates {
			to, from := &set.Spec.VolumeClaimTemplates[i], t[set.Spec.VolumeClaimTemplates[i].Name]
			to.Labels, to.Annotations, to.Spec.VolumeAttributesClassName = from.Labels, from.Annotations, from.Spec.VolumeAttributesClassName
			to.Spec.Resources.Requests[corev1.ResourceStorage] = sizeOf(&from)
		}
		return nil
	}
	found, _, err := unstructured.NestedFieldNoCopy(obj.(*unstructured.Unstructured).Object, "spec", "volumeClaimTemplates")
	items, _ := found.([]any)
	for _, item := range items {
		to, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(to, "metadata", "name")
		from, convertErr := runtime.DefaultUnstructuredConverter.ToUnstructured(ptr.To(t[name]))
		for _, field := range mutableFields {
			unstructured.RemoveNestedField(to, field...)
			if value, isSet, _ := unstructured.NestedFieldNoCopy(from, field...); isSet {
				err = cmp.Or(err, unstructured.SetNestedField(to, value, field...))
			}
		}
		err = cmp.Or(err, convertErr)
	}
	return err
}
