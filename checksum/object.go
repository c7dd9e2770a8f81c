package checksum

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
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

// quiet returns a context whose logger does not get the content of Secrets.
func (k kind) quiet(ctx context.Context) context.Context {
	return kube.WithoutSecretLogging(ctx, schema.GroupKind{Kind: string(k)})
}

// An objectID names a Secret or ConfigMap within a namespace.
type objectID struct {
	kind kind
	name string
}

func (id objectID) compare(other objectID) int {
	return cmp.Or(cmp.Compare(id.kind, other.kind), cmp.Compare(id.name, other.name))
}

// describe names an object in a message.
func describe(kind, namespace, name string) string {
	return strings.TrimSpace(wayout.Quote(kind) + " " + wayout.Quote(namespace) + "/" + wayout.Quote(name))
}

// An object is a read-only view of a Secret or ConfigMap.
type object struct {
	objectID
	version
	namespace  string
	labels     map[string]string
	content    values // nil if only the metadata is known
	isSupplied bool   // by the caller, and not read
}

type version struct {
	uid             types.UID
	resourceVersion string
}

func newObject(k kind, obj metav1.Object, content values) object {
	return object{
		objectID: objectID{k, obj.GetName()}, version: version{obj.GetUID(), obj.GetResourceVersion()},
		namespace: obj.GetNamespace(), labels: obj.GetLabels(), content: content,
	}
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
		return newObject(kindSecret, o, secretContent(o)), nil
	case *corev1.ConfigMap:
		return newObject(kindConfigMap, o, configMapContent(o)), nil
	case *unstructured.Unstructured:
		return viewOfUnstructured(o)
	}
	return object{}, fmt.Errorf("got a %T; pass a whole Secret or ConfigMap", obj)
}

func viewOfUnstructured(u *unstructured.Unstructured) (object, error) {
	k := kind(u.GetKind())
	if u.GetAPIVersion() != "v1" || (k != kindSecret && k != kindConfigMap) {
		return object{}, fmt.Errorf("%s has apiVersion %q and kind %q; pass a v1 Secret or ConfigMap",
			describe("", u.GetNamespace(), u.GetName()), u.GetAPIVersion(), k)
	}
	typed := k.newObject()
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		// The converter's error is dropped, since it may quote a value.
		return object{}, fmt.Errorf("%s is malformed; its values must be strings, and binary ones base64",
			describe(string(k), u.GetNamespace(), u.GetName()))
	}
	return viewOf(typed)
}
