package checksum_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/workloadkit/workloadkit/checksum"
)

// queue records the names of the owners that a handler adds.
type queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	names []string
}

func (q *queue) Add(r reconcile.Request) { q.names = append(q.names, r.Name) }

// woken returns who h enqueues when before becomes after. Either may be nil.
func woken(h handler.EventHandler, before, after client.Object) []string {
	ctx, q := context.Background(), &queue{}
	switch {
	case before == nil:
		h.Create(ctx, event.CreateEvent{Object: after}, q)
	case after == nil:
		h.Delete(ctx, event.DeleteEvent{Object: before}, q)
	default:
		h.Update(ctx, event.UpdateEvent{ObjectOld: before, ObjectNew: after}, q)
	}
	slices.Sort(q.names)
	return q.names
}

func wantWoken(t *testing.T, h handler.EventHandler, created client.Object, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, woken(h, nil, created)); diff != "" {
		t.Errorf("owners woken by %s (-want +got):\n%s", created.GetName(), diff)
	}
}

func TestTrackerEnqueuesJustTheUsers(t *testing.T) {
	tracker, c := &checksum.Tracker{}, clientWith(secret("db", "password=1"))
	stamp(t, c, wholeSecret, checksum.Track(tracker, owner("whole")))
	stamp(t, c, passwordOnly, checksum.Track(tracker, inNamespace(owner("cluster-scoped"), "")))
	stamp(t, c, `volumes: [{configMap: {name: extra, optional: true}}]`, checksum.Track(tracker, owner("optional")))
	stamp(t, c, noReferences, checksum.SelectConfigMaps(selector("app=web")), checksum.Track(tracker, owner("selects")))
	stamp(t, c, wholeSecret, checksum.ExcludeSecret("db"), checksum.Track(tracker, owner("excludes")))
	stamp(t, c, `imagePullSecrets: [{name: db}]`, checksum.Track(tracker, owner("pulls")))
	if checksum.Stamp(t.Context(), c, shop, pod(t, `containers: [{envFrom: [{configMapRef: {name: settings}}]}]`), checksum.Track(tracker, owner("waits"))) == nil {
		t.Fatal("a missing input gave no error")
	}
	refusing := failing(c, "hidden", errors.New("refused"))
	if checksum.Stamp(t.Context(), refusing, shop, pod(t, noReferences), checksum.IncludeSecret("hidden"), checksum.Track(tracker, owner("fails"))) == nil {
		t.Fatal("a failed read gave no error")
	}
	secrets, configMaps := tracker.Secrets(), tracker.ConfigMaps()
	users, matching := []string{"cluster-scoped", "whole"}, labelled(configMap("a"), "app=web,tier=front")

	tests := []struct {
		name          string
		handler       handler.EventHandler
		before, after client.Object
		want          []string
	}{
		{"an input changes", secrets, secret("db"), secret("db", "a=1"), users},
		{"an input is deleted", secrets, secret("db"), nil, users},
		{"the watch has only metadata", secrets, nil, &metav1.PartialObjectMetadata{ObjectMeta: secret("db").ObjectMeta}, users},
		{"an optional input appears", configMaps, nil, configMap("extra"), []string{"optional"}},
		{"a required input appears", configMaps, nil, configMap("settings"), []string{"waits"}},
		{"an input that could not be read changes", secrets, secret("hidden"), secret("hidden"), []string{"fails"}},
		{"an object starts to match", configMaps, configMap("a"), matching, []string{"selects"}},
		{"an object stops matching", configMaps, matching, configMap("a"), []string{"selects"}},
		{"a matching object changes", configMaps, matching, matching, []string{"selects"}},
		{"other labels", configMaps, nil, labelled(configMap("a"), "app=api"), nil},
		{"the same labels on the other kind", secrets, nil, labelled(secret("a"), "app=web"), nil},
		{"the same name on the other kind", configMaps, nil, configMap("db"), nil},
		{"another namespace", configMaps, nil, inNamespace(labelled(configMap("settings"), "app=web"), "other"), nil},
		{"an event without an object", secrets, nil, nil, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, woken(tt.handler, tt.before, tt.after)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	t.Run("a forgotten owner", func(t *testing.T) {
		tracker.Forget(client.ObjectKeyFromObject(owner("whole")))
		tracker.Forget(client.ObjectKeyFromObject(owner("never tracked")))
		wantWoken(t, secrets, secret("db"), "cluster-scoped")
	})
}

func TestAnInputThatArrivesDuringTheReadWakesItsOwner(t *testing.T) {
	tracker, reads := &checksum.Tracker{}, 0
	c := interceptor.NewClient(clientWith(), interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
			reads++
			wantWoken(t, tracker.Secrets(), secret("db"), "app")
			wantWoken(t, tracker.ConfigMaps(), labelled(configMap("a"), "app=web"), "app")
			return nil
		},
	})
	err := checksum.Stamp(t.Context(), c, shop, pod(t, wholeSecret), checksum.SelectConfigMaps(selector("app=web")), checksum.Track(tracker, owner("app")))
	if missing := new(checksum.MissingError); !errors.As(err, &missing) || reads != 1 {
		t.Errorf("got %v after %d lists, want a MissingError after one", err, reads)
	}
}

