package stateful

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
)

// A resize is a change of mutable fields in a StatefulSet's claim templates. The zero value is none.
type resize struct {
	old          *appsv1.StatefulSet
	templates    templates // all that the new StatefulSet has
	isOnlyChange bool      // of an immutable field
}

func findResize(live client.Object, cause *converge.ImmutableError) (r resize, err error) {
	if !slices.ContainsFunc(cause.Paths, isMutable) {
		return resize{}, nil
	}
	if r.old, err = statefulset.Of(live); err != nil {
		return resize{}, err
	}
	r.isOnlyChange = !slices.ContainsFunc(cause.Paths, func(path string) bool { return !isMutable(path) })
	r.templates, err = templatesIn(cause.Decision.Replacement().Content)
	return r, err
}

// shrinks reports whether a template asks for less.
func (r resize) shrinks() bool {
	return slices.ContainsFunc(r.old.Spec.VolumeClaimTemplates, func(before corev1.PersistentVolumeClaim) bool {
		after, stays := r.templates[before.Name]
		return stays && after.Spec.Resources.Requests.Storage().Cmp(sizeOf(&before)) < 0
	})
}

// adviseGrowth is the step that tells a caller without GrowClaims of that option.
type adviseGrowth struct{}

func (adviseGrowth) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	out, err := rest.ensure(ctx, a, desired)
	if immutable := asImmutable(err); immutable != nil {
		r, _ := findResize(a.Live.Object, immutable) // without one, the usual advice stands
		if r.isOnlyChange && !r.shrinks() {
			immutable.Advice = "use ensure.GrowClaims to change its claims, as ensure.Recreate gives the change only to new ones"
		} else if r.isOnlyChange {
			immutable.Advice = "ensure.GrowClaims cannot shrink a volume, and ensure.Recreate gives the size only to new claims"
		}
	}
	return out, err
}

// replaceToGrow changes the claims, and replaces the StatefulSet: with a copy of itself, if only what claims can follow has changed.
func replaceToGrow(ctx context.Context, a *replace.Attempt, desired converge.Desired, cause *converge.ImmutableError) (converge.Outcome, error) {
	r, err := findResize(a.Live.Object, cause)
	if err != nil {
		return converge.Outcome{}, err
	}
	if !r.isOnlyChange && a.Allow == nil {
		isUnused, err := hasNoVolume(ctx, a, cause)
		if err != nil {
			return converge.Outcome{}, err
		}
		if isUnused {
			a.Allow = func(client.Object, []string) bool { return true }
		}
	}
	if r.templates == nil {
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
	return replacement.CarryOut(ctx, desired, func(ctx context.Context) error { return change(ctx, a, volumes...) })
}

// hasNoVolume reports whether only fields of claim templates change, and no claim has been bound. That corrects a mistake, such as in the class.
func hasNoVolume(ctx context.Context, a *replace.Attempt, cause *converge.ImmutableError) (bool, error) {
	isElsewhere := func(path string) bool {
		return !strings.HasPrefix(path, "spec.volumeClaimTemplates[") || !strings.Contains(path, "].")
	}
	set, err := statefulset.Of(a.Live.Object)
	if err != nil || len(cause.Paths) == 0 || slices.ContainsFunc(cause.Paths, isElsewhere) {
		return false, err
	}
	volumes, err := listVolumes(ctx, a, set, templatesOf(set))
	return !slices.ContainsFunc(volumes, func(v volume) bool { return v.claim.Spec.VolumeName != "" }), err
}

// check tries every step of the change, and returns the volumes.
func (r resize) check(ctx context.Context, a *replace.Attempt, replacement *replace.Replacement, cause *converge.ImmutableError) (_ []volume, err error) {
	if r.isOnlyChange {
		_, err = a.Live.Whole()
	} else {
		err = replacement.CheckAllowed()
	}
	if err == nil {
		err = replacement.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	volumes, obstacle, err := volumesToChange(ctx, a, r.old, r.templates)
	if obstacle != "" {
		return nil, cause.Refuse("nothing was changed, as "+obstacle, "")
	}
	if err == nil && r.isOnlyChange {
		err = replacement.UseCopy(ctx, r.templates.setIn)
	}
	return volumes, err
}
