package readiness

import (
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// describe returns "Kind namespace/name", or "Kind name" without a namespace.
func describe(obj client.Object) string { return describeWith(obj, "", "") }

// describeWith adds text to the description, in one allocation for all.
func describeWith(obj client.Object, separator, text string) string {
	kind, _ := kube.KindWithoutScheme(obj)
	if kind.Kind == "" {
		kind.Kind = "Object"
	}
	if namespace := obj.GetNamespace(); namespace != "" {
		return kind.Kind + " " + namespace + "/" + obj.GetName() + separator + text
	}
	return kind.Kind + " " + obj.GetName() + separator + text
}

// about names obj in the message of a status that is not ready.
func about(obj client.Object, s Status) Status {
	if !s.Ready() {
		s.Message = describeWith(obj, ": ", s.Message)
	}
	return s
}

// contentOf returns obj as JSON-like maps, which the caller must not modify.
func contentOf(obj client.Object) (map[string]any, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

// convert fills the struct that into points to from obj.
func convert[T any](obj client.Object, into *T) error {
	content, err := contentOf(obj)
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}

// as returns obj itself if it is a *T, and otherwise converts it to one.
func as[T any](obj client.Object) (*T, error) {
	if typed, ok := any(obj).(*T); ok {
		return typed, nil
	}
	typed := new(T)
	return typed, convert(obj, typed)
}
