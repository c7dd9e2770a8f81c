package wiring_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t *testing.T, text any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(text), word) {
			t.Errorf("%q is missing from: %v", word, text)
		}
	}
}

type kinds = []client.Object

// operator is a controller of the Shops in one test's namespace. It asks for no
// requeue within the hour, so whatever it notices, a watch has told it.
type operator struct {
	*cluster.Env
	t      *testing.T
	admin  client.Client
	shop   *fixture.Shop
	config wiring.Config
	cache  cache.Options // the manager's
	user   *rest.Config
	filter predicate.Predicate // of the Shops, or nil

	kit      *wiring.Kit
	requests *cluster.Requests
	seen     atomic.Value // the annotation "wake" of the Shop that was last reconciled

	logMu sync.Mutex
	log   strings.Builder
}

var installShops sync.Once

func newOperator(t *testing.T, children ...client.Object) *operator {
	t.Parallel()
	o := &operator{Env: cluster.New(t), t: t}
	installShops.Do(func() { o.InstallCRDs(t, fixture.CRD(fixture.ShopKind)) })
	o.admin = o.Direct(t, o.Config, fixture.Scheme)
	o.user, o.requests = o.Counted()
	o.config = wiring.Config{
		Name: o.Namespace, For: &fixture.Shop{}, Children: children,
		EnsurerOptions: []ensure.EnsurerOption{ensure.WithRequeueAfter(time.Hour)},
	}
	o.cache.DefaultNamespaces = map[string]cache.Config{o.Namespace: {}}
	o.shop = &fixture.Shop{ObjectMeta: o.named("web"), Spec: fixture.ShopSpec{Image: "web:1"}}
	must(t, o.admin.Create(t.Context(), o.shop))
	return o
}

func (o *operator) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.Namespace, Name: name}
}

func (o *operator) newManager() manager.Manager {
	mgr, err := manager.New(o.user, manager.Options{
		Scheme: fixture.Scheme, Cache: o.cache, Metrics: metricsserver.Options{BindAddress: "0"},
		// The priority queue of controller-runtime v0.23 can deadlock at shutdown.
		Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
		Logger: funcr.New(func(_, args string) {
			o.logMu.Lock()
			defer o.logMu.Unlock()
			o.log.WriteString(args + "\n")
		}, funcr.Options{}),
	})
	must(o.t, err)
	return mgr
}

func (o *operator) logged() string {
	o.logMu.Lock()
	defer o.logMu.Unlock()
	return o.log.String()
}

type syncFunc func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error

func (o *operator) start(sync syncFunc) {
	o.t.Helper()
	mgr := o.newManager()
	kit, builder, err := wiring.New(o.t.Context(), mgr, o.config)
	must(o.t, err)
	o.kit = kit
	if o.filter != nil {
		builder.WithEventFilter(o.filter)
	}
	must(o.t, builder.Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		shop := &fixture.Shop{}
		if err := mgr.GetClient().Get(ctx, request.NamespacedName, shop); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		defer o.seen.Store(shop.Annotations["wake"])
		children := kit.For(shop)
		return children.Report(ctx, sync(ctx, children, shop), &shop.Status.Conditions)
	})))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(o.t.Context()) }()
	o.t.Cleanup(func() {
		must(o.t, <-stopped)
		if o.t.Failed() {
			o.t.Log(o.logged())
		}
	})
}

func ensuring(objs ...client.Object) syncFunc {
	return func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		for _, obj := range objs {
			_, _ = children.Object(ctx, obj) // Report has the errors
		}
		return nil
	}
}

// stamping ensures a Deployment that reads the Secret db.
func (o *operator) stamping(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
	desired := o.deployment(shop.Spec.Image)
	if err := o.kit.Stamp(ctx, children, desired); err != nil {
		return err
	}
	_, err := children.Deployment(ctx, desired, ensure.Adopt())
	return err
}

func (o *operator) deployment(image string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: o.named("web")}
	d.Spec.Template.Labels = map[string]string{"app": "web"}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
	db := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "db"}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: image, EnvFrom: []corev1.EnvFromSource{{SecretRef: db}}}}
	return d
}

func (o *operator) secret(password string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: o.named("db"), Data: map[string][]byte{"password": []byte(password)}}
}

// custom returns an object of a kind that only this test has.
func (o *operator) custom(kind string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": "small"}}}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: o.Namespace + ".example.com", Version: "v1", Kind: kind})
	obj.SetNamespace(o.Namespace)
	obj.SetName("web")
	return obj
}

func (o *operator) patch(obj client.Object, format string, args ...any) {
	o.t.Helper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	must(o.t, o.admin.Patch(o.t.Context(), obj.DeepCopyObject().(client.Object), patch, client.FieldOwner("kubectl-edit")))
}

// live returns nil if there is no such object.
func (o *operator) live(obj client.Object) client.Object {
	live := obj.DeepCopyObject().(client.Object)
	err := o.admin.Get(o.t.Context(), client.ObjectKeyFromObject(obj), live)
	if err != nil {
		must(o.t, client.IgnoreNotFound(err))
		return nil
	}
	return live
}

func (o *operator) until(what string, holds func() bool) {
	o.t.Helper()
	cluster.Eventually(o.t, func() error {
		if !holds() {
			return fmt.Errorf("not yet so: %s", what)
		}
		return nil
	})
}

// await waits until the Ready condition of the Shop's generation, as "Reason: message", has all these words.
func (o *operator) await(words ...string) {
	o.t.Helper()
	cluster.Eventually(o.t, func() error {
		shop := o.live(o.shop).(*fixture.Shop)
		ready := meta.FindStatusCondition(shop.Status.Conditions, "Ready")
		for _, word := range words {
			if ready == nil || ready.ObservedGeneration != shop.Generation || !strings.Contains(ready.Reason+": "+ready.Message, word) {
				return fmt.Errorf("the condition is %v, want %q", ready, words)
			}
		}
		return nil
	})
}

var wakes atomic.Int64

// wake returns after a reconcile that began after the call.
func (o *operator) wake() {
	o.t.Helper()
	token := fmt.Sprint(wakes.Add(1))
	o.patch(o.shop, `{"metadata": {"annotations": {"wake": %q}}}`, token)
	o.until("the Shop has been reconciled", func() bool { return o.seen.Load() == token })
}

// settles waits for a reconcile that sends nothing. Until the caches have caught up, one may read.
func (o *operator) settles() {
	o.t.Helper()
	cluster.Eventually(o.t, func() error {
		o.requests.Take()
		o.wake()
		if sent := o.requests.Take(); len(sent) > 0 {
			return fmt.Errorf("an unchanged reconcile has sent %v", sent)
		}
		return nil
	})
}
