package ensure_test

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
