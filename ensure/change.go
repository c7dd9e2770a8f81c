package ensure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// Change describes a write, for the function given to [WithHook]. It holds no field values.
type Change struct {
	Action Action // never Unchanged or Skipped
	Kind   schema.GroupKind
	Key    types.NamespacedName
	// Changes and Restarts are those of the [Result]. Restarts is also set for a pod that [ReplaceStuckPods] deletes.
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

// maxListedFields keeps a description within the kilobyte that an event allows.
const maxListedFields = 5

// String returns a line such as "Repaired Deployment shop/web: spec.replicas (changed by kubectl-edit)".
// For an adoption that changes no content, it is "Adopted Deployment shop/web".
func (c Change) String() string {
	text, paths := c.subject(), c.Changes
	if c.Adopted {
		// Its label and reference would take the place of the paths that matter.
		paths = slices.DeleteFunc(slices.Clone(paths), marks.IsMark)
	}
	if len(paths) > 0 {
		text += ": " + listFields(paths)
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

// verb is also the reason of the event.
func (c Change) verb() string {
	if c.isAdoptionOnly() {
		return adoptedOnly
	}
	return string(c.Action)
}

func (c Change) subject() string {
	return fmt.Sprintf("%s %s", c.verb(), identity{c.Kind, c.Key.Namespace, c.Key.Name})
}

func listFields(paths []string) string {
	text := strings.Join(paths[:min(len(paths), maxListedFields)], ", ")
	if len(paths) > maxListedFields {
		text += fmt.Sprintf(" and %d more", len(paths)-maxListedFields)
	}
	return text
}

const maxEventNote = 1024

// report logs a change, records it as an event and hands it to the hooks.
func (c *call) report(ctx context.Context, out outcome) {
	c.planOutcome(out)
	if out.action == Unchanged {
		c.noteSettled()
	}
	if out.action == Unchanged || out.action == Skipped {
		return
	}
	c.set.rememberOwner()
	if out.action != Deleted && !c.set.dryRun {
		c.set.rememberWrite(c.identity)
	}
	e := c.set.ensurer
	change := c.changeOf(out)
	eventType := corev1.EventTypeNormal
	if out.action == Repaired && !change.isAdoptionOnly() {
		eventType = corev1.EventTypeWarning
	}
	change.WriteLoop = c.detectWriteLoop(change)

	logger := log.FromContext(ctx)
	logger.Info(change.String(), "action", change.Action, "object", c.String(), "changes", change.Changes, "restarts", change.Restarts,
		"adopted", change.Adopted)
	c.recordEvent(out.object, eventType, change.verb(), change.String())
	if change.WriteLoop != "" {
		logger.Info("An object keeps being written", "object", c.String(), "explanation", change.WriteLoop)
		c.recordEvent(out.object, corev1.EventTypeWarning, "WriteLoop", change.WriteLoop)
	}
	for _, hook := range e.hooks {
		hook(ctx, change)
	}
}

func (c *call) changeOf(out outcome) Change {
	change := Change{
		Action: out.action, Kind: c.GroupKind, Key: c.key(),
		Changes: slices.Clone(out.changes.Paths), Restarts: out.changes.Restarts, DryRun: c.set.dryRun, Adopted: out.adopted,
	}
	if out.action == Repaired {
		change.ChangedBy = out.changes.Managers
	}
	return change
}

// recordEvent takes nil for an object that is gone.
func (c *call) recordEvent(object client.Object, eventType, reason, note string) {
	recorder := c.set.ensurer.recorder
	if recorder == nil || c.set.dryRun {
		return
	}
	if object == nil {
		object = c.blank()
	}
	var regarding, related runtime.Object = forEvent(object, c.GroupKind), nil
	if c.set.owner != nil {
		regarding, related = forEvent(c.set.owner, c.set.ownerKind.GroupKind()), regarding
	}
	note = strings.ToValidUTF8(note[:min(len(note), maxEventNote)], "")
	recorder.Eventf(regarding, related, eventType, reason, "Ensure", "%s", note)
}

// forEvent leaves of a Secret only what refers to it, as a recorder logs the objects of an event that it cannot record.
func forEvent(obj client.Object, kind schema.GroupKind) client.Object {
	if len(kinds.Of(kind).Confidential) == 0 {
		return obj
	}
	reference := blankLike(obj)
	reference.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	reference.SetNamespace(obj.GetNamespace())
	reference.SetName(obj.GetName())
	reference.SetUID(obj.GetUID())
	reference.SetResourceVersion(obj.GetResourceVersion())
	return reference
}

// logMissingRight says, once per Ensurer, that a check is done without.
func (c *call) logMissingRight(verbs, resource, purpose string) {
	_, logged := c.set.ensurer.missingRights.LoadOrStore(verbs+" "+resource, struct{}{})
	if !logged {
		log.FromContext(c.callerContext).Info("A right is missing for a safety check", "verbs", verbs, "resource", resource, "neededTo", purpose, "object", c.String())
	}
}
