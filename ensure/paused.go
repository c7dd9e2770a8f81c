package ensure

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/readiness"
)

// Paused makes the set write, delete and prune nothing while paused is true. Fill it as
// always: each call then judges the live object, as it is and not as it is desired.
//
// A call that has something to do returns [Skipped], with the paths that wait in
// [Result.Changes]. Those are worked out without the server, so they can include a value
// that a webhook would rewrite. An object that is yet to be created or deleted is not ready.
//
// [Set.Report] still writes the owner's status. A pause ends when the owner is being deleted.
func Paused(paused bool) SetOption { return func(s *setOptions) { s.paused = paused } }

// observe takes the place of all that may write in an attempt of Set.Object. live is nil if there is no object.
func (c *call) observe(ctx context.Context, live client.Object) (outcome, error) {
	if c.once != nil && c.isDone(live) {
		return outcome{action: Unchanged, object: live, status: completeStatus()}, nil
	}
	if live == nil {
		return c.holdBack(nil, "is not created"), nil
	}
	waitFor, err := c.reasonToWait(ctx, live)
	if err != nil {
		return outcome{}, err
	}
	if waitFor != "" {
		return c.skip(live, readiness.ReasonTerminating, waitFor), nil
	}
	// A Job that has succeeded for another key must not pass for this key's.
	if c.once != nil && live.GetAnnotations()[onceAnnotation] != c.once.key {
		return c.holdBack(live, "is not run for its new key"), nil
	}
	if err := c.complete(ctx, live); err != nil {
		return outcome{}, err
	}

	out := outcome{action: Unchanged, object: live, waits: c.volumeWaits()}
	if c.growClaims && len(out.waits) == 0 && !c.growsAhead {
		c.rememberClaimsChecked(live)
	}
	out.changes, err = c.predictChanges(live)
	if len(out.changes.Paths) > 0 {
		out.action, out.isHeldBack = Skipped, true
	}
	return out, err
}

func (c *call) predictChanges(live client.Object) (plan.Changes, error) {
	if c.mayLackData(live) || c.mayHaveLostManagedFields(live) {
		return plan.Changes{}, errReadAgain
	}
	if c.isKnownNoOp(live) {
		return plan.Changes{}, nil
	}
	if err := c.buildIntent(live); err != nil {
		return plan.Changes{}, err
	}
	decision, err := plan.Decide(c.intent, live, c.recordFor(live))
	isUpToDate := decision.Verdict == plan.UpToDate
	switch {
	case err != nil:
		return plan.Changes{}, err
	case isUpToDate && c.mustConfirm(decision, live):
		return plan.Changes{}, errReadAgain
	case isUpToDate:
		_, err = c.leaveUnchanged(decision, live)
		return plan.Changes{}, err
	case c.mayBeStripped(live): // nothing shows which of our fields are to go
		return plan.Changes{}, errReadAgain
	}
	return decision.Changes(nil)
}

// holdBack is the outcome for an object that cannot be ready until the pause ends.
func (c *call) holdBack(live client.Object, what string) outcome {
	out := c.skip(live, readiness.ReasonPaused, what+" during the pause")
	out.isHeldBack = true
	return out
}
