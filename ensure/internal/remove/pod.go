package remove

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
)

// StuckPod deletes the very version of a pod that the attempt's StatefulSet controls. It does
// nothing if either has changed, since the pod may be ready or its revision be wanted again.
func StuckPod(ctx context.Context, a *converge.Attempt, pod *corev1.Pod) error {
	live := a.Live.Object
	current, err := a.Set.Cluster.Get(ctx, a.Target)
	set := current.Object
	if err != nil || set == nil || set.GetUID() != live.GetUID() || set.GetGeneration() != live.GetGeneration() || set.GetDeletionTimestamp() != nil {
		return err
	}
	e := evidence{why: isStuck, isOurs: metav1.IsControlledBy(pod, set) && a.Child.IsOurs(set), loss: loss{checked: true}}
	// Under whenScaled: Delete, the controller hands a claim to a pod that is to go for good.
	// If that scale-down was taken back, the claim may still be the pod's.
	claim, err := claimThatGoesWith(ctx, a, pod)
	if err != nil {
		return err
	}
	if claim != "" {
		e.loss.data = "its volume claim " + claim
	}
	var lost *DataError
	switch err := pass(ctx, a, e); {
	case errors.As(err, &lost):
		return fmt.Errorf("that would delete %s; remove the claim's owner reference to the pod", lost.Data)
	case converge.IsWait(err):
		return nil
	case err != nil:
		return err
	}

	permit := Permit{deletion: Deletion{Why: isStuck, Propagation: metav1.DeletePropagationBackground, Changes: plan.Changes{Restarts: true}}}
	call := a.Set.NewCall(a.Beside(kubeio.Pod, pod.Name), owner.Child{Given: pod, IsToGo: true})
	call.Reader.PassCache()
	_, err = call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		if a.Live.Object == nil || a.Live.Object.GetResourceVersion() != pod.ResourceVersion {
			return converge.Outcome{}, nil
		}
		return converge.Outcome{Object: pod}, permit.Delete(ctx, a)
	})
	return err
}

// claimThatGoesWith names one, or returns "". It leaves out the pod's ephemeral volumes, which are meant to.
func claimThatGoesWith(ctx context.Context, a *converge.Attempt, pod *corev1.Pod) (string, error) {
	mounted := sets.New[string]()
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			mounted.Insert(volume.PersistentVolumeClaim.ClaimName)
		}
	}
	if mounted.Len() == 0 {
		return "", nil
	}
	claims, err := statefulset.Claims(ctx, &a.Reader)
	if err != nil {
		return "", fmt.Errorf("listing the volume claims that might go with it: %w", err)
	}
	for _, claim := range claims {
		if mounted.Has(claim.Name) && kubeio.HasOwner(&claim, pod.UID) {
			return claim.Name, nil
		}
	}
	return "", nil
}
