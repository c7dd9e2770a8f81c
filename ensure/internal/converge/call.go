// Package converge makes one live object match a desired one: it reads, decides, asks the server
// what the decision needs, and writes. [Call.Run] is the library's only retry loop.
package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// maxAttempts bounds how often a call starts over, apart from the times that show an object to be busy.
const maxAttempts = 8

// busyAfter is how often only a new status must have overtaken a write, before
// writes are pinned to the object's content and no longer to its resourceVersion.
const busyAfter = 3

// A Set is what the calls of one reconcile share.
type Set struct {
	Cluster *kubeio.Cluster
	Memory  *Memory
	Owner   *owner.Owner
	Writer  kubeio.Writer
	// IsPaused makes calls judge their objects, and write nothing.
	IsPaused bool
	// Observer may be nil.
	Observer Observer
}

// An Observer is told how each call ends. A call that fails after a write is both Done and Failed.
type Observer interface {
	Done(context.Context, *Call, Outcome)
	Failed(*Call, error)
	// Left is told of an unwanted object that is not deleted, and why.
	Left(ctx context.Context, call *Call, obj client.Object, why string)
}

// A Call is one request of the caller's about one object, with what it learns from attempt to attempt.
type Call struct {
	kubeio.Target
	Set    *Set
	Child  owner.Child
	Reader kubeio.Reader
	Writer kubeio.Writer
	// IsPruning says that the caller has not named the object.
	IsPruning bool

	written Write
	learned plan.Observed // only what holds for any version of the object
}

// NewCall starts a call about one object. It fills in the child's Owner.
func (s *Set) NewCall(target kubeio.Target, child owner.Child) *Call {
	child.Owner = s.Owner
	c := &Call{Target: target, Set: s, Child: child, Reader: s.Cluster.Reader(target)}
	c.Writer = s.Writer.Of(&c.Reader)
	// A create fails if the object exists. Nothing would show that a filter on the cache has hidden it from a deletion or a pause.
	if child.IsToGo || s.IsPaused {
		c.Reader.ConfirmAbsence()
	}
	return c
}

// Run reads the object, and hands it to try. It starts over when that asks for a better read, or
// the object turns out not to be what was read. Any other error is left to the controller's back-off.
func (c *Call) Run(ctx context.Context, try func(context.Context, *Attempt) (Outcome, error)) (Outcome, error) {
	var last *Attempt
	var err error
	for attempts, overtakenByStatus := 0, 0; attempts < maxAttempts+min(overtakenByStatus, busyAfter); attempts++ {
		a := &Attempt{Call: c}
		wasOvertaken := kubeio.IsOvertaken(err)
		if errors.Is(err, ErrNextStep) {
			a.Live = last.Live
		} else if err = a.Read(ctx); err != nil {
			break
		}
		if wasOvertaken && kubeio.HasOnlyNewStatus(last.Live.Object, a.Live.Object) {
			overtakenByStatus++
			c.learned.IsBusy = overtakenByStatus >= busyAfter
		}

		var out Outcome
		out, err = try(ctx, a)
		if wait := asWait(err); wait != nil {
			out, err = wait.outcome, nil
		}
		if err == nil {
			if c.written.Action == Deleted && out.Before != nil { // the reply to our create was lost, or another process was quicker
				c.Record(Write{Action: Created})
			}
			return c.Finish(ctx, out), nil
		}
		last = a
		if !kubeio.CanRetry(err) {
			break
		}
		c.Reader.PassCache()
		if errors.Is(err, kubeio.ErrReadWhole) || overtakenByStatus+1 >= busyAfter {
			c.Reader.ReadWhole()
		}
	}

	if c.written.Action != "" {
		c.Finish(ctx, Outcome{Object: last.Live.Object})
	}
	err = c.describe(err)
	if c.Set.Observer != nil {
		c.Set.Observer.Failed(c, err)
	}
	return Outcome{}, err
}

// Look returns the live object, and an error if there is none or it is not the set's. It tells no Observer.
func (c *Call) Look(ctx context.Context) (client.Object, error) {
	live, err := c.Reader.Read(ctx)
	if err == nil && live.Object == nil {
		err = apierrors.NewNotFound(schema.GroupResource{Group: c.Group, Resource: c.Kind}, c.Name)
	}
	if err == nil {
		_, err = c.Child.Check(live)
	}
	if errors.Is(err, kubeio.ErrReadAgain) { // which a read past the cache does not lead to
		c.Reader.PassCache()
		return c.Look(ctx)
	}
	if err != nil {
		err = c.describe(err)
	}
	return live.Object, err
}

// ErrNextStep ends an attempt whose write has gone through. The next one starts from what that has left, without a read.
var ErrNextStep = fmt.Errorf("%w", kubeio.ErrReadAgain)

// Record adds a write that has happened, whatever becomes of the call.
func (c *Call) Record(write Write) {
	c.written = c.written.then(write)
	if write.Action == Created {
		c.Writer.NoteCreated()
	}
}

// HasWritten reports whether the call has recorded a write.
func (c *Call) HasWritten() bool { return c.written.Action != "" }

// Finish completes an outcome with the recorded writes, and tells the Observer.
func (c *Call) Finish(ctx context.Context, out Outcome) Outcome {
	if c.HasWritten() {
		out.Write = c.written
	}
	out.Action = cmp.Or(out.Action, Unchanged)
	if c.Set.Observer != nil {
		c.Set.Observer.Done(ctx, c, out)
	}
	return out
}

// describe makes an error name the object and the way out.
func (c *Call) describe(err error) error {
	var notOwned *owner.NotOwnedError
	var immutable *ImmutableError
	if errors.As(err, &notOwned) || errors.As(err, &immutable) {
		return err
	}
	return fmt.Errorf("%s: %w", c.Identity, kubeio.WithWayOut(err))
}

// LogMissingRight says, once for each right, that a check is done without it.
func (c *Call) LogMissingRight(ctx context.Context, verbs, resource, purpose string) {
	c.Set.Cluster.LogMissingRight(ctx, c.Identity, verbs, resource, purpose)
}
