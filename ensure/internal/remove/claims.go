package remove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// The garbage collector deletes every claim that refers to a deleted owner. A
// StatefulSet's spec does not show which do: after a scale-down under
// `whenDeleted: Delete`, the controller leaves its reference on the idle claims,
// even once the policy is Retain. So the claims themselves are the evidence.

// ownedClaims is what is known about the claims that an object owns.
type ownedClaims struct {
	names []string // empty if they could not be listed
	// mustBeSpared says that a StatefulSet is to retain its claims, and some may go with it all the same.
	mustBeSpared bool
}

// data names the claims that would be lost, or returns "".
func (c ownedClaims) data() string {
	if len(c.names) == 0 || c.mustBeSpared {
		return ""
	}
	return "the volume claims that it owns, such as " + c.names[0]
}

// findClaims passes over a Pod, whose claims are ephemeral volumes and are meant to go with it.
func (d Deletion) findClaims(ctx context.Context, a *converge.Attempt) (ownedClaims, error) {
	live, isStatefulSet := a.Live.Object, a.Is(kubeio.StatefulSet)
	mayLoseData := d.Why == isAbsent && !isStatefulSet
	if mayLoseData || a.Is(kubeio.Pod) || d.keepsDependents() || kubeio.IsFake(live) {
		return ownedClaims{}, nil
	}
	all, err := d.wanted.claimsBeside(ctx, a)
	if kubeio.CannotRead(err) {
		a.LogMissingRight(ctx, "list", "persistentvolumeclaims", "see whether claims would be deleted along with the object")
		return d.guessClaims(a)
	}
	if err != nil {
		return ownedClaims{}, fmt.Errorf("not deleted, as its volume claims could not be listed: %w", err)
	}
	var claims ownedClaims
	for _, claim := range all {
		if kubeio.HasOwner(&claim, live.GetUID()) && claim.DeletionTimestamp == nil {
			claims.names, claims.mustBeSpared = append(claims.names, claim.Name), isStatefulSet
		}
	}
	return claims, nil
}

// guessClaims goes by a StatefulSet's spec, where the claims cannot be listed.
func (d Deletion) guessClaims(a *converge.Attempt) (ownedClaims, error) {
	if !a.Is(kubeio.StatefulSet) {
		return ownedClaims{}, nil
	}
	set, err := statefulset.Of(a.Live.Content())
	if err != nil {
		return ownedClaims{}, err
	}
	// In its first generation it has never had another policy.
	mayOwnClaims := len(set.Spec.VolumeClaimTemplates) > 0 && set.Generation > 1
	// A caller of Absent, as in a finalizer, may not call again after a scale-down.
	takesTooLong := d.Why == isAbsent && ptr.Deref(set.Spec.Replicas, 1) > 0
	return ownedClaims{mustBeSpared: mayOwnClaims && !takesTooLong && !isScaleDownBlocked(set)}, nil
}

// isScaleDownBlocked reports whether the controller may never remove the pods. It
// removes them from the highest ordinal down, but no unready one while a lower one is unready.
func isScaleDownBlocked(set *appsv1.StatefulSet) bool {
	return set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && set.Status.Replicas-set.Status.ReadyReplicas > 1
}

// scaleDown returns a wait until a StatefulSet has no pods. A deletion that orphans then
// spares its claims, with no right on claims or pods, and leaves no pod behind.
func scaleDown(ctx context.Context, a *converge.Attempt, claims ownedClaims) (canOrphan bool, _ error) {
	set, err := statefulset.Of(a.Live.Content())
	if err != nil {
		return false, err
	}
	replicas := ptr.Deref(set.Spec.Replicas, 1)
	mayHavePods := set.Status.Replicas > 0 || set.Status.ObservedGeneration < set.Generation
	switch {
	case !a.Writer.Stores(), replicas == 0 && !mayHavePods:
		return true, nil
	case isScaleDownBlocked(set):
		return false, fmt.Errorf("not deleted, as claim %s would go with it although its policy is to retain that, "+
			"and its unready pods keep it from being scaled down first; remove the owner reference from its claims", claims.names[0])
	case replicas > 0:
		patch := retain("whenScaled", strconv.Itoa(int(replicas)))
		patch.Put(&tree.Node{Name: "replicas", Text: "0"}, "spec")
		err := a.Merge(ctx, patch)
		if kubeio.IsMissingRight(err) && len(claims.names) == 0 {
			a.LogMissingRight(ctx, "patch", "statefulsets", "delete the object in a way that spares its claims")
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("not deleted, as it could not be scaled down first to spare its volume claims: %w", err)
		}
		a.Record(converge.Write{Action: converge.Updated, Changes: plan.Changes{Paths: []string{"spec.replicas"}}})
	}
	return false, a.Wait(readiness.ReasonTerminating, "is scaled to zero, so that it can be deleted without its volume claims")
}

const retentionPolicy = "persistentVolumeClaimRetentionPolicy"

// retain returns a merge patch that sets one of a StatefulSet's retention policies to Retain, and marks it for deletion.
func retain(when, mark string) *tree.Node {
	patch := converge.Annotations(map[string]string{marks.DeletionAnnotation: mark})
	patch.Put(tree.NewString(when, string(appsv1.RetainPersistentVolumeClaimRetentionPolicyType)), "spec", retentionPolicy)
	return patch
}

// retainClaims returns a wait until nothing can take the claims along when a StatefulSet is deleted.
//
// Under `whenDeleted: Delete`, its controller gives each claim a reference to it. A sync that is under
// way can do so after the deletion has orphaned the claims, which then go. Syncs of one
// StatefulSet never overlap, so none can once the controller has observed Retain.
func retainClaims(ctx context.Context, a *converge.Attempt) error {
	if !a.Is(kubeio.StatefulSet) || !a.Writer.Stores() || kubeio.IsFake(a.Live.Object) {
		return nil
	}
	set, err := statefulset.Of(a.Live.Content())
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return err
	}
	switch {
	case deletesClaims(set):
		if err := a.Merge(ctx, retain("whenDeleted", marks.WasWhenDeletedDelete)); err != nil {
			return fmt.Errorf("not replaced, as it could not be made to retain its volume claims meanwhile: %w", err)
		}
		if set, err = statefulset.Of(a.Live.Content()); err != nil || deletesClaims(set) {
			return cmp.Or(err, errors.New("not replaced, as a webhook does not let it retain its volume claims meanwhile; exempt it from that"))
		}
		a.Record(converge.Write{Action: converge.Updated, Changes: plan.Changes{Paths: []string{"spec." + retentionPolicy + ".whenDeleted"}}})
	case set.Generation <= 1, set.Status.ObservedGeneration >= set.Generation:
		return nil
	}
	return a.Wait(readiness.ReasonPending, "is deleted once its controller has seen that its volume claims are to stay")
}

func deletesClaims(set *appsv1.StatefulSet) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

// UndoRetain returns a copy of obj with the retention policy that it had before [Permit.Prepare].
func UndoRetain(obj client.Object) client.Object {
	obj = kubeio.Copy(obj)
	if obj.GetAnnotations()[marks.DeletionAnnotation] != marks.WasWhenDeletedDelete {
		return obj
	}
	switch set := obj.(type) {
	case *appsv1.StatefulSet:
		if policy := set.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil {
			policy.WhenDeleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
		}
	case *unstructured.Unstructured:
		_ = unstructured.SetNestedField(set.Object, "Delete", "spec", retentionPolicy, "whenDeleted") // the server's has a spec
	}
	return obj
}
