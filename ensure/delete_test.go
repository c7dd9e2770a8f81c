package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func (w *world) absent(obj client.Object, want ensure.Action, opts ...ensure.Option) readiness.Status {
	w.t.Helper()
	result, err := w.set().Absent(w.ctx, w.here(obj), opts...)
	must(w.t, err)
	if result.Action != want || result.Object == nil {
		w.t.Fatalf("action = %s with object %v, want %s", result.Action, result.Object, want)
	}
	return result.Status
}

func TestAbsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	t.Run("what is gone costs one request per process", func(t *testing.T) {
		w := w.sub(t)
		equal(t, "ready", true, w.absent(configMap(), ensure.Unchanged).Ready())
		w.absent(configMap(), ensure.Unchanged)
		w.absent(configMap(), ensure.Unchanged, ensure.Foreground())
		equal(t, "requests", 1, len(w.requests.Take()))
	})
	t.Run("the kind is not installed", func(t *testing.T) {
		obj := rawWidget(nil)
		obj.SetAPIVersion("missing.example.com/v1")
		equal(t, "ready", true, w.sub(t).absent(obj, ensure.Unchanged).Ready())
	})
	t.Run("a claim can be deleted explicitly", func(t *testing.T) {
		w := w.sub(t)
		w.ensure(volumeClaim(), ensure.Created)
		w.absent(volumeClaim(), ensure.Deleted)
		w.awaitGone(volumeClaim())
	})
	t.Run("a Job takes its pods along", func(t *testing.T) {
		w := w.sub(t)
		w.ensure(job(), ensure.Created)
		w.awaitReady(job())
		equal(t, "ready", true, w.absent(job(), ensure.Deleted).Ready())
		cluster.Eventually(t, func() error {
			if pods := w.podUIDs(); len(pods) > 0 {
				return fmt.Errorf("pods %v remain", pods)
			}
			return nil
		})
	})
	t.Run("with Foreground it is ready only when the pods are gone", func(t *testing.T) {
		w, obj := w.sub(t), deployment(scaled(2), image("web:slow"))
		w.ensure(obj, ensure.Created)
		w.awaitReady(obj)
		equal(t, "ready", false, w.absent(obj, ensure.Deleted, ensure.Foreground()).Ready())
		cluster.Eventually(t, func() error {
			result, err := w.set().Absent(w.ctx, w.here(obj), ensure.Foreground())
			must(t, err)
			return result.Status.Err()
		})
		equal(t, "pods", nil, w.podUIDs())
	})
	t.Run("an object with another UID is spared", func(t *testing.T) {
		w, obj := w.sub(t), configMap(freshName())
		w.ensure(obj, ensure.Created)
		w.absent(with(obj, func(o client.Object) { o.SetUID("earlier") }), ensure.Skipped)
		w.settled(obj)
	})
	t.Run("an object that is replaced at the last moment is spared", func(t *testing.T) {
		w, obj := w.sub(t), configMap(freshName())
		w.ensure(obj, ensure.Created)
		w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodDelete {
				must(t, w.admin.Delete(w.ctx, w.here(obj)))
				w.createAs(editor, obj, nil)
			}
			return next.RoundTrip(r)
		}
		_, err := w.set().Absent(w.ctx, w.here(obj))
		if notOwned := (*ensure.NotOwnedError)(nil); !errors.As(err, &notOwned) || w.live(obj) == nil {
			t.Errorf("error = %v; the object is %v", err, w.live(obj))
		}
	})
}

func (w *world) exist(want map[string]bool, of func(...change) client.Object) {
	w.t.Helper()
	got := map[string]bool{}
	for name := range want {
		got[name] = w.live(of(named(name))) != nil
	}
	equal(w.t, "objects that exist", want, got)
}

func anySecret(changes ...change) client.Object { return secret(changes...) }

