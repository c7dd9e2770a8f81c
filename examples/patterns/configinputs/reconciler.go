// Package configinputs rolls a Deployment when any of its configuration changes.
//
// Stamp runs on the final template, so it finds the mounted Secrets and whatever
// the user's env and overrides refer to. Options add what the pods read through
// the API: a CA Secret that must hold ca.crt, and ConfigMaps chosen by label. A
// missing input becomes the Ready condition, and its arrival wakes the
// controller. Every wait has a watch, so nothing is requeued on a timer.
package configinputs

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

var kinds = wiring.Config{
	Name:           "configinputs",
	For:            &Gateway{},
	Children:       []client.Object{&appsv1.Deployment{}},
	EnsurerOptions: []ensure.EnsurerOption{ensure.WithRequeueAfter(0)},
}

type reconciler struct {
	client client.Client
	kit    *wiring.Kit
}

// Setup adds the controller to mgr.
func Setup(ctx context.Context, mgr manager.Manager) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	r := &reconciler{mgr.GetClient(), kit}
	return builder.Watches(&Backend{}, handler.EnqueueRequestsFromMapFunc(r.gatewaysOf)).Complete(reconcile.AsReconciler(r.client, r))
}

func (r *reconciler) Reconcile(ctx context.Context, gateway *Gateway) (reconcile.Result, error) {
	children := r.kit.For(gateway)
	return children.Report(ctx, r.sync(ctx, children, gateway), &gateway.Status.Conditions)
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
	inputs := []checksum.Option{checksum.IncludeSecret(gateway.Spec.CASecret, "ca.crt")}
	if len(gateway.Spec.ConfigLabels) > 0 { // an empty selector would match every ConfigMap
		inputs = append(inputs, checksum.SelectConfigMaps(labels.SelectorFromSet(gateway.Spec.ConfigLabels)))
	}
	desired := deployment(gateway, pod)
	if err := r.kit.Stamp(ctx, children, desired, inputs...); err != nil {
		return err
	}
	_, err = children.Deployment(ctx, desired)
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
