package remove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
)

// A Rest is what pruning has left for a later reconcile.
type Rest struct {
	// Waiting names the objects that go once the set is ready.
	Waiting []string
	// IsPending says that others may go at any time.
	IsPending bool
	// Expiry is how soon the TTL of a Job runs out, or zero.
	Expiry time.Duration
}

// A round is one call of Prune.
type round struct {
	*Pruner
	wanted  *wanted
	isReady bool
	rest    Rest

	calls   []*converge.Call
	errs    []error
	dropped []schema.GroupKind // those that have been listed, and of which nothing lingers
	// lingering is the last stage that has an unwanted object which has yet to go.
	lingering kinds.Stage
}

// Prune deletes the set's objects that are not among its members. Unless it isReady, that is only
// those that could keep it from getting so. One that cannot be deleted does not stop the others of its stage.
func (p *Pruner) Prune(ctx context.Context, given members.Members, isReady bool) (Rest, error) {
	p.NoteUse(ctx)
	r := round{Pruner: p, wanted: &wanted{members: given, owner: p.Set.Owner}, isReady: isReady}
	if err := r.find(ctx); err != nil {
		return Rest{}, err
	}
	r.findDropped(ctx)
	if len(r.calls) > 0 {
		if p.sharesItsLabel() {
			return Rest{}, errSharedLabel
		}
		if p.MayBeInstalledTwice {
			r.calls = withoutOtherInstallations(ctx, r.calls, given)
		}
		r.pruneInReverse(ctx)
	}
	if err := errors.Join(r.errs...); err != nil {
		return r.rest, err
	}
	err := r.forgetDropped(ctx)
	return r.rest, err
}

// find adds the unwanted objects of the Pruner's kinds.
func (r *round) find(ctx context.Context) error {
	for _, list := range r.Kinds {
		kind, err := kindOf(r.Set.Cluster, list)
		if err != nil {
			return fmt.Errorf("cannot prune: %w", err)
		}
		found, err := r.listUnwanted(ctx, kind, r.wanted)
		if kubeio.IsNotServed(err) { // an optional CRD that is not installed, or no longer
			_, err = r.Set.Cluster.NoteNotServed(kind.item, err)
		}
		if err != nil {
			r.errs = append(r.errs, fmt.Errorf("listing %s objects to prune: %w", kind.item.Kind, kubeio.WithWayOut(err)))
		}
		r.add(found)
	}
	return nil
}

// findDropped adds the objects of dropped kinds. Each takes a request, so it waits until they could go.
func (r *round) findDropped(ctx context.Context) {
	dropped := r.droppedKinds()
	for _, kind := range dropped[:min(len(dropped), maxDropped)] {
		if !r.isReady && !kinds.Of(kind).GovernsWorkloads || r.isDenied(kind) || r.isDenied(theRecord) || r.wanted.hasKind(kind) {
			continue
		}
		found, err := r.listRecorded(ctx, kind)
		r.dropped, r.errs = append(r.dropped, kind), append(r.errs, err)
		r.add(slices.DeleteFunc(found, func(obj client.Object) bool { return r.wanted.summary().uids.Has(obj.GetUID()) }))
	}
}

// forgetDropped takes the kinds of which nothing is left to delete off the record.
func (r *round) forgetDropped(ctx context.Context) error {
	if len(r.dropped) == 0 || r.rest.IsPending || r.rest.Expiry > 0 {
		return nil
	}
	err := r.editRecord(ctx, nil, sets.New(slices.DeleteFunc(r.dropped, r.isDenied)...))
	if r.rest.IsPending = apierrors.IsConflict(err); r.rest.IsPending {
		return nil
	}
	return err
}

func (r *round) add(found []client.Object) {
	for _, obj := range found {
		switch call := r.callFor(obj.GetObjectKind().GroupVersionKind(), obj); {
		case isListed(obj) && !call.Child.IsProvenMember(call.GroupKind, obj):
			// Most objects that only inherit the label can be told from the list, at no cost.
		case obj.GetDeletionTimestamp() != nil:
			r.noteLingering(call)
		default:
			r.calls = append(r.calls, call)
		}
	}
}

// noteLingering takes an unwanted object that has yet to go. Its kind stays on the record.
func (r *round) noteLingering(call *converge.Call) {
	r.lingering = max(r.lingering, stageOf(call))
	r.dropped = slices.DeleteFunc(r.dropped, func(kind schema.GroupKind) bool { return kind == call.GroupKind })
}

