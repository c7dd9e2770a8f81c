package addressclaim

import (
	"context"
	"maps"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

type fields = map[string]any

// allocator plays Metal3, for the Endpoint "api".
type allocator struct {
	*testing.T
	c         client.Client
	namespace string
}

func (a allocator) addPool(name, zone string) {
	pool := ipam("IPPool", a.namespace, name)
	pool.SetLabels(map[string]string{"zone": zone})
	must(a, a.c.Create(a.Context(), pool))
}

func (a allocator) report(status fields) {
	claim := ipam("IPClaim", a.namespace, "api")
	patterntest.Refresh(a, a.c, claim)
	claim.Object["status"] = status
	must(a, a.c.Status().Update(a.Context(), claim))
}

func (a allocator) promise() {
	a.report(fields{"address": fields{"namespace": a.namespace, "name": "address-1"}})
}

// allocate creates a valid IPAddress, but for the given fields.
func (a allocator) allocate(odd fields) {
	spec := fields{"address": "192.0.2.10", "prefix": int64(24), "claim": fields{"namespace": a.namespace, "name": "api"}}
	maps.Copy(spec, odd)
	address := ipam("IPAddress", a.namespace, "address-1")
	address.Object["spec"] = spec
	must(a, a.c.Create(a.Context(), address))
	a.promise()
}

// claimedPool returns "" if there is no claim.
func (a allocator) claimedPool() string {
	claim := ipam("IPClaim", a.namespace, "api")
	must(a, client.IgnoreNotFound(a.c.Get(a.Context(), client.ObjectKeyFromObject(claim), claim)))
	return text(claim, "spec", "pool", "name")
}

func start(t *testing.T, spec Spec) (*ensuretest.Client, allocator, *Endpoint) {
	endpoint := &Endpoint{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api"}, Spec: spec}
	leaving := ipam("IPPool", "shop", "a-leaving")
	leaving.SetFinalizers([]string{"example.com/hold"})
	c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), endpoint, leaving, ipam("IPPool", "elsewhere", "a"))
	must(t, c.Delete(t.Context(), leaving))
	a := allocator{T: t, c: c, namespace: "shop"}
	a.addPool("d", "west")
	a.addPool("c", "west")
	a.addPool("b", "east")
	return c, a, endpoint
}

