package readiness

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Exists is a check that takes any object as ready, unless it is being deleted.
// Like the other checks, it is for ensure.ReadyWhen and [Waiter.Check].
func Exists(obj client.Object) Status {
	return check(obj, exists)
}

// ConditionTrue returns a check that is ready when the named condition is True.
// Where the status or the condition has an observedGeneration, it must be current.
func ConditionTrue(conditionType string) func(client.Object) Status {
	r := conditionTrue(conditionType)
	return func(obj client.Object) Status { return check(obj, r) }
}

// FieldSet returns a check that is ready when a field is present and is not
// null, false, zero or empty. The path is dotted, as in "status.address.name".
// Keys that hold dots themselves follow it as further arguments:
//
//	FieldSet("data", "tls.crt")
//
// Where the status has an observedGeneration, it must be current. The field's
// value never appears in a message.
func FieldSet(path string, keys ...string) func(client.Object) Status {
	fields := append(strings.Split(strings.TrimPrefix(path, "."), "."), keys...)
	name := strings.Join(fields, ".")
	r := func(obj client.Object) Status {
		if path == "" || strings.ContainsAny(path, "[]{}") || strings.Contains(path+".", "..") {
			return failed(ReasonUnknown, `"`+path+`" is not a path for readiness.FieldSet; write field names with dots between them, and no list indexes`)
		}
		content, err := contentOf(obj)
		if err != nil {
			return malformed(err)
		}
		if r, err := reportOf(&unstructured.Unstructured{Object: content}); err == nil && r.outdated() {
			return notObserved()
		}
		// The error is dropped, as it quotes the value that is in the way.
		if value, _, _ := unstructured.NestedFieldNoCopy(content, fields...); isEmpty(reflect.ValueOf(value)) {
			return Waiting(ReasonPending, name+" is not set yet")
		}
		return ready(name + " is set")
	}
	return func(obj client.Object) Status { return check(obj, r) }
}

// isEmpty reports whether v is zero or empty. It looks inside maps, since a typed
// object shows an unset struct as a map of zero values.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Interface:
		return isEmpty(v.Elem())
	case reflect.Slice:
		return v.Len() == 0
	case reflect.Map:
		for _, entry := range v.Seq2() {
			if !isEmpty(entry) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}