// pruneInReverse waits between stages only if a workload is to go, which may be the controller of the rest.
func (r *round) pruneInReverse(ctx context.Context) {
	for id, obj := range r.wanted.kept {
		r.wanted.summary().addWorkload(id, obj)
	}
	waits := r.isReady && r.Set.Writer.Stores() && slices.ContainsFunc(r.calls, func(call *converge.Call) bool {
		return mayBeController(call.GroupKind) && !r.isLeft(call)
	})
	for _, call := range inReverse(r.calls) {
		if waits && r.lingering > max(stageOf(call), kinds.Workloads) {
			r.rest.IsPending = true
			return
		}
		out, err := r.prune(ctx, call)
		err = r.excuseDropped(ctx, call.GroupKind, err)
		if r.isLeft(call) {
			r.wanted.noteLeft(call.Identity, call.Child.Given)
		} else if out.Action != converge.Deleted {
			r.wanted.summary().addWorkload(call.Identity, call.Child.Given)
		}
		if remains(out, err) {
			r.noteLingering(call)
		}
		r.errs = append(r.errs, err)
	}
}

func isPrunable(call *converge.Call, obj client.Object) bool {
	return obj != nil && obj.GetDeletionTimestamp() == nil && call.Child.IsProvenMember(call.GroupKind, obj)
}

// prune deletes one object, unless the list shows that it must stay.
func (r *round) prune(ctx context.Context, call *converge.Call) (out converge.Outcome, _ error) {
	listed, deletion := call.Child.Given, Deletion{Why: isUnwanted, wanted: r.wanted}
	if r.wouldGoWithOwner(call.Identity, listed) {
		// A call reports all that it has written each time it ends, so this takes its own.
		if err := r.disown(ctx, r.callFor(call.GVK(), listed)); err != nil {
			return out, err
		}
	}
	if r.wanted.onlyKeeps(call.Identity) || r.isLeft(call) || r.wanted.staysWithAnother(call.Identity) {
		return out, nil
	}
	data, err := deletion.KnownData(call.GroupKind, listed)
	switch {
	case err != nil:
		return out, err
	case data != "" && isListed(listed):
		if r.isReady {
			r.leave(ctx, call, listed, data)
		}
		return out, nil
	case !r.isReady && !kinds.Of(call.GroupKind).GovernsWorkloads:
		if isListed(listed) { // or it may have gone
			r.rest.Waiting = append(r.rest.Waiting, call.String())
		}
		return out, nil
	case r.waitsForJob(listed), r.isPostponed(call):
		return call.Finish(ctx, converge.Outcome{Write: converge.Write{Action: converge.Skipped}}), nil
	}

	out, err = r.delete(ctx, call, deletion)
	r.Memory.postponed.Update(call.Identity, func(last postponement) postponement {
		if !r.Set.Writer.Stores() {
			return last
		}
		if out.Action != converge.Skipped || !IsNeededByPods(call.GroupKind) {
			return postponement{}
		}
		return last.extended(time.Now(), r.wanted.summary().circumstances)
	})
	if out.Action == converge.Skipped {
		log.FromContext(ctx).V(1).Info("Not pruning an object yet", "reason", out.Status.Message)
	}
	r.rest.IsPending = r.rest.IsPending || out.Action == converge.Skipped || out.Action == converge.Updated
	return out, err
}

func (r *round) isPostponed(call *converge.Call) bool {
	holds := r.Memory.postponed.Get(call.Identity).holds(time.Now(), r.wanted.summary().circumstances)
	r.rest.IsPending = r.rest.IsPending || holds
	return holds
}

// waitsForJob reports whether obj is a Job that runs, or is within its TTL.
func (r *round) waitsForJob(obj client.Object) bool {
	job, isJob := kubeio.Typed(obj).(*batchv1.Job)
	if !isJob || !isListed(obj) {
		return false
	}
	left := JobLifeLeft(job)
	if left > 0 && (r.rest.Expiry == 0 || left < r.rest.Expiry) {
		r.rest.Expiry = left
	}
	r.rest.IsPending = r.rest.IsPending || isRunning(job)
	return left > 0 || isRunning(job)
}

// delete goes by the object as the server has it.
func (r *round) delete(ctx context.Context, call *converge.Call, deletion Deletion) (converge.Outcome, error) {
	listed := call.Child.Given
	if isListed(listed) {
		call.Reader.NoteCached()
	}
	out, err := r.runOrLeave(ctx, call, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		live := a.Live.Object
		if !isPrunable(call, live) || r.wanted.has(call.Identity, live.GetUID()) {
			r.recentWrites().forget(call.Identity)
			return converge.Outcome{}, nil
		}
		if isListed(listed) && live.GetUID() != listed.GetUID() || r.waitsForJob(live) {
			return converge.Outcome{}, nil
		}
		return ForGood(ctx, a, r.Memory.Copies.Slot(call), deletion)
	})
	if kubeio.IsNotServed(err) { // its CRD has gone, and the cache does not show that
		_, err = r.Set.Cluster.NoteNotServed(call.GVK(), err)
		return call.Finish(ctx, converge.Outcome{}), err
	}
	return out, err
}
