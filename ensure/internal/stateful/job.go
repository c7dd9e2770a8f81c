package stateful

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

const ttlField = "ttlSecondsAfterFinished"

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == kind && condition.Status == corev1.ConditionTrue
	})
}

// podsOfJob lists the pods of every Job that has had the attempt's name.
func podsOfJob(ctx context.Context, a *replace.Attempt) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := a.Reader.ListBeside(ctx, kubeio.Pod, &pods, client.MatchingLabels{batchv1.JobNameLabel: a.Name})
	return pods.Items, err
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// isAtWork is false for a Job that has ended, or that has yet to begin its work: it is suspended, or its pods are refused or cannot start.
func isAtWork(ctx context.Context, a *replace.Attempt, job *batchv1.Job) (bool, error) {
	if _, hasEnded := remove.JobEnd(job); hasEnded {
		return false, nil
	}
	wasInterrupted := ptr.Deref(job.Spec.Suspend, false) && job.Status.StartTime != nil
	if wasInterrupted || job.Status.Succeeded+job.Status.Failed+ptr.Deref(job.Status.Ready, 0) > 0 || job.Spec.ManagedBy != nil && job.Status.Active > 0 {
		return true, nil
	}
	pods, err := podsOfJob(ctx, a)
	if err != nil {
		return true, fmt.Errorf("listing its pods: %w", err)
	}
	return len(pods) < int(job.Status.Active) || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return hasBegun(&pod) }), nil
}

// hasBegun reports whether a container of the pod has started. Init containers do not count if the pod has failed to get any further.
func hasBegun(pod *corev1.Pod) bool {
	hasStarted := func(c corev1.ContainerStatus) bool {
		return c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil
	}
	isInitializing := slices.ContainsFunc(pod.Status.InitContainerStatuses, hasStarted) && readiness.Of(pod).State != readiness.Failed
	return hasEnded(pod) || isInitializing || slices.ContainsFunc(pod.Status.ContainerStatuses, hasStarted)
}

// keepJob is the step that keeps a Job with a TTL for as long as it is asked for. If it vanished, it would run again.
type keepJob struct{}

func (keepJob) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	job, err := converge.Edit[*batchv1.Job](&desired)
	if err != nil {
		return converge.Outcome{}, err
	}
	hasTTL := holdBackTTL(job, desired)
	out, err := rest.ensure(ctx, a, desired)
	live, isJob := kubeio.Typed(a.Live.Object).(*batchv1.Job)
	switch {
	case !hasTTL || !isJob || a.Set.IsPaused:
		return out, err
	case err == nil && live.Spec.TTLSecondsAfterFinished != nil: // it is another manager's, or is ignored
		err = patchSpec(ctx, a, ttlField, "null")
		out.Object = a.Live.Object
		return out, err
	case asImmutable(err) == nil:
		return out, err
	}
	// Other content takes the place of a Job that Kubernetes would have deleted by now.
	if _, hasEnded := remove.JobEnd(live); !hasEnded || remove.JobLifeLeft(live) > 0 {
		return out, err
	}
	return converge.Outcome{}, replaceJob(ctx, a, desired)
}

// patchSpec takes JSON. An apply would send the pod template too, which may have changed since the run.
func patchSpec(ctx context.Context, a *replace.Attempt, field, value string) error {
	patch := &tree.Node{Kind: tree.Object}
	patch.Put(&tree.Node{Name: field, Text: value}, "spec")
	return a.Edit(ctx, patch, "spec."+field)
}

// holdBackTTL moves the TTL into an annotation, where pruning finds it. job is from converge.Edit.
func holdBackTTL(job *batchv1.Job, desired converge.Desired) (hasTTL bool) {
	if job.Spec.TTLSecondsAfterFinished == nil {
		return false
	}
	kubeio.Annotate(desired.Object, marks.TTLAnnotation, strconv.Itoa(int(*job.Spec.TTLSecondsAfterFinished)))
	job.Spec.TTLSecondsAfterFinished = nil
	if content, isUnstructured := desired.Object.(*unstructured.Unstructured); isUnstructured {
		unstructured.RemoveNestedField(content.Object, "spec", ttlField)
	}
	return true
}

// contentOf returns what a create would send.
func contentOf(a *replace.Attempt, desired converge.Desired) (*tree.Node, error) {
	intent, err := a.Intent(desired, nil)
	if err != nil {
		return nil, err
	}
	return intent.Create(nil)
}

// replaceJob deletes a Job that is not at work, if the desired one can be created. It always ends the attempt.
func replaceJob(ctx context.Context, a *replace.Attempt, desired converge.Desired) error {
	content, err := contentOf(a, desired)
	if err == nil {
		err = a.TryCreateUnderItsName(ctx, content)
	}
	if err != nil {
		return fmt.Errorf("not replaced, as the new Job could not be shown to work: %w", err)
	}
	// Before Kubernetes 1.31, a failed Job can still have pods that are stopping.
	_, err = remove.ForGood(ctx, a.Attempt, a.Slot, remove.Deletion{Why: remove.RunIsOver, Propagation: metav1.DeletePropagationForeground})
	return cmp.Or(err, converge.ErrNextStep)
}
