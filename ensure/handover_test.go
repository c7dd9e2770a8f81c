package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// handovers returns the objects that hold one.
func (w *world) handovers() (holders []client.Object) {
	w.t.Helper()
	for _, list := range []client.ObjectList{&appsv1.ControllerRevisionList{}, &corev1.ConfigMapList{}, &corev1.SecretList{}} {
		must(w.t, w.admin.List(w.ctx, list, client.InNamespace(w.Namespace), client.HasLabels{"workloadkit/handover"}))
		must(w.t, meta.EachListItem(list, func(item runtime.Object) error {
			holders = append(holders, item.(client.Object))
			return nil
		}))
	}
	return holders
}

// revisionsWithout returns the rights to save a copy, but for one, and to read the owner.
func revisionsWithout(verb string) []rbacv1.PolicyRule {
	verbs := slices.DeleteFunc([]string{"get", "create", "delete"}, func(v string) bool { return v == verb })
	return []rbacv1.PolicyRule{
		{APIGroups: []string{"apps"}, Resources: []string{"controllerrevisions"}, Verbs: verbs},
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}},
	}
}

// dieWhen ends the process at the first request for which isTime is true, and starts the next.
func (w *world) dieWhen(isTime func() bool, obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	isDead := false
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if isDead = isDead || isTime(); isDead {
			return nil, context.DeadlineExceeded
		}
		return next.RoundTrip(r)
	}
	cluster.Eventually(w.t, func() error {
		if _, err := w.try(obj, opts...); !isDead {
			return errors.Join(errors.New("the process lives"), err)
		}
		return nil
	})
	w.intercept = nil
	w.restart()
	w.sync(obj)
}

func (w *world) dieBeforeTheCreate(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.dieWhen(func() bool { return w.live(obj) == nil }, obj, opts...)
}

func (w *world) dieBeforeTheDeletion(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.dieWhen(func() bool { return len(w.handovers()) > 0 }, obj, opts...)
}

