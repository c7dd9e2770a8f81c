package report

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestKstatusJudgesTheOwnerRightly(t *testing.T) {
	env := cluster.New(t)
	env.InstallCRDs(t, fixture.CRD(fixture.ShopKind))
	c := env.Direct(t, env.Config, fixture.Scheme)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: env.Namespace, Name: name} }
	settings := func(key string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: named("settings"), Data: map[string]string{key: "1"}}
	}
	shop, ensurer := &fixture.Shop{ObjectMeta: named("web")}, ensure.New(c, "shop")
	cluster.Must(t, c.Create(t.Context(), shop))
	expect := func(t *testing.T, want kstatus.Status, message string) {
		t.Helper()
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(fixture.ShopKind)
		cluster.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(shop), stored))
		got, err := kstatus.Compute(stored)
		cluster.Must(t, err)
		if got.Status != want || !strings.Contains(got.Message, message) {
			t.Errorf("kstatus says %s: %s; want %s and %q", got.Status, got.Message, want, message)
		}
	}

	// One Shop goes through them in turn, so none may be judged by what the last has left.
	for i, tc := range []struct {
		name    string
		child   client.Object
		err     error
		option  ensure.SetOption
		want    kstatus.Status
		message string
	}{
		{name: "a wait", err: readiness.Waiting("NoDatabase", "there is no database").Err(), want: kstatus.InProgressStatus, message: "no database"},
		{name: "ready", child: settings("a"), want: kstatus.CurrentStatus},
		{name: "an error that may pass", err: errors.New("timeout"), want: kstatus.InProgressStatus, message: "timeout"},
		{name: "an invalid child", child: settings("no/slash"), want: kstatus.FailedStatus, message: "no/slash"},
		{name: "a name that is taken", child: &corev1.ServiceAccount{ObjectMeta: named("default")}, want: kstatus.FailedStatus, message: "already exists"},
		{name: "paused, with nothing waiting", child: settings("a"), option: ensure.Paused(true), want: kstatus.CurrentStatus},
		{name: "paused, with a change waiting", child: settings("b"), option: ensure.Paused(true), want: kstatus.InProgressStatus, message: "pause"},
		{name: "a failure of the caller's", err: readiness.Status{State: readiness.Failed, Reason: "BadSpec", Message: "bad spec"}.Err(), want: kstatus.FailedStatus, message: "bad spec"},
		{name: "empty by mistake", want: kstatus.InProgressStatus},
		{name: "empty on purpose", option: ensure.AllowEmpty(), want: kstatus.CurrentStatus},
	} {
		t.Run(tc.name, func(t *testing.T) {
			shop.Spec.Image = tc.name
			cluster.Must(t, c.Update(t.Context(), shop))
			if i > 0 {
				expect(t, kstatus.InProgressStatus, "latest observed generation")
			}
			set := ensurer.For(shop, tc.option)
			if tc.child != nil {
				_, _ = set.Object(t.Context(), tc.child) // Report has the error
			}
			_, _ = set.Report(t.Context(), tc.err, &shop.Status.Conditions) // and so has the status
			expect(t, tc.want, tc.message)
		})
	}
}
