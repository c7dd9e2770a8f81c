// Package controller reconciles Apps. Start reading at reconciler.go.
package controller

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// childKinds are pruned: what sync no longer asks for is deleted.
var childKinds = []client.ObjectList{
	&corev1.ConfigMapList{}, &corev1.ServiceList{}, &appsv1.DeploymentList{}, &appsv1.DaemonSetList{},
}

type reconciler struct {
	client  client.Client
	ensurer *ensure.Ensurer
	inputs  *checksum.Tracker
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	app := &v1.App{}
	if err := r.client.Get(ctx, req.NamespacedName, app); apierrors.IsNotFound(err) {
		r.inputs.Forget(req.NamespacedName) // the garbage collector takes the children
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}

	children := r.ensurer.For(app, ensure.Prune(childKinds...))
	status, result, err := children.Finish(ctx, r.sync(ctx, children, app))
	if meta.SetStatusCondition(&app.Status.Conditions, status.Condition(v1.ConditionReady, app.Generation)) {
		// A conflict means that a newer App is on its way to the cache, and will bring us back.
		updateErr := client.IgnoreNotFound(r.client.Status().Update(ctx, app))
		if updateErr != nil && !apierrors.IsConflict(updateErr) {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, app *v1.App) error {
	pod, err := podtemplate.Patch(defaults(app), overrides(app))
	if err != nil {
		return readiness.Status{State: readiness.Failed, Reason: v1.ReasonInvalidPodTemplate, Message: err.Error()}.Err()
	}
	config, err := children.Object(ctx, configMap(app))
	if err != nil {
		return err
	}
	err = checksum.Stamp(ctx, r.client, app.Namespace, &pod, checksum.Using(config.Object), checksum.Track(r.inputs, app))
	if err != nil {
		return err // a missing Secret becomes Ready=False with its name, and is no reconcile error
	}

	var serviceErr error
	if len(app.Spec.Ports) > 0 {
		_, serviceErr = children.Service(ctx, service(app))
	}
	running, err := children.Object(ctx, workload(app, pod))
	if err == nil {
		// Nothing is pruned during a wait, so after a switch of mode the old pods serve until the new ones do.
		err = running.Status.Err()
	}
	return errors.Join(err, serviceErr)
}
