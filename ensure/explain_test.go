package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func finishWith(t *testing.T, set *ensure.Set, obj client.Object, opts ...ensure.Option) (readiness.Status, reconcile.Result) {
	t.Helper()
	result, err := set.Object(t.Context(), obj, opts...)
	must(t, err)
	status, next, err := set.Finish(t.Context(), result.Status.Err())
	must(t, err)
	return status, next
}

func TestACheckThatWrapsOfIsExplained(t *testing.T) {
	const cause = "StatefulSet shop/web: pod web-crashing, container app: exited with code 1"
	own := readiness.Waiting("NoQuorum", "StatefulSet shop/web: has no quorum")
	for name, tc := range map[string]struct {
		check func(client.Object) readiness.Status
		want  readiness.Status
	}{
		"as it is": {readiness.Of, readiness.Status{State: readiness.Failed, Reason: readiness.ReasonCrashing, Message: cause}},
		"in other words": {
			func(obj client.Object) readiness.Status {
				return readiness.Waiting("Down", "database: "+readiness.Of(obj).Message)
			},
			readiness.Status{State: readiness.Failed, Reason: "Down", Message: "database: " + cause},
		},
		"beside another": {
			func(obj client.Object) readiness.Status { return readiness.All(readiness.Of(obj), own) },
			readiness.Status{State: readiness.Failed, Reason: readiness.ReasonCrashing, Message: cause + "; " + own.Message},
		},
		"but not one of its own": {func(client.Object) readiness.Status { return own }, own},
	} {
		t.Run(name, func(t *testing.T) {
			c, db := ensuretest.NewClient(t, nil), statefulSet(scaled(1))
			db.Namespace = "shop"
			e := ensure.New(c, manager, ensure.WithExplain())
			finishWith(t, e.For(nil), db, ensure.ReadyWhen(tc.check))
			ensuretest.MarkFailed(t, c, db.DeepCopy())
			got, _ := finishWith(t, e.For(nil), db, ensure.ReadyWhen(tc.check))
			equal(t, "status", tc.want, got)
		})
	}
}

func TestAHealthyRolloutListsNothing(t *testing.T) {
	t.Parallel()
	for _, workload := range []client.Object{deployment(scaled(3)), statefulSet(scaled(3))} {
		t.Run(fmt.Sprintf("%T", workload), func(t *testing.T) {
			w := newWorld(t)
			w.restart(ensure.WithExplain(), ensure.WithRequeueAfter(time.Hour))
			for _, name := range []string{"web:1", "web:2"} {
				var last readiness.Status
				var changed time.Time
				hasStoodStill := false
				cluster.Eventually(t, func() error {
					w.requests.Take()
					status, next := finishWith(t, w.set(), with(w.here(workload), image(name)))
					// On a machine that is busy enough, it does stand still, and a look is then right.
					hasStoodStill = hasStoodStill || time.Since(changed) > 5*time.Second && !changed.IsZero()
					if hasStoodStill {
						return status.Err()
					}
					if status != last {
						last, changed = status, time.Now()
					}
					lists := slices.DeleteFunc(w.requests.Take(), func(request string) bool {
						return !strings.Contains(request, "/pods") && !strings.Contains(request, "/events") && !strings.Contains(request, "/replicasets")
					})
					equal(t, "lists", 0, len(lists))
					if next.RequeueAfter > 7*time.Second && status.Reason != readiness.ReasonNotObserved {
						t.Errorf("a cause would show only after %v", next.RequeueAfter)
					}
					return status.Err()
				})
			}
		})
	}
}

// typedLists notes the kinds that a manager's client would start to cache.
type typedLists struct {
	client.Client
	kinds []string
}

func (c *typedLists) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if _, isUnstructured := list.(runtime.Unstructured); !isUnstructured {
		c.kinds = append(c.kinds, fmt.Sprintf("%T", list))
	}
	return c.Client.List(ctx, list, opts...)
}

func TestExplainingStartsNoInformer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := &typedLists{Client: w.Cached(t, w.Config, cache.Options{})}
	e := ensure.New(c, manager, ensure.WithExplain())
	cluster.Eventually(t, func() error {
		if status, _ := finishWith(t, e.For(w.owner), w.here(deployment(scaled(1), image("web:typo")))); status.Reason != readiness.ReasonImagePullFailed {
			return errors.New(status.Message)
		}
		return nil
	})
	equal(t, "typed lists", nil, c.kinds)
}

func TestAnnotatingADeploymentLeavesItAsReadyAsItWas(t *testing.T) {
	noted := annotation("note", "1")
	for name, tc := range map[string]struct {
		dryRun  change
		changes []change
		isReady bool
	}{
		"an annotation":              {changes: []change{noted}, isReady: true},
		"two in a row":               {changes: []change{noted, annotation("note", "2")}, isReady: true},
		"one with an image":          {changes: []change{all(noted, image("web:2"))}},
		"one after an image":         {changes: []change{image("web:2"), all(noted, image("web:2"))}},
		"an image after one":         {changes: []change{noted, all(noted, image("web:2"))}},
		"an image after its dry run": {dryRun: noted, changes: []change{image("web:2")}},
	} {
		t.Run(name, func(t *testing.T) {
			c := ensuretest.NewClient(t, nil)
			e := ensure.New(c, manager)
			isReady := func(set *ensure.Set, changes ...change) bool {
				status, _ := finishWith(t, set, deployment(append(changes, func(obj client.Object) { obj.SetNamespace("shop") })...))
				return status.Ready()
			}
			isReady(e.For(nil))
			ensuretest.MarkRolledOut(t, c, deployment(on(func(d *appsv1.Deployment) { d.Namespace = "shop" })))
			if tc.dryRun != nil {
				equal(t, "ready in the dry run", true, isReady(e.For(nil, ensure.DryRun()), tc.dryRun))
			}
			var got bool
			for _, change := range tc.changes {
				got = isReady(e.For(nil), change)
			}
			equal(t, "ready", tc.isReady, got)
			equal(t, "ready in the next reconcile", tc.isReady, isReady(e.For(nil), tc.changes[len(tc.changes)-1]))
		})
	}
}

func TestAnAdoptedDeploymentStaysReady(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, deployment(scaled(1)), nil)
	cluster.Eventually(t, func() error { return readiness.Of(w.live(deployment())).Err() })
	w.sync(deployment())
	for _, set := range []*ensure.Set{w.set(ensure.DryRun()), w.set(), w.set()} {
		status, _ := finishWith(t, set, w.here(deployment(scaled(1))), ensure.Adopt())
		must(t, status.Err())
	}
	equal(t, "generation", true, w.live(deployment()).GetGeneration() > 1)
}
