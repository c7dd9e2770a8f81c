package ensure

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/readiness"
)

// ensure is one attempt of Set.Object. docs/design.md describes the steps.
func (c *call) ensure(ctx context.Context) (outcome, error) {
	c.forgetObserved()
	c.handover, c.volumes, c.growsAhead = nil, nil, false
	live, err := c.read(ctx)
	if err != nil {
		return outcome{}, err
	}
	if !c.scopeKnown {
		// Its kind may have been installed since it was last looked up.
		c.set.ensurer.unserved.forget(c.gvk)
		if err := c.identify(); err != nil {
			return outcome{}, err
		}
	}
	if c.set.paused {
		return c.observe(ctx, live)
	}
	if c.once != nil && c.isDone(live) {
		return c.finishRun(ctx, live)
	}
	waitFor, err := c.reasonToWait(ctx, live)
	if err == nil && waitFor == "" {
		waitFor, err = c.requireFinalizer(ctx, live)
	}
	if err != nil {
		return outcome{}, err
	}
	if waitFor != "" {
		return c.skip(live, readiness.ReasonTerminating, waitFor), nil
	}
	if live == nil {
		err = c.findHandover(ctx)
	} else {
		live, err = c.resumeHandover(ctx, live)
	}
	if err != nil {
		return outcome{}, err
	}
	if err := c.complete(ctx, live); err != nil {
		return outcome{}, err
	}

	var out outcome
	switch {
	case c.once != nil:
		out, err = c.runOnce(ctx, live)
	case live == nil:
		out, err = c.create(ctx)
	default:
		out, err = c.update(ctx, live)
	}
	if err != nil {
		return outcome{}, err
	}
	if c.set.dryRun {
		out.searchWith = c.copyForLeftovers(out)
	}
	return c.followUp(ctx, live, out)
}

// forgetObserved drops what an earlier attempt was told, which may be about another version of the object.
func (c *call) forgetObserved() {
	c.observed, c.noFreshBecause = plan.Observed{Survivors: c.observed.Survivors, RefusedRepeats: c.observed.RefusedRepeats, UnservedVersions: c.observed.UnservedVersions}, nil
}

// update is for a live object that the call may write.
func (c *call) update(ctx context.Context, live client.Object) (outcome, error) {
	if c.wasOvertaken && c.lastLive != nil && hasOnlyNewStatus(c.lastLive, live) {
		c.overtakenByStatus++
	}
	c.lastLive = live
	if err := c.finishReplacement(ctx, live); err != nil {
		return outcome{}, err
	}
	if c.mayLackData(live) || c.mayHaveLostManagedFields(live) {
		return outcome{}, errReadAgain
	}
	if c.isKnownNoOp(live) {
		return outcome{action: Unchanged, object: live}, nil
	}

	live, err := c.withManagedFields(ctx, live)
	if err != nil {
		return outcome{}, err
	}
	decision, err := c.decide(ctx, live)
	if err != nil {
		return outcome{}, err
	}
	return c.carryOut(ctx, decision, live)
}

// decide asks the server for whatever more the decision needs.
func (c *call) decide(ctx context.Context, live client.Object) (plan.Decision, error) {
	if err := c.buildIntent(live); err != nil {
		return plan.Decision{}, err
	}
	decision, err := plan.Decide(c.intent, live, c.recordFor(live))
	if err != nil {
		return plan.Decision{}, err
	}
	if c.mustConfirm(decision, live) {
		return plan.Decision{}, errReadAgain
	}
	decision = adaptToFakeClient(decision, live)
	switch {
	case decision.NeedsFresh:
		err = c.askForFresh(ctx, live)
	case decision.AtomicCheck != nil:
		err = c.askWhetherAtomic(ctx, decision.AtomicCheck, live)
	case decision.DefaultsCheck != nil:
		err = c.askForDefaults(ctx, decision.DefaultsCheck, live)
	default:
		return decision, nil
	}
	if err != nil {
		return plan.Decision{}, err
	}
	return c.decide(ctx, live)
}

func (c *call) carryOut(ctx context.Context, decision plan.Decision, live client.Object) (outcome, error) {
	if decision.Verdict == plan.UpToDate {
		return c.leaveUnchanged(decision, live)
	}
	log.FromContext(c.callerContext).V(1).Info("Object is not as desired", "object", c.String(), "decision", decision.String())
	if decision.Verdict == plan.Immutable {
		return c.recreate(ctx, decision, live, c.immutableError(decision, plan.Refusal{}))
	}
	reply, err := c.write(ctx, decision, live)
	if err != nil {
		return c.afterRefusal(ctx, decision, live, err)
	}
	reply, err = c.finishWrite(decision, reply)
	if err != nil {
		return outcome{}, err
	}
	return c.updated(decision, live, reply)
}

