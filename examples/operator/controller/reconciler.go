// Package controller reconciles Apps. Start reading at reconciler.go.
package controller

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// kinds says what the controller watches. A child that sync no longer asks for is pruned.
var kinds = wiring.Config{
	Name:           Name,
	For:            &v1.App{},
	Children:       []client.Object{&corev1.ConfigMap{}, &corev1.Service{}, &appsv1.Deployment{}, &appsv1.DaemonSet{}},
	EnsurerOptions: []ensure.EnsurerOption{ensure.WithHook(countChange)},
}

type reconciler struct{ kit *wiring.Kit }

func (r *reconciler) Reconcile(ctx context.Context, app *v1.App) (reconcile.Result, error) {
	children := r.kit.For(app)
	return children.Report(ctx, r.sync(ctx, children, app), &app.Status.Conditions)
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, app *v1.App) error {
	pod, err := podtemplate.Patch(defaults(app), overrides(app))
	if err != nil {
		return readiness.Status{State: readiness.Failed, Reason: v1.ReasonInvalidPodTemplate, Message: err.Error()}.Err()
	}
	if _, err := children.Object(ctx, configMap(app)); err != nil {
		return err
	}
	desired := workload(app, pod)
	if err := r.kit.Stamp(ctx, children, desired); err != nil {
		return err // a missing Secret becomes Ready=False with its name, and is no reconcile error
	}

	var serviceErr error
	if len(app.Spec.Ports) > 0 {
		_, serviceErr = children.Service(ctx, service(app))
	}
	running, err := children.Object(ctx, desired)
	if err == nil {
		// Nothing is pruned during a wait, so after a switch of mode the old pods serve until the new ones do.
		err = running.Status.Err()
	}
	return errors.Join(err, serviceErr)
}
