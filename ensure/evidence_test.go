package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// flakyDiscovery is a client whose RESTMapper fails a number of look-ups for ensure, and none for the client itself.
type flakyDiscovery struct {
	client.Client
	failures *atomic.Int32
	err      error
}

func (c flakyDiscovery) RESTMapper() meta.RESTMapper { return flakyMapper{c.Client.RESTMapper(), c} }

type flakyMapper struct {
	meta.RESTMapper
	flakyDiscovery flakyDiscovery
}

func (m flakyMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if m.flakyDiscovery.failures.Add(-1) >= 0 {
		return nil, m.flakyDiscovery.err
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

func failsOnce(c client.Client, err error) client.Client {
	failures := &atomic.Int32{}
	failures.Store(1)
	return flakyDiscovery{c, failures, err}
}

func TestFailingDiscoveryDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, tc := range map[string]struct {
		err   error
		fails bool
	}{
		"503":      {apierrors.NewServiceUnavailable("discovery"), true},
		"no match": {&meta.NoKindMatchError{}, false},
	} {
		for _, how := range []string{"Object", "Keep"} {
			t.Run(name+" in "+how, func(t *testing.T) {
				role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: fmt.Sprint(w.Namespace, names.Add(1))}}
				options := []ensure.SetOption{ensure.Named(role.Name), ensure.Prune(&rbacv1.ClusterRoleList{}), ensure.AllowEmpty()}
				_, err := ensure.New(w.admin, manager).For(nil, options...).Object(w.ctx, role)
				must(t, err)

				set := ensure.New(failsOnce(w.admin, tc.err), manager).For(nil, options...)
				if how == "Keep" {
					set.Keep(role)
				} else {
					_, _ = set.Object(w.ctx, role)
				}
				_, _, err = set.Finish(w.ctx, nil)
				equal(t, "Finish fails", tc.fails, err != nil)
				must(t, w.admin.Get(w.ctx, client.ObjectKey{Name: role.Name}, &rbacv1.ClusterRole{}))
			})
		}
	}
}

func TestNothingIsDeletedForAnOwnerThatIsOutOfDate(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name    string
		owner   client.Object
		change  change
		current bool
	}{
		{name: "a new generation", owner: deployment(), change: image("web:2")},
		{name: "a new label", owner: statefulSet(), change: label("a", "b")},
		{name: "new content of a kind without generations", owner: configMap(), change: data("a", "2")},
		{name: "only a new finalizer", owner: configMap(), change: finalizers("example.com/f"), current: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			stale := w.createAs(editor, tc.owner, nil)
			w.edit(editor, stale, tc.change)
			child, err := w.ensurer.For(w.live(stale)).Object(w.ctx, w.here(secret()))
			must(t, err)
			w.sync(secret())
			w.restart()

			_, requeue, err := w.ensurer.For(stale, ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(t, err)
			if tc.current {
				w.awaitGone(secret())
				return
			}
			absent, absentErr := w.ensurer.For(stale).Absent(w.ctx, w.here(secret()))
			recreated, recreateErr := w.ensurer.For(stale).Object(w.ctx, w.here(secret(secretType("example.com/old"))), ensure.Recreate())
			must(t, errors.Join(absentErr, recreateErr))
			equal(t, "actions", []ensure.Action{ensure.Skipped, ensure.Skipped}, []ensure.Action{absent.Action, recreated.Action})
			mentions(t, absent.Status.Err(), "its owner has changed")
			equal(t, "requeue", true, requeue.RequeueAfter > 0)
			w.isStill(child.Object)

			cluster.Eventually(t, func() error {
				result, err := w.ensurer.For(w.live(stale)).Absent(w.ctx, w.here(secret()))
				must(t, err)
				return result.Status.Err()
			})
		})
	}
}

func TestOwnerInAnotherClusterClosesTheGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	notInstalled := rawWidget(nil)
	notInstalled.SetAPIVersion("hub.example.com/v1")
	for _, owner := range []client.Object{w.here(configMap(named("on-the-hub"))), w.here(notInstalled)} {
		owner.SetUID("elsewhere")
		owner.SetResourceVersion("7")
		set := w.ensurer.For(owner)
		old, err := set.Object(w.ctx, w.here(secret(named(owner.GetName()))), ensure.NoOwnerReference())
		must(t, err)
		result, _ := set.Object(w.ctx, w.here(secret(named(owner.GetName()), secretType("example.com/a"))), ensure.NoOwnerReference(), ensure.Recreate())
		mentions(t, result.Status.Err(), "its owner", "deleted")
		w.isStill(old.Object)
	}
}

func TestWhatOldPodsNeedIsPrunedAfterThem(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name     string
		workload client.Object
		stuck    change
	}{
		{"a stuck Deployment", deployment(scaled(1)), image("web:typo")},
		{"a paused Deployment", deployment(scaled(1)), paused},
		{"a partitioned StatefulSet", statefulSet(scaled(2)), on(func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](1)}
		})},
		{"a DaemonSet that waits for deletions", daemonSet(pod(func(p *corev1.PodSpec) { p.NodeSelector = nil })), strategy("OnDelete")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			reconcile := func(config string, changes ...change) (requeues bool) {
				set := w.set(ensure.Prune(&corev1.ConfigMapList{}))
				_, configErr := set.Object(w.ctx, w.here(configMap(named(config))))
				_, err := set.Object(w.ctx, w.here(with(tc.workload, append(changes, mounting(config))...)), ensure.ReadyWhen(readiness.Exists))
				_, result, err := set.Finish(w.ctx, errors.Join(configErr, err))
				must(t, err)
				return result.RequeueAfter > 0
			}
			reconcile("one")
			w.awaitReady(tc.workload)
			old := w.live(configMap(named("one")))
			w.sync(old)

			equal(t, "requeue", true, reconcile("two", tc.stuck))
			cluster.Eventually(t, func() error {
				live := asUnstructured(t, w.live(tc.workload))
				if observed, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration"); observed < live.GetGeneration() {
					return errors.New("not observed yet")
				}
				return nil
			})
			w.sync(tc.workload)
			w.restart()
			equal(t, "requeue", true, reconcile("two", tc.stuck))
			w.isStill(old)

			cluster.Eventually(t, func() error {
				if reconcile("two"); w.live(old) != nil {
					return errors.New("the old ConfigMap is still there")
				}
				return nil
			})
		})
	}

	t.Run("a suspended Job keeps what its pods will use", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		old := w.ensure(secret(named("s")), ensure.Created).Object
		set := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty())
		_, err := set.Object(w.ctx, w.here(job(volume(fromSecret), on(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) }))))
		_, _, err = set.Finish(w.ctx, err)
		must(t, err)
		w.isStill(old)
	})
	t.Run("a client that caches everything, and has no API reader, starts no informer for pods", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.ensure(secret(), ensure.Created)
		w.withRightsOn(secret(), w.owner)
		c, err := client.New(w.credentials, client.Options{Cache: &client.CacheOptions{Reader: w.Cache(t, w.credentials, cache.Options{}), Unstructured: true}})
		must(t, err)
		w.ensurer = ensure.New(c, manager)
		var cancel context.CancelFunc
		w.ctx, cancel = context.WithTimeout(w.ctx, time.Minute)
		defer cancel()
		_, _, err = w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
		mentions(t, err, "ensure.WithAPIReader")
		w.stays(secret())
	})
	t.Run("a pod outside the set keeps what it uses, and nothing else", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		account := &corev1.ServiceAccount{ObjectMeta: web}
		for _, obj := range []client.Object{secret(named("s")), secret(named("unused")), account} {
			w.ensure(obj, ensure.Created)
		}
		cluster.Eventually(t, func() error { return w.admin.Create(w.ctx, w.here(barePod(volume(fromSecret), serviceAccount("web")))) })
		_, _, err := w.set(ensure.Prune(&corev1.SecretList{}, &corev1.ServiceAccountList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
		must(t, err)
		w.exist(map[string]bool{"s": true, "unused": false}, anySecret)
		equal(t, "the ServiceAccount exists", true, w.live(account) != nil)
	})
}

