package tree_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// A change that the hash misses is a change that is never applied.
func TestHashSeesEveryLeaf(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(q *resource.Quantity, _ randfill.Continue) { *q = resource.MustParse("1") },
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.Parse([]string{"1", "http"}[c.Intn(2)]) },
		func(b *[]byte, _ randfill.Continue) { *b = []byte("a") },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte("1") },
		func(*metav1.Time, randfill.Continue) {},
		func(m *metav1.ObjectMeta, c randfill.Continue) { // the rest of it is no content
			for _, field := range []any{&m.Labels, &m.Annotations, &m.Finalizers, &m.OwnerReferences} {
				c.Fill(field)
			}
		},
	).SkipFieldsWithPattern(regexp.MustCompile("^(Status|TypeMeta)$"))

	objects := []runtime.Object{&custom{Spec: customSpec{
		Common: &Common{Zone: "a"}, Every: metav1.Duration{Duration: 1}, Ratio: 0.5, Big: 7, Raw: runtime.RawExtension{Raw: []byte("1")},
	}}}
	for _, obj := range []runtime.Object{
		&appsv1.StatefulSet{}, &batchv1.Job{}, &corev1.Service{}, &corev1.Secret{}, &networkingv1.NetworkPolicy{}, &fixture.Widget{},
	} {
		filler.Fill(obj)
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			t.Fatal(err)
		}
		delete(content, "status")
		objects = append(objects, obj, &unstructured.Unstructured{Object: content})
	}

	for _, obj := range objects {
		t.Run(fmt.Sprintf("%T", obj), func(t *testing.T) {
			hash := func() tree.Hash {
				h, ok := tree.Hash(0).Object(obj)
				if !ok {
					t.Fatal("the object has no hash")
				}
				return h
			}
			original, leaves := hash(), 0
			changeEachLeaf(reflect.ValueOf(obj), "", func(path string) {
				leaves++
				if hash() == original {
					t.Errorf("a change of %s goes unseen", path)
				}
			})
			if leaves < 5 || hash() != original {
				t.Errorf("%d leaves were changed, or one was not put back", leaves)
			}
		})
	}
}

// changeEachLeaf changes the leaves of v in place, one at a time, and calls check while each is changed.
func changeEachLeaf(v reflect.Value, path string, check func(path string)) {
	switch changed := changedLeaf(v); {
	case changed.IsValid():
		original := reflect.ValueOf(v.Interface())
		v.Set(changed.Convert(v.Type()))
		check(path)
		v.Set(original)
	case v.Kind() == reflect.Pointer && !v.IsNil():
		changeEachLeaf(v.Elem(), path, check)
	case v.Kind() == reflect.Interface && !v.IsNil():
		throughCopy(v.Elem(), v.Set, path, check)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			changeEachLeaf(v.Index(i), fmt.Sprintf("%s[%d]", path, i), check)
		}
	case v.Kind() == reflect.Map:
		for _, key := range v.MapKeys() {
			throughCopy(v.MapIndex(key), func(value reflect.Value) { v.SetMapIndex(key, value) }, path+"."+key.String(), check)
		}
	case v.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			if len(field.Index) == 1 && field.IsExported() && isContent(path, field) {
				changeEachLeaf(v.Field(field.Index[0]), path+"."+field.Name, check)
			}
		}
	}
}

// throughCopy is for the values of maps and interfaces, which can only be replaced.
func throughCopy(original reflect.Value, store func(reflect.Value), path string, check func(string)) {
	value := reflect.New(original.Type()).Elem()
	value.Set(original)
	changeEachLeaf(value, path, func(path string) {
		store(value)
		check(path)
	})
	store(original)
}

func isContent(parent string, field reflect.StructField) bool {
	switch {
	case field.Tag.Get("json") == "-":
		return false
	case parent == "":
		return field.Name != "Status" && field.Name != "TypeMeta"
	case parent == ".ObjectMeta":
		return slices.Contains([]string{"Labels", "Annotations", "Finalizers", "OwnerReferences"}, field.Name)
	}
	return true
}

// changedLeaf returns another value for a leaf, and the zero Value for anything else.
func changedLeaf(v reflect.Value) reflect.Value {
	switch {
	case v.Type() == reflect.TypeFor[resource.Quantity]():
		return reflect.ValueOf(resource.MustParse("2"))
	case v.Type() == reflect.TypeFor[runtime.RawExtension]():
		return reflect.ValueOf(runtime.RawExtension{Raw: []byte("2")})
	case v.Type() == reflect.TypeFor[[]byte]():
		return reflect.ValueOf([]byte("2"))
	case v.Kind() == reflect.String:
		return reflect.ValueOf(v.String() + "x")
	case v.Kind() == reflect.Bool:
		return reflect.ValueOf(!v.Bool())
	case v.CanInt():
		return reflect.ValueOf(v.Int() ^ 1)
	case v.CanFloat():
		return reflect.ValueOf(v.Float() + 1)
	}
	return reflect.Value{}
}
