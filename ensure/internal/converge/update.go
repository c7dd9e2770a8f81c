package converge

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A write is one create or update of an attempt, with what the server has answered to its questions.
type write struct {
	*Attempt
	desired  Desired
	read     client.Object // the live object before any write of the attempt
	observed plan.Observed // its Live is the object that is decided on
	intent   *plan.Intent
	record   *plan.ApplyRecord
	// createRefusal is why the server has refused a dry run of a create.
	createRefusal error
}

func (a *Attempt) newWrite(desired Desired, live client.Object) *write {
	w := &write{Attempt: a, desired: desired, read: a.Live.Object, observed: a.learned}
	w.observed.Live = live
	return w
}

// Update makes the live object match, or returns an [*ImmutableError]. The call must be allowed to write it.
// During a pause it only says what would change.
func (a *Attempt) Update(ctx context.Context, desired Desired) (Outcome, error) {
	out := Outcome{Object: a.Live.Object}
	if !a.Set.IsPaused {
		out.Desired, out.Before = desired, a.Live.Object
	}
	last := a.lastMatch()
	if isSame, err := a.isAsLastTime(last, desired); isSame || err != nil {
		return out, err
	}

	w := a.newWrite(desired, a.Live.Object)
	if !a.Live.LacksManagedFields() { // which the record would hide
		w.record = last.record
	}
	if a.Set.IsPaused {
		return w.predict()
	}
	var err error
	if w.observed.Live, err = a.WithManagedFields(ctx); err != nil {
		return Outcome{}, err
	}
	decision, err := w.decide(ctx)
	if err != nil {
		return Outcome{}, err
	}
	decidedOn := a.Live.Pin()
	if err = w.carryOut(ctx, decision); err != nil && a.Live.Pin() == decidedOn {
		err = w.afterRefusal(ctx, decision, err)
	}
	out.Object = a.Live.Object
	return out, err
}

func (w *write) decideLocally() (decision plan.Decision, err error) {
	if w.intent, err = w.Call.intent(w.desired, w.observed); err != nil {
		return plan.Decision{}, err
	}
	return plan.Decide(w.intent, w.observed.Live, w.record)
}

// decide asks the server for whatever more the decision needs.
func (w *write) decide(ctx context.Context) (plan.Decision, error) {
	decision, err := w.decideLocally()
	if err != nil {
		return plan.Decision{}, err
	}
	decision = kubeio.AdaptToFake(decision, w.Live.Object)
	if err := w.confirm(decision); err != nil {
		return plan.Decision{}, err
	}
	switch {
	case decision.NeedsFresh:
		err = w.askForFresh(ctx)
	case decision.AtomicCheck != nil:
		err = w.askIfAtomic(ctx, decision.AtomicCheck)
	case decision.DefaultsCheck != nil:
		err = w.askIfDefaults(ctx, decision.DefaultsCheck)
	default:
		return decision, nil
	}
	if err != nil {
		return plan.Decision{}, err
	}
	return w.decide(ctx)
}

// carryOut leaves the object as it is, or writes it in one of the two ways.
func (w *write) carryOut(ctx context.Context, decision plan.Decision) error {
	if decision.Verdict == plan.UpToDate {
		return w.rememberUpToDate(decision)
	}
	log.FromContext(ctx).V(1).Info("Object is not as desired", "object", w.String(), "decision", decision.String())
	var isStored bool
	var err error
	switch decision.Verdict {
	case plan.Apply:
		isStored, err = w.apply(ctx, decision)
	case plan.Patch:
		isStored, err = w.patch(ctx, decision)
	default:
		return w.immutableError(decision, plan.Refusal{})
	}
	if err != nil || !isStored {
		return err
	}

	if err := w.recordDigest(ctx, decision); err != nil {
		return err
	}
	if w.learned.Survivors == nil && !kubeio.IsFake(w.Live.Object) {
		if w.learned.Survivors, err = decision.Survivors(w.Live.Object); err != nil || len(w.learned.Survivors) > 0 {
			w.rememberMatch(match{})
			return cmp.Or(err, kubeio.ErrReadWhole)
		}
	}
	return w.rememberApplied(w.Live.Object)
}

