package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// A Plan is what a [DryRun] set would do. Print it to read it. It holds paths and names, and no field values.
type Plan struct {
	// Entries has one for each object, sorted by namespace, kind and name.
	Entries []PlanEntry
	// IncompleteReason is empty if the entries are all that the reconcile would do. Otherwise it
	// says why not: an error or a wait has cut it short, the set has yet to be finished and pruned,
	// or the search for leftovers has failed.
	IncompleteReason string
}

// A PlanEntry is what would happen to one object.
type PlanEntry struct {
	Kind schema.GroupKind
	Key  types.NamespacedName
	// Action, Changes, Restarts and Adopted are what a real call would return in its [Result].
	// With an [*ImmutableError], Changes are its Paths.
	Action   Action
	Changes  []string
	Restarts bool
	Adopted  bool
	// Deferred is the paths in the pod template that wait for the next rollout; see [DeferRollout].
	Deferred []string
	// Leftovers is what would stay on the object although it is not desired, sorted by manager.
	Leftovers []Leftover
	// Note says what the Action does not, such as why the object is skipped.
	Note string
	// Err is why the call would fail. It is a [*NotOwnedError], an [*ImmutableError] or a plain
	// error. It lacks the server's words, which can quote values; the call's own error has them.
	Err error
}

// ContentChanged is [Result.ContentChanged].
func (e PlanEntry) ContentChanged() bool { return changesContent(e.Action, e.Changes) }

// A Leftover is the fields of another field manager that are not desired, and that [TakeOverFrom]
// would remove. Defaults, status and what Kubernetes' own controllers have set are not among them.
type Leftover struct {
	Manager string
	// Paths are in the syntax of [Ignore].
	Paths []string
	// Restarts reports that one of them is in a pod template, and that its removal would not wait for a deferred rollout.
	Restarts bool
}

// Plan returns what the calls of a [DryRun] set have found so far, the last one for each object.
// Call it after [Set.Finish] or [Set.Report], which add what they would prune. It is an error
// to call it on a set that is no dry run. What a call would fail with is in that call's entry.
//
// To find what other field managers leave over, Plan reads the objects that they have written,
// and tries further updates as dry runs. If that fails, the entry's Note says why and the plan is
// incomplete, unless ctx has ended, which is an error.
func (s *Set) Plan(ctx context.Context) (Plan, error) {
	if !s.dryRun {
		return Plan{}, errors.New("the set is no dry run, so its calls have written for real; pass ensure.DryRun to For")
	}
	s.draft.mu.Lock()
	planned, whole := maps.Clone(s.draft.entries), Plan{IncompleteReason: s.draft.incompleteReason}
	if len(s.prune) > 0 && !s.draft.isFinished {
		whole.IncompleteReason = "Neither Finish nor Report has been called, so the plan lacks what would be pruned."
	}
	s.draft.mu.Unlock()

	ids := slices.SortedFunc(maps.Keys(planned), func(a, b kubeio.Identity) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	for _, id := range ids {
		entry, areKnown := planned[id].withLeftovers(ctx)
		if !areKnown && ctx.Err() != nil {
			return Plan{}, fmt.Errorf("%s: searching for leftovers: %w", id, ctx.Err())
		}
		if !areKnown && whole.IncompleteReason == "" {
			whole.IncompleteReason = "What is left over is not known for every object."
		}
		whole.Entries = append(whole.Entries, entry)
	}
	return whole, nil
}
