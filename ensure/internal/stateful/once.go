package stateful

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// ReasonOutcomeUnknown is documented in package ensure.
const ReasonOutcomeUnknown = "OutcomeUnknown"

// Once is a Job that is to succeed once for a key.
type Once struct {
	Key string
	// Done is the caller's record of the last key that has succeeded.
	Done *string
}

// A run is one call under Once.
type run struct {
	Once
	memory *Memory
	// hasSuspended says that this call has created the Job, and is to resume it.
	hasSuspended bool
}

// job returns the live Job if it is ours and has the key, or nil. It may be being deleted.
func (r *run) job(a *replace.Attempt) *batchv1.Job {
	live := a.Live.Object
	if live == nil || live.GetAnnotations()[marks.OnceAnnotation] != r.Key || !a.Child.IsOurs(live) {
		return nil
	}
	job, _ := kubeio.Typed(live).(*batchv1.Job)
	return job
}

func (r *run) done(a *replace.Attempt) converge.Outcome {
	if a.Writer.Stores() && !a.Set.IsPaused {
		*r.Done = r.Key
	}
	return converge.Outcome{Object: a.Live.Object, Status: converge.Ready("complete")}
}

// finishRun is the step that ends the attempt if the key is done, whatever has become of the Job.
type finishRun struct{ *run }

func (s finishRun) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (out converge.Outcome, _ error) {
	runs, err := runsOn(a, a.Set.Owner.Object)
	wasDone, job := *s.Done == s.Key || runs.Done == s.Key, s.job(a)
	switch {
	case err != nil:
		return out, err
	case job != nil && hasCondition(job, batchv1.JobComplete):
		if _, err := a.Live.Fresh(); err != nil && !wasDone && !a.Set.IsPaused { // the cache may show an earlier run for the same key
			return out, err
		}
		return s.finish(ctx, a, desired, wasDone)
	case wasDone:
		return s.done(a), s.record(ctx, a, s.declaredDone)
	case job != nil && job.DeletionTimestamp != nil && !slices.Contains(job.Finalizers, metav1.FinalizerOrphanDependents):
		if err := s.record(ctx, a, s.abandoned); err != nil {
			return out, err
		}
	}
	return rest.ensure(ctx, a, desired)
}

// finish records the success of the live Job, and then gives that its ttlSecondsAfterFinished.
func (r *run) finish(ctx context.Context, a *replace.Attempt, desired converge.Desired, wasDone bool) (converge.Outcome, error) {
	job := r.job(a)
	if err := r.record(ctx, a, r.succeeded); err != nil {
		return r.done(a), err
	}
	wanted, err := converge.Edit[*batchv1.Job](&desired)
	isRecorded := a.Set.Owner.IsStored() || wasDone
	if err != nil || !isRecorded || a.Set.IsPaused || job.DeletionTimestamp != nil ||
		wanted.Spec.TTLSecondsAfterFinished == nil || job.Spec.TTLSecondsAfterFinished != nil {
		return r.done(a), err
	}
	err = patchSpec(ctx, a, ttlField, strconv.Itoa(int(*wanted.Spec.TTLSecondsAfterFinished)))
	return r.done(a), err
}

// startRun is the step that creates the Job for a key that is not done, and replaces one that has ended.
type startRun struct{ *run }

func (s startRun) ensure(ctx context.Context, a *replace.Attempt, given converge.Desired, rest chain) (out converge.Outcome, _ error) {
	desired, err := s.complete(given)
	if err != nil {
		return out, err
	}
	live, _ := kubeio.Typed(a.Live.Object).(*batchv1.Job)
	hasKey := s.job(a) != nil
	hasOtherKey := live != nil && !hasKey && kubeio.HasAnnotation(live, marks.OnceAnnotation)
	switch {
	case a.Set.IsPaused && !hasKey: // one that has succeeded for another key must not pass for this key's
		return out, a.HoldBack("is not run for its new key")
	case a.Set.IsPaused:
		return rest.ensure(ctx, a, desired)
	case live == nil:
		if ending, err := s.checkStart(ctx, a); ending != nil || err != nil {
			return ptr.Deref(ending, out), err
		}
		if suspended, err := suspendForNow(ctx, a, desired); suspended != nil || err != nil {
			if err == nil {
				_, err = rest.ensure(ctx, a, *suspended)
				s.hasSuspended = err == nil
			}
			return out, cmp.Or(err, converge.ErrNextStep)
		}
	case hasOtherKey, hasCondition(live, batchv1.JobFailed):
		return s.replace(ctx, a, live, desired)
	case hasCondition(live, batchv1.JobFailureTarget):
		// An update now would make the new content look like that which has failed.
		return converge.Outcome{Object: a.Live.Object}, s.record(ctx, a, s.abandoned)
	case hasKey && ptr.Deref(live.Spec.Suspend, false):
		if ending, err := s.resume(ctx, a); ending != nil || err != nil {
			return ptr.Deref(ending, out), err
		}
	}

	// A Job without a key gets this one, if it has the desired content.
	out, err = rest.ensure(ctx, a, desired)
	job := s.job(a)
	switch {
	case asImmutable(err) != nil:
		return s.replace(ctx, a, live, desired)
	case err != nil || job == nil:
		return out, err
	case hasCondition(job, batchv1.JobComplete):
		return s.finish(ctx, a, given, false)
	}
	return out, s.record(ctx, a, s.started)
}

