package wiring_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
)

// exampleT stands in for the *testing.T that package ensuretest wants, and an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper() {}

func inShop(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

// exampleKit returns a Kit on a cluster in memory, and the App that this holds.
func exampleKit(config wiring.Config) (*wiring.Kit, client.Client, *v1.App) {
	scheme := runtime.NewScheme()
	_ = clientgoscheme.AddToScheme(scheme)
	_ = v1.AddToScheme(scheme)
	app := &v1.App{ObjectMeta: inShop("web")}
	c := ensuretest.NewClient(exampleT{}, scheme, app)
	kit, err := wiring.NewWithoutManager(c, config)
	if err != nil {
		log.Fatal(err)
	}
	return kit, c, app
}

type serviceReconciler struct{ kit *wiring.Kit }

func (r serviceReconciler) Reconcile(ctx context.Context, app *v1.App) (reconcile.Result, error) {
	children := r.kit.For(app)
	_, err := children.Service(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	})
	return children.Report(ctx, err, &app.Status.Conditions)
}

// New asks an API server for the operator's rights, so this example is compiled and not run.
func ExampleNew() {
	var mgr manager.Manager // from ctrl.NewManager

	kit, builder, err := wiring.New(context.Background(), mgr, wiring.Config{
		Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.Service{}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := builder.Complete(reconcile.AsReconciler(mgr.GetClient(), serviceReconciler{kit})); err != nil {
		log.Fatal(err)
	}
}

func ExampleNewWithoutManager() {
	scheme := runtime.NewScheme()
	_ = clientgoscheme.AddToScheme(scheme)
	_ = v1.AddToScheme(scheme)
	app := &v1.App{ObjectMeta: inShop("web")}
	c := ensuretest.NewClient(exampleT{}, scheme, app)

	kit, _ := wiring.NewWithoutManager(c, wiring.Config{Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.Service{}}})
	_, err := serviceReconciler{kit}.Reconcile(context.Background(), app)
	fmt.Println(app.Status.Conditions[0].Type, app.Status.Conditions[0].Status, err)
	// Output: Ready True <nil>
}

func ExampleKit_For() {
	ctx := context.Background()
	kit, c, app := exampleKit(wiring.Config{Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.Service{}}})

	// The second reconcile no longer asks for the first Service, so that is pruned.
	for _, name := range []string{"old", "new"} {
		children := kit.For(app)
		_, err := children.Service(ctx, &corev1.Service{ObjectMeta: inShop(name)})
		_, _ = children.Report(ctx, err, &app.Status.Conditions)
	}
	var services corev1.ServiceList
	_ = c.List(ctx, &services)
	fmt.Println(len(services.Items), services.Items[0].Name)
	// Output: 1 new
}

func ExampleKit_Stamp() {
	ctx := context.Background()
	kit, _, app := exampleKit(wiring.Config{Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}}})

	for _, mode := range []string{"slow", "slow", "fast"} {
		children := kit.For(app)
		_, _ = children.Object(ctx, &corev1.ConfigMap{ObjectMeta: inShop("settings"), Data: map[string]string{"mode": mode}})
		web := &appsv1.Deployment{ObjectMeta: inShop("web")}
		if err := kit.Stamp(ctx, children, web, checksum.IncludeConfigMap("settings")); err != nil {
			log.Fatal(err)
		}
		result, _ := children.Deployment(ctx, web)
		fmt.Println(result.Action, "restarts:", result.Restarts)
	}
	// Output:
	// Created restarts: false
	// Unchanged restarts: false
	// Updated restarts: true
}

func ExampleConfig_children() {
	kit, _, app := exampleKit(wiring.Config{Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.Service{}}})

	_, err := kit.For(app).Object(context.Background(), &corev1.ConfigMap{ObjectMeta: inShop("settings")})
	fmt.Println(err)
	// Output: ConfigMap shop/settings: the operator does not watch its kind; add v1 ConfigMap to wiring.Config.Children
}

func ExampleConfig_optionalChildren() {
	monitor := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor"}}
	}
	kit, _, app := exampleKit(wiring.Config{Name: "shop", For: &v1.App{}, OptionalChildren: []client.Object{monitor()}})

	desired := monitor()
	desired.SetNamespace("shop")
	desired.SetName("web")
	// This cluster serves every kind. On one that lacks the CRD, the action is Skipped.
	result, err := kit.For(app).Object(context.Background(), desired, ensure.IfInstalled())
	fmt.Println(result.Action, err)
	// Output: Created <nil>
}

func ExampleConfig_finalizer() {
	ctx := context.Background()
	kit, _, app := exampleKit(wiring.Config{
		Name: "shop", For: &v1.App{}, Children: []client.Object{&rbacv1.ClusterRole{}},
		Finalizer: "shop.example.com/children",
	})

	children := kit.For(app)
	_, err := children.Object(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "shop-reader"}})
	_, err = children.Report(ctx, err, &app.Status.Conditions)
	fmt.Println(app.Finalizers, err)
	// Output: [shop.example.com/children] <nil>
}

func ExampleConfig_namespaces() {
	kit, _, app := exampleKit(wiring.Config{
		Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.ConfigMap{}},
		Namespaces: []string{"shop"},
	})

	dashboard := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "monitoring", Name: "orders"}}
	_, err := kit.For(app).Object(context.Background(), dashboard, ensure.NoOwnerReference())
	fmt.Println(err)
	// Output: ConfigMap monitoring/orders: the operator does not watch the namespace monitoring; add it to wiring.Config.Namespaces
}

func ExampleConfig_noInputs() {
	kit, _, app := exampleKit(wiring.Config{
		Name: "shop", For: &v1.App{}, Children: []client.Object{&appsv1.Deployment{}},
		NoInputs: true, // the operator needs no right to Secrets, and cannot stamp
	})

	fmt.Println(kit.Stamp(context.Background(), kit.For(app), &appsv1.Deployment{ObjectMeta: inShop("web")}))
	// Output: no watch would notice a change of a Secret or ConfigMap; drop wiring.Config.NoInputs
}

func ExampleConfig_ensurerOptions() {
	kit, _, app := exampleKit(wiring.Config{
		Name: "shop", For: &v1.App{}, Children: []client.Object{&corev1.Service{}},
		EnsurerOptions: []ensure.EnsurerOption{ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) })},
	})

	_, _ = serviceReconciler{kit}.Reconcile(context.Background(), app)
	// Output: Created Service shop/web
}
