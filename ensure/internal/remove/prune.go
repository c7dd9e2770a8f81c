package remove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Memory is what an Ensurer remembers for its Pruners. The zero value is empty.
type Memory struct {
	Copies saved.Memory

	indexed        sync.Map // listKind to struct{}
	postponed      kubeio.Memory[postponement]
	recent         kubeio.Memory[*recentWrites] // by set
	left           kubeio.Memory[tree.Hash]
	uses           kubeio.Memory[lastUse]   // by set
	hasOrphanEntry kubeio.Memory[tree.Hash] // by owner
}

// A Pruner deletes the children of one set that nobody has named.
type Pruner struct {
	Set    *converge.Set
	Memory *Memory
	// Kinds only name the kinds to look at, and are not modified.
	Kinds []client.ObjectList
	// Namespaces is where to look, if not beside the owner.
	Namespaces []string
	// Finalizer is the set's finalizer, or "".
	Finalizer string
	// MayBeInstalledTwice says that neither an owner nor PruneIn bounds the set.
	MayBeInstalledTwice bool

	finalizing finalizerState
	noteUse    sync.Once
}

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
}

// Prune deletes the set's objects that are not among its members. Unless it isReady, that is only
// those that could keep it from getting so. One that cannot be deleted does not stop the others.
func (p *Pruner) Prune(ctx context.Context, given members.Members, isReady bool) (Rest, error) {
	p.NoteUse(ctx)
	r := round{Pruner: p, wanted: &wanted{members: given, owner: p.Set.Owner}, isReady: isReady}
	var calls []*converge.Call
	var errs []error
	for _, list := range p.Kinds {
		kind, err := kindOf(p.Set.Cluster, list)
		if err != nil {
			return Rest{}, fmt.Errorf("cannot prune: %w", err)
		}
		found, err := p.listUnwanted(ctx, kind, r.wanted)
		if kubeio.IsNotServed(err) { // an optional CRD that is not installed, or no longer
			_, err = p.Set.Cluster.NoteNotServed(kind.item, err)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects to prune: %w", kind.item.Kind, kubeio.WithWayOut(err)))
		}
		for _, obj := range found {
			// Most objects that only inherit the label can be told from the list, at no cost.
			if call := p.callFor(kind.item, obj); !isListed(obj) || isPrunable(call, obj) {
				calls = append(calls, call)
			}
		}
	}
	if len(calls) == 0 {
		return Rest{}, errors.Join(errs...)
	}
	if p.sharesItsLabel() {
		return Rest{}, errSharedLabel
	}
	if p.MayBeInstalledTwice {
		calls = withoutOtherInstallations(ctx, calls, given)
	}

	for id, obj := range r.wanted.kept {
		r.wanted.summary().addWorkload(id, obj)
	}
	for _, call := range workloadsFirst(calls) {
		isGone, err := r.prune(ctx, call)
		if p.isLeft(call) {
			r.wanted.noteLeft(call.Identity, call.Child.Given)
		} else if !isGone {
			r.wanted.summary().addWorkload(call.Identity, call.Child.Given)
		}
		errs = append(errs, err)
	}
	return r.rest, errors.Join(errs...)
}

// workloadsFirst puts last what pods need.
func workloadsFirst(calls []*converge.Call) []*converge.Call {
	var first, last []*converge.Call
	for _, call := range calls {
		if IsNeededByPods(call.GroupKind) {
			last = append(last, call)
		} else {
			first = append(first, call)
		}
	}
	return append(first, last...)
}

// isListed is false for an object that is only a name, as the cache has yet to show it.
func isListed(obj client.Object) bool { return obj.GetResourceVersion() != "" }

func isPrunable(call *converge.Call, obj client.Object) bool {
	return obj != nil && obj.GetDeletionTimestamp() == nil && call.Child.IsProvenMember(call.GroupKind, obj)
}

