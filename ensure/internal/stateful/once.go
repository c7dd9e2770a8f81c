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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// Once is a Job that is to succeed once for a key.
type Once struct {
	Key string
	// Done is the caller's record of the last key that has succeeded.
	Done *string
}

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == kind && condition.Status == corev1.ConditionTrue
	})
}

func (o *Once) isFor(job client.Object) bool {
	return job != nil && job.GetAnnotations()[marks.OnceAnnotation] == o.Key
}

// hasSucceeded reports whether the live Job is ours, and has completed the run for the key. It may be being deleted.
func (o *Once) hasSucceeded(a *replace.Attempt) bool {
	if !o.isFor(a.Live.Object) || !a.Child.IsOurs(a.Live.Object) {
		return false
	}
	job, err := kubeio.As[*batchv1.Job](a.Live.Object)
	return err == nil && hasCondition(job, batchv1.JobComplete)
}

func (o *Once) recordSuccess(a *replace.Attempt) {
	if a.Writer.Stores() {
		*o.Done = o.Key
	}
}

// finishRun is the step that ends the attempt if the key is done, whatever has become of the Job.
type finishRun struct{ *Once }

func (s finishRun) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (_ converge.Outcome, err error) {
	isRecorded, hasSucceeded := *s.Done == s.Key, s.hasSucceeded(a)
	switch {
	case !isRecorded && !hasSucceeded:
		return rest.ensure(ctx, a, desired)
	case a.Set.IsPaused:
	case !isRecorded:
		if _, err = a.Live.Fresh(); err == nil { // the cache may show an earlier run for the same key
			s.recordSuccess(a)
		}
	case hasSucceeded && a.Live.Object.GetDeletionTimestamp() == nil:
		err = s.setTTL(ctx, a, desired)
	}
	return converge.Outcome{Object: a.Live.Object, Status: converge.Ready("complete")}, err
}

// setTTL gives the Job its ttlSecondsAfterFinished, if the server's owner shows the success.
func (s finishRun) setTTL(ctx context.Context, a *replace.Attempt, desired converge.Desired) error {
	wanted, err := converge.Edit[*batchv1.Job](&desired)
	if err != nil {
		return err
	}
	job, err := kubeio.As[*batchv1.Job](a.Live.Object)
	if err != nil || wanted.Spec.TTLSecondsAfterFinished == nil || job.Spec.TTLSecondsAfterFinished != nil {
		return err
	}
	if isStored, err := a.Set.Owner.Stores(ctx, s.Done, true); err != nil || !isStored {
		return err
	}
	// An apply would send the pod template too, which may have changed since the run.
	patch := &tree.Node{Kind: tree.Object}
	patch.Put(&tree.Node{Name: ttlField, Text: strconv.Itoa(int(*wanted.Spec.TTLSecondsAfterFinished))}, "spec")
	if err := a.Merge(ctx, patch); err != nil {
		return err
	}
	a.Record(converge.Write{Action: converge.Updated, Changes: plan.Changes{Paths: []string{"spec." + ttlField}}})
	return nil
}

const ttlField = "ttlSecondsAfterFinished"

// startRun is the step that creates the Job for a key that is not done, and replaces one that has ended.
type startRun struct{ *Once }

func (s startRun) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	if err := s.complete(&desired); err != nil {
		return converge.Outcome{}, err
	}
	live := a.Live.Object
	switch {
	case a.Set.IsPaused && !s.isFor(live): // one that has succeeded for another key must not pass for this key's
		return converge.Outcome{}, a.HoldBack("is not run for its new key")
	case a.Set.IsPaused:
		return rest.ensure(ctx, a, desired)
	case live == nil:
		if err := s.checkOwner(ctx, a); err != nil {
			return converge.Outcome{}, err
		}
		return rest.ensure(ctx, a, desired)
	}

	job, err := kubeio.As[*batchv1.Job](live)
	if err != nil {
		return converge.Outcome{}, err
	}
	switch {
	case hasCondition(job, batchv1.JobComplete) || hasCondition(job, batchv1.JobFailed):
		return converge.Outcome{Object: live}, s.replaceIfChanged(ctx, a, desired)
	case !s.isFor(job):
		return converge.Outcome{}, awaitRun(a, "another key")
	case hasCondition(job, batchv1.JobFailureTarget):
		// An update now would make the new content look like that which has failed.
		return converge.Outcome{Object: live}, nil
	}
	out, err := rest.ensure(ctx, a, desired)
	if asImmutable(err) != nil {
		return converge.Outcome{}, awaitRun(a, "earlier content")
	}
	if err == nil && s.hasSucceeded(a) {
		s.recordSuccess(a)
	}
	return out, err
}

// complete adds the key, and holds back the TTL. With that, a Job could succeed and
// vanish while the operator is down, and nothing would show that it has run.
func (s startRun) complete(desired *converge.Desired) error {
	job, err := converge.Edit[*batchv1.Job](desired)
	if err != nil {
		return err
	}
	job.Spec.TTLSecondsAfterFinished = nil
	if content, isUnstructured := desired.Object.(*unstructured.Unstructured); isUnstructured {
		unstructured.RemoveNestedField(content.Object, "spec", ttlField)
	}
	kubeio.Annotate(desired.Object, marks.OnceAnnotation, s.Key)
	return nil
}

func awaitRun(a *replace.Attempt, what string) error {
	return a.Wait(readiness.ReasonJobRunning, "has yet to finish its run for "+what+"; if it is stuck, delete it")
}

// checkOwner returns a wait unless the server's owner shows that the key is not done.
// It is read after the Job. If the TTL has removed that, the owner had the success before.
func (s startRun) checkOwner(ctx context.Context, a *replace.Attempt) error {
	if _, err := a.Live.Fresh(); err != nil {
		return err
	}
	if isStored, err := a.Set.Owner.Stores(ctx, s.Done, false); err != nil || isStored {
		return err
	}
	return a.Wait(readiness.ReasonPending, "is not started yet, as its owner has changed since it was read")
}

// replaceIfChanged deletes a Job that has ended, if it ran for another key or with other content.
func (s startRun) replaceIfChanged(ctx context.Context, a *replace.Attempt, desired converge.Desired) error {
	if s.isFor(a.Live.Object) {
		intent, err := a.Intent(desired, a.Live.Object)
		if err != nil || !intent.DiffersFromDigest(a.Live.Object) {
			return err
		}
	}
	if err := s.checkOwner(ctx, a); err != nil {
		return err
	}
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