func TestHandover(t *testing.T) {
	recreate := ensure.Recreate()
	opts := []ensure.Option{recreate, ensure.Ignore("data.password")}
	retyped := secret(secretType("example.com/token"), data("password", "new"))
	rotates := func(w *world, obj client.Object) {
		w.t.Helper()
		must(w.t, client.IgnoreNotFound(w.admin.Delete(w.ctx, w.here(obj))))
		w.restart()
		w.sync(obj)
		equal(w.t, "the password after a deletion", "new", valuesOf(w.ensure(obj, ensure.Created, opts...).Object)["password"])
	}
	eachInItsWorld(t, map[string]func(*world){
		"a Secret is saved in a Secret, which Prune spares and which goes with the owner": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			_, logged := w.listen()
			w.dieBeforeTheCreate(retyped, opts...)
			holder := w.handovers()[0].(*corev1.Secret)
			w.sync(holder)
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, err)
			w.isStill(holder)
			equal(w.t, "a value shows", false, leaks(fmt.Sprint(logged, holder.ObjectMeta)))
			must(w.t, w.admin.Delete(w.ctx, w.owner))
			w.awaitGone(holder)
		},
		"its stored format stays understood": func(w *world) {
			w.ensure(deployment(replicas(nil), paused), ensure.Created)
			obj := deployment(replicas(nil), paused, otherSelector)
			w.dieBeforeTheCreate(obj, recreate)
			holder := w.handovers()[0].(*appsv1.ControllerRevision)
			must(w.t, w.admin.Delete(w.ctx, holder))
			holder.ResourceVersion, holder.Data.Raw = "", fmt.Appendf(nil, `{"handover.json":%q}`, fmt.Sprintf(
				`{"owner":%q,"marked":true,"object":{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"uid":"1"},"spec":{"replicas":7}}}`, w.owner.UID))
			must(w.t, w.admin.Create(w.ctx, holder))
			w.ensure(obj, ensure.Created, recreate)
			w.equalsFreshCreate(with(obj, scaled(7)))
		},
		"a controller that answers each annotation with a status does not hold it up": func(w *world) {
			obj := deployment(replicas(nil), paused)
			w.ensure(obj, ensure.Created)
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				isSave := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "controllerrevisions") && !r.URL.Query().Has("dryRun")
				if isSave {
					patch := fmt.Appendf(nil, `{"status":{"collisionCount":%d}}`, names.Add(1))
					must(w.t, w.admin.Status().Patch(w.ctx, w.here(obj), client.RawPatch(types.MergePatchType, patch)))
				}
				return next.RoundTrip(r)
			}
			w.ensure(with(obj, otherSelector), ensure.Recreated, recreate)
		},
		"one that is spoiled stops the create": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheCreate(retyped, opts...)
			w.edit(editor, w.handovers()[0], data("handover.json", "hunter2"))
			_, err := w.try(retyped, opts...)
			mentions(w.t, err, "Secret workloadkit-handover-", "delete it to go on without")
			equal(w.t, "the Secret", nil, w.live(retyped))
		},
		"a dry run uses it and leaves it": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheCreate(retyped, opts...)
			result, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(retyped), opts...)
			must(w.t, err)
			equal(w.t, "password", "hunter2-secret", valuesOf(result.Object)["password"])
			equal(w.t, "handovers", 1, len(w.handovers()))
		},
		"it goes if the change is taken back": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheDeletion(retyped, opts...)
			w.ensure(secret(), ensure.Unchanged, opts...)
			w.equalsFreshCreate(secret())
			rotates(w, retyped)
		},
		"it goes with a deletion by Absent": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheDeletion(retyped, opts...)
			w.absent(secret(), ensure.Deleted)
			rotates(w, retyped)
		},
		"it goes if Absent finds the object gone": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.edit(editor, secret(), finalizers("example.com/hold"))
			w.ensure(retyped, ensure.Deleted, opts...)
			w.edit(editor, secret(), finalizers())
			w.absent(secret(), ensure.Unchanged)
			rotates(w, retyped)
		},
		"it goes if Absent finds the object gone, in a later process": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheCreate(retyped, opts...)
			w.sync(w.handovers()[0])
			w.absent(secret(), ensure.Unchanged)
			rotates(w, retyped)
		},
		"it is not for a later owner of the same name": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheCreate(retyped, opts...)
			w.edit(editor, w.handovers()[0], finalizers("example.com/hold"))
			must(w.t, w.admin.Delete(w.ctx, w.owner))
			w.owner = w.newOwner("owner")
			rotates(w, retyped)
		},
		"it is, if the object would have outlived its owner": func(w *world) {
			lasting := append(slices.Clone(opts), ensure.NoOwnerReference())
			w.ensure(secret(), ensure.Created, lasting...)
			w.dieBeforeTheCreate(retyped, lasting...)
			must(w.t, w.admin.Delete(w.ctx, w.owner))
			w.owner = w.newOwner("owner")
			equal(w.t, "password", "hunter2-secret", valuesOf(w.ensure(retyped, ensure.Created, lasting...).Object)["password"])
		},
		"a generated value returns although Recreate has been dropped": func(w *world) {
			generate := ensure.Generate("password", counting())
			w.ensure(login(), ensure.Created, generate)
			w.dieBeforeTheCreate(login(secretType("example.com/token")), generate, recreate)
			equal(w.t, "password", "hunter2-1", valuesOf(w.ensure(login(), ensure.Created, generate).Object)["password"])
			equal(w.t, "handovers", nil, w.handovers())
		},
		"one that a policy does not let us delete is emptied, and holds nothing up": func(w *world) {
			w.ensure(secret(), ensure.Created, opts...)
			var isDenied atomic.Bool
			w.admit(secret(named("probe")), func(operation admissionv1.Operation, obj client.Object) error {
				if operation == admissionv1.Delete && obj.GetName() != "web" && isDenied.Load() {
					return errors.New("those stay")
				}
				return nil
			})
			isDenied.Store(true)
			defer isDenied.Store(false)
			equal(w.t, "password", "hunter2-secret", valuesOf(w.converge(retyped, opts...))["password"])
			rotates(w, retyped)
		},
		"one that is too large is refused, with its size": func(w *world) {
			large := data("large", strings.Repeat("x", 850_000))
			w.ensure(secret(large), ensure.Created, opts...)
			result, err := w.try(with(retyped, large), opts...)
			mentions(w.t, err, "must first be saved", "it has 113", "the limit is 1048576")
			equal(w.t, "state", readiness.Failed, result.Status.State)
			w.equalsFreshCreate(secret(large))
		},
		"a policy that forbids updates does not prevent it": func(w *world) {
			w.freeze(secret())
			w.ensure(secret(duringFreeze), ensure.Created, opts...)
			w.dieBeforeTheCreate(with(retyped, duringFreeze), opts...)
			w.ensure(with(retyped, duringFreeze), ensure.Created, opts...)
			w.equalsFreshCreate(with(retyped, duringFreeze, data("password", "hunter2-secret")))
			equal(w.t, "handovers", nil, w.handovers())
		},
		"a role that lacks a right replaces nothing": func(w *world) {
			for _, verb := range []string{"get", "create", "delete"} {
				obj := deployment(freshName(), replicas(nil), paused)
				w.withRights(revisionsWithout(verb), obj)
				old := w.ensure(obj, ensure.Created, recreate).Object
				w.autoscale(obj, 7)
				cluster.Eventually(w.t, func() error {
					if _, err := w.try(with(obj, otherSelector), recreate); !strings.Contains(fmt.Sprint(err), "cannot "+verb+` resource "controllerrevisions"`) {
						return errors.Join(errors.New("the right is not named"), err)
					}
					return nil
				})
				equal(w.t, "UID", old.GetUID(), w.live(obj).GetUID())
				equal(w.t, "handovers", nil, w.handovers())
			}
		},
		"without it, the count is that of the pods": func(w *world) {
			obj := statefulSet(claimTemplate, scaled(3), deletesWhenScaled)
			w.untilReady(obj)
			check := w.keepsPodsAndClaims()
			obj = with(obj, replicas(nil), parallel)
			w.dieBeforeTheCreate(obj, recreate)
			w.withRights(revisionsWithout("get"), obj)
			_, err := w.try(obj, recreate)
			mentions(w.t, err, `cannot get resource "controllerrevisions"`)
			_, err = w.try(obj)
			mentions(w.t, err, `cannot list resource "pods"`)
			w.withRights(revisionsWithout("get"), obj, barePod())
			w.untilReady(obj)
			equal(w.t, "replicas", 3, *w.live(obj).(*appsv1.StatefulSet).Spec.Replicas)
			check()
		},
		"claims that hang on an inherited count need it": func(w *world) {
			obj := statefulSet(claimTemplate, scaled(2), deletesWhenScaled)
			w.untilReady(obj)
			check := w.keepsPodsAndClaims()
			obj = with(obj, replicas(nil), parallel)
			w.withRights(revisionsWithout("delete"), obj)
			_ = w.refuses(obj, []ensure.Option{recreate}, "must first be saved", "controllerrevisions")

			w.connect(w.Config)
			w.dieBeforeTheCreate(obj, recreate)
			w.untilReady(obj, recreate)
			equal(w.t, "replicas", 2, *w.live(obj).(*appsv1.StatefulSet).Spec.Replicas)
			check()
		},
	})
}

