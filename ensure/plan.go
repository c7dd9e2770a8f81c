package ensure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workloadkit/workloadkit/readiness"
)

// A Plan is what a [DryRun] set would do. Print it to read it. It holds paths and names, and no field values.
type Plan struct {
	// Entries has one for each object, sorted by namespace, kind and name.
	Entries []PlanEntry
	// Incomplete is empty unless an error or a wait has cut the reconcile short. Then
	// it says so: the entries lack what your code does after that, and what would be pruned.
	Incomplete string
}

// A PlanEntry is what would happen to one object.
type PlanEntry struct {
	// Change has the Action, Changes, Restarts and Adopted that a real call would return, so here
	// the Action can be Unchanged or Skipped. With an [*ImmutableError], Changes are its Paths.
	Change
	// Leftovers is what would stay on the object although it is not desired, sorted by manager.
	Leftovers []Leftover
	// Note says what the Action does not, such as why the object is skipped.
	Note string
	// Err is why the call would fail. It is a [*NotOwnedError], an [*ImmutableError] or a plain
	// error. It lacks the server's words, which can quote values; the call's own error has them.
	Err error
}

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
// Call it after [Set.Finish] or [Set.Report], which add what they would prune. It sends
// no request, and is empty for a set that is no dry run.
func (s *Set) Plan() Plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := slices.SortedFunc(maps.Keys(s.planned), func(a, b identity) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.name, b.name))
	})
	whole := Plan{Incomplete: s.plannedEnd}
	for _, id := range ids {
		whole.Entries = append(whole.Entries, s.planned[id])
	}
	return whole
}

func (c *call) putInPlan(entry PlanEntry) {
	entry.Kind, entry.Key, entry.DryRun = c.GroupKind, c.key(), true
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	if c.set.planned == nil {
		c.set.planned = map[identity]PlanEntry{}
	}
	c.set.planned[c.identity] = entry
}

func (c *call) planOutcome(out outcome) {
	if !c.set.dryRun {
		return
	}
	// Prune looks at objects that only inherit the label, and Absent at those that are long gone.
	if c.deletes && out.action == Unchanged {
		return
	}
	entry := PlanEntry{Change: c.changeOf(out), Leftovers: out.leftovers}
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
	default:
		entry.Note = out.leftoversNote
	}
	c.putInPlan(entry)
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
	c.putInPlan(entry)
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
