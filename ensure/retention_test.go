package ensure_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// untilReplaced returns as soon as there is a new object.
func (w *world) untilReplaced(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	old := w.live(obj).GetUID()
	cluster.Eventually(w.t, func() error {
		result, err := w.try(obj, opts...)
		must(w.t, err)
		if live := w.live(obj); live == nil || live.GetUID() == old {
			return fmt.Errorf("still %s: %s", result.Action, result.Status.Message)
		}
		return nil
	})
}

func governedBy(name string) change {
	return on(func(s *appsv1.StatefulSet) { s.Spec.ServiceName = name })
}

func (w *world) delayAdoptionOfClaims(delay time.Duration) {
	w.webhookOn(admissionreviewv1.Update, volumeClaim(), func(claim client.Object) error {
		if metav1.GetControllerOf(claim) != nil {
			<-time.After(delay)
		}
		return nil
	})
}

// The controller of a new StatefulSet gives the claims their references at the end of its first sync.
func TestSlowControllerTakesNoClaimsAlong(t *testing.T) {
	twice := func(option ensure.Option, first, second change) func(*world) {
		return func(w *world) {
			obj := database(whenDeleted("Delete"))
			w.start(obj, option)
			check := w.keepsPodsAndClaims()
			w.delayAdoptionOfClaims(300 * time.Millisecond)

			w.untilReplaced(with(obj, first), option)
			between := w.live(obj)
			w.untilReplaced(with(obj, second), option)
			w.awaitObserved(obj)
			w.converge(with(obj, second), option)

			check()
			w.claimsOutlive(between, w.claimUIDs())
			policy := w.live(obj).(*appsv1.StatefulSet).Spec.PersistentVolumeClaimRetentionPolicy
			equal(w.t, "whenDeleted", "Delete", policy.WhenDeleted)
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"GrowClaims": twice(grow, claimSize("2Gi"), claimSize("3Gi")),
		"Recreate":   twice(ensure.Recreate(), governedBy("b"), governedBy("c")),
		"Prune, just after the user has set Retain": func(w *world) {
			w.start(database(whenDeleted("Delete")))
			claims := w.claimUIDs()
			w.delayAdoptionOfClaims(time.Second)
			w.untilReplaced(database(whenDeleted("Delete"), governedBy("b")), ensure.Recreate())
			retaining := w.ensure(database(whenDeleted("Retain"), governedBy("b")), ensure.Updated).Object
			status, _, err := w.set(ensure.Prune(&appsv1.StatefulSetList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(w.t, errors.Join(err, status.Err()))
			if w.live(retaining) == nil {
				w.t.Fatal("it was pruned before its controller had seen the policy")
			}
			w.prune(retaining, &appsv1.StatefulSetList{})
			w.claimsOutlive(retaining, claims)
		},
	})
}

func TestTemporaryRetainIsNotTheUsers(t *testing.T) {
	obj := database(whenDeleted("Delete"))
	refuses := func(change change, opts ...ensure.Option) func(*world) {
		return func(w *world) {
			w.start(obj)
			old := w.ensure(with(obj, governedBy("b")), ensure.Updated, ensure.Recreate()).Object
			w.awaitObserved(obj)
			_, err := w.try(with(obj, change), append(opts, ensure.Recreate())...)
			mentions(w.t, err, "its volume claims")
			equal(w.t, "UID", old.GetUID(), w.live(obj).GetUID())
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"another selector": refuses(otherSelector),
		"Foreground":       refuses(governedBy("b"), ensure.Foreground()),
		"a webhook undoes it": func(w *world) {
			w.start(obj)
			w.webhook(database(named("probe")), func(o client.Object) error { whenDeleted("Delete")(o); return nil })
			_, err := w.try(with(obj, governedBy("b")), ensure.Recreate())
			mentions(w.t, err, "a webhook")
		},
	})
}

func TestReplacedStatefulSetKeepsItsRetentionPolicy(t *testing.T) {
	const path = "spec.persistentVolumeClaimRetentionPolicy"
	setByHand := func(opts ...ensure.Option) func(*world) {
		return func(w *world) {
			w.start(database(), opts...)
			w.edit(editor, database(), whenDeleted("Delete"))
			w.awaitObserved(database())
			w.untilReplaced(database(claimSize("2Gi")), opts...)
			live := w.converge(database(claimSize("2Gi")), opts...).(*appsv1.StatefulSet)
			equal(w.t, "whenDeleted", "Delete", live.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted)
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"someone else's, under GrowClaims": setByHand(grow),
		"an ignored one, under Recreate":   setByHand(ensure.Recreate(), ensure.Ignore(path)),
		"when the change is taken back": func(w *world) {
			obj := database(whenDeleted("Delete"))
			w.start(obj)
			w.ensure(with(obj, claimSize("2Gi")), ensure.Updated, ensure.Recreate())
			w.converge(obj, ensure.Recreate())
			w.equalsFreshCreate(obj)
		},
	})
}

func TestClaimThatIsBeingDeletedIsNotReady(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start(database(), grow)
	must(t, w.admin.Delete(w.ctx, w.here(claimOf(database(), 1))))
	status := w.untilReason(readiness.ReasonTerminating, database(annotation("a", "1"), scaled(3)), grow)
	mentions(t, status.Err(), "claim data-web-1 is being deleted")
}