func (w *write) rememberUpToDate(decision plan.Decision) error {
	if w.Live.IsFresh() && decision.Record == nil {
		// The cache may be one that strips managedFields. Its next copy cannot be judged without a record.
		return w.rememberApplied(w.Live.Object)
	}
	w.rememberMatch(w.matchOf(w.desired, w.Live.Object, decision.Record))
	return nil
}

// apply is the write for a change in which all that we drop is ours alone.
func (w *write) apply(ctx context.Context, decision plan.Decision) (isStored bool, _ error) {
	reply, err := w.writer().Apply(ctx, decision.Apply, w.Live.Pin())
	if err != nil {
		return false, err
	}
	return w.recordChange(decision, reply)
}

// writer returns one whose replies recordDigest can use.
func (w *write) writer() kubeio.Writer {
	if w.intent.LeavesAnnotation {
		return w.Writer.Whole()
	}
	return w.Writer
}

// recordDigest puts the digest into our entry, where the annotation is left as it is. If that never happens, the object is applied once more.
func (w *write) recordDigest(ctx context.Context, decision plan.Decision) error {
	if !w.intent.LeavesAnnotation || kubeio.IsFake(w.Live.Object) {
		return nil
	}
	w.rememberMatch(match{})
	written, err := w.Live.Whole()
	if err != nil || decision.DigestPatch(written) == nil {
		return err
	}
	reply, err := w.Writer.Patch(ctx, decision.DigestPatch(written))
	if err == nil {
		w.Live = reply
	}
	return err
}

// recordChange records what the reply to a write differs in, and makes it Live. It has no object if a dry run got none.
func (w *write) recordChange(decision plan.Decision, reply kubeio.Live) (isStored bool, _ error) {
	before := w.Live.Object
	changes, err := decision.Changes(reply.Object)
	if err != nil {
		return false, err
	}
	if len(changes.Paths) > 0 {
		action := Updated
		if decision.Drifted && w.Child.Ownership(w.read) != owner.Adoptable {
			action = Repaired
		}
		w.Record(Write{Action: action, Changes: changes, IsAdopted: w.Child.IsAdoptedByWrite(w.read), Content: w.intent.UnorderedHash()})
	}
	if reply.Object == nil {
		return false, nil
	}
	w.Live = reply
	// A client from client.NewDryRunClient shows changes that the server has not stored.
	isOnlyShown := reply.Object.GetResourceVersion() == before.GetResourceVersion() &&
		(len(changes.Paths) > 0 || kubeio.HashContent(reply.Object) != kubeio.HashContent(before))
	return w.Writer.Stores() && !isOnlyShown, nil
}

// predict says what would change, without the server.
func (w *write) predict() (Outcome, error) {
	out := Outcome{Object: w.Live.Object}
	decision, err := w.decideLocally()
	switch {
	case err != nil:
		return out, err
	case decision.Verdict == plan.UpToDate:
		if err := w.confirm(decision); err != nil {
			return out, err
		}
		return out, w.rememberUpToDate(decision)
	case w.Live.MayBeStripped(): // nothing shows which of our fields are to go
		return out, kubeio.ErrReadAgain
	}
	out.Changes, err = decision.Changes(nil)
	if len(out.Changes.Paths) > 0 {
		out.Action, out.IsHeldBack = Skipped, true
	}
	return out, err
}

// PredictBesideDefaults returns the paths that an update of live would change, without sending it.
// It leaves out the defaults that the server would put back, if a dry run of a create shows them.
func (a *Attempt) PredictBesideDefaults(ctx context.Context, desired Desired, live client.Object) ([]string, error) {
	w := a.newWrite(desired, live)
	if err := w.askForFresh(ctx); err != nil {
		return nil, err
	}
	decision, err := w.decide(ctx)
	if err != nil || decision.Verdict == plan.UpToDate {
		return nil, err
	}
	return decision.ChangesBesideDefaults(), nil
}
