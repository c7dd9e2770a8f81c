package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func (m *migration) deleteJob() {
	m.t.Helper()
	must(m.t, m.admin.Delete(m.ctx, m.here(m.job), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	m.awaitGone(m.job)
	m.sync(m.job)
}

func (m *migration) awaitPod() *corev1.Pod {
	m.t.Helper()
	var pods corev1.PodList
	cluster.Eventually(m.t, func() error {
		must(m.t, m.admin.List(m.ctx, &pods, client.InNamespace(m.Namespace), client.MatchingLabels{batchv1.JobNameLabel: m.job.Name}))
		if len(pods.Items) == 0 {
			return errors.New("the Job has no pod")
		}
		return nil
	})
	return &pods.Items[0]
}

func (m *migration) dieOnceItExists() {
	m.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if m.live(m.job) != nil {
			return nil, errors.New("the process has died")
		}
		return next.RoundTrip(r)
	}
}

func TestOnceDoesNotRunAgain(t *testing.T) {
	const ready, running = readiness.ReasonReady, readiness.ReasonJobRunning
	eachInItsWorld(t, map[string]func(*world){
		"for an owner that is restored without its status": func(w *world) {
			m := newMigration(w)
			m.runUntil("1", ready)
			m.deleteJob()
			backup := with(m.live(m.owner).(*corev1.Pod))
			must(w.t, w.admin.Delete(w.ctx, m.owner))
			w.awaitGone(m.owner)
			m.owner = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: backup.Name, Annotations: backup.Annotations}, Spec: backup.Spec}
			must(w.t, w.admin.Create(w.ctx, m.owner))
			m.restart()
			m.expect("1", ensure.Unchanged, ready)
			m.hasRun(1, "1")
		},
		"after a clean-up while the operator is down": func(w *world) {
			m := newMigration(w)
			m.expect("1", ensure.Created, running)
			m.awaitEnd(batchv1.JobComplete)
			m.deleteJob()
			m.restart()
			status := m.expect("1", ensure.Skipped, "OutcomeUnknown").Status
			mentions(w.t, status.Err(), "remove the annotation workloadkit/once-")
			m.hasRun(1, "")

			w.edit(editor, m.owner, func(o client.Object) { o.SetAnnotations(nil) })
			m.owner = m.live(m.owner).(*corev1.Pod)
			m.runUntil("1", ready)
			m.hasRun(2, "1")
		},
		"after a clean-up, if the operator has died right after creating it": func(w *world) {
			m := newMigration(w)
			m.dieOnceItExists()
			_, _ = m.call("1")
			m.deleteJob()
			w.intercept, m.owner = nil, m.live(m.owner).(*corev1.Pod)
			m.restart()
			m.runUntil("1", ready)
			m.hasRun(1, "1")
		},
		"if a stalled process creates it after the new leader's has gone": func(w *world) {
			m := newMigration(w, ttl(0))
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && strings.Contains(r.URL.Path, "/jobs") {
					w.intercept = nil
					w.restart()
					leader := *m
					leader.owner = with(m.owner)
					leader.runUntil("1", ready)
					leader.store()
					w.awaitGone(m.job)
				}
				return next.RoundTrip(r)
			}
			_, _ = m.call("1")
			m.runUntil("1", ready)
			m.hasRun(1, "1")
		},
		"if it is resumed by hand after a crash, and fails": func(w *world) {
			m := newMigration(w, failing)
			m.dieOnceItExists()
			_, _ = m.call("1")
			w.intercept = nil
			w.edit(editor, m.job, on(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(false) }))
			m.runs.Insert(m.live(m.job).GetUID())
			m.awaitEnd(batchv1.JobFailed)
			m.restart()
			m.runUntil("1", readiness.ReasonJobFailed)
			m.hasRun(1, "")
		},
		"with other settings than a webhook has given it": func(w *world) {
			m := newMigration(w, image("web:unready"), on(func(j *batchv1.Job) { j.Spec.BackoffLimit = ptr.To[int32](3) }))
			w.webhookOn(admissionreviewv1.Create, m.job, func(j client.Object) error {
				j.(*batchv1.Job).Spec.BackoffLimit = ptr.To[int32](0)
				return nil
			})
			created := m.expect("1", ensure.Created, running).Object.(*batchv1.Job)
			equal(w.t, "limit and suspension", "0 false", fmt.Sprint(*created.Spec.BackoffLimit, *created.Spec.Suspend))
		},
		"before a queue admits it": func(w *world) {
			m := newMigration(w)
			w.webhookOn(admissionreviewv1.Create, m.job, func(j client.Object) error {
				j.(*batchv1.Job).Spec.Suspend = ptr.To(true)
				return nil
			})
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodPost && r.URL.Query().Has("dryRun") {
					return nil, errors.New("the connection is lost")
				}
				return next.RoundTrip(r)
			}
			_, err := m.call("1")
			mentions(w.t, err, "the connection is lost")
			w.intercept = nil
			for range 2 {
				result, err := m.call("1")
				must(w.t, err)
				equal(w.t, "it is suspended", true, *result.Object.(*batchv1.Job).Spec.Suspend)
			}
		},
		"when a release adds Once to a Job that has succeeded": func(w *world) {
			m := newMigration(w)
			_, err := w.ensurer.For(m.owner).Object(w.ctx, w.here(m.job))
			must(w.t, err)
			m.awaitEnd(batchv1.JobComplete)
			m.runs.Insert(m.live(m.job).GetUID())
			m.runUntil("1", ready)
			m.hasRun(1, "1")
		},
		"beside the pod of a Job that someone has deleted": func(w *world) {
			m := newMigration(w, pod(func(p *corev1.PodSpec) { p.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/never"}} }))
			m.expect("1", ensure.Created, running)
			old := m.awaitPod()
			w.edit(editor, old, func(o client.Object) { o.SetFinalizers(append(o.GetFinalizers(), "example.com/hold")) })
			// A gated pod has no node, so the server fails it as soon as it is deleted. An orphaned one runs on.
			must(w.t, w.admin.Delete(w.ctx, m.here(m.job), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			w.awaitGone(m.job)
			mentions(w.t, m.expect("1", ensure.Skipped, running).Status.Err(), old.Name)
			m.hasRun(1, "")
		},
		"beside a pod that is being evicted": func(w *world) {
			m := newMigration(w)
			created := m.expect("1", ensure.Created, running).Object.(*batchv1.Job)
			equal(w.t, "policy", batchv1.Failed, *created.Spec.PodReplacementPolicy)
		},
	})
}

func TestJobWithTTLRunsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.untilReadyWith(job(ttl(0)))
	first := w.live(job()).(*batchv1.Job)
	equal(t, "TTL", nil, first.Spec.TTLSecondsAfterFinished)
	w.settled(job(ttl(0)))

	w.untilReplaced(job(ttl(0), image("web:2")))
	w.untilReadyWith(job(ttl(0), image("web:2")))
}

func TestAdoptedJobLosesItsTTL(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, job(ttl(3600), suspended), w.owner)
	live := w.converge(job(ttl(3600), suspended)).(*batchv1.Job)
	equal(t, "TTL", nil, live.Spec.TTLSecondsAfterFinished)
}
