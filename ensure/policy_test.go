package ensure_test

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestRetain(t *testing.T) {
	retain := ensure.Retain()
	eachInItsWorld(t, map[string]func(*world){
		"holds for a reconcile that does not mention the object": func(w *world) {
			w.ensure(configMap(), ensure.Created, retain)
			w.settled(configMap(), retain)
			w.leaves(configMap(), &corev1.ConfigMapList{})
		},
		"is lifted by a call without it": func(w *world) {
			w.ensure(configMap(), ensure.Created, retain)
			equal(w.t, "references", 1, len(w.ensure(configMap(), ensure.Updated).Object.GetOwnerReferences()))
			w.untilPrunedWith(configMap())
		},
		"is added to an object that is otherwise left alone": func(w *world) {
			w.ensure(configMap(), ensure.Created, ensure.CreateOnly())
			equal(w.t, "references", 0, len(w.ensure(configMap(), ensure.Updated, ensure.CreateOnly(), retain).Object.GetOwnerReferences()))
			w.leaves(configMap(), &corev1.ConfigMapList{})
		},
		"holds if the desired object names its owner": func(w *world) {
			desired := configMap()
			desired.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
			equal(w.t, "references", 0, len(w.ensure(desired, ensure.Created, retain).Object.GetOwnerReferences()))
			w.settled(desired, retain)
		},
		"restarts no pod": func(w *world) {
			w.ensure(deployment(), ensure.Created)
			equal(w.t, "restarts", false, w.ensure(deployment(), ensure.Updated, retain).Restarts)
		},
		"a later owner of the same name has it back": func(w *world) {
			w.ensure(configMap(), ensure.Created, retain)
			w.recreateOwner()
			w.ensure(configMap(), ensure.Unchanged, retain)
		},
		"another owner needs Adopt": func(w *world) {
			w.ensure(configMap(), ensure.Created, retain)
			w.owner = w.newOwner("other")
			_, err := w.try(configMap(), retain)
			var notOwned *ensure.NotOwnedError
			equal(w.t, "adoptable", true, errors.As(err, &notOwned) && notOwned.Adoptable)
			equal(w.t, "adopted", true, w.ensure(configMap(), ensure.Updated, retain, ensure.Adopt()).Adopted)
		},
		"Absent deletes all the same": func(w *world) {
			w.ensure(configMap(), ensure.Created, retain)
			w.absent(configMap(), ensure.Deleted)
		},
		"contradicts Disposable": func(w *world) {
			_, err := w.try(configMap(), retain, ensure.Disposable())
			mentions(w.t, err, "ConfigMap", "drop one")
		},
	})
}

func TestDisposable(t *testing.T) {
	disposable := ensure.Disposable()
	eachInItsWorld(t, map[string]func(*world){
		"a claim is pruned": func(w *world) {
			w.ensure(volumeClaim(), ensure.Created, disposable)
			w.untilPrunedWith(volumeClaim())
		},
		"but not while a pod mounts it": func(w *world) {
			w.ensure(volumeClaim(), ensure.Created, disposable)
			w.createAs(editor, barePod(volume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volumeClaim().Name}})), nil)
			w.reconcileWith()
			w.stays(volumeClaim())
		},
		"nor once it has been ensured without the option": func(w *world) {
			w.ensure(volumeClaim(), ensure.Created, disposable)
			w.converge(volumeClaim())
			w.leaves(volumeClaim(), &corev1.PersistentVolumeClaimList{})
		},
		"nor if that call leaves its content alone": func(w *world) {
			w.ensure(volumeClaim(), ensure.Created, disposable, ensure.CreateOnly())
			w.converge(volumeClaim(), ensure.CreateOnly())
			w.leaves(volumeClaim(), &corev1.PersistentVolumeClaimList{})
		},
		"a StatefulSet takes its claims along": func(w *world) {
			w.start(database(whenDeleted("Delete")), disposable)
			w.prune(database(), &appsv1.StatefulSetList{})
			w.awaitGone(claimOf(database(), 0))
		},
		"a generated Secret goes with its owner": func(w *world) {
			w.ensure(secret(), ensure.Created, ensure.Generate("token", ensure.Random(8)), disposable)
			w.recreateOwner()
			w.awaitGone(secret())
		},
	})
}
