package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// A quorum is an OnDelete StatefulSet of three ready pods, and a watch on how many of them are down.
type quorum struct {
	*world
	obj      *appsv1.StatefulSet
	mostDown atomic.Int32
}

func newQuorum(w *world, changes ...change) *quorum {
	q := &quorum{world: w, obj: statefulSet(scaled(3), strategy("OnDelete"), readinessProbe(&corev1.Probe{ProbeHandler: byHTTP}), all(changes...))}
	w.untilReady(q.obj, ensure.Roll(nil))
	events, err := w.Direct(w.t, w.Config, testScheme).Watch(w.ctx, &corev1.PodList{}, client.InNamespace(w.Namespace))
	must(w.t, err)
	w.t.Cleanup(events.Stop)
	go func() {
		isDown := map[string]bool{}
		for event := range events.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod {
				if delete(isDown, pod.Name); event.Type == watch.Deleted || !readiness.Of(pod).Ready() {
					isDown[pod.Name] = true
				}
				q.mostDown.Store(max(q.mostDown.Load(), int32(len(isDown))))
			}
		}
	}()
	w.changes = nil
	return q
}

func readinessProbe(probe *corev1.Probe) change {
	return app(func(c *corev1.Container) { c.ReadinessProbe = probe })
}

// change returns once the controller has seen it.
func (q *quorum) change(changes ...change) {
	q.t.Helper()
	q.obj = with(q.obj, changes...)
	q.converge(q.obj)
	q.awaitObserved(q.obj)
	q.changes = nil
}

func (q *quorum) images() (images string) {
	for ordinal := range 3 {
		images += podSpecOf(q.live(podOf(q.obj, ordinal))).Containers[0].Image[len("web:"):] + " "
	}
	return strings.TrimSpace(images)
}

// rolls expects the images and the evictions with which it gets ready, and that no two members were down.
func (q *quorum) rolls(option ensure.Option, images string, evicted ...string) {
	q.t.Helper()
	q.untilReady(q.obj, option)
	equal(q.t, "images", images, q.images())
	equal(q.t, "members that were down at once", true, q.mostDown.Load() <= 1)
	if evicted != nil {
		equal(q.t, "evicted", "Deleted "+strings.Join(evicted, ",Deleted "), strings.Join(q.reported("Pod"), ","))
	}
}

func lowest(_ context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
	return &outdated[len(outdated)-1], nil
}

