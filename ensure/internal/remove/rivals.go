package remove

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Two sets with one label would each prune what the other wants.

// A lastUse is the last reconcile in which a set's label was used.
type lastUse struct {
	reconcile tree.Hash
	// isShared says that it has used two sets with that label, and wasShared that the one before did.
	isShared, wasShared bool
}

var errSharedLabel = wayout.ForAuthor(errors.New("nothing is pruned, as one reconcile has filled two sets of the same owner and name"),
	"call For once and pass that set on, or tell the sets apart with ensure.Named")

// NoteUse records that the set takes part in the reconcile of ctx, if that is a controller's.
func (p *Pruner) NoteUse(ctx context.Context) {
	p.noteUse.Do(func() {
		id := controller.ReconcileIDFromContext(ctx)
		if id == "" || !p.Set.Writer.Stores() {
			return
		}
		now := tree.Hash(0).Text(string(id))
		p.Memory.uses.Update(kubeio.Identity{Name: p.Set.Owner.Label}, func(last lastUse) lastUse {
			if last.reconcile == now {
				return lastUse{reconcile: now, isShared: true}
			}
			return lastUse{reconcile: now, wasShared: last.isShared}
		})
	})
}

func (p *Pruner) sharesItsLabel() bool {
	last := p.Memory.uses.Get(kubeio.Identity{Name: p.Set.Owner.Label})
	return last.isShared || last.wasShared
}

// withoutOtherInstallations drops what a set without an owner has in namespaces where it was given nothing. The same
// program may have been run for those. Nothing shows then which of the two a cluster-scoped object belongs to.
func withoutOtherInstallations(ctx context.Context, calls []*converge.Call, given members.Members) []*converge.Call {
	namespaces := sets.New("")
	for id := range given {
		namespaces.Insert(id.Namespace)
	}
	isElsewhere := func(call *converge.Call) bool { return !namespaces.Has(call.Namespace) }
	if len(given) == 0 || !slices.ContainsFunc(calls, isElsewhere) {
		return calls
	}
	log.FromContext(ctx).Info("The set has objects in other namespaces, so it is pruned only in its own; use ensure.PruneIn to name them all")
	return slices.DeleteFunc(calls, func(call *converge.Call) bool { return call.Namespace == "" || isElsewhere(call) })
}
