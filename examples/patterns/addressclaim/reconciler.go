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
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

type reconciler struct {
	client  client.Client
	ensurer *ensure.Ensurer
}

func newReconciler(c client.Client, opts ...ensure.EnsurerOption) *reconciler {
	return &reconciler{client: c, ensurer: ensure.New(c, "addressclaim", opts...)}
}

// Setup adds the controller to mgr. A wait for a pool or an IPAddress ends by a requeue.
func Setup(mgr manager.Manager, opts ...ensure.EnsurerOption) error {
	return builder.ControllerManagedBy(mgr).For(&Endpoint{}).Owns(ipam("IPClaim", "", "")).Complete(newReconciler(mgr.GetClient(), opts...))
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	endpoint := &Endpoint{}
	if err := r.client.Get(ctx, request.NamespacedName, endpoint); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	status := readiness.Status{State: readiness.Ready}
	if endpoint.Spec.Host == "" {
		children := r.ensurer.For(endpoint)
		status, result, err = children.Finish(ctx, r.sync(ctx, children, endpoint))
	}
	if status.Ready() {
		status.Message = "the host is " + endpoint.Spec.Host
	}
	if meta.SetStatusCondition(&endpoint.Status.Conditions, status.Condition("Ready", endpoint.Generation)) {
		if updateErr := r.client.Status().Update(ctx, endpoint); updateErr != nil {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, endpoint *Endpoint) error {
	pool, err := r.choosePool(ctx, endpoint)
	if err != nil {
		return err
	}
	claim, err := children.Object(ctx, ipClaim(endpoint, pool), ensure.CreateOnly(), ensure.ReadyWhen(allocated))
	if err != nil || !claim.Status.Ready() {
		return err // Finish has the claim's status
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
