package ensure_test

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const (
	manager = "test-operator"
	editor  = "kubectl-edit"
)

var must = cluster.Must

// world is a namespace on the real control plane, with an owner and an operator in it.
type world struct {
	*cluster.Env
	t     *testing.T
	ctx   context.Context
	admin client.Client
	owner *corev1.ConfigMap

	cache       cache.Cache
	client      client.Client // the operator's: it reads from cache
	reader      client.Client // the operator's, without a cache
	credentials *rest.Config
	requests    *cluster.Requests
	ensurer     *ensure.Ensurer

	mu        sync.Mutex
	changes   []ensure.Change
	intercept func(*http.Request, http.RoundTripper) (*http.Response, error)
}

func newWorld(t *testing.T) *world { return newWorldWith(t, cache.Options{}) }

func newWorldWith(t *testing.T, options cache.Options) *world {
	t.Helper()
	return newWorldIn(t, cluster.New(t), options)
}

func newWorldIn(t *testing.T, env *cluster.Env, options cache.Options) *world {
	t.Helper()
	w := &world{Env: env, t: t, ctx: t.Context()}
	installWidgets(t, w.Env)
	w.admin = w.Direct(t, w.Config, testScheme)
	w.owner = w.newOwner("owner")

	options.Scheme = testScheme
	w.cache = w.Cache(t, w.Config, options)
	w.connect(w.Config)
	return w
}

// connect restarts the operator with these credentials.
func (w *world) connect(credentials *rest.Config) {
	w.t.Helper()
	w.credentials = credentials
	env := *w.Env
	env.Config = credentials
	var config *rest.Config
	config, w.requests = env.Counted()
	config = cluster.Intercept(config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if w.intercept != nil {
			return w.intercept(r, next)
		}
		return next.RoundTrip(r)
	})
	var err error
	w.client, err = client.New(config, client.Options{
		Scheme: testScheme,
		Mapper: w.admin.RESTMapper(),
		Cache:  &client.CacheOptions{Reader: w.cache, Unstructured: true},
	})
	must(w.t, err)
	w.reader = w.Direct(w.t, config, testScheme)
	w.restart()
}

// needsFamiliesOf skips a test of an IPv6 Service under `make test-single-stack`.
func (w *world) needsFamiliesOf(obj client.Object) {
	s, isService := obj.(*corev1.Service)
	if isService && !w.DualStack && slices.Contains(s.Spec.IPFamilies, corev1.IPv6Protocol) {
		w.t.Skip("the cluster has no IPv6")
	}
}

func (w *world) newOwner(name string) *corev1.ConfigMap {
	w.t.Helper()
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name}}
	must(w.t, w.admin.Create(w.ctx, owner))
	return owner
}

// restart makes the operator forget everything.
func (w *world) restart(opts ...ensure.EnsurerOption) {
	w.ensurer = ensure.New(w.client, manager, append(opts, ensure.WithAPIReader(w.reader), ensure.WithHook(func(_ context.Context, c ensure.Change) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.changes = append(w.changes, c)
	}))...)
}

func (w *world) set(opts ...ensure.SetOption) *ensure.Set { return w.ensurer.For(w.owner, opts...) }

// here returns a copy of obj in the world's namespace.
func (w *world) here(obj client.Object) client.Object {
	obj = obj.DeepCopyObject().(client.Object)
	obj.SetNamespace(w.Namespace)
	return obj
}

// try ensures obj, and checks that it is not modified.
func (w *world) try(obj client.Object, opts ...ensure.Option) (ensure.Result[client.Object], error) {
	w.t.Helper()
	desired := w.here(obj)
	result, err := w.set().Object(w.ctx, desired, opts...)
	if !reflect.DeepEqual(desired, w.here(obj)) {
		w.t.Errorf("the desired object was modified")
	}
	return result, err
}

// ensure expects an action, and returns once the cache has seen its effect.
func (w *world) ensure(obj client.Object, want ensure.Action, opts ...ensure.Option) ensure.Result[client.Object] {
	w.t.Helper()
	result, err := w.try(obj, opts...)
	must(w.t, err)
	if result.Action != want {
		w.t.Fatalf("action = %s %v, want %s", result.Action, result.Changes, want)
	}
	w.sync(obj)
	return result
}

// quiet expects that ensuring obj sends at most so many requests, and changes nothing.
func (w *world) quiet(obj client.Object, allowed int, opts ...ensure.Option) {
	w.t.Helper()
	w.sync(obj)
	w.requests.Take()
	w.ensure(obj, ensure.Unchanged, opts...)
	if sent := w.requests.Take(); len(sent) > allowed {
		w.t.Fatalf("sent %v, want at most %d requests", sent, allowed)
	}
}

// settled expects no request, now and after a restart.
func (w *world) settled(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.quiet(obj, 0, opts...)
	w.restart()
	w.quiet(obj, 0, opts...)
}

func blank(obj client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	return empty
}

// live returns the server's object of obj's kind and name, or nil.
func (w *world) live(obj client.Object) client.Object {
	w.t.Helper()
	live := blank(obj)
	err := w.admin.Get(w.t.Context(), client.ObjectKey{Namespace: w.Namespace, Name: obj.GetName()}, live)
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(w.t, err)
	return live
}

// sync waits until the cache has caught up with the server's object.
func (w *world) sync(obj client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		live, cached := w.live(obj), blank(obj)
		err := w.cache.Get(w.ctx, client.ObjectKey{Namespace: w.Namespace, Name: obj.GetName()}, cached)
		if live == nil && apierrors.IsNotFound(err) {
			return nil
		} else if live == nil || err != nil {
			return fmt.Errorf("the cache is behind: %w", err)
		}
		if order, _ := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), live.GetResourceVersion()); order < 0 {
			return fmt.Errorf("the cache is at %s", cached.GetResourceVersion())
		}
		return nil
	})
}

