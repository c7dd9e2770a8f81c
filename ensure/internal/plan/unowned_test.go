package plan_test

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

type database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Pooler struct {
		Size   int               `json:"size,omitempty"`
		Params map[string]string `json:"params,omitempty"`
	} `json:"pooler,omitzero"`
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
}

func (d *database) DeepCopyObject() runtime.Object { return d }

func TestWhatGoesWithAStructThatWeDrop(t *testing.T) {
	for name, test := range map[string]struct {
		live, ours, others string
		goes               []string
	}{
		"a map that a schema may have defaulted": {
			live: `{"pooler": {"size": 2, "params": {"mode": "session"}}}`, ours: `{"f:pooler": {"f:size": {}}}`,
			goes: []string{"pooler.params.mode", "pooler.size"},
		},
		"not another manager's field that the Go type lacks": {
			live: `{"pooler": {"size": 2}}`, ours: `{"f:pooler": {"f:size": {}}}`, others: `{"f:pooler": {"f:newer": {}}}`,
			goes: []string{"pooler.size"},
		},
		"not a webhook's requests": {
			live: `{"resources": {"limits": {"cpu": "1"}, "requests": {"cpu": "1"}}}`, ours: `{"f:resources": {"f:limits": {"f:cpu": {}}}}`,
			goes: []string{"resources.limits.cpu"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := &database{}
			live.Labels = map[string]string{marks.SetLabel: "set"}
			live.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "us", Operation: metav1.ManagedFieldsOperationApply, FieldsV1: &metav1.FieldsV1{}}}
			must(t, json.Unmarshal([]byte(test.live), live))
			must(t, json.Unmarshal([]byte(test.ours), live.ManagedFields[0].FieldsV1))
			if test.others != "" {
				others := metav1.ManagedFieldsEntry{Manager: "editor", FieldsV1: &metav1.FieldsV1{}}
				must(t, json.Unmarshal([]byte(test.others), others.FieldsV1))
				live.ManagedFields = append(live.ManagedFields, others)
			}
			gvk := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"}
			intent, err := plan.NewIntent(plan.Request{Desired: &database{}, GVK: gvk, Manager: "us", Set: "set"})
			must(t, err)

			decision, err := plan.Decide(intent, live, nil)
			must(t, err)
			changes, err := decision.Changes(nil)
			must(t, err)
			equal(t, "paths", test.goes, changes.Paths)
		})
	}
}

// Of the fields that the Go type lacks, an apply would remove just those that an earlier one has set.
func TestPatchKeepsOthersFieldsThatTheGoTypeLacks(t *testing.T) {
	h := newHistory(t, row{kind: custom, history: []step{
		applied(`spec: {size: s, group: {a: x}, params: {b: x}, members: [{name: a, a: x}, {name: b}]}`),
		patchedBy("editor", `spec: {params: {a: x}, members: [{name: a, a: x, inner: {a: x}}, {name: b}]}`),
	}})
	h.live.SetResourceVersion("1")
	live, desired := &narrowShape{}, &narrowShape{}
	must(t, json.Unmarshal(h.json(h.live), live))
	desired.Spec.Members = []member{{Name: "a"}}
	intent, err := plan.NewIntent(plan.Request{Desired: desired, GVK: custom, Manager: manager, Set: "set", Observed: plan.Observed{Live: live, IsBusy: true}})
	must(t, err)
	d, err := plan.Decide(intent, live, nil)
	must(t, err)

	must(t, h.patch(marks.InterimManager(manager), h.contentPatch(d)))
	equal(t, "content", content(h.object(`spec: {params: {a: x}, members: [{name: a, inner: {a: x}}]}`)), content(h.live))
}

// narrowShape has only some of the fields of its kind.
type narrowShape struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Size    string   `json:"size,omitempty"`
		Members []member `json:"members,omitempty"`
	} `json:"spec"`
}

type member struct {
	Name string `json:"name"`
	A    string `json:"a,omitempty"`
}

func (s *narrowShape) DeepCopyObject() runtime.Object { return s }
