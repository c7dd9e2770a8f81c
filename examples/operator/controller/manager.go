package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/wiring"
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
// Inputs, for Kit.Stamp.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch
//
// To say why pods are not ready.
// +kubebuilder:rbac:groups="",resources=pods;events,verbs=list
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list
//
// To see that no claim goes along with a pruned child.
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list
//
// An event for each change.
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// NewScheme returns a scheme with the built-in kinds and App.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1.AddToScheme(scheme)))
	return scheme
}

// NewManager returns a manager that reconciles Apps once it is started. It sets the
// scheme and the cache's transform in options, and leaves the rest to the caller.
func NewManager(ctx context.Context, config *rest.Config, options manager.Options) (manager.Manager, error) {
	options.Scheme = NewScheme()
	// The manager's cache holds the Apps. The Kit has one of its own for the children, with their managedFields.
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	filled := &cachesFilled{}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.Add(filled), mgr.AddReadyzCheck("cache", filled.check)); err != nil {
		return nil, fmt.Errorf("adding the probes: %w", err)
	}

	kit, builder, err := wiring.New(ctx, mgr, kinds)
	if err != nil {
		return nil, err
	}
	// The priority queue of controller-runtime v0.23 can deadlock if it is shut down while it hands out an item.
	builder.WithOptions(controller.Options{MaxConcurrentReconciles: 4, UsePriorityQueue: ptr.To(false)})
	return mgr, builder.Complete(reconcile.AsReconciler(mgr.GetClient(), &reconciler{kit}))
}

// cachesFilled is started by the manager once all its caches are filled, the Kit's included.
type cachesFilled struct{ atomic.Bool }

func (*cachesFilled) NeedLeaderElection() bool { return false }

func (c *cachesFilled) Start(context.Context) error {
	c.Store(true)
	return nil
}

func (c *cachesFilled) check(*http.Request) error {
	if !c.Load() {
		return errors.New("the caches are not filled yet")
	}
	return nil
}
