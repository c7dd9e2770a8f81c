package readiness_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/realnode"
	"github.com/workloadkit/workloadkit/readiness"
)

// counting is a reader that counts its lists, and fails those of one kind.
type counting struct {
	client.Reader
	lists   int
	failing string
}

var errThrottled = apierrors.NewTooManyRequests("slow down", 1)

func (c *counting) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	c.lists++
	if kindOf(list) == c.failing {
		return errThrottled
	}
	return c.Reader.List(ctx, list, opts...)
}

// stuckAs runs test at the end of a recording, where the world then stands still.
func stuckAs(t *testing.T, situation string, test func(t *testing.T, r *counting, workload client.Object)) {
	recording, err := realnode.Load(situation)
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		r := replay{Recording: recording}
		r.advanceTo(r.Length)
		versions := r.versions()
		test(t, &counting{Reader: r}, versions[len(versions)-1].Object.DeepCopyObject().(client.Object))
	})
}

// The workloads get stuck in the same second, and a look at one of the second sort takes three lists.
func TestTwoHundredStuckWorkloadsCostFewLists(t *testing.T) {
	for _, situation := range []string{"pull-404", "mount-secret"} {
		t.Run(situation, func(t *testing.T) {
			stuckAs(t, situation, func(t *testing.T, r *counting, workload client.Object) {
				var x readiness.Explainer
				want, err := readiness.Explain(t.Context(), r, workload)
				must(t, err)
				late := 0
				for minute := range 15 {
					r.lists = 0
					for range 6 {
						for i := range 200 {
							workload.SetNamespace(fmt.Sprint("shop-", i)) // a replay has one namespace, by any name
							got, err := x.Explain(t.Context(), r, workload)
							if err != nil || got.Reason != want.Reason {
								t.Fatal(got, err)
							}
						}
						<-time.After(10 * time.Second)
					}
					if minute < 5 {
						continue
					}
					late += r.lists
					if r.lists > 300 {
						t.Errorf("%d lists in minute %d, want at most 300", r.lists, minute)
					}
				}
				if late < 200 {
					t.Errorf("%d lists in ten minutes, which is not one look at each", late)
				}
			})
		})
	}
}

func TestAnExplainerHeedsAChangeAtOnce(t *testing.T) {
	for _, tc := range []struct {
		name       string
		change     func(*appsv1.Deployment)
		wantReason string
		wantLists  int
	}{
		{"none", func(*appsv1.Deployment) {}, readiness.ReasonImagePullFailed, 0},
		{"of the spec", func(d *appsv1.Deployment) {
			d.Generation, d.Status.ObservedGeneration, d.Spec.Template.Spec.Hostname = 2, 2, "other"
		}, readiness.ReasonUnavailable, 1},
		{"of the status", func(d *appsv1.Deployment) { d.Status.Replicas = 2 }, readiness.ReasonImagePullFailed, 2},
		{"but not a deadline that passes", func(d *appsv1.Deployment) {
			d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Reason: "ProgressDeadlineExceeded"}}
		}, readiness.ReasonImagePullFailed, 0},
		{"of the object for a namesake", func(d *appsv1.Deployment) { d.UID = types.UID("other") }, readiness.ReasonUnavailable, 1},
		{"to ready", func(d *appsv1.Deployment) { d.Status.AvailableReplicas, d.Status.UnavailableReplicas = 1, 0 }, readiness.ReasonReady, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			stuckAs(t, "pull-404", func(t *testing.T, r *counting, workload client.Object) {
				var x readiness.Explainer
				for range 2 {
					<-time.After(10 * time.Minute)
					_, err := x.Explain(t.Context(), r, workload)
					must(t, err)
				}
				r.lists = 0
				tc.change(workload.(*appsv1.Deployment))
				got, err := x.Explain(t.Context(), r, workload)
				must(t, err)
				equal(t, tc.wantReason, got.Reason)
				equal(t, tc.wantLists, r.lists)
				equal(t, !got.Ready(), x.NeedsCheck(workload))
			})
		})
	}
}

