package ensure_test

import (
	"cmp"
	"errors"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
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

// The garbage collector would delete what is created for an owner that has gone, with all that it has taken over.
func TestNothingIsHandedToAnOwnerThatHasGone(t *testing.T) {
	deletes := whenDeleted(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
	serviceName := on(func(s *appsv1.StatefulSet) { s.Spec.ServiceName = "other" })
	cases := map[string]func(*world){}
	for name, tc := range map[string]struct {
		from, to client.Object // someone orphans from if there is no to
		opts     []ensure.Option
	}{
		"orphaned claims":         {from: database(deletes)},
		"claims that are growing": {database(deletes), database(deletes, claimSize("2Gi")), []ensure.Option{grow}},
		"pods in a replacement":   {statefulSet(), statefulSet(serviceName), []ensure.Option{ensure.Recreate()}},
		"a saved password":        {secret(), secret(secretType("example.com/other")), []ensure.Option{ensure.Recreate(), ensure.Ignore("data.password")}},
	} {
		cases[name] = func(w *world) {
			w.start(tc.from, tc.opts...)
			claims, desired := w.claimUIDs(), cmp.Or(tc.to, tc.from)
			if tc.to == nil {
				w.orphan(tc.from)
			} else {
				w.dieBeforeReplacement(tc.to, tc.opts...)
			}
			w.orphan(w.owner)
			isRefused := func() {
				w.restart()
				result, err := w.try(desired, tc.opts...)
				mentions(w.t, cmp.Or(err, result.Status.Err()), "its owner", "deleted")
			}
			isRefused()
			restored := with(w.owner, forRestore)
			must(w.t, w.admin.Create(w.ctx, restored))
			isRefused()

			w.owner = restored
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				reply, err := next.RoundTrip(r)
				if live := w.live(desired); live != nil && !metav1.IsControlledBy(live, restored) {
					w.t.Errorf("it is owned by %v", live.GetOwnerReferences())
				}
				return reply, err
			}
			_, err := w.try(desired, tc.opts...)
			must(w.t, err)
			equal(w.t, "it exists", true, w.live(desired) != nil)
			equal(w.t, "claims", claims, w.claimUIDs())
		}
	}
	eachInItsWorld(t, cases)
}

func (w *world) orphan(obj client.Object) {
	w.t.Helper()
	must(w.t, w.admin.Delete(w.ctx, w.here(obj), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	w.awaitGone(obj)
}

// dieBeforeReplacement returns once the old object has gone. No write goes through from then on.
func (w *world) dieBeforeReplacement(obj client.Object, opts ...ensure.Option) {
	w.t.Helper()
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if live := w.live(obj); isWrite(r) && (live == nil || live.GetDeletionTimestamp() != nil) {
			return nil, errors.New("the process has died")
		}
		return next.RoundTrip(r)
	}
	cluster.Eventually(w.t, func() error {
		if _, err := w.try(obj, opts...); w.live(obj) != nil {
			return errors.Join(errors.New("it is not deleted yet"), err)
		}
		return nil
	})
	w.intercept = nil
	w.sync(obj)
}
