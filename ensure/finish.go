package ensure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/readiness"
)

// Reasons of the status that [Set.Finish] returns, beside those of package readiness.
const (
	// ReasonNotOwned goes with a [*NotOwnedError].
	ReasonNotOwned = "NotOwned"
	// ReasonImmutable goes with an [*ImmutableError].
	ReasonImmutable = "Immutable"
	// ReasonReconcileError goes with any other error.
	ReasonReconcileError = "ReconcileError"
)

// Finish ends a reconcile. It returns the status of the whole set, and what
// Reconcile should return. Pass it the error, if any, of the code that filled
// the set. It also counts the errors that the set's own calls returned, unless a
// later call for the same object has succeeded.
//
// A [*readiness.NotReadyError] is a wait: it gives a status that is not ready,
// and no error. Any other error, however it is wrapped or joined with waits, is
// returned with a zero Result. While the status is not ready, the Result asks
// for a requeue; see [WithRequeueAfter].
//
// It prunes only if there was neither an error nor a wait, and asks for a requeue
// if an object cannot be pruned yet. A set that was given no object is not ready
// without [AllowEmpty], and prunes all that it had.
//
// [Set.Report] also writes the status to the owner.
func (s *Set) Finish(ctx context.Context, err error) (readiness.Status, reconcile.Result, error) {
	end := s.finish(ctx, err, true)
	return end.status, reconcile.Result{RequeueAfter: end.requeueAfter}, end.err
}

// An ending is what a reconcile has come to.
type ending struct {
	status       readiness.Status
	requeueAfter time.Duration
	err          error

	// isStuck says that all which is not ready has failed, so only a change can help.
	isStuck bool
	// lookAgain is how soon a kind that is not installed is looked up again, or zero.
	lookAgain time.Duration
	// heldBack has the objects whose changes wait for the pause to end.
	heldBack []identity
	// isEmpty says that the set was given nothing but to keep, and that no error, wait or option explains that.
	isEmpty bool
	// isReleased says that the finalizer has come off, so the owner may be gone.
	isReleased bool
}

func failedWith(err error) ending { return ending{status: statusOf(err), err: err} }

func (s *Set) finish(ctx context.Context, err error, prunesIfEmpty bool) ending {
	s.mu.Lock()
	members, errs := maps.Clone(s.members), s.errors()
	s.isFinished = true
	s.mu.Unlock()
	defer s.updateOwnersFinalizers()

	var waits []readiness.Status
	failure := joinNew(separateWaits(err, &waits), append(errs, s.err))
	if s.mustFinalize() {
		end := s.finalize(ctx, failure)
		if end.err != nil {
			s.planEnd(end.err, nil)
		}
		return end
	}
	if err := s.requireWitness(ctx); err != nil {
		failure = errors.Join(failure, err)
	}
	if failure != nil {
		s.planEnd(failure, nil)
		return failedWith(failure)
	}
	if len(s.prune) > 0 && s.owner == nil && s.name == "" {
		s.planEnd(errNoOwnerOrName, nil)
		return failedWith(errNoOwnerOrName)
	}

	isWaiting := len(waits) > 0 || s.paused || s.ownerTerminating()
	isFilled := false // Keep does not count, as it may come before an early return
	for _, m := range members {
		isWaiting = isWaiting || m.unfinished
		isFilled = isFilled || m.judged
	}
	if isWaiting {
		s.planEnd(nil, waits)
	}
	isEmpty := !isFilled && !isWaiting && !s.allowEmpty
	sparesAll := isEmpty && !prunesIfEmpty
	mayPrune := !isWaiting && !sparesAll && len(s.prune) > 0
	prunePending := false
	if mayPrune {
		prunePending, err = s.deleteUnwanted(ctx)
		if err != nil {
			s.planEnd(err, nil)
			return failedWith(err)
		}
	}
	isRetired := mayPrune && s.allowEmpty && len(members) == 0
	if isRetired && !prunePending && !s.dryRun && s.hasFinalizer(s.owner) {
		prunePending, err = s.retireFinalizer(ctx)
		if err != nil {
			return failedWith(fmt.Errorf("cannot remove the finalizer %s: %w%s", *s.finalizer, err, wayOut(err)))
		}
	}

	end := s.judgeAll(ctx, members, waits)
	end.isEmpty = isEmpty
	if prunePending {
		end.requeueAfter, end.isStuck = max(end.requeueAfter, s.ensurer.requeueAfter), false
	}
	end.requeueAfter = sooner(end.requeueAfter, end.lookAgain)
	return end
}

