package ensure

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/leftover"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// An observer is a Set that is told of its calls. It logs each change, records it as an event and hands it to the hooks.
type observer Set

func (o *observer) Failed(call *converge.Call, err error) {
	if call.IsPruning {
		(*Set)(o).planFailure(call.Identity, err)
	}
}

func (o *observer) Left(ctx context.Context, call *converge.Call, obj client.Object, why string) {
	if o.dryRun {
		(*Set)(o).planLeft(call.Identity, why)
		return
	}
	log.FromContext(ctx).Info("An object "+why, "object", call.String())
	o.recordEvent(call, obj, corev1.EventTypeNormal, "Retained", call.String()+" "+why)
}

func (o *observer) Done(ctx context.Context, call *converge.Call, out converge.Outcome) {
	s, e := (*Set)(o), o.ensurer
	s.planOutcome(call, out)
	if out.Action == converge.Unchanged && !s.dryRun {
		e.loops.NoteSettled(call.Identity)
	}
	if out.Action == converge.Unchanged || out.Action == converge.Skipped {
		return
	}
	change := Change{
		Action: Action(out.Action), Kind: call.GroupKind, Key: call.Key(),
		Changes: slices.Clone(out.Changes.Paths), Restarts: out.Changes.Restarts, DryRun: s.dryRun, Adopted: out.IsAdopted,
	}
	if change.Action == Repaired {
		change.ChangedBy = out.Changes.Managers
	}

	logger := log.FromContext(ctx)
	logger.Info(change.String(), "action", change.Action, "object", call.String(), "changes", change.Changes, "restarts", change.Restarts,
		"adopted", change.Adopted)
	if !s.dryRun {
		change.WriteLoop = o.noteWrite(call, out)
		o.recordEvents(call, out.Object, change, o.describeLeftovers(ctx, call, out))
	}
	if change.WriteLoop != "" {
		logger.Info("An object keeps being written", "object", call.String(), "explanation", change.WriteLoop)
	}
	for _, hook := range e.hooks {
		hook(ctx, change)
	}
}

// noteWrite tells the Ensurer's memories of a write. It explains a write loop, if this write shows one.
func (o *observer) noteWrite(call *converge.Call, out converge.Outcome) string {
	if out.Action != converge.Deleted {
		o.pruner.NoteWrite(call.Identity)
	}
	return o.ensurer.loops.NoteWrite(call.Identity, o.calls.Owner.Object, out.Write)
}

// describeLeftovers returns, for the event of an adoption, what waits for a rollout, and what other managers have set and is not desired.
func (o *observer) describeLeftovers(ctx context.Context, call *converge.Call, out converge.Outcome) (text string) {
	if !out.IsAdopted || o.ensurer.recorder == nil || out.Object == nil {
		return ""
	}
	out.Before = out.Object
	search := leftover.NewSearch(call, out)
	if search == nil {
		return ""
	}
	if out.IsDeferred {
		text = "; its pod template is deferred"
	}
	found, _, err := search.Find(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell what is left over on an adopted object")
	}
	for _, fields := range found {
		text += "; left over by " + wayout.Quote(fields.Manager) + ": " + wayout.List(fields.Paths)
	}
	return text
}

const maxEventNote = 1024

func (o *observer) recordEvents(call *converge.Call, object client.Object, change Change, more string) {
	switch {
	case change.Action == Repaired && !change.isAdoptionOnly():
		o.recordEvent(call, object, corev1.EventTypeWarning, change.verb(), change.String()+more)
	case change.Action != Updated || change.Adopted || change.ContentChanged(): // our own marks mean nothing to the owner's user
		o.recordEvent(call, object, corev1.EventTypeNormal, change.verb(), change.String()+more)
	}
	if change.WriteLoop != "" {
		o.recordEvent(call, object, corev1.EventTypeWarning, "WriteLoop", change.WriteLoop)
	}
}

// recordEvent takes nil for an object that is gone.
func (o *observer) recordEvent(call *converge.Call, object client.Object, eventType, reason, note string) {
	recorder, owner := o.ensurer.recorder, o.calls.Owner
	if recorder == nil {
		return
	}
	var regarding, related runtime.Object = forEvent(call.Target, object), nil
	if owner.Object != nil {
		regarding, related = forEvent(owner.Target, owner.Object), regarding
	}
	recorder.Eventf(regarding, related, eventType, reason, "Ensure", "%s", strings.ToValidUTF8(note[:min(len(note), maxEventNote)], ""))
}

// forEvent leaves of a Secret only its name. A recorder logs the objects of an event that it cannot
// record, and the UID is the key of a checksum, which a reader of events must not have.
func forEvent(target kubeio.Target, obj client.Object) client.Object {
	if obj != nil && !target.Is(kubeio.Secret) {
		return obj
	}
	return target.Blank()
}
