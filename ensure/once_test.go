package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// migration is an operator that runs a Job once. Its owner is a Pod that is never
// scheduled, whose status.message stands for the status of a custom resource.
type migration struct {
	*world
	owner *corev1.Pod
	job   *batchv1.Job
	runs  sets.Set[types.UID]
}

func newMigration(w *world, changes ...change) *migration {
	rename := freshName()
	gated := pod(func(p *corev1.PodSpec) { p.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/never"}} })
	owner := w.createAs(editor, barePod(rename, gated), nil).(*corev1.Pod)
	return &migration{world: w, owner: owner, job: job(rename, all(changes...)), runs: sets.New[types.UID]()}
}

func ttl(seconds int32) change {
	return on(func(j *batchv1.Job) { j.Spec.TTLSecondsAfterFinished = &seconds })
}

var suspended = on(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) })

var failing = all(image("web:crash"), on(func(j *batchv1.Job) { j.Spec.BackoffLimit = ptr.To[int32](0) }))

// call does not store the status.
func (m *migration) call(key string, opts ...ensure.SetOption) (ensure.Result[client.Object], error) {
	set := m.ensurer.For(m.owner, opts...)
	result, err := set.Object(m.ctx, m.here(m.job), ensure.Once(key, &m.owner.Status.Message))
	_, _, _ = set.Finish(m.ctx, err) // the error is the call's
	if live, exists := m.live(m.job).(*batchv1.Job); exists && !*live.Spec.Suspend {
		m.runs.Insert(live.GetUID())
	}
	return result, err
}

func (m *migration) expect(key string, action ensure.Action, reason string, opts ...ensure.SetOption) ensure.Result[client.Object] {
	m.t.Helper()
	m.sync(m.job)
	result, err := m.call(key, opts...)
	must(m.t, err)
	equal(m.t, "outcome", fmt.Sprint(action, " ", reason), fmt.Sprint(result.Action, " ", result.Status.Reason))
	return result
}

func (m *migration) store() { must(m.t, m.admin.Status().Update(m.ctx, m.owner)) }

func (m *migration) runUntil(key, reason string) {
	m.t.Helper()
	cluster.Eventually(m.t, func() error {
		result, err := m.call(key)
		must(m.t, err)
		if result.Status.Reason != reason {
			return errors.New(result.Status.Message)
		}
		return nil
	})
}

func (m *migration) awaitEnd(kind batchv1.JobConditionType) {
	m.t.Helper()
	cluster.Eventually(m.t, func() error {
		for _, condition := range m.live(m.job).(*batchv1.Job).Status.Conditions {
			if condition.Type == kind {
				return nil
			}
		}
		return fmt.Errorf("the Job is not %s", kind)
	})
}

// awaitStart returns the Job's pod once its container runs.
func (m *migration) awaitStart() *corev1.Pod {
	m.t.Helper()
	var pods corev1.PodList
	cluster.Eventually(m.t, func() error {
		must(m.t, m.admin.List(m.ctx, &pods, client.InNamespace(m.Namespace), client.MatchingLabels{batchv1.JobNameLabel: m.job.Name}))
		if len(pods.Items) == 0 || pods.Items[0].Status.Phase != corev1.PodRunning {
			return errors.New("its pod does not run yet")
		}
		return nil
	})
	return &pods.Items[0]
}

func (m *migration) hasRun(count int, done string) {
	m.t.Helper()
	equal(m.t, "runs", count, m.runs.Len())
	equal(m.t, "done", done, m.owner.Status.Message)
}

