package controller

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestReconcile(t *testing.T) {
	patch := func(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }
	type outcome struct {
		ConfigMaps, Services, Deployments, DaemonSets int
		Reason                                        string
		Fails                                         bool
	}
	for _, tc := range []struct {
		name      string
		spec      v1.AppSpec
		statusErr error
		want      outcome
	}{
		{
			name: "an image alone gets no Service",
			want: outcome{ConfigMaps: 1, Deployments: 1, Reason: readiness.ReasonNotObserved},
		},
		{
			name: "a DaemonSet with a port",
			spec: v1.AppSpec{Mode: v1.ModeDaemonSet, Ports: []v1.Port{{Name: "http", Port: 80}}},
			want: outcome{ConfigMaps: 1, Services: 1, DaemonSets: 1, Reason: readiness.ReasonNotObserved},
		},
		{
			name: "a missing Secret is a wait",
			spec: v1.AppSpec{PodTemplate: patch(`{"spec": {"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": "db"}}]}]}}`)},
			want: outcome{ConfigMaps: 1, Reason: checksum.ReasonInputMissing},
		},
		{
			name: "a mistyped container name writes nothing",
			spec: v1.AppSpec{PodTemplate: patch(`{"spec": {"containers": [{"name": "ap", "args": ["-v"]}]}}`)},
			want: outcome{Reason: v1.ReasonInvalidPodTemplate},
		},
		{
			name: "a privilege writes nothing",
			spec: v1.AppSpec{PodTemplate: patch(`{"spec": {"hostPID": true, "serviceAccount": "admin"}}`)},
			want: outcome{Reason: v1.ReasonInvalidPodTemplate},
		},
		{
			name:      "a conflict on the status is no error",
			statusErr: apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("stale")),
			want:      outcome{ConfigMaps: 1, Deployments: 1},
		},
		{
			name:      "any other error on the status is one",
			statusErr: apierrors.NewServiceUnavailable("restarting"),
			want:      outcome{ConfigMaps: 1, Deployments: 1, Fails: true},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			app := &v1.App{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1"}, Spec: tc.spec}
			app.Spec.Image = "web:1"
			var funcs interceptor.Funcs
			if tc.statusErr != nil {
				funcs.SubResourceUpdate = func(context.Context, client.Client, string, client.Object, ...client.SubResourceUpdateOption) error {
					return tc.statusErr
				}
			}
			c := interceptor.NewClient(ensuretest.NewClient(t, NewScheme(), app), funcs)
			kit, err := wiring.NewWithoutManager(c, kinds)
			if err != nil {
				t.Fatal(err)
			}

			_, err = (&reconciler{kit}).Reconcile(t.Context(), app.DeepCopy())

			got := outcome{Fails: err != nil}
			for list, count := range map[client.ObjectList]*int{
				&corev1.ConfigMapList{}: &got.ConfigMaps, &corev1.ServiceList{}: &got.Services,
				&appsv1.DeploymentList{}: &got.Deployments, &appsv1.DaemonSetList{}: &got.DaemonSets,
			} {
				if err := c.List(t.Context(), list); err != nil {
					t.Fatal(err)
				}
				*count = meta.LenList(list)
			}
			if err := c.Get(t.Context(), client.ObjectKeyFromObject(app), app); err != nil {
				t.Fatal(err)
			}
			if ready := meta.FindStatusCondition(app.Status.Conditions, v1.ConditionReady); ready != nil {
				got.Reason = ready.Reason
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s\nthe error: %v", diff, err)
			}
		})
	}
}

// The children were written by an operator that wires the library by hand, and stamps the pod template alone.
func TestUpgradeWritesNoChild(t *testing.T) {
	for name, spec := range map[string]v1.AppSpec{
		"without inputs": {Image: "web:1"},
		"with a file and a Secret": {
			Image: "web:1", Files: map[string]string{"app.conf": "one"}, Ports: []v1.Port{{Name: "http", Port: 80}},
			PodTemplate: &runtime.RawExtension{Raw: []byte(`{"spec": {"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": "db"}}]}]}}`)},
		},
		"a DaemonSet": {Image: "web:1", Mode: v1.ModeDaemonSet, Files: map[string]string{"app.conf": "one"}},
	} {
		t.Run(name, func(t *testing.T) {
			app := &v1.App{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: spec}
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Data: map[string][]byte{"password": []byte("first")}}
			c := ensuretest.NewClient(t, NewScheme(), app, secret)

			earlier := ensure.New(c, Name).For(app)
			pod, err := podtemplate.Patch(defaults(app), overrides(app))
			cluster.Must(t, err)
			_, err = earlier.Object(t.Context(), configMap(app))
			cluster.Must(t, err)
			cluster.Must(t, checksum.Stamp(t.Context(), c, app.Namespace, &pod))
			_, err = earlier.Object(t.Context(), workload(app, pod))
			cluster.Must(t, err)
			if len(spec.Ports) > 0 {
				_, err = earlier.Service(t.Context(), service(app))
				cluster.Must(t, err)
			}

			config := kinds
			config.EnsurerOptions = []ensure.EnsurerOption{ensure.WithHook(func(_ context.Context, change ensure.Change) { t.Error(change) })}
			kit, err := wiring.NewWithoutManager(c, config)
			cluster.Must(t, err)
			_, err = (&reconciler{kit}).Reconcile(t.Context(), app)
			cluster.Must(t, err)
		})
	}
}