func TestAnExplainerLooksOnlyOnceARolloutStops(t *testing.T) {
	// A step is a workload's pods, those that are updated, and those that are available. Each takes five seconds.
	type step [3]int
	for _, tc := range []struct {
		name, kind string
		steps      []step
		firstLook  int // the index of that step, or -1
	}{
		{"created", "Deployment", []step{{3, 3, 0}, {3, 3, 1}, {3, 3, 2}, {3, 3, 3}}, -1},
		{"updated", "Deployment", []step{{4, 1, 3}, {4, 1, 4}, {3, 1, 3}, {4, 2, 3}, {4, 3, 3}, {4, 3, 4}, {3, 3, 3}}, -1},
		{"scaled up", "Deployment", []step{{3, 3, 1}, {3, 3, 2}, {3, 3, 3}}, -1},
		{"scaled down", "StatefulSet", []step{{5, 5, 5}, {4, 4, 4}, {3, 3, 3}}, -1},
		{"updated", "StatefulSet", []step{{3, 0, 2}, {3, 1, 2}, {3, 1, 3}, {2, 1, 2}, {3, 2, 2}, {3, 2, 3}, {3, 3, 2}, {3, 3, 3}}, -1},
		{"updated", "DaemonSet", []step{{3, 0, 2}, {3, 1, 2}, {3, 1, 3}, {3, 2, 2}, {3, 2, 3}, {3, 3, 2}, {3, 3, 3}}, -1},
		{"standing still", "Deployment", []step{{4, 1, 3}, {4, 1, 4}, {4, 1, 4}, {4, 1, 4}}, 3},
		{"going in circles", "Deployment", []step{{3, 0, 3}, {4, 1, 3}, {3, 0, 3}, {4, 1, 3}}, 3},
		{"losing a new pod", "Deployment", []step{{3, 3, 0}, {3, 3, 2}, {3, 3, 1}}, 2},
		{"losing one as the last old pod goes", "Deployment", []step{{4, 3, 1}, {4, 3, 4}, {3, 3, 2}}, 2},
		{"with a new pod that starts twice", "Deployment", []step{{4, 1, 3}, {4, 1, 4}, {4, 1, 3}, {4, 1, 4}}, 3},
		{"down from the first", "StatefulSet", []step{{3, 3, 0}}, 0},
	} {
		t.Run(tc.kind+" "+tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var x readiness.Explainer
				r := &counting{Reader: scene{t}.client()}
				explain := func(status string) client.Object {
					workload := parse(t, "apps/v1 "+tc.kind, `spec: {replicas: 3, `+selector+`}, status: {`+status+`}`)
					_, err := x.Explain(t.Context(), r, workload)
					must(t, err)
					return workload
				}
				explain(`observedGeneration: 1`)
				firstLook := -1
				for i, s := range tc.steps {
					workload := explain(fmt.Sprintf(`observedGeneration: 2, replicas: %d, updatedReplicas: %d, availableReplicas: %d,
						desiredNumberScheduled: 3, updatedNumberScheduled: %[2]d, numberAvailable: %[3]d`, s[0], s[1], s[2]))
					if r.lists > 0 {
						firstLook = i
						break
					}
					if wait := time.Until(x.NextLook(workload)); !readiness.Of(workload).Ready() && (wait <= 0 || wait > 7*time.Second) {
						t.Errorf("after step %d, the next look is in %v", i, wait)
					}
					<-time.After(5 * time.Second)
				}
				equal(t, tc.firstLook, firstLook)
			})
		})
	}
}

