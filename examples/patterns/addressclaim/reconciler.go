// Package addressclaim gets an address from Metal3's IP address manager: claim,
// wait, record once.
//
// The IPClaim is an unstructured object, so nothing of Metal3 is imported.
// CreateOnly never rewrites it, and ReadyWhen turns its status into a wait or a
// failure, so no reconcile blocks. The host is written with an optimistic lock,
// and so cannot replace one that a user has set meanwhile.
package addressclaim

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/readiness"
)

var kinds = wiring.Config{Name: "addressclaim", For: &Endpoint{}, Children: []client.Object{ipam("IPClaim", "", "")}, NoInputs: true}

type reconciler struct {
	client client.Client
	kit    *wiring.Kit
}

// Setup adds the controller to mgr. A wait for a pool or an IPAddress ends by a requeue.
func Setup(ctx context.Context, mgr manager.Manager) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	return builder.Complete(reconcile.AsReconciler(mgr.GetClient(), &reconciler{mgr.GetClient(), kit}))
}

func (r *reconciler) Reconcile(ctx context.Context, endpoint *Endpoint) (reconcile.Result, error) {
	children := r.kit.For(endpoint, ensure.AllowEmpty())
	if endpoint.Spec.Host != "" {
		// The address is in use for as long as the Endpoint is there, so its claim must not be pruned.
		children.Keep(ipam("IPClaim", endpoint.Namespace, endpoint.Name))
		return children.Report(ctx, nil, &endpoint.Status.Conditions)
	}
	return children.Report(ctx, r.sync(ctx, children, endpoint), &endpoint.Status.Conditions)
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, endpoint *Endpoint) error {
	pool, err := r.choosePool(ctx, endpoint)
	if err != nil {
		return err
	}
	claim, err := children.Object(ctx, ipClaim(endpoint, pool), ensure.CreateOnly(), ensure.ReadyWhen(allocated))
	if err != nil || !claim.Status.Ready() {
		return err // Report has the claim's status
	}
	address := ipam("IPAddress", endpoint.Namespace, text(claim.Object, "status", "address", "name"))
	if err := readiness.Get(ctx, r.client, client.ObjectKeyFromObject(address), address); err != nil {
		return err
	}
	host, err := hostOf(address, claim.Object)
	if err != nil {
		return readiness.Status{State: readiness.Failed, Reason: "InvalidAddress", Message: fmt.Sprintf("IPAddress %s: %v", client.ObjectKeyFromObject(address), err)}.Err()
	}
	lock := client.MergeFromWithOptions(endpoint.DeepCopy(), client.MergeFromWithOptimisticLock{})
	endpoint.Spec.Host = host
	return r.client.Patch(ctx, endpoint, lock)
}

// choosePool matters only to a new claim. One that exists is followed, whatever has become of the pools since.
func (r *reconciler) choosePool(ctx context.Context, endpoint *Endpoint) (string, error) {
	pools, filter, wanted := poolQuery(endpoint)
	if err := r.client.List(ctx, pools, client.InNamespace(endpoint.Namespace), filter); err != nil {
		return "", err
	}
	usable := slices.DeleteFunc(pools.Items, func(pool unstructured.Unstructured) bool { return pool.GetDeletionTimestamp() != nil })
	if len(usable) > 0 {
		first := slices.MinFunc(usable, func(a, b unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
		return first.GetName(), nil
	}
	claim := ipam("IPClaim", endpoint.Namespace, endpoint.Name)
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(claim), claim); !apierrors.IsNotFound(err) {
		return text(claim, "spec", "pool", "name"), err
	}
	return "", readiness.Waiting("NoPool", "there is no IPPool "+wanted).Err()
}
