package ensure_test

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func ExampleRoll() {
	ctx, c, web := context.Background(), ensuretest.NewClient(exampleT{}, nil), exampleDeployment()
	db := &appsv1.StatefulSet{ObjectMeta: shopMeta("db"), Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](3), Selector: web.Spec.Selector, Template: web.Spec.Template,
		UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
	}}
	const leader = "db-2"
	leaderLast := ensure.Roll(func(_ context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
		next := &outdated[max(0, slices.IndexFunc(outdated, func(pod corev1.Pod) bool { return pod.Name != leader }))]
		fmt.Println("restarting", next.Name)
		return next, nil
	})

	ensurer := ensure.New(c, "shop-operator")
	for _, image := range []string{"db:1", "db:2"} {
		db.Spec.Template.Spec.Containers[0].Image = image
		for isReady := false; !isReady; ensuretest.StartPods(exampleT{}, c, db) {
			result, err := ensurer.For(nil).StatefulSet(ctx, db, leaderLast)
			isReady = result.Status.Ready() || err != nil
		}
	}
	// Output:
	// restarting db-1
	// restarting db-0
	// restarting db-2
}

func ExampleSet_Live() {
	ctx, set := context.Background(), ensure.New(ensuretest.NewClient(exampleT{}, nil), "shop-operator").For(nil)
	live := &corev1.ConfigMap{ObjectMeta: coloredSettings("").ObjectMeta}
	fmt.Println(apierrors.IsNotFound(set.Live(ctx, live)))

	_, _ = set.Object(ctx, coloredSettings("red"))
	fmt.Println(set.Live(ctx, live), live.Data)
	// Output:
	// true
	// <nil> map[color:red]
}

func ExampleDeferRollout() {
	running := exampleDeployment()
	running.Spec.Template.Annotations = map[string]string{"old-operator/checksum": "1"}
	ctx, ensurer := context.Background(), ensure.New(ensuretest.NewClient(exampleT{}, nil, running), "shop-operator")

	desired := exampleDeployment()
	desired.Spec.Template.Spec.Containers[0].Args = []string{"--verbose"} // which the old operator never sent
	for _, image := range []string{running.Spec.Template.Spec.Containers[0].Image, "web:next"} {
		desired.Spec.Template.Spec.Containers[0].Image = image
		result, err := ensurer.For(nil).Deployment(ctx, desired, ensure.Adopt(), ensure.DeferRollout())
		fmt.Println(result.Restarts, result.Object.Spec.Template.Spec.Containers[0].Args, err)
	}
	// Output:
	// false [] <nil>
	// true [--verbose] <nil>
}

func ExampleOnReport() {
	shop := &fixture.Shop{ObjectMeta: shopMeta("web")}
	set := ensure.New(ensuretest.NewClient(exampleT{}, fixture.Scheme, shop), "shop-operator").For(shop, ensure.OnReport(func(verdict readiness.Status) {
		if verdict.Ready() {
			shop.Status.URL = "https://web.example.com"
		}
	}))
	_, err := set.Object(context.Background(), coloredSettings("red"))
	_, err = set.Report(context.Background(), err, &shop.Status.Conditions)
	fmt.Println(shop.Status.URL, err)
	// Output:
	// https://web.example.com <nil>
}
