// Package quorum restarts and removes the members of a quorum database in the database's own order.
//
// A new image or a rotated certificate restarts one member at a time, only while
// the database is healthy, and the leader last. A scale-down takes one member at
// a time too, and keeps its pod until the database has let it go.
package quorum

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
)

var kinds = wiring.Config{
	Name:     "quorum",
	For:      &Store{},
	Children: []client.Object{&corev1.Service{}, &appsv1.StatefulSet{}},
}

type reconciler struct {
	kit   *wiring.Kit
	admin Admin
}

// Setup adds the controller to mgr. Nothing watches the database: a wait for it ends by a requeue.
func Setup(ctx context.Context, mgr manager.Manager, admin Admin) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	return builder.Complete(reconcile.AsReconciler(mgr.GetClient(), &reconciler{kit, admin}))
}

func (r *reconciler) Reconcile(ctx context.Context, store *Store) (reconcile.Result, error) {
	children := r.kit.For(store)
	return children.Report(ctx, r.sync(ctx, children, store), &store.Status.Conditions)
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, store *Store) error {
	desired, live := members(store), members(store) // live stays so if there is none yet
	_, err := children.Service(ctx, peers(store))
	if err := errors.Join(err, client.IgnoreNotFound(children.Live(ctx, live)), r.kit.Stamp(ctx, children, desired)); err != nil {
		return err
	}
	// A wait for a member to leave must not hold up the repair of another.
	replicas, wait := r.scale(ctx, store, *live.Spec.Replicas)
	desired.Spec.Replicas = &replicas
	_, err = children.StatefulSet(ctx, desired, ensure.Roll(func(ctx context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
		leader, err := r.admin.Leader(ctx, store)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(outdated, func(pod corev1.Pod) bool { return pod.Name != leader }); i >= 0 {
			return &outdated[i], nil
		}
		return &outdated[0], r.admin.StepDown(ctx, store, leader)
	}))
	return errors.Join(err, wait)
}

// scale returns how many pods there may be now, also along with an error.
func (r *reconciler) scale(ctx context.Context, store *Store, running int32) (int32, error) {
	replicas, last := store.Spec.Replicas, fmt.Sprint(store.Name, "-", running-1)
	var err error
	if replicas < running {
		replicas, err = running-1, r.admin.Decommission(ctx, store, last)
	} else if store.Status.Leaving == last { // the scale-down was taken back
		err = r.admin.Recommission(ctx, store, last)
	}
	if err != nil {
		store.Status.Leaving = last
		return running, err
	}
	store.Status.Leaving = ""
	return replicas, nil
}
