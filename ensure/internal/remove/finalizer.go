package remove

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// finalizerState is what one set has done about its finalizer.
type finalizerState struct {
	mu   sync.Mutex
	isOn bool // the server's owner has been seen to have it
}

// HasFinalizer reports whether a version of the owner has the set's finalizer.
func (p *Pruner) HasFinalizer(obj client.Object) bool {
	return p.Finalizer != "" && slices.Contains(obj.GetFinalizers(), p.Finalizer)
}

// Finalizes reports whether an object cannot refer to the owner, and the finalizer will find and delete it.
func (p *Pruner) Finalizes(id kubeio.Identity) bool {
	return p.Set.Owner.CannotOwn(id.Namespace) && p.finalizerFinds(id)
}

func (p *Pruner) finalizerFinds(id kubeio.Identity) bool {
	return p.Finalizer != "" && (id.Namespace == "" || len(p.Namespaces) == 0 || isIn(p.Namespaces, id.Namespace)) && p.prunes(id.GroupKind)
}

// TakeCharge returns the terms on which an object of a manifest is written. Data is retained, unless it is Disposable.
// The rest is marked for the finalizer if it cannot refer to the owner, or if its order matters: the garbage
// collector takes all at once, in the foreground even before the finalizer runs.
func (p *Pruner) TakeCharge(id kubeio.Identity, obj client.Object, child owner.Child, orderMatters bool) owner.Child {
	if child.Policy == "" {
		if data, _ := (Deletion{}).KnownData(id.GroupKind, obj); data != "" { // the write has the error
			child.Policy = marks.Retain
		}
	}
	isAsUsual := child.Reference == owner.ControllerReference && len(obj.GetOwnerReferences()) == 0
	isCalledFor := p.Set.Owner.CannotOwn(id.Namespace) || orderMatters && isAsUsual
	switch {
	case !isCalledFor || !p.finalizerFinds(id):
	case child.Policy == "":
		child.Policy, child.Reference = marks.Finalized, owner.NoReference
	case child.Policy == marks.Disposable:
		child.Policy, child.Reference = marks.FinalizedDisposable, owner.NoReference
	}
	return child
}

// dependsOnFinalizer reports whether the attempt's object would stay without it, or might go after its controller.
func (p *Pruner) dependsOnFinalizer(a *converge.Attempt) bool {
	if a.Child.Policy == marks.Retain {
		return false
	}
	goesFirst := a.Child.WantsReference() && kinds.StageOf(a.GroupKind) > kinds.Workloads
	return (goesFirst || a.Child.Policy.IsFinalized() || p.Set.Owner.CannotOwn(a.Namespace)) && p.finalizerFinds(a.Identity)
}

// RequireFinalizer puts the finalizer on the owner if the attempt's object depends on it. It returns a wait if the owner is leaving.
func (p *Pruner) RequireFinalizer(ctx context.Context, a *converge.Attempt) error {
	o := p.Set.Owner
	// For a new child the cache is not believed. It may show an owner that has gone, and the child would stay for ever.
	if p.Finalizer == "" || !a.Writer.Stores() || a.Live.Object != nil && p.HasFinalizer(o.Object) || !p.dependsOnFinalizer(a) {
		return nil
	}
	p.finalizing.mu.Lock()
	defer p.finalizing.mu.Unlock()
	if p.finalizing.isOn {
		return nil
	}
	current, err := o.Read(ctx)
	if err != nil {
		return err
	}
	if !o.Stays(current) {
		return a.Wait(readiness.ReasonTerminating, converge.OwnerIsBeingDeleted)
	}
	err = p.completeOwner(ctx, current)
	p.finalizing.isOn = err == nil
	return err
}

// removeFinalizer takes the owner as the server has it. It is pinned to that, so that it drops nobody else's.
func (p *Pruner) removeFinalizer(ctx context.Context, current client.Object) error {
	others := slices.DeleteFunc(current.GetFinalizers(), func(name string) bool { return name == p.Finalizer })
	return client.IgnoreNotFound(p.Set.Owner.Patch(ctx, p.Set.Writer, current, converge.Lists{Finalizers: others}.Patch()))
}

// MarkKept stores on the children that the finalizer would delete that they are kept, as the reconcile that deletes may not get as far as Keep.
func (p *Pruner) MarkKept(ctx context.Context, given members.Members) (err error) {
	if p.Finalizer == "" || !p.Set.Writer.Stores() || p.Set.IsPaused {
		return nil
	}
	for id, m := range given {
		if m.Kept != nil && p.finalizerFinds(id) && !p.Set.Cluster.IsKnownUninstalled(m.Kept.GVK()) {
			err = errors.Join(err, p.markKept(ctx, *m.Kept, true))
		}
	}
	return err
}

// markOrphans marks as kept what All has left to the finalizer, so that another owner can adopt it.
// It only logs an error, as a deletion that orphans must not depend on the children.
func (p *Pruner) markOrphans(ctx context.Context) {
	o := p.Set.Owner
	for kind := range marks.KindsOf(o.Object, o.Label) {
		if !p.prunes(kind) {
			continue
		}
		children, err := p.listRecorded(ctx, kind)
		for _, child := range children {
			err = errors.Join(err, p.markKept(ctx, kubeio.TargetOf(child.GetObjectKind().GroupVersionKind(), child), true))
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot mark orphaned children; for another owner to adopt them, remove their label "+marks.SetLabel)
		}
	}
}

// UnmarkKept takes the members of a reconcile that has run to its end.
func (p *Pruner) UnmarkKept(ctx context.Context, given members.Members) (err error) {
	if p.Finalizer == "" || !p.Set.Writer.Stores() {
		return nil
	}
	for _, m := range given {
		if m.Kept == nil && m.Object != nil && kubeio.HasAnnotation(m.Object, marks.KeptAnnotation) {
			err = errors.Join(err, p.markKept(ctx, kubeio.TargetOf(m.Object.GetObjectKind().GroupVersionKind(), m.Object), false))
		}
	}
	return err
}

func (p *Pruner) markKept(ctx context.Context, target kubeio.Target, isKept bool) error {
	call := p.Set.NewCall(target, owner.Child{Given: target.Blank(), Reference: owner.NoReference})
	_, err := call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		live := a.Live.Object
		if live == nil || !a.Child.IsOurs(live) || kubeio.HasAnnotation(live, marks.KeptAnnotation) == isKept || isKept && !p.needsFinalizer(live) {
			return converge.Outcome{}, nil
		}
		patch := converge.Annotations(map[string]string{marks.KeptAnnotation: ""})
		if !isKept {
			patch.Put(&tree.Node{Name: marks.KeptAnnotation, Text: "null"}, "metadata", "annotations")
		}
		return converge.Outcome{}, a.Merge(ctx, patch)
	})
	if kubeio.IsNotServed(err) {
		return nil
	}
	return err
}
