package remove

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// An orphanSign is an empty ConfigMap that shows whether the owner was deleted with --cascade=orphan.
//
// Such a deletion puts the finalizer "orphan" on the owner, but the garbage collector takes that off
// within moments. What lasts is that its dependents have lost their references. So it gets one that is there for this.
type orphanSign struct {
	kubeio.Target
	set   *converge.Set
	known *kubeio.Memory[bool] // it has been seen to exist
}

func (p *Pruner) orphanSign() orphanSign {
	o := p.Set.Owner
	return orphanSign{o.Beside(kubeio.ConfigMap, marks.FinalizerConfigMap(o.Label, o.UID())), p.Set, &p.Memory.hasOrphanSign}
}

// RequireOrphanSign creates the ConfigMap for an owner that has come with the finalizer, from
// a backup or a saved manifest. Nothing on the owner shows that, so each process looks once, also during a pause.
func (p *Pruner) RequireOrphanSign(ctx context.Context) error {
	o := p.Set.Owner
	if !p.HasFinalizer(o.Object) || !p.Set.Writer.Stores() {
		return nil
	}
	sign := p.orphanSign()
	if kubeio.IsFake(o.Object) || sign.known.Get(sign.Identity) {
		return nil
	}
	found, err := sign.read(ctx)
	if err != nil || found.Object() != nil {
		sign.known.Set(sign.Identity, err == nil)
		return kubeio.WithWayOut(err)
	}
	// One that is created after a deletion that orphans would keep its reference, and deny that.
	current, err := o.Read(ctx)
	if err == nil && o.Stays(current) && p.HasFinalizer(current) {
		err = sign.create(ctx)
	}
	return kubeio.WithWayOut(err)
}

// create leaves one that exists as it is, since it may just have lost its reference.
func (s orphanSign) create(ctx context.Context) error {
	o := s.set.Owner
	if kubeio.IsFake(o.Object) {
		return nil
	}
	obj := s.Unstructured()
	obj.SetLabels(map[string]string{marks.FinalizerLabel: o.Label})
	obj.SetOwnerReferences([]metav1.OwnerReference{o.Reference()})
	kubeio.Annotate(obj, "kubernetes.io/description", "Shows whether "+o.String()+" is deleted with --cascade=orphan. It goes along with that.")
	if _, err := s.set.Writer.To(s.Target).Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating ConfigMap %s for its owner's finalizer: %w", s.Name, err)
	}
	s.known.Set(s.Identity, true)
	return nil
}

// read finds none after a deletion in the foreground, or of the whole namespace.
func (s orphanSign) read(ctx context.Context) (kubeio.Fresh, error) {
	if kubeio.IsFake(s.set.Owner.Object) {
		return kubeio.Fresh{}, nil
	}
	live, err := s.set.Cluster.Get(ctx, s.Target)
	if err != nil {
		return kubeio.Fresh{}, fmt.Errorf("reading ConfigMap %s, which shows whether its children are to be orphaned: %w", s.Name, err)
	}
	return live.Fresh()
}

// delete only logs an error, as no later reconcile will come.
func (s orphanSign) delete(ctx context.Context, found kubeio.Fresh) {
	s.known.Set(s.Identity, false)
	if found.Object() == nil || found.Object().GetLabels()[marks.FinalizerLabel] != s.set.Owner.Label {
		return
	}
	if err := s.set.Writer.To(s.Target).DeleteAnyVersion(ctx, found); err != nil {
		log.FromContext(ctx).Error(err, "Cannot delete a ConfigMap that is no longer needed; delete it by hand", "name", s.Name)
	}
}
