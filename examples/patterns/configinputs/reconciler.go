// Package configinputs rolls a Deployment when any of its configuration changes.
//
// Stamp runs on the final template, so it finds the mounted Secrets and whatever
// the user's env and overrides refer to. Options add what the pods read through
// the API: a CA Secret that must hold ca.crt, and ConfigMaps chosen by label. A
// missing input becomes the Ready condition, and the Tracker wakes the controller
// when it arrives. Every wait has a watch, so nothing is requeued on a timer.
package configinputs

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

type reconciler struct {
	client  client.Client
	ensurer *ensure.Ensurer
	inputs  checksum.Tracker
}

func newReconciler(c client.Client) *reconciler {
	return &reconciler{client: c, ensurer: ensure.New(c, "configinputs", ensure.WithRequeueAfter(0))}
}

// Setup adds the controller to mgr.
func Setup(mgr manager.Manager) error {
	r := newReconciler(mgr.GetClient())
	return builder.ControllerManagedBy(mgr).For(&Gateway{}).Owns(&appsv1.Deployment{}).
		Watches(&corev1.Secret{}, r.inputs.Secrets()).
		Watches(&corev1.ConfigMap{}, r.inputs.ConfigMaps()).
		Watches(&Backend{}, handler.EnqueueRequestsFromMapFunc(r.gatewaysOf)).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	gateway := &Gateway{}
	if err := r.client.Get(ctx, request.NamespacedName, gateway); apierrors.IsNotFound(err) {
		r.inputs.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	children := r.ensurer.For(gateway)
	status, result, err := children.Finish(ctx, r.sync(ctx, children, gateway))
	if meta.SetStatusCondition(&gateway.Status.Conditions, status.Condition("Ready", gateway.Generation)) {
		if updateErr := r.client.Status().Update(ctx, gateway); updateErr != nil {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, gateway *Gateway) error {
	key, backend := client.ObjectKey{Namespace: gateway.Namespace, Name: gateway.Spec.Backend}, &Backend{}
	if err := readiness.Get(ctx, r.client, key, backend); err != nil {
		return err
	}
	if err := readiness.Of(backend).Err(); err != nil {
		return err
	}

	pod, err := podtemplate.Merge(defaults(gateway), userEnv(gateway), gateway.Spec.Overrides)
	if err != nil {
		return readiness.Status{State: readiness.Failed, Reason: "InvalidOverrides", Message: err.Error()}.Err()
	}
	inputs := []checksum.Option{checksum.Track(&r.inputs, gateway), checksum.IncludeSecret(gateway.Spec.CASecret, "ca.crt")}
	if len(gateway.Spec.ConfigLabels) > 0 { // an empty selector would match every ConfigMap
		inputs = append(inputs, checksum.SelectConfigMaps(labels.SelectorFromSet(gateway.Spec.ConfigLabels)))
	}
	if err := checksum.Stamp(ctx, r.client, gateway.Namespace, &pod, inputs...); err != nil {
		return err
	}
	_, err = children.Deployment(ctx, deployment(gateway, pod))
	return err
}

func (r *reconciler) gatewaysOf(ctx context.Context, backend client.Object) (requests []reconcile.Request) {
	var gateways GatewayList
	if err := r.client.List(ctx, &gateways, client.InNamespace(backend.GetNamespace())); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the Gateways of a Backend")
	}
	for _, gateway := range gateways.Items {
		if gateway.Spec.Backend == backend.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&gateway)})
		}
	}
	return requests
}
