package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// An errand takes several reconciles. reconcile returns nil once it is over.
type errand struct {
	subject   client.Object
	reconcile func() error
	verify    func()
}

func readyOrWhyNot(result ensure.Result[client.Object], err error) error {
	if err != nil {
		return err
	}
	return result.Status.Err()
}

// statefulErrand replaces one StatefulSet again and again. It has a checksum baseline, an
// ignored field, and claims that would go if it lost the replica count that someone else has set.
func statefulErrand(w *world, option ensure.Option, theirs change, next func(round int) change) func(int) errand {
	opts := []ensure.Option{option, ensure.Ignore("metadata.annotations.tuned")}
	input := w.createAs(editor, configMap(named("c")), nil)
	obj := database(replicas(nil), whenDeleted("Delete"), deletesWhenScaled, annotation("tuned", "initial"), pod(func(p *corev1.PodSpec) {
		p.Volumes = []corev1.Volume{{Name: "config", VolumeSource: fromConfigMap}}
	}), app(func(c *corev1.Container) {
		c.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/config"}}
	}))
	reconcile := func(obj client.Object) error {
		desired := w.here(obj)
		must(w.t, checksum.StampWorkload(w.ctx, w.admin, desired, checksum.Using(input)))
		w.expandVolumes()
		return readyOrWhyNot(w.try(desired, opts...))
	}
	w.ensure(obj, ensure.Created, opts...)
	w.edit(editor, obj, all(scaled(2), annotation("tuned", "by hand"), theirs))
	cluster.Eventually(w.t, func() error { return reconcile(obj) })
	w.bindClaims()
	baseline, check := w.live(obj).GetAnnotations()["workloadkit/checksum-baseline"], w.keepsPodsAndClaims()
	equal(w.t, "it has a baseline", true, baseline != "")

	return func(round int) errand {
		desired, old := with(obj, next(round)), w.live(obj)
		return errand{obj, func() error { return reconcile(desired) }, func() {
			want := with(desired, scaled(2), annotation("tuned", "by hand"), annotation("workloadkit/checksum-baseline", baseline), theirs)
			size := desired.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage()
			if w.live(obj).GetAnnotations()["workloadkit/claim-sizes"] != "" {
				want = with(want, annotation("workloadkit/claim-sizes", "data="+size.String()+";0+2"))
			}
			w.equalsFreshCreate(want)
			equal(w.t, "sizes", fmt.Sprintf("data-web-0=%s data-web-1=%[1]s", size), w.requestedSizes())
			check()
			w.claimsOutlive(old, w.claimUIDs())
		}}
	}
}

// Each of these prepares a world, and returns what prepares one round in it.
var errands = map[string]func(*world) func(round int) errand{
	"GrowClaims": func(w *world) func(int) errand {
		return statefulErrand(w, grow, container("sidecar"), func(round int) change { return claimSize(fmt.Sprint(round+2, "Gi")) })
	},
	"Recreate of a StatefulSet": func(w *world) func(int) errand {
		return statefulErrand(w, ensure.Recreate(), all(), func(round int) change {
			return on(func(s *appsv1.StatefulSet) { s.Spec.ServiceName = fmt.Sprint("web-", round) })
		})
	},
	"Recreate of a custom resource": func(w *world) func(int) errand {
		return func(int) errand {
			opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("spec.color")}
			obj := with(widget(func(s *WidgetSpec) { s.ID, s.Color = "a", "red" }), freshName())
			w.ensure(obj, ensure.Created, opts...)
			obj.Spec.ID, obj.Spec.Color = "b", "green"
			return errand{obj, func() error { _, err := w.try(obj, opts...); return err }, func() {
				w.equalsFreshCreate(with(obj, on(func(o *Widget) { o.Spec.Color = "red" })))
			}}
		}
	},
	"Generate, of a new key in a Secret that must be recreated": func(w *world) func(int) errand {
		return func(int) errand {
			obj := login(freshName(), on(func(s *corev1.Secret) { s.Immutable = ptr.To(true) }))
			opts := []ensure.Option{ensure.Recreate(), ensure.Generate("password", counting()), deriveURL}
			w.ensure(obj, ensure.Created, opts...)
			opts = append(opts, ensure.Generate("token", ensure.Random(8)))
			return errand{obj, func() error { return readyOrWhyNot(w.try(obj, opts...)) }, func() {
				values := valuesOf(w.live(obj))
				equal(w.t, "values", "hunter2-1 app:hunter2-1 8", fmt.Sprint(values["password"], " ", values["url"], " ", len(values["token"])))
			}}
		}
	},
	"Generate": func(w *world) func(int) errand {
		return func(int) errand {
			obj, seen := login(freshName()), map[string]bool{}
			return errand{obj, func() error {
				err := readyOrWhyNot(w.try(obj, ensure.Generate("password", ensure.Random(20)), deriveURL))
				if live := w.live(obj); live != nil {
					seen[valuesOf(live)["url"]] = true
				}
				return err
			}, func() { equal(w.t, "values that were ever stored", 1, len(seen)) }}
		}
	},
	"Once": func(w *world) func(int) errand {
		return func(int) errand {
			m := newMigration(w, ttl(0))
			m.runUntil("1", "Ready")
			m.store()
			return errand{m.job, func() error {
				m.owner = w.live(m.owner).(*corev1.Pod)
				if err := readyOrWhyNot(m.call("2")); err != nil {
					return err
				}
				m.store()
				if live, exists := w.live(m.job).(*batchv1.Job); exists {
					return fmt.Errorf("the Job is still there, with the TTL %v", live.Spec.TTLSecondsAfterFinished)
				}
				return nil
			}, func() { m.hasRun(2, "2") }}
		}
	},
	"ReplaceStuckPods": func(w *world) func(int) errand {
		return func(int) errand {
			name := fmt.Sprint("web-", names.Add(1))
			obj, _ := w.getStuck(named(name), on(func(s *appsv1.StatefulSet) {
				s.Spec.Selector.MatchLabels["app"], s.Spec.Template.Labels["app"] = name, name
			}))
			return errand{obj, func() error { return readyOrWhyNot(w.try(obj, ensure.ReplaceStuckPods())) }, func() {
				w.awaitPod(podOf(obj, 0), "web:2", true)
				equal(w.t, "at most one deletion", true, len(w.reported("Pod")) <= 1)
			}}
		}
	},
}

// The process dies just after each request in turn, which is also just before the next.
func TestEveryRequestCanBeTheLast(t *testing.T) {
	t.Parallel()
	for name, prepare := range errands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			next := prepare(w)
			index := 0
			for w.interrupt(next(index), index) && !t.Failed() {
				index++
			}
			t.Logf("it ended at request %d", index)
			equal(t, "a fault was injected", true, index > 1)
		})
	}
}

// interrupt reports whether the errand had a request of this index.
func (w *world) interrupt(e errand, index int) (struck bool) {
	w.sync(e.subject)
	w.inject(fault{fatal: true}, index, true, &struck)
	// How often a wait is polled must not decide which request is meant.
	inject, last := w.intercept, ""
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		request := r.Method + r.URL.Path
		if request == last && r.Method == http.MethodGet && !struck {
			return next.RoundTrip(r)
		}
		last = request
		return inject(r, next)
	}
	cluster.Eventually(w.t, func() error {
		if err := e.reconcile(); !struck {
			return err
		}
		return nil
	})
	w.intercept = nil
	w.restart()
	w.sync(e.subject)
	cluster.Eventually(w.t, func() error { return errors.Join(e.reconcile(), e.reconcile()) })
	e.verify()
	equal(w.t, "handovers", nil, w.handovers())
	return struck
}