func TestOnce(t *testing.T) {
	const ready, running, failed = readiness.ReasonReady, readiness.ReasonJobRunning, readiness.ReasonJobFailed
	eachInItsWorld(t, map[string]func(*world){
		"the TTL waits until the success is recorded": func(w *world) {
			m := newMigration(w, ttl(0))
			stale := with(m.owner)
			m.expect("1", ensure.Created, running)
			m.awaitEnd(batchv1.JobComplete)
			equal(w.t, "TTL", nil, m.live(m.job).(*batchv1.Job).Spec.TTLSecondsAfterFinished)

			m.job = with(m.job, image("web:2"))
			m.expect("1", ensure.Updated, ready, ensure.DryRun())
			equal(w.t, "changes", []string{"spec.ttlSecondsAfterFinished"}, m.expect("1", ensure.Updated, ready).Changes)
			m.store()
			m.awaitGone(m.job)
			m.restart()
			m.sync(m.job)
			m.requests.Take()
			m.expect("1", ensure.Unchanged, ready)
			equal(w.t, "requests", nil, m.requests.Take())
			m.hasRun(1, "1")

			m.owner = stale
			m.expect("1", ensure.Unchanged, ready)
			m.hasRun(1, "1")
		},
		"a stale owner whose value was copied out starts nothing": func(w *world) {
			m := newMigration(w)
			stale, done := with(m.owner), ""
			m.owner.Status.Message = "1"
			m.store()
			result, err := w.ensurer.For(stale).Object(w.ctx, w.here(m.job), ensure.Once("1", &done))
			must(w.t, err)
			equal(w.t, "action", ensure.Skipped, result.Action)
			equal(w.t, "the Job", nil, w.live(m.job))
		},
		"a new key waits for the running Job": func(w *world) {
			m := newMigration(w, image("web:unready"))
			m.expect("1", ensure.Created, running)
			pod := m.awaitStart()
			m.job = with(m.job, image("web:2"))
			m.expect("2", ensure.Skipped, running)
			m.edit(editor, pod, image("web:1"))
			m.awaitEnd(batchv1.JobComplete)
			m.expect("2", ensure.Deleted, readiness.ReasonTerminating, ensure.DryRun())
			m.hasRun(1, "")
			m.runUntil("2", ready)
			m.hasRun(2, "2")
		},
		"new content waits for it too, and does not run after its success": func(w *world) {
			m := newMigration(w, image("web:unready"))
			m.expect("1", ensure.Created, running)
			m.job = with(m.job, label("a", "b"))
			m.expect("1", ensure.Updated, running)
			pod := m.awaitStart()
			m.job = with(m.job, image("web:2"))
			m.expect("1", ensure.Skipped, running)
			m.edit(editor, pod, image("web:1"))
			m.runUntil("1", ready)
			m.hasRun(1, "1")
		},
		"a Job that cannot start is replaced when it is corrected": func(w *world) {
			for _, typo := range []change{
				image("web:typo"), suspended,
				pod(func(p *corev1.PodSpec) { p.ServiceAccountName = "typo" }),
				pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"no": "where"} }),
			} {
				for _, key := range []string{"1", "2"} {
					m := newMigration(w, image("web:0"), typo)
					first, err := m.call("1")
					must(w.t, err)
					m.runs.Insert(first.Object.GetUID()) // also if it is suspended
					m.job = job(named(m.job.Name))
					m.runUntil(key, ready)
					m.hasRun(2, key)
				}
			}
		},
		"a failed Job stays until something changes": func(w *world) {
			m := newMigration(w, failing, ttl(0))
			fail := func(key string, runs int) {
				m.runUntil(key, failed)
				m.awaitEnd(batchv1.JobFailed)
				m.restart()
				status := m.expect(key, ensure.Unchanged, failed).Status
				equal(w.t, "state", readiness.Failed, status.State)
				equal(w.t, "it gives the cause", true, strings.Contains(status.Message, "BackoffLimitExceeded"))
				m.hasRun(runs, "")
			}
			fail("1", 1)
			must(w.t, w.admin.Delete(w.ctx, w.here(m.job), client.PropagationPolicy("Background")))
			m.sync(m.job)
			fail("1", 2)
			fail("2", 3)

			m.job = with(m.job, image(""))
			_, err := m.call("2")
			mentions(w.t, err, "not replaced", "image: Required value")
			m.job = with(m.job, image("web:1"))
			m.runUntil("2", ready)
			m.hasRun(4, "2")
		},
		"a stale owner does not replace the Job of a later key": func(w *world) {
			m := newMigration(w)
			stale := with(m.owner)
			m.runUntil("2", ready)
			m.store()
			m.owner = stale
			m.expect("1", ensure.Skipped, readiness.ReasonPending)
			m.hasRun(1, "")
		},
		"a dry run creates and records nothing": func(w *world) {
			m := newMigration(w)
			m.expect("1", ensure.Created, running, ensure.DryRun())
			m.hasRun(0, "")
			m.expect("1", ensure.Created, running)
			m.awaitEnd(batchv1.JobComplete)
			m.expect("1", ensure.Unchanged, ready, ensure.DryRun())
			m.hasRun(1, "")
		},
		"a success counts while the Job is being deleted": func(w *world) {
			m := newMigration(w, finalizers("example.com/hold"))
			m.expect("1", ensure.Created, running)
			m.awaitEnd(batchv1.JobComplete)
			must(w.t, w.admin.Delete(w.ctx, w.here(m.job)))
			m.expect("1", ensure.Unchanged, ready)
			m.hasRun(1, "1")
		},
		"someone else's Job is no success": func(w *world) {
			m := newMigration(w)
			w.createAs(editor, with(m.job, annotation("workloadkit/once", "1")), w.owner)
			m.awaitEnd(batchv1.JobComplete)
			_, err := m.call("1")
			mentions(w.t, err, "is controlled by ConfigMap owner")
			m.hasRun(1, "")
		},
	})
}

func TestOnceHoldsTheTTLBackIfTheSuccessCannotBeRecorded(t *testing.T) {
	t.Parallel()
	m := newMigration(newWorld(t), ttl(0))
	m.expect("1", ensure.Created, readiness.ReasonJobRunning)
	m.awaitEnd(batchv1.JobComplete)
	m.sync(m.job)
	m.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/pods/") {
			return nil, errors.New("no route")
		}
		return next.RoundTrip(r)
	}
	_, err := m.call("1")
	mentions(t, err, "recording its run on its owner")
	equal(t, "TTL", nil, m.live(m.job).(*batchv1.Job).Spec.TTLSecondsAfterFinished)
}
