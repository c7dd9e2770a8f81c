package operators

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

type reconciler struct {
	client client.Client
	write  writer
}

func (r *reconciler) Reconcile(ctx context.Context, app *v1.App) (reconcile.Result, error) {
	if app.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	isReady, err := r.sync(ctx, app)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{}, err // the cache is behind, which is no news for the App's user
	}

	ready := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: "RollingOut", ObservedGeneration: app.Generation}
	switch {
	case err != nil:
		ready.Reason, ready.Message = "Error", err.Error()
	case isReady:
		ready.Status, ready.Reason = metav1.ConditionTrue, "Ready"
	}
	if meta.SetStatusCondition(&app.Status.Conditions, ready) {
		err = errors.Join(err, r.client.Status().Update(ctx, app))
	}
	return reconcile.Result{}, err
}

func (r *reconciler) sync(ctx context.Context, app *v1.App) (isReady bool, _ error) {
	pod, err := podTemplate(app)
	if err != nil {
		return false, reconcile.TerminalError(err)
	}
	if err := r.stamp(ctx, app, &pod); err != nil {
		return false, err
	}
	if _, err := r.write(ctx, r.client, app, configMap(app)); err != nil {
		return false, err
	}
	if len(app.Spec.Ports) > 0 {
		_, err = r.write(ctx, r.client, app, service(app))
	} else {
		err = r.remove(ctx, app, &corev1.Service{})
	}
	if err != nil {
		return false, err
	}

	live, err := r.write(ctx, r.client, app, workload(app, pod))
	if err != nil || !hasRolledOut(live) {
		return false, err
	}
	// After a switch of mode, the old pods have served until now.
	if app.Spec.Mode == v1.ModeDaemonSet {
		return true, r.remove(ctx, app, &appsv1.Deployment{})
	}
	return true, r.remove(ctx, app, &appsv1.DaemonSet{})
}

// remove deletes the App's child of this kind, if the cache shows one.
func (r *reconciler) remove(ctx context.Context, app *v1.App, child client.Object) error {
	err := r.client.Get(ctx, client.ObjectKeyFromObject(app), child)
	if err == nil && metav1.IsControlledBy(child, app) {
		err = r.client.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())})
	}
	return client.IgnoreNotFound(err)
}

func hasRolledOut(workload client.Object) bool {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		status, want := w.Status, *w.Spec.Replicas
		return status.ObservedGeneration == w.Generation && status.Replicas == want && status.UpdatedReplicas == want && status.AvailableReplicas == want
	case *appsv1.DaemonSet:
		status, want := w.Status, w.Status.DesiredNumberScheduled
		return status.ObservedGeneration == w.Generation && status.UpdatedNumberScheduled == want && status.NumberAvailable == want
	}
	return false
}
