package ensure_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

// withoutWrites fails the test if the operator sends anything but reads and dry runs during do.
func (w *world) withoutWrites(do func()) {
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		isDryRun := r.URL.Query().Has("dryRun")
		if r.Method == http.MethodDelete { // which has its options in the body
			body, err := r.GetBody()
			must(w.t, err)
			options, err := io.ReadAll(body)
			must(w.t, err)
			isDryRun = strings.Contains(string(options), metav1.DryRunAll)
		}
		if r.Method != http.MethodGet && !isDryRun {
			w.t.Errorf("a dry run sent %s %s", r.Method, r.URL.Path)
		}
		return next.RoundTrip(r)
	}
	defer func() { w.intercept = nil }()
	do()
}

func (w *world) planOf(set *ensure.Set) ensure.Plan {
	w.t.Helper()
	plan, err := set.Plan(w.ctx)
	must(w.t, err)
	return plan
}

// planFor returns the entry of a dry run of one call.
func (w *world) planFor(obj client.Object, opts ...ensure.Option) ensure.PlanEntry {
	w.t.Helper()
	set := w.set(ensure.DryRun())
	var err error
	var entries []ensure.PlanEntry
	w.withoutWrites(func() {
		_, err = set.Object(w.ctx, w.here(obj), opts...)
		entries = w.planOf(set).Entries
	})
	if len(entries) != 1 {
		w.t.Fatalf("want one entry, got:\n%s", entries)
	}
	equal(w.t, "the entry has an error", err != nil, entries[0].Err != nil)
	return entries[0]
}

// followPlan makes the call for real, and checks that it does what a dry run has said.
func (w *world) followPlan(obj client.Object, opts ...ensure.Option) ensure.PlanEntry {
	w.t.Helper()
	entry := w.planFor(obj, opts...)
	must(w.t, entry.Err)
	before := templateOf(w.live(obj))
	result := w.ensure(obj, entry.Action, opts...)
	equal(w.t, "paths", entry.Changes, result.Changes)
	equal(w.t, "adopted", entry.Adopted, result.Adopted)
	equal(w.t, "restarts", entry.Restarts, result.Restarts)
	if before != nil {
		equal(w.t, "the pod template has changed", entry.Restarts, before.String() != templateOf(w.live(obj)).String())
	}
	return entry
}

// removeLeftovers takes each way out of a plan, and checks that it removes just what the plan has named.
func (w *world) removeLeftovers(obj client.Object, leftovers []ensure.Leftover, opts ...ensure.Option) {
	w.t.Helper()
	var managers, paths []string
	restarts := false
	for _, leftover := range leftovers {
		managers, paths = append(managers, leftover.Manager), append(paths, leftover.Paths...)
		restarts = restarts || leftover.Restarts
	}
	entry := w.followPlan(obj, append(slices.Clip(opts), ensure.TakeOverFrom(managers...))...)
	equal(w.t, "removed", slices.Compact(slices.Sorted(slices.Values(paths))), entry.Changes)
	equal(w.t, "the removal restarts", restarts, entry.Restarts)
	equal(w.t, "still left over", nil, entry.Leftovers)
}

func leftBy(manager string, restarts bool, paths ...string) []ensure.Leftover {
	return []ensure.Leftover{{Manager: manager, Paths: paths, Restarts: restarts}}
}

