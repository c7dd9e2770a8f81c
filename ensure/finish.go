package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/internal/wayout"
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
// later call for the same object has succeeded, or it was then passed to [Set.Keep].
//
// A [*readiness.NotReadyError] is a wait: it gives a status that is not ready,
// and no error. Any other error, however it is wrapped or joined with waits, is
// returned with a zero Result. While the status is not ready, the Result asks
// for a requeue; see [WithRequeueAfter].
//
// The status is for the owner's user. Advice on this library is in the error, or goes to the log.
//
// It prunes only if there was neither an error nor a wait, and the set is ready; see [Prune].
// A set that was given no object prunes nothing and is not ready, unless it has [AllowEmpty].
//
// [Set.Report] also writes the status to the owner.
func (s *Set) Finish(ctx context.Context, err error) (readiness.Status, reconcile.Result, error) {
	end := s.finish(ctx, err)
	return end.status, reconcile.Result{RequeueAfter: end.delay()}, end.err
}

// An ending is what a reconcile has come to.
type ending struct {
	status       readiness.Status
	requeueAfter time.Duration
	err          error

	// isStuck says that all which is not ready has failed, so only a change can help.
	isStuck bool
	// lookAgain is how soon a kind that is not installed is looked up again, or a Job can be pruned, or zero.
	lookAgain time.Duration
	// waited is how long the set has had this status.
	waited time.Duration
	// isEmpty says that the set was given nothing but to keep, and that no error, wait or option explains that.
	isEmpty bool
	// isReleased says that the finalizer has come off, so the owner may be gone.
	isReleased bool
}

// delay returns how soon the set is to be reconciled again, or zero.
func (end ending) delay() time.Duration {
	return sooner(members.BackOff(end.requeueAfter, end.waited, end.isStuck), end.lookAgain)
}

func failedWith(err error) ending { return ending{status: statusOf(err), err: err} }

var errNoOwnerOrName = wayout.ForAuthor(errors.New("cannot prune a set with neither an owner nor a name"), "give it one with ensure.Named before it creates objects")

// finish returns an ending whose status is for the owner's user. It logs what that leaves out, once.
func (s *Set) finish(ctx context.Context, err error) ending {
	end, isNew := s.conclude(ctx, err), true
	whole := end.status
	end.status = forUser(whole, end.err)
	switch waits := &s.ensurer.waits; {
	case s.dryRun || s.err != nil:
	case end.status.Ready() && end.requeueAfter == 0, end.isReleased:
		waits.End(s.calls.Owner)
	default:
		end.waited, isNew = waits.Note(s.calls.Owner, end.status)
	}
	switch {
	case !isNew || end.err != nil: // which the controller logs whole
	case end.isEmpty:
		log.FromContext(ctx).Info("The set was given no object, so nothing is pruned; use ensure.AllowEmpty if that is meant, or ensure.Paused for a pause")
	case strings.Contains(whole.Message, wayout.OtherChecks):
		log.FromContext(ctx).Info("The set is not ready", "reason", whole.Reason, "message", whole.Message)
	}
	return end
}

// conclude judges the set, and prunes or finalizes it.
func (s *Set) conclude(ctx context.Context, err error) (end ending) {
	if stop := s.stoppedBy.Load(); err == nil && stop != nil {
		err = *stop
	}
	given, errs := link.Ledger(s).Snapshot()
	waits, failure := members.SplitWaits(err, append(errs, s.err)...)
	o := s.calls.Owner
	defer o.UpdateCallersCopy()
	defer func() { s.planEnd(end.err) }()

	if o.IsTerminating() && s.pruner.HasFinalizer(o.Object) {
		return s.finalize(ctx, given, failure)
	}
	if err := errors.Join(s.pruner.RequireOrphanEntry(ctx), s.pruner.MarkKept(ctx, given)); err != nil {
		failure = errors.Join(failure, err)
	}
	if failure == nil && len(s.prune) > 0 && o.Object == nil && s.name == "" {
		failure = errNoOwnerOrName
	}
	if failure != nil {
		return failedWith(failure)
	}

	isWaiting := len(waits) > 0 || s.calls.IsPaused || o.IsTerminating() || given.AnyUnfinished()
	if isWaiting {
		s.planWait(waits)
	}
	end = s.judge(ctx, given, waits)
	end.isEmpty = !isWaiting && !s.allowEmpty && !given.AnyJudged() // Keep may come before an early return
	if !isWaiting && !end.isEmpty && len(s.prune) > 0 {
		// What a dry run would create is never ready. It shows what goes when that is.
		rest, err := s.pruneAll(ctx, given, end.status.Ready() || s.dryRun)
		if err != nil {
			return failedWith(err)
		}
		if len(rest.Waiting) > 0 {
			end.status.Message += "; not pruned until all is ready: " + wayout.List(slices.Sorted(slices.Values(rest.Waiting)))
		}
		if rest.IsPending {
			end.requeueAfter, end.isStuck = max(end.requeueAfter, s.ensurer.requeueAfter), false
		}
		end.lookAgain = sooner(end.lookAgain, rest.Expiry)
	}
	return end
}

