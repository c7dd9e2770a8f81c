// Package writeloop notices an object that keeps being written.
//
// Two writers fight over a field. A slice is built from a Go map. One name is ensured
// twice with different content. A Job's TTL removes it, and we create it again. Each
// write looks ordinary, but all of them send content that was sent before, for an
// owner that has not changed. A series of real changes, such as rotations of a Secret, does not.
package writeloop

import (
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

const (
	// loopAfter is how many repeated writes make a loop.
	loopAfter = 5
	// loopWindow is the pause after which an update is no longer part of a loop.
	loopWindow = 15 * time.Minute
	// rememberedContents is how many different contents a loop may go through.
	rememberedContents = 8
)

// writeHistory is an object's writes for one state of its owner. It is not modified once it is stored.
type writeHistory struct {
	owner    tree.Hash
	last     time.Time
	contents []tree.Hash // the most recent last
	repeats  int
	settled  bool // a call has found nothing to do since the last write
}

// after returns the history with one more write.
func (h *writeHistory) after(now time.Time, action converge.Action, owner, content tree.Hash) *writeHistory {
	next := &writeHistory{owner: owner, last: now}
	// A TTL can be a day long, and the Job still runs again each time.
	hasPaused := h != nil && now.Sub(h.last) > loopWindow && action != converge.Created
	// A value that follows an input may return to what it was, but rests in between.
	isRealChange := h != nil && h.contents[len(h.contents)-1] != content && (h.settled || action != converge.Updated)
	if h != nil && h.owner == owner && !hasPaused && !isRealChange {
		next.contents, next.repeats = slices.Clone(h.contents), h.repeats
	}
	index := slices.Index(next.contents, content)
	switch {
	case index >= 0:
		next.contents = slices.Delete(next.contents, index, index+1)
		next.repeats++
	case len(next.contents) == rememberedContents:
		next.contents = next.contents[1:]
	}
	next.contents = append(next.contents, content)
	return next
}

// A Detector remembers the writes of an Ensurer. The zero value has seen none.
type Detector struct{ histories kubeio.Memory[*writeHistory] }

// NoteSettled records that a call has found nothing to do.
func (d *Detector) NoteSettled(id kubeio.Identity) {
	d.histories.Update(id, func(history *writeHistory) *writeHistory {
		if history == nil || history.settled {
			return history
		}
		settled := *history
		settled.settled = true
		return &settled
	})
}

// NoteWrite records a write for an owner, which may be nil. It explains the loop if this very write shows one, and otherwise returns "".
func (d *Detector) NoteWrite(id kubeio.Identity, owner client.Object, write converge.Write) string {
	// The set is left out, as two sets of one owner can take an object from each other.
	var ownerHash tree.Hash
	if owner != nil {
		ownerHash, _ = kubeio.HashUID(owner).Object(owner) // one without a JSON form always has the same hash
	}
	var before *writeHistory
	history := d.histories.Update(id, func(stored *writeHistory) *writeHistory {
		before = stored
		return before.after(time.Now(), write.Action, ownerHash, write.Content)
	})
	if history.repeats != loopAfter || before.repeats == loopAfter {
		return ""
	}

	text := id.String() + " keeps being written, although its owner does not change"
	if len(write.Changes.Paths) > 0 {
		text += ", at " + wayout.List(write.Changes.Paths)
	}
	return text + ". " + causeOfLoop(id, write, before.contents[len(before.contents)-1] == write.Content)
}

func causeOfLoop(id kubeio.Identity, write converge.Write, isSameAsLast bool) string {
	switch {
	case write.Action == converge.Created && id.Is(kubeio.Job):
		return "Something deletes it, such as its ttlSecondsAfterFinished, so it runs again and again; drop the TTL, or stop ensuring the Job once it is done"
	case write.Action == converge.Created:
		return "Something keeps deleting it; stop that, or stop ensuring it"
	case write.Action == converge.Deleted:
		return "Something keeps creating it; stop that, or keep it"
	case write.Action == converge.Updated && write.IsAdopted:
		return "Two sets keep adopting it from each other; give it to one set"
	case write.Action == converge.Repaired && len(write.Changes.Managers) > 0:
		return "The field manager " + strings.Join(write.Changes.Managers, ", ") + " keeps changing that; stop it, or leave the fields to it with ensure.Ignore"
	case write.Action == converge.Repaired:
		return "Someone keeps changing that; stop them, or leave the fields to them with ensure.Ignore"
	case isSameAsLast:
		return "The desired object has a list in another order each time; sort what you build from a Go map"
	}
	return "The desired object goes back and forth; ensure each name once per reconcile, and sort what you build from a Go map"
}