func TestPlanPredictsTheSwitch(t *testing.T) {
	t.Parallel()
	rich := all(probe(byHTTP), containerPort("http", 80), volume(fromSecret), envFromField)
	history := on(func(d *appsv1.Deployment) { d.Spec.RevisionHistoryLimit = ptr.To[int32](3) })
	color := func(s *WidgetSpec) { s.Color = "red" }
	nodePort := serviceType(corev1.ServiceTypeNodePort)
	tests := map[string]struct {
		old, desired client.Object
		editor       change // by kubectl-edit, unless nil
		restarts     bool
		leftovers    []ensure.Leftover
	}{
		"a Deployment with many defaults": {old: deployment(rich), desired: deployment(rich)},
		"a StatefulSet with claims":       {old: statefulSet(claimTemplate), desired: statefulSet(claimTemplate)},
		"a DaemonSet":                     {old: daemonSet(), desired: daemonSet()},
		"a CronJob":                       {old: cronJob(), desired: cronJob()},
		"a Job":                           {old: job(), desired: job()},
		"a Service with a node port":      {old: service(nodePort), desired: service(nodePort)},
		"a claim":                         {old: volumeClaim(), desired: volumeClaim()},
		"a custom resource's default":     {old: widget(), desired: widget()},
		"an unset replica count":          {old: deployment(scaled(2)), desired: deployment(replicas(nil))},
		"another image":                   {old: deployment(), desired: deployment(image("web:2")), restarts: true},
		"another order":                   {old: deployment(env("A", "1", "B", "2")), desired: deployment(env("B", "2", "A", "1")), restarts: true},
		"another probe handler":           {old: deployment(probe(byHTTP)), desired: deployment(probe(byTCP)), restarts: true},
		"another strategy":                {old: deployment(), desired: deployment(strategy("Recreate"))},
		"a dropped env var": {
			old: deployment(env("A", "1", "B", "2")), desired: deployment(env("A", "1")),
			leftovers: leftBy(oldOperator, true, appPath+".env[name=B]"),
		},
		"a value in place of a default": {
			old: deployment(history, label("old", "1")), desired: deployment(),
			leftovers: leftBy(oldOperator, false, "metadata.labels.old", "spec.revisionHistoryLimit"),
		},
		"atomic values": {
			old: daemonSet(tolerations("spot")), desired: daemonSet(pod(func(p *corev1.PodSpec) { p.NodeSelector = nil })),
			leftovers: leftBy(oldOperator, true, "spec.template.spec.nodeSelector.pool", "spec.template.spec.tolerations"),
		},
		"a Secret's key": {old: secret(data("old", "x")), desired: secret(), leftovers: leftBy(oldOperator, false, "data.old")},
		"a Service's port": {
			old:     service(serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, corev1.ServicePort{Name: "old", Port: 81}) })),
			desired: service(), leftovers: leftBy(oldOperator, false, "spec.ports[port=81,protocol=TCP]"),
		},
		"a custom resource's field": {old: widget(color), desired: widget(), leftovers: leftBy(oldOperator, false, "spec.color")},
		"two managers": {
			old: deployment(label("old", "1")), editor: container("sidecar"), desired: deployment(),
			leftovers: slices.Concat(
				leftBy(editor, true, "spec.template.spec.containers[name=sidecar]"), leftBy(oldOperator, false, "metadata.labels.old")),
		},
		"what a take-over spares": {
			old: deployment(), editor: podAnnotation("kubectl.kubernetes.io/restartedAt", "now"), desired: deployment(),
		},
		"no managedFields": {
			old: deployment(label("old", "1")), desired: deployment(),
			editor:    func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) },
			leftovers: leftBy("before-first-apply", false, "metadata.labels.old"),
		},
	}
	for cacheName, options := range map[string]cache.Options{
		"plain cache":    {},
		"stripped cache": {DefaultTransform: cache.TransformStripManagedFields()},
	} {
		t.Run(cacheName, func(t *testing.T) {
			t.Parallel()
			w := newWorldWith(t, options)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					w, rename := w.sub(t), freshName()
					desired := with(test.desired, rename)
					w.createAs(oldOperator, with(test.old, rename), w.owner)
					if test.editor != nil {
						w.edit(editor, desired, test.editor)
					}

					entry := w.followPlan(desired)
					equal(t, "restarts", test.restarts, entry.Restarts)
					equal(t, "leftovers", test.leftovers, entry.Leftovers)
					equal(t, "note", "", entry.Note)
					equal(t, "leftovers after the switch", test.leftovers, w.planFor(desired).Leftovers)
					w.removeLeftovers(desired, entry.Leftovers)
				})
			}
		})
	}
}

func TestPlanWhereAPolicyKeepsALeftover(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, deployment(label("team", "a")), w.owner)
	w.webhookOn("UPDATE", deployment(named("probe")), func(obj client.Object) error {
		if obj.GetLabels()["team"] == "" {
			return errors.New("the label team is required")
		}
		return nil
	})
	entry := w.followPlan(deployment())
	equal(t, "leftovers", leftBy(oldOperator, false, "metadata.labels.team"), entry.Leftovers)
	mentions(t, errors.New(entry.Note), "the server refuses to remove")
}