func TestRoll(t *testing.T) {
	roll := ensure.Roll(nil)
	eachInItsWorld(t, map[string]func(*world){
		"the highest ordinal first, with no more than the stated rights": func(w *world) {
			q := newQuorum(w, claimTemplate)
			w.withRights([]rbacv1.PolicyRule{
				{APIGroups: []string{""}, Resources: []string{"pods", "persistentvolumeclaims"}, Verbs: []string{"list"}},
				{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}},
			}, q.obj, w.owner)
			q.change(image("web:2"))
			q.rolls(roll, "2 2 2", "web-2", "web-1", "web-0")
			equal(w.t, "it is a restart", true, w.changes[0].Restarts)
			w.settled(q.obj, roll)
		},
		"in the caller's order, after its wait, and only while all are available": func(w *world) {
			q := newQuorum(w, on(func(s *appsv1.StatefulSet) { s.Spec.MinReadySeconds = 2 }))
			q.change(image("web:2"))
			status := w.untilReason("Syncing", q.obj, ensure.Roll(func(context.Context, []corev1.Pod) (*corev1.Pod, error) {
				return nil, readiness.Waiting("Syncing", "a member lags").Err()
			}))
			mentions(w.t, status.Err(), "0 of 3 pods are updated; a member lags")
			q.rolls(ensure.Roll(func(ctx context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
				for ordinal := range 3 {
					for _, condition := range w.live(podOf(q.obj, ordinal)).(*corev1.Pod).Status.Conditions {
						equal(w.t, "it has been ready for long enough", true, condition.Type != corev1.PodReady || time.Since(condition.LastTransitionTime.Time) >= 2*time.Second)
					}
				}
				return lowest(ctx, outdated)
			}), "2 2 2", "web-0", "web-1", "web-2")
		},
		"a budget holds, and is named": func(w *world) {
			q := newQuorum(w)
			budget := w.createAs(editor, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Name: "all-three"},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: q.obj.Spec.Selector, MinAvailable: ptr.To(intstr.FromInt32(3))},
			}, nil)
			cluster.Eventually(w.t, func() error { return readiness.FieldSet("status.observedGeneration")(w.live(budget)).Err() })
			q.change(image("web:2"))
			mentions(w.t, w.untilReason(ensure.ReasonDisruptionBudget, q.obj, roll).Err(), "pod web-2", "all-three")
			version := w.live(q.obj).GetResourceVersion()
			w.ensure(q.obj, ensure.Unchanged, roll)
			equal(w.t, "the StatefulSet's version", version, w.live(q.obj).GetResourceVersion())
			must(w.t, w.admin.Delete(w.ctx, budget))
			q.rolls(roll, "2 2 2")
		},
		"a bad image stays with one member, and is taken back or corrected without asking": func(w *world) {
			q := newQuorum(w)
			for _, round := range []struct{ bad, good string }{{"typo", "1"}, {"unready", "2"}, {"unready", "2"}, {"crash", "3"}} {
				q.change(image("web:" + round.bad))
				cluster.Eventually(w.t, func() error {
					_, err := w.try(q.obj, roll)
					must(w.t, err)
					if pod, _ := w.live(podOf(q.obj, 2)).(*corev1.Pod); pod == nil || len(pod.Status.ContainerStatuses) == 0 || pod.Spec.Containers[0].Image != "web:"+round.bad {
						return errors.New("the first member is not replaced yet")
					}
					return nil
				})
				equal(w.t, "ready", false, w.ensure(q.obj, ensure.Unchanged, roll).Status.Ready())
				q.change(image("web:" + round.good))
				q.rolls(ensure.Roll(func(_ context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
					equal(w.t, "the broken one is offered", false, outdated[0].Name == "web-2")
					return &outdated[0], nil
				}), strings.TrimSpace(strings.Repeat(round.good+" ", 3)))
			}
		},
		"so does one that runs for a moment, without a probe": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:brief"), readinessProbe(nil))
			cluster.Eventually(w.t, func() error {
				_, err := w.try(q.obj, roll)
				must(w.t, err)
				if pod, _ := w.live(podOf(q.obj, 2)).(*corev1.Pod); pod == nil || len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].RestartCount == 0 {
					return errors.New("it has not crashed yet")
				}
				return nil
			})
			equal(w.t, "images", "1 1 brief", q.images())
		},
		"a budget does not keep a first image from being corrected": func(w *world) {
			q := &quorum{world: w, obj: statefulSet(scaled(3), strategy("OnDelete"), readinessProbe(&corev1.Probe{ProbeHandler: byHTTP}), image("web:crash"))}
			w.createAs(editor, &policyv1.PodDisruptionBudget{
				ObjectMeta: web, Spec: policyv1.PodDisruptionBudgetSpec{Selector: q.obj.Spec.Selector, MinAvailable: ptr.To(intstr.FromInt32(2))},
			}, nil)
			w.ensure(q.obj, ensure.Created, roll)
			w.awaitPod(podOf(q.obj, 0), "web:crash", false)
			q.change(image("web:2"))
			q.rolls(roll, "2 2 2", "web-0")
		},
		"a pause and a dry run ask nothing and evict nothing": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:2"))
			check := w.keepsPodsAndClaims()
			unasked := ensure.Roll(func(context.Context, []corev1.Pod) (*corev1.Pod, error) { return nil, errors.New("it was asked") })
			for reason, option := range map[string]ensure.SetOption{readiness.ReasonPaused: inPause, readiness.ReasonRollingOut: ensure.DryRun()} {
				for _, given := range []ensure.Option{unasked, roll} {
					result, err := w.set(option).Object(w.ctx, w.here(q.obj), given)
					must(w.t, err)
					equal(w.t, "reason", reason, result.Status.Reason)
				}
			}
			equal(w.t, "the dry run's", []string{"Deleted web-2"}, w.reported("Pod"))
			check()
		},
		"mistakes": func(w *world) {
			_, err := w.try(statefulSet(), roll)
			mentions(w.t, err, "StatefulSet "+w.Namespace+"/web", "set spec.updateStrategy.type to OnDelete")
			_, err = w.try(deployment(), roll)
			mentions(w.t, err, "ensure.Roll is only for a StatefulSet")
			q := newQuorum(w)
			_, err = w.try(with(q.obj, otherSelector), roll, ensure.Recreate())
			mentions(w.t, err, "all its pods down at once")
			q.change(image("web:2"))
			_, err = w.try(q.obj, ensure.Roll(func(context.Context, []corev1.Pod) (*corev1.Pod, error) { return barePod(named("other")), nil }))
			mentions(w.t, err, `pod "other" is not outdated`)
		},
	})
}