// resume records the run of a suspended Job, and returns nil, nil if that may start. If an earlier call has suspended it, the update that follows resumes it.
func (s startRun) resume(ctx context.Context, a *replace.Attempt) (*converge.Outcome, error) {
	if s.known(a).recorded.Started != s.Key {
		runs, err := s.readRuns(ctx, a)
		if err != nil {
			return nil, err
		}
		if runs.Done == s.Key {
			return ptr.To(s.done(a)), nil
		}
		if err := s.record(ctx, a, s.started); err != nil {
			return nil, err
		}
	}
	if !s.hasSuspended {
		return nil, nil
	}
	// An apply would undo what a webhook has set at the creation.
	if err := patchSpec(ctx, a, "suspend", "null"); err != nil {
		return nil, wayout.ForAuthor(fmt.Errorf("resuming it, now that its run is on record: %w", err), `where Jobs may not be updated, give ensure.Ignore("spec.suspend")`)
	}
	return &converge.Outcome{Object: a.Live.Object}, nil
}

// suspendForNow returns the Job as it is to be created, so that it cannot start before its run is on record. A create
// has no precondition, and may come from a process that has stalled. It returns nil if the caller or a webhook decides when the Job starts.
func suspendForNow(ctx context.Context, a *replace.Attempt, desired converge.Desired) (*converge.Desired, error) {
	job, err := converge.Edit[*batchv1.Job](&desired)
	if err != nil || ptr.Deref(job.Spec.Suspend, false) || desired.Ignores("spec", "suspend") || !a.Set.Owner.IsStored() || !a.Writer.Stores() {
		return nil, err
	}
	content, err := contentOf(a, desired)
	if err != nil {
		return nil, err
	}
	tried, err := a.Writer.TryCreate(ctx, content, a.FreeName())
	if err != nil && !kubeio.IsTurnedDown(err) { // which may be for its name
		return nil, err
	}
	if admitted, isJob := kubeio.Typed(tried).(*batchv1.Job); err == nil && isJob && ptr.Deref(admitted.Spec.Suspend, false) {
		return nil, nil
	}
	job.Spec.Suspend, desired.Ignore = ptr.To(true), append(slices.Clip(desired.Ignore), suspension) // so that it is no part of the digest
	if content, isUnstructured := desired.Object.(*unstructured.Unstructured); isUnstructured {
		return &desired, unstructured.SetNestedField(content.Object, true, "spec", "suspend")
	}
	return &desired, nil
}

var (
	suspension        = tree.MustParsePath("spec.suspend")
	replacementPolicy = tree.MustParsePath("spec.podReplacementPolicy")
)

// complete adds the key, and holds back the TTL until the success is recorded. It has a pod that is evicted
// end before the next one starts. Only the key counts as content, for which a failed Job would run again.
func (s startRun) complete(desired converge.Desired) (converge.Desired, error) {
	job, err := converge.Edit[*batchv1.Job](&desired)
	if err != nil {
		return desired, err
	}
	holdBackTTL(job, desired)
	desired.Ignore = append(slices.Clip(desired.Ignore), marks.AnnotationPath(marks.TTLAnnotation))
	kubeio.Annotate(desired.Object, marks.OnceAnnotation, s.Key)
	if job.Spec.PodReplacementPolicy == nil {
		job.Spec.PodReplacementPolicy, desired.Ignore = ptr.To(batchv1.Failed), append(desired.Ignore, replacementPolicy)
		if content, isUnstructured := desired.Object.(*unstructured.Unstructured); isUnstructured {
			err = unstructured.SetNestedField(content.Object, string(batchv1.Failed), "spec", "podReplacementPolicy")
		}
	}
	return desired, err
}