// judgeAll is for a reconcile without an error.
func (s *Set) judgeAll(ctx context.Context, members map[identity]*member, waits []readiness.Status) (end ending) {
	statuses := withoutOwn(waits, members)
	isOnProbation := false
	for id, m := range members {
		if !m.judged {
			continue
		}
		explained := s.explained(ctx, m)
		statuses = append(statuses, explained)
		// The object itself is ready, so it will not change, and wake the controller, when its pods have recovered.
		if m.status.Ready() && !explained.Ready() && explained.Reason != readiness.ReasonNoEndpoints {
			isOnProbation = true
		}
		if m.isHeldBack {
			end.heldBack = append(end.heldBack, id)
		}
		if !m.lookAgain.IsZero() {
			end.lookAgain = sooner(end.lookAgain, max(time.Until(m.lookAgain), time.Second))
		}
	}

	switch {
	case len(statuses) > 0:
		end.status = readiness.All(statuses...)
	case s.ownerTerminating():
		end.status = readiness.Waiting(readiness.ReasonTerminating, "it is being deleted")
	case s.paused:
		end.status = readiness.Waiting(readiness.ReasonPaused, "it is paused")
	case s.allowEmpty:
		end.status = readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady, Message: "there is nothing to wait for"}
	default:
		end.status = readiness.All()
	}
	if end.status.Ready() {
		return end
	}
	end.requeueAfter = s.ensurer.requeueAfter
	if isOnProbation && end.requeueAfter == 0 {
		end.requeueAfter = defaultRequeueAfter
	}
	isProgressing := slices.ContainsFunc(statuses, func(status readiness.Status) bool { return status.State == readiness.Progressing })
	end.isStuck = end.status.State == readiness.Failed && !isProgressing && !isOnProbation
	return end
}

// withoutOwn is for a caller who has returned a member's own status as a wait. It
// drops that wait: the member's explained status says the same, with the cause.
func withoutOwn(waits []readiness.Status, members map[identity]*member) []readiness.Status {
	if len(waits) == 0 {
		return nil
	}
	own := sets.New[readiness.Status]()
	for _, m := range members {
		if m.judged {
			own.Insert(m.status)
		}
	}
	return slices.DeleteFunc(waits, func(wait readiness.Status) bool { return !wait.Ready() && own.Has(wait) })
}

// sooner takes zero for never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// statusOf is Failed for the errors that no retry can cure.
func statusOf(err error) readiness.Status {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	var lost *dataError
	switch {
	case errors.As(err, &notOwned):
		return readiness.Status{State: readiness.Failed, Reason: ReasonNotOwned, Message: err.Error()}
	case errors.As(err, &immutable):
		return readiness.Status{State: readiness.Failed, Reason: ReasonImmutable, Message: err.Error()}
	case len(causes(err)) > 0, isMalformed(err), errors.As(err, &lost), errors.Is(err, reconcile.TerminalError(nil)):
		return readiness.Status{State: readiness.Failed, Reason: ReasonReconcileError, Message: err.Error()}
	}
	return readiness.Waiting(ReasonReconcileError, err.Error())
}

func (s *Set) explained(ctx context.Context, m *member) readiness.Status {
	if m.explain == nil {
		return m.status
	}
	status, err := s.ensurer.explainer.Explain(ctx, s.ensurer.uncached(), m.explain, s.ensurer.explainWith...)
	if err != nil {
		// The status is still true, only less telling.
		log.FromContext(ctx).Error(err, "Cannot explain why an object is not ready")
	}
	return status
}
