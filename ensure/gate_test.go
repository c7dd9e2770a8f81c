package ensure

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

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
		{"it has lost its reference to the owner", func(e *evidence) { e.ownership = orphaned }, opens, opens, opens},
		{"there is no evidence", func(e *evidence) { *e = evidence{} }, refuses, refuses, refuses},
		{"there is no reason", func(e *evidence) { e.why = "" }, refuses, refuses, refuses},
		{"it was read from the cache", func(e *evidence) { e.readPastCache = false }, refuses, refuses, refuses},
		{"it is someone else's", func(e *evidence) { e.ownership = foreign }, refuses, refuses, refuses},
		{"it could be adopted", func(e *evidence) { e.ownership = adoptable }, refuses, refuses, refuses},
		{"it is an earlier owner's", func(e *evidence) { e.ownership = previousOwner }, refuses, refuses, refuses},
		{"the owner was not checked", func(e *evidence) { e.owner = ownerUnchecked }, refuses, refuses, refuses},
		{"the owner is out of date", func(e *evidence) { e.owner = ownerOutOfDate }, waits, waits, waits},
		{"the owner is being deleted", func(e *evidence) { e.owner = ownerLeaving }, opens, waits, waits},
		{"nobody looked for data", func(e *evidence) { e.loss = loss{} }, refuses, refuses, refuses},
		{"data goes with it", func(e *evidence) { e.loss.data = "its volume" }, opens, refuses, refuses},
		{"a pod needs it", func(e *evidence) { e.loss.usedBy = "pod web" }, opens, waits, waits},
	} {
		for why, want := range map[why]string{isAbsent: tc.absent, isUnwanted: tc.prune, mustBeReplaced: tc.recreate, runIsOver: tc.recreate, isStuck: tc.recreate} {
			e := evidence{why: why, readPastCache: true, ownership: ours, owner: ownerCurrent, loss: loss{checked: true}}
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
		owner     ownerState
		ownership ownership
		data      string
		opens     bool
	}{
		"the owner is being deleted": {ownerLeaving, orphaned, "", true},
		"the owner is not":           {ownerCurrent, orphaned, "", false},
		"the owner is out of date":   {ownerOutOfDate, orphaned, "", false},
		"it is someone else's":       {ownerLeaving, adoptable, "", false},
		"data goes with it":          {ownerLeaving, orphaned, "its volume", false},
	} {
		e := evidence{why: outlivesOwner, readPastCache: true, ownership: tc.ownership, owner: tc.owner, loss: loss{checked: true, data: tc.data}}
		if waitFor, err := gate(e); tc.opens != (waitFor == "" && err == nil) {
			t.Errorf("%s: got %q and %v", name, waitFor, err)
		}
	}
}

func TestGateForARecordOfOurs(t *testing.T) {
	for e, opens := range map[evidence]bool{
		{why: isSpentRecord, readPastCache: true, ownership: ours}: true,
		{why: isSpentRecord, readPastCache: true}:                  false,
		{why: isSpentRecord, ownership: ours}:                      false,
	} {
		if waitFor, err := gate(e); opens != (waitFor == "" && err == nil) {
			t.Errorf("%+v: got %q and %v", e, waitFor, err)
		}
	}
}

// A second place that deletes would go round the gate.
func TestOnlyOneFileDeletes(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	files = slices.DeleteFunc(files, func(name string) bool {
		source, err := os.ReadFile(name)
		return err == nil && (strings.HasSuffix(name, "_test.go") || !bytes.Contains(source, []byte("client.Delete(")))
	})
	if !slices.Equal(files, []string{"delete.go"}) {
		t.Errorf("%v call Delete", files)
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
		p := &postponement{since: start, checked: start.Add(tc.kept), circumstances: 1}
		if got := p.holds(p.checked.Add(tc.later), tc.circumstances); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}

func TestReplacedObjectIsNotKeptForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store replacements
		id := identity{name: "web"}
		store.put(id, replaced{object: &corev1.Secret{}})
		for range 3 {
			<-time.After(replacedLifetime - time.Second)
			if store.get(id).object == nil {
				t.Fatal("it was dropped while it is still in use")
			}
		}
		<-time.After(replacedLifetime + time.Second)
		if store.get(id).object != nil {
			t.Error("it is still kept")
		}
	})
}
