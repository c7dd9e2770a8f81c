package plan_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

func TestReadRefusal(t *testing.T) {
	const (
		byServer  = `Deployment.apps "web" is invalid: ...`
		byWebhook = `admission webhook "example.com" denied the request: Widget "web" is invalid: ...`
		byPolicy  = `deployments.apps "web" is forbidden: ValidatingAdmissionPolicy 'freeze' denied request: ...`
	)
	widget := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	for _, tc := range []struct {
		kind                  schema.GroupVersionKind
		message, field, cause string
		words                 string // "" if it is not about immutable fields
	}{
		{deployment, byServer, "spec.selector", `Invalid value: {"matchLabels":0xc000}: field is immutable`, "spec.selector: field is immutable"},
		{deployment, byServer, "spec", "Forbidden: pod updates may not change fields\n- a diff", "spec: Forbidden: pod updates may not change fields"},
		{deployment, byServer, "spec.name", `Invalid value: "immutable_": must be a label`, ""},
		{deployment, byServer, "metadata.uid", `Invalid value: "1": field is immutable`, ""},
		{deployment, byPolicy, "", "cannot be changed during the freeze", ""},
		{deployment, byWebhook, "spec.replicas", "field is immutable", ""},
		{widget, byServer, "spec.id", "id cannot be changed", "spec.id: id cannot be changed"},
		{widget, byServer, "spec.id", `Invalid value: "string": failed rule: self == oldSelf`, `spec.id: Invalid value: "string": failed rule: self == oldSelf`},
		{widget, byServer, "spec.size", `Invalid value: "integer": failed rule: self >= oldSelf`, ""},
		{widget, byWebhook, "spec.id", "field is immutable", "spec.id: field is immutable"},
		{widget, byWebhook, "spec.id", "cannot be changed during the freeze", ""},
		{widget, byPolicy, "", "spec.id is immutable", ""},
	} {
		intent, err := plan.NewIntent(plan.Request{Desired: &unstructured.Unstructured{}, GVK: tc.kind})
		must(t, err)
		refusal, _ := intent.ReadRefusal(metav1.Status{
			Reason: metav1.StatusReasonInvalid, Message: tc.message,
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: tc.field, Message: tc.cause}}},
		})
		equal(t, tc.message+" "+tc.cause, tc.words, refusal.Words())
	}
}

// refusalOf returns the server's answer to an update of an immutable field.
func (h *history) refusalOf(field string) plan.Refusal {
	refusal, _ := h.intent("{}").ReadRefusal(metav1.Status{
		Reason: metav1.StatusReasonInvalid, Message: `Kind "web" is invalid`,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: field, Message: "field is immutable"}}},
	})
	return refusal
}

func TestBlame(t *testing.T) {
	claims := func(spec string) string {
		return `spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {` + spec + `}}]}`
	}
	for _, tc := range []struct {
		row
		refused string // the field that the server names, if it is asked
	}{
		{refused: "spec", row: row{
			name: "a claim template changes, beside its default", kind: statefulSet,
			history: []step{applied(claims(`storageClassName: a`)), defaulted(claims(`storageClassName: a, volumeMode: Filesystem`))},
			desired: claims(`storageClassName: b`), immutable: []string{"spec.volumeClaimTemplates"}, changes: []string{"spec.volumeClaimTemplates[name=data].spec.storageClassName"},
		}},
		{refused: "spec.size", row: row{
			name: "the server names a custom resource's field", kind: custom, history: []step{applied(`spec: {size: s, zones: [a]}`)},
			desired: `spec: {size: m, zones: [b]}`, immutable: []string{"spec.size"}, changes: []string{"spec.size"},
		}},
		{refused: "spec.size", row: row{
			name: "it names one that we do not change", kind: custom, history: []step{applied(`spec: {size: s, zones: [a]}`)}, desired: `spec: {size: s, zones: [b]}`,
		}},
		{refused: "<nil>", row: row{
			name: "it names none", kind: custom, history: []step{applied(`spec: {zones: [a]}`)},
			desired: `spec: {zones: [b]}`, immutable: []string{"spec.zones[0]"}, changes: []string{"spec.zones[0]"},
		}},
		{row: row{
			name: "the caller calls a field immutable", kind: custom, declared: []string{"spec.params"}, history: []step{applied(`spec: {size: s, params: {a: x, b: x}}`)},
			desired: `spec: {size: m, params: {a: z}}`, immutable: []string{"spec.params"}, changes: []string{"spec.params.a", "spec.params.b"},
		}},
		{row: row{
			name: "such a field comes back as a default", kind: custom, declared: []string{"spec.size"}, defaults: map[string]string{"spec.size": "s"},
			history: []step{applied(`spec: {size: s, zones: [a]}`)}, desired: `spec: {zones: [a]}`,
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHistory(t, tc.row)
			fields, paths := h.decide(tc.desired).Blame(h.refusalOf(tc.refused))
			equal(t, "fields", tc.immutable, fields)
			equal(t, "paths", tc.changes, paths)
		})
	}
}

func TestRestoredImmutableFieldIsExcusedAfterARefusal(t *testing.T) {
	h := newHistory(t, row{kind: job, history: []step{applied(app(`image: web`)), patchedBy("restore", app(`image: pinned`))}})
	first := h.decide(app(`image: web`))
	h.observed.Refused = h.refusalOf("spec.template")
	second := h.decide(app(`image: web`))
	equal(t, "KeepsUnproven", []bool{false, true}, []bool{first.KeepsUnproven, second.KeepsUnproven})
	equal(t, "the same request", false, second.SendsTheSameAs(first))
	h.ensure(app(`image: web`))
	equal(t, "content", content(h.object(app(`image: pinned`))), content(h.live))
}

func TestObstacles(t *testing.T) {
	h := newHistory(t, row{kind: custom, takeOver: old, history: []step{
		applied(`spec: {group: {a: x}}`), patchedBy("editor", `spec: {group: {a: null, inner: {a: x}}}`),
		appliedBy("gitops", `spec: {group: {params: {a: x}}}`), patchedBy("old", `spec: {size: s}`),
	}})
	d := h.decide(`spec: {group: {a: x}}`)
	var got []string
	for _, obstacle := range d.Obstacles() {
		got = append(got, fmt.Sprint(obstacle.Managers, obstacle.Paths, " ", obstacle.Preview.JSON()))
	}
	equal(t, "obstacles", []string{
		`[editor] [spec.group.inner] {"spec":{"group":{"a":"x","inner":null},"size":null}}`,
		`[gitops] [spec.group.params] {"spec":{"group":{"a":"x","params":null},"size":null}}`,
		`[editor gitops] [spec.group.inner spec.group.params] {"spec":{"group":{"a":"x","inner":null,"params":null},"size":null}}`,
	}, got)
	equal(t, "without the take-over", `{"spec":{"group":{"a":"x"}}}`, d.WithoutTakeOver().JSON())
}
