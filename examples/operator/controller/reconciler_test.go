package controller

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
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
			want: outcome{ConfigMaps: 1, Deployments: 1, Reason: readiness.ReasonRollingOut},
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
			c := fake.NewClientBuilder().WithScheme(NewScheme()).WithObjects(app).WithStatusSubresource(app).WithInterceptorFuncs(funcs).Build()
			r := &reconciler{client: c, ensurer: ensure.New(c, Name), inputs: &checksum.Tracker{}}

			_, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(app)})

			got := outcome{Fails: err != nil}
			for i, count := range []*int{&got.ConfigMaps, &got.Services, &got.Deployments, &got.DaemonSets} {
				list := childKinds[i].DeepCopyObject().(client.ObjectList)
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
