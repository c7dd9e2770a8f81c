package ensure_test

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
)

func ExampleAdopt() {
	ctx, app := context.Background(), exampleOwner()
	c := ensuretest.NewClient(exampleT{}, nil, app, coloredSettings("red")) // someone made the ConfigMap by hand

	result, err := ensure.Typed(ctx, ensure.New(c, "shop-operator").For(app), coloredSettings("blue"), ensure.Adopt())
	fmt.Println(result.Object.Data, "belongs to", metav1.GetControllerOf(result.Object).Name, err)
	// Output: map[color:blue] belongs to app <nil>
}

func ExampleTakeOverFrom() {
	ctx, c := context.Background(), ensuretest.NewClient(exampleT{}, nil)
	old := coloredSettings("red")
	old.Data["legacy"] = "true"
	_ = c.Create(ctx, old, client.FieldOwner("old-operator"))
	set := ensure.New(c, "shop-operator").For(nil)

	result, _ := ensure.Typed(ctx, set, coloredSettings("red"), ensure.Adopt())
	fmt.Println(result.Object.Data)
	result, _ = ensure.Typed(ctx, set, coloredSettings("red"), ensure.TakeOverFrom("old-operator"))
	fmt.Println(result.Object.Data)
	// Output:
	// map[color:red legacy:true]
	// map[color:red]
}

func ExampleCreateOnly() {
	set := ensure.New(ensuretest.NewClient(exampleT{}, nil), "shop-operator").For(nil)
	for _, color := range []string{"red", "blue"} {
		result, _ := ensure.Typed(context.Background(), set, coloredSettings(color), ensure.CreateOnly())
		fmt.Println(result.Action, result.Object.Data)
	}
	// Output:
	// Created map[color:red]
	// Unchanged map[color:red]
}

func ExampleRecreateIf() {
	ctx := context.Background()
	set := ensure.New(ensuretest.NewClient(exampleT{}, nil), "shop-operator").For(nil)
	service := &corev1.Service{ObjectMeta: shopMeta("db"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	_, _ = set.Service(ctx, service)

	// A headless Service has no address that its clients could lose.
	ifHeadless := ensure.RecreateIf(func(live client.Object, fields []string) bool {
		fmt.Println("must change:", fields)
		return live.(*corev1.Service).Spec.ClusterIP == corev1.ClusterIPNone
	})
	service.Spec.ClusterIP = ""
	result, _ := set.Service(ctx, service, ifHeadless)
	fmt.Println(result.Action)

	service.Spec.ClusterIP = corev1.ClusterIPNone
	_, err := set.Service(ctx, service, ifHeadless)
	fmt.Println("refused:", err != nil)
	// Output:
	// must change: [spec.clusterIP]
	// Recreated
	// must change: [spec.clusterIP]
	// refused: true
}

func ExampleForeground() {
	ctx, c := context.Background(), ensuretest.NewClient(exampleT{}, nil)
	set := ensure.New(c, "shop-operator").For(nil)
	web, _ := set.Deployment(ctx, exampleDeployment())
	pod := &corev1.Pod{ObjectMeta: shopMeta("web-1")}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(web.Object, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	pod.Finalizers = []string{"example.com/slow-to-stop"}
	_ = c.Create(ctx, pod)

	result, _ := set.Absent(ctx, exampleDeployment(), ensure.Foreground())
	fmt.Println("while the pod stops:", result.Status.State)

	_ = c.Patch(ctx, pod, client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"finalizers": null}}`)))
	result, _ = set.Absent(ctx, exampleDeployment(), ensure.Foreground())
	fmt.Println("once it is gone:", result.Status.State)
	// Output:
	// while the pod stops: Progressing
	// once it is gone: Ready
}

func ExampleIfInstalled() {
	monitor := &unstructured.Unstructured{}
	monitor.SetAPIVersion("monitoring.coreos.com/v1")
	monitor.SetKind("ServiceMonitor")
	monitor.SetNamespace("shop")
	monitor.SetName("web")
	withoutPrometheus := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return &meta.NoKindMatchError{GroupKind: monitor.GroupVersionKind().GroupKind()}
		},
	}).Build()

	result, err := ensure.New(withoutPrometheus, "shop-operator").For(nil).Object(context.Background(), monitor, ensure.IfInstalled())
	fmt.Println(result.Action, result.Status.State, err)
	// Output: Skipped Ready <nil>
}

func ExamplePlainOwnerReference() {
	app := exampleOwner()
	children := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator").For(app)

	result, _ := children.Object(context.Background(), coloredSettings("red"), ensure.PlainOwnerReference())
	reference := result.Object.GetOwnerReferences()[0]
	fmt.Println(reference.Name, "is the controller:", ptr.Deref(reference.Controller, false))
	// Output: app is the controller: false
}

func ExampleNonBlockingOwnerReference() {
	app := exampleOwner()
	children := ensure.New(ensuretest.NewClient(exampleT{}, nil, app), "shop-operator").For(app)

	result, _ := children.Object(context.Background(), coloredSettings("red"), ensure.NonBlockingOwnerReference())
	controller := metav1.GetControllerOf(result.Object)
	fmt.Println("the deletion of", controller.Name, "waits for it:", ptr.Deref(controller.BlockOwnerDeletion, false))
	// Output: the deletion of app waits for it: false
}

func ExampleNoOwnerReference() {
	ctx, app := context.Background(), exampleOwner()
	c := ensuretest.NewClient(exampleT{}, nil, app)
	children := ensure.New(c, "shop-operator").For(app)
	_, _ = children.Object(ctx, &corev1.Secret{ObjectMeta: shopMeta("session-key")})
	_, _ = children.Object(ctx, &corev1.Secret{ObjectMeta: shopMeta("backup-key")}, ensure.NoOwnerReference())

	_ = c.Delete(ctx, app)
	var secrets corev1.SecretList
	_ = c.List(ctx, &secrets)
	for _, secret := range secrets.Items {
		fmt.Println(secret.Name, "outlives its owner")
	}
	// Output: backup-key outlives its owner
}

func ExampleRetain() {
	ctx, app := context.Background(), exampleOwner()
	c := ensuretest.NewClient(exampleT{}, nil, app)
	ensurer := ensure.New(c, "shop-operator")
	key := &corev1.Secret{ObjectMeta: shopMeta("backup-key")}
	_, _ = ensurer.For(app).Object(ctx, key, ensure.Retain())

	_, _, _ = ensurer.For(app, ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(ctx, nil)
	_ = c.Delete(ctx, app)
	fmt.Println("it is still there:", c.Get(ctx, client.ObjectKeyFromObject(key), key) == nil)
	// Output: it is still there: true
}

func ExampleDisposable() {
	ctx, app := context.Background(), exampleOwner()
	c := ensuretest.NewClient(exampleT{}, nil, app)
	ensurer := ensure.New(c, "shop-operator")
	_, _ = ensurer.For(app).Object(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: shopMeta("orders")})
	_, _ = ensurer.For(app).Object(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: shopMeta("thumbnails")}, ensure.Disposable())

	var claims corev1.PersistentVolumeClaimList
	_, _, _ = ensurer.For(app, ensure.Prune(&claims), ensure.AllowEmpty()).Finish(ctx, nil)
	_ = c.List(ctx, &claims)
	for _, claim := range claims.Items {
		fmt.Println(claim.Name, "is not pruned")
	}
	// Output: orders is not pruned
}
