package readiness

import (
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/randfill"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// tellingTexts are values that the rules tell apart.
var tellingTexts = []string{
	"", "True", "True", "True", "False", "Ready", "Progressing", "ReplicaFailure", "FailedCreate", "ProgressDeadlineExceeded", "OnDelete",
	"Complete", "Failed", "Running", "Bound", "LoadBalancer", "ExternalName", "None", "CrashLoopBackOff", "ErrImagePull", "AbleToScale",
}

// fillAtRandom sets most fields of obj, to small numbers and telling texts.
func fillAtRandom(obj client.Object, seed int64) {
	random := rand.New(rand.NewSource(seed))
	randfill.NewWithSeed(seed).NilChance(0.3).NumElements(1, 2).Funcs(
		func(*[]metav1.ManagedFieldsEntry, randfill.Continue) {},
		func(n *int32, c randfill.Continue) { *n = c.Int31n(3) },
		func(n *int64, c randfill.Continue) { *n = c.Int63n(2) },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.Parse([]string{"1", "25%"}[c.Intn(2)]) },
	).Fill(obj)
	replaceTexts(reflect.ValueOf(obj), random)
	obj.SetDeletionTimestamp(nil)
}

func replaceTexts(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(tellingTexts[random.Intn(len(tellingTexts))])
	case reflect.Pointer:
		replaceTexts(v.Elem(), random)
	case reflect.Slice:
		for i := range v.Len() {
			replaceTexts(v.Index(i), random)
		}
	case reflect.Struct:
		if !kube.DeclOf(v.Type()).Is(kube.Struct) {
			return // a quantity or a time
		}
		for i := range v.NumField() {
			replaceTexts(v.Field(i), random)
		}
	}
}

func mustContentOf(t *testing.T, obj client.Object) map[string]any {
	t.Helper()
	content, err := contentOf(obj)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestTypedAndUnstructuredGetTheSameStatus(t *testing.T) {
	for kind, goType := range kube.BuiltIn().AllKnownTypes() {
		if rules[kind.GroupKind()] == nil || !slices.Contains([]string{"v1", "v2"}, kind.Version) {
			continue
		}
		t.Run(kind.Kind+" "+kind.Version, func(t *testing.T) {
			for seed := range int64(100) {
				obj := reflect.New(goType).Interface().(client.Object)
				fillAtRandom(obj, seed)
				u := &unstructured.Unstructured{Object: mustContentOf(t, obj)}
				u.SetGroupVersionKind(kind)
				if diff := cmp.Diff(Of(obj), Of(u)); diff != "" {
					t.Fatalf("seed %d (-typed +unstructured):\n%s", seed, diff)
				}
			}
		})
	}
}

func TestUnusualContent(t *testing.T) {
	type object = map[string]any
	missed := object{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}
	const two, misshapen = "0 of 2 pods updated", "does not have the expected shape: "
	tests := []struct {
		name         string
		content      object
		reason, want string
	}{
		{"a float", object{"spec": object{"replicas": 2.0}}, ReasonRollingOut, two},
		{"a Go literal", object{"spec": object{"replicas": 2}}, ReasonRollingOut, two},
		{"nulls", object{"spec": nil, "status": object{"replicas": nil, "conditions": []any{nil}}}, ReasonRollingOut, "0 of 1 pods updated"},
		{"a typed list", object{"status": object{"conditions": []object{missed}}}, ReasonProgressDeadlineExceeded, pastDeadline},
		{"a typed map", object{"metadata": object{"annotations": map[string]string{"a": "b"}}}, ReasonRollingOut, "0 of 1 pods updated"},
		{"a fraction", object{"spec": object{"replicas": 2.5}}, ReasonUnknown, misshapen},
		{"an unsigned number", object{"spec": object{"replicas": uint8(2)}}, ReasonRollingOut, two},
		{"a word for a number", object{"spec": object{"replicas": "two"}}, ReasonUnknown, misshapen},
		{"a word for a flag", object{"spec": object{"paused": "yes"}}, ReasonUnknown, misshapen},
		{"a list for a spec", object{"spec": []any{}}, ReasonUnknown, misshapen},
		{"a flag for a surge", object{"spec": object{"strategy": object{"rollingUpdate": object{"maxSurge": true}}}}, ReasonUnknown, misshapen},
		{"a huge surge", object{"spec": object{"strategy": object{"rollingUpdate": object{"maxSurge": int64(1) << 40}}}}, ReasonUnknown, misshapen},
		{"a map for a list", object{"status": object{"conditions": missed}}, ReasonUnknown, misshapen},
		{"a bad time", object{"status": object{"conditions": []any{object{"lastUpdateTime": "noon"}}}}, ReasonUnknown, misshapen},
		{"a number for a text", object{"status": object{"conditions": []any{object{"type": int64(1)}}}}, ReasonUnknown, misshapen},
		{"a number in annotations", object{"metadata": object{"annotations": object{"a": int64(1)}}}, ReasonUnknown, misshapen},
		{"numbers for keys", object{"status": map[int]any{1: "a"}}, ReasonUnknown, misshapen},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			u := &unstructured.Unstructured{Object: tt.content}
			u.SetGroupVersionKind(deploymentKind.WithVersion("v1"))
			u.SetName("web")
			if got := Of(u); got.Reason != tt.reason || !strings.HasPrefix(got.Message, "Deployment web: "+tt.want) {
				t.Errorf("got %v, want %s and %q", got, tt.reason, tt.want)
			}
		})
	}
}

func TestMisshapenStatusGetsANamedAnswer(t *testing.T) {
	type object = map[string]any
	kinds := []schema.GroupVersionKind{{Group: "example.com", Kind: "Database"}, {Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}}
	for group, rows := range knownKinds {
		for kind := range rows {
			kinds = append(kinds, schema.GroupVersionKind{Group: group, Kind: kind})
		}
	}
	fields := []string{
		"conditions", "observedGeneration", "phase", "health", "error", "replicas", "paused", "readyToUse",
		"parentRefs", "parents", "ancestors", "listeners", "bindings", "ingress", "validationMessages",
	}
	values := []any{
		nil, "", "\xff", true, int64(-1), 0.5, object{}, object(nil), []any{nil}, []any{"a"}, []any{object{}}, []string{"a"}, map[int]any{1: "a"},
		[]any{object{"type": "Ready", "status": "False", "severity": object{}, "observedGeneration": []any{}, "level": []any{}, "conditions": []any{nil}}},
	}
	for _, kind := range kinds {
		for _, field := range fields {
			for _, value := range values {
				u := &unstructured.Unstructured{Object: object{"spec": object{field: value}, "status": object{field: value}}}
				u.SetGroupVersionKind(kind.GroupKind().WithVersion("v1"))
				u.SetName("web")
				for _, s := range []Status{Of(u), ByConvention(u)} {
					isNamed := s.Ready() || strings.HasPrefix(s.Message, kind.Kind+" web: ")
					if s.Reason == "" || !isNamed {
						t.Fatalf("%v with %s = %#v: %v", kind, field, value, s)
					}
				}
			}
		}
	}
}
