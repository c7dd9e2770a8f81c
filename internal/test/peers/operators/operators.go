// Package operators holds the example operator written without workloadkit, in four ways.
// They share one reconciler, and differ in how they write a child; see writers.go.
package operators

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	example "github.com/workloadkit/workloadkit/examples/operator/controller"
)

// RecordPrefix starts the annotations that the peers keep for themselves.
const RecordPrefix = "peer.example.com/"

// An Operator reconciles Apps.
type Operator struct {
	Name string
	// RepairsDrift says whether it is meant to undo a hand edit of a field that it sets.
	RepairsDrift bool
	NewManager   func(context.Context, *rest.Config, manager.Options) (manager.Manager, error)
}

// All starts with the example operator itself.
var All = []Operator{
	{"workloadkit", true, example.NewManager},
	{"CreateOrUpdate", true, peer(createOrUpdate)},
	{"CreateOrUpdate, guarded", true, peer(createOrUpdateGuarded)},
	{"plain apply", true, peer(apply)},
	{"hash annotation", false, peer(writeIfHashDiffers)},
}

func peer(write writer) func(context.Context, *rest.Config, manager.Options) (manager.Manager, error) {
	return func(ctx context.Context, config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Scheme = example.NewScheme()
		// Secrets and ConfigMaps are cached whole, since an App may name any of them.
		ours := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{managedBy: example.Name})}
		options.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Service{}: ours, &appsv1.Deployment{}: ours, &appsv1.DaemonSet{}: ours}
		options.Cache.DefaultTransform = cache.TransformStripManagedFields()
		mgr, err := manager.New(config, options)
		if err != nil {
			return nil, err
		}
		if err := mgr.GetFieldIndexer().IndexField(ctx, &v1.App{}, inputsField, indexInputs); err != nil {
			return nil, err
		}

		r := &reconciler{client: mgr.GetClient(), write: write}
		changed := builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})
		return mgr, builder.ControllerManagedBy(mgr).
			For(&v1.App{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: isNewSpecOrResync})).
			Owns(&corev1.ConfigMap{}, changed).
			Owns(&corev1.Service{}, changed).
			Owns(&appsv1.Deployment{}, changed).
			Owns(&appsv1.DaemonSet{}, changed).
			Watches(&corev1.Secret{}, r.wakeUsers(secretKind), changed).
			Watches(&corev1.ConfigMap{}, r.wakeUsers(configMapKind), changed).
			WithOptions(controller.Options{MaxConcurrentReconciles: 4, UsePriorityQueue: new(false)}). // as the example has
			Complete(reconcile.AsReconciler(mgr.GetClient(), r))
	}
}

// isNewSpecOrResync drops the event of the operator's own status write.
func isNewSpecOrResync(e event.UpdateEvent) bool {
	isResync := e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
	return isResync || e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration()
}
