package remove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/readiness"
)

// Finalize deletes the children that would outlive a deleted owner or their controller, apart from data and those that are kept.
// It has taken the finalizer off if it returns neither a wait nor an error.
func (p *Pruner) Finalize(ctx context.Context, given members.Members) (waits []readiness.Status, _ error) {
	o := p.Set.Owner
	set := kubeio.Identity{Name: o.Label}
	if p.Memory.released.Get(set) == o.Hash().Text(p.Finalizer) { // a child's deletion has woken the owner, and the cache has yet to show it gone
		return nil, nil
	}
	current, err := o.Read(ctx)
	// Whoever has removed the finalizer by hand means the children to stay.
	if err != nil || current == nil || current.GetUID() != o.UID() || !p.HasFinalizer(current) {
		return nil, kubeio.WithWayOut(err)
	}
	if current.GetDeletionTimestamp() == nil {
		return nil, errors.New("the server does not show that the owner is being deleted; pass the object that you read from the cluster")
	}
	whyTheyStay, err := p.whyChildrenStay(ctx, current)
	if err != nil {
		return nil, err
	}
	if whyTheyStay == "" {
		waits, err = p.takeDown(ctx, given)
	} else if p.Set.Writer.Stores() {
		p.markOrphans(ctx)
	}
	if err != nil || len(waits) > 0 || !p.Set.Writer.Stores() {
		return waits, err
	}

	if err := p.removeFinalizer(ctx, current); err != nil {
		return nil, kubeio.WithWayOut(err)
	}
	p.Memory.released.Set(set, o.Hash().Text(p.Finalizer))
	log.FromContext(ctx).Info("Removed the finalizer", "finalizer", p.Finalizer)
	if whyTheyStay != "" {
		log.FromContext(ctx).Info("The children of a deleted owner stay, as "+whyTheyStay, "label", marks.SetLabel+"="+o.Label)
		p.deleteOldSign(ctx)
	}
	return nil, nil
}

// RetireFinalizer takes the finalizer off for a set that is meant to be empty, and has been pruned. Its
// operator may never make that set again. isPending says that the finalizer must stay for now.
func (p *Pruner) RetireFinalizer(ctx context.Context) (isPending bool, _ error) {
	o := p.Set.Owner
	if !p.Set.Writer.Stores() || !p.HasFinalizer(o.Object) {
		return false, nil
	}
	calls, _, err := p.listRemaining(ctx, nil)
	if err != nil || slices.ContainsFunc(calls, func(c *converge.Call) bool { return !p.isLeft(c) && c.Child.IsProvenMember(c.GroupKind, c.Child.Given) }) {
		return true, err
	}
	current, err := o.Read(ctx)
	if err != nil || !o.Stays(current) || !p.HasFinalizer(current) {
		return false, kubeio.WithWayOut(err)
	}
	if o.Compare(current) != owner.Current {
		return true, nil
	}
	if err = p.removeFinalizer(ctx, current); apierrors.IsConflict(err) {
		return true, nil
	}
	return false, kubeio.WithWayOut(err)
}

// takeDown deletes stage by stage, and returns a wait for each child of the stage that is
// still there. One that cannot be deleted does not stop the others of its stage.
func (p *Pruner) takeDown(ctx context.Context, given members.Members) (waits []readiness.Status, _ error) {
	calls, unfinished, err := p.listRemaining(ctx, given)
	errs, wanted := []error{err}, &wanted{owner: p.Set.Owner}
	for _, call := range inReverse(calls) {
		if stageOf(call) < unfinished && p.Set.Writer.Stores() {
			break
		}
		member := given.Find(call.Identity)
		if member != nil && member.Kept != nil || kubeio.HasAnnotation(call.Child.Given, marks.KeptAnnotation) || p.isLeft(call) || wanted.staysWithAnother(call.Identity) {
			wanted.noteLeft(call.Identity, call.Child.Given)
			continue
		}
		out, err := p.runOrLeave(ctx, call, func(ctx context.Context, a *converge.Attempt) (out converge.Outcome, err error) {
			if a.Live.Object == nil || !a.Child.IsProvenMember(a.GroupKind, a.Live.Object) {
				return out, nil
			}
			if a.Live.Object.GetDeletionTimestamp() == nil {
				out, err = ForGood(ctx, a, p.Memory.Copies.Slot(call), Deletion{Why: outlivesOwner, wanted: wanted})
			}
			if live := a.Live.Object; live != nil && live.GetDeletionTimestamp() != nil && (err == nil || converge.IsWait(err)) {
				err = a.Wait(readiness.ReasonTerminating, describeDeletion(live))
			}
			return out, err
		})
		if kubeio.IsRefusal(err) && p.isCollected(call.Child.Given) {
			log.FromContext(ctx).Info("Leaving a child to the garbage collector", "reason", err.Error())
			continue
		}
		err = p.excuseDropped(ctx, call.GroupKind, err)
		errs = append(errs, err)
		if remains(out, err) {
			unfinished = max(unfinished, stageOf(call))
		}
		if p.isLeft(call) {
			wanted.noteLeft(call.Identity, call.Child.Given)
		}
		if out.Status != nil && !out.Status.Ready() {
			waits = append(waits, *out.Status)
		}
	}
	return waits, errors.Join(errs...)
}

