package ensure

import (
	"errors"
	"fmt"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// String returns the entries, and a line that counts them. The wording may change from release to release.
func (p Plan) String() string {
	var lines []string
	var changed, restarting, failing, withLeftovers int
	for _, entry := range p.Entries {
		lines = append(lines, entry.String())
		if entry.ContentChanged() {
			changed++
		}
		if entry.restartsNow() {
			restarting++
		}
		if entry.Err != nil {
			failing++
		}
		if len(entry.Leftovers) > 0 {
			withLeftovers++
		}
	}
	if p.IncompleteReason != "" {
		lines = append(lines, p.IncompleteReason)
	}
	total := fmt.Sprintf("Objects: %d. Changing content: %d. Restarting pods: %d. Failing: %d. With leftovers: %d.",
		len(p.Entries), changed, restarting, failing, withLeftovers)
	return strings.Join(append(lines, total), "\n")
}

// String returns a line such as "Updated Deployment shop/web, restarts pods", and indented ones with the paths.
func (e PlanEntry) String() string {
	lines := []string{e.headline()}
	if e.Note != "" {
		lines = append(lines, "  "+e.Note)
	}
	verb := "changes"
	if e.Err != nil || e.Action == Recreated || e.Action == Deleted {
		verb = "cannot update"
	}
	for _, path := range e.Changes {
		// Every adoption sets the same label, annotation and reference.
		if !e.Adopted || !marks.IsMark(path) {
			lines = append(lines, "  "+verb+" "+path)
		}
	}
	for _, path := range e.Deferred {
		lines = append(lines, "  defers "+path)
	}
	for _, leftover := range e.Leftovers {
		effect := "removes"
		if leftover.Restarts {
			effect = "restarts pods, and removes"
		}
		lines = append(lines, fmt.Sprintf("  left over by %s; ensure.TakeOverFrom(%q) %s:", leftover.Manager, leftover.Manager, effect))
		for _, path := range leftover.Paths {
			lines = append(lines, "    "+path)
		}
	}
	return strings.Join(lines, "\n")
}

// restartsNow is false for a change that waits for a pause to end.
func (e PlanEntry) restartsNow() bool { return e.Restarts && e.Action != Skipped }

func (e PlanEntry) headline() string {
	var immutable *ImmutableError
	if errors.As(e.Err, &immutable) {
		short := *immutable
		short.Paths = nil // each gets a line of its own
		return "Failed " + short.Error()
	}
	if e.Err != nil {
		return "Failed " + e.Err.Error()
	}
	change := Change{Action: e.Action, Kind: e.Kind, Key: e.Key, Changes: e.Changes, Adopted: e.Adopted}
	text := change.subject() + change.adoptionNote()
	if e.restartsNow() {
		text += ", restarts pods"
	}
	return text
}
