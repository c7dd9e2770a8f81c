package readiness

import (
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// This file turns unstructured content into structs, for the rules to read.
// apimachinery's converter visits every field of a pod template and sends each
// timestamp through JSON, which takes a hundred times as long as the rule does.
// So the values that a server sends are handled here. Anything else, bad input
// included, is left to that converter, which also words the errors.

// The fields that the rules for built-in kinds read, besides all of the status.
// A rule that starts to read another must add it here, or it sees a zero whenever
// the object is unstructured.
var (
	judgedMetadata = []string{"name", "namespace", "generation", "annotations", "deletionTimestamp"}
	judgedSpec     = []string{
		"replicas", "paused", "strategy", "updateStrategy", "ordinals", "podManagementPolicy", "minReadySeconds",
		"suspend", "completions", "parallelism",
		"type", "clusterIP", "externalName",
	}
	judgedPodSpec   = []string{"containers", "initContainers", "volumes", "nodeName", "restartPolicy", "readinessGates", "schedulingGates"}
	judgedContainer = []string{"name", "image", "imagePullPolicy", "restartPolicy", "readinessProbe", "startupProbe"}
	judgedVolume    = []string{"name", "persistentVolumeClaim", "ephemeral", "image"}
)

// judgedFields describes a kind of k8s.io/api as if it had only the fields that the rules read.
func judgedFields(kind reflect.Type) *kube.Decl {
	root := withOnly(kube.DeclOf(kind), "metadata", "spec", "status")
	for i := range root.Fields {
		switch field := &root.Fields[i]; {
		case field.Name == "metadata":
			field.Decl = withOnly(field.Decl, judgedMetadata...)
		case field.Name == "spec" && kind == reflect.TypeFor[corev1.Pod]():
			field.Decl = judgedPodFields(field.Decl)
		case field.Name == "spec":
			field.Decl = withOnly(field.Decl, judgedSpec...)
		}
	}
	return root
}

func judgedPodFields(spec *kube.Decl) *kube.Decl {
	spec = withOnly(spec, judgedPodSpec...)
	itemFields := map[string][]string{"containers": judgedContainer, "initContainers": judgedContainer, "volumes": judgedVolume}
	for i := range spec.Fields {
		if field := &spec.Fields[i]; itemFields[field.Name] != nil {
			field.Decl = withOnly(field.Decl) // a copy, as a list has no fields
			field.Elem = withOnly(field.Elem, itemFields[field.Name]...)
		}
	}
	return spec
}

// withOnly returns a copy of a struct's declaration without its other fields.
func withOnly(decl *kube.Decl, names ...string) *kube.Decl {
	narrowed, goType := *decl, *decl.GoType
	goType.Fields = slices.DeleteFunc(slices.Clone(goType.Fields), func(f kube.Field) bool { return !slices.Contains(names, f.Name) })
	narrowed.GoType = &goType
	return &narrowed
}

// decodeContent returns content as the struct T, without the fields that T lacks.
func decodeContent[T any](content map[string]any) (*T, error) {
	decoded := new(T)
	root := reflect.ValueOf(decoded).Elem()
	if fill(root, kube.DeclOf(root.Type()), content) {
		return decoded, nil
	}
	decoded = new(T)
	return decoded, runtime.DefaultUnstructuredConverter.FromUnstructured(content, decoded)
}

// fill sets into, which is zero, to value. It reports whether it knew how.
func fill(into reflect.Value, decl *kube.Decl, value any) bool {
	if value == nil {
		return true
	}
	for into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch decl.Class {
	case kube.String:
		text, ok := value.(string)
		into.SetString(text)
		return ok
	case kube.Bool:
		flag, ok := value.(bool)
		into.SetBool(flag)
		return ok
	case kube.Int:
		number, ok := wholeNumber(value)
		into.SetInt(number)
		return ok
	case kube.Interface:
		into.Set(reflect.ValueOf(value))
		return true
	case kube.Struct:
		return fillStruct(into, decl, value)
	case kube.List:
		return fillList(into, decl, value)
	case kube.Map:
		return fillMap(into, decl, value)
	}
	return fillEncoded(into, value)
}

func fillStruct(into reflect.Value, decl *kube.Decl, value any) bool {
	entries, ok := value.(map[string]any)
	if !ok {
		return false
	}
	left := len(entries)
	for i := 0; i < len(decl.Fields) && left > 0; i++ {
		field := &decl.Fields[i]
		entry, found := entries[field.Name]
		if !found {
			continue
		}
		left--
		target := field.In(into)
		if !target.CanSet() || !fill(target, field.Decl, entry) {
			return false
		}
	}
	return true
}

func fillList(into reflect.Value, decl *kube.Decl, value any) bool {
	items, ok := value.([]any)
	if !ok {
		return false
	}
	into.Grow(len(items))
	into.SetLen(len(items))
	for i, item := range items {
		if !fill(into.Index(i), decl.Elem, item) {
			return false
		}
	}
	return true
}

func fillMap(into reflect.Value, decl *kube.Decl, value any) bool {
	entries, ok := value.(map[string]any)
	if !ok {
		return false
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(entries)))
	key, element := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	for name, entry := range entries {
		key.SetString(name)
		element.SetZero()
		if !fill(element, decl.Elem, entry) {
			return false
		}
		into.SetMapIndex(key, element)
	}
	return true
}

// fillEncoded fills the common types that have a JSON form of their own.
func fillEncoded(into reflect.Value, value any) bool {
	text, isText := value.(string)
	switch target := into.Addr().Interface().(type) {
	case *metav1.Time:
		parsed, err := time.Parse(time.RFC3339, text)
		target.Time = parsed.Local()
		return err == nil
	case *resource.Quantity:
		parsed, err := resource.ParseQuantity(text)
		*target = parsed
		return err == nil
	case *intstr.IntOrString:
		if isText {
			*target = intstr.FromString(text)
			return true
		}
		number, ok := wholeNumber(value)
		*target = intstr.FromInt32(int32(number))
		return ok && number == int64(target.IntVal)
	}
	return false
}

// wholeNumber accepts what client-go and encoding/json make of an integer, and a Go literal.
func wholeNumber(value any) (int64, bool) {
	switch number := value.(type) {
	case int64:
		return number, true
	case int32:
		return int64(number), true
	case int:
		return int64(number), true
	case float64:
		return int64(number), float64(int64(number)) == number
	}
	return 0, false
}
