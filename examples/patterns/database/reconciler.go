// Package database runs a database as a StatefulSet, with a generated password,
// volumes that can grow, and a migration that gates each upgrade.
//
// The members run the image in status.migrated. A new spec.image first runs as a
// Job, and Once records its success there. So a migration that fails leaves the
// members as they are, while they can still be scaled, grown and repaired.
package database

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

type reconciler struct {
	client  client.Client
	ensurer *ensure.Ensurer
}

func newReconciler(c client.Client, uncached client.Reader, opts ...ensure.EnsurerOption) *reconciler {
	return &reconciler{client: c, ensurer: ensure.New(c, "database", append(opts, ensure.WithAPIReader(uncached), ensure.WithExplain())...)}
}

// Setup adds the controller to mgr. Nothing watches claims: a wait for them ends by a requeue.
func Setup(mgr manager.Manager, opts ...ensure.EnsurerOption) error {
	r := newReconciler(mgr.GetClient(), mgr.GetAPIReader(), opts...)
	return builder.ControllerManagedBy(mgr).For(&Database{}).
		Owns(&corev1.Service{}).Owns(&appsv1.StatefulSet{}).Owns(&batchv1.Job{}).
		Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{}). // it has the Database's name, and no owner
		Complete(reconcile.AsReconciler(mgr.GetClient(), r))
}

func (r *reconciler) Reconcile(ctx context.Context, db *Database) (reconcile.Result, error) {
	migrated := db.Status.Migrated
	children := r.ensurer.For(db)
	status, result, err := children.Finish(ctx, r.sync(ctx, children, db))
	hasNewCondition := meta.SetStatusCondition(&db.Status.Conditions, status.Condition("Ready", db.Generation))
	if hasNewCondition || db.Status.Migrated != migrated {
		if updateErr := r.client.Status().Update(ctx, db); updateErr != nil {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, db *Database) error {
	// The claims outlive the Database, and are of no use without their password.
	secret, err := ensure.Typed(ctx, children, credentials(db), ensure.NoOwnerReference(),
		ensure.Generate("password", ensure.Random(32)), ensure.Derive("url", deriveURL(db)))
	if err != nil || !secret.Status.Ready() {
		return err
	}
	if _, err := children.Service(ctx, service(db)); err != nil {
		return err
	}

	// This comes before Once, so the members follow only a success that is stored.
	image := cmp.Or(db.Status.Migrated, db.Spec.Image)
	desired := members(db, image)
	if err := checksum.Stamp(ctx, r.client, db.Namespace, &desired.Spec.Template, checksum.Using(secret.Object)); err != nil {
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