func TestRollNeverTakesASecondMemberDown(t *testing.T) {
	roll := ensure.Roll(nil)
	eachInItsWorld(t, map[string]func(*world){
		"behind a cache that stands still": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:unready"))
			shown := w.live(q.obj)
			for range 3 {
				w.client = &frozen{Client: w.reader, shows: shown}
				w.restart()
				_, err := w.try(q.obj, ensure.Roll(lowest))
				must(w.t, err)
			}
			equal(w.t, "evicted", []string{"Deleted web-0"}, w.reported("Pod"))
		},
		"when another process acts before each request in turn": func(w *world) {
			q, other := newQuorum(w), ensure.New(w.admin, manager)
			for index, hasActed := 0, true; hasActed; index++ {
				q.change(image(fmt.Sprint("web:", index+2)))
				sent := 0
				hasActed, w.intercept = false, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
					if sent++; sent == index+1 {
						_, err := other.For(w.owner).Object(w.ctx, w.here(q.obj), ensure.Roll(lowest))
						must(w.t, err)
						hasActed = true
					}
					return next.RoundTrip(r)
				}
				_, err := w.try(q.obj, roll)
				must(w.t, err)
				w.intercept = nil
				q.rolls(roll, strings.TrimSpace(strings.Repeat(fmt.Sprint(index+2, " "), 3)))
				equal(w.t, "the other has acted", true, hasActed || index > 5)
			}
		},
		"when the process dies after each request in turn": func(w *world) {
			q := newQuorum(w)
			for index, struck := 0, true; struck; index++ {
				q.change(image(fmt.Sprint("web:", index+2)))
				struck = false
				w.inject(fault{fatal: true}, index, true, &struck)
				_, _ = w.try(q.obj, roll)
				w.intercept = nil
				w.restart()
				q.rolls(roll, strings.TrimSpace(strings.Repeat(fmt.Sprint(index+2, " "), 3)))
				equal(w.t, "it has died", true, struck || index > 5)
			}
		},
		"when someone else deletes a member while the caller chooses": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:unready"))
			_, err := w.try(q.obj, ensure.Roll(func(_ context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
				return &outdated[0], w.admin.Delete(w.ctx, &outdated[2])
			}))
			must(w.t, err)
			equal(w.t, "evicted", nil, w.reported("Pod"))
		},
	})
}

