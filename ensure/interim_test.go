package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// dieAfterTheInterimWrite fails every write that follows it.
func (w *world) dieAfterTheInterimWrite() {
	send, isDead := w.intercept, false
	w.intercept = func(r *http.Request, next http.RoundTripper) (reply *http.Response, err error) {
		isWrite := r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
		switch {
		case isWrite && isDead:
			return nil, errors.New("the process has died")
		case send != nil:
			reply, err = send(r, next)
		default:
			reply, err = next.RoundTrip(r)
		}
		if isWrite && err == nil && reply.StatusCode == http.StatusOK {
			isDead = strings.HasPrefix(r.URL.Query().Get("fieldManager"), "workloadkit-interim")
		}
		return reply, err
	}
}

// dieOnTheWayTo leaves a new process, and the object as the interim write has made it.
func (w *world) dieOnTheWayTo(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.dieAfterTheInterimWrite()
	var err error
	for range 3 { // the real controller can use up the attempts of a call; see ensureBusy
		if _, err = w.try(obj, opts...); err == nil || strings.Contains(err.Error(), "has died") {
			break
		}
	}
	mentions(w.t, err, "the process has died")
	w.intercept, w.changes = nil, nil
	w.sync(obj)
	w.restart()
}

// The process dies after the patch of the content. The next one may want something else.
func TestInterimWriteCountsAsOurs(t *testing.T) {
	t.Parallel()
	forbidLatest := func(w *world) { w.forbidLatest(deployment()) }
	keepBusy := func(w *world) { w.makeBusy(deployment(), nil) }
	execProbe := probe(corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}})
	tcpProbe := probe(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}})
	wanted := deployment(image("web:2"), strategy("Recreate"), env("A", "1"), label("a", "1"), execProbe)
	for name, tc := range map[string]struct {
		from     client.Object
		drift    change
		obstacle func(*world)
	}{
		"an update under a policy": {from: deployment(image("web:latest")), drift: all(), obstacle: forbidLatest},
		"a repair under a policy": {
			from: wanted, drift: all(image("web:latest"), strategy("RollingUpdate"), env("A", "2"), label("a", "2"), tcpProbe), obstacle: forbidLatest,
		},
		"an update of a busy object": {from: deployment(strategy("Recreate")), drift: all(), obstacle: keepBusy},
		"a repair of a busy object":  {from: wanted, drift: all(env("A", "2"), label("a", "2"), tcpProbe), obstacle: keepBusy},
	} {
		for then, next := range map[string]client.Object{"the same": wanted, "less": deployment()} {
			t.Run(name+", then "+then, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.ensure(tc.from, ensure.Created)
				// Other code of the operator may write under the same name.
				sidecar, ownUpdate := container("sidecar"), podAnnotation("bootstrapped", "true")
				w.edit(editor, tc.from, sidecar)
				w.edit(manager, tc.from, ownUpdate)
				w.edit("drifter", tc.from, tc.drift)
				tc.obstacle(w)
				w.dieOnTheWayTo(wanted)
				_, err := w.try(next)
				must(t, err)
				w.equalsFreshCreate(with(next, sidecar, ownUpdate))
				for _, change := range w.changes {
					equal(t, "action", ensure.Updated, change.Action)
					equal(t, "changed by", 0, len(change.ChangedBy))
				}
				w.settled(next)

				_, err = w.try(deployment())
				must(t, err)
				w.equalsFreshCreate(deployment(sidecar, ownUpdate))
			})
		}
	}
}

