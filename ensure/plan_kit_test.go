package ensure_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	controllers "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// startKit returns a Kit whose caches run, without a controller: the test reconciles.
func (w *world) startKit(kinds wiring.Config) *wiring.Kit {
	w.t.Helper()
	watched := cluster.Intercept(w.Config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method != http.MethodGet && w.intercept != nil {
			return w.intercept(r, next)
		}
		return next.RoundTrip(r)
	})
	mgr, err := controllers.New(watched, controllers.Options{
		Scheme:     testScheme,
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{w.Namespace: {}}},
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
	})
	must(w.t, err)
	kit, _, err := wiring.New(w.ctx, mgr, kinds)
	must(w.t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(w.ctx) }()
	w.t.Cleanup(func() { must(w.t, <-stopped) })
	<-mgr.Elected()
	return kit
}

// countedActions returns wiring's count of one controller's changes, by action.
func countedActions(t *testing.T, name string) map[string]float64 {
	t.Helper()
	gathered, err := metrics.Registry.Gather()
	must(t, err)
	counts := map[string]float64{}
	for _, family := range gathered {
		for _, series := range family.GetMetric() {
			values := map[string]string{}
			for _, pair := range series.GetLabel() {
				values[pair.GetName()] = pair.GetValue()
			}
			if family.GetName() == "workloadkit_changes_total" && values["name"] == name {
				counts[values["action"]] += series.GetCounter().GetValue()
			}
		}
	}
	return counts
}

func TestPlanThroughAKit(t *testing.T) {
	t.Parallel()
	const want = `Created ConfigMap shop/settings
Adopted Deployment shop/web
  left over by old-operator; ensure.TakeOverFrom("old-operator") restarts pods, and removes:
    spec.template.metadata.annotations["example.com/config"]
Updated Secret shop/web (adopted)
  changes metadata.labels.new
Deleted Service shop/web
Objects: 4. Changing content: 3. Restarting pods: 0. Failing: 0. With leftovers: 1.`

	for name, hasManager := range map[string]bool{"in the operator": true, "in a command": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			shop := &fixture.Shop{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "shop"}}
			must(t, w.admin.Create(w.ctx, shop))
			for _, old := range []client.Object{deployment(readsSecret, podAnnotation("example.com/config", "abc")), secret(), service(), service(named("older"))} {
				old.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(shop, fixture.ShopKind)})
				w.createAs(oldOperator, old, nil)
			}
			before := templateOf(w.live(deployment()))

			kinds := wiring.Config{
				Name: w.Namespace, For: &fixture.Shop{}, Namespaces: []string{w.Namespace},
				Children: []client.Object{&appsv1.Deployment{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}},
			}
			reconcileWith := func(ctx context.Context, kit *wiring.Kit, opts ...ensure.SetOption) *ensure.Set {
				owner, workload := with(shop), w.here(deployment(readsSecret))
				set := kit.For(owner, opts...)
				_, settingsErr := set.Object(ctx, w.here(configMap(named("settings"))))
				_, secretErr := set.Object(ctx, w.here(secret(label("new", "1"))))
				must(t, kit.Stamp(ctx, set, workload))
				_, workloadErr := set.Object(ctx, workload)
				_, absentErr := set.Absent(ctx, w.here(service()))
				_, err := set.Report(ctx, errors.Join(settingsErr, secretErr, workloadErr, absentErr), &owner.Status.Conditions)
				must(t, err)
				return set
			}
			kit := w.startKit(kinds)
			planner := kit
			if !hasManager {
				var err error
				planner, err = wiring.NewWithoutManager(client.NewDryRunClient(w.reader), kinds)
				must(t, err)
			}

			w.withoutWrites(func() {
				equal(t, "plan", want, strings.ReplaceAll(w.planOf(reconcileWith(w.ctx, planner, ensure.DryRun())).String(), w.Namespace, "shop"))
			})
			equal(t, "counted in a dry run", map[string]float64{}, countedActions(t, kinds.Name))

			reconcileWith(w.ctx, kit)
			equal(t, "counted", map[string]float64{"Created": 1, "Adopted": 1, "Updated": 1, "Deleted": 1}, countedActions(t, kinds.Name))
			equal(t, "pod template", before, templateOf(w.live(deployment())))
			equal(t, "an old child that the set was not given is pruned", false, w.live(service(named("older"))) == nil)
		})
	}
}
