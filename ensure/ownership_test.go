package ensure_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func mentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one that mentions %q", err, part)
		}
	}
}

func TestTakenName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.newOwner("other")
	by := func(set func() *ensure.Set, opts ...ensure.Option) func(client.Object) {
		return func(obj client.Object) {
			_, err := set().Object(w.ctx, w.here(obj), opts...)
			must(w.t, err)
		}
	}
	operator := func(name string) *ensure.Ensurer { return ensure.New(w.admin, name) }
	for _, tc := range []struct {
		name      string
		create    func(client.Object)
		adoptable bool
		says      string
	}{
		{"another controller", func(o client.Object) { w.createAs("x", o, other) }, false, "controlled by ConfigMap other"},
		{"another owner's set", by(func() *ensure.Set { return operator(manager).For(other) }), false, "controlled by ConfigMap other"},
		{"another set without a reference", by(func() *ensure.Set { return operator(manager).For(other) }, ensure.NoOwnerReference()), false, "another set"},
		{"nobody", func(o client.Object) { w.createAs("x", o, nil) }, true, "ensure.Adopt"},
		{"our owner under another set name", by(func() *ensure.Set { return operator(manager).For(w.owner, ensure.Named("old")) }), true, "ensure.Adopt"},
		{"our owner under another field manager", by(func() *ensure.Set { return operator("old").For(w.owner) }), true, "ensure.Adopt"},
	} {
		for _, seen := range []bool{true, false} {
			t.Run(tc.name+map[bool]string{false: ", not yet in the cache"}[seen], func(t *testing.T) {
				w, obj := w.sub(t), configMap(freshName())
				tc.create(obj)
				w.sync(obj)
				before, desired := w.live(obj), with(obj, data("a", "ours"))
				restart := func() {
					if w.restart(); !seen {
						w.ensurer = ensure.New(&frozen{Client: w.client}, manager, ensure.WithAPIReader(w.reader))
					}
				}

				restart()
				_, err := w.try(desired)
				var notOwned *ensure.NotOwnedError
				if !errors.As(err, &notOwned) || notOwned.Adoptable != tc.adoptable {
					t.Fatalf("error = %v", err)
				}
				mentions(t, err, "ConfigMap "+w.Namespace+"/"+obj.GetName(), tc.says)
				if _, err = w.set().Absent(w.ctx, w.here(obj)); !errors.As(err, &notOwned) {
					t.Errorf("error of Absent = %v", err)
				}
				equal(t, "the object", before, w.live(obj))

				restart()
				result, err := w.try(desired, ensure.Adopt())
				if !tc.adoptable {
					mentions(t, err, tc.says)
					equal(t, "the object", before, w.live(obj))
					return
				}
				must(t, err)
				equal(t, "action", ensure.Updated, result.Action)
				w.equalsFreshCreate(desired)
				w.restart()
				w.settled(desired)
			})
		}
	}
}

func TestOwnerReferences(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	reference := func(controller, blocks *bool) []metav1.OwnerReference {
		return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: w.owner.UID, Controller: controller, BlockOwnerDeletion: blocks}}
	}
	w.ensure(secret(), ensure.Created, ensure.NoOwnerReference())
	for _, tc := range []struct {
		name   string
		option ensure.Option
		want   []metav1.OwnerReference
	}{
		{"controller", nil, reference(ptr.To(true), ptr.To(true))},
		{"non-blocking", ensure.NonBlockingOwnerReference(), reference(ptr.To(true), nil)},
		{"plain", ensure.PlainOwnerReference(), reference(nil, nil)},
		{"none", ensure.NoOwnerReference(), nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := w.sub(t)
			equal(t, "references", tc.want, w.ensure(secret(), ensure.Updated, tc.option).Object.GetOwnerReferences())
			w.settled(secret(), tc.option)
		})
	}
}

func TestNoOwnerReferenceRemovesOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, opts := range map[string][]ensure.Option{"": nil, ", with CreateOnly": {ensure.CreateOnly()}} {
		for by, create := range map[string]func(client.Object){
			"that we set":                func(obj client.Object) { w.ensure(obj, ensure.Created, opts...) },
			"that an older operator set": func(obj client.Object) { w.createAs("old-operator", obj, w.owner) },
		} {
			t.Run(by+name, func(t *testing.T) {
				w, obj, opts := w.sub(t), secret(freshName()), append(opts, ensure.NoOwnerReference())
				create(obj)
				equal(t, "references", nil, w.ensure(obj, ensure.Updated, opts...).Object.GetOwnerReferences())
				w.settled(obj, opts...)
			})
		}
	}
}

