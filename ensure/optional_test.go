package ensure_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestIfInstalled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gvk := schema.GroupVersionKind{Group: w.Namespace + ".example.com", Version: "v1", Kind: "Monitor"}
	monitors := &unstructured.UnstructuredList{}
	monitors.SetGroupVersionKind(gvk.GroupVersion().WithKind("MonitorList"))
	ensurer := ensure.New(w.reader, manager)
	reconcile := func(version string) (outcome string, requeueAfter time.Duration) {
		monitor := &unstructured.Unstructured{}
		monitor.SetGroupVersionKind(gvk.GroupKind().WithVersion(version))
		monitor.SetName("web")
		set := ensurer.For(w.owner, ensure.Prune(monitors))
		result, err := set.Object(w.ctx, w.here(monitor), ensure.IfInstalled(), ensure.ReadyWhen(readiness.Exists))
		status, requeue, err := set.Finish(w.ctx, err)
		return fmt.Sprint(result.Action, " ", status.State, " ", err != nil), requeue.RequeueAfter
	}
	until := func(want string) {
		t.Helper()
		cluster.Eventually(t, func() error {
			ensure.ForgetUnserved(ensurer, gvk.GroupKind())
			if got, _ := reconcile("v1"); got != want {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
	}

	for range 2 {
		outcome, requeueAfter := reconcile("v1")
		equal(t, "outcome", "Skipped Ready false", outcome)
		equal(t, "a requeue for the next look-up", true, 0 < requeueAfter && requeueAfter <= time.Minute)
	}

	crd := fixture.CRD(gvk)
	w.InstallCRDs(t, crd)
	until("Created Ready false")
	outcome, requeueAfter := reconcile("v1")
	equal(t, "once it is installed", "Unchanged Ready false 0s", fmt.Sprint(outcome, " ", requeueAfter))
	outcome, _ = reconcile("v2")
	equal(t, "in a version that is not served", " Progressing true", outcome)

	must(t, client.IgnoreNotFound(w.admin.Delete(w.ctx, crd)))
	until("Skipped Ready false")
}