func TestPruneDeletesOnlyWhatTheSetNoLongerWants(t *testing.T) {
	t.Parallel()
	rawList, metadataList := &unstructured.UnstructuredList{}, &metav1.PartialObjectMetadataList{}
	rawList.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	metadataList.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	for name, list := range map[string]client.ObjectList{
		"typed": &corev1.SecretList{}, "indexed": &corev1.SecretList{}, "unstructured": rawList, "metadata only": metadataList,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if name == "indexed" {
				must(t, w.ensurer.Index(w.ctx, w.cache, list, list))
			}
			create := func(set *ensure.Set, name string, opts ...ensure.Option) client.Object {
				result, err := set.Object(w.ctx, w.here(secret(named(name))), opts...)
				must(t, err)
				return result.Object
			}
			create(w.set(), "wanted")
			create(w.set(), "kept")
			create(w.set(), "unwanted-by-label", ensure.NoOwnerReference())
			create(w.set(ensure.Named("other")), "of-another-set")
			create(w.ensurer.For(w.newOwner("other")), "of-another-owner")
			ours := create(w.set(), "unwanted").GetLabels()[ensure.SetLabel]
			w.createAs(editor, secret(named("inherits-the-label"), label(ensure.SetLabel, ours)), nil)
			cluster.Eventually(t, func() error {
				seen := list.DeepCopyObject().(client.ObjectList)
				must(t, w.cache.List(w.ctx, seen))
				if text := fmt.Sprint(seen); !strings.Contains(text, "inherits-the-label") {
					return errors.New("the cache is behind")
				}
				return nil
			})

			reconcile := func(opts ...ensure.SetOption) {
				set := w.set(append(opts, ensure.Prune(list), ensure.AllowEmpty())...)
				create(set, "wanted")
				set.Keep(w.here(secret(named("kept"))))
				status, _, err := set.Finish(w.ctx, nil)
				must(t, errors.Join(err, status.Err()))
			}
			w.changes = nil
			reconcile(ensure.DryRun())
			equal(t, "deletions in a dry run", 2, len(w.changes))
			w.exist(map[string]bool{"unwanted": true}, anySecret)
			reconcile()
			w.exist(map[string]bool{
				"wanted": true, "kept": true, "of-another-set": true, "of-another-owner": true, "inherits-the-label": true,
				"unwanted": false, "unwanted-by-label": false,
			}, anySecret)
			cluster.Eventually(t, func() error {
				w.requests.Take()
				reconcile()
				if sent := w.requests.Take(); len(sent) > 0 {
					return fmt.Errorf("sent %v", sent)
				}
				return nil
			})
		})
	}
}

func TestPruneSparesEndpoints(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(service(), ensure.Created)
	endpoints := rawWidget(nil)
	endpoints.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Endpoints"))
	cluster.Eventually(t, func() error {
		if w.live(endpoints) == nil {
			return errors.New("no Endpoints yet")
		}
		return nil
	})
	w.sync(endpoints)
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("EndpointsList"))
	w.requests.Take()
	_, _, err := w.set(ensure.Prune(list), ensure.AllowEmpty()).Finish(w.ctx, nil)
	must(t, err)
	equal(t, "requests", nil, w.requests.Take())
}

func TestPruneGoesOnPastData(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	takesClaims := statefulSet(claimTemplate, on(func(s *appsv1.StatefulSet) {
		s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete"}
	}))
	for _, obj := range []client.Object{volumeClaim(), takesClaims, cronJob()} {
		w.ensure(obj, ensure.Created)
	}
	_, _, err := w.set(ensure.Prune(&corev1.PersistentVolumeClaimList{}, &appsv1.StatefulSetList{}, &batchv1.CronJobList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
	must(t, err)
	w.settled(volumeClaim())
	w.settled(takesClaims)
	if w.live(cronJob()) != nil {
		t.Error("the data stopped the rest from being pruned")
	}
}

func TestPruneBeyondTheOwnersNamespace(t *testing.T) {
	t.Parallel()
	w, elsewhere := newWorld(t), cluster.New(t).Namespace
	e := ensure.New(w.admin, manager)
	far := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: elsewhere, Name: "far"}}
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}
	exists := func(obj client.Object) bool {
		return w.admin.Get(w.ctx, client.ObjectKeyFromObject(obj), blank(obj)) == nil
	}
	for _, obj := range []client.Object{far, role} {
		_, err := e.For(w.owner).Object(w.ctx, obj, ensure.NoOwnerReference())
		must(t, err)
	}
	prune := ensure.Prune(&corev1.SecretList{}, &rbacv1.ClusterRoleList{})

	_, _, err := e.For(w.owner, ensure.AllowEmpty(), prune).Finish(w.ctx, nil)
	must(t, err)
	equal(t, "Secret and ClusterRole exist", []bool{true, false}, []bool{exists(far), exists(role)})
	_, _, err = e.For(w.owner, ensure.AllowEmpty(), prune, ensure.PruneIn(elsewhere)).Finish(w.ctx, nil)
	must(t, err)
	equal(t, "Secret exists", false, exists(far))
}

func TestDryRunInANamespaceThatItWouldCreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	crd := widgetCRD(t)
	crd.Name, crd.Spec.Group = "widgets.new.example.com", "new.example.com"
	custom := rawWidget(map[string]any{})
	custom.SetAPIVersion("new.example.com/v1")
	inNew := func(o client.Object) { o.SetNamespace(w.Namespace + "-new") }

	set := ensure.New(w.reader, manager).For(nil, ensure.DryRun())
	for _, obj := range []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace + "-new"}}, crd, deployment(inNew), with(custom, inNew)} {
		result, err := set.Object(w.ctx, obj)
		must(t, err)
		equal(t, "action", ensure.Created, result.Action)
	}
	for _, sent := range w.requests.Take() {
		if !strings.HasPrefix(sent, "GET") && !strings.HasSuffix(sent, "(dry run)") {
			t.Errorf("sent %s", sent)
		}
	}
}
