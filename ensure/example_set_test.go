package ensure_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

func ExampleSet_Report() {
	ctx, scheme := context.Background(), runtime.NewScheme()
	_ = clientgoscheme.AddToScheme(scheme)
	_ = v1.AddToScheme(scheme)
	app := &v1.App{ObjectMeta: shopMeta("web")}
	c := ensuretest.NewClient(exampleT{}, scheme, app)
	ensurer := ensure.New(c, "shop-operator")
	reconcile := func() {
		children := ensurer.For(app)
		_, err := children.Deployment(ctx, exampleDeployment())
		result, err := children.Report(ctx, err, &app.Status.Conditions)

		_ = c.Get(ctx, client.ObjectKeyFromObject(app), app)
		for _, condition := range app.Status.Conditions {
			fmt.Printf("%s=%s ", condition.Type, condition.Status)
		}
		fmt.Println(result.RequeueAfter, err)
	}

	reconcile()
	ensuretest.MarkRolledOut(exampleT{}, c, exampleDeployment())
	reconcile()
	// Output:
	// Ready=False Reconciling=True 5s <nil>
	// Ready=True 0s <nil>
}

func ExampleSet_Keep() {
	ctx, app := context.Background(), exampleOwner()
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator", printChanges)
	blue, green := &corev1.Service{ObjectMeta: shopMeta("blue")}, &corev1.Service{ObjectMeta: shopMeta("green")}
	_, _ = ensurer.For(app).Service(ctx, blue)

	for _, isDraining := range []bool{true, false} {
		fmt.Println("draining:", isDraining)
		children := ensurer.For(app, ensure.Prune(&corev1.ServiceList{}))
		if isDraining {
			children.Keep(blue)
		}
		_, err := children.Service(ctx, green)
		_, _, _ = children.Finish(ctx, err)
	}
	// Output:
	// Created Service shop/blue
	// draining: true
	// Created Service shop/green
	// draining: false
	// Deleted Service shop/blue
}

func ExampleNamed() {
	ctx, app := context.Background(), exampleOwner()
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator", printChanges)

	// Each set prunes Services, and leaves those of the other alone.
	for _, part := range []string{"frontend", "backend"} {
		set := ensurer.For(app, ensure.Named(part), ensure.Prune(&corev1.ServiceList{}))
		_, err := set.Service(ctx, &corev1.Service{ObjectMeta: shopMeta(part)})
		_, _, _ = set.Finish(ctx, err)
	}
	// Output:
	// Created Service shop/frontend
	// Created Service shop/backend
}

func ExamplePruneIn() {
	ctx, app := context.Background(), exampleOwner()
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator", printChanges)

	for _, name := range []string{"orders", "sales"} {
		children := ensurer.For(app, ensure.Prune(&corev1.ConfigMapList{}), ensure.PruneIn("shop", "monitoring"))
		dashboard := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "monitoring", Name: name}}
		_, err := children.Object(ctx, dashboard, ensure.NoOwnerReference())
		_, _, _ = children.Finish(ctx, err)
	}
	// Output:
	// Created ConfigMap monitoring/orders
	// Created ConfigMap monitoring/sales
	// Deleted ConfigMap monitoring/orders
}

func ExampleAllowEmpty() {
	ctx, app := context.Background(), exampleOwner()
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator")

	status, _, _ := ensurer.For(app).Finish(ctx, nil)
	fmt.Println(status.Ready())
	status, _, _ = ensurer.For(app, ensure.AllowEmpty()).Finish(ctx, nil)
	fmt.Println(status.Ready())
	// Output:
	// false
	// true
}

func ExamplePaused() {
	ctx, app := context.Background(), exampleOwner()
	ensurer := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator")
	_, _ = ensurer.For(app).Object(ctx, coloredSettings("red"))

	for _, paused := range []bool{true, false} {
		result, _ := ensure.Typed(ctx, ensurer.For(app, ensure.Paused(paused)), coloredSettings("blue"))
		fmt.Println(result.Action, result.Changes, result.Object.Data)
	}
	// Output:
	// Skipped [data.color] map[color:red]
	// Updated [data.color] map[color:blue]
}

func ExampleFinalizer() {
	ctx, app := context.Background(), exampleOwner()
	c := ensuretest.NewClient(exampleT{}, nil, app)
	ensurer := ensure.New(c, "shop-operator", printChanges)
	reconcile := func() {
		_ = c.Get(ctx, client.ObjectKeyFromObject(app), app)
		children := ensurer.For(app, ensure.Finalizer("shop.example.com/children"), ensure.Prune(&rbacv1.ClusterRoleList{}))
		_, err := children.Object(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "shop-reader"}})
		_, _, _ = children.Finish(ctx, err)
	}

	reconcile()
	fmt.Println(app.Finalizers)
	_ = c.Delete(ctx, app)
	reconcile()
	fmt.Println(c.Get(ctx, client.ObjectKeyFromObject(app), app))
	// Output:
	// Created ClusterRole shop-reader
	// [shop.example.com/children]
	// Deleted ClusterRole shop-reader
	// serviceaccounts "app" not found
}
