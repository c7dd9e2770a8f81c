// Package switchover runs a service that must never run twice: as a Deployment
// of one replica with the Recreate strategy or, in distributed mode, as a DaemonSet.
//
// On a switch, Absent with Foreground is ready only once the old pods are gone,
// and returning its status as an error holds back the new workload. The same
// one-line gate waits for the database. The Service is behind neither rollout,
// and Report makes the Server ready only when both it and the workload are.
package switchover

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/readiness"
)

var kinds = wiring.Config{
	Name:     "switchover",
	For:      &Server{},
	Children: []client.Object{&appsv1.Deployment{}, &appsv1.DaemonSet{}, &corev1.Service{}},
	NoInputs: true,
}

type reconciler struct {
	client   client.Client
	uncached client.Reader
	kit      *wiring.Kit
}

// Setup adds the controller to mgr. Nothing watches Pods: a wait for them ends by a requeue.
func Setup(ctx context.Context, mgr manager.Manager) error {
	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return err
	}
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), kit}
	return builder.Watches(&Database{}, handler.EnqueueRequestsFromMapFunc(r.serversOf)).Complete(reconcile.AsReconciler(r.client, r))
}

func (r *reconciler) Reconcile(ctx context.Context, server *Server) (reconcile.Result, error) {
	children := r.kit.For(server)
	return children.Report(ctx, r.sync(ctx, children, server), &server.Status.Conditions)
}

func (r *reconciler) sync(ctx context.Context, children *ensure.Set, server *Server) error {
	if err := r.awaitDatabase(ctx, server); err != nil {
		return err
	}
	_, err := children.Service(ctx, service(server))
	return errors.Join(err, r.switchWorkload(ctx, children, server))
}

func (r *reconciler) awaitDatabase(ctx context.Context, server *Server) error {
	key, database := client.ObjectKey{Namespace: server.Namespace, Name: server.Spec.Database}, &Database{}
	if key.Name == "" && server.Spec.Distributed {
		return readiness.Status{State: readiness.Failed, Reason: "DatabaseRequired", Message: "distributed mode needs a database; set spec.database"}.Err()
	} else if key.Name == "" {
		return nil
	}
	if err := readiness.Get(ctx, r.client, key, database); err != nil {
		return err
	}
	return readiness.ConditionTrue("Ready")(database).Err()
}

func (r *reconciler) switchWorkload(ctx context.Context, children *ensure.Set, server *Server) error {
	var wanted, retired client.Object = deployment(server), daemonSet(server)
	if server.Spec.Distributed {
		wanted, retired = retired, wanted
	}
	if gone, err := children.Absent(ctx, retired, ensure.Foreground()); err != nil {
		return err
	} else if !gone.Status.Ready() {
		return gone.Status.Err()
	}
	// A workload that someone else deleted is gone before its pods are, and the cache may still show it.
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(wanted), wanted.DeepCopyObject().(client.Object)); client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil {
		var pods corev1.PodList
		if err := r.uncached.List(ctx, &pods, client.InNamespace(server.Namespace), client.MatchingLabels(podLabels(server))); err != nil {
			return err
		} else if len(pods.Items) > 0 {
			return readiness.Waiting(readiness.ReasonTerminating, "pod "+pods.Items[0].Name+" has yet to go").Err()
		}
	}
	_, err := children.Object(ctx, wanted)
	return err
}

func (r *reconciler) serversOf(ctx context.Context, database client.Object) (requests []reconcile.Request) {
	var servers ServerList
	if err := r.client.List(ctx, &servers, client.InNamespace(database.GetNamespace())); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the Servers of a Database")
	}
	for _, server := range servers.Items {
		if server.Spec.Database == database.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&server)})
		}
	}
	return requests
}
