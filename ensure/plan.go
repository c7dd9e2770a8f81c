package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/readiness"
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
	// Restarts reports that one of them is in a pod template, so that its removal restarts pods.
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
	s.mu.Lock()
	planned, whole := maps.Clone(s.planned), Plan{IncompleteReason: s.plannedEnd}
	if len(s.prune) > 0 && !s.isFinished {
		whole.IncompleteReason = "Neither Finish nor Report has been called, so the plan lacks what would be pruned."
	}
	s.mu.Unlock()

	ids := slices.SortedFunc(maps.Keys(planned), func(a, b identity) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.name, b.name))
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

// A plannedCall is an entry that has no leftovers yet.
type plannedCall struct {
	entry PlanEntry
	call  *call // to search for them with, or nil if there can be none
}

func (c *call) putInPlan(entry PlanEntry, searchWith *call) {
	entry.Kind, entry.Key = c.GroupKind, c.key()
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	if c.set.planned == nil {
		c.set.planned = map[identity]plannedCall{}
	}
	c.set.planned[c.identity] = plannedCall{entry, searchWith}
}

func (c *call) planOutcome(out outcome) {
	if !c.set.dryRun {
		return
	}
	// Prune looks at objects that only inherit the label, and Absent at those that are long gone.
	if c.deletes && out.action == Unchanged {
		return
	}
	entry := PlanEntry{Action: out.action, Changes: slices.Clone(out.changes.Paths), Restarts: out.changes.Restarts, Adopted: out.adopted}
	switch {
	case out.action == Skipped && out.status != nil:
		entry.Note = strings.TrimPrefix(out.status.Message, c.String()+": ")
	case out.isHeldBack:
		entry.Note = "its changes wait for the pause to end"
	case out.action == Skipped:
		entry.Note = "is not deleted yet"
	case out.action == Deleted && c.wanted != nil:
		entry.Note = "is pruned, as the set was not given it"
	case out.action == Deleted && !c.deletes && c.intent != nil:
		entry.Note = "is created again once it is gone"
	}
	c.putInPlan(entry, out.searchWith)
}

// planFailure takes the error that the caller gets, or nil.
func (c *call) planFailure(err error) {
	if !c.set.dryRun || err == nil {
		return
	}
	entry := PlanEntry{Err: c.withoutServersWords(err)}
	var immutable *ImmutableError
	if errors.As(err, &immutable) {
		entry.Changes = slices.Clone(immutable.Paths)
	}
	c.putInPlan(entry, nil)
}

// withoutServersWords is for a message such as `Invalid value: "hunter2"`. Only a Secret's values are struck out of those.
func (c *call) withoutServersWords(err error) error {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &notOwned):
		return notOwned
	case errors.As(err, &immutable):
		bare := *immutable
		bare.serverSaid = ""
		return &bare
	case !errors.As(err, &status), isMissingRight(err):
		return errors.New(err.Error())
	}

	var fields []string
	for _, cause := range causes(err) {
		if cause.Field != "" && cause.Field != "<nil>" {
			fields = append(fields, cause.Field)
		}
	}
	answer := cmp.Or(string(status.Status().Reason), fmt.Sprint(status.Status().Code))
	if len(fields) > 0 {
		answer += " for " + listFields(slices.Compact(slices.Sorted(slices.Values(fields))))
	}
	return fmt.Errorf("%s: the server answers %s%s", c.identity, answer, cmp.Or(wayOut(err), "; see the call's error for its words"))
}

// planEnd is for a reconcile that stops short of pruning. Without it, the plan would pass for the whole story.
func (s *Set) planEnd(failure error, waits []readiness.Status) {
	if !s.dryRun {
		return
	}
	var cause string
	switch {
	case failure != nil:
		cause = "an error"
	case len(waits) > 0:
		cause = "a wait (" + readiness.All(waits...).Reason + ")"
	case len(s.prune) > 0:
		cause = "a wait"
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plannedEnd = "The reconcile ends in " + cause + ", so a later one may write or prune more."
}