func TestCacheThatAltersSecrets(t *testing.T) {
	t.Parallel()
	for name, alter := range map[string]func(*corev1.Secret){
		"empties data":                   func(s *corev1.Secret) { s.Data = nil },
		"empties data and managedFields": func(s *corev1.Secret) { s.Data, s.ManagedFields = nil, nil },
		"blanks values": func(s *corev1.Secret) {
			for key := range s.Data {
				s.Data[key] = nil
			}
		},
	} {
		for option, opts := range map[string][]ensure.Option{"Ignore": {ensure.Ignore("data.password")}, "CreateOnly": {ensure.CreateOnly()}} {
			t.Run(name+", "+option, func(t *testing.T) {
				t.Parallel()
				w := newWorldWith(t, cache.Options{DefaultTransform: toolscache.TransformFunc(func(obj any) (any, error) {
					if s, isSecret := obj.(*corev1.Secret); isSecret {
						alter(s)
					}
					return obj, nil
				})})
				w.ensure(secret(), ensure.Created, opts...)
				for _, desired := range []client.Object{secret(data("password", "new")), secret(data("password", "new"), label("a", "b"))} {
					w.restart()
					for range 2 {
						result, err := w.try(desired, opts...)
						must(t, err)
						w.sync(desired)
						equal(t, "stored data", secret().Data, w.live(desired).(*corev1.Secret).Data)
						equal(t, "data in the result", secret().Data, result.Object.(*corev1.Secret).Data)
					}
				}
			})
		}
	}
}

func TestCacheThatShowsOnlyOurEntry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, tc := range map[string]struct{ from, to client.Object }{
		"a label is dropped":   {configMap(label("a", "b")), configMap()},
		"a probe is dropped":   {cronJob(probe(byHTTP)), cronJob()},
		"a port is renumbered": {service(), service(servicePort(81))},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.createAs("old-operator", with(tc.from, rename), w.owner)
			shown := w.ensure(with(tc.from, rename), ensure.Updated).Object
			shown.SetManagedFields(slices.DeleteFunc(shown.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != manager }))
			e := ensure.New(&frozen{Client: w.client, shows: shown}, manager, ensure.WithAPIReader(w.reader))
			_, err := e.For(w.owner).Object(w.ctx, w.here(with(tc.to, rename)))
			must(t, err)
			w.equalsFreshCreate(with(tc.to, rename))
		})
	}
}

func TestWhatWasReadIsNotWrittenTo(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, cache.Options{DefaultUnsafeDisableDeepCopy: ptr.To(true)})
	obj, list := rawWidget(map[string]any{"color": "red"}), &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(obj.GroupVersionKind().GroupVersion().WithKind("WidgetList"))
	w.ensure(obj, ensure.Created)

	// A write of the same value shows only to the race detector, or as a concurrent map write.
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 200 {
				_, objectErr := w.set().Object(w.ctx, w.here(obj))
				_, _, err := w.set(ensure.Prune(list), ensure.AllowEmpty(), ensure.DryRun()).Finish(w.ctx, objectErr)
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	w.equalsFreshCreate(obj)
}

func TestEveryDeletionIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ways := map[string]func(*world, client.Object){
		"Absent": func(w *world, obj client.Object) { _, _ = w.set().Absent(w.ctx, w.here(obj)) },
		"Prune": func(w *world, _ client.Object) {
			_, _, _ = w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
		},
		"Recreate": func(w *world, obj client.Object) {
			_, _ = w.set().Object(w.ctx, w.here(with(obj, secretType("example.com/token"))), ensure.Recreate())
		},
	}
	for way, remove := range ways {
		for _, failing := range []string{http.MethodDelete, http.MethodGet, http.MethodPatch} {
			if failing == http.MethodPatch && way != "Recreate" {
				continue
			}
			t.Run(way+" loses the reply to "+failing, func(t *testing.T) {
				w, obj := w.sub(t), secret(freshName())
				w.ensure(obj, ensure.Created)
				takeEvents, logged := w.listen()
				w.changes = nil
				deleted := false
				w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
					if deleted && r.Method == failing {
						return nil, context.DeadlineExceeded
					}
					response, err := next.RoundTrip(r)
					deleted = deleted || w.live(obj) == nil
					if err == nil && deleted && r.Method == failing {
						return nil, errors.Join(context.DeadlineExceeded, response.Body.Close())
					}
					return response, err
				}
				remove(w, obj)
				w.awaitGone(obj)
				w.sync(obj)
				if len(w.changes) != 1 || w.changes[0].Action != ensure.Deleted || len(takeEvents()) != 1 || !strings.Contains(logged.String(), "Deleted Secret") {
					t.Errorf("the hook got %v, and the log has:\n%s", w.changes, logged)
				}
			})
		}
	}
}

