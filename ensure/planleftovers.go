package ensure

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A manager that has created an object owns the server's defaults too, so managedFields
// cannot tell what it chose. A second dry run can, in which every manager is taken over:
// the server puts the defaults back, and what changes only in that run is left over.

// withLeftovers completes the outcome of a dry run.
func (c *call) withLeftovers(ctx context.Context, out outcome) (outcome, error) {
	staysInPlace := out.action == Unchanged || out.action == Updated || out.action == Repaired
	if !staysInPlace || c.lastLive == nil || c.createOnly {
		return out, nil
	}
	entries := c.lastLive.GetManagedFields()
	if len(entries) > 0 && len(plan.OtherManagers(entries, c.set.ensurer.manager)) == 0 {
		return out, nil
	}

	trial := *c
	trial.callerContext = log.IntoContext(ctx, logr.Discard())
	trial.direct, trial.recreateIf, trial.growClaims = true, nil, false
	live, paths, err := trial.takeOverAll(ctx)
	c.sources = trial.sources
	if err != nil && live != nil {
		// A policy demands a label that only the old manager has set, say.
		out.leftoversUnconfirmed = true
		paths, err = trial.predictTakeOver(ctx, live)
	}
	if err != nil || live == nil {
		return out, err
	}

	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(out.changes.Paths, path) })
	if len(paths) == 0 {
		out.leftoversUnconfirmed = false
		return out, nil
	}
	groups, err := trial.intent.ByManager(live, paths)
	for _, group := range groups {
		out.leftovers = append(out.leftovers, Leftover(group))
	}
	return out, err
}

// takeOverAll returns the live object, or nil if that has gone, and the paths that would change.
func (c *call) takeOverAll(ctx context.Context) (live client.Object, _ []string, err error) {
	given := c.takeOver
	for range maxAttempts {
		c.forgetObserved()
		live, err = c.read(ctx)
		if err == nil && live != nil {
			live, err = c.withManagedFields(ctx, live)
		}
		if err != nil || live == nil {
			return nil, nil, err
		}
		c.takeOver = slices.Concat(given, plan.OtherManagers(live.GetManagedFields(), c.set.ensurer.manager))

		var out outcome
		out, err = c.update(ctx, live)
		c.wasOvertaken = overtaken(err)
		if !errors.Is(err, errReadAgain) && !c.wasOvertaken {
			return live, out.changes.Paths, err
		}
	}
	return live, nil, err
}

// predictTakeOver does without the server's reply to the update. A dry run of a create shows the defaults, if that passes.
func (c *call) predictTakeOver(ctx context.Context, live client.Object) ([]string, error) {
	if err := c.buildIntent(live); err != nil {
		return nil, err
	}
	if err := c.askForFresh(ctx, live); err != nil {
		return nil, err
	}
	decision, err := c.decide(ctx, live)
	if err != nil || decision.Verdict == plan.UpToDate {
		return nil, err
	}
	return decision.ChangesBesideDefaults(), nil
}
