package ensure

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// The garbage collector deletes every claim that refers to a deleted owner. A
// StatefulSet's spec does not show which do: after a scale-down under
// `whenDeleted: Delete`, the controller leaves its reference on the idle claims,
// even once the policy is Retain. So the claims themselves are the evidence.

var statefulSetKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}

// ownedClaims is what is known about the claims that an object owns.
type ownedClaims struct {
	names []string // empty if they could not be listed
	// wouldGoAgainstPolicy says that a StatefulSet is to retain its claims, and some may go with it all the same.
	wouldGoAgainstPolicy bool
}

// knownData names the data that an object of this kind and spec takes along, or returns "".
func (c *call) knownData(d deletion) (string, error) {
	rule := kinds.Of(c.GroupKind).Data
	if rule == nil || d.keepsPods {
		return "", nil
	}
	content, err := tree.Of(d.live, nil)
	if err != nil {
		return "", err
	}
	return rule(content), nil
}

func (c *call) findLoss(ctx context.Context, d deletion, claims ownedClaims) (loss, error) {
	data, err := c.knownData(d)
	if err != nil {
		return loss{}, err
	}
	found := loss{checked: true, data: data}
	if data == "" && len(claims.names) > 0 && !claims.wouldGoAgainstPolicy {
		found.data = "the volume claims that it owns, such as " + claims.names[0]
	}
	if d.why == isUnwanted {
		found.usedBy, err = c.findUser(ctx)
	}
	return found, err
}

// findClaims passes over a Pod, whose claims are ephemeral volumes and are meant to go with it.
func (c *call) findClaims(ctx context.Context, d deletion) (ownedClaims, error) {
	isStatefulSet := c.GroupKind == statefulSetKind
	mayLoseData := d.why == isAbsent && !isStatefulSet
	if mayLoseData || c.GroupKind == (schema.GroupKind{Kind: "Pod"}) {
		return ownedClaims{}, nil
	}
	data, err := c.knownData(d)
	if err != nil || data != "" || d.keepsPods || !canOwn(d.live) {
		return ownedClaims{}, err
	}

	list, err := c.claimsInNamespace(ctx)
	if cannotList(err) {
		c.logMissingRight("list", "persistentvolumeclaims", "see whether claims would be deleted along with the object")
		return c.claimsWithoutListing(d)
	}
	if err != nil {
		return ownedClaims{}, fmt.Errorf("not deleted, as its volume claims could not be listed: %w", err)
	}
	var claims ownedClaims
	for _, claim := range list {
		if hasOwner(&claim, d.live.GetUID()) && claim.DeletionTimestamp == nil {
			claims.names = append(claims.names, claim.Name)
		}
	}
	claims.wouldGoAgainstPolicy = isStatefulSet && len(claims.names) > 0
	return claims, nil
}

func (c *call) claimsWithoutListing(d deletion) (ownedClaims, error) {
	if c.GroupKind != statefulSetKind {
		return ownedClaims{}, nil
	}
	set, err := asStatefulSet(d.live)
	if err != nil {
		return ownedClaims{}, err
	}
	// In its first generation it has never had another policy.
	mayOwnClaims := len(set.Spec.VolumeClaimTemplates) > 0 && set.Generation > 1
	// A caller of Absent, as in a finalizer, may not call again after a scale-down.
	takesTooLong := d.why == isAbsent && ptr.Deref(set.Spec.Replicas, 1) > 0
	hasCarefulWay := !takesTooLong && !isScaleDownBlocked(set)
	return ownedClaims{wouldGoAgainstPolicy: mayOwnClaims && hasCarefulWay}, nil
}

// isScaleDownBlocked reports whether the controller may never remove the pods. It
// removes them from the highest ordinal down, but no unready one while a lower one is unready.
func isScaleDownBlocked(set *appsv1.StatefulSet) bool {
	return set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && set.Status.Replicas-set.Status.ReadyReplicas > 1
}

func hasOwner(obj client.Object, uid types.UID) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == uid })
}

func asStatefulSet(obj client.Object) (*appsv1.StatefulSet, error) {
	return as[*appsv1.StatefulSet](obj)
}

// deleteWithoutClaims deletes a StatefulSet so that its claims stay, with no right
// on claims or pods. A deletion that orphans them would orphan the pods too, so
// those are first scaled away. That takes several calls.
func (c *call) deleteWithoutClaims(ctx context.Context, d deletion, claims ownedClaims) (outcome, error) {
	set, err := asStatefulSet(d.live)
	if err != nil {
		return outcome{}, err
	}
	const waitingForPods = "is scaled to zero, so that it can be deleted without its volume claims"
	replicas := ptr.Deref(set.Spec.Replicas, 1)
	mayHavePods := set.Status.Replicas > 0 || set.Status.ObservedGeneration < set.Generation
	switch {
	case c.set.dryRun, replicas == 0 && !mayHavePods:
		return c.sendDelete(ctx, d, metav1.DeletePropagationOrphan)
	case isScaleDownBlocked(set):
		return outcome{}, fmt.Errorf("not deleted, as claim %s would go with it although its policy is to retain that, "+
			"and its unready pods keep it from being scaled down first; remove the owner reference from its claims", claims.names[0])
	case replicas == 0:
		return c.skip(d.live, readiness.ReasonTerminating, waitingForPods), nil
	}

	policy := &tree.Node{Name: "persistentVolumeClaimRetentionPolicy", Kind: tree.Object}
	policy.Put(tree.NewString("whenScaled", string(appsv1.RetainPersistentVolumeClaimRetentionPolicyType)))
	count := map[string]string{marks.DeletionAnnotation: strconv.Itoa(int(replicas))}
	scaled, err := c.mark(ctx, d.live, count, policy, &tree.Node{Name: "replicas", Text: "0"})
	if isMissingRight(err) && len(claims.names) == 0 {
		c.logMissingRight("patch", "statefulsets", "delete the object in a way that spares its claims")
		return c.sendDelete(ctx, d, c.propagation(d))
	}
	if err != nil {
		return outcome{}, fmt.Errorf("not deleted, as it could not be scaled down first to spare its volume claims: %w", err)
	}
	c.saw(scaled)
	out := c.skip(scaled, readiness.ReasonTerminating, waitingForPods)
	out.action, out.changes = Updated, plan.Changes{Paths: []string{"spec.replicas"}}
	return out, nil
}
