package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func podOf(set client.Object, ordinal int) *corev1.Pod {
	return barePod(named(fmt.Sprint(set.GetName(), "-", ordinal)))
}

// awaitPod waits until a pod has an image, and is or is not ready.
func (w *world) awaitPod(name *corev1.Pod, image string, ready bool) (pod *corev1.Pod) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		pod, _ = w.live(name).(*corev1.Pod)
		if pod == nil || len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].Image != image || readiness.Of(pod).Ready() != ready {
			return fmt.Errorf("pod %s does not run %s yet", name.Name, image)
		}
		return nil
	})
	return pod
}

func (w *world) awaitObserved(obj client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		live := w.live(obj).(*appsv1.StatefulSet)
		if live.Status.ObservedGeneration < live.Generation {
			return errors.New("the generation is not observed yet")
		}
		return nil
	})
	w.sync(obj)
}

// getStuck rolls a StatefulSet of two pods to a bad image, and then to a good one that cannot roll out.
func (w *world) getStuck(changes ...change) (corrected *appsv1.StatefulSet, stuck *corev1.Pod) {
	w.t.Helper()
	obj := statefulSet(scaled(2), all(changes...))
	w.ensure(obj, ensure.Created)
	w.awaitReady(obj)
	w.converge(with(obj, image("web:unready")))
	stuck = w.awaitPod(podOf(obj, 1), "web:unready", false)
	corrected = with(obj, image("web:2"))
	w.ensure(corrected, ensure.Updated, ensure.ReplaceStuckPods())
	w.awaitObserved(obj)
	w.isStill(stuck)
	w.changes = nil
	return corrected, stuck
}

// untilReady calls as a controller would.
func (w *world) untilReady(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		result, err := w.try(obj, opts...)
		must(w.t, err)
		return result.Status.Err()
	})
}

// reported returns what the hook was told about a kind.
func (w *world) reported(kind string) (told []string) {
	for _, change := range w.changes {
		if change.Kind.Kind == kind {
			told = append(told, fmt.Sprint(change.Action, " ", change.Key.Name))
		}
	}
	return told
}

func TestReplaceStuckPods(t *testing.T) {
	option := ensure.ReplaceStuckPods()
	leaves := func(w *world, obj client.Object, pod *corev1.Pod) {
		w.t.Helper()
		w.ensure(obj, ensure.Unchanged, option)
		w.isStill(pod)
		equal(w.t, "reported", nil, w.reported("Pod"))
	}
	eachInItsWorld(t, map[string]func(*world){
		"the corrected template rolls out": func(w *world) {
			obj, _ := w.getStuck(claimTemplate)
			claims := w.claimUIDs()
			w.withRightsOn(obj, w.owner, barePod(), volumeClaim())
			takeEvents, _ := w.listen()
			w.untilReady(obj, option)
			w.awaitPod(podOf(obj, 0), "web:2", true)
			equal(w.t, "events", []string{"Normal Deleted Deleted Pod shop/web-1"}, takeEvents())
			equal(w.t, "claims", claims, w.claimUIDs())
			w.settled(obj, option)
		},
		"a dry run only reports it": func(w *world) {
			obj, stuck := w.getStuck()
			_, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(obj), option)
			must(w.t, err)
			equal(w.t, "reported", []string{"Deleted web-1"}, w.reported("Pod"))
			w.isStill(stuck)
		},
		"a pod that becomes ready at the last moment stays": func(w *world) {
			obj, stuck := w.getStuck()
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodDelete {
					// Without this, the controller would replace the pod once that is ready.
					w.edit(editor, obj, strategy("OnDelete"))
					w.awaitObserved(obj)
					w.edit(editor, stuck, image("web:1"))
					w.awaitPod(stuck, "web:1", true)
				}
				return next.RoundTrip(r)
			}
			leaves(w, obj, stuck)
		},
		"a cache that is behind deletes nothing": func(w *world) {
			obj, stuck := w.getStuck()
			w.client = &frozen{Client: w.client, shows: w.live(obj)}
			w.restart()
			w.edit(editor, obj, image("web:unready"))
			leaves(w, obj, stuck)
		},
		"nor does an owner that is out of date": func(w *world) {
			obj, stuck := w.getStuck()
			w.edit(editor, w.owner, label("a", "b"))
			leaves(w, obj, stuck)
		},
		"nor OnDelete": func(w *world) {
			obj, stuck := w.getStuck()
			obj = with(obj, strategy("OnDelete"))
			w.converge(obj)
			w.awaitObserved(obj)
			w.changes = nil
			leaves(w, obj, stuck)
		},
		"a pod that would take its claim along stays": func(w *world) {
			obj, stuck := w.getStuck(claimTemplate)
			w.edit(editor, claimOf(obj, 1), func(claim client.Object) {
				claim.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: stuck.Name, UID: stuck.UID}})
			})
			_, err := w.try(obj, option)
			mentions(w.t, err, "that would delete its volume claim data-web-1")
			w.isStill(stuck)
		},
		"a missing right is named": func(w *world) {
			obj, _ := w.getStuck()
			w.withRightsOn(obj, w.owner)
			_, err := w.try(obj, option)
			mentions(w.t, err, `cannot list resource "pods"`, "grant it")
		},
	})
}

func claimOf(set client.Object, ordinal int) *corev1.PersistentVolumeClaim {
	return with(volumeClaim(), named(fmt.Sprint("data-", set.GetName(), "-", ordinal)))
}