// Whatever follows a death, the object ends as it would have after a plain apply.
func TestInterimWriteIsAsGoodAsAnApply(t *testing.T) {
	t.Parallel()
	maxSurge := on(func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(7))}
	})
	for name, tc := range map[string]struct {
		adds     change // beside a new image and the default strategy
		webhook  change // until the process dies
		edit     change // after that
		drops    bool   // what it has added
		rollouts int
	}{
		"a dropped finalizer goes":              {adds: finalizers("example.com/x"), drops: true},
		"a dropped restart goes":                {adds: podAnnotation("kubectl.kubernetes.io/restartedAt", "now"), drops: true, rollouts: 1},
		"a webhook's sidecar stays":             {webhook: container("mesh")},
		"a pinned image stays":                  {webhook: image("web:2@sha256:0123")},
		"a tuned default stays":                 {edit: maxSurge},
		"a tuned default stays beside a change": {adds: label("a", "1"), edit: maxSurge, drops: true},
	} {
		for _, isBusy := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, busy: %t", name, isBusy), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				orNothing := func(c change) change {
					if c == nil {
						return all()
					}
					return c
				}
				// A field that an older operator shares with us takes a patch to drop.
				old := deployment(image("web:latest"), strategy("Recreate"), env("OLD", "1"))
				w.createAs("old-operator", old, w.owner)
				w.converge(old)
				var isDead atomic.Bool
				w.webhookOn(admissionreviewv1.Update, deployment(), func(obj client.Object) error {
					if spec := podSpecOf(obj); spec.Containers[0].Image == "web:2" && len(spec.Containers) == 1 && !isDead.Load() {
						orNothing(tc.webhook)(obj)
					}
					return nil
				})
				if isBusy {
					w.makeBusy(deployment(), nil)
				} else {
					w.forbidLatest(deployment())
				}
				next := deployment(image("web:2"), orNothing(tc.adds))
				w.dieOnTheWayTo(next)
				isDead.Store(true)

				w.edit(editor, next, orNothing(tc.edit))
				if tc.drops {
					next = deployment(image("web:2"))
				}
				equal(t, "rollouts", tc.rollouts, w.countRollouts(next, func() { w.converge(next) }))
				w.equalsFreshCreate(with(next, orNothing(tc.webhook), orNothing(tc.edit)))
				equal(t, "finalizers", 0, len(w.live(next).GetFinalizers()))
				equal(t, "has an interim entry", false, slices.ContainsFunc(w.live(next).GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
					return strings.HasPrefix(e.Manager, "workloadkit-interim")
				}))
				w.settled(next)
			})
		}
	}
}

// The interim entry has defaults too, so the digest is not that of all our fields. It must still show that the image is a webhook's.
func TestInterimWriteKeepsAPinnedImage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var pins atomic.Int64
	w.webhookOn(admissionreviewv1.Create, statefulSet(), func(obj client.Object) error {
		image(fmt.Sprint("web:1@sha256:", pins.Add(1)))(obj)
		return nil
	})
	w.ensure(statefulSet(strategy("OnDelete")), ensure.Created)
	w.makeBusy(statefulSet(), nil)
	w.dieOnTheWayTo(statefulSet())

	next := statefulSet(label("a", "1"))
	equal(t, "rollouts", 0, w.countRollouts(next, func() { w.converge(next) }))
}

func TestInterimWriteIsNotAnotherManagers(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		takeOver []ensure.Option
		want     client.Object
	}{
		"it stays":                {want: statefulSet(env("A", "1"))},
		"unless it is taken over": {takeOver: []ensure.Option{ensure.TakeOverFrom(manager)}, want: statefulSet()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.ensure(statefulSet(), ensure.Created)
			w.makeBusy(statefulSet(), nil)
			w.dieOnTheWayTo(statefulSet(env("A", "1")))

			successor := ensure.New(w.client, "successor", ensure.WithAPIReader(w.reader)).For(w.owner)
			_, err := successor.Object(w.ctx, w.here(statefulSet()), append(tc.takeOver, ensure.Adopt())...)
			must(t, err)
			equal(t, "env", podSpecOf(tc.want).Containers[0].Env, podSpecOf(w.live(tc.want)).Containers[0].Env)
		})
	}
}

func TestChangeIsReportedThoughItsSecondWriteFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, configMap(data("old", "1")), w.owner)
	w.dieAfterTheInterimWrite()
	_, err := w.try(configMap(), ensure.TakeOverFrom(oldOperator))
	mentions(t, err, "the process has died")

	var reported []string
	for _, change := range w.changes {
		reported = append(reported, fmt.Sprint(change.Action, change.Adopted, change.ContentChanged()))
	}
	equal(t, "action, adopted and content changed", []string{fmt.Sprint(ensure.Updated, true, true)}, reported)
}

// The process dies after its first write, behind a cache that does not show who else owns the dropped field.
func TestDroppedFieldGoesBehindACacheThatHidesManagers(t *testing.T) {
	t.Parallel()
	for name, restarts := range map[string]bool{"in the process that adopted it": false, "in a later process": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorldWith(t, cache.Options{DefaultTransform: func(cached any) (any, error) {
				obj := cached.(client.Object)
				obj.SetManagedFields(slices.DeleteFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != manager }))
				return obj, nil
			}})
			shared := configMap(data("shared", "1"))
			w.createAs(oldOperator, shared, w.owner)
			w.ensure(shared, ensure.Updated)
			if restarts {
				w.restart()
			}
			hasWritten := false
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if hasWritten {
					return nil, errors.New("the process has died")
				}
				hasWritten = r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
				return next.RoundTrip(r)
			}
			_, err := w.try(configMap())
			mentions(t, err, "the process has died")
			w.intercept = nil
			w.restart()
			w.sync(shared)

			w.converge(configMap())
			w.equalsFreshCreate(configMap())
		})
	}
}
