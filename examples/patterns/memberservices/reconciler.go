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
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
)

var kinds = wiring.Config{Name: "memberservices", For: &Cluster{}, Children: []client.Object{&corev1.Service{}}, NoInputs: true}

type reconciler struct{ kit *wiring.Kit }

// Setup adds the controller to mgr.
func Setup(ctx context.Context, mgr manager.Manager) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	return builder.Complete(reconcile.AsReconciler(mgr.GetClient(), &reconciler{kit}))
}

func (r *reconciler) Reconcile(ctx context.Context, cluster *Cluster) (reconcile.Result, error) {
	services := r.kit.For(cluster, ensure.AllowEmpty()) // the last member may leave too
	ips, err := sync(ctx, services, cluster)
	cluster.Status.IPs = ips
	return services.Report(ctx, err, &cluster.Status.Conditions)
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
