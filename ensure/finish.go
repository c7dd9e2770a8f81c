package ensure

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
// if an object cannot be pruned yet. A set that was given
// no object is not ready.
func (s *Set) Finish(ctx context.Context, err error) (readiness.Status, reconcile.Result, error) {
	s.mu.Lock()
	members, errs := slices.Collect(maps.Values(s.members)), s.errors()
	s.mu.Unlock()

	var statuses []readiness.Status
	failure := joinNew(separateWaits(err, &statuses), append(errs, s.err))
	prunePending := false
	if failure == nil && len(s.prune) > 0 {
		waiting := len(statuses) > 0 || s.ownerTerminating() || slices.ContainsFunc(members, func(m *member) bool { return m.unfinished })
		if s.owner == nil && s.name == "" {
			failure = errNoOwnerOrName
		} else if !waiting {
			prunePending, failure = s.deleteUnwanted(ctx)
		}
	}
	if failure != nil {
		return statusOf(failure), reconcile.Result{}, failure
	}

	// The caller may have returned a member's own status as a wait. Drop that wait:
	// the explained status below says the same, with the cause.
	if len(statuses) > 0 {
		own := sets.New[readiness.Status]()
		for _, m := range members {
			if m.judged {
				own.Insert(m.status)
			}
		}
		statuses = slices.DeleteFunc(statuses, func(wait readiness.Status) bool { return !wait.Ready() && own.Has(wait) })
	}
	requeueAfter := s.ensurer.requeueAfter
	for _, m := range members {
		if !m.judged {
			continue
		}
		explained := s.explained(ctx, m)
		statuses = append(statuses, explained)
		// The object itself is ready, so it will not change, and wake the controller, when its pods have recovered.
		if requeueAfter == 0 && m.status.Ready() && !explained.Ready() && explained.Reason != readiness.ReasonNoEndpoints {
			requeueAfter = defaultRequeueAfter
		}
	}
	status := readiness.All(statuses...)
	if status.Ready() && !prunePending {
		return status, reconcile.Result{}, nil
	}
	return status, reconcile.Result{RequeueAfter: requeueAfter}, nil
}

// joinNew adds to err those of the set's own errors that the caller has not passed on in it.
func joinNew(err error, own []error) error {
	own = slices.DeleteFunc(own, func(e error) bool { return e == nil })
	if len(own) == 0 {
		return err
	}
	// errors.Is would walk all of err once for each of thousands of failed children.
	present := sets.New[error]()
	var collect func(error)
	collect = func(err error) {
		if err != nil && reflect.TypeOf(err).Kind() == reflect.Pointer { // as all of ours are; others may not be hashable
			present.Insert(err)
		}
		branches, _ := unwrapAll(err)
		for _, branch := range branches {
			collect(branch)
		}
	}
	collect(err)

	all := []error{err}
	for _, e := range own {
		if !present.Has(e) {
			all = append(all, e)
			collect(e)
		}
	}
	if len(all) == 1 {
		return err
	}
	return errors.Join(all...)
}

// unwrapAll returns what err wraps, and whether it is a list of errors.
func unwrapAll(err error) (branches []error, isList bool) {
	switch e := err.(type) { //nolint:errorlint // This is the walk of the tree.
	case utilerrors.Aggregate:
		return e.Errors(), true
	case interface{ Unwrap() []error }:
		return e.Unwrap(), true
	case interface{ Unwrap() error }:
		return []error{e.Unwrap()}, false
	}
	return nil, false
}

// separateWaits collects the statuses of the waits among err's leaves. It
// returns err without the branches that hold nothing else.
func separateWaits(err error, waits *[]readiness.Status) error {
	wait, isWait := err.(*readiness.NotReadyError) //nolint:errorlint // This is the walk of the tree.
	if isWait {
		if wait != nil && !wait.Status.Ready() {
			*waits = append(*waits, wait.Status)
		} else {
			*waits = append(*waits, readiness.Status{})
		}
		return nil
	}

	branches, joined := unwrapAll(err)
	before := len(*waits)
	var failures []error
	for _, branch := range branches {
		failure := separateWaits(branch, waits)
		if failure != nil {
			failures = append(failures, failure)
		}
	}
	switch {
	case len(*waits) == before:
		return err
	case len(failures) == 0:
		return nil
	case joined && err.Error() == errors.Join(branches...).Error():
		return errors.Join(failures...)
	}
	return err // it adds something of its own, which must not be lost
}

// statusOf is Failed for the errors that no retry can cure.
func statusOf(err error) readiness.Status {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	switch {
	case errors.As(err, &notOwned):
		return readiness.Status{State: readiness.Failed, Reason: ReasonNotOwned, Message: err.Error()}
	case errors.As(err, &immutable):
		return readiness.Status{State: readiness.Failed, Reason: ReasonImmutable, Message: err.Error()}
	case len(causes(err)) > 0, isMalformed(err), errors.Is(err, reconcile.TerminalError(nil)):
		return readiness.Status{State: readiness.Failed, Reason: ReasonReconcileError, Message: err.Error()}
	}
	return readiness.Waiting(ReasonReconcileError, err.Error())
}

func (s *Set) explained(ctx context.Context, m *member) readiness.Status {
	if m.explain == nil {
		return m.status
	}
	var reader client.Reader = s.ensurer.client
	if s.ensurer.apiReader != nil {
		reader = s.ensurer.apiReader
	}
	status, err := s.ensurer.explainer.Explain(ctx, reader, m.explain, s.ensurer.explainWith...)
	if err != nil {
		// The status is still true, only less telling.
		log.FromContext(ctx).Error(err, "Cannot explain why an object is not ready")
	}
	return status
}
