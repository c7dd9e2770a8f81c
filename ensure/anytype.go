package ensure

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// The caller's objects can be of any Go type, or unstructured. These functions work on both.

func isUnstructured(obj client.Object) bool {
	_, ok := obj.(runtime.Unstructured)
	return ok
}

func blankLike(obj client.Object) client.Object {
	if isUnstructured(obj) {
		return &unstructured.Unstructured{}
	}
	return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
}

// copyOf avoids DeepCopy for unstructured content, where an int or a []string makes that panic.
func copyOf(obj client.Object) client.Object {
	content, ok := obj.(runtime.Unstructured)
	if !ok {
		return obj.DeepCopyObject().(client.Object)
	}
	clone := &unstructured.Unstructured{}
	data, err := json.Marshal(content.UnstructuredContent())
	if err != nil || clone.UnmarshalJSON(data) != nil {
		clone.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
		clone.SetNamespace(obj.GetNamespace())
		clone.SetName(obj.GetName())
	}
	return clone
}

// asTyped converts an unstructured object of a built-in kind. It returns any other as it is.
func asTyped(obj client.Object) runtime.Object {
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

// as returns a typed or an unstructured object as a T, which is a type of k8s.io/api.
func as[T client.Object](obj client.Object) (T, error) {
	typed, ok := asTyped(obj).(T)
	if !ok {
		return typed, fmt.Errorf("it cannot be read as a %T; use that type, or unstructured content that fits it", typed)
	}
	return typed, nil
}
