// Package patterntest runs the patterns' controllers in their tests.
package patterntest

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// Scheme returns client-go's types and a pattern's.
func Scheme(t testing.TB, addToScheme func(*runtime.Scheme) error) *runtime.Scheme {
	t.Helper()
	scheme := runtime.NewScheme()
	cluster.Must(t, clientgoscheme.AddToScheme(scheme))
	cluster.Must(t, addToScheme(scheme))
	return scheme
}

// Start installs a pattern's kinds, and runs its controller in the test's
// namespace until the test ends. It returns a client without a cache.
func Start(t testing.TB, env *cluster.Env, addToScheme func(*runtime.Scheme) error, setup func(context.Context, manager.Manager) error) client.WithWatch {
	t.Helper()
	scheme := Scheme(t, addToScheme)
	var crds []*apiextensionsv1.CustomResourceDefinition
	for gvk, goType := range scheme.AllKnownTypes() {
		if strings.HasSuffix(gvk.Group, ".example.com") && reflect.PointerTo(goType).Implements(reflect.TypeFor[client.Object]()) {
			crds = append(crds, fixture.CRD(gvk))
		}
	}
	env.InstallCRDs(t, crds...)

	mgr, err := manager.New(env.Config, manager.Options{
		Scheme:  scheme,
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{env.Namespace: {}}},
		Metrics: metricsserver.Options{BindAddress: "0"},
		// The priority queue of controller-runtime v0.23 can deadlock at shutdown.
		Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
	})
	cluster.Must(t, err)
	cluster.Must(t, setup(t.Context(), mgr))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { cluster.Must(t, <-stopped) })
	return env.Direct(t, env.Config, scheme)
}

// Kit returns a pattern's Kit on a client without a manager.
func Kit(t testing.TB, c client.Client, kinds wiring.Config) *wiring.Kit {
	t.Helper()
	kit, err := wiring.NewWithoutManager(c, kinds)
	cluster.Must(t, err)
	return kit
}

// RequeueAfter changes a pattern's delay until the test ends. Tests that call it cannot be parallel.
func RequeueAfter(t testing.TB, kinds *wiring.Config, delay time.Duration) {
	before := kinds.EnsurerOptions
	kinds.EnsurerOptions = append(slices.Clone(before), ensure.WithRequeueAfter(delay))
	t.Cleanup(func() { kinds.EnsurerOptions = before })
}

// Reconcile returns a function that reconciles obj once.
func Reconcile(r reconcile.Reconciler, obj client.Object) func() error {
	return func() error {
		_, err := r.Reconcile(context.Background(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
		return err
	}
}

// Refresh replaces obj by the live object.
func Refresh(t testing.TB, c client.Reader, obj client.Object) {
	t.Helper()
	cluster.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
}

// Edit refreshes obj, calls change, and sends the difference.
func Edit(t testing.TB, c client.Client, obj client.Object, change func()) {
	t.Helper()
	Refresh(t, c, obj)
	patch := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	change()
	cluster.Must(t, c.Patch(t.Context(), obj, patch, client.FieldOwner("kubectl-edit")))
}

// Ready refreshes obj, and returns its Ready condition as "Reason: message". It
// returns "" if there is none for the current generation.
func Ready(t testing.TB, c client.Reader, obj client.Object) string {
	t.Helper()
	Refresh(t, c, obj)
	var view struct {
		Status struct{ Conditions []metav1.Condition }
	}
	data, err := json.Marshal(obj)
	cluster.Must(t, err)
	cluster.Must(t, json.Unmarshal(data, &view))
	condition := meta.FindStatusCondition(view.Status.Conditions, "Ready")
	if condition == nil || condition.ObservedGeneration != obj.GetGeneration() {
		return ""
	}
	if (condition.Status == metav1.ConditionTrue) != (condition.Reason == "Ready") {
		t.Errorf("the condition contradicts itself: %v", condition)
	}
	return condition.Reason + ": " + condition.Message
}

// Await waits until Ready starts with prefix, and returns it whole.
func Await(t testing.TB, c client.Reader, obj client.Object, prefix string) (ready string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if ready = Ready(t, c, obj); !strings.HasPrefix(ready, prefix) {
			return fmt.Errorf("the condition is %q, want %q", ready, prefix)
		}
		return nil
	})
	return ready
}

// Expect fails the test unless Ready starts with prefix.
func Expect(t testing.TB, c client.Reader, obj client.Object, prefix string) {
	t.Helper()
	if ready := Ready(t, c, obj); !strings.HasPrefix(ready, prefix) {
		t.Errorf("the condition is %q, want %q", ready, prefix)
	}
}

// Conditions returns a Ready condition, as another operator would report it.
func Conditions(ready metav1.ConditionStatus) []metav1.Condition {
	return []metav1.Condition{{Type: "Ready", Status: ready, Reason: "Reported", LastTransitionTime: metav1.Now()}}
}
