package ensure_test

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

func Example() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")                 // once, with the manager's client
	app := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app"}} // stands in for your custom resource

	labels := map[string]string{"app": "web"}
	for _, image := range []string{"web:1", "web:1", "web:2"} {
		children := ensurer.For(app) // once per reconcile
		result, err := children.Deployment(ctx, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
				},
			},
		})
		status, _, err := children.Finish(ctx, err)
		fmt.Println(result.Action, result.Changes, status.State, err)
	}
	// Output:
	// Created [] Progressing <nil>
	// Unchanged [] Progressing <nil>
	// Updated [spec.template.spec.containers[name=app].image] Progressing <nil>
}

func ExampleNew() {
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator",
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))

	_, _ = ensurer.For(nil).Service(context.Background(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	// Output: Created Service shop/web
}

func ExampleSet_Object() {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "settings"}
	c := fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{ObjectMeta: meta}).Build() // someone else made this one
	set := ensure.New(c, "shop-operator").For(nil)
	desired := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"color": "red"}}

	_, err := set.Object(context.Background(), desired)
	var notOwned *ensure.NotOwnedError
	fmt.Println(errors.As(err, &notOwned), err)

	result, err := set.Object(context.Background(), desired, ensure.Adopt())
	fmt.Println(result.Action, err)
	// Output:
	// true ConfigMap shop/settings: exists and was not made by this set; use ensure.Adopt to take it, or choose another name
	// Updated <nil>
}

func ExampleSet_Absent() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	debug := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"}}
	_, _ = set.Service(ctx, debug)

	for range 2 {
		result, err := set.Absent(ctx, debug)
		fmt.Println(result.Action, result.Status.State, err)
	}
	// Output:
	// Deleted Ready <nil>
	// Unchanged Ready <nil>
}

func ExampleSet_Finish() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	wait := readiness.Waiting("NoDatabase", "the database is starting").Err()

	status, result, err := set.Finish(context.Background(), wait)
	fmt.Println(status.Reason, result.RequeueAfter, err)
	// Output: NoDatabase 5s <nil>
}

func ExamplePrune() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator",
		ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) }))
	member := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	}
	for _, name := range []string{"active", "draining", "removed"} {
		_, _ = ensurer.For(nil, ensure.Named("members")).Service(ctx, member(name))
	}

	set := ensurer.For(nil, ensure.Named("members"), ensure.Prune(&corev1.ServiceList{}))
	_, err := set.Service(ctx, member("active"))
	set.Keep(member("draining"))
	_, _, _ = set.Finish(ctx, err)
	// Output:
	// Created Service shop/active
	// Created Service shop/draining
	// Created Service shop/removed
	// Deleted Service shop/removed
}

func ExampleEnsurer_Index() {
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")
	indexer := &informertest.FakeInformers{} // the manager's GetFieldIndexer

	fmt.Println(ensurer.Index(context.Background(), indexer, &appsv1.DeploymentList{}, &corev1.ServiceList{}))
	// Output: <nil>
}

func ExampleIgnore() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	for _, generated := range []string{"first", "second"} {
		result, _ := set.Object(context.Background(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
			Data:       map[string]string{"cluster.id": generated},
		}, ensure.Ignore(`data["cluster.id"]`))
		fmt.Println(result.Action, result.Object.(*corev1.ConfigMap).Data)
	}
	// Output:
	// Created map[cluster.id:first]
	// Unchanged map[cluster.id:first]
}

func ExampleRecreate() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	_, _ = set.Service(ctx, service)

	service.Spec.ClusterIP = ""
	_, err := set.Service(ctx, service)
	fmt.Println(err)
	result, _ := set.Service(ctx, service, ensure.Recreate())
	fmt.Println(result.Action)
	// Output:
	// Service shop/db: spec.clusterIP is immutable; use ensure.Recreate to replace the object
	// Recreated
}

func ExampleImmutableFields() {
	ctx := context.Background()
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"region": "east"}}
	_, _ = set.Object(ctx, settings)

	settings.Data["region"] = "west"
	_, err := set.Object(ctx, settings, ensure.ImmutableFields("data.region"))
	fmt.Println(err)
	// Output: ConfigMap shop/settings: data.region is immutable; use ensure.Recreate to replace the object
}

func ExampleDryRun() {
	ctx := context.Background()
	ensurer := ensure.New(fake.NewClientBuilder().Build(), "shop-operator")
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"color": "red"}}
	_, _ = ensurer.For(nil).Object(ctx, settings)

	settings.Data["color"] = "blue"
	result, _ := ensurer.For(nil, ensure.DryRun()).Object(ctx, settings)
	fmt.Println(result.Action, result.Changes)
	// Output: Updated [data.color]
}

func ExampleReadyWhen() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	certificate := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "tls"}} // another controller fills it in

	result, _ := set.Object(context.Background(), certificate, ensure.CreateOnly(), ensure.ReadyWhen(readiness.FieldSet("data", "tls.crt")))
	fmt.Println(result.Action, result.Status.State)
	// Output: Created Progressing
}

func ExampleTyped() {
	set := ensure.New(fake.NewClientBuilder().Build(), "shop-operator").For(nil)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"color": "red"}}

	result, _ := ensure.Typed(context.Background(), set, settings)
	fmt.Println(result.Action, result.Object.Data["color"])
	// Output: Created red
}
