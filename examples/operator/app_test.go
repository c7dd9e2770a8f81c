package main

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// Each case starts with an App that is ready, and an operator that has only its generated RBAC.
func testApps(t *testing.T, binary string) {
	c := install(t)
	operator := c.start(t, binary, c.proxy(t).endpoint)
	edit := func(t *testing.T, app *v1.App, spec string) {
		t.Helper()
		must(t, c.Client.Patch(t.Context(), app, mergePatch(`{"spec": {%s}}`, spec)))
	}
	// rolledOut waits for the Deployment's nth revision, and sees that it is the last.
	rolledOut := func(t *testing.T, app *v1.App, n int) {
		t.Helper()
		c.awaitCount(t, app, &appsv1.ReplicaSetList{}, n)
		// A rotation leaves the App's generation as it is, so its condition may be from before.
		cluster.Eventually(t, func() error { return readiness.Of(c.deployment(t, app)).Err() })
		c.awaitCondition(t, app, "Ready", "")
		if got := c.count(t, app, &appsv1.ReplicaSetList{}); got != n {
			t.Errorf("got %d ReplicaSets, want %d", got, n)
		}
	}

	for i, tc := range []struct {
		name string
		run  func(t *testing.T, app *v1.App)
	}{
		{"a rotated Secret rolls the pods once", func(t *testing.T, app *v1.App) {
			_, secret := newApp(app.Namespace, app.Name, 0)
			must(t, c.Client.Patch(t.Context(), secret, mergePatch(`{"stringData": {"password": "second"}}`)))
			rolledOut(t, app, 2)
		}},
		{"a changed file rolls the pods once", func(t *testing.T, app *v1.App) {
			edit(t, app, `"files": {"app.conf": "two"}`)
			rolledOut(t, app, 2)
		}},
		{"a missing ConfigMap is named, and its arrival and changes roll the pods", func(t *testing.T, app *v1.App) {
			edit(t, app, `"podTemplate": {"spec": {"containers": [{"name": "app", "envFrom": [{"configMapRef": {"name": "late"}}]}]}}`)
			c.awaitCondition(t, app, "InputMissing", "late")
			late := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "late"}}
			must(t, c.Client.Create(t.Context(), late))
			rolledOut(t, app, 2)
			must(t, c.Client.Patch(t.Context(), late, mergePatch(`{"data": {"A": "b"}}`)))
			rolledOut(t, app, 3)
		}},
		{"a mistyped override is named, and changes nothing", func(t *testing.T, app *v1.App) {
			edit(t, app, `"image": "web:2", "podTemplate": {"spec": {"nodeSelecter": {"disk": "ssd"}}}`)
			c.awaitCondition(t, app, v1.ReasonInvalidPodTemplate, "nodeSelecter")
			if generation := c.deployment(t, app).Generation; generation != 1 {
				t.Errorf("the Deployment is at generation %d, want 1", generation)
			}
		}},
		{"an override can remove a default", func(t *testing.T, app *v1.App) {
			edit(t, app, `"podTemplate": {"spec": {"containers": [{"name": "app", "securityContext": {"$patch": "delete"}}]}}`)
			rolledOut(t, app, 2)
			if got := c.deployment(t, app).Spec.Template.Spec.Containers[0].SecurityContext; got != nil {
				t.Errorf("got %v, want no security context", got)
			}
		}},
		{"what the server refuses is in the condition", func(t *testing.T, app *v1.App) {
			edit(t, app, `"files": {"no/slashes": ""}`)
			c.awaitCondition(t, app, "ReconcileError", "no/slashes")
			edit(t, app, `"files": {"no/slashes": null}`)
			rolledOut(t, app, 1)
		}},
		{"a hand edit is repaired, with an event and a count", func(t *testing.T, app *v1.App) {
			must(t, c.Client.Patch(t.Context(), c.deployment(t, app), mergePatch(`{"spec": {"replicas": 1}}`), client.FieldOwner("by-hand")))
			cluster.Eventually(t, func() error {
				events := &eventsv1.EventList{}
				must(t, c.Client.List(t.Context(), events, client.InNamespace(app.Namespace), client.MatchingFields{"regarding.name": app.Name, "reason": "Repaired"}))
				counted := operator.scrape(t)[`app_operator_changes_total{action="Repaired",kind="Deployment",restarts="false"}`]
				if len(events.Items) != 1 || !strings.Contains(events.Items[0].Note, "spec.replicas (changed by by-hand)") || counted != 1 {
					return fmt.Errorf("got a count of %v and the events %+v", counted, events.Items)
				}
				return nil
			})
			if replicas := *c.deployment(t, app).Spec.Replicas; replicas != 3 {
				t.Errorf("got %d replicas, want 3", replicas)
			}
		}},
		{"replicas that become unset stay as they are", func(t *testing.T, app *v1.App) {
			edit(t, app, `"replicas": null`)
			rolledOut(t, app, 1)
			if replicas := *c.deployment(t, app).Spec.Replicas; replicas != 3 {
				t.Errorf("got %d replicas, want 3", replicas)
			}
		}},
		{"the Service goes with the last port", func(t *testing.T, app *v1.App) {
			c.awaitCount(t, app, &corev1.ServiceList{}, 1)
			edit(t, app, `"ports": null`)
			c.awaitCount(t, app, &corev1.ServiceList{}, 0)
		}},
		{"the Deployment serves until the DaemonSet is ready", func(t *testing.T, app *v1.App) {
			edit(t, app, `"mode": "DaemonSet", "image": "web:typo"`)
			c.awaitCondition(t, app, "ImagePullFailed", "web:typo")
			if available := c.deployment(t, app).Status.AvailableReplicas; available != 3 {
				t.Errorf("%d of the old pods are available, want 3", available)
			}
			edit(t, app, `"image": "web:2"`)
			c.awaitCondition(t, app, "Ready", "")
			c.awaitCount(t, app, &appsv1.DeploymentList{}, 0)
		}},
		{"someone else's object is reported and left alone", func(t *testing.T, app *v1.App) {
			other, _ := newApp(app.Namespace, app.Name+"-twin", 1)
			theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: other.Name + "-files"}}
			must(t, c.Client.Create(t.Context(), theirs))
			must(t, c.Client.Create(t.Context(), other))
			c.awaitCondition(t, other, "NotOwned", theirs.Name)
			must(t, c.Client.Delete(t.Context(), theirs, client.Preconditions{ResourceVersion: &theirs.ResourceVersion}))
			must(t, c.Client.Delete(t.Context(), other))
		}},
		{"the children go with the App", func(t *testing.T, app *v1.App) {
			// The garbage collector looks for new kinds every 30 seconds, so this can take as long.
			must(t, c.Client.Delete(t.Context(), app))
			for _, kind := range []client.ObjectList{&appsv1.DeploymentList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{}} {
				c.awaitCount(t, app, kind, 0)
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) { tc.run(t, c.readyApp(t, fmt.Sprint("app-", i))) })
	}
	operator.stop(t)
}

func TestServerRefusesInvalidApps(t *testing.T) {
	c := install(t)
	for _, tc := range []struct {
		name  string
		spoil func(*v1.App)
		want  string
	}{
		{"a name that no Service can have", func(app *v1.App) { app.Name = "web.v2" }, "also its Service's"},
		{"no image", func(app *v1.App) { app.Spec.Image = "" }, "spec.image"},
		{"an unknown mode", func(app *v1.App) { app.Spec.Mode = "Job" }, "spec.mode"},
		{"negative replicas", func(app *v1.App) { *app.Spec.Replicas = -1 }, "spec.replicas"},
		{"a port without a name", func(app *v1.App) { app.Spec.Ports[0].Name = "" }, "spec.ports[0].name"},
		{"overrides that are no object", func(app *v1.App) { app.Spec.PodTemplate.Raw = []byte(`"text"`) }, "spec.podTemplate"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			app, _ := newApp(c.Namespace, "web", 1)
			tc.spoil(app)
			if err := c.Client.Create(t.Context(), app, client.DryRunAll); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error about %s", err, tc.want)
			}
		})
	}
}
