package ensure

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// A StatefulSet's templates do not show that its volumes have their sizes: these may
// still be growing, or be left from an earlier StatefulSet. So under GrowClaims the claims
// are listed, and grown if need be, until they have. An annotation then says so, which
// spares the list after a restart. A new generation is checked again.

// sizesAnnotation has the sizes that all claims were seen to have, and the first ordinal
// and the number of the pods at the time, as in "data=2Gi,logs=1Gi;0+3". It is a stored format.
const sizesAnnotation = marks.ClaimSizesAnnotation

func generationOf(live client.Object) tree.Hash {
	return uidOf(live).Number(uint64(live.GetGeneration()))
}

// completeStatefulSet sets c.volumes if it lists the claims. live is nil if the object is to be created.
func (c *call) completeStatefulSet(ctx context.Context, live client.Object) error {
	desired, err := copyGiven[*appsv1.StatefulSet](c)
	set := desired
	if err == nil && live != nil {
		set, err = asStatefulSet(live)
	}
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return err
	}
	sizes := sizesOf(set)
	if isRollingOut(set) && sizesOf(desired).exceed(sizes) {
		return c.growAheadOfTemplates(ctx, set, desired)
	}
	first, end := ordinalsOf(set)
	record := fmt.Sprintf("%s;%d+%d", sizes, first, end-first)
	areGrown := live != nil && live.GetAnnotations()[sizesAnnotation] == record

	checked := c.set.ensurer.memory.get(c.identity).claimsChecked
	isFirstSight := checked == 0 && areGrown
	wasChecked := live != nil && checked == generationOf(live)
	if !isFirstSight && !wasChecked {
		claims, err := c.claimsInNamespace(ctx)
		if err != nil {
			return fmt.Errorf("listing its volume claims: %w", err)
		}
		c.volumes = volumesOf(set, sizes, claims)
		areGrown = !slices.ContainsFunc(c.volumes, func(v volume) bool { return !v.isGrown() })
	}
	if areGrown {
		annotate(c.desired, sizesAnnotation, record)
	}
	return nil
}

// isRollingOut reports whether the controller may still create pods of an earlier revision.
func isRollingOut(set *appsv1.StatefulSet) bool {
	status := set.Status
	if status.ObservedGeneration == 0 || set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return false
	}
	hasUnseenChange := status.ObservedGeneration < set.Generation && !isMarkedForDeletion(set)
	return status.CurrentRevision != status.UpdateRevision || hasUnseenChange
}

// growAheadOfTemplates keeps the live sizes in the desired templates, and has only the claims
// grow. A new StatefulSet would forget the revision that the healthy pods run. Yet a full
// disk may be the very reason why the rollout is stuck, so the growth cannot wait for its end.
func (c *call) growAheadOfTemplates(ctx context.Context, set, desired *appsv1.StatefulSet) error {
	claims, err := c.claimsInNamespace(ctx)
	if err != nil {
		return fmt.Errorf("listing its volume claims: %w", err)
	}
	volumes := volumesOf(set, sizesOf(desired), claims)
	for _, v := range volumes {
		obstacle, err := c.obstacleToGrowth(ctx, v)
		if err != nil || obstacle != "" {
			return err // the replacement is refused for the same reason, before anything changes
		}
	}
	c.volumes, c.growsAhead = volumes, true
	sizes := sizesOf(set)
	if content, ok := c.desired.(*unstructured.Unstructured); ok {
		return setSizes(content, sizes)
	}
	for _, template := range desired.Spec.VolumeClaimTemplates {
		template.Spec.Resources.Requests[corev1.ResourceStorage] = sizes[template.Name]
	}
	return nil
}

// awaitVolumes follows a call that has left a StatefulSet as desired. before is the version that c.volumes are of, or nil.
func (c *call) awaitVolumes(ctx context.Context, before client.Object) (waits []readiness.Status, _ error) {
	for _, v := range c.volumes {
		obstacle, err := c.obstacleToGrowth(ctx, v)
		if err == nil && obstacle == "" {
			err = c.growVolumes(ctx, []volume{v})
		}
		if err != nil && !overtaken(err) { // a claim that has just changed is left to the next call
			return nil, err
		}
		wait, mustWait := v.wait()
		wait.Message = "claim " + v.claim.Name + " " + wait.Message
		if obstacle != "" {
			wait, mustWait = readiness.Status{State: readiness.Failed, Reason: ReasonResizeFailed, Message: obstacle}, true
		}
		if mustWait {
			wait.Message = c.String() + ": " + wait.Message
			waits = append(waits, wait)
		}
	}
	if len(waits) == 0 && before != nil && !c.growsAhead {
		c.rememberClaimsChecked(before)
	}
	return waits, nil
}

func (c *call) rememberClaimsChecked(live client.Object) {
	c.remember(func(entry *cacheEntry) { entry.claimsChecked = generationOf(live) })
}

// completeClaim keeps the live size of a claim that is large enough, or cannot be resized yet.
func (c *call) completeClaim(live client.Object) error {
	desired, err := copyGiven[*corev1.PersistentVolumeClaim](c)
	if err != nil || live == nil {
		return err
	}
	claim, err := as[*corev1.PersistentVolumeClaim](live)
	if err != nil {
		return err
	}
	size, hasSize := desired.Spec.Resources.Requests[corev1.ResourceStorage]
	if !hasSize {
		return nil
	}
	v := volume{claim: claim, size: size}
	if c.ignores("spec", "resources", "requests", "storage") {
		v.size = *claim.Spec.Resources.Requests.Storage()
	}
	c.volumes = []volume{v}
	if v.isTooSmall() && v.isBound() {
		return nil
	}
	kept := *claim.Spec.Resources.Requests.Storage()
	desired.Spec.Resources.Requests[corev1.ResourceStorage] = kept
	content, isUnstructured := c.desired.(*unstructured.Unstructured)
	if isUnstructured {
		return unstructured.SetNestedField(content.Object, kept.String(), "spec", "resources", "requests", "storage")
	}
	return nil
}

// volumeWaits has a status for each of c.volumes that lacks its size. It grows none.
func (c *call) volumeWaits() (waits []readiness.Status) {
	for _, v := range c.volumes {
		wait, mustWait := v.wait()
		if !mustWait {
			continue
		}
		if c.GroupKind == statefulSetKind {
			wait.Message = "claim " + v.claim.Name + " " + wait.Message
		}
		wait.Message = c.String() + ": " + wait.Message
		waits = append(waits, wait)
	}
	return waits
}
