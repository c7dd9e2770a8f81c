package replace

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Recreate replaces the live object with the desired one, if the caller allows that and it is shown to work.
func (a *Attempt) Recreate(ctx context.Context, desired converge.Desired, cause *converge.ImmutableError) (converge.Outcome, error) {
	r, err := a.NewReplacement(cause, false)
	if err == nil {
		err = r.CheckAllowed()
	}
	if err == nil {
		err = r.Check(ctx)
	}
	if err != nil {
		return converge.Outcome{}, err
	}
	return r.CarryOut(ctx, desired, nil)
}

// A Replacement is the deletion of the live object and the create of another, while it is being checked.
type Replacement struct {
	attempt  *Attempt
	cause    *converge.ImmutableError
	plan     plan.Replacement
	deletion remove.Deletion

	isVerbatim bool
	verbatim   *unstructured.Unstructured // to create in place of the desired object
}

// NewReplacement returns an error if the deletion is known to lose data. isVerbatim says that the
// new object is to be a copy of the live one, which keeps the pods whatever the options say.
func (a *Attempt) NewReplacement(cause *converge.ImmutableError, isVerbatim bool) (*Replacement, error) {
	r := &Replacement{attempt: a, cause: cause, plan: cause.Decision.Replacement(), isVerbatim: isVerbatim}
	r.deletion = remove.Deletion{
		Why:         remove.MustBeReplaced,
		Propagation: remove.Propagation(a.IsForeground),
		Changes:     plan.Changes{Paths: cause.Fields, Restarts: r.plan.HasPods && !isVerbatim},
	}
	if isVerbatim || r.plan.KeepsPods && !a.IsForeground {
		r.deletion.Propagation = metav1.DeletePropagationOrphan
	}
	if a.MustKeepPods && !r.keepsPods() {
		return nil, cause.Refuse("it is not replaced, as that would take all its pods down at once; undo the change", "")
	}
	data, err := r.deletion.KnownData(a.GroupKind, a.Live.Content())
	if data != "" {
		return nil, r.refuseToLose(data)
	}
	return r, err
}

func (r *Replacement) refuseToLose(data string) error {
	return r.cause.Refuse("it is not replaced, as that would delete "+data+"; undo the change, or give the new object another name", "")
}

func (r *Replacement) keepsPods() bool {
	return r.deletion.Propagation == metav1.DeletePropagationOrphan
}

// CheckAllowed returns an error unless the caller has given Recreate, or RecreateIf accepts.
func (r *Replacement) CheckAllowed() error {
	a := r.attempt
	if a.Allow == nil {
		return r.cause
	}
	fresh, err := a.Live.Fresh()
	if err != nil || a.Allow(kubeio.Copy(fresh.Object()), r.cause.Fields) {
		return err
	}
	return r.cause.Refuse("", "ensure.RecreateIf declined to replace the object")
}

// Check makes sure that the create will work, and will be any different.
func (r *Replacement) Check(ctx context.Context) error {
	if _, err := r.attempt.Live.Fresh(); err != nil {
		return err
	}
	if err := r.tryCreate(ctx); err != nil {
		return fmt.Errorf("not recreated, as the new object could not be shown to work: %w", err)
	}
	if r.keepsPods() && !r.isVerbatim {
		r.deletion.Changes.Restarts = r.rollsPods(ctx)
	}
	return nil
}

func (r *Replacement) tryCreate(ctx context.Context) error {
	a := r.attempt
	if r.plan.Unsafe != "" {
		return errors.New(r.plan.Unsafe)
	}
	if r.cause.Doubt != nil {
		return r.cause.Doubt
	}
	// An apply refuses more than a create does, such as repeated list keys, which it
	// answers with 500. That it is also refused over the immutable fields is expected.
	_, err := a.Writer.Try().Apply(ctx, r.plan.Content, kubeio.Pin{UID: a.Live.Object.GetUID()})
	if err != nil && !kubeio.IsRefusal(err) && !a.Writer.IsDueToDryRun(err) {
		return err
	}
	return a.TryCreateUnderItsName(ctx, r.plan.Probe)
}

// TryCreateUnderItsName has the server check an object that is to take the live one's place.
// The name is the last thing that it checks, after validation and admission.
func (a *Attempt) TryCreateUnderItsName(ctx context.Context, content *tree.Node) error {
	if _, err := a.Writer.TryCreate(ctx, content, a.Name); !a.Writer.IsDueToDryRun(err) {
		return client.IgnoreAlreadyExists(err)
	}
	return nil
}

// rollsPods reports whether the new pod template will differ from the live
// one, as it does if others had added to that. If it cannot tell, it says yes.
func (r *Replacement) rollsPods(ctx context.Context) bool {
	created, err := r.attempt.Writer.TryCreate(ctx, r.plan.Content, r.attempt.FreeName())
	if err != nil {
		return true
	}
	changes, err := r.cause.Decision.Changes(created)
	return err != nil || changes.Restarts
}

