package ensure_test

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// deleteOrphaning returns once the owner has gone.
func (r *reaching) deleteOrphaning() {
	r.t.Helper()
	r.awaitCollector()
	r.deleteOwner(metav1.DeletePropagationOrphan)
	r.reconcile()
}

// Someone saves an owner, deletes it with --cascade=orphan, and applies what they have saved. That has the finalizer.
func TestOwnerFromASavedManifestCanOrphanItsChildren(t *testing.T) {
	cases := map[string]func(*world){}
	for name, between := range map[string]func(*reaching){
		"after a reconcile":        func(r *reaching) { r.reconcile() },
		"after one during a pause": func(r *reaching) { r.reconcile(inPause) },
		"after one that fails early": func(r *reaching) {
			_, _, err := r.ensurer.For(r.live(r.owner), r.options...).Finish(r.ctx, errors.New("the spec is invalid"))
			mentions(r.t, err, "invalid")
		},
	} {
		cases[name] = func(w *world) {
			r := newReaching(w)
			r.reconcile()
			saved := r.live(r.owner)
			saved.SetUID("")
			saved.SetResourceVersion("")
			saved.SetManagedFields(nil)
			r.deleteOrphaning()

			must(r.t, r.admin.Create(r.ctx, saved))
			between(r)
			r.deleteOrphaning()
			r.expect("remote role")
		}
	}
	eachInItsWorld(t, cases)
}

// The garbage collector would delete a StatefulSet that is created for an owner that has gone, with the pods and claims that it has adopted.
func TestAnOwnerThatHasGoneGetsNoStatefulSet(t *testing.T) {
	deletes := whenDeleted(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
	cases := map[string]func(*world){}
	for name, tc := range map[string]struct{ grows, isRestored bool }{
		"after someone has orphaned its pods":  {},
		"the same, and the owner is restored":  {isRestored: true},
		"in the middle of growing its volumes": {grows: true, isRestored: true},
	} {
		cases[name] = func(w *world) {
			obj := database(deletes)
			w.start(obj, grow)
			claims := w.claimUIDs()
			orphan := client.PropagationPolicy(metav1.DeletePropagationOrphan)
			if tc.grows {
				obj = with(obj, claimSize("2Gi"))
				w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
					if isWrite(r) && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/statefulsets") {
						return nil, errors.New("the process has died")
					}
					return next.RoundTrip(r)
				}
				cluster.Eventually(w.t, func() error {
					_, err := w.try(obj, grow)
					if w.live(obj) != nil {
						return errors.Join(errors.New("it is not deleted yet"), err)
					}
					return nil
				})
				w.intercept = nil
			} else {
				must(w.t, w.admin.Delete(w.ctx, w.here(obj), orphan))
			}
			w.awaitGone(obj)
			must(w.t, w.admin.Delete(w.ctx, with(w.owner), orphan))
			w.awaitGone(w.owner)
			if tc.isRestored {
				must(w.t, w.admin.Create(w.ctx, with(w.owner, forRestore)))
			}

			w.restart()
			w.changes = nil
			result, err := w.try(obj, grow)
			mentions(w.t, cmp.Or(err, result.Status.Err()), "its owner", "deleted")
			equal(w.t, "changes", nil, w.reported("StatefulSet"))
			equal(w.t, "claims", claims, w.claimUIDs())
		}
	}
	eachInItsWorld(t, cases)
}