// buildIntent takes the live object, the one that is being replaced, or nil.
func (c *call) buildIntent(live client.Object) error {
	_, isPartial := c.desired.(*metav1.PartialObjectMetadata)
	if isPartial {
		return errors.New("PartialObjectMetadata cannot describe a desired object; use its own type, or an unstructured one")
	}
	c.observed.Live, c.observed.IsBusy = live, c.isBusy()
	request, err := c.request()
	if err != nil {
		return err
	}
	c.intent, err = plan.NewIntent(request)
	return err
}

func (c *call) request() (plan.Request, error) {
	owner, err := c.ownerReference()
	return plan.Request{
		Desired:       c.desired,
		GVK:           c.gvk,
		ClusterScoped: c.namespace == "",
		Manager:       c.set.ensurer.manager,
		Set:           c.set.label,
		Owner:         owner,
		Disown:        c.disowned(),
		Ignore:        c.ignore,
		CreateOnly:    c.createOnly,
		TakeOver:      c.takeOver,
		Immutable:     c.immutable,
		Observed:      c.observed,
	}, err
}

func (c *call) leaveUnchanged(decision plan.Decision, live client.Object) (outcome, error) {
	unchanged := outcome{action: Unchanged, object: live}
	if c.direct && decision.Record == nil {
		// The cache may be one that strips managedFields. Its next copy cannot be judged without a record.
		return unchanged, c.rememberApplied(live)
	}
	c.rememberUpToDate(live, decision.Record)
	return unchanged, nil
}

// rememberApplied records that live is what an apply of the intent leads to.
func (c *call) rememberApplied(live client.Object) error {
	record, err := plan.NewApplyRecord(c.intent, live)
	if err != nil {
		return err
	}
	c.rememberUpToDate(live, record)
	c.rememberAllButManagedFields(live)
	return nil
}

// create sends one request, which cannot overwrite: an apply with a wrong
// resourceVersion creates a missing object, and conflicts with an existing one.
func (c *call) create(ctx context.Context) (outcome, error) {
	if c.handover != nil && c.handover.Copy && !c.set.dryRun {
		if err := c.createCopy(ctx); err != nil {
			return outcome{}, err
		}
	}
	replaced := c.replacedObject()
	if err := c.buildIntent(replaced); err != nil {
		return outcome{}, err
	}
	if c.intent.HasUncheckedNulls() {
		if err := c.askForFresh(ctx, nil); err != nil {
			return outcome{}, err
		}
		return c.create(ctx)
	}
	content, err := c.intent.Create(replaced)
	if err != nil {
		return outcome{}, err
	}
	pin := c.blank()
	pin.SetResourceVersion(strconv.FormatInt(1<<61+rand.Int64N(1<<61), 10))

	created, err := c.patch(ctx, types.ApplyPatchType, c.withHandoverMark(content), pin, c.set.dryRun)
	switch {
	case c.awaitsDryRunCreate(err):
		return outcome{action: Created, object: copyOf(c.desired)}, nil
	case c.learnFromRepeats(err):
		return c.create(ctx)
	case err != nil:
		return outcome{}, err
	case created == nil:
		return outcome{action: Created, object: copyOf(c.desired)}, nil
	}
	c.forgetReplacedObject()
	c.set.ensurer.unserved.forget(c.gvk)
	if c.handover != nil {
		c.unreported = &outcome{action: Created, object: created}
		created, err = c.endHandover(ctx, created)
		if err != nil {
			return outcome{}, err
		}
	}
	return outcome{action: Created, object: created}, c.rememberApplied(created)
}

// updated is the outcome of a write. reply is nil if a dry run got none.
func (c *call) updated(decision plan.Decision, live, reply client.Object) (outcome, error) {
	changes, err := decision.Changes(reply)
	if err != nil {
		return outcome{}, err
	}
	out := outcome{action: c.actionOf(decision, live), object: live, changes: changes, adopted: c.adopts()}
	if len(changes.Paths) == 0 {
		out.action, out.adopted = Unchanged, false
	}
	if reply == nil {
		return out, nil
	}
	out.object = reply
	// A client from client.NewDryRunClient shows changes that the server has not stored.
	if out.action != Unchanged && reply.GetResourceVersion() == live.GetResourceVersion() {
		return out, nil
	}
	return out, c.rememberApplied(reply)
}

func (c *call) actionOf(write plan.Decision, live client.Object) Action {
	if write.Drifted && c.ownership(live) != adoptable {
		return Repaired
	}
	return Updated
}
