package podtemplate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// filled returns a template with every field set, at every depth. Those of two
// rounds differ in every value but the keys of lists and maps.
func filled(t *testing.T, round int) corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	fill(t, reflect.ValueOf(&template).Elem(), "", round)
	return template
}

// otherKeys are the keys that no patchMergeKey tag names, by the end of their path.
var otherKeys = []string{
	"Finalizers", "Claims.Name", "Ports.Protocol", "WhenUnsatisfiable",
	"Tolerations.Key", "Tolerations.Operator", "Tolerations.Value", "Tolerations.Effect", "EnvFrom.Prefix",
	"EnvFrom.ConfigMapRef.LocalObjectReference.Name", "EnvFrom.SecretRef.LocalObjectReference.Name",
}

func fill(t *testing.T, v reflect.Value, path string, round int) {
	if slices.ContainsFunc(otherKeys, func(key string) bool { return strings.HasSuffix(path, "."+key) }) {
		round = 1
	}
	switch p := v.Addr().Interface().(type) {
	case *resource.Quantity:
		*p = resource.MustParse(fmt.Sprint(round))
		p.ToDec() // in this form it holds a pointer
		return
	case *intstr.IntOrString:
		*p = intstr.FromInt(round)
		return
	case *metav1.Time:
		*p = metav1.Unix(int64(round), 0)
		return
	case *metav1.FieldsV1:
		if err := p.UnmarshalJSON(fmt.Appendf(nil, `{"f:%d":{}}`, round)); err != nil {
			t.Fatal(err)
		}
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint(path, round))
	case reflect.Bool:
		v.SetBool(round > 1)
	case reflect.Int32, reflect.Int64:
		v.SetInt(int64(round))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), path, round)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), path, round)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(t, value, path, round)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key").Convert(v.Type().Key()), value)
	case reflect.Struct:
		for i := range v.NumField() {
			f := v.Type().Field(i)
			fill(t, v.Field(i), path+"."+f.Name, round)
			if key := f.Tag.Get("patchMergeKey"); key != "" {
				item := v.Field(i).Index(0)
				fill(t, item.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) }), path+"."+f.Name, 1)
			}
		}
	default:
		t.Fatalf("%s has the new kind %s", path, v.Kind())
	}
}

func TestEveryFieldIsMerged(t *testing.T) {
	var empty corev1.PodTemplateSpec
	first, second := filled(t, 1), filled(t, 2)
	expect(t, "onto nothing", second)(trusting.Merge(empty, second))
	expect(t, "with nothing", second)(trusting.Merge(second, empty))
	expect(t, "onto other values", second)(trusting.Merge(first, second))
	expect(t, "patched onto nothing", second)(trusting.Patch(empty, marshal(t, second)))
	expect(t, "patched onto other values", second)(trusting.Patch(first, marshal(t, second)))
}

func TestResultSharesNoMemory(t *testing.T) {
	var empty corev1.PodTemplateSpec
	for name, inputs := range map[string][]corev1.PodTemplateSpec{
		"no overlay":    {filled(t, 1)},
		"an empty base": {empty, filled(t, 2)},
		"both full":     {filled(t, 1), filled(t, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			merged, err := trusting.Merge(inputs[0], inputs[1:]...)
			if err != nil {
				t.Fatal(err)
			}
			assertUnshared(t, merged, inputs...)
		})
	}
	base := filled(t, 1)
	patched, err := Patch(base, nil)
	if err != nil {
		t.Fatal(err)
	}
	assertUnshared(t, patched, base)
}

func assertUnshared(t *testing.T, result corev1.PodTemplateSpec, inputs ...corev1.PodTemplateSpec) {
	t.Helper()
	theirs := map[uintptr]bool{}
	eachAddress(reflect.ValueOf(inputs), func(v reflect.Value) { theirs[v.Pointer()] = true })
	eachAddress(reflect.ValueOf(result), func(v reflect.Value) {
		if theirs[v.Pointer()] {
			t.Errorf("the result shares a %s with an input", v.Type())
		}
	})
}

// eachAddress visits the pointers, slices and maps through which v can be changed.
func eachAddress(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && v.Type() != reflect.TypeFor[*time.Location]() {
			visit(v)
			eachAddress(v.Elem(), visit)
		}
	case reflect.Slice, reflect.Map:
		if v.Len() > 0 {
			visit(v)
		}
		for _, item := range v.Seq2() {
			eachAddress(item, visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachAddress(v.Field(i), visit)
		}
	}
}

func TestFieldsOfALaterAPIAreMerged(t *testing.T) {
	type gadget struct {
		ID     int32               `json:"id"`
		Size   string              `json:"size,omitempty"`
		On     *struct{}           `json:"on,omitempty"`
		Zones  map[string][]string `json:"zones,omitempty"`
		Data   []byte              `json:"data,omitempty"`
		Inside []gadget            `json:"inside,omitempty" patchStrategy:"merge" patchMergeKey:"id"`
	}
	got := gadget{Inside: []gadget{{ID: 1, Size: "s", Data: []byte("a")}, {ID: 2}}}
	overlay := gadget{On: &struct{}{}, Zones: map[string][]string{"a": {"b"}}, Inside: []gadget{{ID: 3}, {ID: 1, Data: []byte("b")}}}
	want := gadget{On: &struct{}{}, Zones: map[string][]string{"a": {"b"}}, Inside: []gadget{{ID: 1, Size: "s", Data: []byte("b")}, {ID: 2}, {ID: 3}}}

	err := Merger{}.merge(schemas{}.of(kube.DeclOf(reflect.TypeOf(got))), reflect.ValueOf(&got).Elem(), reflect.ValueOf(&overlay).Elem(), nil)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

// Some keys are only in the API's schema, and in no struct tag. This fails when
// the API gains such a list, until keyedLists or package kube has a row for it.
func TestListsHaveTheKeysOfTheAPISchema(t *testing.T) {
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(
		&corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}})
	if err != nil {
		t.Fatal(err)
	}
	keyed := 0
	var walk func(s *schema, declared *kube.Keys, of smdschema.TypeRef, path string)
	walk = func(s *schema, declared *kube.Keys, of smdschema.TypeRef, path string) {
		atom, _ := typed.Schema().Resolve(of)
		switch s.form {
		case pointerForm:
			walk(s.elem, declared, of, path)
		case objectForm:
			for _, f := range s.fields {
				if field, ok := atom.FindField(f.name); ok {
					walk(f.schema, f.field.Keys, field.Type, path+"."+f.name)
				}
			}
		case listForm:
			if keys := atom.Keys; len(keys) > 0 {
				keyed++
				if s.keyed == nil || s.keyed.field != keys[0] || len(keys) > 1 && !slices.Equal(declared.Names, keys) {
					t.Errorf("%s is not merged by %v", path, keys)
				}
			}
			walk(s.elem, nil, atom.List.ElementType, path)
		}
	}
	walk(templateSchema(), nil, typed.TypeRef(), "")
	if keyed < 20 {
		t.Errorf("found only %d lists with keys", keyed)
	}
}
