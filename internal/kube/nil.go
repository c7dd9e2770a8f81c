package kube

import "reflect"

// IsNil also sees a nil pointer inside an interface, such as the result of a
// failed call that is passed on as a client.Object.
func IsNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	if !v.IsValid() {
		return true
	}
	return v.Kind() == reflect.Pointer && v.IsNil()
}
