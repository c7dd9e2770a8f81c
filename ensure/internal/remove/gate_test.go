package remove

import (
	"testing"
	"time"

	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

func TestGate(t *testing.T) {
	const opens, waits, refuses = "opens", "waits", "refuses"
	for _, tc := range []struct {
		name                    string
		spoil                   func(*evidence)
		absent, prune, recreate string
	}{
		{"everything is proven", func(*evidence) {}, opens, opens, opens},
		{"there is no evidence", func(e *evidence) { *e = evidence{} }, refuses, refuses, refuses},
		{"there is no reason", func(e *evidence) { e.why = "" }, refuses, refuses, refuses},
		{"it is someone else's", func(e *evidence) { e.isOurs = false }, refuses, refuses, refuses},
		{"the owner was not checked", func(e *evidence) { e.owner = owner.Unchecked }, refuses, refuses, refuses},
		{"the owner is out of date", func(e *evidence) { e.owner = owner.OutOfDate }, waits, waits, waits},
		{"the owner is being deleted", func(e *evidence) { e.owner = owner.Leaving }, opens, waits, waits},
		{"nobody looked for data", func(e *evidence) { e.loss = loss{} }, refuses, refuses, refuses},
		{"data goes with it", func(e *evidence) { e.loss.data = "its volume" }, opens, refuses, refuses},
		{"a pod needs it", func(e *evidence) { e.loss.usedBy = "pod web" }, opens, waits, waits},
	} {
		for why, want := range map[Why]string{isAbsent: tc.absent, isUnwanted: tc.prune, MustBeReplaced: tc.recreate, RunIsOver: tc.recreate, isStuck: tc.recreate} {
			e := evidence{why: why, isOurs: true, owner: owner.Current, loss: loss{checked: true}}
			tc.spoil(&e)
			got := opens
			if waitFor, err := gate(e); err != nil {
				got = refuses
			} else if waitFor != "" {
				got = waits
			}
			if got != want {
				t.Errorf("%s, and %s: the gate %s, want that it %s", why, tc.name, got, want)
			}
		}
	}
}

func TestGateForAFinalizer(t *testing.T) {
	for name, tc := range map[string]struct {
		owner  owner.State
		isOurs bool
		data   string
		opens  bool
	}{
		"the owner is being deleted": {owner.Leaving, true, "", true},
		"the owner is not":           {owner.Current, true, "", false},
		"the owner is out of date":   {owner.OutOfDate, true, "", false},
		"it is someone else's":       {owner.Leaving, false, "", false},
		"data goes with it":          {owner.Leaving, true, "its volume", false},
	} {
		e := evidence{why: outlivesOwner, isOurs: tc.isOurs, owner: tc.owner, loss: loss{checked: true, data: tc.data}}
		if waitFor, err := gate(e); tc.opens != (waitFor == "" && err == nil) {
			t.Errorf("%s: got %q and %v", name, waitFor, err)
		}
	}
}

func TestPostponement(t *testing.T) {
	start := time.Unix(0, 0)
	for _, tc := range []struct {
		kept, later   time.Duration
		circumstances tree.Hash
		want          bool
	}{
		{0, 0, 1, false},
		{40 * time.Second, 5 * time.Second, 1, true},
		{40 * time.Second, 10 * time.Second, 1, false},
		{time.Hour, 59 * time.Second, 1, true},
		{time.Hour, time.Minute, 1, false},
		{time.Hour, 0, 2, false},
	} {
		p := postponement{since: start, checked: start.Add(tc.kept), circumstances: 1}
		if got := p.holds(p.checked.Add(tc.later), tc.circumstances); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}