// pruneAll prunes, and takes the finalizer off for a set that is meant to be empty.
func (s *Set) pruneAll(ctx context.Context, given members.Members, isReady bool) (remove.Rest, error) {
	rest, err := s.pruner.Prune(ctx, given, isReady)
	if err == nil && isReady {
		err = s.pruner.UnmarkKept(ctx, given)
	}
	if err != nil || rest.IsPending || !s.allowEmpty || len(given) > 0 {
		return rest, err
	}
	if rest.IsPending, err = s.pruner.RetireFinalizer(ctx); err != nil {
		return rest, s.finalizerError(err)
	}
	return rest, nil
}

func (s *Set) finalizerError(err error) error {
	return fmt.Errorf("cannot remove the finalizer %s: %w", s.pruner.Finalizer, err)
}

var terminating = readiness.Waiting(readiness.ReasonTerminating, "it is being deleted")

// finalize takes the place of pruning and judging. The caller's failure does not stop
// it, or an owner could never be deleted whose spec is invalid or whose inputs have gone.
func (s *Set) finalize(ctx context.Context, given members.Members, failure error) ending {
	if failure != nil {
		log.FromContext(ctx).Error(failure, "Cleaning up after a deleted owner, although its reconcile has failed")
	}
	waits, err := s.pruner.Finalize(ctx, given)
	switch {
	case apierrors.IsConflict(err):
		waits = append(waits, terminating)
	case err != nil:
		end := failedWith(s.finalizerError(err))
		end.status.Reason = readiness.ReasonTerminating
		return end
	case len(waits) == 0:
		return ending{status: terminating, isReleased: !s.dryRun}
	}
	// Even a caller who relies on watches may have none for these children.
	return ending{status: readiness.All(waits...), requeueAfter: sooner(s.ensurer.requeueAfter, defaultRequeueAfter)}
}

// judge returns the ending of a reconcile without an error.
func (s *Set) judge(ctx context.Context, given members.Members, waits []readiness.Status) ending {
	e := s.ensurer
	judged := e.judge.All(ctx, e.cluster.Uncached(), given, waits)
	var end ending
	isPaused := func(status readiness.Status) bool { return status.Reason == readiness.ReasonPaused }
	if len(judged.HeldBack) > 0 && !slices.ContainsFunc(judged.Statuses, isPaused) { // what runs may be healthy, but it is not what this generation asks for
		judged.Statuses = append(judged.Statuses, readiness.Waiting(readiness.ReasonPaused, "changes wait for the pause to end: "+wayout.List(judged.HeldBack)))
	}
	if !judged.LookAgain.IsZero() {
		end.lookAgain = max(time.Until(judged.LookAgain), time.Second)
	}
	switch {
	case len(judged.Statuses) > 0:
		end.status = readiness.All(judged.Statuses...)
	case s.calls.Owner.IsTerminating():
		end.status = terminating
	case s.calls.IsPaused:
		end.status = readiness.Waiting(readiness.ReasonPaused, "it is paused")
	case s.allowEmpty:
		end.status = *converge.Ready("there is nothing to wait for")
	default:
		end.status = readiness.All()
	}
	if end.status.Ready() {
		return end
	}
	end.requeueAfter = e.requeueAfter
	if judged.IsRecovering && end.requeueAfter == 0 {
		end.requeueAfter = defaultRequeueAfter
	}
	isProgressing := slices.ContainsFunc(judged.Statuses, func(status readiness.Status) bool { return status.State == readiness.Progressing })
	end.isStuck = end.status.State == readiness.Failed && !isProgressing && !judged.IsRecovering
	return end
}

// sooner takes zero for never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
