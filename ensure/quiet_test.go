package ensure_test

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func commonObjects(t *testing.T) map[string]client.Object {
	rich := all(envFromField, volume(fromProjected), limit("cpu", "1000m"), containerPort("http", 80), probe(byGRPC), tolerations("a"))
	backend := &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}}
	return map[string]client.Object{
		"Deployment":     deployment(rich, replicas(nil), volume(fromEmptyDir)),
		"DaemonSet":      daemonSet(rich),
		"StatefulSet":    statefulSet(rich, claimTemplate),
		"Job":            job(rich),
		"CronJob":        cronJob(rich),
		"ConfigMap":      configMap(data("empty", "")),
		"Secret":         secret(),
		"ServiceAccount": &corev1.ServiceAccount{ObjectMeta: web},
		"Service": service(serviceType("NodePort"), serviceSpec(func(s *corev1.ServiceSpec) {
			s.Ports = []corev1.ServicePort{{Name: "udp", Port: 53, Protocol: "UDP"}, {Name: "tcp", Port: 53}}
		})),
		"PersistentVolumeClaim": volumeClaim(),
		"Ingress":               &networkingv1.Ingress{ObjectMeta: web, Spec: networkingv1.IngressSpec{DefaultBackend: backend}},
		"NetworkPolicy":         &networkingv1.NetworkPolicy{ObjectMeta: web},
		"Role":                  &rbacv1.Role{ObjectMeta: web, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}}}},
		"RoleBinding":           &rbacv1.RoleBinding{ObjectMeta: web, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "web"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "u"}}},
		"HorizontalPodAutoscaler": &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: web, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, MaxReplicas: 3,
		}},
		"custom resource":              widget(withTemplate, func(s *WidgetSpec) { s.Parts, s.Tags = []WidgetPart{{Name: "p"}}, []string{"x"} }),
		"unstructured custom resource": rawWidget(map[string]any{"enabled": false, "options": map[string]any{}}),
		"unstructured Deployment":      asUnstructured(t, deployment(rich)),
	}
}

func TestUnchangedObjectCostsNoRequest(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name         string
		cache        cache.Options
		afterRestart int
	}{
		{name: "plain cache"},
		{name: "cache that strips managedFields", cache: cache.Options{DefaultTransform: cache.TransformStripManagedFields()}, afterRestart: 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorldWith(t, tc.cache)
			for name, obj := range commonObjects(t) {
				t.Run(name, func(t *testing.T) {
					w, obj := w.sub(t), with(obj, freshName())
					w.requests.Take()
					w.ensure(obj, ensure.Created)
					// A StatefulSet with claims first looks whether a process of this release or the last has died while replacing it, and whether its owner stays.
					equal(t, "requests to create", map[bool]int{false: 1, true: 4}[name == "StatefulSet"], len(w.requests.Take()))
					w.quiet(obj, 0)
					w.edit(editor, obj, label("theirs", "1"))
					w.quiet(obj, 0)
					w.restart()
					w.quiet(obj, tc.afterRestart)
					w.edit(editor, obj, annotation("theirs", "2"))
					w.quiet(obj, 0)
				})
			}
			t.Run("status and a sidecar are no change, and a toleration is", func(t *testing.T) {
				w, obj := w.sub(t), deployment(scaled(1), tolerations("a"))
				w.ensure(obj, ensure.Created)
				w.awaitReady(obj)
				w.quiet(obj, 0)
				w.edit(editor, obj, container("sidecar"))
				w.quiet(obj, 0)
				w.edit(editor, obj, tolerations("a", "b"))
				w.ensure(obj, ensure.Repaired)
				w.ensure(with(obj, strategy("Recreate")), ensure.Updated)
				w.equalsFreshCreate(with(obj, strategy("Recreate"), container("sidecar")))
			})
		})
	}
}

func (w *world) awaitReady(obj client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error { return readiness.Of(w.live(obj)).Err() })
}

func TestOtherSpellingsCostNoRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, tc := range []struct {
		name string
		a, b client.Object
	}{
		{"1000m and 1", deployment(limit("cpu", "1000m")), deployment(limit("cpu", "1"))},
		{"nil and empty", deployment(), deployment(func(o client.Object) { o.SetLabels(map[string]string{}) }, app(func(c *corev1.Container) {
			c.Args, c.Env, c.Resources.Limits = []string{}, []corev1.EnvVar{}, corev1.ResourceList{}
		}))},
		{"typed and unstructured", service(), asUnstructured(t, service())},
		{"data and stringData", secret(), &corev1.Secret{ObjectMeta: web, StringData: map[string]string{"password": "hunter2-secret"}}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.ensure(with(tc.a, rename), ensure.Created)
			w.settled(with(tc.b, rename))
		})
	}
}

func TestChangeWithNothingInTheWayCostsOneRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(cronJob(env("A", "1"), probe(byHTTP), serviceAccount("a"), volume(fromSecret)), ensure.Created)
	w.requests.Take()
	w.ensure(cronJob(image("web:2"), probe(byTCP), serviceAccount("b")), ensure.Updated)
	equal(t, "requests", []string{"PATCH /apis/batch/v1/namespaces/" + w.Namespace + "/cronjobs/web"}, w.requests.Take())
}

func TestValuesThatTheServerRewritesSettle(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, obj := range map[string]client.Object{
		"a quantity is rounded": cronJob(limit("cpu", "0.0001")),
		"a feature gate is off": w.withGatedField(),
	} {
		t.Run(name, func(t *testing.T) {
			w, obj := w.sub(t), with(obj, freshName())
			w.ensure(obj, ensure.Created)
			w.settled(obj)
		})
	}
}

