package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// makeBusy writes the status of obj ahead of every request, and then calls also, if there is one.
func (w *world) makeBusy(obj client.Object, also func(*http.Request) error) {
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		status := fmt.Sprintf(`{"status":{"conditions":[{"type":"Busy","status":"True","reason":"A","message":"%d","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`, names.Add(1))
		if _, hasNoConditions := obj.(*batchv1.CronJob); hasNoConditions {
			status = fmt.Sprintf(`{"status":{"lastSuccessfulTime":%q}}`, time.Unix(names.Add(1), 0).UTC().Format(time.RFC3339))
		}
		must(w.t, w.admin.Status().Patch(w.ctx, w.here(obj), client.RawPatch(types.MergePatchType, []byte(status))))
		if also != nil {
			if err := also(r); err != nil {
				return nil, err
			}
		}
		return next.RoundTrip(r)
	}
}

// ensureBusy allows for the workload's real controller. Its writes of a new revision are more
// than a status, and can use up the attempts of one call. Without the patches for a busy
// object, no number of calls would get through.
func (w *world) ensureBusy(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	result, err := w.try(obj, opts...)
	if err == nil {
		equal(w.t, "action", ensure.Updated, result.Action)
		return
	}
	w.tryWhileBusy(obj, opts...)
}

// tryWhileBusy is ensureBusy for any action.
func (w *world) tryWhileBusy(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	_, err := w.try(obj, opts...)
	for retries := 0; err != nil && retries < 2; retries++ {
		_, err = w.try(obj, opts...)
	}
	must(w.t, err)
}

func TestObjectWhoseStatusOvertakesEveryRequest(t *testing.T) {
	t.Parallel()
	theirs := all(annotation("theirs", "1"))
	for _, tc := range []transition{
		{name: "a change", from: deployment(env("A", "1")), to: deployment(image("web:2"))},
		{name: "a change that needs a patch", from: deployment(), to: deployment(strategy("Recreate"), image("web:latest"))},
		{name: "a kind without generations", from: service(), to: service(servicePort(81), label("a", "b"))},
		{name: "node ports, which a dry run makes up", from: service(), to: service(on(func(s *corev1.Service) { s.Spec.Type = "NodePort" }))},
		{name: "a StatefulSet with claims", from: statefulSet(claimTemplate), to: statefulSet(claimTemplate, image("web:2"))},
		{name: "an unstructured object", from: asUnstructured(t, deployment(label("a", "b"))), to: asUnstructured(t, deployment(image("web:2")))},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.ensure(tc.from, ensure.Created)
			w.edit(editor, tc.from, theirs)
			w.makeBusy(tc.to, nil)
			if rollouts := w.countRollouts(tc.to, func() { w.ensureBusy(tc.to) }); rollouts > 1 {
				t.Errorf("the pod template changed %d times", rollouts)
			}
			w.intercept = nil
			w.equalsFreshCreate(with(tc.to, theirs))
			w.settled(tc.to)
			w.ensure(tc.from, ensure.Updated)
			w.equalsFreshCreate(with(tc.from, theirs))
		})
	}

	t.Run("an ignored value that changes at the last moment is not overwritten", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		ignore := ensure.Ignore(appPath + ".env")
		w.ensure(deployment(env("A", "1")), ensure.Created, ignore)
		var edit sync.Once
		w.makeBusy(deployment(), func(r *http.Request) error {
			if isJSONPatch(r) {
				edit.Do(func() { w.edit(editor, deployment(), env("A", "theirs")) })
			}
			return nil
		})
		w.ensureBusy(deployment(image("web:2")), ignore)
		w.equalsFreshCreate(deployment(image("web:2"), env("A", "theirs")))
	})
}

// isJSONPatch is false for a dry run.
func isJSONPatch(r *http.Request) bool {
	return r.Header.Get("Content-Type") == string(types.JSONPatchType) && !r.URL.Query().Has("dryRun")
}

