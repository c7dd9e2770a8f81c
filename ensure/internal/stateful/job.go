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

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

const ttlField = "ttlSecondsAfterFinished"

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == kind && condition.Status == corev1.ConditionTrue
	})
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
		err = setTTL(ctx, a, "null")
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

// setTTL takes JSON. An apply would send the pod template too, which may have changed since the run.
func setTTL(ctx context.Context, a *replace.Attempt, value string) error {
	patch := &tree.Node{Kind: tree.Object}
	patch.Put(&tree.Node{Name: ttlField, Text: value}, "spec")
	return a.Edit(ctx, patch, "spec."+ttlField)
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

// replaceJob deletes a Job that has ended, if the desired one can be created. It always ends the attempt.
func replaceJob(ctx context.Context, a *replace.Attempt, desired converge.Desired) error {
	intent, err := a.Intent(desired, nil)
	if err != nil {
		return err
	}
	content, err := intent.Create(nil)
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