// trackSecrets stamps one template for each name.
func trackSecrets(ctx context.Context, tracker *checksum.Tracker, app client.Object, names ...string) error {
	var errs []error
	for _, name := range names {
		errs = append(errs, checksum.Stamp(ctx, nil, shop, &corev1.PodTemplateSpec{},
			checksum.IncludeSecret(name), checksum.Using(secret(name)), checksum.Track(tracker, app)))
	}
	return errors.Join(errs...)
}

func TestCallsAddUpWithinAReconcile(t *testing.T) {
	tracker, app := &checksum.Tracker{}, owner("app")
	work, done := make(chan []string, 1), make(chan error)
	c, err := controller.NewUnmanaged("test", controller.Options{
		SkipNameValidation: ptr.To(true),
		Reconciler: reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			done <- trackSecrets(ctx, tracker, app, <-work...)
			return reconcile.Result{}, nil
		}),
	})
	must(t, err)
	events := make(chan event.GenericEvent)
	must(t, c.Watch(source.Channel(events, &handler.EnqueueRequestForObject{})))
	run(t, c.Start)
	reconcileWith := func(names ...string) {
		work <- names
		events <- event.GenericEvent{Object: app}
		must(t, <-done)
	}

	reconcileWith("web", "worker")
	wantWoken(t, tracker.Secrets(), secret("web"), "app")
	wantWoken(t, tracker.Secrets(), secret("worker"), "app")

	reconcileWith("worker")
	wantWoken(t, tracker.Secrets(), secret("web"))
	wantWoken(t, tracker.Secrets(), secret("worker"), "app")

	// The first call repeats all of the last reconcile.
	reconcileWith("worker", "web")
	wantWoken(t, tracker.Secrets(), secret("web"), "app")
	wantWoken(t, tracker.Secrets(), secret("worker"), "app")

	reconcileWith("web")
	reconcileWith("cron")
	wantWoken(t, tracker.Secrets(), secret("web"))
	wantWoken(t, tracker.Secrets(), secret("cron"), "app")
}

// run keeps start running until the test ends.
func run(t *testing.T, start func(context.Context) error) {
	stopped := make(chan error, 1)
	go func() { stopped <- start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
}

func TestCallsOutsideAControllerAddUpWithinAGeneration(t *testing.T) {
	tracker, app := &checksum.Tracker{}, owner("app")
	must(t, trackSecrets(t.Context(), tracker, app, "web", "worker"))
	wantWoken(t, tracker.Secrets(), secret("web"), "app")

	app.Generation++
	must(t, trackSecrets(t.Context(), tracker, app, "worker"))
	wantWoken(t, tracker.Secrets(), secret("web"))
	wantWoken(t, tracker.Secrets(), secret("worker"), "app")

	app.UID = "re-created"
	stamp(t, nil, noReferences, checksum.Track(tracker, app))
	wantWoken(t, tracker.Secrets(), secret("worker"))
}

func TestTrackerUnderConcurrentUse(t *testing.T) {
	tracker := &checksum.Tracker{}
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			app := owner(fmt.Sprint("app-", i))
			for range 200 {
				app.Generation++
				if err := trackSecrets(t.Context(), tracker, app, "shared"); err != nil {
					t.Error(err)
				}
				if !slices.Contains(woken(tracker.Secrets(), nil, secret("shared")), app.Name) {
					t.Errorf("%s was not woken", app.Name)
				}
			}
			tracker.Forget(client.ObjectKeyFromObject(app))
		})
	}
	wg.Wait()
	wantWoken(t, tracker.Secrets(), secret("shared"))
}
