package ensure_test

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

// withEmptyCache stands in for a manager's client whose cache shows no object.
func withEmptyCache(server client.WithWatch) client.Client {
	return interceptor.NewClient(server, interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
			return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
		},
	})
}

func ExampleWithAPIReader() {
	server := ensuretest.NewClient(exampleT{}, nil) // as a manager's GetAPIReader
	ensurer := ensure.New(withEmptyCache(server), "shop-operator", ensure.WithAPIReader(server))

	// The second call knows that the cache has yet to see the create, and asks the server.
	for range 2 {
		result, err := ensurer.For(nil).Object(context.Background(), coloredSettings("red"))
		fmt.Println(result.Action, err)
	}
	// Output:
	// Created <nil>
	// Unchanged <nil>
}

func ExampleWithExplain() {
	ctx, c := context.Background(), ensuretest.NewClient(exampleT{}, nil)
	web := exampleDeployment()
	db := &appsv1.StatefulSet{ObjectMeta: shopMeta("db"), Spec: appsv1.StatefulSetSpec{Selector: web.Spec.Selector, Template: web.Spec.Template}}
	_, _ = ensure.New(c, "shop-operator").For(nil).StatefulSet(ctx, db)
	ensuretest.MarkFailed(exampleT{}, c, db.DeepCopy()) // its pod crashes

	for _, ensurer := range []*ensure.Ensurer{
		ensure.New(c, "shop-operator"),
		ensure.New(c, "shop-operator", ensure.WithAPIReader(c), ensure.WithExplain()),
	} {
		set := ensurer.For(nil)
		_, err := set.StatefulSet(ctx, db)
		status, _, _ := set.Finish(ctx, err)
		fmt.Println(status.State, status.Reason)
	}
	// Output:
	// Progressing Unavailable
	// Failed Crashing
}

func ExampleWithEvents() {
	ctx, app := context.Background(), exampleOwner()
	recorder := events.NewFakeRecorder(1) // a manager's GetEventRecorder
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator", ensure.WithEvents(recorder))

	_, _ = ensurer.For(app).Object(ctx, coloredSettings("red"))
	fmt.Println(<-recorder.Events)
	// Output: Normal Created Created ConfigMap shop/settings
}

func ExampleWithHook() {
	ctx, c := context.Background(), ensuretest.NewClient(exampleT{}, nil)
	ensurer := ensure.New(c, "shop-operator", ensure.WithHook(func(_ context.Context, change ensure.Change) {
		if change.Action == ensure.Repaired {
			fmt.Println(change.ChangedBy, "had changed", change.Changes)
		}
	}))
	result, _ := ensure.Typed(ctx, ensurer.For(nil), coloredSettings("red"))

	result.Object.Data["color"] = "pink"
	_ = c.Update(ctx, result.Object, client.FieldOwner("kubectl-edit"))
	_, _ = ensurer.For(nil).Object(ctx, coloredSettings("red"))
	// Output: [kubectl-edit] had changed [data.color]
}

func ExampleWithRequeueAfter() {
	ctx := context.Background()
	set := ensure.New(ensuretest.NewClient(exampleT{}, nil), "shop-operator", ensure.WithRequeueAfter(time.Minute)).For(nil)

	_, err := set.Deployment(ctx, exampleDeployment())
	status, result, _ := set.Finish(ctx, err)
	fmt.Println(status.State, result.RequeueAfter)
	// Output: Progressing 1m0s
}
