package remove

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// A deletion with --cascade=orphan puts the finalizer "orphan" on the owner, but the garbage collector takes
// that off within moments. What lasts is that it then also leaves every entry of the owner's
// managedFields. So the owner gets an entry that names it: see [marks.OrphanEntry].

// RequireOrphanEntry adds that entry to an owner that has come with the finalizer: from a backup,
// a saved manifest or release 2. It does so also during a pause.
func (p *Pruner) RequireOrphanEntry(ctx context.Context) error {
	o := p.Set.Owner
	if !p.HasFinalizer(o.Object) || !p.Set.Writer.Stores() || !lacksOrphanEntry(o.Object) {
		return nil
	}
	// Behind a cache that strips managedFields, each process looks once.
	if len(o.Object.GetManagedFields()) == 0 && p.Memory.hasOrphanEntry.Get(o.Identity) == o.Hash() {
		return nil
	}
	current, err := o.Read(ctx)
	if err == nil && o.Stays(current) && p.HasFinalizer(current) {
		err = p.completeOwner(ctx, current)
	}
	return kubeio.WithWayOut(err)
}

func lacksOrphanEntry(owner client.Object) bool {
	_, isIntact := marks.FindOrphanEntry(owner)
	return !isIntact && !kubeio.IsFake(owner) && !slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// completeOwner gives the server's owner the finalizer and the entry, in one request.
func (p *Pruner) completeOwner(ctx context.Context, current client.Object) error {
	o, metadata := p.Set.Owner, converge.Lists{}
	if !p.HasFinalizer(current) {
		metadata.Finalizers = append(current.GetFinalizers(), p.Finalizer)
	}
	if lacksOrphanEntry(current) {
		metadata.ManagedFields = marks.WithOrphanEntry(current.GetManagedFields(), o.GVK().GroupVersion())
	}
	if metadata.Finalizers != nil || metadata.ManagedFields != nil {
		if err := o.Patch(ctx, p.Set.Writer, current, metadata.Patch()); err != nil {
			return fmt.Errorf("adding the finalizer to its owner: %w", err)
		}
	}
	if len(o.Object.GetManagedFields()) == 0 && len(current.GetManagedFields()) > 0 {
		p.Memory.hasOrphanEntry.Set(o.Identity, o.Hash())
	}
	return nil
}

// whyChildrenStay returns "" if the server's owner shows that its deletion does not orphan.
func (p *Pruner) whyChildrenStay(ctx context.Context, current client.Object) (string, error) {
	exists, isIntact := marks.FindOrphanEntry(current)
	switch finalizers := current.GetFinalizers(); {
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents), exists && !isIntact:
		return "its deletion orphans them", nil
	case exists, slices.Contains(finalizers, metav1.FinalizerDeleteDependents), kubeio.IsFake(current):
		return "", nil
	}
	sign, err := p.Set.Cluster.Get(ctx, p.oldSign())
	if err != nil && !apierrors.IsForbidden(err) {
		return "", fmt.Errorf("reading %s, which shows whether its children are to be orphaned: %w", p.oldSign().Identity, err)
	}
	if sign.Object != nil && kubeio.HasOwner(sign.Object, current.GetUID()) {
		return "", nil
	}
	return "nothing shows that its deletion does not orphan them", nil
}

// oldSign is the empty ConfigMap that release 2 kept beside an owner. A deletion that orphans takes its reference off.
func (p *Pruner) oldSign() kubeio.Target {
	o := p.Set.Owner
	return o.Beside(kubeio.ConfigMap, marks.FinalizerConfigMap(o.Label, o.UID()))
}

// deleteOldSign only logs an error, as no later reconcile will come.
func (p *Pruner) deleteOldSign(ctx context.Context) {
	sign, _ := p.Set.Cluster.Get(ctx, p.oldSign()) // the role need not have the right any more
	found, _ := sign.Fresh()
	if found.Object() == nil || found.Object().GetLabels()[marks.FinalizerLabel] != p.Set.Owner.Label {
		return
	}
	if err := p.Set.Writer.To(p.oldSign()).Delete(ctx, found, metav1.DeletePropagationBackground); err != nil {
		log.FromContext(ctx).Error(err, "Cannot delete a ConfigMap that is no longer needed; delete it by hand", "name", p.oldSign().Name)
	}
}
