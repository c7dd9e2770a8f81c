package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// Once runs a Job to success once for each key, such as a schema version, and then
// sets *done to the key. Pass a pointer into the owner's status, and store that status:
//
//	ensure.Once(db.Spec.Version, &db.Status.Migrated)
//
// While *done is the key, the result is Ready and no Job is created. The Job gets its
// ttlSecondsAfterFinished only when the server's owner shows the success, and no Job is
// started for an owner that is out of date. So Once needs the right to get the owner.
//
// A new key waits for a running Job, and then replaces it; keep the Job's name the same.
// A failed Job stays until its key or its content changes, or someone deletes it.
// A dry run leaves *done as it is.
func Once(key string, done *string) Option {
	return func(o *options) {
		switch {
		case key == "":
			o.err = errors.Join(o.err, errors.New("the key of ensure.Once is empty, so it would count as done; pass one such as a version"))
		case done == nil:
			o.err = errors.Join(o.err, errors.New("ensure.Once has nowhere to record the success; pass a pointer into the owner's status"))
		}
		o.once = &run{key: key, done: done}
	}
}

type run struct {
	key  string
	done *string
}

// onceAnnotation holds the key that a Job was created for. It is a stored format.
const onceAnnotation = marks.OnceAnnotation

// completeJob adds the key, and holds back the TTL. With that, a Job could succeed and
// vanish while the operator is down, and nothing would show that it has run.
func (c *call) completeJob() error {
	if _, err := copyGiven[*batchv1.Job](c); err != nil {
		return err
	}
	annotate(c.desired, onceAnnotation, c.once.key)
	switch desired := c.desired.(type) {
	case *batchv1.Job:
		desired.Spec.TTLSecondsAfterFinished = nil
	case *unstructured.Unstructured:
		unstructured.RemoveNestedField(desired.Object, "spec", "ttlSecondsAfterFinished")
	}
	return nil
}

func (c *call) checkOnce() error {
	switch {
	case c.once == nil:
		return nil
	case c.recreateIf != nil:
		return errors.New("ensure.Once replaces a Job by itself, and never a running one; drop ensure.Recreate")
	case c.ignores("metadata", "annotations", onceAnnotation):
		return errors.New("ensure.Once keeps its key in an annotation, which is ignored; narrow ensure.Ignore, and drop ensure.CreateOnly")
	}
	return nil
}

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == kind && condition.Status == corev1.ConditionTrue
	})
}

// hasSucceeded reports whether live is our Job, and has completed the run for the call's key.
func (c *call) hasSucceeded(live client.Object) bool {
	if live == nil || live.GetAnnotations()[onceAnnotation] != c.once.key {
		return false
	}
	verdict := c.ownership(live)
	isAdopted := verdict == adoptable && c.adopt
	if verdict != ours && verdict != orphaned && !isAdopted {
		return false
	}
	job, err := as[*batchv1.Job](live)
	return err == nil && hasCondition(job, batchv1.JobComplete)
}

// isDone is also true of a Job that has succeeded and is being deleted. It need not run again.
func (c *call) isDone(live client.Object) bool {
	return *c.once.done == c.once.key || c.hasSucceeded(live)
}

// finishRun is for a key that is done. live is nil if there is no Job.
func (c *call) finishRun(ctx context.Context, live client.Object) (outcome, error) {
	out := outcome{action: Unchanged, object: live, status: completeStatus()}
	if *c.once.done != c.once.key {
		if !c.direct {
			return outcome{}, errReadAgain // the cache may show an earlier run for the same key
		}
		c.recordSuccess()
		return out, nil
	}
	if !c.hasSucceeded(live) || live.GetDeletionTimestamp() != nil {
		return out, nil
	}

	desired, err := copyGiven[*batchv1.Job](c)
	if err != nil {
		return outcome{}, err
	}
	job, err := as[*batchv1.Job](live)
	if err != nil || desired.Spec.TTLSecondsAfterFinished == nil || job.Spec.TTLSecondsAfterFinished != nil {
		return out, err
	}
	isStored, err := c.set.isStored(ctx, c.once.done, true)
	if err != nil || !isStored {
		return out, err
	}
	// An apply would send the pod template too, which may have changed since the run.
	content := &tree.Node{Kind: tree.Object}
	content.Put(&tree.Node{Name: "ttlSecondsAfterFinished", Text: strconv.Itoa(int(*desired.Spec.TTLSecondsAfterFinished))}, "spec")
	reply, err := c.patch(ctx, types.MergePatchType, content, live, c.set.dryRun)
	if err != nil {
		return outcome{}, readAgainIfGone(err)
	}
	if reply != nil {
		c.saw(reply)
		out.object = reply
	}
	out.action, out.changes = Updated, plan.Changes{Paths: []string{"spec.ttlSecondsAfterFinished"}}
	return out, nil
}

