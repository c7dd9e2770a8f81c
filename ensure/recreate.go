package ensure

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// recreate replaces an object whose immutable fields must change, if the caller allows it.
func (c *call) recreate(ctx context.Context, decision plan.Decision, live client.Object, immutable *ImmutableError) (outcome, error) {
	replacement := decision.Replacement()
	resize, err := c.findResize(live, replacement, immutable)
	if err != nil {
		return outcome{}, err
	}
	grows := c.growClaims && resize.sizes != nil
	onlyGrows := grows && resize.isOnlyChange
	d := deletion{live: live, why: mustBeReplaced, keepsPods: replacement.KeepsPods && !c.foreground}
	d.keepsPods = d.keepsPods || onlyGrows
	data, err := c.knownData(d)
	switch {
	case err != nil:
		return outcome{}, err
	case data != "":
		return outcome{}, immutable.withData(data)
	case grows && resize.shrink != "":
		return outcome{}, immutable.withWayOut(resize.shrink + ", and a volume cannot shrink; ask for the larger size again")
	case !onlyGrows && c.recreateIf == nil:
		return outcome{}, immutable.withWayOut(resize.advice())
	case !c.direct:
		return outcome{}, errReadAgain
	case !onlyGrows && !c.allowsRecreate(live, immutable):
		return outcome{}, immutable.withWayOut("ensure.RecreateIf declined to replace the object")
	}

	if err := c.checkReplacement(ctx, decision, replacement, live); err != nil {
		return outcome{}, fmt.Errorf("not recreated, as the new object could not be shown to work: %w", err)
	}
	d.changes = plan.Changes{Paths: immutable.Fields, Restarts: replacement.HasPods && !onlyGrows}
	if d.keepsPods && !onlyGrows {
		d.changes.Restarts = c.keptPodsRoll(ctx, decision, replacement)
	}
	if grows {
		if err := c.planGrowth(ctx, &d, resize, immutable); err != nil {
			return outcome{}, err
		}
	}
	atStake := c.atStake(replacement, grows)
	if replacement.Inherits || atStake != "" {
		if err := c.planHandover(ctx, &d, atStake); err != nil {
			return outcome{}, err
		}
	}
	return c.replace(ctx, d, immutable)
}

func (c *call) mayReplace() bool {
	growsStatefulSet := c.growClaims && c.GroupKind == statefulSetKind
	return c.recreateIf != nil || growsStatefulSet
}

func (c *call) allowsRecreate(live client.Object, immutable *ImmutableError) bool {
	return c.recreateIf != nil && c.recreateIf(live.DeepCopyObject().(client.Object), immutable.Fields)
}

// atStake says why the old object must be saved before it is deleted, or returns "".
func (c *call) atStake(replacement plan.Replacement, grows bool) string {
	switch {
	case grows:
		return "ensure.GrowClaims must first save the old object"
	case c.fillsKeys():
		return "its generated values must first be saved"
	}
	return replacement.AtStake
}

// replace deletes the old object and, if that is gone at once, creates the new one.
func (c *call) replace(ctx context.Context, d deletion, immutable *ImmutableError) (outcome, error) {
	out, err := c.delete(ctx, d)
	var lost *dataError
	switch {
	case errors.As(err, &lost):
		return outcome{}, immutable.withData(lost.data)
	case err != nil || !out.isGone():
		return out, err
	case c.set.dryRun:
		return outcome{action: Recreated, object: copyOf(c.desired), changes: d.changes}, nil
	}
	if c.growClaims { // what is known of the claims was for the old sizes
		if err := c.complete(ctx, nil); err != nil {
			return outcome{}, err
		}
	}
	deleted := c.unreported
	out, err = c.create(ctx)
	// The new object may exist although the attempt does not end well. One report tells of both steps.
	switch {
	case c.halfWritten.action == Created:
		c.halfWritten, c.unreported = outcome{action: Recreated, changes: d.changes}, nil
	case c.unreported != deleted:
		c.unreported.action, c.unreported.changes = Recreated, d.changes
	}
	out.action, out.changes = Recreated, d.changes
	return out, err
}

// checkReplacement makes sure that the create will work, and will be any different, before the old object is deleted.
func (c *call) checkReplacement(ctx context.Context, decision plan.Decision, replacement plan.Replacement, live client.Object) error {
	if replacement.Unsafe != "" {
		return errors.New(replacement.Unsafe)
	}
	if !decision.Explained && c.noFreshBecause != nil {
		return c.noFreshBecause
	}
	// An apply refuses more than a create does, such as repeated list keys, which it
	// answers with 500. That it is also refused over the immutable fields is expected.
	_, err := c.patch(ctx, types.ApplyPatchType, replacement.Content, live, true)
	if err != nil && !isRefusal(err) && !c.awaitsDryRunCreate(err) {
		return err
	}
	// The name is the last thing that the server checks, after validation and admission.
	_, err = c.dryRunCreate(ctx, replacement.Probe, c.name)
	if c.awaitsDryRunCreate(err) {
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}

// keptPodsRoll reports whether the replacement's pod template will differ from
// the live one, as it does if others had added to that. If it cannot tell, it says yes.
func (c *call) keptPodsRoll(ctx context.Context, decision plan.Decision, replacement plan.Replacement) bool {
	created, err := c.dryRunCreate(ctx, replacement.Content, c.previewName())
	if err != nil {
		return true
	}
	changes, err := decision.Changes(created)
	return err != nil || changes.Restarts
}
