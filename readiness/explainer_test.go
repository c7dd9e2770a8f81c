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

func TestAnExplainerLooksLessAndLessOften(t *testing.T) {
	for _, situation := range []string{"pull-404", "mount-secret", "claim-class"} {
		t.Run(situation, func(t *testing.T) {
			stuckAs(t, situation, func(t *testing.T, r *counting, workload client.Object) {
				var x readiness.Explainer
				first, err := x.Explain(t.Context(), r, workload)
				must(t, err)
				perLook := r.lists
				start := time.Now()
				for range time.Tick(5 * time.Second) {
					if time.Since(start) == 20*time.Minute {
						r.lists = 0
					}
					if time.Since(start) == 40*time.Minute {
						break
					}
					got, err := x.Explain(t.Context(), r, workload)
					must(t, err)
					equal(t, first, got)
				}
				// Between two looks lie from 200 to 300 seconds.
				if looks := r.lists / perLook; looks < 3 || looks > 7 {
					t.Errorf("%d looks in 20 minutes, want 3 to 7", looks)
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
				equal(t, !got.Ready(), x.Doubts(workload))
			})
		})
	}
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
			equal(t, false, x.Doubts(obj))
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
