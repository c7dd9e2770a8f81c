package ensure

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// ContentChanged reports whether the call created, replaced or deleted the object, or changed more
// than its owner references, the label and annotations of this library, and kubectl's last-applied
// annotation. Reload a configuration on this, and not on [Updated], which an adoption gives too.
func (r Result[T]) ContentChanged() bool { return changesContent(r.Action, r.Changes) }

// ContentChanged is [Result.ContentChanged].
func (c Change) ContentChanged() bool { return changesContent(c.Action, c.Changes) }

func changesContent(action Action, paths []string) bool {
	switch action {
	case Created, Recreated, Deleted:
		return true
	case Updated, Repaired:
		return slices.ContainsFunc(paths, marks.IsContent)
	}
	return false
}

// adoptedOnly takes the place of the Action in texts and events, where "Updated"
// would send someone looking for a change, and "Repaired" for a culprit.
const adoptedOnly = "Adopted"

func (c Change) isAdoptionOnly() bool { return c.Adopted && !c.ContentChanged() }

// adoptionNote is for an adoption that the verb does not tell of.
func (c Change) adoptionNote() string {
	if c.Adopted && c.ContentChanged() {
		return " (adopted)"
	}
	return ""
}

// adopts reports whether a write of the object that the attempt has read makes that the set's.
func (c *call) adopts() bool {
	live := c.lastLive
	label, entries := live.GetLabels()[SetLabel], live.GetManagedFields()
	switch {
	case label == "" && live.GetAnnotations()[marks.DigestAnnotation] == "":
		return true // no set has written it; with a digest, someone has only removed the label
	case label != "" && label != c.set.label:
		return true
	case !c.hasReference(live):
		return true
	}
	// A backup tool has created it, with our label and without our entry.
	return len(entries) > 0 && marks.OurEntry(entries, c.set.ensurer.manager) < 0
}