// In each case the process dies between the deletion of a StatefulSet and the create of its copy.
func TestHandoverOfGrowClaims(t *testing.T) {
	// Its claims would go if it came back with one replica.
	obj := database(replicas(nil), deletesWhenScaled)
	larger := with(obj, claimSize("2Gi"))
	interrupted := func(w *world) (check func()) {
		w.ensure(obj, ensure.Created, grow)
		w.edit(editor, obj, all(scaled(3), container("sidecar")))
		w.awaitObserved(obj)
		w.start(obj, grow)
		keeps := w.keepsPodsAndClaims()
		w.dieBeforeTheCreate(larger, grow)
		return func() {
			w.t.Helper()
			w.awaitReady(obj)
			equal(w.t, "replicas", 3, *w.live(obj).(*appsv1.StatefulSet).Spec.Replicas)
			keeps()
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"the next one lacks the option": func(w *world) {
			check := interrupted(w)
			w.converge(larger)
			check()
			equal(w.t, "handovers", nil, w.handovers())
		},
		"the next one is refused the handover for a moment": func(w *world) {
			check := interrupted(w)
			w.withRights(revisionsWithout("get"), larger, volumeClaim())
			_, err := w.try(larger, grow)
			mentions(w.t, err, "saved copy", "forbidden")
			w.connect(w.Config)
			w.growTo(larger)
			check()
		},
		"the copy is refused for a moment": func(w *world) {
			var isDenied atomic.Bool
			w.admit(obj, func(operation admissionv1.Operation, _ client.Object) error {
				if operation == admissionv1.Create && isDenied.CompareAndSwap(true, false) {
					return errors.New("try later")
				}
				return nil
			})
			check := interrupted(w)
			isDenied.Store(true)
			_, err := w.try(larger, grow)
			mentions(w.t, err, "try later", "add ensure.Recreate")
			w.growTo(larger)
			check()
		},
		"the size is taken back": func(w *world) {
			check := interrupted(w)
			w.expandVolumes()
			_, err := w.try(obj, grow)
			mentions(w.t, err, "asks for 1Gi after 2Gi", "ask for the larger size again")
			w.untilReady(larger, grow)
			check()
		},
		"the name is used again when the pods have gone": func(w *world) {
			interrupted(w)
			must(w.t, w.admin.DeleteAllOf(w.ctx, &corev1.Pod{}, client.InNamespace(w.Namespace)))
			w.awaitPods(0)
			created := w.ensure(database(image("web:9")), ensure.Created, grow).Object
			equal(w.t, "generation", 1, created.GetGeneration())
			equal(w.t, "image", "web:9", podSpecOf(created).Containers[0].Image)
			equal(w.t, "handovers", nil, w.handovers())
		},
	})
}

