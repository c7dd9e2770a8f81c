package remove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/readiness"
)

// All reads in this file go past the cache, since a child that they miss would stay for ever.

// Finalize deletes the children that would outlive a deleted owner, apart from data and those that are kept.
// It has taken the finalizer off if it returns neither a wait nor an error.
func (p *Pruner) Finalize(ctx context.Context, given members.Members) (waits []readiness.Status, _ error) {
	o := p.Set.Owner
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
		waits, err = p.deleteUnowned(ctx, given)
	}
	if err != nil || len(waits) > 0 || !p.Set.Writer.Stores() {
		return waits, err
	}

	if err := p.removeFinalizer(ctx, current); err != nil {
		return nil, kubeio.WithWayOut(err)
	}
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
	calls, err := p.listUnowned(ctx)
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

// deleteUnowned returns a wait for each child that is still there. One that cannot be deleted does not stop the others.
func (p *Pruner) deleteUnowned(ctx context.Context, given members.Members) (waits []readiness.Status, _ error) {
	calls, err := p.listUnowned(ctx)
	errs, wanted := []error{err}, &wanted{owner: p.Set.Owner}
	for _, call := range workloadsFirst(calls) {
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
		errs = append(errs, err)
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

// listUnowned returns a call for each object with the set's label that cannot refer to the owner. An error leaves out one kind.
func (p *Pruner) listUnowned(ctx context.Context) (calls []*converge.Call, _ error) {
	var errs []error
	for _, list := range p.Kinds {
		kind, err := kindOf(p.Set.Cluster, list)
		if err != nil {
			return nil, err
		}
		children, err := p.listAll(ctx, kind)
		if kubeio.IsNotServed(err) { // any other version will do
			var versions []string
			if versions, err = p.Set.Cluster.NoteNotServed(kind.item, err); len(versions) > 0 {
				kind.item.Version = versions[0]
				children, err = p.listAll(ctx, kind)
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects: %w", kind.item.Kind, kubeio.WithWayOut(err)))
		}
		for i := range children {
			if p.Set.Owner.CannotOwn(children[i].GetNamespace()) {
				calls = append(calls, p.callFor(kind.item, &children[i]))
			}
		}
	}
	return calls, errors.Join(errs...)
}

func (p *Pruner) listAll(ctx context.Context, kind listKind) (children []unstructured.Unstructured, _ error) {
	// The kind may have been installed within the minute for which it is taken for absent.
	p.Set.Cluster.ForgetUnserved(kind.item.GroupKind())
	namespaces, err := p.namespacesOf(kind)
	for _, namespace := range namespaces {
		list, err := p.Set.Cluster.ListUnstructured(ctx, kind.item, client.MatchingLabels{marks.SetLabel: p.Set.Owner.Label}, client.InNamespace(namespace))
		if err != nil {
			return nil, err
		}
		children = append(children, list.Items...)
	}
	return children, err
}
