package remove

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// A Deletion is what a caller or an option asks for.
type Deletion struct {
	Why Why
	// Propagation is in the background if it is empty.
	Propagation metav1.DeletionPropagation
	// Changes are reported along with it.
	Changes plan.Changes

	wanted *wanted // of a deletion that nobody has named
}

// Propagation returns the policy for the option Foreground.
func Propagation(isForeground bool) metav1.DeletionPropagation {
	if isForeground {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// A Permit is a deletion that has passed the gate.
type Permit struct {
	deletion Deletion
	claims   ownedClaims
}

// Ask gathers the evidence on the live object. It returns a wait or an error, unless the gate opens.
func Ask(ctx context.Context, a *converge.Attempt, d Deletion) (*Permit, error) {
	live, err := a.Live.Fresh()
	if err != nil {
		return nil, err
	}
	d.Propagation = cmp.Or(d.Propagation, metav1.DeletePropagationBackground)
	e := evidence{why: d.Why, isOurs: a.Child.IsOurs(live.Object()), loss: loss{checked: true}}
	if e.loss.data, err = d.KnownData(a.GroupKind, a.Live.Content()); err != nil {
		return nil, err
	}
	var claims ownedClaims
	if e.loss.data == "" {
		if claims, err = d.findClaims(ctx, a); err != nil {
			return nil, err
		}
		e.loss.data = claims.data()
	}
	// Beside a deleted owner the finalizer stands in for the garbage collector, and a pod there may go only after the owner.
	standsIn := d.Why == outlivesOwner && !a.Set.Owner.CannotOwn(a.Namespace)
	if d.wanted != nil && e.loss.data == "" && !standsIn {
		if e.loss.usedBy, err = d.wanted.findUser(ctx, a); err != nil {
			return nil, err
		}
	}
	if err := pass(ctx, a, e); err != nil {
		return nil, err
	}

	// Whatever leads up to a deletion must not be done for one that a policy will refuse.
	if (claims.mustBeSpared || d.Why == MustBeReplaced) && a.Writer.Stores() {
		err = a.Writer.TryDelete(ctx, d.Propagation)
	}
	return &Permit{d, claims}, err
}

// pass reads the owner last, to leave it the least time to change, and asks the gate.
func pass(ctx context.Context, a *converge.Attempt, e evidence) (err error) {
	if e.owner, err = a.Set.Owner.Check(ctx); err != nil {
		return fmt.Errorf("not deleted: %w", err)
	}
	waitFor, err := gate(e)
	if waitFor != "" {
		return a.Wait(readiness.ReasonPending, waitFor)
	}
	return err
}

// KnownData names the data that an object shows by itself, and that the deletion may not take. It returns "" for none.
func (d Deletion) KnownData(kind schema.GroupKind, obj client.Object) (string, error) {
	if d.wanted != nil && marks.PolicyOf(obj) == marks.Retain {
		return "what is to be retained", nil
	}
	rule := kinds.Of(kind).Data
	if rule == nil || d.keepsDependents() || d.mayTakeData(obj) {
		return "", nil
	}
	if kubeio.HasAnnotation(obj, marks.DeletionAnnotation) {
		obj = UndoRetain(obj)
	}
	content, err := tree.Of(obj, nil)
	if err != nil {
		return "", err
	}
	return rule(content), nil
}

// mayTakeData reports whether someone has named the object as one that may go, whatever it holds.
func (d Deletion) mayTakeData(obj client.Object) bool {
	policy := marks.PolicyOf(obj)
	return d.Why == isAbsent || d.wanted != nil && policy.IsDisposable()
}

func (d Deletion) keepsDependents() bool { return d.Propagation == metav1.DeletePropagationOrphan }

// Prepare makes sure that the deletion can take no claim along that is to stay. For that it may
// set a StatefulSet to Retain or scale it to zero, and it returns a wait until the controller has followed.
func (p *Permit) Prepare(ctx context.Context, a *converge.Attempt) error {
	switch {
	case p.deletion.keepsDependents():
		return retainClaims(ctx, a)
	case p.claims.mustBeSpared:
		p.deletion.Propagation = metav1.DeletePropagationOrphan
		return scaleDown(ctx, a, p.claims)
	case p.deletion.Why != isAbsent && !p.claims.areToGo:
		if err := retainClaims(ctx, a); err != nil {
			return err
		}
	}
	// A process that has given the pods a reference to the owner may have ended before it removed that.
	return statefulset.RemoveOwnerFromPods(ctx, a)
}

// Lingers reports whether the live object is known to stay for a while after its deletion.
func (p *Permit) Lingers(a *converge.Attempt) bool {
	return p.deletion.Propagation != metav1.DeletePropagationBackground || len(a.Live.Object.GetFinalizers()) > 0
}

// Delete deletes the very version of the live object. It returns a wait unless that has gone, and leaves the attempt with what remains.
func (p *Permit) Delete(ctx context.Context, a *converge.Attempt) error {
	live, err := a.Live.Fresh()
	if err != nil {
		return err
	}
	deleted, isGone := converge.Write{Action: converge.Deleted, Changes: p.deletion.Changes}, !p.Lingers(a)
	if a.Writer.Stores() {
		// If the process dies before the reply, this line is all that tells of the deletion.
		log.FromContext(ctx).Info("Deleting an object", "object", a.String(), "reason", string(p.deletion.Why))
		deleteErr := a.Writer.Delete(ctx, live, p.deletion.Propagation)
		if HadNoEffect(deleteErr) {
			return deleteErr
		}
		// After a time-out, only this read shows whether the object was deleted.
		readErr := a.Read(ctx)
		remains := a.Live.Object
		isGone = remains == nil
		if deleteErr != nil && !isGone && remains.GetUID() == live.Object().GetUID() && remains.GetDeletionTimestamp() == nil {
			return deleteErr
		}
		err = cmp.Or(deleteErr, readErr)
	}
	a.Record(deleted)
	a.Forget()
	switch {
	case err != nil || isGone:
		return err
	case p.deletion.Why == MustBeReplaced || p.deletion.Why == RunIsOver:
		return a.Wait(readiness.ReasonTerminating, converge.WillBeCreatedAgain)
	}
	return a.Wait(readiness.ReasonTerminating, isBeingDeleted)
}

const isBeingDeleted = "is being deleted"

// HadNoEffect reports whether an error of Delete shows that the object is as it was.
func HadNoEffect(err error) bool { return kubeio.IsRefusal(err) || kubeio.IsOvertaken(err) }

// ForGood deletes the live object so that nothing of it is handed on. The outcome is Ready, as it has gone.
func ForGood(ctx context.Context, a *converge.Attempt, slot saved.Slot, d Deletion) (converge.Outcome, error) {
	out := converge.Outcome{Object: a.Live.Object, Status: converge.Ready("")}
	permit, err := Ask(ctx, a, d)
	if err == nil {
		err = permit.Prepare(ctx, a)
	}
	if err == nil {
		err = slot.Discard(ctx, a.Live.Object)
	}
	if err == nil {
		err = permit.Delete(ctx, a)
	}
	return out, err
}
