//go:build scale

package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var (
	small    = flag.Int("small", 500, "The number of Apps at first.")
	large    = flag.Int("large", 5000, "The number of Apps in the end, at most 20000.")
	churnFor = flag.Duration("churn", 3*time.Minute, "How long to churn, from 10s to 30m.")
	patience = flag.Duration("patience", 20*time.Minute, "How long any one wait may take.")
)

// How much more a reconcile may cost among the large number of Apps than among the small.
// Time gets more room than allocations, since it shares the cores with the control plane.
const (
	maxTimeRatio        = 1.5
	maxAllocationsRatio = 1.1
)

// fleet is a growing number of Apps with zero replicas. Nine in ten share one namespace.
type fleet struct {
	*installation
	elsewhere []string // namespaces
	apps      []*v1.App
}

func TestScale(t *testing.T) {
	if *small < 10 || *large <= *small || *large > 20000 || *churnFor < 10*time.Second || *churnFor > 30*time.Minute {
		t.Fatalf("-small=%d -large=%d -churn=%v: want 10 <= small < large <= 20000, and a churn from 10s to 30m", *small, *large, *churnFor)
	}
	f, binary := &fleet{installation: install(t)}, build(t)
	for range 5 {
		f.elsewhere = append(f.elsewhere, cluster.New(t).Namespace)
	}
	direct := endpoint{f.Config.Host, f.Config.CAData}

	var costs []cost
	for _, size := range []int{*small, *large} {
		operator := f.start(t, binary, direct)
		f.grow(t, size)
		operator.stop(t)

		began, recorded := time.Now(), f.proxy(t)
		operator = f.start(t, binary, recorded.endpoint)
		await(t, 50*time.Millisecond, func() error { return operator.scrape(t).idleAfter(size) })
		t.Logf("%d Apps: a restart reconciled all in %.1f s", size, time.Since(began).Seconds())
		costs = append(costs, f.reconcileCost(t, operator))
		operator.stop(t)

		if sent := recorded.requests(""); len(sent) > 0 {
			t.Errorf("%d Apps: %d requests beyond discovery, rights and the informers, such as %q", size, len(sent), sent[:min(len(sent), 10)])
		}
		t.Logf("%d Apps: one reconcile takes %v", size, costs[len(costs)-1])
	}
	timeRatio, allocationsRatio := costs[1].seconds/costs[0].seconds, costs[1].allocations/costs[0].allocations
	t.Logf("%d Apps against %d: %.2f times the time, %.2f times the allocations", *large, *small, timeRatio, allocationsRatio)
	if !(timeRatio <= maxTimeRatio && allocationsRatio <= maxAllocationsRatio) {
		t.Errorf("want at most %v and %v", maxTimeRatio, maxAllocationsRatio)
	}

	// Without the proxy, the operator sees the API server go away as it would in a cluster.
	operator := f.start(t, binary, direct)
	f.churn(t, operator)
	operator.stop(t)
}

// await polls until check returns nil. Unlike cluster.Eventually it is patient, and can be gentle.
func await(t *testing.T, interval time.Duration, check func() error) {
	t.Helper()
	var last error
	reported := time.Now()
	err := wait.PollUntilContextTimeout(t.Context(), interval, *patience, true, func(context.Context) (bool, error) {
		if last = check(); last != nil && time.Since(reported) > 30*time.Second {
			reported = time.Now()
			t.Log("waiting:", last)
		}
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("after %v: %v", *patience, last)
	}
}

// grow creates Apps until there are size, and waits until all are ready.
func (f *fleet) grow(t *testing.T, size int) {
	t.Helper()
	began := time.Now()
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(8)
	for i := len(f.apps); i < size; i++ {
		namespace := f.Namespace
		if i%10 == 9 {
			namespace = f.elsewhere[i/10%len(f.elsewhere)]
		}
		app, secret := newApp(namespace, "app-"+strconv.Itoa(i), 0)
		f.apps = append(f.apps, app)
		group.Go(func() error {
			if err := f.Client.Create(ctx, secret); err != nil {
				return err
			}
			return f.Client.Create(ctx, app)
		})
	}
	must(t, group.Wait())
	await(t, 3*time.Second, func() error { return f.allReady(t.Context()) })
	t.Logf("%d Apps: all ready after %.0f s", size, time.Since(began).Seconds())
}

func (f *fleet) allReady(ctx context.Context) error {
	apps := &v1.AppList{}
	if err := f.Client.List(ctx, apps); err != nil {
		return err
	}
	var pending []string
	for _, app := range apps.Items {
		if !meta.IsStatusConditionTrue(app.Status.Conditions, v1.ConditionReady) {
			pending = append(pending, fmt.Sprint(app.Name, app.Status.Conditions))
		}
	}
	if len(pending) > 0 || len(apps.Items) != len(f.apps) {
		return fmt.Errorf("%d of %d Apps are ready: %.300s", len(apps.Items)-len(pending), len(f.apps), strings.Join(pending, " "))
	}
	return nil
}

// cost is that of one reconcile. The allocations are the whole process's, so they include the event that caused it.
type cost struct{ seconds, allocations float64 }

func (c cost) String() string {
	return fmt.Sprintf("%.0f µs and %.0f allocations", c.seconds*1e6, c.allocations)
}

// reconcileCost wakes Apps of the crowded namespace by annotating them.
// It returns the least mean of several rounds, as other work only ever adds to one.
func (f *fleet) reconcileCost(t *testing.T, operator *process) cost {
	t.Helper()
	const rounds, wakes = 10, 200
	least, next := cost{math.Inf(1), math.Inf(1)}, 0
	for range rounds {
		before := operator.scrape(t)
		for woken := 0; woken < wakes; next++ {
			app := f.apps[next%len(f.apps)]
			if app.Namespace == f.Namespace {
				must(t, f.Client.Patch(t.Context(), app, mergePatch(`{"metadata": {"annotations": {"wake": "%d-%d"}}}`, len(f.apps), next), client.FieldOwner("scale")))
				woken++
			}
		}
		// The queue may fold two wakes of one App into one reconcile.
		var after scrape
		await(t, 200*time.Millisecond, func() error {
			after = operator.scrape(t)
			return after.idleAfter(before.reconciles() + wakes/2)
		})
		each := func(metric string) float64 {
			return (after.sum(metric) - before.sum(metric)) / float64(after.reconciles()-before.reconciles())
		}
		least.seconds = min(least.seconds, each("controller_runtime_reconcile_time_seconds_sum"))
		least.allocations = min(least.allocations, each("go_memstats_mallocs_total"))
	}
	return least
}
