package ensure

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Change describes a write, for the function given to [WithHook]. It holds no field values.
type Change struct {
	Action Action // never Unchanged or Skipped
	Kind   schema.GroupKind
	Key    types.NamespacedName
	// Changes and Restarts are those of the [Result]. Restarts is also set for a pod that [ReplaceStuckPods] or [Roll] deletes.
	Changes  []string
	Restarts bool
	// ChangedBy names the field managers whose edits a repair undid. Kubernetes
	// keeps no record of who removed a field or reordered a list.
	ChangedBy []string
	// WriteLoop is set once, on the change that shows that the object keeps being
	// written although its owner does not change. It gives the likely cause and the way out.
	WriteLoop string
	// DryRun reports that nothing was written.
	DryRun bool
	// Adopted is that of the [Result].
	Adopted bool
}

// ContentChanged is [Result.ContentChanged].
func (c Change) ContentChanged() bool { return changesContent(c.Action, c.Changes) }

// String returns a line such as "Repaired Deployment shop/web: spec.replicas (changed by kubectl-edit)".
// For an adoption that changes no content, it is "Adopted Deployment shop/web".
func (c Change) String() string {
	text, paths := c.subject(), c.Changes
	if c.Adopted || c.ContentChanged() {
		// Our marks would take the place of the paths that matter.
		paths = slices.DeleteFunc(slices.Clone(paths), marks.IsMark)
	}
	if len(paths) > 0 {
		text += ": " + wayout.List(paths)
	}
	text += c.adoptionNote()
	if len(c.ChangedBy) > 0 && !c.isAdoptionOnly() {
		text += " (changed by " + strings.Join(c.ChangedBy, ", ") + ")"
	}
	if c.DryRun {
		text += " (dry run)"
	}
	return text
}

// verb returns the first word of the text, which is also the reason of the event.
func (c Change) verb() string {
	if c.isAdoptionOnly() {
		return adoptedOnly
	}
	return string(c.Action)
}

func (c Change) subject() string {
	return fmt.Sprintf("%s %s", c.verb(), identityOf(c.Kind, c.Key))
}

// adoptedOnly takes the place of the Action in texts and events, where "Updated"
// would send someone looking for a change, and "Repaired" for a culprit.
const adoptedOnly = "Adopted"

func (c Change) isAdoptionOnly() bool { return c.Adopted && !c.ContentChanged() }

// adoptionNote tells of an adoption if the verb does not.
func (c Change) adoptionNote() string {
	if c.Adopted && c.ContentChanged() {
		return " (adopted)"
	}
	return ""
}
