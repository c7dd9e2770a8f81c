package remove

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// leftAs hashes what it depends on that an unwanted object is data.
func (p *Pruner) leftAs(obj client.Object) tree.Hash {
	return p.Set.Owner.Hash().Text(string(obj.GetUID())).Number(uint64(obj.GetGeneration())).Text(string(marks.PolicyOf(obj)))
}

// isLeft reports whether leave has been called for the listed object.
func (p *Pruner) isLeft(call *converge.Call) bool {
	return p.Set.Writer.Stores() && p.Memory.left.Get(call.Identity) == p.leftAs(call.Child.Given)
}

// leave tells the Observer that an unwanted object stays, since it holds data.
func (p *Pruner) leave(ctx context.Context, call *converge.Call, obj client.Object, data string) {
	if p.Set.Writer.Stores() {
		p.Memory.left.Set(call.Identity, p.leftAs(obj))
	}
	if o := p.Set.Owner; o.IsTerminating() && kubeio.HasOwner(obj, o.UID()) {
		return // the garbage collector takes it
	}
	p.Set.Observer.Left(ctx, call, obj, "is no longer wanted, and stays, as deleting it would delete "+data)
}

// wouldGoWithOwner reports whether an object is to be retained, and still has the reference that an earlier release gave it.
func (p *Pruner) wouldGoWithOwner(id kubeio.Identity, obj client.Object) bool {
	return id.Namespace == "" && kinds.Of(id.GroupKind).IsRetained && marks.PolicyOf(obj) == "" && kubeio.HasOwner(obj, p.Set.Owner.UID())
}

// disown takes that reference off.
func (p *Pruner) disown(ctx context.Context, call *converge.Call) error {
	_, err := call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		if a.Live.Object == nil || !p.wouldGoWithOwner(a.Identity, a.Live.Object) {
			return converge.Outcome{}, nil
		}
		others := slices.DeleteFunc(slices.Clone(a.Live.Object.GetOwnerReferences()),
			func(reference metav1.OwnerReference) bool { return reference.UID == p.Set.Owner.UID() })
		err := a.Edit(ctx, converge.Lists{OwnerReferences: others}.Patch(), "metadata.ownerReferences")
		return converge.Outcome{Object: a.Live.Object}, err
	})
	return err
}

// runOrLeave runs a call that deletes, and leaves the object if it turns out to hold data.
func (p *Pruner) runOrLeave(ctx context.Context, call *converge.Call, try func(context.Context, *converge.Attempt) (converge.Outcome, error)) (converge.Outcome, error) {
	var lost *DataError
	var live client.Object
	out, err := call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		out, err := try(ctx, a)
		if live = a.Live.Object; errors.As(err, &lost) {
			return converge.Outcome{}, nil
		}
		return out, err
	})
	if lost != nil {
		p.leave(ctx, call, live, lost.Data)
	}
	return out, err
}
