// Package memberservices gives each member of a database cluster a Service, and
// records its IP. A headless Service for them all is optional.
//
// Members know each other by these addresses, so a Service changes as little as it
// can. Ignore leaves all but its selector, labels and annotations as they were
// created. RecreateIf replaces it only for the move to IPv6, which the headless
// Service, having no address, makes in place. Keep spares a member that is being
// drained, and Prune removes the Services that are no longer wanted, once no other
// has failed.
package memberservices

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
)

type reconciler struct {
	client  client.Client
	ensurer *ensure.Ensurer
}

func newReconciler(c client.Client) *reconciler {
	return &reconciler{client: c, ensurer: ensure.New(c, "memberservices")}
}

// Setup adds the controller to mgr.
func Setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).For(&Cluster{}).Owns(&corev1.Service{}).Complete(newReconciler(mgr.GetClient()))
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &Cluster{}
	if err := r.client.Get(ctx, request.NamespacedName, cluster); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	services := r.ensurer.For(cluster, ensure.Prune(&corev1.ServiceList{}))
	ips, err := sync(ctx, services, cluster)
	status, result, err := services.Finish(ctx, err)
	if meta.SetStatusCondition(&cluster.Status.Conditions, status.Condition("Ready", cluster.Generation)) || !maps.Equal(ips, cluster.Status.IPs) {
		cluster.Status.IPs = ips
		if updateErr := r.client.Status().Update(ctx, cluster); updateErr != nil {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
}

// sync goes on after an error, so that one Service cannot hold up the others.
func sync(ctx context.Context, services *ensure.Set, cluster *Cluster) (ips map[string]string, errs error) {
	options := []ensure.Option{
		ensure.Ignore("spec.type", "spec.ports", "spec.publishNotReadyAddresses"),
		ensure.RecreateIf(func(_ client.Object, fields []string) bool { return slices.Contains(fields, "spec.ipFamilies") }),
	}
	if cluster.Spec.Headless {
		_, errs = services.Service(ctx, headlessService(cluster), options...)
	}
	ips = map[string]string{}
	for _, member := range cluster.Spec.Members {
		if ip, known := cluster.Status.IPs[member.Name]; known {
			ips[member.Name] = ip // it stands until a Service shows another
		}
		desired := memberService(cluster, member)
		if member.Draining {
			services.Keep(desired)
			continue
		}
		result, err := services.Service(ctx, desired, options...)
		if result.Status.Ready() {
			ips[member.Name] = result.Object.Spec.ClusterIP
		}
		errs = errors.Join(errs, err)
	}
	return ips, errs
}