func TestCopyOfALiveObjectDoesNotVouchForItsController(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(), ensure.Created)
	other := metav1.NewControllerRef(w.newOwner("other"), corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	w.edit(editor, secret(), func(o client.Object) { o.SetOwnerReferences([]metav1.OwnerReference{*other}) })
	_, err := w.set().Absent(w.ctx, w.live(secret()))
	mentions(t, err, "controlled by ConfigMap other")
}

func TestReferenceOutOfReach(t *testing.T) {
	t.Parallel()
	w, elsewhere := newWorld(t), cluster.New(t).Namespace
	for name, obj := range map[string]client.Object{
		"another namespace": &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: elsewhere, Name: "web"}},
		"no namespace":      &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}},
		"a stray namespace": &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Namespace + "-2"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := ensure.New(w.admin, manager)
			_, err := e.For(w.owner).Object(w.ctx, obj)
			mentions(t, err, obj.GetName(), "ensure.NoOwnerReference")
			for _, want := range []ensure.Action{ensure.Created, ensure.Unchanged} {
				result, err := e.For(w.owner).Object(w.ctx, obj, ensure.NoOwnerReference())
				must(t, err)
				equal(t, "action", want, result.Action)
			}
		})
	}
}

func TestOwnerIsBeingDeleted(t *testing.T) {
	t.Parallel()
	for name, known := range map[string]bool{"and the cache shows it": true, "and the cache does not show it yet": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ensure(secret(), ensure.Created)
			w.ensure(secret(named("unwanted")), ensure.Created)
			w.edit(editor, w.owner, finalizers("example.com/hold"))
			must(t, w.admin.Delete(w.ctx, w.owner, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			for _, child := range []client.Object{secret(), secret(named("unwanted"))} {
				cluster.Eventually(t, func() error {
					if len(w.live(child).GetOwnerReferences()) > 0 {
						return errors.New("not orphaned yet")
					}
					return nil
				})
				w.sync(child)
			}
			if known {
				w.owner = w.live(w.owner).(*corev1.ConfigMap)
			}

			orphan := w.live(secret())
			if skipped := w.ensure(secret(data("new", "1")), ensure.Skipped); skipped.Status.Ready() {
				t.Error("a skipped object is ready")
			}
			_, _, err := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(t, err)
			equal(t, "the orphan", orphan, w.live(secret()))
			if w.live(secret(named("unwanted"))) == nil {
				t.Error("an orphan was pruned")
			}
			deleted, err := w.set().Absent(w.ctx, w.here(secret()))
			must(t, err)
			equal(t, "action of Absent", ensure.Deleted, deleted.Action)
		})
	}
}

func TestRestoreFromBackup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := deployment(env("A", "1", "B", "2"))
	w.ensure(obj, ensure.Created)
	w.edit(editor, obj, container("sidecar"))
	backup := with(w.live(obj), func(o client.Object) {
		o.SetUID("")
		o.SetResourceVersion("")
		o.SetOwnerReferences(nil)
		o.SetManagedFields(nil)
	})
	must(t, errors.Join(w.admin.Delete(w.ctx, w.here(obj)), w.admin.Delete(w.ctx, w.owner)))
	w.owner = w.newOwner("owner")
	w.createAs("backup-tool", backup, nil)

	w.restart()
	result := w.ensure(obj, ensure.Repaired)
	if result.Restarts || !metav1.IsControlledBy(result.Object, w.owner) {
		t.Errorf("changed %v; references %v", result.Changes, result.Object.GetOwnerReferences())
	}
	w.settled(obj)
	w.ensure(deployment(env("A", "1")), ensure.Updated)
	w.equalsFreshCreate(deployment(env("A", "1"), container("sidecar")))
}

func TestObjectOfAnEarlierOwnerIsAwaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(), ensure.Created)
	before := w.live(secret())
	w.owner = with(w.owner, func(o client.Object) { o.SetUID("a-later-one") })
	w.ensure(secret(data("new", "1")), ensure.Skipped, ensure.Adopt())
	equal(t, "the object", before, w.live(secret()))
}

func TestTerminatingObjectIsCreatedOnceItIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(configMap(), ensure.Created)
	w.edit(editor, configMap(), finalizers("example.com/hold"))
	must(t, w.admin.Delete(w.ctx, w.here(configMap())))
	w.sync(configMap())
	if w.ensure(configMap(), ensure.Skipped).Status.Ready() {
		t.Error("a terminating object is ready")
	}
	w.edit(editor, configMap(), finalizers())
	w.ensure(configMap(), ensure.Created)
}
