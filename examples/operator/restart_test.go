package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// upgrade changes the image and a file at once, which takes two writes and must cause one rollout.
const upgrade = `"image": "web:2", "files": {"app.conf": "two"}`

func testKill(t *testing.T, binary string) {
	c := install(t)

	for _, tc := range []struct {
		name       string
		app        string
		delivered  bool // whether the server gets the write during which the operator dies
		wantWrites []string
	}{
		{name: "between the ConfigMap and the Deployment", app: "between", wantWrites: []string{"deployments/between"}},
		{name: "before the reply to its write of the Deployment", app: "unanswered", delivered: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before := c.proxy(t)
			first := c.start(t, binary, before.endpoint)
			app := c.readyApp(t, tc.app)

			before.intercept.Store(ptr.To(func(r *http.Request, pass http.Handler) bool {
				if r.Method != http.MethodPatch || !strings.HasSuffix(r.URL.Path, "/deployments/"+tc.app) {
					return false
				}
				if tc.delivered {
					pass.ServeHTTP(httptest.NewRecorder(), r)
				}
				first.kill()
				return true
			}))
			must(t, c.Client.Patch(t.Context(), app, mergePatch(`{"spec": {%s}}`, upgrade)))
			select {
			case <-first.exited:
			case <-time.After(90 * time.Second):
				t.Fatal("the operator did not write the Deployment")
			}

			after := c.proxy(t)
			second := c.start(t, binary, after.endpoint)
			c.awaitCondition(t, app, "Ready", "")
			second.stop(t)
			c.expectOneRollout(t, app, after, tc.wantWrites)
		})
	}

	t.Run("while pods roll, with a standby that takes the lease", func(t *testing.T) {
		elect := []string{"-leader-elect", "-leader-elect-namespace=" + home}
		leader := c.start(t, binary, c.proxy(t).endpoint, elect...)
		app := c.readyApp(t, "rolling")
		after := c.proxy(t)
		standby := c.start(t, binary, after.endpoint, elect...)

		// The rollout stops half way, until a node gets this label.
		must(t, c.Client.Patch(t.Context(), app, mergePatch(`{"spec": {%s, "podTemplate": {"spec": {"nodeSelector": {%q: "yes"}}}}}`, upgrade, c.Namespace)))
		c.awaitCondition(t, app, "Unschedulable", "")
		if n := standby.scrape(t).reconciles(); n > 0 {
			t.Errorf("the standby reconciled %d times beside the leader", n)
		}
		leader.kill()
		apps := &v1.AppList{} // those of earlier subtests are reconciled too
		must(t, c.Client.List(t.Context(), apps))
		cluster.Eventually(t, func() error { return standby.scrape(t).idleAfter(len(apps.Items)) })

		nodes := &corev1.NodeList{}
		must(t, c.Client.List(t.Context(), nodes))
		must(t, c.Client.Patch(t.Context(), &nodes.Items[0], mergePatch(`{"metadata": {"labels": {%q: "yes"}}}`, c.Namespace)))
		c.awaitCondition(t, app, "Ready", "")
		standby.stop(t)
		c.expectOneRollout(t, app, after, nil)

		lease := &coordinationv1.Lease{}
		must(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: home, Name: home}, lease))
		if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" {
			t.Errorf("after a clean stop, %s still holds the lease", holder)
		}
	})
}

// expectOneRollout checks that upgrade is done, and which children the second process wrote for it.
func (c *installation) expectOneRollout(t *testing.T, app *v1.App, second *proxy, wantWrites []string) {
	t.Helper()
	deployment := c.deployment(t, app)
	if image := deployment.Spec.Template.Spec.Containers[0].Image; image != "web:2" || deployment.Status.UpdatedReplicas != 3 {
		t.Errorf("%d pods run %s, want 3 with web:2", deployment.Status.UpdatedReplicas, image)
	}
	if n := c.count(t, app, &appsv1.ReplicaSetList{}); n != 2 || deployment.Generation != 2 {
		t.Errorf("got %d ReplicaSets and generation %d, want 2 and 2", n, deployment.Generation)
	}
	var writes []string
	for _, line := range second.requests("/namespaces/" + app.Namespace + "/") {
		_, object, _ := strings.Cut(line, app.Namespace+"/")
		if !strings.HasPrefix(line, "GET") && !strings.HasPrefix(object, "apps/") && !strings.HasPrefix(object, "events") {
			writes = append(writes, object)
		}
	}
	if diff := cmp.Diff(wantWrites, writes); diff != "" {
		t.Errorf("writes after the restart (-want +got):\n%s", diff)
	}
}

func testRestart(t *testing.T, binary string) {
	c := install(t)
	first := c.start(t, binary, c.proxy(t).endpoint)
	c.readyApp(t, "web")
	daemon := c.readyApp(t, "daemon")
	must(t, c.Client.Patch(t.Context(), daemon, mergePatch(`{"spec": {"mode": "DaemonSet"}}`)))
	c.awaitCondition(t, daemon, "Ready", "")
	first.stop(t)

	all := &v1.AppList{}
	must(t, c.Client.List(t.Context(), all))
	after := c.proxy(t)
	second := c.start(t, binary, after.endpoint)
	cluster.Eventually(t, func() error { return second.scrape(t).idleAfter(len(all.Items)) })
	second.stop(t)
	if sent := after.requests(c.Namespace); len(sent) > 0 {
		t.Errorf("got the requests %q, want none", sent)
	}
}
