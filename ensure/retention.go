package ensure

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// Under `whenDeleted: Delete`, the StatefulSet controller gives each claim a reference to the
// StatefulSet. A sync that is under way can do so after a deletion has orphaned the claims, which
// then go. Syncs of one StatefulSet never overlap, so none can once the controller has observed Retain.

// deletedClaims is the value of marks.DeletionAnnotation on a StatefulSet whose whenDeleted was Delete.
const deletedClaims = "whenDeleted=Delete"

// retainClaims returns a wait until nothing can take the claims along when d.live is deleted over its pods.
func (c *call) retainClaims(ctx context.Context, d deletion) (*outcome, error) {
	if c.GroupKind != statefulSetKind || !d.keepsPods || c.set.dryRun || !canOwn(d.live) {
		return nil, nil
	}
	set, err := asStatefulSet(d.live)
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil, err
	}
	wait := c.skip(d.live, readiness.ReasonPending, "is replaced once its controller has seen that its volume claims are to stay")
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	if policy == nil || policy.WhenDeleted != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		if set.Generation > 1 && set.Status.ObservedGeneration < set.Generation {
			return &wait, nil
		}
		return nil, nil
	}

	retain := &tree.Node{Name: "persistentVolumeClaimRetentionPolicy", Kind: tree.Object}
	retain.Put(tree.NewString("whenDeleted", string(appsv1.RetainPersistentVolumeClaimRetentionPolicyType)))
	wait.object, err = c.mark(ctx, d.live, map[string]string{marks.DeletionAnnotation: deletedClaims}, retain)
	if err != nil {
		return nil, fmt.Errorf("not replaced, as it could not be made to retain its volume claims meanwhile: %w", err)
	}
	c.saw(wait.object)
	wait.action, wait.changes = Updated, plan.Changes{Paths: []string{"spec.persistentVolumeClaimRetentionPolicy.whenDeleted"}}
	return &wait, nil
}

// withOwnPolicy returns a copy of obj with the policy that it had before retainClaims.
func withOwnPolicy(obj client.Object) client.Object {
	obj = copyOf(obj)
	if obj.GetAnnotations()[marks.DeletionAnnotation] != deletedClaims {
		return obj
	}
	switch set := obj.(type) {
	case *appsv1.StatefulSet:
		set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	case *unstructured.Unstructured:
		_ = unstructured.SetNestedField(set.Object, "Delete", "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	}
	return obj
}
