package wiring_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

type failing struct {
	next  http.RoundTripper
	fails func(*http.Request) bool
}

func (f failing) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.fails(r) {
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: io.NopCloser(strings.NewReader("down")), Request: r}, nil
	}
	return f.next.RoundTrip(r)
}

// fail answers 503 to some of the operator's requests, watches and discovery included.
func (o *operator) fail(fails func(*http.Request) bool) {
	o.user = rest.CopyConfig(o.user)
	o.user.Wrap(func(next http.RoundTripper) http.RoundTripper { return failing{next, fails} })
}

func TestOneFailureToWatchAnOptionalKindIsTriedAgainAtOnce(t *testing.T) {
	o := newOperator(t)
	widget := o.custom("Widget")
	o.InstallCRDs(t, fixture.CRD(widget.GroupVersionKind()))
	o.config.OptionalChildren = kinds{widget}
	var lists, reconciles atomic.Int64
	o.fail(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/widgets") && lists.Add(1) == 1 })
	o.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		_, err := children.Object(ctx, widget, ensure.IfInstalled(), ensure.ReadyWhen(readiness.Exists))
		if reconciles.Add(1) == 2 && err != nil {
			t.Errorf("the second reconcile: %v", err)
		}
		return err
	})
	o.await("Ready: ")
}

func TestAnOptionalKindWhoseServerIsDownFailsNobodyElse(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	o.config.OptionalChildren = kinds{o.custom("Widget")}
	o.fail(func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/apis/"+o.Namespace) })
	o.start(ensuring(o.secret("x")))
	o.await("Ready: ")
	mentions(t, o.logged(), "Cannot watch an optional kind")
}

func TestAKindThatCannotBeListedEndsTheManager(t *testing.T) {
	o := newOperator(t, &corev1.Service{})
	o.fail(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/services") })
	mgr := o.newManager()
	_, builder, err := wiring.New(t.Context(), mgr, o.config)
	must(t, err)
	idle := reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil })
	must(t, builder.WithOptions(controller.Options{CacheSyncTimeout: time.Second}).Complete(idle))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	o.until("the manager has ended", func() bool { return len(stopped) > 0 })
	mentions(t, <-stopped, "sync")
}

func TestEventsAreRecordedUnderAnyName(t *testing.T) {
	for _, name := range []string{"Shop Operator", "магазин", "a/b/c" + strings.Repeat("-x", 60)} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t, &corev1.Secret{})
			o.config.Name = name
			o.start(ensuring(o.secret("x")))
			o.until("there is an event", func() bool {
				var events eventsv1.EventList
				must(t, o.admin.List(t.Context(), &events, client.InNamespace(o.Namespace)))
				return strings.Contains(fmt.Sprint(events.Items), "Created Secret")
			})
		})
	}
}

func TestAChildWakesAnOwnerWhoseReconcileReturnsBeforeFor(t *testing.T) {
	o := newOperator(t, &corev1.Secret{}, &rbacv1.ClusterRole{})
	children := kinds{o.secret("x"), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}}
	for _, child := range children {
		_, err := ensure.New(o.admin, o.config.Name).For(o.shop).Object(t.Context(), child, ensure.NoOwnerReference())
		must(t, err)
	}
	mgr := o.newManager()
	_, builder, err := wiring.New(t.Context(), mgr, o.config)
	must(t, err)
	var reconciles atomic.Int64
	must(t, builder.Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		reconciles.Add(1)
		return reconcile.Result{}, nil
	})))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })

	o.until("the first reconcile", func() bool { return reconciles.Load() > 0 })
	for _, child := range children {
		before := reconciles.Load()
		o.patch(child, `{"metadata": {"labels": {"a": "b"}}}`)
		o.until("another reconcile", func() bool { return reconciles.Load() > before })
	}
}

func TestSeveralNamespacesArePrunedWhereverAChildIs(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	o.config.Namespaces, o.config.Finalizer = []string{"a", o.Namespace, metav1.NamespaceDefault}, "example.com/children"
	remote := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: o.Namespace}}
	_, err := ensure.New(o.admin, o.config.Name).For(o.shop).Object(t.Context(), remote, ensure.NoOwnerReference())
	must(t, err)
	o.start(ensuring(o.secret("x")))
	o.until("the other Secret is pruned", func() bool { return o.live(remote) == nil })
}
