package readiness

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// contentOf returns obj's unstructured content, which the caller must not modify.
func contentOf(obj client.Object) (map[string]any, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

// fromContent returns content as the struct T, without the fields that T lacks.
func fromContent[T any](content map[string]any) (typed *T, err error) {
	// The converter panics where content that was built by hand has a map with other keys than strings.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("cannot convert it: %v", r)
		}
	}()
	typed = new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

// as returns obj itself if it is a *T, and otherwise converts it to one.
func as[T any](obj client.Object) (*T, error) {
	if typed, ok := any(obj).(*T); ok {
		return typed, nil
	}
	content, err := contentOf(obj)
	if err != nil {
		return nil, err
	}
	return fromContent[T](content)
}

// withoutBulk returns an unstructured object without its pod template and its managedFields, and any other as it is.
// Those would be nine tenths of a conversion. A test fails for a rule that reads the template.
func withoutBulk(obj client.Object) client.Object {
	content, isUnstructured := obj.(*unstructured.Unstructured)
	if !isUnstructured {
		return obj
	}
	rest := maps.Clone(content.Object)
	for name, bulk := range map[string]string{"spec": "template", "metadata": "managedFields"} {
		if fields, _ := rest[name].(map[string]any); fields[bulk] != nil {
			fields = maps.Clone(fields)
			delete(fields, bulk)
			rest[name] = fields
		}
	}
	return &unstructured.Unstructured{Object: rest}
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
