package database

import (
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/storage"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestLifeOfADatabaseOnACluster(t *testing.T) {
	env := cluster.New(t)
	patterntest.RequeueAfter(t, &kinds, 200*time.Millisecond)
	c := patterntest.Start(t, env, AddToScheme, Setup)
	must(t, storage.Install(t.Context(), c))
	var driver sync.WaitGroup
	driver.Go(func() { storage.Serve(t.Context(), c, env.Namespace) })
	t.Cleanup(driver.Wait)

	db := newDatabase(env.Namespace)
	db.Spec.StorageClass = ptr.To(storage.Expandable)
	must(t, c.Create(t.Context(), db))
	patterntest.Await(t, c, db, "Ready")

	for _, step := range []struct {
		name            string
		change          func(*Spec)
		ready, children string
		restarts        bool
	}{
		{"a migration fails", func(s *Spec) { s.Image = "db:crash" }, "JobFailed", "db:1 1Gi 1Gi, 2 pods", false},
		{"the next succeeds", func(s *Spec) { s.Image = "db:2" }, "Ready", "db:2 1Gi 1Gi, 2 pods", true},
		{"the volumes grow", func(s *Spec) { s.Storage = resource.MustParse("2Gi") }, "Ready", "db:2 2Gi 2Gi, 2 pods", false},
		{"no node fits", func(s *Spec) { s.NodeSelector = map[string]string{"pool": "typo"} }, "Unschedulable", "db:2 2Gi 2Gi, 2 pods", true},
		{"that is corrected", func(s *Spec) { s.NodeSelector = nil }, "Ready", "db:2 2Gi 2Gi, 2 pods", true},
	} {
		before := memberPods(t, c, db)
		patterntest.Edit(t, c, db, func() { step.change(&db.Spec) })
		patterntest.Await(t, c, db, step.ready)
		if got := describe(t, c, db); got != step.children {
			t.Errorf("%s: children are %q, want %q", step.name, got, step.children)
		}
		if restarted := !slices.Equal(before, memberPods(t, c, db)); restarted != step.restarts {
			t.Errorf("%s: pods restarted: %t", step.name, restarted)
		}
	}
}