func TestAnExplainerLooksAtAPodThatIsSlowToStart(t *testing.T) {
	for name, tc := range map[string]struct {
		generationLasts int
		want            []int // the seconds in which it lists
	}{
		"every seven seconds":                  {100, []int{7, 14, 21}},
		"although the generation keeps rising": {5, []int{7, 11, 16, 21}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var x readiness.Explainer
				var looks []int
				for second := range 25 {
					r, generation := &counting{Reader: scene{t}.client()}, 2+second/tc.generationLasts
					workload := parse(t, "apps/v1 Deployment", fmt.Sprintf(`spec: {replicas: 3, %s}, status: {observedGeneration: %d, replicas: 4, updatedReplicas: 1, availableReplicas: 3}`,
						selector, generation-1+min(second%tc.generationLasts, 1)))
					workload.SetGeneration(int64(generation))
					_, err := x.Explain(t.Context(), r, workload)
					must(t, err)
					if r.lists > 0 {
						looks = append(looks, second)
					}
					<-time.After(time.Second)
				}
				equal(t, tc.want, looks)
			})
		})
	}
}

// Only the counts show the crash: the look that they prompt finds no ReplicaSet with the template.
func TestARolloutThatEndsBetweenTwoCrashesIsNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceTo(20)
		s := scene{t}
		c := s.client(s.replicaSet("new"), s.podWith(``, `ready: true, restartCount: 1, state: {running: {startedAt: `+at(19)+`}},
			lastState: {terminated: {exitCode: 1, startedAt: `+at(16)+`, finishedAt: `+at(18)+`}}`))
		var x readiness.Explainer
		var got readiness.Status
		for _, status := range []string{
			`observedGeneration: 1`,
			`observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1`,
			`observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 2`,
			`observedGeneration: 2, replicas: 1, updatedReplicas: 1`,
			`observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1`,
		} {
			var err error
			got, err = x.Explain(t.Context(), c, parse(t, "apps/v1 Deployment", `metadata: {uid: web}, spec: {`+selector+`}, status: {`+status+`}`))
			must(t, err)
		}
		equal(t, waiting(readiness.ReasonCrashing, "pod a, container app: exited with code 1"), general(got))
	})
}

// The second update leaves pods that the status cannot tell from terminating ones.
func TestPodsThatAwaitDeletionCostNothingAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var x readiness.Explainer
		r := &counting{Reader: scene{t}.client(scene{t}.pod("web-0", "web", `controller-revision-hash: b`, podReady))}
		set := parse(t, "apps/v1 StatefulSet", `metadata: {uid: web}, spec: {updateStrategy: {type: OnDelete}, `+selector+`},
			status: {observedGeneration: 2, replicas: 1, availableReplicas: 1, currentRevision: a, updateRevision: c}`)
		for _, wantLists := range []int{1, 2, 2, 2} {
			got, err := x.Explain(t.Context(), r, set)
			must(t, err)
			equal(t, true, got.Ready())
			equal(t, wantLists, r.lists)
			<-time.After(40 * time.Second)
		}
	})
}

func TestAnExplanationOutlivesAnError(t *testing.T) {
	for _, tc := range []struct{ situation, failing string }{
		{"pull-404", "ReplicaSet"},
		{"pull-404", "Pod"},
		{"mount-secret", "Event"},
		{"liveness", "Event"},
		{"claim-class", "Event"},
		{"refused-account", "Event"},
		{"refused-class-then-quota", "Event"},
	} {
		t.Run(tc.situation+" "+tc.failing, func(t *testing.T) {
			stuckAs(t, tc.situation, func(t *testing.T, r *counting, workload client.Object) {
				var x readiness.Explainer
				want, err := x.Explain(t.Context(), r, workload)
				must(t, err)
				r.failing = tc.failing
				got, err := x.Explain(t.Context(), r, workload)
				equal(t, want, got)
				if !readiness.Of(workload).Ready() {
					equal(t, tc.failing != "Event", apierrors.IsTooManyRequests(err))
				}
			})
		})
	}
}