// CarryOut saves and deletes the live object. If that is gone at once, the next attempt creates the
// new one. first may be nil. It is called when nothing but the server stands in the way any more.
func (r *Replacement) CarryOut(ctx context.Context, desired converge.Desired, first func(context.Context) error) (converge.Outcome, error) {
	a := r.attempt
	toSave, earlier, err := r.planCopy(ctx)
	if err != nil {
		return converge.Outcome{}, err
	}
	permit, err := remove.Ask(ctx, a.Attempt, r.deletion)
	var lost *remove.DataError
	if errors.As(err, &lost) {
		err = r.refuseToLose(lost.Data)
	}
	if err == nil && first != nil {
		err = first(ctx)
	}
	if err == nil {
		err = permit.Prepare(ctx, a.Attempt)
	}
	if err != nil {
		return converge.Outcome{}, err
	}

	if !a.Writer.Stores() {
		if err := permit.Delete(ctx, a.Attempt); err != nil {
			return converge.Outcome{}, err
		}
		a.Record(converge.Write{Action: converge.Created})
		return converge.Outcome{Object: kubeio.Copy(desired.Object)}, nil
	}
	b := &begun{replacement: r, permit: permit, copy: toSave}
	if err := r.begin(ctx, b, earlier); err != nil {
		return converge.Outcome{}, err
	}
	return converge.Outcome{}, a.delete(ctx, b)
}

// planCopy returns the copy to save, or nil if none is needed. earlier is one that exists already.
func (r *Replacement) planCopy(ctx context.Context) (toSave, earlier *saved.Copy, err error) {
	a := r.attempt
	if !r.plan.Inherits && !r.keepsPods() && !a.HasGeneratedKeys && !a.MakesCopies || kubeio.IsFake(a.Live.Object) {
		return nil, nil, nil
	}
	toSave = &saved.Copy{Object: remove.UndoRetain(a.Live.Object)}
	if r.verbatim != nil {
		toSave = &saved.Copy{Object: r.verbatim, IsVerbatim: true}
	}
	if earlier, err = a.Slot.Try(ctx, toSave); err != nil {
		return nil, nil, fmt.Errorf("not replaced, as it must first be saved: %w", err)
	}
	return toSave, earlier, nil
}

// begun is a replacement of which only the deletion itself is left, or the create.
type begun struct {
	replacement *Replacement
	permit      *remove.Permit
	copy        *saved.Copy   // nil if the object is not saved
	version     client.Object // that was to be deleted
	isDeleted   bool
}

// mayGoOn reports whether the live object is the one that was to be deleted, with a new status that RecreateIf accepts too.
func (b *begun) mayGoOn(a *Attempt) bool {
	r, live := b.replacement, a.Live.Object
	return kubeio.HasOnlyNewStatus(b.version, live) && (r.isVerbatim || a.Allow(kubeio.Copy(live), r.cause.Fields))
}

// begin marks the live object, and saves it. A marked one that lingers tells a later process whose deletion that is.
func (r *Replacement) begin(ctx context.Context, b *begun, earlier *saved.Copy) error {
	a := r.attempt
	isShared := a.isHalfway && earlier != nil && earlier.IsLike(b.copy)
	if a.isHalfway && !isShared && (earlier != nil || b.copy == nil) {
		return cmp.Or(a.GiveUp(ctx), kubeio.ErrReadAgain)
	}
	a.isHalfway = false
	if err := r.mark(ctx, b); err != nil || b.copy == nil {
		return err
	}
	b.copy.IsMarked = kubeio.HasAnnotation(a.Live.Object, marks.HandoverAnnotation)
	if r.keepsPods() && a.Child.WantsReference() && b.copy.IsMarked {
		if err := statefulset.AddOwnerToPods(ctx, a.Attempt); err != nil {
			return err
		}
	}
	if isShared {
		b.copy = earlier
		return nil
	}
	// The mark was pinned to the old object, so an earlier copy is no other process's current one.
	if err := a.Slot.Delete(ctx, earlier); err != nil {
		return err
	}
	return a.Slot.Save(ctx, b.copy)
}

func (r *Replacement) mark(ctx context.Context, b *begun) error {
	a, annotations := r.attempt, map[string]string{}
	if (b.permit.Lingers(a.Attempt) || a.Is(kubeio.Pod)) && !kubeio.HasAnnotation(a.Live.Object, marks.DeletionAnnotation) {
		annotations[marks.DeletionAnnotation] = ""
	}
	if b.copy != nil {
		annotations[marks.HandoverAnnotation] = string(a.Live.Object.GetUID())
	}
	if len(annotations) == 0 {
		return nil
	}
	// A policy may forbid updates and allow the deletion.
	if err := a.Merge(ctx, converge.Annotations(annotations)); err != nil && (!kubeio.IsRefusal(err) || r.verbatim != nil) {
		return err
	}
	return nil
}

// delete always ends the attempt: with an error, with a wait, or with the create as the next step.
func (a *Attempt) delete(ctx context.Context, b *begun) error {
	b.version = a.Live.Object
	a.Slot.Remember(remove.UndoRetain(b.version))
	err := b.permit.Delete(ctx, a.Attempt)
	if remove.HadNoEffect(err) {
		a.forgetObject()
		if b.copy != nil && !b.copy.IsMarked { // nothing would lead a later call to it
			return cmp.Or(a.Slot.Delete(ctx, b.copy), err)
		}
	}
	a.begun, b.isDeleted = b, err == nil
	return cmp.Or(err, converge.ErrNextStep)
}
