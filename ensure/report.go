package ensure

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/internal/owner"
)

// retryConflictAfter is for a controller whose predicates drop the event of the newer owner.
const retryConflictAfter = time.Second

// Report ends a reconcile as [Set.Finish] does, and writes the outcome to the owner's
// status. Return what it returns. conditions points into that status, as in
// &app.Status.Conditions. It is nil for an unstructured owner.
//
// It sets status.observedGeneration if the owner has that field, and these conditions, by
// which Flux, Helm and other users of kstatus judge the owner:
//
//	Ready        always; True if the whole set is ready
//	Reconciling  only while the set is not ready, and has not failed
//	Stalled      only while the set has failed
//	Paused       only while the set is [Paused]
//
// Their messages are for the owner's user. Advice on this library goes to the log.
//
// The status is written, with whatever else you have changed in it, only if it differs from the stored
// one. A message stands for ten seconds before another of the same reason, or a rollout's next step,
// replaces it. A conflict is no error: Report asks for a requeue.
// An error is returned, for the controller's own back-off.
//
// If several sets or controllers report on one owner, that is ready once all are. Report needs the right to update the owner's status.
func (s *Set) Report(ctx context.Context, err error, conditions *[]metav1.Condition) (reconcile.Result, error) {
	status, statusErr := s.calls.Owner.Status(conditions)
	if statusErr = cmp.Or(s.err, statusErr); statusErr != nil {
		return reconcile.Result{}, errors.Join(err, statusErr)
	}
	end := s.finish(ctx, err)
	if end.isReleased {
		return reconcile.Result{}, nil
	}

	shown, isHeld, statusErr := status.Set(end.status, s.calls.IsPaused)
	if statusErr != nil {
		return reconcile.Result{}, errors.Join(end.err, statusErr)
	}
	for _, f := range s.onReport {
		f(shown)
	}
	if end.isStuck {
		end.waited = status.StalledFor()
	}
	requeueAfter := end.delay()
	switch {
	case isHeld:
		requeueAfter = sooner(requeueAfter, owner.HoldMessageFor)
	case end.status.Ready() && !shown.Ready(): // the other set may have gone out of use
		requeueAfter = sooner(requeueAfter, time.Minute)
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
	case isHeld && errors.Is(end.err, reconcile.TerminalError(nil)):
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
