package ensure_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestStalledLeaderLeavesNoCopy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("data.password")}
	retyped := secret(secretType("example.com/token"))
	w.ensure(secret(data("password", "old")), ensure.Created, opts...)

	var takeOver sync.Once
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPost && !r.URL.Query().Has("dryRun") && strings.HasSuffix(r.URL.Path, "/secrets") {
			takeOver.Do(func() {
				result, err := ensure.New(w.admin, manager).For(w.owner).Object(w.ctx, w.here(retyped), opts...)
				must(t, err)
				equal(t, "the new leader's action", ensure.Recreated, result.Action)
			})
		}
		return next.RoundTrip(r)
	}
	w.converge(retyped, opts...)
	equal(t, "saved copies", 0, len(w.handovers()))
}

func TestConcurrentRecreatesConverge(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ensurers := []*ensure.Ensurer{ensure.New(w.reader, manager), ensure.New(w.reader, manager)}
	for range 4 {
		obj := deployment(freshName(), replicas(nil), image("web:unready"))
		old := w.ensure(obj, ensure.Created).Object
		w.autoscale(obj, 0)
		errs := make([]error, 8)
		var all sync.WaitGroup
		for i := range errs {
			all.Go(func() {
				_, errs[i] = ensurers[i%2].For(w.owner).Object(w.ctx, w.here(with(obj, otherSelector)), ensure.Recreate())
			})
		}
		all.Wait()
		if live := w.live(obj); live == nil || live.GetUID() == old.GetUID() {
			t.Fatalf("none has replaced it: %v", errors.Join(errs...))
		}
		w.sync(obj)
		equal(t, "replicas", 0, *w.converge(with(obj, otherSelector), ensure.Recreate()).(*appsv1.Deployment).Spec.Replicas)
	}
	equal(t, "saved copies", 0, len(w.handovers()))
}

func TestPodsGoWithAStatefulSetWhoseOperatorHasRestarted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start(database(), grow)
	old, grown := w.live(database()), database(claimSize("2Gi"))
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if live := w.live(old); strings.Contains(r.URL.Path, "/pods/") && live != nil && live.GetUID() != old.GetUID() {
			return nil, errors.New("the process has died")
		}
		return next.RoundTrip(r)
	}
	cluster.Eventually(t, func() error {
		if _, err := w.try(grown, grow); err == nil {
			return errors.New("it has yet to release the pods")
		}
		return nil
	})
	w.intercept = nil
	w.restart()
	w.sync(grown)
	w.converge(grown, grow)
	for _, reference := range w.live(podOf(grown, 0)).(*corev1.Pod).OwnerReferences {
		equal(t, "an owner of the pod", w.live(old).GetUID(), reference.UID)
	}
}

func TestOwnerThatTheClusterLacks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.owner = with(w.owner, named("elsewhere"), func(o client.Object) { o.SetUID("00000000-0000-0000-0000-000000000000") })
	_, err := w.try(secret())
	must(t, err)
	w.awaitGone(secret())
	w.sync(secret())
	_, err = w.try(secret())
	mentions(t, err, "in another cluster", "ensure.Named")
}
