package plan_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

const manager = "operator"

// A history makes a live object with the API server's own code for field ownership, and no server.
// Nothing is validated, and nothing is defaulted unless the row or a step says so.
type history struct {
	t        *testing.T
	row      row
	fields   *managedfields.FieldManager
	live     *unstructured.Unstructured
	record   *plan.ApplyRecord
	observed plan.Observed
}

// A step is one write. Its text is the object in YAML, without apiVersion and kind.
type step func(*history)

// applied is a create or a plain apply by this library.
func applied(text string) step {
	return func(h *history) { appliedBy(manager, h.intent(text).Full.JSON())(h) }
}

func appliedBy(manager, text string) step {
	return func(h *history) { h.live = h.forceApply(manager, text) }
}

// patchedBy is a JSON merge patch by someone else, as from kubectl edit.
func patchedBy(manager, text string) step {
	return func(h *history) { h.live = h.update(manager, h.merged(h.live, text)) }
}

// defaulted is a JSON merge patch that nobody owns, as a default or a webhook's change is.
func defaulted(text string) step { return func(h *history) { h.live = h.merged(h.live, text) } }

// recorded is the operator remembering the live object as the outcome of applying text.
func recorded(text string) step {
	return func(h *history) {
		var err error
		h.record, err = plan.NewApplyRecord(h.intent(text), h.live)
		must(h.t, err)
	}
}

// ensured is a whole call with the row's options.
func ensured(text string) step { return func(h *history) { h.ensure(text) } }

// stripped is a cache that drops managedFields.
func stripped(h *history) { h.live.SetManagedFields(nil) }

// onlyOurEntries is a cache that hides other managers.
func onlyOurEntries(h *history) {
	h.live.SetManagedFields(slices.DeleteFunc(h.live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != manager }))
}

// custom is a kind with the schema fixture.Shapes.
var custom = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Shape"}

var (
	builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(kube.BuiltIn()) })
	customTypes  = sync.OnceValues(func() (managedfields.TypeConverter, error) {
		var root, metadata spec.Schema
		rootErr := yaml.Unmarshal([]byte(fixture.Shapes), &root)
		metadataErr := yaml.Unmarshal([]byte(`{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {
			labels: &map {type: object, additionalProperties: {type: string}}, annotations: *map}}`), &metadata)
		root.SetProperty("metadata", metadata).SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty())
		root.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": custom.Group, "version": custom.Version, "kind": custom.Kind}})
		converter, err := managedfields.NewTypeConverter(map[string]*spec.Schema{custom.Kind: &root}, false)
		return converter, errors.Join(rootErr, metadataErr, err)
	})
)

// oneVersion is a scheme that converts and defaults nothing.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}

func (oneVersion) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func newHistory(t *testing.T, row row) *history {
	h := &history{t: t, row: row}
	converter, err := customTypes()
	must(t, err)
	if row.kind != custom {
		converter = builtInTypes()
	}
	h.fields, err = managedfields.NewDefaultFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{}, row.kind, row.kind.GroupVersion(), "", nil)
	must(t, err)
	h.live = h.object("{}")
	for _, step := range row.history {
		step(h)
	}
	return h
}

func (h *history) object(text string) *unstructured.Unstructured {
	data, err := yaml.YAMLToJSON([]byte(text))
	must(h.t, err)
	obj := &unstructured.Unstructured{}
	must(h.t, utiljson.Unmarshal(data, &obj.Object))
	obj.SetGroupVersionKind(h.row.kind)
	obj.SetName("web")
	return obj
}

func (h *history) json(value any) []byte {
	data, err := json.Marshal(value)
	must(h.t, err)
	return data
}

// merged returns obj after a JSON merge patch.
func (h *history) merged(obj *unstructured.Unstructured, text string) *unstructured.Unstructured {
	data, err := jsonpatch.MergePatch(h.json(obj), h.json(h.object(cmp.Or(text, "{}"))))
	must(h.t, err)
	return h.object(string(data))
}

// withDefaults gives obj each of the row's defaults that it lacks, in the structs that it has.
func (h *history) withDefaults(obj *unstructured.Unstructured) *unstructured.Unstructured {
	for path, value := range h.row.defaults {
		names := strings.Split(path, ".")
		parent, _, _ := unstructured.NestedFieldNoCopy(obj.Object, names[:len(names)-1]...)
		if fields, exists := parent.(map[string]any); exists && fields[names[len(names)-1]] == nil {
			fields[names[len(names)-1]] = value
		}
	}
	return obj
}

// created returns what a create of content would give.
func (h *history) created(content *tree.Node) *unstructured.Unstructured {
	return h.merged(h.withDefaults(h.object(content.JSON())), h.row.onCreate)
}