// replace deletes a Job that is for another key, or has other content. It waits for one that is at work.
func (s startRun) replace(ctx context.Context, a *replace.Attempt, live *batchv1.Job, desired converge.Desired) (converge.Outcome, error) {
	out, hasKey := converge.Outcome{Object: a.Live.Object}, s.job(a) != nil
	atWork, err := isAtWork(ctx, a, live)
	if err != nil {
		return out, err
	}
	if atWork {
		what := "another key"
		if hasKey {
			what = "earlier content"
			s.remember(a, func(known *knownRuns) { known.advised = time.Now() })
		}
		return out, a.Wait(readiness.ReasonJobRunning, "has yet to finish its run for "+what+"; if it is stuck, delete it")
	}
	intent, err := a.Intent(desired, a.Live.Object)
	if err != nil {
		return out, err
	}
	isSuperseded := !hasKey || intent.DiffersFromDigest()
	if isSuperseded || hasCondition(live, batchv1.JobFailed) {
		err = s.record(ctx, a, s.abandoned)
	}
	if err != nil || !isSuperseded {
		return out, err
	}
	runs, err := s.readRuns(ctx, a)
	if err != nil {
		return out, err
	}
	if runs.Done == s.Key {
		return s.done(a), nil
	}
	return out, replaceJob(ctx, a, desired)
}

// readRuns returns a wait unless the caller's copy of the owner is current. It reads that after the
// Job: if the TTL has removed the Job, the owner had the success before.
func (s startRun) readRuns(ctx context.Context, a *replace.Attempt) (marks.Runs, error) {
	o := a.Set.Owner
	if _, err := a.Live.Fresh(); err != nil || !o.IsStored() {
		return marks.Runs{}, err
	}
	current, err := o.Read(ctx)
	if err != nil {
		return marks.Runs{}, err
	}
	runs, err := runsOn(a, current)
	seen, _ := runsOn(a, o.Object) // finishRun has returned the error
	isBehind := current != nil && runs.Done != s.Key && (runs.Done != seen.Done && runs.Done != *s.Done || o.MayHaveMissed(current, s.Key))
	if current == nil || isBehind || o.Compare(current) != owner.Current {
		return marks.Runs{}, a.Wait(readiness.ReasonPending, "is not started yet, as its owner has changed since it was read")
	}
	s.remember(a, func(known *knownRuns) { known.recorded = runs })
	return runs, err
}

// adviceHolds is how long after the status has advised deleting a Job its absence is put down to that.
const adviceHolds = 30 * time.Second

// checkStart returns nil, nil if the Job is to be created.
func (s startRun) checkStart(ctx context.Context, a *replace.Attempt) (*converge.Outcome, error) {
	runs, err := s.readRuns(ctx, a)
	if err != nil {
		return nil, err
	}
	if runs.Done == s.Key {
		return ptr.To(s.done(a)), nil
	}
	pods, err := podsOfJob(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("not started, as the pods of an earlier run could not be listed: %w", err)
	}
	var running string
	wasCutShort, maySucceed := time.Since(s.known(a).advised) < adviceHolds, false
	for _, pod := range pods {
		hasEnded := hasEnded(&pod)
		if !hasEnded {
			running = pod.Name
		}
		wasCutShort = wasCutShort || !hasEnded && pod.DeletionTimestamp != nil
		maySucceed = maySucceed || pod.Status.Phase == corev1.PodSucceeded || !hasEnded && len(pod.OwnerReferences) == 0
	}
	isInDoubt := runs.Started == s.Key && (!wasCutShort || maySucceed)
	if !isInDoubt {
		err = s.record(ctx, a, s.abandoned)
	}
	switch {
	case running != "":
		return nil, cmp.Or(err, a.Wait(readiness.ReasonJobRunning, "is not started yet, as pod "+running+" of an earlier run has not ended"))
	case err != nil:
		return nil, err
	case !isInDoubt:
		return nil, s.checkRecordable(ctx, a)
	}
	return &converge.Outcome{Write: converge.Write{Action: converge.Skipped}, Status: &readiness.Status{
		State: readiness.Failed, Reason: ReasonOutcomeUnknown,
		Message: fmt.Sprintf("%s: was deleted before its outcome was seen, so it is not run again; remove the annotation %s of %s to run it, or set that to %s if it has succeeded",
			a, annotationFor(a), a.Set.Owner.Identity, marks.Runs{Done: s.Key}),
	}}, nil
}