func (w *world) awaitGone(obj client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		if w.live(obj) != nil {
			return fmt.Errorf("%s still exists", obj.GetName())
		}
		return nil
	})
}

// edit updates the live object as another field manager.
func (w *world) edit(by string, obj client.Object, change func(client.Object)) {
	w.t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	must(w.t, retry.RetryOnConflict(backoff, func() error {
		live := w.live(obj)
		change(live)
		return w.admin.Update(w.t.Context(), live, client.FieldOwner(by))
	}))
	w.sync(obj)
}

// createAs creates obj as an operator without this library would.
func (w *world) createAs(by string, obj client.Object, owner *corev1.ConfigMap) client.Object {
	w.t.Helper()
	obj = w.here(obj)
	if owner != nil {
		obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))})
	}
	must(w.t, w.admin.Create(w.ctx, obj, client.FieldOwner(by)))
	w.sync(obj)
	return obj
}

// equalsFreshCreate has the server create obj under another name, as a dry run, and compares that with the live object.
func (w *world) equalsFreshCreate(obj client.Object) {
	w.t.Helper()
	if diff := w.diffFromFreshCreate(obj); diff != "" {
		w.t.Fatalf("the live object is not what a create gives (-created +live):\n%s", diff)
	}
}

func (w *world) diffFromFreshCreate(obj client.Object) string {
	w.t.Helper()
	fresh := w.here(obj)
	fresh.SetName("fresh")
	must(w.t, w.admin.Create(w.ctx, fresh, client.DryRunAll))
	live := w.live(obj)
	if s, ok := live.(*corev1.Service); ok && ptr.Equal(s.Spec.AllocateLoadBalancerNodePorts, ptr.To(false)) && w.holdsOnToNodePorts() {
		for i := range s.Spec.Ports {
			s.Spec.Ports[i].NodePort = 0
		}
	}
	return cmp.Diff(content(w.t, fresh), content(w.t, live))
}

// holdsOnToNodePorts reports whether the server gives a load balancer its node
// ports back even when a plain update removes them. docs/internals/ensure.md lists that limit.
func (w *world) holdsOnToNodePorts() bool {
	w.t.Helper()
	s := w.here(service(freshName(), serviceType("LoadBalancer"))).(*corev1.Service)
	must(w.t, w.admin.Create(w.ctx, s))
	s.Spec.AllocateLoadBalancerNodePorts, s.Spec.Ports[0].NodePort = ptr.To(false), 0
	must(w.t, w.admin.Update(w.ctx, s))
	must(w.t, w.admin.Delete(w.ctx, s.DeepCopy()))
	return s.Spec.Ports[0].NodePort != 0
}

// content is an object without its identity, its status and what the cluster allocates.
func content(t *testing.T, obj client.Object) map[string]any {
	t.Helper()
	obj = obj.DeepCopyObject().(client.Object)
	if service, ok := obj.(*corev1.Service); ok {
		if service.Spec.ClusterIP != corev1.ClusterIPNone && service.Spec.ClusterIP != "" {
			service.Spec.ClusterIP, service.Spec.ClusterIPs = "allocated", nil
		}
		service.Spec.HealthCheckNodePort = min(service.Spec.HealthCheckNodePort, 1)
		for i := range service.Spec.Ports {
			service.Spec.Ports[i].NodePort = min(service.Spec.Ports[i].NodePort, 1)
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	must(t, err)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, name)
	}
	for prefix, entries := range map[string]map[string]string{"label ": obj.GetLabels(), "annotation ": obj.GetAnnotations()} {
		for key, value := range entries {
			switch key {
			case ensure.SetLabel, "workloadkit/digest", "workloadkit/deletion-policy", "workloadkit/generated-keys",
				"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation":
			default:
				fields[prefix+key] = value
			}
		}
	}
	return fields
}

// countRollouts returns how often the operator's requests change obj's pod template during do.
func (w *world) countRollouts(obj client.Object, do func()) (count int) {
	w.t.Helper()
	last, inner := templateOf(w.live(obj)), w.intercept
	w.intercept = func(r *http.Request, next http.RoundTripper) (response *http.Response, err error) {
		if inner != nil {
			response, err = inner(r, next)
		} else {
			response, err = next.RoundTrip(r)
		}
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			return response, err
		}
		if now := templateOf(w.live(obj)); now != nil && !cmp.Equal(now, last) {
			count, last = count+1, now
		}
		return response, err
	}
	defer func() { w.intercept = inner }()
	do()
	return count
}

func asUnstructured(t *testing.T, obj client.Object) *unstructured.Unstructured {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	must(t, err)
	gvk, err := apiutil.GVKForObject(obj, testScheme)
	must(t, err)
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(gvk)
	return u
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// sub returns the world for a subtest that shares it.
func (w *world) sub(t *testing.T) *world {
	parent := w.t
	w.t = t
	t.Cleanup(func() { w.t, w.intercept = parent, nil })
	return w
}

var names atomic.Int64

func freshName() change { return named(fmt.Sprintf("web-%d", names.Add(1))) }

// eachInItsWorld runs the cases side by side.
func eachInItsWorld(t *testing.T, cases map[string]func(*world)) {
	t.Parallel()
	for name, run := range cases {
		t.Run(name, func(t *testing.T) { t.Parallel(); run(newWorld(t)) })
	}
}