func completeStatus() *readiness.Status {
	return &readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady, Message: "complete"}
}

func (c *call) recordSuccess() {
	if !c.set.dryRun {
		*c.once.done = c.once.key
	}
}

// runOnce is for a key that is not done. live is ours and is not being deleted, or it is nil.
func (c *call) runOnce(ctx context.Context, live client.Object) (outcome, error) {
	if live == nil {
		return c.startRun(ctx, nil)
	}
	job, err := as[*batchv1.Job](live)
	if err != nil {
		return outcome{}, err
	}
	hasEnded := hasCondition(job, batchv1.JobComplete) || hasCondition(job, batchv1.JobFailed)
	hasOurKey := job.Annotations[onceAnnotation] == c.once.key
	switch {
	case !hasOurKey && !hasEnded:
		return c.awaitRun(live, "another key"), nil
	case !hasOurKey:
		return c.startRun(ctx, live)
	case hasEnded:
		if err := c.buildIntent(live); err != nil {
			return outcome{}, err
		}
		if c.intent.DiffersFromDigest(live) {
			return c.startRun(ctx, live)
		}
		return outcome{action: Unchanged, object: live}, nil
	case hasCondition(job, batchv1.JobFailureTarget):
		// An update now would make the new content look like that which has failed.
		return outcome{action: Unchanged, object: live}, nil
	}

	out, err := c.update(ctx, live)
	var immutable *ImmutableError
	if errors.As(err, &immutable) {
		return c.awaitRun(live, "earlier content"), nil
	}
	if err == nil && c.hasSucceeded(out.object) {
		c.recordSuccess()
	}
	return out, err
}

func (c *call) awaitRun(live client.Object, what string) outcome {
	return c.skip(live, readiness.ReasonJobRunning, "has yet to finish its run for "+what+"; if it is stuck, delete it")
}

// startRun creates the Job, in place of one that has ended if that is not nil.
func (c *call) startRun(ctx context.Context, ended client.Object) (outcome, error) {
	// The owner is read after the Job. If the TTL has removed that, the owner had the success before.
	if !c.direct {
		return outcome{}, errReadAgain
	}
	isStored, err := c.set.isStored(ctx, c.once.done, false)
	if err != nil {
		return outcome{}, err
	}
	if !isStored {
		return c.skip(ended, readiness.ReasonPending, "is not started yet, as its owner has changed since it was read"), nil
	}
	if ended == nil {
		return c.create(ctx)
	}

	if err := c.buildIntent(nil); err != nil {
		return outcome{}, err
	}
	content, err := c.intent.Create(nil)
	if err != nil {
		return outcome{}, err
	}
	_, err = c.dryRunCreate(ctx, content, c.name)
	if client.IgnoreAlreadyExists(err) != nil && !c.awaitsDryRunCreate(err) {
		return outcome{}, fmt.Errorf("not replaced, as the new Job could not be shown to work: %w", err)
	}
	// Before Kubernetes 1.31, a failed Job can still have pods that are stopping.
	c.foreground = true
	out, err := c.delete(ctx, deletion{live: ended, why: runIsOver})
	if err != nil || !out.isGone() {
		return out, err
	}
	out, err = c.create(ctx)
	out.action = Recreated
	return out, err
}
