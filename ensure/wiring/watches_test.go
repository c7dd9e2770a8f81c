package wiring_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// comesBack deletes a child, and waits for the next one.
func (o *operator) comesBack(child client.Object) {
	o.t.Helper()
	old := o.live(child)
	must(o.t, o.admin.Delete(o.t.Context(), old))
	o.until(child.GetName()+" is back", func() bool {
		next := o.live(child)
		return next != nil && next.GetUID() != old.GetUID()
	})
}

func TestChildrenAreWatchedCachedAndPruned(t *testing.T) {
	for name, child := range map[string]func(*operator) client.Object{
		"beside the owner": func(o *operator) client.Object { return o.secret("first") },
		"cluster-scoped": func(o *operator) client.Object {
			return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}
		},
		"in another namespace": func(o *operator) client.Object {
			return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: o.Namespace}}
		},
		"unstructured": func(o *operator) client.Object {
			gadget := o.custom("Gadget")
			o.InstallCRDs(o.t, fixture.CRD(gadget.GroupVersionKind()))
			return gadget
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t, &corev1.ConfigMap{})
			child := child(o)
			o.config.Children, o.config.Finalizer = append(o.config.Children, child), "example.com/children"
			o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
				_, err := children.Object(ctx, &corev1.ConfigMap{ObjectMeta: o.named("stays")})
				if shop.Spec.Image != "alone" {
					_, err = children.Object(ctx, child, ensure.ReadyWhen(readiness.Exists))
				}
				return err
			})
			o.await("Ready: ")
			o.settles()
			o.comesBack(child)
			o.settles()

			// Without its label, it leaves the cache as if it had been deleted.
			o.patch(child, `{"metadata": {"labels": null}}`)
			o.until("the label is back", func() bool { return o.live(child).GetLabels()[ensure.SetLabel] != "" })

			o.patch(o.shop, `{"spec": {"image": "alone"}}`)
			o.until("it is pruned", func() bool { return o.live(child) == nil })
		})
	}
}

func TestDeletedOwnerTakesItsChildrenAndIsForgotten(t *testing.T) {
	o := newOperator(t, &rbacv1.ClusterRole{})
	o.config.Finalizer = "example.com/children"
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}
	o.start(ensuring(role))
	o.await("Ready: ")
	equal(t, "it is known", true, wiring.KnownOwners(o.kit) > 0)

	must(t, o.admin.Delete(t.Context(), o.shop))
	o.until("the Shop has gone", func() bool { return o.live(o.shop) == nil })
	equal(t, "the child exists", false, o.live(role) != nil)
	o.until("it is forgotten", func() bool { return wiring.KnownOwners(o.kit) == 0 })
}

// laggingOwners drops what the manager's watch of Shops receives while isLagging is set.
type laggingOwners struct {
	next      http.RoundTripper
	isLagging *atomic.Bool
}

func (l laggingOwners) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	query := request.URL.Query()
	if err == nil && strings.HasSuffix(request.URL.Path, "/shops") && query.Has("watch") && !query.Has("labelSelector") {
		response.Body = laggingBody{response.Body, l.isLagging}
	}
	return response, err
}

type laggingBody struct {
	io.ReadCloser
	isLagging *atomic.Bool
}

func (b laggingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for err == nil && b.isLagging.Load() {
		n, err = b.ReadCloser.Read(p)
	}
	return n, err
}

// The manager's cache has such a child too, but its events wake the child, and not the child's owner.
func TestChildOfTheOwnersKindComesBackWhileTheManagersCacheLags(t *testing.T) {
	o := newOperator(t, &fixture.Shop{})
	branch := &fixture.Shop{ObjectMeta: o.named("branch")}
	var hasBranch, isLagging atomic.Bool
	o.user.Wrap(func(next http.RoundTripper) http.RoundTripper { return laggingOwners{next, &isLagging} })
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		if shop.Name == branch.Name {
			hasBranch.Store(true)
			return nil
		}
		_, err := children.Object(ctx, branch, ensure.ReadyWhen(readiness.Exists))
		return err
	})
	o.await("Ready: ")
	o.until("the manager's cache has the child", hasBranch.Load)
	// With a status, it is as the manager's cache will go on showing it.
	o.until("it has been reported on", func() bool { return len(o.live(branch).(*fixture.Shop).Status.Conditions) > 0 })
	o.settles()
	isLagging.Store(true)
	o.comesBack(branch)
}

