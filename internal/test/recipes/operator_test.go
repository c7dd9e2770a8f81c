package recipes

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func TestMain(m *testing.M) { cluster.Main(m) }

type syncFunc = func(context.Context, *ensure.Set, *App) error

// An operator reconciles one App whenever its test says so.
type operator struct {
	t       *testing.T
	ctx     context.Context
	env     *cluster.Env
	client  client.Client
	config  wiring.Config
	kit     *wiring.Kit
	app     *App
	changes []ensure.Change
}

func newOperator(t *testing.T) *operator {
	t.Parallel()
	o := &operator{t: t, ctx: t.Context(), env: cluster.New(t)}
	o.env.InstallCRDs(t, fixture.CRD(appKind))
	scheme := runtime.NewScheme()
	cluster.Must(t, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(appKind.GroupVersion(), &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, appKind.GroupVersion())
	o.client = o.env.Direct(t, o.env.Config, scheme)
	o.config = wiring.Config{
		Name: "shop", For: &App{}, Namespaces: []string{o.env.Namespace},
		Children:       []client.Object{&appsv1.Deployment{}, &corev1.Service{}, &corev1.ConfigMap{}, &batchv1.Job{}, &autoscalingv2.HorizontalPodAutoscaler{}},
		EnsurerOptions: []ensure.EnsurerOption{ensure.WithHook(func(_ context.Context, change ensure.Change) { o.changes = append(o.changes, change) })},
	}
	o.app = o.createApp("web")
	o.restart()
	return o
}

func (o *operator) createApp(name string) *App {
	app := &App{ObjectMeta: metav1.ObjectMeta{Namespace: o.env.Namespace, Name: name}}
	app.Spec.Image = "web:1"
	cluster.Eventually(o.t, func() error { return o.client.Create(o.ctx, app) })
	return app
}

func (o *operator) restart() {
	var err error
	o.kit, err = wiring.NewWithoutManager(o.client, o.config)
	cluster.Must(o.t, err)
}

func (o *operator) try(sync syncFunc) error {
	o.app = live(o, o.app)
	children := o.kit.For(o.app)
	_, err := children.Report(o.ctx, sync(o.ctx, children, o.app), &o.app.Status.Conditions)
	return err
}

// expect reconciles once, and compares what that has changed, as in "Updated Deployment".
func (o *operator) expect(sync syncFunc, want ...string) {
	o.t.Helper()
	o.changes = nil
	cluster.Must(o.t, o.try(sync))
	var got []string
	for _, change := range o.changes {
		got = append(got, string(change.Action)+" "+change.Kind.Kind)
	}
	equal(o.t, fmt.Sprint("changes ", o.changes), want, got)
}

// settled checks that nothing is written, by this process or by a new one.
func (o *operator) settled(sync syncFunc) {
	o.t.Helper()
	o.expect(sync)
	o.restart()
	o.expect(sync)
}

// until reconciles until the App has a condition that is true.
func (o *operator) until(sync syncFunc, condition string) {
	o.t.Helper()
	cluster.Eventually(o.t, func() error {
		cluster.Must(o.t, o.try(sync))
		if !meta.IsStatusConditionTrue(o.app.Status.Conditions, condition) {
			return fmt.Errorf("want %s, have %v", condition, o.app.Status.Conditions)
		}
		return nil
	})
}

func (o *operator) patch(manager string, obj client.Object, format string, args ...any) {
	o.t.Helper()
	cluster.Must(o.t, o.client.Patch(o.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)), client.FieldOwner(manager)))
}

func (o *operator) exists(obj client.Object) bool {
	o.t.Helper()
	err := o.client.Get(o.ctx, client.ObjectKeyFromObject(obj), obj)
	cluster.Must(o.t, client.IgnoreNotFound(err))
	return err == nil
}

func live[T any, P interface {
	*T
	client.Object
}](o *operator, obj P) P {
	o.t.Helper()
	found := P(new(T))
	cluster.Must(o.t, o.client.Get(o.ctx, client.ObjectKeyFromObject(obj), found))
	return found
}

// ensuring is the reconcile of an operator that follows no recipe.
func ensuring[T client.Object](build func(*App) T) syncFunc {
	return func(ctx context.Context, children *ensure.Set, app *App) error {
		_, err := children.Object(ctx, build(app))
		return err
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually[T any](t *testing.T, what string, want T, get func() T) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if diff := cmp.Diff(want, get()); diff != "" {
			return fmt.Errorf("%s (-want +got):\n%s", what, diff)
		}
		return nil
	})
}
