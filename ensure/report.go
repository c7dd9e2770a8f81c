package ensure

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/readiness"
)

// The types of the conditions that Report sets. kstatus knows the last two by these names.
const (
	conditionReady       = "Ready"
	conditionReconciling = "Reconciling"
	conditionStalled     = "Stalled"
)

const (
	// retryConflictAfter is for a controller whose predicates drop the event of the newer owner.
	retryConflictAfter = time.Second
	// maxBackOff bounds the pause between two reconciles of a set that has failed.
	maxBackOff = 5 * time.Minute
	// holdMessageFor is how long the message of an error stands before that of another replaces it.
	holdMessageFor = 10 * time.Second
)

// Report ends a reconcile as [Set.Finish] does, and writes the outcome to the owner's
// status. Return what it returns. conditions points into that status, as in
// &app.Status.Conditions. It is nil for an unstructured owner.
//
// It sets status.observedGeneration if the owner has that field, and these conditions, by
// which Flux, Helm and other users of kstatus judge the owner:
//
//	Ready        always; True if the whole set is ready
//	Reconciling  only while the set is progressing, or a change waits for a pause to end
//	Stalled      only while the set has failed
//
// Their messages are for the owner's user. Advice on this library goes to the log.
//
// The status is written, with whatever else you have changed in it, only if it differs
// from the stored one. A conflict is no error: Report asks for a requeue. While an object
// stays Failed, the requeues slow down to one in five minutes. An error is returned, for
// the controller's own back-off.
//
// Unlike Finish, it prunes nothing if the set was given nothing, or only objects to keep, as
// after an early return; see [AllowEmpty]. Call it once per reconcile, and from one controller
// only: two would overwrite each other without end. It needs the right to update the owner's status.
func (s *Set) Report(ctx context.Context, err error, conditions *[]metav1.Condition) (reconcile.Result, error) {
	status, statusErr := s.ownerStatus(conditions)
	if statusErr != nil {
		return reconcile.Result{}, errors.Join(err, statusErr)
	}
	end := s.finish(ctx, err, false)
	if end.isReleased {
		return reconcile.Result{}, nil
	}

	hasChanged, isMessageHeld := s.setConditions(status.conditions, end)
	if hasChanged {
		s.logAdvice(ctx, end)
	}
	requeueAfter := end.requeueAfter
	if end.isStuck && requeueAfter > 0 {
		stalled := meta.FindStatusCondition(*status.conditions, conditionStalled)
		requeueAfter = sooner(backOff(requeueAfter, time.Since(stalled.LastTransitionTime.Time)), end.lookAgain)
	}
	isOutOfDate, statusErr := s.writeStatus(ctx, status)
	switch {
	case statusErr != nil && errors.Is(end.err, reconcile.TerminalError(nil)):
		// Joined with a terminal error, the write would never be tried again.
		log.FromContext(ctx).Error(end.err, "The reconcile has failed")
		return reconcile.Result{}, statusErr
	case statusErr != nil:
		return reconcile.Result{}, errors.Join(end.err, statusErr)
	case isOutOfDate && errors.Is(end.err, reconcile.TerminalError(nil)):
		return reconcile.Result{RequeueAfter: retryConflictAfter}, nil
	case isMessageHeld && errors.Is(end.err, reconcile.TerminalError(nil)):
		// No retry would come to replace the earlier message.
		log.FromContext(ctx).Error(end.err, "The reconcile has failed")
		return reconcile.Result{RequeueAfter: holdMessageFor}, nil
	case end.err != nil:
		return reconcile.Result{}, end.err
	case isOutOfDate:
		requeueAfter = sooner(requeueAfter, retryConflictAfter)
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}

// backOff goes by how long the set has been stuck, which the owner remembers across restarts.
func backOff(least, stuckFor time.Duration) time.Duration {
	return max(least, min(stuckFor/2, maxBackOff))
}

// setConditions reports whether Ready has changed, and whether it keeps the message of an earlier error.
func (s *Set) setConditions(conditions *[]metav1.Condition, end ending) (hasChanged, isMessageHeld bool) {
	generation := s.owner.GetGeneration()
	status := end.status
	status.Message = messageForUser(status.Message, end.err)

	// An error's text can differ each time, as with a port number. Each write of it
	// would wake the controller at once, which would never back off.
	last := meta.FindStatusCondition(*conditions, conditionReady)
	failsAgain := end.err != nil && last != nil && last.Reason == status.Reason
	written := s.lastStatusWrite() // has the generation, which a CRD may prune from a condition
	if failsAgain && written.isWithin(holdMessageFor) && written.generation == generation {
		isMessageHeld = status.Message != last.Message
		status.Message = last.Message
	}

	var reconciling, stalled *readiness.Status
	switch {
	case status.State == readiness.Failed:
		stalled = &status
	case !status.Ready():
		reconciling = &status
	case len(end.heldBack) > 0:
		// What runs is healthy, but it is not what this generation asks for.
		reconciling = &readiness.Status{Reason: readiness.ReasonPaused, Message: describeHeldBack(end.heldBack)}
	}
	hasChanged = meta.SetStatusCondition(conditions, status.Condition(conditionReady, generation))
	setWhileTrue(conditions, conditionReconciling, reconciling, generation)
	setWhileTrue(conditions, conditionStalled, stalled, generation)
	return hasChanged, isMessageHeld
}

// setWhileTrue removes the condition if cause is nil, as kstatus asks.
func setWhileTrue(conditions *[]metav1.Condition, conditionType string, cause *readiness.Status, generation int64) {
	if cause == nil {
		meta.RemoveStatusCondition(conditions, conditionType)
		return
	}
	condition := cause.Condition(conditionType, generation)
	condition.Status = metav1.ConditionTrue
	// A new generation is a new attempt, for which the back-off starts again. Zero is one that the CRD has pruned.
	last := meta.FindStatusCondition(*conditions, conditionType)
	if last != nil && last.ObservedGeneration != 0 && last.ObservedGeneration != generation {
		last.LastTransitionTime = condition.LastTransitionTime
	}
	meta.SetStatusCondition(conditions, condition)
}

func describeHeldBack(objects []identity) string {
	names := make([]string, len(objects))
	for i, id := range objects {
		names[i] = id.String()
	}
	slices.Sort(names)
	return "changes wait for the pause to end: " + listFields(names)
}

// logAdvice leaves out an error, which the controller logs whole.
func (s *Set) logAdvice(ctx context.Context, end ending) {
	switch {
	case end.isEmpty:
		log.FromContext(ctx).Info("The set was given no object, so nothing is pruned; use ensure.AllowEmpty if that is meant, or ensure.Paused for a pause")
	case end.err == nil && messageForUser(end.status.Message, nil) != end.status.Message:
		log.FromContext(ctx).Info("The set is not ready", "reason", end.status.Reason, "message", end.status.Message)
	}
}
