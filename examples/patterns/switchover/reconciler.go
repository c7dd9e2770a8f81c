// Package switchover runs a service that must never run twice: as a Deployment
// of one replica with the Recreate strategy or, in distributed mode, as a DaemonSet.
//
// On a switch, Absent with Foreground is ready only once the old pods are gone,
// and returning its status as an error holds back the new workload. The same
// one-line gate waits for the database. The Service is behind neither rollout,
// and Finish makes the Server ready only when both it and the workload are.
package switchover

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

type reconciler struct {
	client   client.Client
	uncached client.Reader
	ensurer  *ensure.Ensurer
}

func newReconciler(c client.Client, uncached client.Reader, opts ...ensure.EnsurerOption) *reconciler {
	opts = append(opts, ensure.WithAPIReader(uncached), ensure.WithExplain())
	return &reconciler{client: c, uncached: uncached, ensurer: ensure.New(c, "switchover", opts...)}
}

// Setup adds the controller to mgr. Nothing watches Pods: a wait for them ends by a requeue.
func Setup(mgr manager.Manager, opts ...ensure.EnsurerOption) error {
	r := newReconciler(mgr.GetClient(), mgr.GetAPIReader(), opts...)
	return builder.ControllerManagedBy(mgr).For(&Server{}).
		Owns(&appsv1.Deployment{}).Owns(&appsv1.DaemonSet{}).Owns(&corev1.Service{}).
		Watches(&Database{}, handler.EnqueueRequestsFromMapFunc(r.serversOf)).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	server := &Server{}
	if err := r.client.Get(ctx, request.NamespacedName, server); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	children := r.ensurer.For(server)
	status, result, err := children.Finish(ctx, r.sync(ctx, children, server))
	if meta.SetStatusCondition(&server.Status.Conditions, status.Condition("Ready", server.Generation)) {
		if updateErr := r.client.Status().Update(ctx, server); updateErr != nil {
			return reconcile.Result{}, errors.Join(err, updateErr)
		}
	}
	return result, err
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