// callFor returns a call that reads a listed object past the cache.
func (p *Pruner) callFor(kind schema.GroupVersionKind, obj client.Object) *converge.Call {
	target, child := kubeio.TargetOf(kind, obj), owner.Child{Given: obj, IsToGo: true}
	if p.Finalizes(target.Identity) {
		child.Reference = owner.NoReference
	}
	call := p.Set.NewCall(target, child)
	call.IsPruning = true
	call.Reader.PassCache()
	return call
}

func (p *Pruner) listUnwanted(ctx context.Context, kind listKind, wanted *wanted) (unwanted []client.Object, _ error) {
	cluster, recent := p.Set.Cluster, p.recentWrites()
	if cluster.IsKnownUnserved(kind.item) {
		return nil, nil
	}
	namespaces, err := p.namespacesOf(kind)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		list := kind.newList()
		// Nearly all that is listed is wanted, and only its name is looked at. So only the rest is copied.
		err := cluster.Client.List(kube.WithoutSecretLogging(ctx, kind.item.GroupKind()), list, p.filterFor(kind), client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				obj := item.(client.Object)
				id := kubeio.TargetOf(kind.item, obj).Identity
				recent.forget(id)
				if !wanted.has(id, obj.GetUID()) || p.wouldGoWithOwner(id, obj) && wanted.onlyKeeps(id) {
					unwanted = append(unwanted, kubeio.WithKind(obj.DeepCopyObject().(client.Object), kind.item))
				} else if wanted.onlyKeeps(id) {
					wanted.noteKept(id, obj)
				}
				return nil
			})
		}
		if err != nil {
			return unwanted, err
		}

		for _, id := range recent.of(kind.item.GroupKind(), namespace) {
			if wanted.has(id, "") {
				continue
			}
			obj, err := kind.newItem()
			if err != nil {
				return unwanted, err
			}
			obj.SetNamespace(id.Namespace)
			obj.SetName(id.Name)
			unwanted = append(unwanted, obj)
		}
	}
	return unwanted, nil
}

// filterFor selects the objects that have the set's label.
func (p *Pruner) filterFor(kind listKind) client.ListOption {
	if _, isIndexed := p.Memory.indexed.Load(kind); isIndexed {
		return client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector(indexName(p.Set.Cluster), p.Set.Owner.Label)}
	}
	return client.MatchingLabels{marks.SetLabel: p.Set.Owner.Label}
}

func (p *Pruner) namespacesOf(kind listKind) ([]string, error) {
	isNamespaced, isKnown, err := p.Set.Cluster.Scope(kind.item)
	switch {
	case err != nil:
		return nil, err
	case isKnown && !isNamespaced, slices.Contains(p.Namespaces, metav1.NamespaceAll):
	case len(p.Namespaces) > 0:
		return p.Namespaces, nil
	case p.Finalizer == "":
		return []string{p.Set.Owner.Namespace}, nil
	}
	return []string{metav1.NamespaceAll}, nil
}

// prune deletes one object, unless the list shows that it must stay.
func (r *round) prune(ctx context.Context, call *converge.Call) (isGone bool, _ error) {
	listed, deletion := call.Child.Given, Deletion{Why: isUnwanted, wanted: r.wanted}
	if r.wouldGoWithOwner(call.Identity, listed) {
		if err := r.disown(ctx, call); err != nil {
			return false, err
		}
	}
	if r.wanted.onlyKeeps(call.Identity) || r.isLeft(call) || r.wanted.staysWithAnother(call.Identity) {
		return false, nil
	}
	data, err := deletion.KnownData(call.GroupKind, listed)
	switch {
	case err != nil:
		return false, err
	case data != "" && isListed(listed):
		if r.isReady {
			r.leave(ctx, call, listed, data)
		}
		return false, nil
	case !r.isReady && !kinds.Of(call.GroupKind).GovernsWorkloads:
		r.rest.Waiting = append(r.rest.Waiting, call.String())
		return false, nil
	case r.waitsForJob(listed), r.isPostponed(call):
		call.Finish(ctx, converge.Outcome{Write: converge.Write{Action: converge.Skipped}})
		return false, nil
	}

	out, err := r.delete(ctx, call, deletion)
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
	return out.Action == converge.Deleted, err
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
