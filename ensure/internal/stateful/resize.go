package stateful

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
)

var (
	sizeField = []string{"spec", "resources", "requests", "storage"}
	sizePath  = strings.Join(sizeField, ".")
)

// A resize is a change of the sizes in a StatefulSet's claim templates. The zero value is none.
type resize struct {
	old          *appsv1.StatefulSet
	sizes        claimSizes // all that the new StatefulSet has
	shrink       string     // describes a template that asks for less, or is ""
	isOnlyChange bool       // of an immutable field
}

func findResize(live client.Object, cause *converge.ImmutableError) (resize, error) {
	isSize := func(path string) bool {
		return strings.HasPrefix(path, "spec.volumeClaimTemplates[") && strings.HasSuffix(path, "]."+sizePath)
	}
	if !slices.ContainsFunc(cause.Paths, isSize) {
		return resize{}, nil
	}
	old, err := statefulset.Of(live)
	if err != nil {
		return resize{}, err
	}
	var next appsv1.StatefulSet
	if err := utiljson.Unmarshal(cause.Decision.Replacement().Content.AppendJSON(nil), &next); err != nil {
		return resize{}, err
	}

	r := resize{old: old, sizes: sizesOf(&next), isOnlyChange: !slices.ContainsFunc(cause.Paths, func(path string) bool { return !isSize(path) })}
	for _, template := range old.Spec.VolumeClaimTemplates {
		before := template.Spec.Resources.Requests.Storage()
		if after, stays := r.sizes[template.Name]; stays && after.Cmp(*before) < 0 {
			r.shrink = fmt.Sprintf("claim template %s asks for %s after %s", template.Name, &after, before)
		}
	}
	return r, nil
}

// adviseGrowth is the step that tells a caller without GrowClaims of that option.
type adviseGrowth struct{}

func (adviseGrowth) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	out, err := rest.ensure(ctx, a, desired)
	if immutable := asImmutable(err); immutable != nil {
		r, _ := findResize(a.Live.Object, immutable) // without one, the usual advice stands
		if r.isOnlyChange && r.shrink == "" {
			immutable.Advice = "use ensure.GrowClaims to grow its volumes, as ensure.Recreate gives the size only to new claims"
		} else if r.isOnlyChange {
			immutable.Advice = "ensure.GrowClaims cannot shrink a volume, and ensure.Recreate gives the size only to new claims"
		}
	}
	return out, err
}

// replaceToGrow grows the claims, and replaces the StatefulSet: with a copy of itself, if only its sizes change.
func replaceToGrow(ctx context.Context, a *replace.Attempt, desired converge.Desired, cause *converge.ImmutableError) (converge.Outcome, error) {
	r, err := findResize(a.Live.Object, cause)
	if err != nil {
		return converge.Outcome{}, err
	}
	if r.sizes == nil {
		return a.Recreate(ctx, desired, cause)
	}
	replacement, err := a.NewReplacement(cause, r.isOnlyChange)
	if err != nil {
		return converge.Outcome{}, err
	}
	volumes, err := r.check(ctx, a, replacement, cause)
	if err != nil {
		return converge.Outcome{}, err
	}
	return replacement.CarryOut(ctx, desired, func(ctx context.Context) error { return grow(ctx, a, volumes...) })
}

// check tries every step of the growth, and returns the volumes.
func (r resize) check(ctx context.Context, a *replace.Attempt, replacement *replace.Replacement, cause *converge.ImmutableError) (_ []volume, err error) {
	switch {
	case r.shrink != "":
		return nil, cause.Refuse(r.shrink+", and a volume cannot shrink; ask for the larger size again", "")
	case r.isOnlyChange:
		_, err = a.Live.Whole()
	default:
		err = replacement.CheckAllowed()
	}
	if err == nil {
		err = replacement.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	volumes, obstacle, err := volumesToGrow(ctx, a, r.old, r.sizes)
	if obstacle != "" {
		return nil, cause.Refuse("nothing was changed, as "+obstacle+"; undo the change, or allow volume expansion in the class", "")
	}
	if err == nil && r.isOnlyChange {
		err = replacement.UseCopy(ctx, func(copied *unstructured.Unstructured) error { return setSizes(copied, r.sizes) })
	}
	return volumes, err
}

// setSizes takes a typed StatefulSet, or an unstructured one that is known to convert to that.
func setSizes(obj client.Object, sizes claimSizes) error {
	if set, isTyped := obj.(*appsv1.StatefulSet); isTyped {
		for _, template := range set.Spec.VolumeClaimTemplates {
			template.Spec.Resources.Requests[corev1.ResourceStorage] = sizes[template.Name]
		}
		return nil
	}
	found, _, err := unstructured.NestedFieldNoCopy(obj.(*unstructured.Unstructured).Object, "spec", "volumeClaimTemplates")
	templates, _ := found.([]any)
	for _, item := range templates {
		template, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(template, "metadata", "name")
		size := sizes[name]
		err = cmp.Or(err, unstructured.SetNestedField(template, size.String(), sizeField...))
	}
	return err
}
