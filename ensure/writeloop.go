package ensure

import (
	"slices"
	"strings"
	"time"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Two writers fight over a field. A slice is built from a Go map. One name is ensured
// twice with different content. A Job's TTL removes it, and we create it again. Each
// write looks ordinary, but all of them send content that was sent before, for an
// owner that has not changed. A series of real changes, such as rotations of a Secret, does not.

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
func (h *writeHistory) after(now time.Time, action Action, owner, content tree.Hash) *writeHistory {
	next := &writeHistory{owner: owner, last: now}
	// A TTL can be a day long, and the Job still runs again each time.
	hasPaused := h != nil && now.Sub(h.last) > loopWindow && action != Created
	// A value that follows an input may return to what it was, but rests in between.
	isRealChange := h != nil && h.contents[len(h.contents)-1] != content && (h.settled || action != Updated)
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

// noteSettled is for a call that has found nothing to do.
func (c *call) noteSettled() {
	if c.writes == nil || c.writes.settled {
		return
	}
	settled := *c.writes
	settled.settled = true
	c.remember(func(entry *cacheEntry) {
		if entry.writes == c.writes {
			entry.writes = &settled
		}
	})
}

// detectWriteLoop records a change, and explains the loop if this very change shows one.
func (c *call) detectWriteLoop(change Change) string {
	var content tree.Hash
	if c.intent != nil && change.Action != Deleted {
		content = c.intent.UnorderedHash()
	}
	owner := c.set.ownerHash()
	var before, history *writeHistory
	c.remember(func(entry *cacheEntry) {
		before = entry.writes
		entry.writes = before.after(time.Now(), change.Action, owner, content)
		history = entry.writes
	})
	if history == nil || history.repeats != loopAfter || before.repeats == loopAfter {
		return ""
	}

	text := c.String() + " keeps being written, although its owner does not change"
	if len(change.Changes) > 0 {
		text += ", at " + listFields(change.Changes)
	}
	isSameAsLast := before.contents[len(before.contents)-1] == content
	return text + ". " + causeOfLoop(change, isSameAsLast)
}

func causeOfLoop(change Change, isSameAsLast bool) string {
	switch {
	case change.Action == Created && change.Kind.Kind == "Job":
		return "Something deletes it, such as its ttlSecondsAfterFinished, so it runs again and again; drop the TTL, or stop ensuring the Job once it is done"
	case change.Action == Created:
		return "Something keeps deleting it; stop that, or stop ensuring it"
	case change.Action == Deleted:
		return "Something keeps creating it; stop that, or keep it"
	case change.Action == Updated && change.Adopted:
		return "Two sets keep adopting it from each other; give it to one set"
	case change.Action == Repaired && len(change.ChangedBy) > 0:
		return "The field manager " + strings.Join(change.ChangedBy, ", ") + " keeps changing that; stop it, or leave the fields to it with ensure.Ignore"
	case change.Action == Repaired:
		return "Someone keeps changing that; stop them, or leave the fields to them with ensure.Ignore"
	case isSameAsLast:
		return "The desired object has a list in another order each time; sort what you build from a Go map"
	}
	return "The desired object goes back and forth; ensure each name once per reconcile, and sort what you build from a Go map"
}

// ownerHash changes with all of the owner that its children can depend on, and not with its status.
func (s *Set) ownerHash() tree.Hash {
	if s.owner == nil {
		return 0
	}
	// The set is left out, as two sets of one owner can take an object from each other.
	h, _ := uidOf(s.owner).Object(s.owner) // one without a JSON form always has the same hash
	return h
}
