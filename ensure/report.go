package ensure

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

const (
	// retryConflictAfter is for a controller whose predicates drop the event of the newer owner.
	retryConflictAfter = time.Second
	// maxBackOff bounds the pause between two reconciles of a set that has failed.
	maxBackOff = 5 * time.Minute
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
// Call it once per reconcile, and from one controller only: two would overwrite each
// other without end. It needs the right to update the owner's status.
func (s *Set) Report(ctx context.Context, err error, conditions *[]metav1.Condition) (reconcile.Result, error) {
	status, statusErr := s.calls.Owner.Status(conditions)
	if statusErr = cmp.Or(s.err, statusErr); statusErr != nil {
		return reconcile.Result{}, errors.Join(err, statusErr)
	}
	end := s.finish(ctx, err)
	if end.isReleased {
		return reconcile.Result{}, nil
	}

	verdict := end.verdict()
	hasChanged, isMessageHeld := status.Set(verdict)
	if hasChanged {
		end.logAdvice(ctx, verdict)
	}
	requeueAfter := end.requeueAfter
	if end.isStuck && requeueAfter > 0 {
		requeueAfter = sooner(max(requeueAfter, min(status.StalledFor()/2, maxBackOff)), end.lookAgain)
	}
	isOutOfDate, statusErr := status.Write(ctx, s.calls.Writer)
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
		return reconcile.Result{RequeueAfter: owner.HoldMessageFor}, nil
	case end.err != nil:
		return reconcile.Result{}, end.err
	case isOutOfDate:
		requeueAfter = sooner(requeueAfter, retryConflictAfter)
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}

// verdict returns the ending without the advice for the operator's author.
func (end ending) verdict() owner.Verdict {
	verdict := owner.Verdict{Status: end.status, IsError: end.err != nil, HeldBack: end.heldBack}
	if end.err != nil {
		verdict.Message = userMessage(end.err)
	}
	verdict.Message = strings.ReplaceAll(verdict.Message, wayout.OtherChecks, "")
	return verdict
}

// logAdvice logs what the verdict leaves out. An error is left to the controller, which logs it whole.
func (end ending) logAdvice(ctx context.Context, verdict owner.Verdict) {
	switch {
	case end.isEmpty:
		log.FromContext(ctx).Info("The set was given no object, so nothing is pruned; use ensure.AllowEmpty if that is meant, or ensure.Paused for a pause")
	case end.err == nil && verdict.Message != end.status.Message:
		log.FromContext(ctx).Info("The set is not ready", "reason", end.status.Reason, "message", end.status.Message)
	}
}
