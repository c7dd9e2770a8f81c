package stateful

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// growClaims is the step that gives a StatefulSet's claims the sizes of its templates, and lets those grow.
//
// The templates do not show that the volumes have their sizes: these may still be growing, or be left
// from an earlier StatefulSet. So the claims are listed, and grown if need be, until they have.
// An annotation then says so, which spares the list after a restart. A new generation is checked again.
type growClaims struct{ *Memory }

func (s growClaims) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	before := a.Live.Object
	isReplacement := before == nil && a.Previous() != nil
	desired.MayBeCopied = true
	volumes, isAhead, err := s.complete(ctx, a, &desired)
	if err != nil {
		return converge.Outcome{}, err
	}
	out, err := rest.ensure(ctx, a, desired)
	if immutable := asImmutable(err); immutable != nil {
		out, err = replaceToGrow(ctx, a, desired, immutable)
	}
	if err == nil && isReplacement && a.Live.Object != nil && a.Writer.Stores() {
		return out, converge.ErrNextStep // which finds its claims
	}
	for _, v := range volumes {
		var wait *readiness.Status
		if err == nil {
			wait, err = await(ctx, a, v)
		}
		if wait != nil {
			out.Waits = append(out.Waits, *wait)
		}
	}
	if err == nil && len(out.Waits) == 0 && before != nil && a.Live.Object != nil && !isAhead && a.Writer.Stores() {
		if a.Live.Object.GetGeneration() == before.GetGeneration() { // which may now have the record
			before = a.Live.Object
		}
		s.claimsChecked.Set(a.Identity, progressOf(before))
	}
	return out, err
}

// progressOf changes with the generation and, until the sizes are recorded, when all pods have brought their claims into use.
func progressOf(live client.Object) tree.Hash {
	progress := kubeio.HashUID(live).Number(uint64(live.GetGeneration()))
	if set, err := statefulset.Of(live); err == nil && set.Annotations[marks.ClaimSizesAnnotation] != recordOf(set) {
		return progress.Flag(hasAllPods(set))
	}
	return progress
}

func hasAllPods(set *appsv1.StatefulSet) bool {
	return set.Status.ReadyReplicas >= ptr.Deref(set.Spec.Replicas, 1)
}

func recordOf(set *appsv1.StatefulSet) string {
	first, end := statefulset.Ordinals(set)
	return marks.ClaimSizes(templatesOf(set).sizes(), first, end-first)
}

// complete returns the volumes to look after, if they have to be listed. isAhead says that they are to outgrow the templates for now.
func (s growClaims) complete(ctx context.Context, a *replace.Attempt, desired *converge.Desired) (_ []volume, isAhead bool, _ error) {
	live := a.Live.Object
	wanted, err := converge.Edit[*appsv1.StatefulSet](desired)
	if err != nil || live == nil {
		return nil, false, err
	}
	set, err := statefulset.Of(live)
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil, false, err
	}
	if isRollingOut(set) && templatesOf(wanted).modify(templatesOf(set)) {
		if volumes, isAhead, err := runAhead(ctx, a, set, *desired); isAhead || err != nil {
			return volumes, isAhead, err
		}
	}
	record := recordOf(set)
	areGrown, checked := set.Annotations[marks.ClaimSizesAnnotation] == record, s.claimsChecked.Get(a.Identity)
	var volumes []volume
	if isFirstSight := checked == 0 && areGrown; !isFirstSight && checked != progressOf(live) {
		if volumes, err = listVolumes(ctx, a, set, templatesOf(set)); err != nil {
			return nil, false, err
		}
		areGrown = (areGrown || hasAllPods(set)) && !slices.ContainsFunc(volumes, func(v volume) bool {
			_, mustWait := v.wait()
			return !v.isGrown() || mustWait
		})
	}
	if areGrown {
		kubeio.Annotate(desired.Object, marks.ClaimSizesAnnotation, record)
	}
	return volumes, false, nil
}

// runAhead is for a change during a rollout. A new StatefulSet would forget the revision that the healthy pods run. Yet a
// full disk may be the very reason why the rollout is stuck. So the templates stay as they are, and only the claims change.
func runAhead(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, desired converge.Desired) (_ []volume, isAhead bool, _ error) {
	intent, err := a.Intent(desired, a.Live.Object)
	if err != nil {
		return nil, false, err
	}
	content, err := intent.Create(a.Live.Object) // which has the live values of ignored fields
	if err != nil {
		return nil, false, err
	}
	wanted, err := templatesIn(content)
	if err != nil || !wanted.modify(templatesOf(set)) {
		return nil, false, err
	}
	volumes, obstacle, err := volumesToChange(ctx, a, set, wanted)
	if err != nil || obstacle != "" {
		return nil, false, err // the replacement is refused for the same reason, before anything changes
	}
	return volumes, true, templatesOf(set).setIn(desired.Object)
}

// isRollingOut reports whether the controller may still create pods of an earlier revision.
func isRollingOut(set *appsv1.StatefulSet) bool {
	status := set.Status
	if status.ObservedGeneration == 0 || isOnDelete(set) {
		return false
	}
	hasUnseenChange := status.ObservedGeneration < set.Generation && !kubeio.HasAnnotation(set, marks.DeletionAnnotation)
	return status.CurrentRevision != status.UpdateRevision || hasUnseenChange
}

// await makes a claim follow its template, and returns what it waits for, or nil.
func await(ctx context.Context, a *replace.Attempt, v volume) (*readiness.Status, error) {
	var obstacle string
	var err error
	if !a.Set.IsPaused {
		if obstacle, err = obstacleToChange(ctx, a, v); err == nil && obstacle == "" {
			err = change(ctx, a, v)
		}
	}
	if err != nil && !kubeio.IsOvertaken(err) { // a claim that has just changed is left to the next call
		return nil, err
	}
	if obstacle != "" {
		return &readiness.Status{State: readiness.Failed, Reason: ReasonResizeFailed, Message: a.String() + ": " + obstacle}, nil
	}
	wait, mustWait := v.wait()
	if !mustWait {
		return nil, nil
	}
	wait.Message = a.String() + ": claim " + v.claim.Name + " " + wait.Message
	return &wait, nil
}

// atLeast is the step that keeps the live size of a claim that is large enough, or cannot be resized yet.
type atLeast struct{}

func (atLeast) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	wanted, err := converge.Edit[*corev1.PersistentVolumeClaim](&desired)
	if err != nil {
		return converge.Outcome{}, err
	}
	size, hasSize := wanted.Spec.Resources.Requests[corev1.ResourceStorage]
	if a.Live.Object == nil || !hasSize {
		return rest.ensure(ctx, a, desired)
	}
	v := volume{size: size}
	if v.claim, err = kubeio.As[*corev1.PersistentVolumeClaim](a.Live.Object); err != nil {
		return converge.Outcome{}, err
	}
	requested := *v.claim.Spec.Resources.Requests.Storage()
	if desired.Ignores(sizeField...) {
		v.size = requested
	}
	if !v.isTooSmall() && !v.asksTooMuch() || !v.isBound() {
		wanted.Spec.Resources.Requests[corev1.ResourceStorage] = requested
		if content, isUnstructured := desired.Object.(*unstructured.Unstructured); isUnstructured {
			_ = unstructured.SetNestedField(content.Object, requested.String(), sizeField...) // it has a size
		}
	}

	out, err := rest.ensure(ctx, a, desired)
	if wait, mustWait := v.wait(); mustWait {
		wait.Message = a.String() + ": " + wait.Message
		out.Waits = append(out.Waits, wait)
	}
	return out, err
}
