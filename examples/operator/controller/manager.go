package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

// Name is the operator's field manager, by which it knows its objects. It must never change.
const Name = "app-operator"

// Apps. An owner reference that blocks deletion takes the right to update finalizers.
// +kubebuilder:rbac:groups=workloadkit.example.com,resources=apps,verbs=get;list;watch
// +kubebuilder:rbac:groups=workloadkit.example.com,resources=apps/status;apps/finalizers,verbs=update
//
// Their children.
// +kubebuilder:rbac:groups="",resources=configmaps;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get;list;watch;create;patch;delete
//
// checksum.Stamp and the Tracker.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch
//
// ensure.WithExplain.
// +kubebuilder:rbac:groups="",resources=pods;events,verbs=list
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list
//
// ensure.Prune, to see that no claim goes along with a child.
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list
//
// ensure.WithEvents.
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// NewScheme returns a scheme with the built-in kinds and App.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1.AddToScheme(scheme)))
	return scheme
}

// NewManager returns a manager that reconciles Apps once it is started. It sets
// the scheme and the cache in options, and leaves the rest to the caller.
func NewManager(ctx context.Context, config *rest.Config, options manager.Options) (manager.Manager, error) {
	ours, err := labels.Parse(ensure.SetLabel)
	if err != nil {
		return nil, err
	}
	options.Scheme = NewScheme()
	// Any Secret or ConfigMap can be an input, but other people's workloads need not be in memory.
	options.Cache.ByObject = map[client.Object]cache.ByObject{
		&appsv1.Deployment{}: {Label: ours},
		&appsv1.DaemonSet{}:  {Label: ours},
		&corev1.Service{}:    {Label: ours},
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	synced := func(req *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(req.Context()) {
			return errors.New("the cache is not filled yet")
		}
		return nil
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced), addController(ctx, mgr)); err != nil {
		return nil, fmt.Errorf("setting up the controller: %w", err)
	}
	return mgr, nil
}

func addController(ctx context.Context, mgr manager.Manager) error {
	r := &reconciler{
		client: mgr.GetClient(),
		inputs: &checksum.Tracker{},
		ensurer: ensure.New(mgr.GetClient(), Name,
			ensure.WithAPIReader(mgr.GetAPIReader()),
			ensure.WithExplain(),
			ensure.WithEvents(mgr.GetEventRecorder(Name)),
			ensure.WithHook(countChange),
		),
	}
	if err := r.ensurer.Index(ctx, mgr.GetFieldIndexer(), childKinds...); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1.App{}).
		Owns(&corev1.ConfigMap{}).
		Owns(&corev1.Service{}).
		Owns(&appsv1.Deployment{}).
		Owns(&appsv1.DaemonSet{}).
		Watches(&corev1.Secret{}, r.inputs.Secrets()).
		Watches(&corev1.ConfigMap{}, r.inputs.ConfigMaps()).
		// The priority queue of controller-runtime v0.23 can deadlock if it is shut down while it hands out an item.
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, UsePriorityQueue: ptr.To(false)}).
		Complete(r)
}
