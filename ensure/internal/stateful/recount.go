package stateful

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
)

// recount is the step that counts the pods of an OnDelete StatefulSet whose status has all as available, and some as outdated.
// A caller that restarts them by hand goes by the result, and the status shows a deletion late or not at all.
type recount struct{}

func (recount) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	out, err := rest.ensure(ctx, a, desired)
	if err != nil || out.Object == nil || out.Status != nil || len(out.Waits) > 0 {
		return out, err
	}
	set, err := statefulset.Of(out.Object)
	if err != nil || !awaitsRestarts(set) {
		return out, err
	}
	pods, err := statefulset.Pods(ctx, &a.Reader, set)
	if err != nil {
		return out, err
	}

	set = set.DeepCopy()
	set.Status.ReadyReplicas, set.Status.AvailableReplicas = 0, 0
	set.Status.CurrentRevision = "" // or readiness.Of would guess from the revisions that a pod is terminating
	for i := range pods {
		if staysReady(&pods[i], 0, time.Now()) {
			set.Status.ReadyReplicas++
		}
		if staysReady(&pods[i], time.Duration(set.Spec.MinReadySeconds)*time.Second, time.Now()) {
			set.Status.AvailableReplicas++
		}
	}
	out.Recounted = set
	if kubeio.IsUnstructured(out.Object) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(set)
		out.Recounted = &unstructured.Unstructured{Object: content}
		return out, err
	}
	return out, nil
}

// awaitsRestarts is false for a status without a revision, which a test has written and no controller.
func awaitsRestarts(set *appsv1.StatefulSet) bool {
	status := set.Status
	return isOnDelete(set) && status.UpdateRevision != "" &&
		status.AvailableReplicas == ptr.Deref(set.Spec.Replicas, 1) && status.UpdatedReplicas < status.Replicas
}
