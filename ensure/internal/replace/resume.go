package replace

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// NoteDeletion remembers a terminating object of ours if an earlier process has deleted it to replace it.
func (a *Attempt) NoteDeletion() error {
	live := a.Live.Object
	if live == nil || live.GetDeletionTimestamp() == nil || !a.mayReplace() || !a.Child.IsOurs(live) {
		return nil
	}
	if known := a.recall(); known != nil && known.GetUID() == live.GetUID() {
		return nil
	}
	if !kubeio.HasAnnotation(live, marks.DeletionAnnotation) {
		a.forgetObject()
		return nil
	}
	fresh, err := a.Live.Fresh() // a cache's transform may have removed what is to be handed on
	if err == nil {
		a.Slot.Remember(remove.UndoRetain(fresh.Object()))
	}
	return err
}

// Resume takes up a replacement that an earlier attempt, call or process has begun. The call must be allowed to write.
func (a *Attempt) Resume(ctx context.Context) (err error) {
	begun, live := a.begun, a.Live.Object
	a.begun = nil
	switch {
	case live == nil && begun != nil && begun.isDeleted:
		a.found = begun.copy
		return nil
	case live == nil:
		a.found, err = a.findCopy(ctx)
		return err
	case begun != nil && begun.mayGoOn(a):
		// A controller may answer our annotation with a new status, as that of a
		// Deployment does. Setting the annotation again would lose the same race.
		return a.delete(ctx, begun)
	}
	a.forgetObject()
	mark, isMarked := live.GetAnnotations()[marks.HandoverAnnotation]
	switch {
	case !a.Writer.Stores():
	case isMarked && mark == string(live.GetUID()) && a.mayReplace():
		a.isHalfway = true
	case isMarked:
		return a.resumeMarked(ctx)
	case begun != nil && begun.version.GetUID() != live.GetUID():
		// Another process has finished the replacement before we saved our copy.
		return a.Slot.Delete(ctx, begun.copy)
	}
	return nil
}

// GiveUp ends a replacement that Resume has found halfway, if the attempt has had no use for it.
func (a *Attempt) GiveUp(ctx context.Context) error {
	if !a.isHalfway || a.Live.Object == nil || !kubeio.HasAnnotation(a.Live.Object, marks.HandoverAnnotation) {
		return nil
	}
	return a.resumeMarked(ctx)
}

// findCopy returns the copy that a create is to use, or nil.
func (a *Attempt) findCopy(ctx context.Context) (*saved.Copy, error) {
	// The release that finishes a replacement may be an earlier one, without the option that
	// began it. Where claims or generated values depend on the old object, it looks all the same.
	if a.Namespace == "" || !a.mayReplace() && !a.HasGeneratedKeys && !a.hasClaimTemplates() {
		return nil, nil
	}
	if _, err := a.Live.Fresh(); err != nil && a.HasGeneratedKeys { // which would start over for that anyway
		return nil, err
	}
	found, err := a.Slot.Read(ctx)
	// An API server that has just started can refuse any request. Only where
	// the right is optional is a refusal taken to show that nothing was saved.
	needsRight := a.mayReplace() && (a.HasGeneratedKeys || a.hasClaimTemplates()) || a.MakesCopies
	if errors.Is(err, kubeio.ErrOnlyCached) || kubeio.CannotRead(err) && !needsRight {
		return nil, nil
	}
	if err != nil || found == nil {
		return nil, err
	}
	// An object without an owner reference would have passed to a later owner of the same name.
	isEarlierOwners := found.GoesWithOwner() && found.Owner != a.Set.Owner.UID()
	// This process may since have replaced a later object, which had nothing to hand on.
	remembered := a.recall()
	if found.Object == nil && remembered == nil {
		return nil, found.CheckIntact()
	}
	if found.Object == nil || isEarlierOwners || remembered != nil && remembered.GetUID() != found.Object.GetUID() {
		return nil, nil
	}
	return found, nil
}

func (a *Attempt) hasClaimTemplates() bool {
	if !a.Is(kubeio.StatefulSet) {
		return false
	}
	set, err := statefulset.Of(a.Child.Given)
	return err == nil && len(set.Spec.VolumeClaimTemplates) > 0
}

// resumeMarked deletes the copy of a live object that has the annotation, and then that.
func (a *Attempt) resumeMarked(ctx context.Context) error {
	fresh, err := a.Live.Fresh()
	if err != nil {
		return err
	}
	a.found, err = a.Slot.Read(ctx)
	// A rollback can bring the annotation back long after, from a ReplicaSet. That must not take a right.
	mayDoWithout := kubeio.CannotRead(err) && fresh.Object().GetAnnotations()[marks.HandoverAnnotation] == ""
	if err != nil && !mayDoWithout {
		return err
	}
	if a.found != nil && a.found.Object != nil && a.found.Object.GetUID() == fresh.Object().GetUID() {
		// It was never deleted, but that request may be under way. A new version makes it fail.
		if err := a.Merge(ctx, converge.Annotations(map[string]string{marks.HandoverAnnotation: ""})); err != nil {
			return err
		}
	}
	return a.settle(ctx)
}

// settle deletes the copy, and takes the annotation off the live object.
func (a *Attempt) settle(ctx context.Context) error {
	if err := a.restoreManagedFields(ctx); err != nil {
		return err
	}
	if err := statefulset.RemoveOwnerFromPods(ctx, a.Attempt); err != nil {
		return err
	}
	if err := a.Slot.Delete(ctx, a.found); err != nil || !kubeio.HasAnnotation(a.Live.Object, marks.HandoverAnnotation) {
		return err
	}
	return a.patchMarked(ctx, plan.Operation{Op: "remove", Path: annotationPointer, Value: json.RawMessage("null")})
}

var annotationPointer = "/metadata/annotations/" + strings.ReplaceAll(marks.HandoverAnnotation, "/", "~1")

// patchMarked is pinned to the live object and to its annotation. Its version would not
// do, as the status of a new object changes many times in its first second.
func (a *Attempt) patchMarked(ctx context.Context, operation plan.Operation) error {
	live := a.Live.Object
	reply, err := a.Writer.Patch(ctx, []plan.Operation{
		{Op: "test", Path: "/metadata/uid", Value: tree.AppendQuoted(nil, string(live.GetUID()))},
		{Op: "test", Path: annotationPointer, Value: tree.AppendQuoted(nil, live.GetAnnotations()[marks.HandoverAnnotation])},
		operation,
	})
	if err != nil {
		return err
	}
	// Nobody has checked the ownership or the deletion of any other version.
	if reply.Object.GetDeletionTimestamp() != nil || a.Child.Ownership(reply.Object) != a.Child.Ownership(live) {
		return kubeio.ErrReadAgain
	}
	a.Live = reply
	return nil
}
