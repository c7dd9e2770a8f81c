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
	d := deletion{live: live, why: mustBeReplaced, keepsPods: replacement.KeepsPods && !c.foreground}
	data, err := c.knownData(d)
	switch {
	case err != nil:
		return outcome{}, err
	case data != "":
		return outcome{}, immutable.withData(data)
	case c.recreateIf == nil:
		return outcome{}, immutable
	case !c.direct:
		return outcome{}, errReadAgain
	case !c.recreateIf(live.DeepCopyObject().(client.Object), immutable.Fields):
		immutable.wayOut = "ensure.RecreateIf declined to replace the object"
		return outcome{}, immutable
	}

	if err := c.checkReplacement(ctx, decision, replacement, live); err != nil {
		return outcome{}, fmt.Errorf("not recreated, as the new object could not be shown to work: %w", err)
	}
	changes := plan.Changes{Paths: immutable.Fields, Restarts: replacement.HasPods}
	if d.keepsPods {
		changes.Restarts = c.keptPodsRoll(ctx, decision, replacement)
	}
	d.changes = changes

	out, err := c.delete(ctx, d)
	var lost *dataError
	switch {
	case errors.As(err, &lost):
		return outcome{}, immutable.withData(lost.data)
	case err != nil || !out.isGone():
		return out, err
	case c.set.dryRun:
		return outcome{action: Recreated, changes: changes}, nil
	}
	out, err = c.create(ctx)
	out.action, out.changes = Recreated, changes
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
