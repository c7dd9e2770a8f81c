package ensure_test

import (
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

// The controller of a new StatefulSet gives the claims their references at the end of its first sync.
func TestSlowControllerTakesNoClaimsAlong(t *testing.T) {
	serviceName := func(name string) change { return on(func(s *appsv1.StatefulSet) { s.Spec.ServiceName = name }) }
	twice := func(option ensure.Option, first, second change) func(*world) {
		return func(w *world) {
			obj := database(whenDeleted("Delete"))
			w.start(obj, option)
			check := w.keepsPodsAndClaims()
			w.webhookOn(admissionreviewv1.Update, volumeClaim(), func(claim client.Object) error {
				if metav1.GetControllerOf(claim) != nil {
					<-time.After(300 * time.Millisecond)
				}
				return nil
			})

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
		"Recreate":   twice(ensure.Recreate(), serviceName("b"), serviceName("c")),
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