func TestAnExplainerSendsNothingForAHealthyWorkload(t *testing.T) {
	stuckAs(t, "healthy", func(t *testing.T, r *counting, workload client.Object) {
		var x readiness.Explainer
		for _, obj := range []client.Object{workload, &corev1.ConfigMap{}, nil, (*appsv1.StatefulSet)(nil)} {
			equal(t, false, x.NeedsCheck(obj))
			got, err := x.Explain(t.Context(), r, obj)
			must(t, err)
			equal(t, readiness.Of(obj), got)
		}
		equal(t, 0, r.lists)
	})
}

func TestAnExplainerServesManyGoroutines(t *testing.T) {
	stuckAs(t, "pull-404", func(t *testing.T, r *counting, workload client.Object) {
		var x readiness.Explainer
		var running sync.WaitGroup
		answers := make([]string, 8)
		for i := range answers {
			running.Go(func() { answers[i] = fmt.Sprint(x.Explain(t.Context(), r.Reader, workload)) })
		}
		running.Wait()
		equal(t, []string{fmt.Sprint(readiness.Explain(t.Context(), r, workload))}, slices.Compact(answers))
	})
}

func TestAnErrorDoesNotConfirmTheOrdinals(t *testing.T) {
	stuckAs(t, "statefulset-ordinals", func(t *testing.T, r *counting, workload client.Object) {
		r.failing = "Pod"
		var x readiness.Explainer
		_, err := x.Explain(t.Context(), r, workload)
		equal(t, true, apierrors.IsTooManyRequests(err))
		took, _ := timed(t, readiness.Waiter{MinUptime: -1}, r, workload)
		equal(t, timeout, took)

		r.failing = ""
		got, err := x.Explain(t.Context(), r, workload)
		must(t, err)
		equal(t, readiness.ReasonPodsRefused, got.Reason)
	})
}

// The workload's own status changes several times with each eviction or crash.
func TestTheBoutsOfARecurringCauseCostNoLists(t *testing.T) {
	for _, situation := range []string{"evicted", "evicted-statefulset", "evicted-daemonset"} {
		t.Run(situation, func(t *testing.T) {
			recording, err := realnode.Load(situation)
			must(t, err)
			synctest.Test(t, func(t *testing.T) {
				var x readiness.Explainer
				var failedSince time.Time
				r, looks := &counting{Reader: replay{Recording: recording}}, 0
				replay{Recording: recording}.reconciles(func(workload client.Object) {
					before := r.lists
					s, err := x.Explain(t.Context(), r, workload)
					must(t, err)
					if s.State == readiness.Failed && failedSince.IsZero() {
						failedSince = time.Now()
					}
					if r.lists > before && !failedSince.IsZero() && time.Since(failedSince) > time.Minute {
						looks++
					}
				})
				// In what is left of six minutes, the pauses grow from 40 seconds at the least.
				if failedSince.IsZero() || looks > 4 {
					t.Errorf("%d looks from a minute after %v, want at most 4", looks, failedSince)
				}
			})
		})
	}
}

func TestWithoutManagedFieldsOldEvictionsAreNotBlamed(t *testing.T) {
	recording, err := realnode.Load("evicted-then-fixed")
	must(t, err)
	for _, frame := range recording.Frames {
		frame.Object.SetManagedFields(nil)
	}
	synctest.Test(t, func(t *testing.T) {
		r := replay{Recording: recording}
		r.advanceTo(r.lastWrite().At)
		_, err := timed(t, readiness.Waiter{}, r, r.lastWrite().Object)
		must(t, err)
	})
}

func TestACrashKeepsItsFirstExitCode(t *testing.T) {
	s := scene{t}
	var x readiness.Explainer
	for _, code := range []string{"1", "2"} {
		pod := s.pod("a", "web-new", ``, `containerStatuses: [{name: app, state: {terminated: {exitCode: `+code+`}}}]`)
		got, err := x.Explain(t.Context(), s.client(s.replicaSet("new"), pod), parse(t, "apps/v1 Deployment", stuckDeployment("")))
		must(t, err)
		equal(t, "Deployment shop/web: pod a, container app: exited with code 1", got.Message)
	}
}