func TestHandoverThatTheCacheHidesGoesWithAnAbsentSecret(t *testing.T) {
	t.Parallel()
	hasSetLabel, err := labels.Parse(ensure.SetLabel)
	must(t, err)
	failing := func(method string) func(*world) {
		return func(w *world) {
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method == method && strings.Contains(r.URL.Path, "handover") {
					return nil, errors.New("out of order")
				}
				return next.RoundTrip(r)
			}
			_, err := w.set().Absent(w.ctx, w.here(secret()))
			mentions(w.t, err, "out of order")
			w.intercept = nil
		}
	}
	for name, first := range map[string]func(*world){
		"at once":                 func(*world) {},
		"after a failed read":     failing(http.MethodGet),
		"after a failed deletion": failing(http.MethodDelete),
		"after a refusal": func(w *world) {
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if strings.Contains(r.URL.Path, "handover") {
					return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
				}
				return next.RoundTrip(r)
			}
			_, err := w.set().Absent(w.ctx, w.here(secret()))
			must(w.t, err)
			w.intercept = nil
		},
		"after another set has looked": func(w *world) {
			_, err := w.set(ensure.Named("other")).Absent(w.ctx, w.here(secret()))
			must(w.t, err)
		},
		"after a pause": func(w *world) {
			_, err := w.set(ensure.Paused(true)).Absent(w.ctx, w.here(secret()))
			must(w.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorldWith(t, cache.Options{DefaultLabelSelector: hasSetLabel})
			opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("data.password")}
			w.ensure(secret(), ensure.Created, opts...)
			w.dieBeforeTheCreate(secret(secretType("example.com/token")), opts...)
			w.restart()

			first(w)
			_, err := w.set().Absent(w.ctx, w.here(secret()))
			must(t, err)
			equal(t, "saved copies", 0, len(w.handovers()))

			for range 2 { // the first confirms it
				w.requests.Take()
				_, err = w.set().Absent(w.ctx, w.here(secret()))
				must(t, err)
			}
			equal(t, "requests of a later call", nil, w.requests.Take())
		})
	}
}