func describeDeletion(live client.Object) string {
	if len(live.GetFinalizers()) == 0 {
		return isBeingDeleted
	}
	return isBeingDeleted + ", and waits for the finalizer " + strings.Join(live.GetFinalizers(), ", ")
}

// listRemaining returns a call for each object that is left to the finalizer, as the server
// has them now. unlisted is the last stage of a kind that an error leaves out.
func (p *Pruner) listRemaining(ctx context.Context, given members.Members) (calls []*converge.Call, unlisted kinds.Stage, errs error) {
	hasController := sync.OnceValue(func() bool { return p.hasController(ctx, given) })
	add := func(kind schema.GroupKind, children []client.Object, err error) {
		if err != nil {
			unlisted, errs = max(unlisted, kinds.StageOf(kind)), errors.Join(errs, err)
		}
		for _, child := range children {
			if p.isLeftToFinalizer(kind, child) && (p.needsFinalizer(child) || !p.isCollected(child) || hasController()) {
				calls = append(calls, p.callFor(child.GetObjectKind().GroupVersionKind(), child))
			}
		}
	}
	dropped := p.droppedKinds()
	if len(dropped) > maxDropped {
		return nil, 0, fmt.Errorf("the owner's annotation %s has more than %d kinds that are not pruned; remove those that it has no children of",
			marks.KindsAnnotation(p.Set.Owner.Label), maxDropped)
	}
	for _, list := range p.Kinds {
		kind, err := kindOf(p.Set.Cluster, list)
		if err != nil {
			return nil, 0, err
		}
		// The kind may have been installed within the minute for which it is taken for absent.
		p.Set.Cluster.ForgetUnserved(kind.item.GroupKind())
		children, err := p.listLive(ctx, kind, p.whereAnyMayRemain(kind, given))
		add(kind.item.GroupKind(), children, err)
	}
	for _, kind := range dropped {
		children, err := p.listRecorded(ctx, kind)
		add(kind, children, err)
	}
	return calls, unlisted, errs
}

// needsFinalizer reports whether an object is to go with the owner, and nothing else would delete it.
func (p *Pruner) needsFinalizer(obj client.Object) bool {
	return p.Set.Owner.CannotOwn(obj.GetNamespace()) || isLeftToFinalizer(obj)
}

// isLeftToFinalizer is false for an object that has got another owner since.
func isLeftToFinalizer(obj client.Object) bool {
	return marks.PolicyOf(obj).IsFinalized() && len(obj.GetOwnerReferences()) == 0
}

// isCollected reports whether the garbage collector takes an object once the owner has gone.
func (p *Pruner) isCollected(obj client.Object) bool {
	o := p.Set.Owner
	return !o.CannotOwn(obj.GetNamespace()) && len(obj.GetOwnerReferences()) == 1 && kubeio.HasOwner(obj, o.UID())
}

// isLeftToFinalizer reports whether the garbage collector would not take an object, or might take
// its controller first. A retained workload counts too, as what its pods need is to stay with it.
func (p *Pruner) isLeftToFinalizer(kind schema.GroupKind, obj client.Object) bool {
	stage := kinds.StageOf(kind)
	needsWorkload := stage == kinds.Extensions || stage == kinds.Resources && len(obj.GetFinalizers()) > 0
	return p.needsFinalizer(obj) || needsWorkload && p.isCollected(obj) || stage == kinds.Workloads && marks.PolicyOf(obj) == marks.Retain
}

// hasController reports whether the set has a workload that other children may need in order to go. It errs towards yes.
func (p *Pruner) hasController(ctx context.Context, given members.Members) bool {
	for id, m := range given {
		if mayBeController(id.GroupKind) && m.Object != nil {
			return true
		}
	}
	return slices.ContainsFunc(p.Kinds, func(list client.ObjectList) bool {
		kind, err := kindOf(p.Set.Cluster, list)
		if err != nil || !mayBeController(kind.item.GroupKind()) {
			return false
		}
		workloads, err := p.listLive(ctx, kind, p.namespacesOf(kind))
		return err != nil || len(workloads) > 0
	})
}

// whereAnyMayRemain returns the namespaces in which to list a kind past the cache. A child that is missed would stay for ever.
// So one is left out only if a cache of all children, the recent writes and the reconcile's own calls all show nothing there.
func (p *Pruner) whereAnyMayRemain(kind listKind, given members.Members) []string {
	namespaces, groupKind := p.namespacesOf(kind), kind.item.GroupKind()
	cached, areAll := p.allCached(kind, namespaces)
	if isNamespaced, _, _ := p.Set.Cluster.Scope(kind.item); !isNamespaced || !areAll {
		return namespaces
	}
	occupied, recent := sets.New[string](), p.recentWrites()
	for _, obj := range cached {
		recent.forget(kubeio.TargetOf(kind.item, obj).Identity)
		// The cache may have yet to show a custom resource's finalizer.
		if p.isLeftToFinalizer(groupKind, obj) || kinds.StageOf(groupKind) == kinds.Resources {
			occupied.Insert(obj.GetNamespace())
		}
	}
	for _, id := range recent.of(groupKind, namespaces) {
		occupied.Insert(id.Namespace)
	}
	for id := range given {
		if id.GroupKind == groupKind && p.Finalizes(id) {
			occupied.Insert(id.Namespace)
		}
	}
	if len(occupied) > 0 && namespaces[0] == metav1.NamespaceAll {
		return namespaces
	}
	return sets.List(occupied)
}
