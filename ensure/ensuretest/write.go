package ensuretest

import (
	"errors"
	"fmt"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/kube"
)

func (r *request) strict() bool {
	return r.query.Get("fieldValidation") == metav1.FieldValidationStrict
}

// maxGeneratedPrefix leaves room for five random characters in a DNS label.
const maxGeneratedPrefix = 58

func (s *server) post(r *request) (*object, error) {
	obj, err := decode(r.gvk, r.body, r.strict())
	if err != nil {
		return nil, err
	}
	if prefix := obj.GetGenerateName(); obj.GetName() == "" && prefix != "" {
		obj.SetName(prefix[:min(len(prefix), maxGeneratedPrefix)] + rand.String(5))
	}
	r.name = obj.GetName()
	if obj.GetResourceVersion() != "" {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	empty, err := blank(r.gvk)
	if err != nil {
		return nil, err
	}
	if obj, err = r.own(empty, obj); err != nil {
		return nil, err
	}
	return s.create(r, obj)
}

// edit serves an update, or any patch but an apply.
func (s *server) edit(r *request, live *object) (*object, error) {
	next, err := r.edited(live)
	if err != nil {
		return nil, err
	}
	if r.method == http.MethodPut {
		if uid := next.GetUID(); uid != "" && uid != live.GetUID() {
			return nil, failedPrecondition(r.key, "UID", string(uid), string(live.GetUID()))
		}
		if next.GetResourceVersion() == "" && !kube.BuiltIn().Recognizes(r.gvk) {
			return nil, invalid(r.key, field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
		}
	}
	if next, err = r.own(live, next); err != nil {
		return nil, err
	}
	return s.update(r, live, next)
}

// edited returns what the request's body makes of current.
func (r *request) edited(current *object) (*object, error) {
	gvk := current.GroupVersionKind()
	if r.method == http.MethodPut {
		return decode(gvk, r.body, r.strict())
	}
	data, err := current.MarshalJSON()
	if err != nil {
		return nil, err
	}
	switch goType, unknown := kube.BuiltIn().New(gvk); {
	case r.patchType == types.MergePatchType:
		data, err = jsonpatch.MergePatch(data, r.body)
	case r.patchType == types.StrategicMergePatchType && unknown == nil:
		data, err = strategicpatch.StrategicMergePatch(data, r.body, goType)
	case r.patchType == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(r.body); err != nil {
			break
		}
		if data, err = operations.Apply(data); err != nil {
			return nil, r.refusal(http.StatusUnprocessableEntity, err.Error())
		}
	default:
		return nil, r.refusal(http.StatusUnsupportedMediaType, fmt.Sprintf("a %s cannot be patched with %s", gvk.Kind, r.patchType))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	next, err := decode(gvk, data, r.strict())
	if err != nil {
		return nil, invalid(r.key, field.Invalid(field.NewPath("patch"), field.OmitValueType{}, err.Error()))
	}
	return next, nil
}

func (r *request) refusal(code int, message string) error {
	err := apierrors.NewGenericServerResponse(code, r.method, r.resource(), r.name, "", 0, false)
	err.ErrStatus.Message = message
	return err
}

// apply creates the object if live is nil.
func (s *server) apply(r *request, live *object) (*object, error) {
	if !r.query.Has("fieldManager") {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "PatchOptions"}, "",
			field.ErrorList{field.Required(field.NewPath("fieldManager"), "is required for apply patch")})
	}
	applied := &object{}
	data, err := yaml.YAMLToJSON(r.body)
	if err == nil {
		err = applied.UnmarshalJSON(data)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the applied %s is not an object with apiVersion and kind", r.key))
	}
	base := live.DeepCopy()
	if live == nil {
		if applied.GetUID() != "" {
			return nil, failedPrecondition(r.key, "UID", string(applied.GetUID()), "")
		}
		if base, err = blank(r.gvk); err != nil {
			return nil, err
		}
	}
	manager, err := r.fieldManager()
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(base, applied, r.manager, r.query.Get("force") == "true")
	if err != nil {
		return nil, err
	}
	next := merged.(*object)
	if err := canonicalize(next, false); err != nil {
		return nil, err
	}
	if live == nil {
		return s.create(r, next)
	}
	return s.update(r, live, next)
}

// scale serves the scale subresource of built-in workloads, as an autoscaler uses it.
func (s *server) scale(r *request, live *object) (*object, error) {
	if live == nil || !scalable(r.gvk) {
		return nil, apierrors.NewNotFound(r.resource(), r.name)
	}
	if r.method == http.MethodGet {
		return scaleOf(live), nil
	}
	scale, err := r.edited(scaleOf(live))
	if err != nil {
		return nil, err
	}
	next := live.DeepCopy()
	next.SetResourceVersion(scale.GetResourceVersion())
	replicas, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	if err := unstructured.SetNestedField(next.Object, replicas, "spec", "replicas"); err != nil {
		return nil, err
	}
	if next, err = r.own(live, next); err != nil {
		return nil, err
	}
	if next, err = s.update(r, live, next); err != nil {
		return nil, err
	}
	return scaleOf(next), nil
}

func scaleOf(workload *object) *object {
	scale := &object{Object: map[string]any{}}
	for _, part := range []string{"spec", "status"} {
		replicas, _, _ := unstructured.NestedInt64(workload.Object, part, "replicas")
		scale.Object[part] = map[string]any{"replicas": replicas}
	}
	scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	scale.SetNamespace(workload.GetNamespace())
	scale.SetName(workload.GetName())
	scale.SetUID(workload.GetUID())
	scale.SetResourceVersion(workload.GetResourceVersion())
	return scale
}

func invalid(k key, causes ...*field.Error) error {
	return apierrors.NewInvalid(k.gvk.GroupKind(), k.name, causes)
}

func failedPrecondition(k key, what, wanted, actual string) error {
	return apierrors.NewConflict(k.resource(), k.name, fmt.Errorf("the request is for the %s %q, but the object has %q", what, wanted, actual))
}
