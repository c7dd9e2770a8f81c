package checksum

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

type kind string

const (
	kindConfigMap kind = "ConfigMap"
	kindSecret    kind = "Secret"
)

func (k kind) newObject() client.Object {
	if k == kindSecret {
		return &corev1.Secret{}
	}
	return &corev1.ConfigMap{}
}

func (k kind) newList() client.ObjectList {
	if k == kindSecret {
		return &corev1.SecretList{}
	}
	return &corev1.ConfigMapList{}
}

func (k kind) newMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(k)}}
}

func (k kind) newMetadataList() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(k) + "List"}}
}

// An objectID names a Secret or ConfigMap within a namespace.
type objectID struct {
	kind kind
	name string
}

func (id objectID) compare(other objectID) int {
	return cmp.Or(cmp.Compare(id.kind, other.kind), cmp.Compare(id.name, other.name))
}

// An object is a read-only view of a Secret or ConfigMap.
type object struct {
	objectID
	namespace string
	labels    map[string]string
	content   values
}

// values is an object's content, or what a Tracker remembers of it.
type values interface {
	has(key string) bool
	// keys returns a new slice, in any order.
	keys() []string
	// digest hashes those of keys that the object has. It reorders keys.
	digest(keys []string) [sha256.Size]byte
}

func viewOf(obj runtime.Object) (object, error) {
	if kube.IsNil(obj) {
		return object{}, errors.New("the object is nil; check the error of the call that returned it")
	}
	switch o := obj.(type) {
	case *corev1.Secret:
		return object{objectID{kindSecret, o.Name}, o.Namespace, o.Labels, secretContent(o)}, nil
	case *corev1.ConfigMap:
		return object{objectID{kindConfigMap, o.Name}, o.Namespace, o.Labels, configMapContent(o)}, nil
	case *unstructured.Unstructured:
		return viewOfUnstructured(o)
	}
	return object{}, fmt.Errorf("got a %T; pass a whole Secret or ConfigMap", obj)
}

func viewOfUnstructured(u *unstructured.Unstructured) (object, error) {
	k := kind(u.GetKind())
	if u.GetAPIVersion() != "v1" || (k != kindSecret && k != kindConfigMap) {
		return object{}, fmt.Errorf("%s has apiVersion %q and kind %q; pass a v1 Secret or ConfigMap",
			client.ObjectKeyFromObject(u), u.GetAPIVersion(), k)
	}
	typed := k.newObject()
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		// The converter's error is dropped, since it may quote a value.
		return object{}, fmt.Errorf("%s %s is malformed; its values must be strings, and binary ones base64",
			k, client.ObjectKeyFromObject(u))
	}
	return viewOf(typed)
}
