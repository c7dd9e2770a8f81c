package podtemplate

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// copyInto makes dst a deep copy of src. Merging copies only what it takes from
// an overlay, which is much less than a DeepCopy of the overlay would.
func copyInto(s *schema, dst, src reflect.Value) {
	if src.IsZero() {
		dst.SetZero()
		return
	}
	switch s.form {
	case pointerForm:
		dst.Set(reflect.New(s.elem.typ))
		copyInto(s.elem, dst.Elem(), src.Elem())
	case objectForm:
		for _, f := range s.fields {
			copyInto(f.schema, f.in(dst), f.in(src))
		}
	case listForm:
		dst.Set(reflect.MakeSlice(s.typ, src.Len(), src.Len()))
		for i := range src.Len() {
			copyInto(s.elem, dst.Index(i), src.Index(i))
		}
	case mapForm:
		dst.SetZero()
		copyEntries(s, dst, src)
	case scalarForm:
		copyScalar(dst, src)
	}
}

func copyScalar(dst, src reflect.Value) {
	switch src.Kind() {
	case reflect.Slice:
		dst.SetBytes(append([]byte{}, src.Bytes()...))
	case reflect.Struct:
		switch from := src.Addr().Interface().(type) {
		case *resource.Quantity:
			from.DeepCopyInto(itemOf[resource.Quantity](dst))
		case *metav1.Time:
			from.DeepCopyInto(itemOf[metav1.Time](dst))
		case *metav1.FieldsV1:
			from.DeepCopyInto(itemOf[metav1.FieldsV1](dst))
		default: // holds no pointer, like IntOrString; a test checks that for every field
			dst.Set(src)
		}
	default:
		dst.Set(src)
	}
}

// copyEntries adds copies of src's entries to the map dst.
func copyEntries(s *schema, dst, src reflect.Value) {
	if dst.IsNil() {
		dst.Set(reflect.MakeMapWithSize(s.typ, src.Len()))
	}
	switch to := dst.Interface().(type) {
	case map[string]string:
		from, _ := reflect.TypeAssert[map[string]string](src)
		maps.Copy(to, from)
	case corev1.ResourceList:
		from, _ := reflect.TypeAssert[corev1.ResourceList](src)
		for name, quantity := range from {
			to[name] = quantity.DeepCopy()
		}
	default:
		for key, value := range src.Seq2() {
			from, copied := reflect.New(s.elem.typ).Elem(), reflect.New(s.elem.typ).Elem()
			from.Set(value)
			copyInto(s.elem, copied, from)
			dst.SetMapIndex(key, copied)
		}
	}
}
