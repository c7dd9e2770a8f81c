package migration

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	cluster.Main(m)
}

// A stage is a namespace with one App.
type stage struct {
	t           *testing.T
	ctx         context.Context
	env         *cluster.Env
	client      client.Client
	app         *App
	accounts    accounts
	oldManagers []string
}

func newStage(t *testing.T, version string) *stage {
	s := &stage{t: t, ctx: t.Context(), env: cluster.New(t), oldManagers: []string{"manager"}}
	s.env.InstallCRDs(t, fixture.CRD(appKind))
	scheme := runtime.NewScheme()
	cluster.Must(t, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(appKind.GroupVersion(), &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, appKind.GroupVersion())
	s.client = s.env.Direct(t, s.env.Config, scheme)
	s.app = &App{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.env.Namespace, Name: "shop"},
		Spec: AppSpec{Version: version, Schema: "1", Storage: resource.MustParse("1Gi"), Overrides: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			ServiceAccountName: "web",
			Containers:         []corev1.Container{{Name: "app", WorkingDir: "/srv", Env: []corev1.EnvVar{{Name: "DEBUG", Value: "1"}}}},
		}}},
	}
	cluster.Must(t, s.client.Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.env.Namespace, Name: "web"}}))
	cluster.Eventually(t, func() error { return s.client.Create(s.ctx, s.app) })
	return s
}

// runHandMade reconciles until the App is Ready, and isDone is true of it.
func (s *stage) runHandMade(isDone func(*App) bool) {
	s.t.Helper()
	r := &handMade{client.WithFieldOwner(s.client, "manager"), &s.accounts}
	cluster.Eventually(s.t, func() error {
		app := live(s, s.app)
		if err := r.reconcile(s.ctx, app); err != nil || app.Status.Phase == "Running" && isDone(app) {
			return err
		}
		return fmt.Errorf("the status is %+v", app.Status)
	})
}

func isMigrated(app *App) bool { return app.Status.Migrated == app.Spec.Schema }

// startPort runs the port in a manager of its own.
func (s *stage) startPort() (stop func()) {
	mgr, err := manager.New(s.env.Config, manager.Options{
		Scheme: s.client.Scheme(), Metrics: metrics.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{s.env.Namespace: {}}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	cluster.Must(s.t, err)
	r := &Reconciler{accounts: &s.accounts, oldManagers: s.oldManagers}
	cluster.Must(s.t, r.setUp(s.ctx, mgr, configFor(s.env.Namespace)))
	ctx, cancel := context.WithCancel(s.ctx)
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		cluster.Must(s.t, <-ended)
	})
	s.t.Cleanup(stop)
	return stop
}

// awaitReport waits for the port's Ready on this generation. The hand-made operator's names none.
func (s *stage) awaitReport(want metav1.ConditionStatus) (app *App) {
	s.t.Helper()
	cluster.Eventually(s.t, func() error {
		app = live(s, s.app)
		if ready := meta.FindStatusCondition(app.Status.Conditions, "Ready"); ready == nil || ready.Status != want || ready.ObservedGeneration != app.Generation {
			return fmt.Errorf("want Ready=%s, have %+v", want, app.Status)
		}
		return nil
	})
	return app
}

// rollouts counts those of the Deployment and of the StatefulSet since their creation.
type rollouts struct{ Web, DB int }

func (s *stage) expectRollouts(want rollouts) {
	s.t.Helper()
	cluster.Eventually(s.t, func() error {
		web, db := s.web(), live(s, statefulSet(s.app))
		if web.Status.ObservedGeneration != web.Generation || db.Status.ObservedGeneration != db.Generation {
			return fmt.Errorf("a workload is yet to be observed: %+v, %+v", web.Status, db.Status)
		}
		webRevision, err := strconv.Atoi(web.Annotations["deployment.kubernetes.io/revision"])
		dbRevision := live(s, &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Status.UpdateRevision}}).Revision
		if got := (rollouts{webRevision - 1, int(dbRevision) - 1}); got != want {
			return fmt.Errorf("want the rollouts %+v, have %+v", want, got)
		}
		return err
	})
}

// content returns what the children have apart from what tells two installations apart: allocations, keyed checksums and the library's notes.
func (s *stage) content() []any {
	web, db, svc, secret := s.web(), live(s, statefulSet(s.app)), live(s, service(s.app)), live(s, credentials(s.app))
	svc.Spec.ClusterIP, svc.Spec.ClusterIPs = "", nil
	content := []any{len(secret.Data), secret.Type}
	for _, m := range []*metav1.ObjectMeta{&web.ObjectMeta, &web.Spec.Template.ObjectMeta, &db.ObjectMeta, &db.Spec.Template.ObjectMeta, &svc.ObjectMeta, &secret.ObjectMeta} {
		isNote := func(key, _ string) bool {
			return strings.HasPrefix(key, "workloadkit/") && key != "workloadkit/deferred-rollout" || key == "deployment.kubernetes.io/revision"
		}
		maps.DeleteFunc(m.Labels, isNote)
		maps.DeleteFunc(m.Annotations, isNote)
		content = append(content, fmt.Sprint(m.Name, m.Labels, m.Annotations, len(m.OwnerReferences)))
		m.Annotations = nil
	}
	return append(content, web.Spec, db.Spec, svc.Spec)
}

func (s *stage) web() *appsv1.Deployment {
	return live(s, &appsv1.Deployment{ObjectMeta: named(s.app, "web")})
}

func (s *stage) password() any {
	password, _ := s.accounts.passwords.Load(s.app.Name)
	return password
}

func (s *stage) patch(manager string, obj client.Object, patch string) {
	s.t.Helper()
	cluster.Must(s.t, s.client.Patch(s.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager)))
}

func live[T any, P interface {
	*T
	client.Object
}](s *stage, obj P) P {
	s.t.Helper()
	found := P(new(T))
	cluster.Must(s.t, s.client.Get(s.ctx, client.ObjectKeyFromObject(obj), found))
	return found
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