func TestRestartingByHandWhenReady(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"after a second change, which the status may not tell from a terminating pod": func(w *world) {
			q := changedTwice(w, "web:3")
			for ordinal := range 3 {
				q.untilReady(q.obj)
				must(w.t, q.admin.Delete(q.ctx, q.here(podOf(q.obj, ordinal))))
			}
			q.rolls(nil, "3 3 3")
		},
		"with a status from before the deletion": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:unready"))
			q.deleteUnseen()
			mentions(w.t, w.ensure(q.obj, ensure.Unchanged).Status.Err(), "2 of 3 pods available")
			equal(w.t, "it exists", true, w.ensure(q.obj, ensure.Unchanged, ensure.ReadyWhen(readiness.Exists)).Status.Ready())
		},
		"with a check of its own": func(w *world) {
			q := changedTwice(w, "web:unready")
			then := func(next readiness.Status) ensure.Option {
				return ensure.ReadyWhen(func(obj client.Object) readiness.Status {
					if own := readiness.Of(obj); !own.Ready() {
						return readiness.Waiting(own.Reason, "database: "+own.Message)
					}
					return next
				})
			}
			ready, lags := readiness.Exists(q.obj), readiness.Waiting("CatchingUp", "a member lags")
			counts := ensure.ReadyWhen(func(obj client.Object) readiness.Status {
				if status := obj.(*appsv1.StatefulSet).Status; status.ReadyReplicas < 3 && status.AvailableReplicas < 3 {
					return readiness.Waiting("Down", "a member is down")
				}
				return ready
			})
			content := ensure.ReadyWhen(func(obj client.Object) readiness.Status { return readiness.Of(obj.(*unstructured.Unstructured)) })
			reasons := func() []string {
				return []string{
					w.ensure(q.obj, ensure.Unchanged, then(ready)).Status.Reason,
					w.ensure(q.obj, ensure.Unchanged, then(lags)).Status.Reason,
					w.ensure(q.obj, ensure.Unchanged, counts).Status.Reason,
				}
			}
			equal(w.t, "reasons", []string{readiness.ReasonReady, "CatchingUp", readiness.ReasonReady}, reasons())
			q.untilReady(asUnstructured(w.t, q.obj), content)
			q.deleteUnseen()
			equal(w.t, "reasons after a deletion", []string{readiness.ReasonUnavailable, readiness.ReasonUnavailable, "Down"}, reasons())
			equal(w.t, "the result's own status", 3, w.ensure(q.obj, ensure.Unchanged).Object.(*appsv1.StatefulSet).Status.AvailableReplicas)
		},
		"without the right to list pods": func(w *world) {
			q := newQuorum(w)
			q.change(image("web:2"))
			q.untilReady(q.obj)
			w.withRightsOn(q.obj, w.owner)
			_, err := w.try(q.obj)
			mentions(w.t, err, "listing its pods", "grant it")
		},
		"between two crashes of the restarted member": func(w *world) {
			q := newQuorum(w)
			w.restart(ensure.WithExplain())
			q.change(image("web:brief"), readinessProbe(nil))
			must(w.t, q.admin.Delete(q.ctx, q.here(podOf(q.obj, 2))))
			isKnown := false // to Finish, which has a memory
			cluster.Eventually(w.t, func() error {
				set := w.set()
				result, err := set.Object(w.ctx, w.here(q.obj))
				must(w.t, err)
				status, _, err := set.Finish(w.ctx, nil)
				must(w.t, err)
				isKnown = isKnown || status.Reason == readiness.ReasonCrashing && result.Status.Reason != readiness.ReasonCrashing
				if !isKnown || !result.Status.Ready() {
					return errors.New("it has not been restarted after a crash")
				}
				equal(w.t, "reason", readiness.ReasonCrashing, status.Reason)
				return nil
			})
		},
	})
}

// changedTwice has three healthy pods of an intermediate revision.
func changedTwice(w *world, last string) *quorum {
	q := newQuorum(w)
	q.change(image("web:2"))
	q.rolls(ensure.Roll(nil), "2 2 2")
	q.change(image(last))
	q.untilReady(q.obj)
	return q
}

// deleteUnseen deletes an outdated member, while the cache keeps the old status.
func (q *quorum) deleteUnseen() {
	q.untilReady(q.obj)
	q.client = &frozen{Client: q.reader, shows: q.live(q.obj)}
	q.restart()
	must(q.t, q.admin.Delete(q.ctx, q.here(podOf(q.obj, 2))))
}

func TestLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	live := w.here(&corev1.ConfigMap{ObjectMeta: web, Data: map[string]string{"stray": "1"}}).(*corev1.ConfigMap)
	equal(t, "it is not found", true, apierrors.IsNotFound(w.set().Live(w.ctx, live)))

	created := w.ensure(configMap(), ensure.Created).Object
	w.requests.Take()
	content := asUnstructured(t, live)
	must(t, errors.Join(w.set().Live(w.ctx, live), w.set().Live(w.ctx, content)))
	equal(t, "requests", nil, w.requests.Take())
	equal[client.Object](t, "typed", created, live)
	equal(t, "unstructured", created.GetUID(), content.GetUID())

	w.client = &frozen{Client: w.reader, shows: created}
	w.restart()
	w.ensure(configMap(data("a", "new")), ensure.Updated)
	must(t, w.set().Live(w.ctx, live))
	equal(t, "behind a stale cache", "new", live.Data["a"])

	equal(t, "another set's", true, errors.As(w.set(ensure.Named("other")).Live(w.ctx, live), new(*ensure.NotOwnedError)))
	mentions(t, w.set().Live(w.ctx, nil), "the object is nil")
}
