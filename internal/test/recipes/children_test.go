package recipes

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// These recipes are about which children exist, and when.

func TestRenameOfAServiceWithANodePort(t *testing.T) {
	o := newOperator(t)
	oldService := func(app *App) *corev1.Service {
		old := service(app)
		old.Name += "-old"
		return old
	}
	o.expect(ensuring(oldService), "Created Service")
	port := live(o, oldService(o.app)).Spec.Ports[0].NodePort
	o.patch("user", o.app, `{"spec": {"nodePort": %d}}`, port)

	err := o.try(ensuring(service))
	if !strings.Contains(fmt.Sprint(err), "provided port is already allocated") || !o.exists(oldService(o.app)) {
		t.Fatalf("without the recipe, want a refusal and the old Service, got %v", err)
	}

	o.patch("cloud", oldService(o.app), `{"metadata": {"finalizers": ["example.com/balancer"]}}`)
	o.expect(renameService, "Deleted Service")
	equal(t, "the App waits", true, meta.IsStatusConditionTrue(o.app.Status.Conditions, "Reconciling"))
	o.expect(renameService)
	o.patch("cloud", oldService(o.app), `{"metadata": {"finalizers": null}}`)
	cluster.Eventually(t, func() error { return o.try(renameService) })
	equal(t, "node port", port, live(o, service(o.app)).Spec.Ports[0].NodePort)
	o.settled(renameService)
}

func TestWaitForAMigration(t *testing.T) {
	o := newOperator(t)
	o.expect(waitForMigration, "Created Job")
	o.until(waitForMigration, "Ready")

	o.patch("user", o.app, `{"spec": {"image": "web:crash"}}`)
	o.until(waitForMigration, "Stalled")
	equal(t, "the image that runs", "web:1", live(o, deployment(o.app)).Spec.Template.Spec.Containers[0].Image)
}

// This one runs in a manager, as the recipe relies on a watch.
func TestSharedChild(t *testing.T) {
	o := newOperator(t)
	mgr, err := manager.New(o.env.Config, manager.Options{
		Scheme:  o.client.Scheme(),
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{o.env.Namespace: {}}},
		Metrics: metricsserver.Options{BindAddress: "0"},
		// The priority queue of controller-runtime v0.23 can deadlock at shutdown.
		Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
	})
	cluster.Must(t, err)
	o.config.EnsurerOptions = []ensure.EnsurerOption{ensure.WithRequeueAfter(0)} // only a watch wakes it
	kit, b, err := wiring.New(o.ctx, mgr, o.config)
	cluster.Must(t, err)
	r := &reconciler{Client: mgr.GetClient(), kit: kit}
	cluster.Must(t, b.Complete(reconcile.AsReconciler(mgr.GetClient(), r)))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(o.ctx) }()
	t.Cleanup(func() { cluster.Must(t, <-stopped) })

	state := func() string {
		shared := trustBundle(o.env.Namespace)
		if !o.exists(shared) {
			return "gone"
		}
		text := shared.Data["ca.crt"]
		for _, reference := range shared.OwnerReferences {
			text += " " + reference.Name
		}
		return text
	}
	eventually(t, "one App", "ours web", state)
	uid := live(o, trustBundle(o.env.Namespace)).UID
	second := o.createApp("worker")
	eventually(t, "two Apps", "ours web worker", state)

	o.patch("kubectl-edit", trustBundle(o.env.Namespace), `{"data": {"ca.crt": "theirs"}}`)
	eventually(t, "after an edit", "ours web worker", state)

	cluster.Must(t, o.client.Delete(o.ctx, o.app))
	eventually(t, "after the first App has gone", "ours worker", state)
	equal(t, "UID", uid, live(o, trustBundle(o.env.Namespace)).UID)
	cluster.Must(t, o.client.Delete(o.ctx, second))
	eventually(t, "after the last App has gone", "gone", state)
}

func TestLateReconcileLeavesNoSharedChild(t *testing.T) {
	o := newOperator(t)
	cluster.Must(t, o.client.Delete(o.ctx, o.app)) // after the reconcile has read it
	cluster.Must(t, (&reconciler{Client: o.client, kit: o.kit}).shareChild(o.ctx, o.app))
	equal(t, "the ConfigMap exists", false, o.exists(trustBundle(o.env.Namespace)))
}

// Reconcile reports the App's own set, which prunes ConfigMaps and must spare the shared one.
func (r *reconciler) Reconcile(ctx context.Context, app *App) (reconcile.Result, error) {
	return r.kit.For(app, ensure.AllowEmpty()).Report(ctx, r.shareChild(ctx, app), &app.Status.Conditions)
}

func TestChildrenInAnotherCluster(t *testing.T) {
	o := newOperator(t)
	elsewhere := o.app.DeepCopyObject().(*App)
	elsewhere.Name, elsewhere.UID = "elsewhere", "00000000-0000-0000-0000-000000000000"
	ensurer := ensure.New(o.client, "remote")
	cluster.Eventually(t, func() error { return inAnotherCluster(t.Context(), ensurer, elsewhere) })
	equal(t, "references", 0, len(live(o, deployment(elsewhere)).OwnerReferences))
}
