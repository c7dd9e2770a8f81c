package ensure_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func (w *world) uidsOf(list client.ObjectList) (uids []types.UID) {
	w.t.Helper()
	must(w.t, w.admin.List(w.ctx, list, client.InNamespace(w.Namespace)))
	must(w.t, meta.EachListItem(list, func(item runtime.Object) error {
		if obj := item.(client.Object); obj.GetDeletionTimestamp() == nil {
			uids = append(uids, obj.GetUID())
		}
		return nil
	}))
	slices.Sort(uids)
	return uids
}

func (w *world) claimUIDs() []types.UID { return w.uidsOf(&corev1.PersistentVolumeClaimList{}) }

// claimsOutlive expects that the claims are there, and that the garbage collector has no reason to delete them later.
func (w *world) claimsOutlive(deleted client.Object, claims []types.UID) {
	w.t.Helper()
	var list corev1.PersistentVolumeClaimList
	equal(w.t, "claims", claims, w.uidsOf(&list))
	for _, claim := range list.Items {
		if metav1.IsControlledBy(&claim, deleted) || len(claim.OwnerReferences) > 0 && claim.OwnerReferences[0].UID == deleted.GetUID() {
			w.t.Errorf("claim %s goes with the deleted object", claim.Name)
		}
	}
}

func (w *world) awaitPods(count int) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		if pods := w.podUIDs(); len(pods) != count {
			return fmt.Errorf("there are %d pods, want %d", len(pods), count)
		}
		return nil
	})
}

// leaveStaleReferences returns a StatefulSet under Retain whose idle claims still refer to it.
func (w *world) leaveStaleReferences(replicas int32) *appsv1.StatefulSet {
	w.t.Helper()
	obj := statefulSet(claimTemplate)
	for _, step := range []change{all(scaled(2), whenDeleted("Delete")), scaled(replicas), whenDeleted("Retain")} {
		obj = with(obj, step)
		w.converge(obj)
		w.awaitReady(obj)
		w.awaitPods(int(*obj.Spec.Replicas))
	}
	idle := w.live(with(volumeClaim(), named("data-web-1")))
	equal(w.t, "references on the idle claim", 1, len(idle.GetOwnerReferences()))
	return obj
}

// prune reconciles a set that wants nothing of obj's kind, until obj is gone.
func (w *world) prune(obj client.Object, list client.ObjectList) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		_, _, err := w.set(ensure.Prune(list), ensure.AllowEmpty()).Finish(w.ctx, nil)
		must(w.t, err)
		if w.live(obj) != nil {
			return errors.New("it still exists")
		}
		return nil
	})
}

func TestRetainedClaimsStay(t *testing.T) {
	t.Parallel()
	ways := map[string]func(*world, *appsv1.StatefulSet){
		"Prune": func(w *world, obj *appsv1.StatefulSet) {
			w.prune(obj, &appsv1.StatefulSetList{})
			w.awaitPods(0)
		},
		"Absent": func(w *world, obj *appsv1.StatefulSet) {
			cluster.Eventually(w.t, func() error {
				result, err := w.set().Absent(w.ctx, w.here(obj), ensure.Foreground())
				must(w.t, err)
				return result.Status.Err()
			})
			w.awaitPods(0)
		},
		"Recreate with a restart at every step": func(w *world, obj *appsv1.StatefulSet) {
			desired := with(obj, otherSelector, replicas(nil))
			cluster.Eventually(w.t, func() error {
				result, err := w.try(desired, ensure.Recreate())
				must(w.t, err)
				if result.Action == ensure.Updated { // scaled down
					w.restart()
				}
				if result.Action != ensure.Unchanged {
					return fmt.Errorf("still %s", result.Action)
				}
				return nil
			})
			w.equalsFreshCreate(with(desired, scaled(max(*obj.Spec.Replicas, 1)))) // our own 0 gives way
		},
	}
	for way, remove := range ways {
		for _, count := range []int32{0, 1} {
			t.Run(fmt.Sprintf("%s, %d pods", way, count), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				obj := w.leaveStaleReferences(count)
				old, claims := w.live(obj), w.claimUIDs()
				remove(w, obj)
				w.claimsOutlive(old, claims)
			})
		}
	}

	t.Run("one that a policy protects is not scaled down", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		obj := w.leaveStaleReferences(1)
		w.webhookOn("DELETE", obj, func(client.Object) error { return errors.New("it is protected") })
		w.sync(obj)
		_, _, err := w.set(ensure.Prune(&appsv1.StatefulSetList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
		mentions(t, err, "it is protected")
		w.equalsFreshCreate(obj)
	})
	t.Run("one that is wanted again gets its replicas back", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		obj := with(w.leaveStaleReferences(1), replicas(nil))
		w.converge(obj)
		w.absent(obj, ensure.Updated)
		w.restart()
		w.sync(obj)
		w.converge(obj)
		w.equalsFreshCreate(with(obj, scaled(1)))
	})
}

func TestWhatOwnsAClaimIsNotDeleted(t *testing.T) {
	t.Parallel()
	id := func(id string) client.Object { return widget(func(s *WidgetSpec) { s.ID = id }) }
	for _, tc := range []struct {
		from, to client.Object
		list     client.ObjectList
	}{
		{id("a"), id("b"), &WidgetList{}},
		{deployment(), deployment(otherSelector), &appsv1.DeploymentList{}},
	} {
		w := newWorld(t)
		database := w.ensure(tc.from, ensure.Created).Object
		w.createAs("its-operator", with(volumeClaim(), func(o client.Object) {
			o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(database, database.GetObjectKind().GroupVersionKind())})
		}), nil)
		w.leaves(tc.from, tc.list)
		_, err := w.try(tc.to, ensure.Recreate())
		mentions(t, err, "the volume claims that it owns, such as data")
		advisesNoLoss(t, err)
		w.isStill(database)
	}
}

