package plan_test

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

const manager = "operator"

// A history makes a live object of a built-in kind with the API server's own code
// for field ownership, and no server. Nothing is defaulted or validated unless a step says so.
type history struct {
	t       *testing.T
	row     row
	kind    *unstructured.Unstructured
	manager *managedfields.FieldManager
	live    client.Object
	record  *plan.ApplyRecord
}

// A step is one write. Its text is the object in YAML, without apiVersion and kind.
type step func(*history)

// applied is a create or a plain apply by this library.
func applied(text string) step {
	return func(h *history) {
		content, err := h.intent(text).Create(nil)
		must(h.t, err)
		appliedBy(manager, content.JSON())(h)
	}
}

func appliedBy(manager, text string) step {
	return func(h *history) {
		live, err := h.manager.Apply(h.live, h.object(text), manager, true)
		must(h.t, err)
		h.live = live.(client.Object)
	}
}

// patchedBy is a JSON merge patch by someone else, as from kubectl edit.
func patchedBy(manager, text string) step {
	return func(h *history) {
		live, err := h.manager.Update(h.live, h.merged(text), manager)
		must(h.t, err)
		h.live = live.(client.Object)
	}
}

// defaulted is a JSON merge patch that nobody owns, as a default or a webhook's change is.
func defaulted(text string) step { return func(h *history) { h.live = h.merged(text) } }

// recorded is the operator remembering the live object as the outcome of applying text.
func recorded(text string) step {
	return func(h *history) {
		var err error
		h.record, err = plan.NewApplyRecord(h.intent(text), h.live)
		must(h.t, err)
	}
}

// stripped is a cache that drops managedFields.
func stripped(h *history) { h.live.SetManagedFields(nil) }

func newHistory(t *testing.T, row row) *history {
	h := &history{t: t, row: row, kind: &unstructured.Unstructured{}}
	h.kind.SetGroupVersionKind(row.kind)
	scheme := kube.BuiltIn()
	var err error
	h.manager, err = managedfields.NewDefaultFieldManager(applyconfigurations.NewTypeConverter(scheme),
		runtime.UnsafeObjectConvertor(scheme), scheme, scheme, row.kind, row.kind.GroupVersion(), "", nil)
	must(t, err)
	h.live = h.merged("{}")
	for _, step := range row.history {
		step(h)
	}
	return h
}

func (h *history) object(text string) *unstructured.Unstructured {
	obj := h.kind.DeepCopy()
	must(h.t, yaml.Unmarshal([]byte(text), &obj.Object))
	obj.SetGroupVersionKind(h.row.kind)
	obj.SetName("web")
	return obj
}

func (h *history) merged(text string) client.Object {
	live, err := json.Marshal(h.live)
	must(h.t, err)
	patch, err := h.object(text).MarshalJSON()
	must(h.t, err)
	if h.live != nil {
		patch, err = jsonpatch.MergePatch(live, patch)
		must(h.t, err)
	}
	return decode(h.t, patch, false)
}

func (h *history) intent(text string) *plan.Intent {
	intent, err := plan.NewIntent(plan.Request{
		Desired: h.object(text), GVK: h.row.kind, Manager: manager, Set: "set", Observed: plan.Observed{Live: h.live},
		Ignore: paths(h.row.ignore), TakeOver: h.row.takeOver,
	})
	must(h.t, err)
	return intent
}

func decode(t *testing.T, data []byte, asUnstructured bool) client.Object {
	t.Helper()
	content := &unstructured.Unstructured{}
	must(t, content.UnmarshalJSON(data))
	typed, err := fixture.Scheme.New(content.GroupVersionKind())
	if asUnstructured || err != nil {
		return content
	}
	must(t, json.Unmarshal(data, typed))
	return typed.(client.Object)
}

func paths(texts []string) (parsed []tree.Path) {
	for _, text := range texts {
		parsed = append(parsed, tree.MustParsePath(text))
	}
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
