package remove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Memory is what an Ensurer remembers for its Pruners. The zero value is empty.
type Memory struct {
	Copies saved.Memory

	indexed       sync.Map // listKind to struct{}
	postponed     kubeio.Memory[postponement]
	recent        kubeio.Memory[*recentWrites] // by set
	hasOrphanSign kubeio.Memory[bool]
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

	finalizing finalizerState
}

// Prune deletes the set's objects that are not among its members. One that cannot be deleted
// does not stop the others. isPending says that some must wait for a later reconcile.
func (p *Pruner) Prune(ctx context.Context, given members.Members) (isPending bool, _ error) {
	var errs []error
	wanted := &wanted{members: given, owner: p.Set.Owner}
	for _, list := range p.Kinds {
		kind, err := kindOf(p.Set.Cluster, list)
		if err != nil {
			return false, fmt.Errorf("cannot prune: %w", err)
		}
		candidates, err := p.listUnwanted(ctx, kind, wanted)
		if kubeio.IsNotServed(err) { // an optional CRD that is not installed, or no longer
			_, err = p.Set.Cluster.NoteNotServed(kind.item, err)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects to prune: %w", kind.item.Kind, kubeio.WithWayOut(err)))
		}
		for _, candidate := range candidates {
			out, err := p.prune(ctx, p.callFor(kind.item, candidate), wanted)
			errs = append(errs, err)
			isPending = isPending || out.Action == converge.Skipped || out.Action == converge.Updated
		}
	}
	return isPending, errors.Join(errs...)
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
				if !wanted.has(id, obj.GetUID()) {
					unwanted = append(unwanted, kubeio.WithKind(obj.DeepCopyObject().(client.Object), kind.item))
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

// prune deletes one candidate. That is only a name if the cache has yet to show it.
func (p *Pruner) prune(ctx context.Context, call *converge.Call, wanted *wanted) (converge.Outcome, error) {
	listed := call.Child.Given
	isPrunable := func(obj client.Object) bool {
		return obj != nil && obj.GetDeletionTimestamp() == nil && call.Child.IsProvenMember(call.GroupKind, obj)
	}
	isListed := listed.GetResourceVersion() != ""
	if isListed {
		// Most objects that only inherit the label can be told from the list, at no cost.
		if !isPrunable(listed) {
			return converge.Outcome{}, nil
		}
		call.Reader.NoteCached()
	}
	circumstances := wanted.summary().circumstances
	if p.Memory.postponed.Get(call.Identity).holds(time.Now(), circumstances) {
		return call.Finish(ctx, converge.Outcome{Write: converge.Write{Action: converge.Skipped}}), nil
	}

	out, err := call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		live := a.Live.Object
		if !isPrunable(live) || wanted.has(call.Identity, live.GetUID()) {
			p.recentWrites().forget(call.Identity)
			return converge.Outcome{}, nil
		}
		if isListed && live.GetUID() != listed.GetUID() {
			return converge.Outcome{}, nil
		}
		return ForGood(ctx, a, p.Memory.Copies.Slot(call), Deletion{Why: isUnwanted, wanted: wanted})
	})
	if kubeio.IsNotServed(err) { // its CRD has gone, and the cache does not show that
		_, err = p.Set.Cluster.NoteNotServed(call.GVK(), err)
		return call.Finish(ctx, converge.Outcome{}), err
	}
	p.Memory.postponed.Update(call.Identity, func(last postponement) postponement {
		if !p.Set.Writer.Stores() {
			return last
		}
		if out.Action != converge.Skipped || !isNeededByPods(call.Identity) {
			return postponement{}
		}
		return last.extended(time.Now(), circumstances)
	})
	if out.Action == converge.Skipped {
		log.FromContext(ctx).V(1).Info("Not pruning an object yet", "reason", out.Status.Message)
	}
	return out, err
}
