package converge

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// patch is the write for any change that an apply would get wrong. One request gives the object its
// final content. A second only records which fields are ours, so no harm is done if it never comes.
func (w *write) patch(ctx context.Context, decision plan.Decision) (isStored bool, _ error) {
	reply, err := w.patchContent(ctx, decision)
	if err != nil {
		return false, err
	}
	if isStored, err := w.recordChange(decision, reply); !isStored || err != nil {
		return false, err
	}
	w.rememberMatch(match{}) // the record of the last apply says nothing of the interim entry
	if reply, err = w.recordOwnership(ctx, decision); err == nil {
		w.Live = reply
	}
	return true, err
}

func (w *write) patchContent(ctx context.Context, decision plan.Decision) (kubeio.Live, error) {
	whole, err := w.Live.Whole()
	if err != nil {
		return kubeio.Live{}, err
	}
	var applied client.Object
	if decision.NeedsDryRun {
		// It may well be refused, over the very fields that the patch removes.
		if applied, err = w.tryApply(ctx, w.Writer, decision.Apply); err != nil && !kubeio.IsTurnedDown(err) {
			return kubeio.Live{}, err
		}
	}
	operations, err := decision.ContentPatch(whole, applied)
	if err != nil || len(operations) == 0 {
		return w.Live, err
	}
	writer := w.Writer.Whole()
	if kubeio.IsFake(whole) { // where an apply follows, which would leave an interim entry in place
		return writer.Patch(ctx, operations)
	}
	// A policy may know us by our field manager, and the interim one must not get round it.
	reply, err := writer.Try().Patch(ctx, operations)
	if err != nil || !writer.Stores() {
		return reply, err
	}
	return writer.As(marks.InterimManager(w.Set.Cluster.Manager)).Patch(ctx, operations)
}

// recordOwnership gives the object the entry that an apply would have left.
func (w *write) recordOwnership(ctx context.Context, decision plan.Decision) (kubeio.Live, error) {
	changed, err := w.Live.Whole()
	if err != nil {
		return kubeio.Live{}, err
	}
	if kubeio.IsFake(changed) { // which answers no dry run
		return w.Writer.Apply(ctx, decision.Owned, w.Live.Pin())
	}
	applied, err := w.tryApply(ctx, w.Writer.As(marks.CheckManager), decision.Owned)
	if err != nil {
		return kubeio.Live{}, err
	}
	operations, err := decision.OwnershipPatch(changed, applied, time.Now())
	if err != nil {
		return kubeio.Live{}, err
	}
	return w.writer().Patch(ctx, operations)
}

// tryApply returns the whole result of a dry run, whatever has become of the object's status.
func (w *write) tryApply(ctx context.Context, writer kubeio.Writer, content *tree.Node) (client.Object, error) {
	reply, err := writer.Try().Whole().Apply(ctx, content, w.anyVersion())
	if err != nil {
		return nil, err
	}
	return reply.Whole()
}

func (a *Attempt) anyVersion() kubeio.Pin { return kubeio.Pin{UID: a.Live.Object.GetUID()} }