func TestOptionalKindIsWatchedOnceItIsInstalled(t *testing.T) {
	o := newOperator(t)
	monitor := o.custom("Monitor")
	o.config.OptionalChildren = kinds{monitor}
	o.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		_, err := children.Object(ctx, monitor, ensure.IfInstalled(), ensure.ReadyWhen(readiness.Exists))
		return err
	})
	o.await("Ready: ")
	o.settles()

	o.InstallCRDs(t, fixture.CRD(monitor.GroupVersionKind()))
	// Nothing wakes the operator but its own requeue for the next look-up, which is a minute away.
	must(t, wait.PollUntilContextTimeout(t.Context(), time.Second, 5*time.Minute, true, func(context.Context) (bool, error) {
		return o.live(monitor) != nil, nil
	}))
	o.settles()
	o.comesBack(monitor)
}

func TestExplainsAndRecordsEvents(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	o.config.EnsurerOptions = nil // a pod's trouble does not show in its Deployment, so this takes a requeue
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	o.start(ensuring(o.deployment("web:typo")))
	o.await("cannot pull image")
	o.until("there is an event", func() bool {
		var events eventsv1.EventList
		must(t, o.admin.List(t.Context(), &events, client.InNamespace(o.Namespace), client.MatchingFields{"regarding.kind": "Shop", "reason": "Created"}))
		return len(events.Items) == 1
	})
}

func TestChildThatNoWatchWouldSeeIsRefused(t *testing.T) {
	for name, tc := range map[string]struct {
		child  client.Object
		wayOut string
	}{
		"by its kind":      {&corev1.Secret{}, "add v1 Secret to wiring.Config.Children"},
		"by its namespace": {&corev1.ConfigMap{}, "add it to wiring.Config.Namespaces"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t, &corev1.ConfigMap{})
			o.config.Namespaces, o.config.Finalizer = []string{o.Namespace}, "example.com/children"
			tc.child.SetNamespace(metav1.NamespaceDefault)
			tc.child.SetName(o.Namespace)
			o.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
				_, err := children.Object(ctx, tc.child, ensure.NoOwnerReference())
				return err
			})
			o.await("the operator does not watch")
			o.wake()
			o.wake() // the error is logged after a reconcile has returned
			mentions(t, o.logged(), tc.wayOut)
			equal(t, "it exists", false, o.live(tc.child) != nil)
		})
	}
}

// Two operators divide the Shops between them. The kit of each sees the children of both.
func TestAChildDoesNotWakeAnOwnerThatIsFilteredOut(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	o.filter = predicate.NewPredicateFuncs(func(shop client.Object) bool { return shop.GetName() == o.shop.Name })
	theirs := &fixture.Shop{ObjectMeta: o.named("theirs"), Spec: o.shop.Spec}
	must(t, o.admin.Create(t.Context(), theirs))
	var hasReconciledTheirs atomic.Bool
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		if shop.Name == theirs.Name {
			hasReconciledTheirs.Store(true)
			return nil
		}
		_, err := children.Object(ctx, o.secret("first"))
		return err
	})
	o.await("Ready: ")
	o.settles()

	_, err := ensure.New(o.admin, "other-operator").For(theirs).Object(t.Context(), &corev1.Secret{ObjectMeta: o.named("theirs")})
	must(t, err)
	o.comesBack(o.secret("")) // by a later event of the same watch
	equal(t, "the other operator's Shop has been reconciled", false, hasReconciledTheirs.Load())
}
