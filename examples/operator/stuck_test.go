//go:build scale

package main

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/readiness"
)

const (
	stuckApps         = 200
	stuckFor          = 5 * time.Minute
	maxListsPerMinute = 300
	maxReaction       = 10 * time.Second
)

// Half of the Apps cannot pull their image, and the others crash.
func TestStuckWorkloads(t *testing.T) {
	c := install(t)
	recorded := c.proxy(t)
	operator := c.start(t, build(t), recorded.endpoint)
	var apps []*v1.App
	for i := range stuckApps {
		app, secret := newApp(c.Namespace, "stuck-"+strconv.Itoa(i), 1)
		app.Spec.Image = []string{"web:typo", "web:crash"}[i%2]
		must(t, c.Client.Create(t.Context(), secret))
		must(t, c.Client.Create(t.Context(), app))
		apps = append(apps, app)
	}
	await(t, 3*time.Second, func() error {
		var list v1.AppList
		if err := c.Client.List(t.Context(), &list, client.InNamespace(c.Namespace)); err != nil {
			return err
		}
		for _, app := range list.Items {
			ready := meta.FindStatusCondition(app.Status.Conditions, v1.ConditionReady)
			if ready == nil || (ready.Reason != readiness.ReasonImagePullFailed && ready.Reason != readiness.ReasonCrashing) {
				return fmt.Errorf("%s has the condition %v", app.Name, ready)
			}
		}
		return nil
	})

	lists := func() int {
		return len(recorded.requests("/pods")) + len(recorded.requests("/replicasets")) + len(recorded.requests("GET /api/v1/namespaces/"+c.Namespace+"/events"))
	}
	statusWrites := len(recorded.requests("/status"))
	minutes := time.Tick(time.Minute)
	for age := time.Duration(0); age < 2*stuckFor; age += time.Minute {
		before := lists()
		<-minutes
		sent := lists() - before
		t.Logf("%d Apps stuck for %v: %d lists in the next minute", stuckApps, age, sent)
		if age >= stuckFor && sent > maxListsPerMinute {
			t.Errorf("want at most %d", maxListsPerMinute)
		}
	}
	if writes := len(recorded.requests("/status")) - statusWrites; writes > 0 {
		t.Errorf("%d writes of a status while nothing changed", writes)
	}

	for i, change := range []struct{ image, reason string }{
		{"web:crash", readiness.ReasonCrashing}, {"web:typo", readiness.ReasonImagePullFailed},
		{"web:1", readiness.ReasonReady}, {"web:1", readiness.ReasonReady},
	} {
		began, was := time.Now(), apps[i].Spec.Image
		must(t, c.Client.Patch(t.Context(), apps[i], mergePatch(`{"spec": {"image": %q}}`, change.image)))
		c.awaitCondition(t, apps[i], change.reason, "")
		took := time.Since(began)
		t.Logf("from %s to %s: %s after %.1f s", was, change.image, change.reason, took.Seconds())
		if took > maxReaction {
			t.Errorf("want at most %v", maxReaction)
		}
	}
	operator.stop(t)
}
