package ensuretest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

func validateMetadata(obj *object, namespaced bool) field.ErrorList {
	validName := apivalidation.NameIsDNSSubdomain
	switch kind := obj.GroupVersionKind().GroupKind(); {
	case kind == namespaceKind, kind == serviceKind:
		validName = apivalidation.NameIsDNSLabel
	case kind.Kind == "Event", kind.Group == "rbac.authorization.k8s.io", kind.Group == "certificates.k8s.io", kind.Group == "apiregistration.k8s.io":
		validName = func(string, bool) []string { return nil }
	}
	return apivalidation.ValidateObjectMetaAccessor(obj, namespaced, validName, field.NewPath("metadata"))
}

// validateContent catches a selector that misses the workload's own pods. It
// allows a missing one, so that fixtures can be short.
func validateContent(obj *object) field.ErrorList {
	var workload struct {
		Spec struct {
			Selector *metav1.LabelSelector  `json:"selector"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if obj.GroupVersionKind().Group != "apps" ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &workload) != nil || workload.Spec.Selector == nil {
		return nil
	}
	podLabels := workload.Spec.Template.Labels
	if selector, err := metav1.LabelSelectorAsSelector(workload.Spec.Selector); err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "selector"), field.OmitValueType{}, err.Error())}
	} else if !selector.Matches(labels.Set(podLabels)) {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "template", "metadata", "labels"), podLabels, "`selector` does not match template `labels`")}
	}
	return nil
}

func validateUpdate(live, next *object) field.ErrorList {
	return slices.Concat(
		apivalidation.ValidateObjectMetaAccessorUpdate(next, live, field.NewPath("metadata")),
		apivalidation.ValidateFinalizers(next.GetFinalizers(), field.NewPath("metadata", "finalizers")),
		validateContent(next),
		validateImmutable(live, next),
	)
}

func validateImmutable(live, next *object) (causes field.ErrorList) {
	gvk := live.GroupVersionKind()
	rules := kinds.Of(gvk.GroupKind())
	if len(rules.Immutable) == 0 {
		return nil
	}
	var trees [2]*tree.Node
	for i, obj := range []*object{live, next} {
		var err error
		if trees[i], err = tree.Of(obj, kube.BuiltInType(gvk)); err != nil {
			return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
		}
	}
	before, after := trees[0], trees[1]
	for _, rule := range rules.Immutable {
		had := rule.Path.Select(before)
		switch {
		case !rule.AppliesTo(after, before):
		case slices.ContainsFunc(rules.Mutable, func(p tree.Path) bool { return p.IsWithin(rule.Path) }): // it takes a real server to tell which parts of a Pod can change
		case rule.Certain != nil && !rule.Certain(after, before):
		case slices.EqualFunc(had, rule.Path.Select(after), tree.Equal):
		case len(had) == 0 && slices.ContainsFunc(rules.Assigned, func(p tree.Path) bool { return p.String() == rule.Path.String() }):
		default:
			causes = append(causes, field.Invalid(field.NewPath(rule.Path.String()), field.OmitValueType{}, apivalidation.FieldImmutableErrorMsg))
		}
	}
	return causes
}
