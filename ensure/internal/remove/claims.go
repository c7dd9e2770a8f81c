package remove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// The garbage collector deletes every claim that refers to a deleted owner. A
// StatefulSet's spec does not show which do: after a scale-down under
// `whenDeleted: Delete`, the controller leaves its reference on the idle claims,
// even once the policy is Retain. So the claims themselves are the evidence.

// ownedClaims is what is known about the claims that an object owns.
type ownedClaims struct {
	names []string
	// mustBeSpared says that a StatefulSet is to retain its claims, and some may go with it all the same.
	mustBeSpared bool
	// areToGo says that they are meant to go with it, and have not been looked for.
	areToGo bool
}

// data names the claims that would be lost, or returns "".
func (c ownedClaims) data() string {
	if len(c.names) == 0 || c.mustBeSpared {
		return ""
	}
	return "the volume claims that it owns, such as " + c.names[0]
}

func (d Deletion) findClaims(ctx context.Context, a *converge.Attempt) (claims ownedClaims, _ error) {
	live, isStatefulSet := a.Live.Object, a.Is(kubeio.StatefulSet)
	if !MayOwnClaims(a.GVK(), a.Namespace != "") || d.keepsDependents() || kubeio.IsFake(live) {
		return claims, nil
	}
	// What a StatefulSet's own policy retains is spared all the same.
	if d.mayTakeData(live) {
		if taken, err := (Deletion{}).KnownData(a.GroupKind, a.Live.Content()); taken != "" || err != nil || !isStatefulSet {
			return ownedClaims{areToGo: true}, err
		}
	}
	all, err := d.wanted.claimsBeside(ctx, a)
	if err != nil {
		return claims, fmt.Errorf("not deleted, as its volume claims could not be listed: %w", err)
	}
	owners := chains{}
	for i := range all {
		if all[i].DeletionTimestamp != nil {
			continue
		}
		isOwned := kubeio.HasOwner(&all[i], live.GetUID())
		if !isOwned && !isStatefulSet {
			if isOwned, err = owners.leadsTo(ctx, a, &all[i], sets.New[types.UID]()); err != nil {
				return claims, fmt.Errorf("not deleted, as it may own claim %s: %w", all[i].Name, err)
			}
		}
		if isOwned {
			claims.names, claims.mustBeSpared = append(claims.names, all[i].Name), isStatefulSet
		}
	}
	return claims, nil
}

// MayOwnClaims is false for the kinds whose deletion needs no list of claims. Those of a Pod are
// ephemeral volumes, and are meant to go with it.
func MayOwnClaims(kind schema.GroupVersionKind, isNamespaced bool) bool {
	return kube.BuiltInType(kind) == nil || isNamespaced && kind.Group != rbacv1.GroupName && kind != kubeio.Pod
}

// chains has the owners of claims, and their owners, that have been read. One that is gone is nil.
type chains map[types.UID]client.Object

// leadsTo reports whether obj has the attempt's object as an owner, through any number of others.
func (c chains) leadsTo(ctx context.Context, a *converge.Attempt, obj client.Object, visited sets.Set[types.UID]) (bool, error) {
	for _, reference := range obj.GetOwnerReferences() {
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
		if reference.UID == a.Live.Object.GetUID() {
			return true, nil
		}
		if kind == kubeio.Pod || reference.UID == a.Set.Owner.UID() || visited.Has(reference.UID) {
			continue
		}
		visited.Insert(reference.UID)
		next, err := c.read(ctx, a, obj.GetNamespace(), kind, reference)
		if err != nil {
			return false, err
		}
		if next == nil {
			continue
		}
		if leads, err := c.leadsTo(ctx, a, next, visited); leads || err != nil {
			return leads, err
		}
	}
	return false, nil
}

func (c chains) read(ctx context.Context, a *converge.Attempt, namespace string, kind schema.GroupVersionKind, reference metav1.OwnerReference) (client.Object, error) {
	if known, isKnown := c[reference.UID]; isKnown {
		return known, nil
	}
	target := a.Beside(kind, reference.Name)
	target.Namespace = namespace // which the client leaves out for a kind without
	live, err := a.Set.Cluster.Get(ctx, target)
	switch {
	case kubeio.IsNotServed(err):
		return nil, nil // nor can the garbage collector follow it
	case apierrors.IsForbidden(err) && kube.BuiltInType(a.GVK()) != nil:
		// No controller builds a chain below such a kind. Pruning a ConfigMap must not take rights on all else in the namespace.
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", target.Identity, err)
	}
	c[reference.UID] = live.Object
	return live.Object, nil
}

// isScaleDownBlocked reports whether the controller may never remove the pods. It
// removes them from the highest ordinal down, but no unready one while a lower one is unready.
func isScaleDownBlocked(set *appsv1.StatefulSet) bool {
	return set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && set.Status.Replicas-set.Status.ReadyReplicas > 1
}

// scaleDown returns a wait until a StatefulSet has no pods. A deletion that orphans then
// spares its claims, and leaves no pod behind.
func scaleDown(ctx context.Context, a *converge.Attempt, claims ownedClaims) error {
	set, err := statefulset.Of(a.Live.Content())
	if err != nil {
		return err
	}
	replicas := ptr.Deref(set.Spec.Replicas, 1)
	mayHavePods := set.Status.Replicas > 0 || set.Status.ObservedGeneration < set.Generation
	switch {
	case !a.Writer.Stores(), replicas == 0 && !mayHavePods:
		return nil
	case isScaleDownBlocked(set):
		return fmt.Errorf("not deleted, as claim %s would go with it although its policy is to retain that, "+
			"and its unready pods keep it from being scaled down first; remove the owner reference from its claims", claims.names[0])
	case replicas > 0:
		patch := retain("whenScaled", strconv.Itoa(int(replicas)))
		patch.Put(&tree.Node{Name: "replicas", Text: "0"}, "spec")
		if err := a.Edit(ctx, patch, "spec.replicas"); err != nil {
			return fmt.Errorf("not deleted, as it could not be scaled down first to spare its volume claims: %w", err)
		}
	}
	return a.Wait(readiness.ReasonTerminating, "is scaled to zero, so that it can be deleted without its volume claims")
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
