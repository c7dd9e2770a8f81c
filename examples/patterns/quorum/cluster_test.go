package quorum

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestLifeOfAStoreOnACluster(t *testing.T) {
	env, db := cluster.New(t), &database{leader: "db-1"}
	c, operator := env.Direct(t, env.Config, patterntest.Scheme(t, AddToScheme)), *env
	config, requests := env.Counted()
	operator.Config = config
	db.watch(t)
	patterntest.RequeueAfter(t, &kinds, 200*time.Millisecond)
	patterntest.Start(t, &operator, AddToScheme, func(ctx context.Context, mgr manager.Manager) error { return Setup(ctx, mgr, db) })

	store, secret := newStore(env.Namespace)
	f := fixture{t, c, store, db}
	must(t, c.Create(t.Context(), secret))
	must(t, c.Create(t.Context(), store))
	patterntest.Await(t, c, store, "Ready")

	restarts, countedBefore := 0, f.metric("workloadkit_restarts_total", "Pod")
	for _, tc := range []struct {
		name                   string
		steps                  []step
		ready, images, history string
	}{
		{"an upgrade while a member lags", []step{lag(true), upgradeTo("db:2")}, "Unhealthy", "1 1 1", ""},
		{"it catches up", []step{lag(false)}, "Ready: ", "2 2 2", "db-2 restarts, db-0 restarts, db-1 steps down, db-1 restarts"},
		{"a rotated certificate", []step{rotate}, "Ready: ", "2 2 2", "db-2 restarts, db-1 restarts, db-0 steps down, db-0 restarts"},
		{"a mistyped image", []step{upgradeTo("db:typo")}, `cannot pull image "db:typo"`, "2 2 typo", "db-2 restarts"},
		{"it is taken back, whatever the health", []step{lag(true), upgradeTo("db:2")}, "Ready: ", "2 2 2", "db-2 restarts"},
		{"a scale-down", []step{drainLong(true), scaleTo(2)}, "Decommissioning", "2 2 2", ""},
		{"the member has left", []step{drainLong(false)}, "Ready: ", "2 2", "db-2 leaves"},
	} {
		for _, step := range tc.steps {
			step(f)
		}
		restarts += strings.Count(tc.history, "restarts")
		// A rotation leaves the Store's generation as it is, so its condition tells only once the restarts are counted.
		cluster.Eventually(t, func() error {
			got := []any{f.metric("workloadkit_restarts_total", "Pod") - countedBefore, f.restartEvents(), f.images()}
			if diff := cmp.Diff([]any{restarts, restarts, tc.images}, got); diff != "" {
				return fmt.Errorf("%s: the metric, the events and the images (-want +got):\n%s", tc.name, diff)
			}
			return nil
		})
		cluster.Eventually(t, func() error {
			if ready := patterntest.Ready(t, c, store); !strings.Contains(ready, tc.ready) {
				return fmt.Errorf("%s: the condition is %q, want %q", tc.name, ready, tc.ready)
			}
			return nil
		})
		if got := db.take(); got != tc.history {
			t.Errorf("%s: the history is %q, want %q", tc.name, got, tc.history)
		}
	}

	f.wake() // which lets the last step come to rest
	requests.Take()
	for range 5 {
		f.wake()
	}
	if sent := requests.Take(); len(sent) > 0 {
		t.Errorf("at rest it sent %v", sent)
	}
}

// wake annotates the Store, and waits until the controller has reconciled and is idle.
func (f fixture) wake() {
	before := f.metric("controller_runtime_reconcile_total", "store")
	patterntest.Edit(f, f.c, f.store, func() { f.store.Annotations = map[string]string{"woken": fmt.Sprint(before)} })
	cluster.Eventually(f, func() error {
		done := f.metric("controller_runtime_reconcile_total", "store") - before
		if due := f.metric("workqueue_depth", "store") + f.metric("controller_runtime_active_workers", "store"); done == 0 || due > 0 {
			return fmt.Errorf("%d reconciles are done, and %d are due", done, due)
		}
		return nil
	})
}

// metric adds up the series that have a label with this value.
func (f fixture) metric(name, value string) (sum int) {
	families, err := metrics.Registry.Gather()
	must(f, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if family.GetName() == name && label.GetValue() == value {
					sum += int(series.GetCounter().GetValue() + series.GetGauge().GetValue())
					break
				}
			}
		}
	}
	return sum
}

func (f fixture) restartEvents() (count int) {
	var events eventsv1.EventList
	must(f, f.c.List(f.Context(), &events, client.InNamespace(f.store.Namespace), client.MatchingFields{"regarding.kind": "Store"}))
	for _, event := range events.Items {
		if strings.HasPrefix(event.Note, "Deleted Pod") {
			count++
		}
	}
	return count
}
