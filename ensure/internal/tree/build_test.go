package tree_test

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

type Common struct {
	Zone string `json:"zone,omitempty"`
}

type custom struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec customSpec `json:"spec,omitempty"`
}

type customSpec struct {
	*Common `json:",inline"`

	Required *struct {
		On bool `json:"on"`
	} `json:"required,omitempty"`
	Every   metav1.Duration      `json:"every,omitempty"`
	Ratio   float64              `json:"ratio,omitempty"`
	Big     int64                `json:"big,omitempty,string"`
	Raw     runtime.RawExtension `json:"raw,omitempty"`
	Next    *customSpec          `json:"next,omitempty"`
	Bytes   []byte               `json:"bytes"`
	Message json.RawMessage      `json:"message,omitempty"`
	Skipped string               `json:"-"`
}

func (c *custom) DeepCopyObject() runtime.Object { return c }

func TestOf(t *testing.T) {
	pod := func(spec corev1.PodSpec) *corev1.Pod { return &corev1.Pod{Spec: spec} }
	var required customSpec
	if err := json.Unmarshal([]byte(`{"required":{}}`), &required); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		name string
		obj  runtime.Object
		want string
	}{
		{"status and server-set metadata go", &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "1", Generation: 2, Labels: map[string]string{"empty": ""}},
			Status:     corev1.PodStatus{Phase: "Running"},
		}, `{"metadata":{"labels":{"empty":""}}}`},
		{"pointers to zero stay", pod(corev1.PodSpec{Priority: ptr.To[int32](0), SecurityContext: &corev1.PodSecurityContext{}}),
			`{"spec":{"priority":0,"securityContext":{}}}`},
		{"empty maps and lists go", pod(corev1.PodSpec{NodeSelector: map[string]string{}, Volumes: []corev1.Volume{}}), `{}`},
		{"empty list items stay", pod(corev1.PodSpec{Tolerations: []corev1.Toleration{{}}}), `{"spec":{"tolerations":[{}]}}`},
		{"quantities are canonical", pod(corev1.PodSpec{Overhead: corev1.ResourceList{"cpu": resource.MustParse("1000m"), "memory": {}}}),
			`{"spec":{"overhead":{"cpu":"1","memory":"0"}}}`},
		{"a zero targetPort goes", &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}, `{"spec":{"ports":[{"port":80}]}}`},
		{"a custom resource keeps its spec", &custom{}, `{"spec":{}}`},
		{"an empty raw message goes", &custom{Spec: customSpec{Message: json.RawMessage{}}}, `{"spec":{}}`},
		{"and its required zeros", &custom{Spec: required}, `{"spec":{"required":{"on":false}}}`},
		{"JSON tags and marshalers hold", &custom{Spec: customSpec{
			Common: &Common{Zone: "a"}, Ratio: 0.5, Big: 7, Raw: runtime.RawExtension{Raw: []byte(`{"a": [1]}`)}, Skipped: "x",
			Next: &customSpec{Every: metav1.Duration{Duration: 1e9}},
		}}, `{"spec":{"big":"7","next":{"every":"1s"},"ratio":0.5,"raw":{"a":[1]},"zone":"a"}}`},
		{"an unstructured custom resource is as written", &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"labels": map[string]any{}}, "spec": map[string]any{"on": false, "none": nil, "size": 3.0},
		}}, `{"metadata":{},"spec":{"none":null,"on":false,"size":3}}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var builtIn reflect.Type
			if kind := reflect.TypeOf(tc.obj).Elem(); kind.PkgPath() == "k8s.io/api/core/v1" {
				builtIn = kind
			}
			got, err := tree.Of(tc.obj, builtIn)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got.JSON()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

type (
	hidden struct {
		Size int `json:"size"`
	}
	left struct {
		Tied   string
		Winner string
	}
	right struct {
		Tied   string
		Tagged string `json:"Winner"`
	}
	level      uint8
	emptyIfOne struct{ N int }
)

func (l level) MarshalText() ([]byte, error) { return []byte("level"), nil }
func (e emptyIfOne) IsZero() bool            { return e.N == 1 }

type holder[T any] struct {
	metav1.TypeMeta `json:",inline"`

	Spec T `json:"spec"`
}

func (h *holder[T]) DeepCopyObject() runtime.Object { return h }

func holding[T any](spec T) runtime.Object { return &holder[T]{Spec: spec} }

//nolint:staticcheck // Odd tags are what is tested.
func TestOfSendsWhatEncodingJSONWould(t *testing.T) {
	for name, obj := range map[string]runtime.Object{
		"an unexported embedded struct with a name": holding(struct {
			hidden `json:"inner"`
		}{hidden{1}}),
		"a pointer to one": holding(struct {
			*hidden `json:"inner"`
		}{&hidden{1}}),
		"fields that share a name": holding(struct {
			left
			right
		}{left{"a", "b"}, right{"c", "d"}}),
		"odd names": holding(struct {
			Dash    string `json:"-,"`
			Invalid string `json:"a\\b"`
		}{"a", "b"}),
		"the string option": holding(struct {
			Text  string `json:"text,string"`
			List  []int  `json:"list,string"`
			Level level  `json:"level,string"`
		}{"a", []int{1}, 1}),
		"bytes with their own encoding": holding(struct{ Levels []level }{[]level{1}}),
		"omitzero with a method": holding(struct {
			A, B emptyIfOne `json:",omitzero"`
		}{emptyIfOne{1}, emptyIfOne{2}}),
		"nulls in a map": holding(map[string]any{"affinity": nil, "deep": map[string]any{"a": nil}}),
	} {
		t.Run(name, func(t *testing.T) {
			data, err := json.Marshal(obj)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := tree.FromJSON(data)
			got, err := tree.Of(obj, nil)
			if diff := cmp.Diff(want.JSON(), got.JSON()); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}

// Any StatefulSet survives the tree, gives the same one when unstructured, and has its own hash.
func TestRandomObjects(t *testing.T) {
	filler := randfill.New().RandSource(rand.NewSource(1)).NilChance(0.6).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.FromInt32(c.Int31n(3)) },
		func(m *metav1.ObjectMeta, c randfill.Continue) { c.Fill(&m.Labels) },
		func(*metav1.Time, randfill.Continue) {},
	)
	builtIn, seen := reflect.TypeFor[appsv1.StatefulSet](), map[tree.Hash]string{}
	for range 300 {
		obj := &appsv1.StatefulSet{}
		filler.Fill(&obj.Spec)
		typed, err := tree.Of(obj, builtIn)
		if err != nil {
			t.Fatal(err)
		}
		back := &appsv1.StatefulSet{}
		if err := yaml.UnmarshalStrict([]byte(typed.JSON()), back); err != nil || !equality.Semantic.DeepEqual(obj, back) {
			t.Fatalf("error %v, difference:\n%s", err, cmp.Diff(obj, back))
		}

		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			t.Fatal(err)
		}
		if dynamic, err := tree.Of(&unstructured.Unstructured{Object: fields}, builtIn); err != nil || !tree.Equal(typed, dynamic) {
			t.Fatalf("error %v, difference:\n%s", err, cmp.Diff(typed.JSON(), dynamic.JSON()))
		}

		hash, _ := tree.Hash(0).Object(obj)
		again, _ := tree.Hash(0).Object(obj.DeepCopy())
		if other, taken := seen[hash]; hash != again || taken && other != typed.JSON() {
			t.Fatalf("the hash is unstable or shared: %s", typed.JSON())
		}
		seen[hash] = typed.JSON()
	}
}

func TestHashSeesSmallDifferences(t *testing.T) {
	seen := map[tree.Hash]int{}
	for i, spec := range []corev1.PodSpec{
		{},
		{Priority: ptr.To[int32](0)},
		{Priority: ptr.To[int32](1)},
		{SecurityContext: &corev1.PodSecurityContext{}},
		{Hostname: "a"},
		{Subdomain: "a"},
		{NodeSelector: map[string]string{"ab": "c"}},
		{NodeSelector: map[string]string{"a": "bc"}},
		{NodeSelector: map[string]string{"a": "1", "b": "2"}},
		{NodeSelector: map[string]string{"a": "2", "b": "1"}},
		{Tolerations: []corev1.Toleration{{Key: "a"}, {}}},
		{Tolerations: []corev1.Toleration{{}, {Key: "a"}}},
	} {
		hash, ok := tree.Hash(0).Object(&corev1.Pod{Spec: spec})
		if other, taken := seen[hash]; taken || !ok {
			t.Errorf("specs %d and %d have one hash", other, i)
		}
		seen[hash] = i
	}
}

func FuzzAppendQuoted(f *testing.F) {
	f.Add("plain")
	f.Add("\x00\x7f\u0085\u2028\ufeff\ufffe\xff \"\\\n\t😀")
	f.Fuzz(func(t *testing.T, text string) {
		quoted := tree.AppendQuoted(nil, text)
		var asJSON, asYAML string
		if err := json.Unmarshal(quoted, &asJSON); err != nil || asJSON != string([]rune(text)) {
			t.Errorf("as JSON, %s is %q: %v", quoted, asJSON, err)
		}
		if err := yaml.Unmarshal(quoted, &asYAML); err != nil || asYAML != asJSON {
			t.Errorf("as YAML, %s is %q: %v", quoted, asYAML, err)
		}
	})
}