// withGatedField returns an object with a field that this server knows, but drops.
func (w *world) withGatedField() client.Object {
	for _, gated := range []change{
		pod(func(p *corev1.PodSpec) { p.HostUsers = ptr.To(false) }),
		app(func(c *corev1.Container) { c.Lifecycle = &corev1.Lifecycle{StopSignal: ptr.To(corev1.SIGUSR1)} }),
	} {
		stored, plain := w.here(cronJob(gated)), w.here(cronJob())
		err := w.admin.Create(w.ctx, stored, client.DryRunAll, client.FieldValidation("Strict"))
		must(w.t, w.admin.Create(w.ctx, plain, client.DryRunAll))
		if err == nil && reflect.DeepEqual(templateOf(stored), templateOf(plain)) {
			return cronJob(gated)
		}
	}
	w.t.Fatal("this server drops none of the fields; add one whose gate is off")
	return nil
}

// frozen is a client whose cache has stopped at one version of an object, or before it existed.
type frozen struct {
	client.Client
	shows client.Object
}

func (f *frozen) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if f.shows == nil {
		return f.Client.Get(ctx, types.NamespacedName{Namespace: key.Namespace, Name: "nothing"}, obj)
	}
	if reflect.TypeOf(obj) != reflect.TypeOf(f.shows) { // a manager's client reads unstructured objects past its cache
		return f.Client.Get(ctx, key, obj)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(f.shows.DeepCopyObject()).Elem())
	return nil
}

func TestStaleCache(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stale := &frozen{Client: w.client}
	w.client = stale
	w.restart()
	a, b := deployment(scaled(1)), deployment(scaled(1), image("web:unready"))

	w.ensure(a, ensure.Created)
	w.ensure(a, ensure.Unchanged)
	w.awaitReady(a)
	stale.shows = w.live(a)
	if !w.ensure(a, ensure.Unchanged).Status.Ready() {
		t.Fatal("the first version is not ready")
	}

	w.ensure(b, ensure.Updated)
	if again := w.ensure(b, ensure.Unchanged); again.Status.Ready() || templateOf(again.Object).Spec.Containers[0].Image != "web:unready" {
		t.Errorf("the result is of the old version: %+v", again.Status)
	}
	w.ensure(a, ensure.Updated)
	w.equalsFreshCreate(a)

	_, err := w.set().Absent(w.ctx, w.here(a))
	must(t, err)
	w.ensure(a, ensure.Created)
}

func TestCacheThatCannotSeeTheObject(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"never": "set"})})
	for i, step := range []struct {
		restart bool
		desired client.Object
		want    ensure.Action
	}{
		{false, deployment(), ensure.Created},
		{false, deployment(), ensure.Unchanged},
		{true, deployment(), ensure.Unchanged},
		{true, deployment(strategy("Recreate")), ensure.Updated},
	} {
		if step.restart {
			w.restart()
		}
		result, err := w.try(step.desired)
		must(t, err)
		equal(t, fmt.Sprint("action of step ", i), step.want, result.Action)
		w.equalsFreshCreate(step.desired)
	}
	w.restart()
	result, err := w.set().Absent(w.ctx, w.here(deployment()), ensure.Foreground())
	must(t, err)
	equal(t, "action of Absent", ensure.Deleted, result.Action)
	w.awaitGone(deployment())
}

func TestWithoutAnAPIReader(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	options := client.CacheOptions{Reader: w.Cache(t, w.Config, cache.Options{DefaultTransform: cache.TransformStripManagedFields()})}
	// Where controller-runtime has this option, everything must work with it too.
	if consistent := reflect.ValueOf(&options).Elem().FieldByName("EnableReadYourWritesConsistency"); consistent.IsValid() {
		consistent.Set(reflect.ValueOf(ptr.To(true)))
	}
	c, err := client.New(w.Config, client.Options{Cache: &options})
	must(t, err)
	w.ensurer = ensure.New(c, manager)

	planned, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(deployment()))
	must(t, err)
	equal(t, "dry run", ensure.Created, planned.Action)
	w.ensure(deployment(), ensure.Created)
	w.ensure(deployment(), ensure.Unchanged)
	w.ensure(deployment(strategy("Recreate")), ensure.Updated)
	w.ensure(deployment(otherSelector), ensure.Recreated, ensure.Recreate())
	w.equalsFreshCreate(deployment(otherSelector))
	_, err = w.set().Absent(w.ctx, w.here(deployment()))
	must(t, err)
	w.ensure(deployment(), ensure.Created)
}

func TestManyGoroutinesOnOneEnsurer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const goroutines, rounds = 16, 4
	shared := w.here(deployment(named("shared"), limit("cpu", "1000m"), volume(fromProjected))).(*appsv1.Deployment)
	set := w.set()
	var group sync.WaitGroup
	for g := range goroutines {
		group.Go(func() {
			for round := range rounds {
				own := w.here(configMap(named(fmt.Sprint("c", g)), data("round", fmt.Sprint(round))))
				if _, err := set.Object(w.ctx, own); err != nil {
					t.Error(err)
				}
				if _, err := set.Deployment(w.ctx, shared); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()

	actions := map[ensure.Action]int{}
	for _, change := range w.changes {
		actions[change.Action]++
	}
	equal(t, "changes", map[ensure.Action]int{ensure.Created: goroutines + 1, ensure.Updated: goroutines * (rounds - 1)}, actions)
	for g := range goroutines {
		w.equalsFreshCreate(configMap(named(fmt.Sprint("c", g)), data("round", fmt.Sprint(rounds-1))))
	}
}
