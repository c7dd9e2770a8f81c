package converge

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// An Action is the ensure.Action of the same name.
type Action string

const (
	Unchanged Action = "Unchanged"
	Created   Action = "Created"
	Updated   Action = "Updated"
	Repaired  Action = "Repaired"
	Recreated Action = "Recreated"
	Deleted   Action = "Deleted"
	Skipped   Action = "Skipped"
)

// A Write is what one or more requests have done to an object. The zero value is nothing.
type Write struct {
	Action    Action
	Changes   plan.Changes
	IsAdopted bool
	// Content is a hash of what was desired, whatever the order of its lists. It is zero for a deletion.
	Content tree.Hash
}

// then returns what two writes come to.
func (w Write) then(next Write) Write {
	switch {
	case w.Action == "":
		return next
	case next.Action == Deleted:
	case (w.Action == Created || w.Action == Recreated) && len(w.Changes.Paths) == 0: // unlike a copy, it has no earlier state to differ from
		return w
	case w.Action == Deleted:
		next.Action = Recreated
	case w.Action == Created, w.Action == Recreated, next.Action == Repaired: // of what we had left half done
		next.Action = w.Action
	}
	next.IsAdopted = next.IsAdopted || w.IsAdopted
	next.Changes = plan.Changes{
		Paths:    sets.List(sets.New(w.Changes.Paths...).Insert(next.Changes.Paths...)),
		Managers: sets.List(sets.New(w.Changes.Managers...).Insert(next.Changes.Managers...)),
		Restarts: w.Changes.Restarts || next.Changes.Restarts,
	}
	return next
}

// An Outcome is how a call has ended. An attempt leaves its Write empty, unless it is Skipped.
type Outcome struct {
	Write
	// Object is nil if there is none.
	Object client.Object
	// Recounted is judged in place of Object, if it is set. It is a copy whose status has been corrected from its pods.
	Recounted client.Object
	// Status is set if it does not come from judging the object.
	Status *readiness.Status
	// Waits count beside the object's own status.
	Waits []readiness.Status
	// IsHeldBack says that a change waits for a pause to end.
	IsHeldBack bool

	// IsDeferred says that the pod template was left as it is, although Desired does not ignore it.
	IsDeferred bool
	// Desired and Before are the two sides of an update, or of the finding that none is needed.
	Desired Desired
	Before  client.Object
}

// A wait ends an attempt as an error does, but is an outcome of the call.
type wait struct{ outcome Outcome }

func (w *wait) Error() string { return w.outcome.Status.Message }

func asWait(err error) *wait {
	if err == nil {
		return nil
	}
	var w *wait
	errors.As(err, &w)
	return w
}

// IsWait reports whether err is from [Attempt.Wait].
func IsWait(err error) bool { return asWait(err) != nil }

// Ready returns the status of a call that has nothing left to wait for.
func Ready(message string) *readiness.Status {
	return &readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady, Message: message}
}