func TestPlanText(t *testing.T) {
	t.Parallel()
	ensures := func(obj client.Object, opts ...ensure.Option) func(*world, *ensure.Set) error {
		return func(w *world, set *ensure.Set) error {
			_, err := set.Object(w.ctx, w.here(obj), opts...)
			return err
		}
	}
	type calls = []func(*world, *ensure.Set) error
	for name, test := range map[string]struct {
		old, ours, foreign []client.Object
		paused             bool
		calls              calls
		want               string
	}{
		"every kind of write": {
			old:  []client.Object{deployment(env("PASSWORD", "hunter2")), service(), secret(data("old", "hunter2"))},
			ours: []client.Object{configMap(named("same")), configMap(named("unwanted")), service(named("gone")), daemonSet()},
			calls: calls{
				ensures(service()), ensures(secret(data("password", "hunter2-new"))), ensures(deployment(image("web:2"))),
				ensures(configMap(named("same"))), ensures(configMap(named("new"))), ensures(daemonSet(otherSelector), ensure.Recreate()),
				func(w *world, set *ensure.Set) error {
					_, err := set.Absent(w.ctx, w.here(service(named("gone"))))
					return err
				},
			},
			want: `Created ConfigMap shop/new
Unchanged ConfigMap shop/same
Deleted ConfigMap shop/unwanted
  is pruned, as the set was not given it
Recreated DaemonSet shop/web, restarts pods
  cannot update spec.selector
Updated Deployment shop/web (adopted), restarts pods
  changes spec.template.spec.containers[name=app].image
  left over by old-operator; ensure.TakeOverFrom("old-operator") restarts pods, and removes:
    spec.template.spec.containers[name=app].env[name=PASSWORD]
Updated Secret shop/web (adopted)
  changes data.password
  left over by old-operator; ensure.TakeOverFrom("old-operator") removes:
    data.old
Deleted Service shop/gone
Adopted Service shop/web
Objects: 8. Changing content: 6. Restarting pods: 2. Failing: 0. With leftovers: 2.`,
		},
		"failures": {
			old: []client.Object{statefulSet(claimTemplate)}, foreign: []client.Object{service()},
			calls: calls{ensures(statefulSet(claimTemplate, claimSize("2Gi"))), ensures(service()), ensures(configMap(label("a", "hunter2!")))},
			want: `Failed ConfigMap shop/web: the server answers Invalid for metadata.labels; see the call's error for its words
Failed Service shop/web: exists and was not made by this set; use ensure.Adopt to take it, or choose another name
Failed StatefulSet shop/web: spec.volumeClaimTemplates is immutable; use ensure.GrowClaims to change its claims, as ensure.Recreate gives the change only to new ones
  cannot update spec.volumeClaimTemplates[name=data].spec.resources.requests.storage
The reconcile ends in an error, so a later one may write or prune more.
Objects: 3. Changing content: 0. Restarting pods: 0. Failing: 3. With leftovers: 0.`,
		},
		"a second call that succeeds": {
			foreign: []client.Object{service()},
			calls: calls{func(w *world, set *ensure.Set) error {
				mentions(w.t, ensures(service())(w, set), "ensure.Adopt")
				return ensures(service(), ensure.Adopt())(w, set)
			}},
			want: "Adopted Service shop/web\nObjects: 1. Changing content: 0. Restarting pods: 0. Failing: 0. With leftovers: 0.",
		},
		"a replacement that takes two reconciles": {
			ours:  []client.Object{statefulSet(), configMap(named("unwanted"))},
			calls: calls{ensures(statefulSet(parallel), ensure.Recreate())},
			want: `Deleted StatefulSet shop/web
  is created again once it is gone
  cannot update spec.podManagementPolicy
The reconcile ends in a wait, so a later one may write or prune more.
Objects: 1. Changing content: 1. Restarting pods: 0. Failing: 0. With leftovers: 0.`,
		},
		"the caller's wait": {
			calls: calls{func(*world, *ensure.Set) error { return readiness.Waiting("NoLicence", "hunter2").Err() }},
			want: `The reconcile ends in a wait (NoLicence), so a later one may write or prune more.
Objects: 0. Changing content: 0. Restarting pods: 0. Failing: 0. With leftovers: 0.`,
		},
		"a pause": {
			ours: []client.Object{deployment()}, paused: true, calls: calls{ensures(deployment(image("web:2"))), ensures(service())},
			want: `Skipped Deployment shop/web
  its changes wait for the pause to end
  changes spec.template.spec.containers[name=app].image
Skipped Service shop/web
  is not created during the pause
The reconcile ends in a wait, so a later one may write or prune more.
Objects: 2. Changing content: 0. Restarting pods: 0. Failing: 0. With leftovers: 0.`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for _, obj := range test.old {
				w.createAs(oldOperator, obj, w.owner)
			}
			for _, obj := range test.foreign {
				w.createAs(oldOperator, obj, nil)
			}
			for _, obj := range test.ours {
				w.ensure(obj, ensure.Created)
			}
			run := func(opts ...ensure.SetOption) *ensure.Set {
				set := w.set(append(opts, ensure.Paused(test.paused), ensure.Prune(&corev1.ConfigMapList{}))...)
				var errs []error
				for _, call := range test.calls {
					errs = append(errs, call(w, set))
				}
				_, _, _ = set.Finish(w.ctx, errors.Join(errs...)) // the plan has the errors
				return set
			}

			var plan ensure.Plan
			w.withoutWrites(func() { plan = w.planOf(run(ensure.DryRun())) })
			equal(t, "plan", test.want, strings.ReplaceAll(plan.String(), w.Namespace, "shop"))
			encoded, err := json.Marshal(plan)
			must(t, err)
			equal(t, "holds a value", false, leaks(fmt.Sprintf("%s %#v", encoded, plan)))

			var planned, written []string
			for _, entry := range plan.Entries {
				isPrunedLater := strings.HasPrefix(entry.Note, "is pruned")
				if (entry.Adopted || entry.ContentChanged()) && !isPrunedLater {
					planned = append(planned, fmt.Sprint(entry.Action, entry.Kind, entry.Key, entry.Changes, entry.Restarts))
				}
			}
			w.changes = nil
			_, err = run().Plan(w.ctx)
			mentions(t, err, "ensure.DryRun")
			for _, change := range w.changes {
				written = append(written, fmt.Sprint(change.Action, change.Kind, change.Key, change.Changes, change.Restarts))
			}
			equal(t, "writes of a real run", slices.Sorted(slices.Values(planned)), slices.Sorted(slices.Values(written)))
		})
	}
}
