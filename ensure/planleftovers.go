package ensure

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// A manager that has created an object owns the server's defaults too, so managedFields
// cannot tell what it chose. A second dry run can, in which every manager is taken over:
// the server puts the defaults back, and what changes only in that run is left over.

// copyForLeftovers returns the call as Set.Plan needs it later, or nil if nothing can be left over.
func (c *call) copyForLeftovers(out outcome) *call {
	staysInPlace := out.action == Unchanged || out.action == Updated || out.action == Repaired
	if !staysInPlace || c.lastLive == nil || c.createOnly {
		return nil
	}
	entries := c.lastLive.GetManagedFields()
	if len(entries) > 0 && len(plan.OtherManagers(entries, c.set.ensurer.manager)) == 0 {
		return nil
	}
	// By then the caller may have changed the desired object, or the live one. The search
	// reads that again, and needs only its UID and version to tell whether it has changed since.
	later := *c
	later.desired = copyOf(c.desired)
	later.given, later.sources = later.desired, nil
	later.lastLive = c.blank()
	later.lastLive.SetUID(c.lastLive.GetUID())
	later.lastLive.SetResourceVersion(c.lastLive.GetResourceVersion())
	return &later
}

// withLeftovers cannot fail the entry, as the real call sends none of these requests.
func (p plannedCall) withLeftovers(ctx context.Context) (entry PlanEntry, areKnown bool) {
	entry = p.entry
	entry.Changes = slices.Clone(entry.Changes)
	if p.call == nil {
		return entry, true
	}
	c := *p.call // Plan may be called again, also at the same time
	leftovers, isRefused, err := c.findLeftovers(kube.WithoutSecretLogging(ctx, c.GroupKind), entry.Changes)
	switch {
	case err != nil:
		entry.Note = "what is left over is not known: " + c.withoutServersWords(c.wrap(err)).Error()
	case isRefused && len(leftovers) > 0:
		entry.Note = "the server refuses to remove all that is left over, so the list may have defaults, or fields that must stay"
	}
	entry.Leftovers = leftovers
	return entry, err == nil
}

// nobody is a field manager that has written nothing.
const nobody = "workloadkit-nobody"

// findLeftovers takes the paths that the call changes anyway.
func (c *call) findLeftovers(ctx context.Context, changed []string) (_ []Leftover, isRefused bool, _ error) {
	all, err := c.tryTakeOver(ctx, changed)
	switch {
	case err != nil:
		return nil, false, err
	case all.live == nil || all.live.GetUID() != c.lastLive.GetUID():
		return nil, false, errors.New("it has been deleted or replaced since the call")
	case len(all.paths) == 0:
		return nil, false, nil
	}
	// Someone has edited a desired field since the call, say. That would be repaired with or without a take-over.
	if all.live.GetResourceVersion() != c.lastLive.GetResourceVersion() {
		plain, err := c.tryTakeOver(ctx, changed, nobody)
		if err != nil {
			return nil, false, err
		}
		changed = slices.Concat(changed, plain.paths)
		all.paths = slices.DeleteFunc(all.paths, func(path string) bool { return slices.Contains(plain.paths, path) })
	}
	// Taking over one manager removes only its part of a struct that goes whole when all are taken over.
	managers := plan.OtherManagers(all.live.GetManagedFields(), c.set.ensurer.manager)
	alone, onlyTogether := map[string][]string{}, all.paths
	isRefused = all.isRefused
	if len(managers) > 1 {
		for _, manager := range managers {
			one, err := c.tryTakeOver(ctx, changed, manager)
			if err != nil {
				return nil, false, err
			}
			alone[manager], onlyTogether = one.paths, plan.Unrelated(onlyTogether, one.paths)
			isRefused = isRefused || one.isRefused
		}
	}

	var leftovers []Leftover
	for _, manager := range managers {
		groups, err := all.intent.ByManager(all.live, slices.Sorted(slices.Values(slices.Concat(alone[manager], onlyTogether))))
		if err != nil {
			return nil, false, err
		}
		for _, group := range groups {
			if group.Manager == manager {
				leftovers = append(leftovers, Leftover(group))
			}
		}
	}
	return leftovers, isRefused, nil
}

// A takeOverTrial is what a dry run of a take-over has shown. It has no paths if the object has gone.
type takeOverTrial struct {
	live      client.Object
	intent    *plan.Intent
	paths     []string
	isRefused bool // so the paths are a prediction
}

// tryTakeOver takes over all managers if it is given none. It leaves out the paths that are changed anyway.
func (c *call) tryTakeOver(ctx context.Context, changed []string, managers ...string) (takeOverTrial, error) {
	trial := *c
	trial.callerContext = log.IntoContext(ctx, logr.Discard())
	trial.direct, trial.recreateIf, trial.growClaims = true, nil, false
	trial.lastLive = nil // it is not whole; see copyForLeftovers
	live, paths, err := trial.updateTakingOver(ctx, managers)
	c.sources = trial.sources
	// A policy demands a label that only the old manager has set, say.
	isRefused := err != nil && live != nil
	if isRefused {
		paths, err = trial.predictTakeOver(ctx, live)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(changed, path) })
	return takeOverTrial{live, trial.intent, paths, isRefused}, err
}

// updateTakingOver returns the live object, or nil if that has gone, and the paths that would change.
func (c *call) updateTakingOver(ctx context.Context, managers []string) (live client.Object, _ []string, err error) {
	given := c.takeOver
	for range maxAttempts {
		c.forgetObserved()
		live, err = c.read(ctx)
		if err == nil && live != nil {
			live, err = c.withManagedFields(ctx, live)
		}
		if overtaken(err) {
			continue
		}
		if err != nil || live == nil {
			return nil, nil, err
		}
		c.takeOver = slices.Concat(given, managers)
		if len(managers) == 0 {
			c.takeOver = slices.Concat(given, plan.OtherManagers(live.GetManagedFields(), c.set.ensurer.manager))
		}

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