func TestStatefulSetThatDeletesItsClaimsIsRecreatedOverThem(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"every right", "no right on pods or claims"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			obj := statefulSet(scaled(2), claimTemplate, whenDeleted("Delete"))
			if role != "every right" {
				w.withRights(revisionsWithout("patch"), obj)
			}
			old := w.ensure(obj, ensure.Created).Object
			w.awaitReady(obj)
			pods, claims := w.podUIDs(), w.claimUIDs()

			_, err := w.try(with(obj, claimSize("2Gi")))
			mentions(t, err, "ensure.Recreate")
			_, err = w.try(with(obj, claimSize("2Gi")), ensure.Recreate(), ensure.Foreground())
			mentions(t, err, "would delete its volume claims")
			advisesNoLoss(t, err)

			w.converge(with(obj, claimSize("2Gi")), ensure.Recreate())
			w.awaitReady(obj)
			equal(t, "pods", pods, w.podUIDs())
			w.claimsOutlive(old, claims)
		})
	}
}

func TestPodsOfARecreatedStatefulSet(t *testing.T) {
	t.Parallel()
	before, after := statefulSet(scaled(2)), statefulSet(scaled(2), parallel)
	deleted := func(t *testing.T) *world {
		t.Parallel()
		w := newWorld(t)
		w.ensure(before, ensure.Created)
		w.edit(editor, before, finalizers("example.com/hold"))
		w.awaitReady(before)
		w.ensure(after, ensure.Deleted, ensure.Recreate())
		w.edit(editor, before, func(o client.Object) {
			o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == "example.com/hold" }))
		})
		w.awaitGone(before)
		return w
	}
	t.Run("go with an owner that is deleted before the create", func(t *testing.T) {
		w := deleted(t)
		must(t, w.admin.Delete(w.ctx, w.owner))
		w.awaitPods(0)
	})
	t.Run("go with the replacement, once that has adopted them", func(t *testing.T) {
		w := deleted(t)
		w.converge(after, ensure.Recreate())
		w.awaitReady(after)
		w.sync(after)
		w.converge(after, ensure.Recreate())
		w.quiet(after, 0, ensure.Recreate())
		must(t, w.admin.Delete(w.ctx, w.here(after)))
		w.awaitPods(0)
	})
	t.Run("do not hold it up if a policy refuses their updates", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.ensure(before, ensure.Created)
		w.awaitReady(before)
		w.webhookOn("UPDATE", barePod(), func(obj client.Object) error {
			if len(obj.GetOwnerReferences()) > 1 {
				return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, obj.GetName(), nil)
			}
			return nil
		})
		w.converge(after, ensure.Recreate())
		w.equalsFreshCreate(after)
	})
	t.Run("go when it is pruned, also after a restart in between", func(t *testing.T) {
		w := deleted(t)
		w.restart()
		w.converge(after, ensure.Recreate())
		w.awaitReady(after)
		w.prune(after, &appsv1.StatefulSetList{})
		w.awaitPods(0)
	})
}

func TestRecreateKeepsAChecksumBaseline(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(editor, configMap(named("c")), nil)
	obj := statefulSet(scaled(2), volume(fromConfigMap))
	w.ensure(obj, ensure.Created)
	w.awaitReady(obj)
	pods := w.podUIDs()

	reconcile := func(obj client.Object, reader client.Reader) ensure.Result[client.Object] {
		desired := w.here(obj)
		must(t, checksum.StampWorkload(w.ctx, reader, desired, checksum.Using(w.live(configMap(named("c"))))))
		result, err := w.try(desired, ensure.Recreate())
		must(t, err)
		return result
	}
	reconcile(obj, w.admin)
	obj = with(obj, parallel)
	equal(t, "Restarts", false, reconcile(obj, w.admin).Restarts)
	cluster.Eventually(t, func() error {
		if action := reconcile(obj, w.admin).Action; action != ensure.Unchanged {
			return fmt.Errorf("still %s", action)
		}
		return nil
	})
	equal(t, "action while the cache lacks the replacement", ensure.Unchanged, reconcile(obj, &frozen{Client: w.client}).Action)
	w.awaitReady(obj)
	equal(t, "pods", pods, w.podUIDs())

	w.edit(editor, configMap(named("c")), data("a", "2"))
	equal(t, "Restarts after a change of its input", true, reconcile(obj, w.admin).Restarts)
}

func TestOnlyOurDeletionHandsAnythingOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("data")}
	for _, tc := range []struct {
		name            string
		byHand, restart bool
		later           change
		want            string
	}{
		{name: "by hand", byHand: true, later: all(), want: "new"},
		{name: "by hand, while its type changes", byHand: true, later: secretType("example.com/token"), want: "new"},
		{name: "by us", later: secretType("example.com/token"), want: "hunter2-secret"},
		{name: "by our last process", restart: true, later: secretType("example.com/token"), want: "hunter2-secret"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, obj := w.sub(t), secret(freshName())
			w.ensure(obj, ensure.Created, opts...)
			w.edit(editor, obj, finalizers("example.com/hold"))
			obj = with(obj, data("password", "new"), tc.later)
			if tc.byHand {
				must(t, w.admin.Delete(w.ctx, w.here(obj)))
				w.sync(obj)
			} else {
				w.ensure(obj, ensure.Deleted, opts...)
			}
			if tc.restart {
				w.restart()
			}
			w.ensure(obj, ensure.Skipped, opts...)
			w.edit(editor, obj, finalizers())
			w.ensure(obj, ensure.Created, opts...)
			w.equalsFreshCreate(with(obj, data("password", tc.want)))
		})
	}
}
