package migration

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// Reconciler is the port of handMade. The guide quotes this file.
type Reconciler struct {
	client      client.Client
	kit         *wiring.Kit
	accounts    *accounts
	oldManagers []string
}

func configFor(namespace string) wiring.Config {
	config := wiring.Config{Name: "shop", For: &App{}, Children: []client.Object{
		&corev1.Secret{}, &corev1.Service{}, &batchv1.Job{}, &appsv1.Deployment{}, &appsv1.StatefulSet{},
	}}
	config.Namespaces = []string{namespace}
	return config
}

func (r *Reconciler) setUp(ctx context.Context, mgr manager.Manager, config wiring.Config) error {
	kit, builder, err := wiring.New(ctx, mgr, config)
	if err != nil {
		return err
	}
	r.client, r.kit = mgr.GetClient(), kit
	return builder.Complete(reconcile.AsReconciler(r.client, r))
}

func (r *Reconciler) Reconcile(ctx context.Context, app *App) (reconcile.Result, error) {
	if app.DeletionTimestamp != nil {
		r.accounts.Remove(app)
		controllerutil.RemoveFinalizer(app, finalizer)
		return reconcile.Result{}, r.client.Update(ctx, app)
	}
	if controllerutil.AddFinalizer(app, finalizer) {
		if err := r.client.Update(ctx, app); err != nil {
			return reconcile.Result{}, err
		}
	}
	finished := app.Status.ObservedGeneration
	children := r.kit.For(app, ensure.OnReport(func(verdict readiness.Status) {
		app.Status.Phase = phase(verdict.Ready())
		if !verdict.Ready() {
			app.Status.ObservedGeneration = finished // sync goes by it, so an early error must not advance it
		}
	}))
	return children.Report(ctx, r.sync(ctx, children, app), &app.Status.Conditions)
}

func (r *Reconciler) sync(ctx context.Context, children *ensure.Set, app *App) error {
	secret, err := ensure.Typed(ctx, children, credentials(app), ensure.Generate("password", ensure.Random(32)))
	if err != nil {
		return err
	}
	r.accounts.Register(app, secret.Object.Data["password"])

	_, serviceErr := children.Service(ctx, service(app), ensure.TakeOverFrom(r.oldManagers...))
	_, jobErr := children.Object(ctx, job(app), ensure.Once(app.Spec.Schema, &app.Status.Migrated))
	return errors.Join(serviceErr, jobErr, r.syncDB(ctx, children, app), r.syncWeb(ctx, children, app, secret.Object))
}

func (r *Reconciler) syncDB(ctx context.Context, children *ensure.Set, app *App) error {
	desired := statefulSet(app)
	if err := r.kit.Stamp(ctx, children, desired); err != nil {
		return err
	}
	opts := []ensure.Option{ensure.TakeOverFrom(r.oldManagers...), ensure.Ignore("spec.volumeClaimTemplates")}
	if app.Status.ObservedGeneration == app.Generation {
		opts = append(opts, ensure.DeferRollout())
	}
	_, err := children.StatefulSet(ctx, desired, opts...)
	return err
}

func (r *Reconciler) syncWeb(ctx context.Context, children *ensure.Set, app *App, secret *corev1.Secret) error {
	pod, err := podtemplate.Merger{AllowPrivileges: true}.Merge(webPod(app), app.Spec.Overrides)
	if err != nil {
		return reconcile.TerminalError(err)
	}
	desired := deployment(app, pod)
	if err := r.kit.Stamp(ctx, children, desired); err != nil {
		return err
	}

	live := &appsv1.Deployment{ObjectMeta: named(app, "web")}
	if err := children.Live(ctx, live); client.IgnoreNotFound(err) != nil && !errors.As(err, new(*ensure.NotOwnedError)) {
		return err
	}
	opts := []ensure.Option{ensure.TakeOverFrom(r.oldManagers...)} // none until step 4
	if app.Status.ObservedGeneration == app.Generation &&
		live.Spec.Template.Annotations[checksumAnnotation] == oldChecksum(secret) {
		opts = append(opts, ensure.DeferRollout())
	}
	web, err := children.Deployment(ctx, desired, opts...)
	if err != nil {
		return err
	}
	meta.SetStatusCondition(&app.Status.Conditions, available(web.Object))
	return nil
}

func planFor(ctx context.Context, c client.Client, config wiring.Config, app *App, oldManagers []string) (ensure.Plan, error) {
	kit, err := wiring.NewWithoutManager(client.NewDryRunClient(c), config)
	if err != nil {
		return ensure.Plan{}, err
	}
	r := &Reconciler{kit: kit, accounts: &accounts{}, oldManagers: oldManagers}
	children := kit.For(app, ensure.DryRun())
	_, err = children.Report(ctx, r.sync(ctx, children, app), &app.Status.Conditions)
	plan, planErr := children.Plan(ctx)
	return plan, errors.Join(err, planErr)
}
