package readiness

import (
	"reflect"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// builtIn knows the kinds of k8s.io/api. It is not client-go's own scheme,
// because programs add their custom resources to that one.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	return scheme
})

// builtInKinds holds whole kinds rather than groups, so that a misspelt or a
// newer kind is not taken for one with nothing to wait for.
var builtInKinds = sync.OnceValue(func() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for kind := range builtIn().AllKnownTypes() {
		kinds[kind.GroupKind()] = true
	}
	return kinds
})

// These two kinds are built in, but their Go types live in server modules that
// importers of this package should not have to link.
var (
	crdKind        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// kindOf returns obj's kind, and whether it is one of k8s.io/api. The group is
// empty for a typed custom resource without TypeMeta.
func kindOf(obj client.Object) (kind schema.GroupKind, isBuiltIn bool) {
	if _, ok := obj.(*appsv1.Deployment); ok { // the most common kind skips the look-ups
		return deploymentKind, true
	}
	declared := obj.GetObjectKind().GroupVersionKind()
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		return declared.GroupKind(), builtInKinds()[declared.GroupKind()]
	}
	goType := reflect.Indirect(reflect.ValueOf(obj)).Type()
	switch path := goType.PkgPath(); {
	case strings.HasPrefix(path, "k8s.io/api/"):
		if kinds, _, err := builtIn().ObjectKinds(obj); err == nil {
			return kinds[0].GroupKind(), true
		}
	case strings.HasPrefix(path, "k8s.io/apiextensions-apiserver/") && goType.Name() == crdKind.Kind:
		return crdKind, false
	case strings.HasPrefix(path, "k8s.io/kube-aggregator/") && goType.Name() == apiServiceKind.Kind:
		return apiServiceKind, false
	}
	if declared.Kind == "" {
		declared.Kind = goType.Name()
	}
	return declared.GroupKind(), false
}

// describe returns "Kind namespace/name", or "Kind name" without a namespace.
func describe(obj client.Object) string { return describeWith(obj, "", "") }

// describeWith adds text to the description, in one allocation for all.
func describeWith(obj client.Object, separator, text string) string {
	kind, _ := kindOf(obj)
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

// isNil also sees a nil pointer inside an interface.
func isNil(v any) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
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
