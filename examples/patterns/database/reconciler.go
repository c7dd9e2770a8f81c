// Package database runs a database as a StatefulSet, with a generated password,
// volumes that can grow, and a migration that gates each upgrade.
//
// The members run the image in status.migrated. A new spec.image first runs as a
// Job, and Once records its success there. So a migration that fails leaves the
// members as they are, while they can still be scaled, grown and repaired.
// spec.paused stops all of it, as during a restore by hand.
package database

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/readiness"
)

var kinds = wiring.Config{
	Name:     "database",
	For:      &Database{},
	Children: []client.Object{&corev1.Secret{}, &corev1.Service{}, &appsv1.StatefulSet{}, &batchv1.Job{}},
}

type reconciler struct{ kit *wiring.Kit }

// Setup adds the controller to mgr. Nothing watches claims: a wait for them ends by a requeue.
func Setup(ctx context.Context, mgr manager.Manager) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	return builder.Complete(reconcile.AsReconciler(mgr.GetClient(), &reconciler{kit}))
}

// Reconcile leaves it to Report to store status.migrated.
func (r *reconciler) Reconcile(ctx context.Context, db *Database) (reconcile.Result, error) {
	children := r.kit.For(db, ensure.Paused(db.Spec.Paused))
	return children.Report(ctx, r.sync(ctx, children, db), &db.Status.Conditions)
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, db *Database) error {
	secret, err := ensure.Typed(ctx, children, credentials(db), ensure.Generate("password", ensure.Random(32)), ensure.Derive("url", deriveURL(db)))
	if err != nil {
		return err
	}
	if !secret.Status.Ready() {
		return secret.Status.Err()
	}
	if _, err := children.Service(ctx, service(db)); err != nil {
		return err
	}

	// This comes before Once, so the members follow only a success that is stored.
	image := cmp.Or(db.Status.Migrated, db.Spec.Image)
	desired := members(db, image)
	if err := r.kit.Stamp(ctx, children, desired); err != nil {
		return err
	}
	running, err := children.StatefulSet(ctx, desired, ensure.GrowClaims(), ensure.ReplaceStuckPods())
	if err != nil {
		return err
	}

	if db.Status.Migrated != db.Spec.Image && running.Object.Status.ReadyReplicas == 0 {
		return readiness.Waiting("WaitingForMember", "the migration needs a member that is ready").Err()
	}
	job, err := children.Object(ctx, migration(db), ensure.Once(db.Spec.Image, &db.Status.Migrated))
	if err == nil && job.Status.Ready() && image != db.Spec.Image {
		return readiness.Waiting("Migrated", "the members are about to be upgraded").Err()
	}
	return err
}