func TestAbsentInAVersionThatIsNoLongerServed(t *testing.T) {
	t.Parallel()
	for _, mapper := range []string{"remembers the version", "is new"} {
		t.Run("the RESTMapper "+mapper, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			crd, obj := w.privateCRD()
			connect := func() *ensure.Set {
				c, err := client.New(w.Config, client.Options{})
				must(t, err)
				return ensure.New(c, manager).For(w.owner)
			}
			var set *ensure.Set
			cluster.Eventually(t, func() error { // until discovery has the new kind
				set = connect()
				_, err := set.Object(w.ctx, w.here(obj))
				return err
			})

			equal(t, "it exists", true, w.live(obj) != nil)

			crd.Spec.Versions = append(crd.Spec.Versions, crd.Spec.Versions[0])
			crd.Spec.Versions[0].Served, crd.Spec.Versions[0].Storage, crd.Spec.Versions[1].Name = false, false, "v2"
			w.InstallCRDs(t, crd)
			cluster.Eventually(t, func() error {
				if w.live(obj) != nil {
					return errors.New("the old version is still served")
				}
				return nil
			})
			if mapper == "is new" {
				set = connect()
			}
			// Discovery can list the old version for a moment longer, which is an error, and never Ready.
			cluster.Eventually(t, func() error {
				result, err := set.Absent(w.ctx, w.here(obj))
				if err == nil {
					equal(t, "action", ensure.Deleted, result.Action)
				}
				return err
			})
			result, err := set.Absent(w.ctx, w.here(obj))
			must(t, errors.Join(err, result.Status.Err()))
			obj.SetAPIVersion(crd.Spec.Group + "/v2")
			w.awaitGone(obj)
		})
	}
}

// privateCRD installs Widgets in a group that no other test uses, and returns one of them.
func (w *world) privateCRD() (*apiextensionsv1.CustomResourceDefinition, *unstructured.Unstructured) {
	w.t.Helper()
	crd, obj := widgetCRD(w.t), rawWidget(map[string]any{})
	crd.Spec.Group = w.Namespace + ".example.com"
	crd.Name = "widgets." + crd.Spec.Group
	w.InstallCRDs(w.t, crd)
	obj.SetAPIVersion(crd.Spec.Group + "/v1")
	return crd, obj
}

func TestSecretValuesStayOutOfOddPlaces(t *testing.T) {
	t.Parallel()
	t.Run("the owner is a Secret", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		owner := w.createAs(editor, secret(), nil)
		_, logged := w.listen()
		w.createAs(editor, configMap(), nil)
		_, err := w.ensurer.For(owner).Object(w.ctx, w.here(configMap()), ensure.Adopt())
		must(t, err)
		_, err = w.ensurer.For(owner).Absent(w.ctx, w.here(configMap()))
		must(t, err)
		// At this verbosity, client-go logs a reply as text or as a hex dump.
		if leaks(logged.String()) || strings.Contains(logged.String(), "/secrets/") {
			t.Errorf("the log has:\n%s", logged)
		}
	})
	t.Run("a webhook echoes one that is being deleted", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.ensure(secret(), ensure.Created)
		w.webhookOn(admissionreviewv1.Delete, secret(), func(obj client.Object) error {
			return fmt.Errorf("still in use: %s", obj.(*corev1.Secret).Data["password"])
		})
		metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: web}
		_, absentErr := w.set().Absent(w.ctx, w.here(metadata))
		_, _, pruneErr := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
		for _, err := range []error{absentErr, pruneErr} {
			mentions(t, err, "denied the request")
			equal(t, "a value shows", false, leaks(err.Error()))
		}
	})
}
