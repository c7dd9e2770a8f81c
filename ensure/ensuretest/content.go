package ensuretest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// decode reads an object as the server does: a built-in kind through its Go
// type, which drops unknown fields and spells each value one way, and with defaults.
func decode(gvk schema.GroupVersionKind, data []byte, strict bool) (*object, error) {
	obj := &object{}
	err := utiljson.Unmarshal(data, &obj.Object)
	if err == nil {
		obj.SetGroupVersionKind(gvk)
		err = canonicalize(obj, strict)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the request is not a valid %s: %v", gvk.Kind, err))
	}
	return obj, nil
}

func canonicalize(obj *object, strict bool) (err error) {
	converter := runtime.DefaultUnstructuredConverter
	if !kube.BuiltIn().Recognizes(obj.GroupVersionKind()) {
		var partial metav1.PartialObjectMetadata
		if err := converter.FromUnstructured(obj.Object, &partial); err != nil {
			return err
		}
		dropNulls(obj.Object)
		obj.Object["metadata"], err = converter.ToUnstructured(&partial.ObjectMeta)
		return err
	}
	typed, err := kube.BuiltIn().New(obj.GroupVersionKind())
	if err != nil {
		return err
	}
	if err := converter.FromUnstructuredWithValidation(obj.Object, typed, strict); err != nil {
		return err
	}
	setDefaults(typed)
	obj.Object, err = converter.ToUnstructured(typed)
	return err
}

// dropNulls does what a custom resource's schema would, unless it said nullable.
func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		for name, child := range v {
			if dropNulls(child); child == nil {
				delete(v, name)
			}
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

// convert overwrites one object with the content of another, of any Go type.
func convert(from, to runtime.Object) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	target := reflect.ValueOf(to)
	if target.Kind() != reflect.Pointer {
		return errors.New("the object is not a pointer")
	}
	target.Elem().SetZero()
	return utiljson.Unmarshal(data, to)
}

// text returns the string at a dotted path, or "".
func text(obj *object, path string) string {
	value, _, _ := unstructured.NestedString(obj.Object, strings.Split(path, ".")...)
	return value
}

// copyField gives to what from has under a name at the top, or lacks. The two then share it.
func copyField(to, from *object, name string) {
	if value, ok := from.Object[name]; ok {
		to.Object[name] = value
	} else {
		delete(to.Object, name)
	}
}

func hasStatus(gvk schema.GroupVersionKind) bool {
	goType, isBuiltIn := kube.BuiltIn().AllKnownTypes()[gvk]
	if !isBuiltIn {
		return true
	}
	_, ok := goType.FieldByName("Status")
	return ok
}
