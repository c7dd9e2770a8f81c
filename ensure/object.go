package ensure

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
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
	live, err := c.read(ctx)
	if err != nil {
		return outcome{}, err
	}
	waitFor, err := c.reasonToWait(ctx, live)
	if err != nil {
		return outcome{}, err
	}
	if waitFor != "" {
		return c.skip(live, readiness.ReasonTerminating, waitFor), nil
	}
	if live != nil && c.isKnownNoOp(live) {
		return outcome{action: Unchanged, object: live}, nil
	}

	if err := c.buildIntent(); err != nil {
		return outcome{}, err
	}
	if live == nil {
		return c.create(ctx)
	}
	c.sources = append(c.sources, live)
	decision, err := plan.Decide(c.intent, live, c.noOp.recordFor(live))
	if err != nil {
		return outcome{}, err
	}
	if decision.Verdict == plan.UpToDate {
		return c.leaveUnchanged(decision, live)
	}
	if c.mayBeStripped(live) {
		return outcome{}, errReadAgain
	}

	decision = adaptToFakeClient(decision, live)
	log.FromContext(ctx).V(1).Info("Object is not as desired", "object", c.String(), "decision", decision.String())
	if decision.Verdict == plan.Immutable {
		return c.recreate(ctx, decision, live, decision.ImmutableFields)
	}
	return c.update(ctx, decision, live)
}

func (c *call) buildIntent() error {
	_, isPartial := c.desired.(*metav1.PartialObjectMetadata)
	if isPartial {
		return errors.New("PartialObjectMetadata cannot describe a desired object; use its own type, or an unstructured one")
	}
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
		Desired:    c.desired,
		GVK:        c.gvk,
		Manager:    c.set.ensurer.manager,
		Set:        c.set.label,
		Owner:      owner,
		Disown:     c.disowned(),
		Ignore:     c.ignore,
		CreateOnly: c.createOnly,
		TakeOver:   c.takeOver,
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
	return nil
}

// create sends one request, which cannot overwrite: an apply with a wrong
// resourceVersion creates a missing object, and conflicts with an existing one.
func (c *call) create(ctx context.Context) (outcome, error) {
	replaced := c.replacedObject()
	if replaced != nil {
		c.sources = append(c.sources, replaced)
	}
	content, err := c.intent.Create(replaced)
	if err != nil {
		return outcome{}, err
	}
	pin := c.blank()
	pin.SetResourceVersion(strconv.FormatInt(1<<61+rand.Int64N(1<<61), 10))

	created, err := c.patch(ctx, types.ApplyPatchType, content, pin, c.set.dryRun)
	switch {
	case c.awaitsDryRunCreate(err):
		return outcome{action: Created}, nil
	case err != nil:
		return outcome{}, err
	case created == nil:
		return outcome{action: Created}, nil
	}
	return outcome{action: Created, object: created}, c.rememberApplied(created)
}

func (c *call) update(ctx context.Context, decision plan.Decision, live client.Object) (outcome, error) {
	reply, err := c.write(ctx, decision, live)
	immutable := decision.Refused(causes(err))
	if len(immutable) > 0 {
		return c.recreate(ctx, decision, live, immutable)
	}
	if err != nil {
		return outcome{}, err
	}

	changes, err := decision.Changes(reply)
	if err != nil {
		return outcome{}, err
	}
	changes.Managers = slices.Compact(slices.Sorted(slices.Values(append(changes.Managers, c.displaced...))))
	out := outcome{action: Updated, object: live, changes: changes}
	switch {
	case len(changes.Paths) == 0:
		out.action = Unchanged
	case decision.Drifted && c.ownership(live) != adoptable:
		out.action = Repaired
	}
	if reply == nil {
		return out, nil
	}
	out.object = reply
	return out, c.rememberApplied(reply)
}
