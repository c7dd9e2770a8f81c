// Package leftover finds the fields of other managers that a take-over would remove.
//
// A manager that has created an object owns the server's defaults too, so managedFields
// cannot tell what it chose. A dry run can, in which every manager is taken over:
// the server puts the defaults back, and what changes only in that run is left over.
package leftover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A Search is all that is needed to look for one object's leftovers, some time after its call. It does not change.
type Search struct {
	set        *converge.Set
	target     kubeio.Target
	child      owner.Child
	desired    converge.Desired
	seen       kubeio.Pin
	changed    []string // the paths that the call changes anyway
	isDeferred bool
}

// NewSearch takes how a call has ended. It returns nil if nothing can be left over.
func NewSearch(call *converge.Call, out converge.Outcome) *Search {
	if out.Before == nil || out.Desired.CreateOnly || out.Action == converge.Created || out.Action == converge.Recreated {
		return nil
	}
	entries := out.Before.GetManagedFields()
	if !out.IsDeferred && len(entries) > 0 && len(plan.OtherManagers(entries, call.Set.Cluster.Manager)) == 0 {
		return nil
	}
	unobserved := *call.Set
	unobserved.Observer = nil
	if unobserved.Writer.Stores() {
		unobserved.Writer = unobserved.Writer.DryRun()
	}
	s := &Search{set: &unobserved, target: call.Target, child: call.Child, desired: out.Desired, changed: slices.Clone(out.Changes.Paths), isDeferred: out.IsDeferred}
	s.seen = kubeio.Pin{UID: out.Before.GetUID(), Version: out.Before.GetResourceVersion()}
	s.desired.Object = kubeio.Copy(out.Desired.Object) // the caller may change theirs
	s.child.Given = s.desired.Object
	return s
}

// nobody is a field manager that has written nothing.
const nobody = "workloadkit-nobody"

// Deferred returns the paths that the next rollout would change, if the pod template is left as it is until then.
func (s *Search) Deferred(ctx context.Context) ([]string, error) {
	if !s.isDeferred {
		return nil, nil
	}
	plain, err := s.try(log.IntoContext(ctx, logr.Discard()), s.changed, nobody)
	return slices.DeleteFunc(plain.paths, func(path string) bool { return !strings.HasPrefix(path, "spec.template") }), err
}

// Find returns the leftovers by manager. isRefused says that the server refuses to remove them all, so that they are a prediction.
func (s *Search) Find(ctx context.Context) (leftovers []plan.ManagerFields, isRefused bool, _ error) {
	ctx = log.IntoContext(ctx, logr.Discard())
	all, err := s.try(ctx, s.changed)
	if err != nil || len(all.paths) == 0 {
		return nil, false, err
	}
	// Someone has edited a desired field since the call, say. That would be repaired with or without a take-over.
	changed := s.changed
	if all.live.GetResourceVersion() != s.seen.Version || s.isDeferred {
		plain, err := s.try(ctx, changed, nobody)
		if err != nil {
			return nil, false, err
		}
		changed, all.paths = slices.Concat(changed, plain.paths), without(all.paths, plain.paths)
	}

	// Taking over one manager removes only its part of a struct that goes whole when all are taken over.
	managers := plan.OtherManagers(all.live.GetManagedFields(), s.set.Cluster.Manager)
	alone, onlyTogether := map[string][]string{}, all.paths
	isRefused = all.isRefused
	for _, manager := range managers {
		if len(managers) == 1 {
			break
		}
		one, err := s.try(ctx, changed, manager)
		if err != nil {
			return nil, false, err
		}
		alone[manager], onlyTogether = one.paths, plan.Unrelated(onlyTogether, one.paths)
		isRefused = isRefused || one.isRefused
	}

	for _, manager := range managers {
		groups, err := all.intent.ByManager(all.live, slices.Sorted(slices.Values(slices.Concat(alone[manager], onlyTogether))))
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", s.target.Identity, err)
		}
		leftovers = append(leftovers, slices.DeleteFunc(groups, func(group plan.ManagerFields) bool { return group.Manager != manager })...)
	}
	for i := range leftovers {
		leftovers[i].Restarts = leftovers[i].Restarts && !s.isDeferred
	}
	return leftovers, isRefused, nil
}

// A trial is what a dry run of a take-over has shown.
type trial struct {
	live      client.Object
	intent    *plan.Intent
	paths     []string
	isRefused bool
}

// try takes over some managers or, if it is given none, all. It leaves out the paths that are changed anyway.
func (s *Search) try(ctx context.Context, changed []string, managers ...string) (t trial, _ error) {
	call := s.set.NewCall(s.target, s.child)
	call.Reader.ReadWhole()
	out, err := call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (out converge.Outcome, err error) {
		if a.Live.Object == nil || a.Live.Object.GetUID() != s.seen.UID {
			return out, errors.New("it has been deleted or replaced since the call")
		}
		if t.live, err = a.WithManagedFields(ctx); err != nil {
			return out, err
		}
		desired := s.desired
		desired.TakeOver = slices.Concat(desired.TakeOver, managers)
		if len(managers) == 0 {
			desired.TakeOver = append(desired.TakeOver, plan.OtherManagers(t.live.GetManagedFields(), s.set.Cluster.Manager)...)
		}
		if t.intent, err = a.Intent(desired, t.live); err != nil {
			return out, err
		}
		out, err = a.Update(ctx, desired)
		// A policy demands a label that only the old manager has set, say.
		if t.isRefused = err != nil && !kubeio.CanRetry(err); t.isRefused {
			out.Changes.Paths, err = a.PredictBesideDefaults(ctx, desired, t.live)
		}
		return out, err
	})
	t.paths = without(out.Changes.Paths, changed)
	return t, err
}

func without(paths, others []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(others, path) })
}
