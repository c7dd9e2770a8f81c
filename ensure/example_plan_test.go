package ensure_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
)

// clusterBeforeTheSwitch stands in for a cluster in which an older operator has created the ConfigMap shop/settings.
func clusterBeforeTheSwitch() client.Client {
	c := fake.NewClientBuilder().WithReturnManagedFields().Build()
	old := settingsWith(map[string]string{"color": "red", "legacy": "true"})
	if err := c.Create(context.Background(), old, client.FieldOwner("old-operator")); err != nil {
		fmt.Println(err)
	}
	return c
}

func settingsWith(values map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: values}
}

func ExampleSet_Plan() {
	ctx := context.Background()
	set := ensure.New(clusterBeforeTheSwitch(), "shop-operator").For(nil, ensure.DryRun())

	_, _ = set.Object(ctx, settingsWith(map[string]string{"color": "blue"}), ensure.Adopt()) // an error would be in the plan
	_, _ = set.Service(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	plan, err := set.Plan(ctx)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(plan)
	// Output:
	// Updated ConfigMap shop/settings (adopted)
	//   changes data.color
	//   left over by old-operator; ensure.TakeOverFrom("old-operator") removes:
	//     data.legacy
	// Created Service shop/web
	// Objects: 2. Changing content: 2. Restarting pods: 0. Failing: 0. With leftovers: 1.
}

// A check before a release can go through the entries, and stop at a restart or a failure.
func ExamplePlanEntry() {
	set := ensure.New(clusterBeforeTheSwitch(), "shop-operator").For(nil, ensure.DryRun())
	_, _ = set.Object(context.Background(), settingsWith(map[string]string{"color": "red"}))

	plan, _ := set.Plan(context.Background()) // this set is a dry run, and the context does not end
	for _, entry := range plan.Entries {
		if entry.Restarts || entry.Err != nil {
			fmt.Println(entry)
		}
	}
	// Output: Failed ConfigMap shop/settings: exists and was not made by this set; use ensure.Adopt to take it, or choose another name
}

func ExampleLeftover() {
	set := ensure.New(clusterBeforeTheSwitch(), "shop-operator").For(nil, ensure.DryRun())
	_, _ = set.Object(context.Background(), settingsWith(map[string]string{"color": "red"}), ensure.Adopt())

	plan, _ := set.Plan(context.Background()) // this set is a dry run, and the context does not end
	for _, leftover := range plan.Entries[0].Leftovers {
		fmt.Println(leftover.Manager, leftover.Paths, leftover.Restarts)
	}
	// Output: old-operator [data.legacy] false
}

func ExampleResult_ContentChanged() {
	ensurer := ensure.New(clusterBeforeTheSwitch(), "shop-operator")
	for _, color := range []string{"red", "blue"} {
		result, err := ensurer.For(nil).Object(context.Background(), settingsWith(map[string]string{"color": color}), ensure.Adopt())
		fmt.Println(result.Action, "adopted:", result.Adopted, "reload:", result.ContentChanged(), err)
	}
	// Output:
	// Updated adopted: true reload: false <nil>
	// Updated adopted: false reload: true <nil>
}

func ExampleChange_ContentChanged() {
	ensurer := ensure.New(clusterBeforeTheSwitch(), "shop-operator", ensure.WithHook(func(_ context.Context, change ensure.Change) {
		fmt.Println(change, "| reload:", change.ContentChanged())
	}))
	for _, color := range []string{"red", "blue"} {
		_, _ = ensurer.For(nil).Object(context.Background(), settingsWith(map[string]string{"color": color}), ensure.Adopt())
	}
	// Output:
	// Adopted ConfigMap shop/settings | reload: false
	// Updated ConfigMap shop/settings: data.color | reload: true
}
