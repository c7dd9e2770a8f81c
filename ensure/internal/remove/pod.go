package remove

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/readiness"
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
	if err := passPod(ctx, a, set, pod, isStuck); err != nil {
		if converge.IsWait(err) {
			return nil
		}
		return err
	}
	permit := Permit{deletion: Deletion{Why: isStuck, Propagation: metav1.DeletePropagationBackground, Changes: plan.Changes{Restarts: true}}}
	call := callForPod(a, pod)
	call.Reader.PassCache()
	_, err = call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		if a.Live.Object == nil || a.Live.Object.GetResourceVersion() != pod.ResourceVersion {
			return converge.Outcome{}, nil
		}
		return converge.Outcome{Object: pod}, permit.Delete(ctx, a)
	})
	return err
}

func callForPod(a *converge.Attempt, pod *corev1.Pod) *converge.Call {
	return a.Set.NewCall(a.Beside(kubeio.Pod, pod.Name), owner.Child{Given: pod, IsToGo: true})
}

// ReasonDisruptionBudget is documented in package ensure.
const ReasonDisruptionBudget = "DisruptionBudget"

// An Eviction is that of a pod which has passed the gate, and which its disruption budget has let go in a dry run.
type Eviction struct {
	call *converge.Call
	pod  *corev1.Pod
	pin  kubeio.Pin
}

// AskToEvict takes a pod of the attempt's StatefulSet. One that isBroken is evicted only if it has not changed, as it may have recovered.
func AskToEvict(ctx context.Context, a *converge.Attempt, pod *corev1.Pod, isBroken bool) (*Eviction, error) {
	set, err := a.Live.Fresh()
	if err != nil {
		return nil, err
	}
	e := &Eviction{callForPod(a, pod), pod, kubeio.Pin{UID: pod.UID}}
	if isBroken {
		e.pin.Version = pod.ResourceVersion
	}
	if err := e.send(ctx, e.call.Writer.Try()); err != nil {
		return nil, err
	}
	return e, passPod(ctx, a, set.Object(), pod, isOutdated)
}

// CarryOut evicts the pod, and reports that. If a disruption budget is in the way, the error is a [*readiness.NotReadyError].
func (e *Eviction) CarryOut(ctx context.Context) error {
	if e.call.Writer.Stores() {
		// If the process dies before the reply, this line is all that tells of the eviction.
		log.FromContext(ctx).Info("Evicting a pod", "object", e.call.String(), "reason", string(isOutdated))
		if err := e.send(ctx, e.call.Writer); err != nil {
			return err
		}
	}
	e.call.Finish(ctx, converge.Outcome{Write: converge.Write{Action: converge.Deleted, Changes: plan.Changes{Restarts: true}}, Object: e.pod})
	return nil
}

func (e *Eviction) send(ctx context.Context, writer kubeio.Writer) error {
	err := writer.Evict(ctx, e.pin)
	if cause, isBudgets := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); isBudgets {
		return readiness.Waiting(ReasonDisruptionBudget, "pod "+e.pod.Name+" cannot be evicted yet: "+cause.Message).Err()
	}
	if err != nil {
		return fmt.Errorf("evicting pod %s: %w", e.pod.Name, err)
	}
	return nil
}

// passPod returns a wait or an error, unless the gate opens for a pod of a StatefulSet that was read past the cache.
func passPod(ctx context.Context, a *converge.Attempt, set client.Object, pod *corev1.Pod, why Why) error {
	e := evidence{why: why, isOurs: metav1.IsControlledBy(pod, set) && a.Child.IsOurs(set), loss: loss{checked: true}}
	// Under whenScaled: Delete, the controller hands a claim to a pod that is to go for good.
	// If that scale-down was taken back, the claim may still be the pod's. Ephemeral volumes are meant to go.
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := statefulset.Claim(ctx, &a.Reader, volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return fmt.Errorf("listing the volume claims that might go with it: %w", err)
		}
		if claim != nil && kubeio.HasOwner(claim, pod.UID) {
			e.loss.data = "its volume claim " + claim.Name
		}
	}
	var lost *DataError
	err := pass(ctx, a, e)
	if errors.As(err, &lost) {
		return fmt.Errorf("pod %s is not restarted, as that would delete %s; remove the claim's owner reference to the pod", pod.Name, lost.Data)
	}
	return err
}