func TestReconcile(t *testing.T) {
	west := map[string]string{"zone": "west"}
	allocate := func(odd fields) func(allocator) { return func(a allocator) { a.allocate(odd) } }
	const waiting, invalid = "Pending: IPClaim shop/api", "InvalidAddress: IPAddress shop/address-1: "
	tests := map[string]struct {
		spec              Spec
		then              func(allocator) // after a first reconcile
		pool, ready, host string
	}{
		"a host that is set needs no claim":    {spec: Spec{Host: "api.example.com"}, ready: "Ready", host: "api.example.com"},
		"a name wins over labels":              {spec: Spec{PoolName: "b", PoolLabels: west}, pool: "b", ready: waiting},
		"labels choose the first pool by name": {spec: Spec{PoolLabels: west}, pool: "c", ready: waiting},
		"else the first that is not leaving":   {pool: "b", ready: waiting},
		"waits for the named pool":             {spec: Spec{PoolName: "a", PoolLabels: west}, ready: "NoPool: there is no IPPool named a"},
		"waits for a pool with the labels": {
			spec: Spec{PoolLabels: map[string]string{"zone": "north"}}, ready: "NoPool: there is no IPPool with the labels {zone=north}",
		},
		"a better pool does not move the claim": {then: func(a allocator) { a.addPool("a", "east") }, pool: "b", ready: waiting},
		"a claim is followed without its pool": {
			spec: Spec{PoolName: "b"},
			then: func(a allocator) { must(a, a.c.Delete(a.Context(), ipam("IPPool", "shop", "b"))); a.allocate(nil) },
			pool: "b", ready: "Ready", host: "192.0.2.10",
		},
		"waits for the IPAddress": {then: allocator.promise, pool: "b", ready: "NotFound: IPAddress shop/address-1"},
		"an error is final, also beside an address": {
			then: func(a allocator) {
				a.allocate(nil)
				a.report(fields{"errorMessage": "Exhausted IP Pools", "address": fields{"name": "address-1"}})
			},
			pool: "b", ready: "AllocationFailed: IPClaim shop/api: Exhausted IP Pools",
		},
		"records an address with a gateway": {then: allocate(fields{"gateway": "192.0.2.1"}), pool: "b", ready: "Ready", host: "192.0.2.10"},
		"records an IPv6 address":           {then: allocate(fields{"address": "2001:db8::a", "prefix": int64(64)}), pool: "b", ready: "Ready", host: "2001:db8::a"},
		"refuses what is no address":        {then: allocate(fields{"address": "192.0.2.10/24"}), pool: "b", ready: invalid + "spec.address"},
		"refuses the unspecified address":   {then: allocate(fields{"address": "0.0.0.0"}), pool: "b", ready: invalid + "spec.address"},
		"refuses a prefix that is too long": {then: allocate(fields{"prefix": int64(33)}), pool: "b", ready: invalid + "spec.prefix"},
		"refuses a gateway of other family": {then: allocate(fields{"gateway": "2001:db8::1"}), pool: "b", ready: invalid + "spec.gateway"},
		"refuses another claim's address":   {then: allocate(fields{"claim": fields{"name": "other"}}), pool: "b", ready: invalid + "it and the IPClaim"},
		"refuses an earlier claim's address": {
			then: allocate(fields{"claim": fields{"name": "api", "uid": "earlier"}}), pool: "b", ready: invalid + "it and the IPClaim",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			c, a, endpoint := start(t, test.spec)
			r := newReconciler(t, c)
			must(t, patterntest.Reconcile(r, endpoint)())
			if test.then != nil {
				test.then(a)
			}
			result, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(endpoint)})
			if err != nil || result.IsZero() != (test.host != "") {
				t.Errorf("the reconcile returned %+v, %v", result, err)
			}
			patterntest.Expect(t, c, endpoint, test.ready)
			if pool := a.claimedPool(); pool != test.pool || endpoint.Spec.Host != test.host {
				t.Errorf("the pool is %q and the host %q, want %q and %q", pool, endpoint.Spec.Host, test.pool, test.host)
			}
			if test.host != test.spec.Host { // recording it wakes the controller, which must spare the claim
				must(t, patterntest.Reconcile(r, endpoint)())
				if pool := a.claimedPool(); pool != test.pool {
					t.Errorf("once the host is recorded, the pool is %q", pool)
				}
			}
			c.AssertSettled(t, patterntest.Reconcile(r, endpoint))
		})
	}
}

func TestAHostSetMeanwhileIsKept(t *testing.T) {
	c, a, endpoint := start(t, Spec{})
	racing := interceptor.NewClient(c, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if _, recording := obj.(*Endpoint); recording {
				patterntest.Edit(t, c, endpoint, func() { endpoint.Spec.Host = "api.example.com" })
			}
			return c.Patch(ctx, obj, patch, opts...)
		},
	})
	run := patterntest.Reconcile(newReconciler(t, racing), endpoint)
	must(t, run())
	a.allocate(nil)
	if err := run(); !apierrors.IsConflict(err) {
		t.Errorf("the reconcile returned %v, want a conflict", err)
	}
	must(t, run())
	patterntest.Expect(t, c, endpoint, "Ready")
	if endpoint.Spec.Host != "api.example.com" {
		t.Errorf("the host is %q", endpoint.Spec.Host)
	}
}

func TestAClaimDeletedMeanwhileIsMadeForTheNewPool(t *testing.T) {
	c, a, endpoint := start(t, Spec{PoolName: "b"})
	must(t, patterntest.Reconcile(newReconciler(t, c), endpoint)())
	patterntest.Edit(t, c, endpoint, func() { endpoint.Spec.PoolName = "c" })
	deleted := false
	racing := interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			err := c.Get(ctx, key, obj, opts...)
			if obj.GetObjectKind().GroupVersionKind().Kind == "IPClaim" && !deleted {
				deleted = true
				must(t, c.Delete(ctx, ipam("IPClaim", "shop", "api")))
			}
			return err
		},
	})
	run := patterntest.Reconcile(newReconciler(t, racing), endpoint)
	must(t, run())
	must(t, run())
	if pool := a.claimedPool(); pool != "c" {
		t.Errorf("the pool is %q, want c", pool)
	}
}

func newReconciler(t *testing.T, c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, &reconciler{c, patterntest.Kit(t, c, kinds)})
}
