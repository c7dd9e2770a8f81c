package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/leftover"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// A draft is what the calls of a dry run have found.
type draft struct {
	mu               sync.Mutex
	entries          map[kubeio.Identity]draftEntry
	incompleteReason string
	isFinished       bool
}

// A draftEntry has no leftovers yet.
type draftEntry struct {
	PlanEntry
	search *leftover.Search // nil if there can be none
}

// edit changes the draft of a dry run. Other sets have none.
func (s *Set) edit(change func(*draft)) {
	if s.dryRun {
		s.draft.mu.Lock()
		defer s.draft.mu.Unlock()
		change(&s.draft)
	}
}

func (d *draft) put(id kubeio.Identity, entry PlanEntry, search *leftover.Search) {
	entry.Kind, entry.Key = id.GroupKind, id.Key()
	if d.entries == nil {
		d.entries = map[kubeio.Identity]draftEntry{}
	}
	d.entries[id] = draftEntry{entry, search}
}

func (s *Set) planOutcome(call *converge.Call, out converge.Outcome) {
	s.edit(func(d *draft) {
		// Prune looks at objects that only inherit the label, and Absent at those that are long gone.
		if call.Child.IsToGo && out.Action == converge.Unchanged {
			delete(d.entries, call.Identity)
			return
		}
		entry := PlanEntry{Action: Action(out.Action), Changes: slices.Clone(out.Changes.Paths), Restarts: out.Changes.Restarts, Adopted: out.IsAdopted}
		switch {
		case entry.Action == Skipped && out.Status != nil:
			entry.Note = strings.TrimPrefix(out.Status.Message, call.String()+": ")
		case out.IsHeldBack:
			entry.Note = "its changes wait for the pause to end"
		case entry.Action == Skipped:
			entry.Note = "is not deleted yet"
		case entry.Action == Deleted && call.IsPruning:
			entry.Note = "is pruned, as the set was not given it"
		case entry.Action == Deleted && !call.Child.IsToGo:
			entry.Note = "is created again once it is gone"
		}
		d.put(call.Identity, entry, leftover.NewSearch(call, out))
	})
}

func (s *Set) planLeft(id kubeio.Identity, why string) {
	s.edit(func(d *draft) { d.put(id, PlanEntry{Action: Skipped, Note: why}, nil) })
}

func (s *Set) planFailure(id kubeio.Identity, err error) {
	s.edit(func(d *draft) {
		entry := PlanEntry{Err: withoutServersWords(id, err)}
		var immutable *ImmutableError
		if errors.As(err, &immutable) {
			entry.Changes = slices.Clone(immutable.Paths)
		}
		d.put(id, entry, nil)
	})
}

// planEnd records that the reconcile is over, and whether an error has cut it short.
func (s *Set) planEnd(err error) {
	s.edit(func(d *draft) {
		d.isFinished = true
		if err != nil {
			d.incompleteReason = endsIn("an error")
		}
	})
}

// planWait records that a wait has cut the reconcile short.
func (s *Set) planWait(waits []readiness.Status) {
	s.edit(func(d *draft) {
		if len(waits) > 0 {
			d.incompleteReason = endsIn("a wait (" + readiness.All(waits...).Reason + ")")
		} else if len(s.prune) > 0 {
			d.incompleteReason = endsIn("a wait")
		}
	})
}

func endsIn(cause string) string {
	return "The reconcile ends in " + cause + ", so a later one may write or prune more."
}

// withLeftovers cannot fail the entry, as the real call sends none of these requests.
func (e draftEntry) withLeftovers(ctx context.Context) (entry PlanEntry, areKnown bool) {
	entry = e.PlanEntry
	entry.Changes = slices.Clone(entry.Changes)
	if e.search == nil {
		return entry, true
	}
	found, isRefused, err := e.search.Find(ctx)
	if err == nil {
		entry.Deferred, err = e.search.Deferred(ctx)
	}
	switch {
	case err != nil:
		entry.Note = "what is left over is not known: " + withoutServersWords(identityOf(e.Kind, e.Key), err).Error()
	case isRefused && len(found) > 0:
		entry.Note = "the server refuses to remove all that is left over, so the list may have defaults, or fields that must stay"
	}
	for _, fields := range found {
		entry.Leftovers = append(entry.Leftovers, Leftover(fields))
	}
	return entry, err == nil
}

// withoutServersWords leaves out a message such as `Invalid value: "hunter2"`. Only a Secret's values are struck out of those.
func withoutServersWords(id kubeio.Identity, err error) error {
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
	case !errors.As(err, &status), kubeio.IsMissingRight(err):
		return errors.New(err.Error())
	}

	var fields []string
	for _, cause := range kubeio.Causes(err) {
		if cause.Field != "" && cause.Field != "<nil>" {
			fields = append(fields, cause.Field)
		}
	}
	answer := cmp.Or(string(status.Status().Reason), fmt.Sprint(status.Status().Code))
	if len(fields) > 0 {
		answer += " for " + wayout.List(slices.Compact(slices.Sorted(slices.Values(fields))))
	}
	wayOut := "see the call's error for its words"
	var advised *wayout.Error
	if errors.As(err, &advised) {
		wayOut = wayout.Join(advised.User, advised.Author)
	}
	return fmt.Errorf("%s: the server answers %s; %s", id, answer, wayOut)
}