func (h *history) forceApply(manager, text string) *unstructured.Unstructured {
	obj, err := h.fields.Apply(h.live.DeepCopy(), h.object(text), manager, true)
	must(h.t, err)
	return h.withDefaults(obj.(*unstructured.Unstructured))
}

func (h *history) update(manager string, next *unstructured.Unstructured) *unstructured.Unstructured {
	obj, err := h.fields.Update(h.live.DeepCopy(), h.withDefaults(next), manager)
	must(h.t, err)
	return obj.(*unstructured.Unstructured)
}

// patch sends a JSON patch. It fails if one of its tests does.
func (h *history) patch(manager string, operations []plan.Operation) error {
	patch, err := jsonpatch.DecodePatch(h.json(append([]plan.Operation{}, operations...)))
	must(h.t, err)
	data, err := patch.Apply(h.json(h.live))
	if err == nil {
		h.live = h.update(manager, h.object(string(data)))
	}
	return err
}

func (h *history) intent(text string) *plan.Intent {
	h.observed.Live = h.live
	intent, err := plan.NewIntent(plan.Request{
		Desired: h.object(text), GVK: h.row.kind, Manager: manager, Set: "set", Observed: h.observed,
		Ignore: paths(h.row.ignore), CreateOnly: h.row.createOnly, TakeOver: h.row.takeOver, Immutable: paths(h.row.declared),
	})
	must(h.t, err)
	return intent
}

// decide answers the questions that a decision has for the server.
func (h *history) decide(text string) plan.Decision {
	h.live.SetResourceVersion("1")
	defer func(before plan.Observed) { h.observed = before }(h.observed)
	for {
		intent := h.intent(text)
		d, err := plan.Decide(intent, h.live, h.record)
		must(h.t, err)
		switch {
		case d.NeedsFresh:
			probe, err := intent.Probe()
			must(h.t, err)
			h.observed.AskedForFresh, h.observed.Fresh = true, h.created(probe)
		case d.AtomicCheck != nil:
			var causes []metav1.StatusCause
			if _, err := h.fields.Apply(h.live.DeepCopy(), h.object(d.AtomicCheck.Apply.JSON()), marks.CheckManager, false); err != nil {
				var conflict *apierrors.StatusError
				if !errors.As(err, &conflict) {
					h.t.Fatal(err)
				}
				causes = conflict.Status().Details.Causes
			}
			h.observed.SentEmpty = append(h.observed.SentEmpty, d.AtomicCheck.Answers(causes)...)
		case d.DefaultsCheck != nil:
			answers, err := d.DefaultsCheck.Answers(h.withDefaults(h.merged(h.live, d.DefaultsCheck.Patch.JSON())), h.created(d.DefaultsCheck.Create))
			must(h.t, err)
			h.observed.Defaulted = append(h.observed.Defaulted, answers...)
		default:
			return d
		}
	}
}

// contentPatch returns the first write of a decision to patch.
func (h *history) contentPatch(d plan.Decision) []plan.Operation {
	var dryRun client.Object
	if d.NeedsDryRun {
		dryRun = h.forceApply(manager, d.Apply.JSON())
	}
	patch, err := d.ContentPatch(h.live, dryRun)
	must(h.t, err)
	return patch
}

// ownershipPatch returns the second.
func (h *history) ownershipPatch(d plan.Decision) []plan.Operation {
	patch, err := d.OwnershipPatch(h.live, h.forceApply(marks.CheckManager, d.Owned.JSON()), time.Now())
	must(h.t, err)
	return patch
}

// dieHalfway sends the first write of a decision to patch, and nothing for any other.
func (h *history) dieHalfway(text string) {
	if d := h.decide(text); d.Verdict == plan.Patch {
		must(h.t, h.patch(marks.InterimManager(manager), h.contentPatch(d)))
	}
}

// ensure decides, and writes what is decided.
func (h *history) ensure(text string) plan.Verdict {
	d := h.decide(text)
	switch d.Verdict {
	case plan.Apply:
		h.live = h.forceApply(manager, d.Apply.JSON())
	case plan.Patch:
		must(h.t, h.patch(marks.InterimManager(manager), h.contentPatch(d)))
		must(h.t, h.patch(manager, h.ownershipPatch(d)))
	default:
		return d.Verdict
	}
	if patch := d.DigestPatch(h.live); patch != nil {
		must(h.t, h.patch(manager, patch))
	}
	return d.Verdict
}

// content returns an object without its name, its managedFields, and the label and digest of this library.
func content(obj *unstructured.Unstructured) map[string]any {
	fields := obj.DeepCopy().Object
	metadata := fields["metadata"].(map[string]any)
	for name, value := range metadata {
		entries, isMap := value.(map[string]any)
		delete(entries, marks.SetLabel)
		delete(entries, marks.DigestAnnotation)
		if len(entries) == 0 && (isMap || name != "finalizers") {
			delete(metadata, name)
		}
	}
	return fields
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
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