func TestBusyObjectLosesNothing(t *testing.T) {
	transition := func(from, to client.Object) func(*world) {
		return func(w *world) {
			w.ensure(from, ensure.Created)
			w.makeBusy(to, nil)
			w.ensure(to, ensure.Updated)
			w.intercept = nil
			w.equalsFreshCreate(to)
			w.settled(to)
		}
	}
	twoPorts := serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, corev1.ServicePort{Name: "https", Port: 443}) })
	coOwner := func(at int) func(*world) {
		return func(w *world) {
			w.ensure(service(label("shared", "1")), ensure.Created)
			n := 0
			w.makeBusy(service(), func(r *http.Request) error {
				if isJSONPatch(r) {
					if n++; n == at {
						body := `{"apiVersion":"v1","kind":"Service","metadata":{"name":"web","labels":{"shared":"1"}}}`
						must(w.t, w.admin.Patch(w.ctx, w.here(service()), client.RawPatch(types.ApplyPatchType, []byte(body)), client.FieldOwner("other")))
					}
				}
				return nil
			})
			w.ensure(service(label("shared", "1"), servicePort(81)), ensure.Updated)
			w.intercept = nil
			equal(w.t, "the other applier has an entry", true, slices.ContainsFunc(w.live(service()).GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "other" }))
			w.ensure(service(servicePort(81)), ensure.Updated)
			equal(w.t, "label that the other applier wants", "1", w.live(service()).GetLabels()["shared"])
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"to NodePort":         transition(service(), service(serviceType("NodePort"))),
		"a second node port":  transition(service(serviceType("LoadBalancer")), service(serviceType("LoadBalancer"), serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, corev1.ServicePort{Name: "b", Port: 81}) }))),
		"from ExternalName":   transition(service(serviceType("ExternalName"), serviceSpec(func(s *corev1.ServiceSpec) { s.ExternalName = "db.example.com" })), service()),
		"to ExternalName":     transition(service(), service(serviceType("ExternalName"), serviceSpec(func(s *corev1.ServiceSpec) { s.ExternalName = "db.example.com" }))),
		"ports 80 and 443":    transition(service(twoPorts), service(twoPorts, label("a", "b"))),
		"to dual stack":       transition(service(), service(serviceSpec(func(s *corev1.ServiceSpec) { p := corev1.IPFamilyPolicyPreferDualStack; s.IPFamilyPolicy = &p }))),
		"co-owner at patch 1": coOwner(1),
		"co-owner at patch 2": coOwner(2),
		"crash between patches": func(w *world) {
			w.ensure(deployment(), ensure.Created)
			n := 0
			w.makeBusy(deployment(), func(r *http.Request) error {
				if isJSONPatch(r) {
					if n++; n >= 2 {
						return errors.New("crash")
					}
				}
				return nil
			})
			_, err := w.try(deployment(env("A", "1"), image("web:2")))
			mentions(w.t, err, "crash")
			w.intercept = nil
			w.restart()
			w.sync(deployment())
			w.converge(deployment(image("web:2")))
			w.equalsFreshCreate(deployment(image("web:2")))
		},
		"an autoscaler at each patch": func(w *world) {
			// Three dry runs conflict. Then come one that passes, and the two writes.
			for at := 1; at <= 6; at++ {
				obj := deployment(freshName(), paused, scaled(2))
				w.intercept = nil
				w.ensure(obj, ensure.Created)
				n := 0
				w.makeBusy(obj, func(r *http.Request) error {
					if r.Header.Get("Content-Type") == string(types.JSONPatchType) {
						if n++; n == at {
							w.autoscale(obj, 5)
						}
					}
					return nil
				})
				w.ensure(with(obj, replicas(nil), image("web:2")), ensure.Updated)
				equal(w.t, "the autoscaler has written", true, n >= at)
				equal(w.t, "replicas", 5, *w.live(obj).(*appsv1.Deployment).Spec.Replicas)
			}
		},
		"with a policy against what it has": func(w *world) {
			w.ensure(deployment(image("web:latest")), ensure.Created)
			w.forbidLatest(deployment())
			w.makeBusy(deployment(), nil)
			w.ensure(deployment(image("web:1.2"), strategy("Recreate")), ensure.Updated)
		},
	})
}

func (w *world) forbidLatest(kind client.Object) {
	w.webhookOn(admissionreviewv1.Update, kind, func(obj client.Object) error {
		if templateOf(obj).Spec.Containers[0].Image == "web:latest" {
			return errors.New("the tag latest is forbidden")
		}
		return nil
	})
}

func TestPatchUnderAPolicy(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"a crash after the change, as replicas are released": func(w *world) {
			w.ensure(deployment(image("web:latest"), paused, scaled(3)), ensure.Created)
			w.forbidLatest(deployment())
			changed := false
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if changed {
					return nil, errors.New("crash")
				}
				changed = isJSONPatch(r)
				return next.RoundTrip(r)
			}
			obj := deployment(image("web:1.2"), paused, replicas(nil), env("A", "1"))
			_, err := w.try(obj)
			mentions(w.t, err, "crash")
			w.intercept = nil
			w.restart()
			w.sync(obj)
			w.converge(with(obj, env()))
			w.equalsFreshCreate(with(obj, env(), scaled(3)))
		},
		"an edit just before the change": func(w *world) {
			w.ensure(deployment(image("web:latest")), ensure.Created)
			w.forbidLatest(deployment())
			done := false
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if !done && isJSONPatch(r) {
					done = true
					w.edit(editor, deployment(), all(image("web:1.1"), container("sidecar")))
				}
				return next.RoundTrip(r)
			}
			w.converge(deployment(image("web:1.2"), strategy("Recreate")))
			w.equalsFreshCreate(deployment(image("web:1.2"), strategy("Recreate"), container("sidecar")))
		},
		"a Secret whose policy echoes values": func(w *world) {
			w.createAs("old-operator", secret(data("old", "hunter2-older-value")), w.owner)
			w.webhookOn(admissionreviewv1.Update, secret(), func(obj client.Object) error {
				if s := obj.(*corev1.Secret); s.Data["old"] != nil || s.Data["bad"] != nil {
					return fmt.Errorf("no: %s", s.Data)
				}
				return nil
			})
			events, logged := w.listen()
			_, err := w.try(secret(data("bad", "hunter2-bad-value")), ensure.TakeOverFrom("old-operator"))
			w.ensure(secret(), ensure.Updated, ensure.TakeOverFrom("old-operator"))
			equal(w.t, "leak", false, leaks(fmt.Sprint(err, events(), logged.String())))
		},
	})
}

// A status that moves its entry in managedFields fails a patch as these labels do.
func TestFindingAnObjectBusyUsesUpNoAttempts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(cronJob(), ensure.Created)
	edits := 0
	w.makeBusy(cronJob(), func(r *http.Request) error {
		if r.Header.Get("Content-Type") == string(types.JSONPatchType) && edits < 5 {
			edits++
			must(t, w.admin.Patch(w.ctx, w.here(cronJob()), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {"edit": "%d"}}}`, edits))))
		}
		return nil
	})
	w.ensure(cronJob(image("web:2")), ensure.Updated)
	equal(t, "edits", 5, edits)
}
