package checksum_test

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestMissingInputsAreNamedTogether(t *testing.T) {
	template := pod(t, `
containers:
- env:
  - valueFrom: {secretKeyRef: {name: db, key: user}}
  - valueFrom: {secretKeyRef: {name: db, key: password, optional: true}}
  - valueFrom: {secretKeyRef: {name: db, key: password}}
  - valueFrom: {secretKeyRef: {name: db, key: user}}
  - valueFrom: {secretKeyRef: {name: db, key: host}}
  - valueFrom: {secretKeyRef: {name: db, key: port, optional: true}}
  - valueFrom: {secretKeyRef: {name: db, key: reloaded}}
  envFrom: [{secretRef: {name: db}}, {configMapRef: {name: settings, optional: true}}, {secretRef: {name: extra, optional: true}}]
  volumeMounts: [{name: settings}]
volumes: [{name: settings, configMap: {name: settings}}]`)
	template.Annotations = map[string]string{checksum.Annotation: "old"}
	before := template.DeepCopy()

	err := checksum.Stamp(t.Context(), clientWith(secret("db", "host=hunter2")), shop, template,
		checksum.IncludeSecret("ca", "ca.crt"), checksum.ExcludeSecret("db", "reloaded"))

	var missing *checksum.MissingError
	if !errors.As(err, &missing) {
		t.Fatalf("got %v, want a MissingError", err)
	}
	want := &checksum.MissingError{Namespace: shop, Inputs: []checksum.MissingInput{
		{Kind: "ConfigMap", Name: "settings"},
		{Kind: "Secret", Name: "ca", Keys: []string{"ca.crt"}},
		{Kind: "Secret", Name: "db", Exists: true, Keys: []string{"password", "user"}},
	}}
	if diff := cmp.Diff(want, missing); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(before, template); diff != "" {
		t.Errorf("the template was touched:\n%s", diff)
	}
	var notReady *readiness.NotReadyError
	if !errors.As(err, &notReady) {
		t.Fatal("the error wraps no NotReadyError")
	}
	status := readiness.Waiting("InputMissing", `ConfigMap shop/settings not found; Secret shop/ca not found (needs key "ca.crt"); `+
		`Secret shop/db lacks keys "password", "user"; create what is missing, or drop the reference`)
	if diff := cmp.Diff(status, notReady.Status); diff != "" {
		t.Errorf("status (-want +got):\n%s", diff)
	}
}

// failing fails every list, and every get of the given name.
func failing(c client.WithWatch, name string, err error) client.Reader {
	return interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			if key.Name == name {
				return err
			}
			return c.Get(ctx, key, obj, opts...)
		},
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err },
	})
}

func TestAFailedReadIsNeverMissing(t *testing.T) {
	causes := map[string]error{
		"forbidden":       apierrors.NewForbidden(corev1.Resource("secrets"), "db", errors.New("no")),
		"server time-out": apierrors.NewTimeoutError("slow", 1),
		"deadline":        context.DeadlineExceeded,
	}
	reads := []struct {
		name, spec, want string
		opts             options
	}{
		{"a required object", wholeSecret, "Secret shop/db", nil},
		{"an optional object", `volumes: [{secret: {secretName: db, optional: true}}]`, "Secret shop/db", nil},
		{"beside a missing object", wholeSecret + "\n" + wholeConfigMap, "Secret shop/db", nil},
		{"a selector", noReferences, `Secrets in shop with labels "app=web"`, options{checksum.SelectSecrets(selector("app=web"))}},
	}
	for name, cause := range causes {
		for _, tt := range reads {
			t.Run(name+"/"+tt.name, func(t *testing.T) {
				template := pod(t, tt.spec)
				err := checksum.Stamp(t.Context(), failing(clientWith(), "db", cause), shop, template, tt.opts...)
				var notReady *readiness.NotReadyError
				if !errors.Is(err, cause) || errors.As(err, &notReady) || !strings.Contains(err.Error(), tt.want) {
					t.Errorf("got %v, want only the cause, about %s", err, tt.want)
				}
				if len(validation.ValidateAnnotations(template.Annotations, nil)) == 0 {
					t.Errorf("the template could be written, with %v", template.Annotations)
				}
			})
		}
	}
}

func TestBadInput(t *testing.T) {
	ctx, c, tracker := t.Context(), clientWith(secret("db")), &checksum.Tracker{}
	with := func(opts ...checksum.Option) error { return checksum.Stamp(ctx, c, shop, pod(t, wholeSecret), opts...) }
	edited := func(obj client.Object, value any, path ...string) *unstructured.Unstructured {
		u := toUnstructured(t, obj)
		must(t, unstructured.SetNestedField(u.Object, value, path...))
		return u
	}
	web := deployment(shop, pod(t, wholeSecret))

	tests := []struct {
		name string
		err  error
		want string
	}{
		{"nil template", checksum.Stamp(ctx, c, shop, nil), "the pod template is nil"},
		{"no namespace", checksum.Stamp(ctx, c, "", pod(t, wholeSecret)), "the namespace is empty"},
		{"nil reader", checksum.Stamp(ctx, nil, shop, pod(t, wholeSecret)), "Secret shop/db: the reader is nil"},
		{"nil reader for a selector", checksum.Stamp(ctx, nil, shop, pod(t, noReferences), checksum.SelectSecrets(selector("a"))), "the reader is nil"},
		{"nil in hand", with(checksum.Using(secret("a"), nil)), "argument 2: the object is nil"},
		{"typed nil in hand", with(checksum.Using((*corev1.Secret)(nil))), "the object is nil"},
		{"no name in hand", with(checksum.Using(secret(""))), "the Secret has no name"},
		{"metadata in hand", with(checksum.Using(owner("db"))), "pass a whole Secret or ConfigMap"},
		{"another group's Secret in hand", with(checksum.Using(edited(secret("db"), "example.com/v1", "apiVersion"))), "pass a v1 Secret or ConfigMap"},
		{"a value that is not base64", with(checksum.Using(edited(secret("db"), "hunter2!", "data", "a"))), "Secret shop/db is malformed"},
		{"data that is no map", with(checksum.Using(edited(secret("db"), "hunter2", "data"))), "Secret shop/db is malformed"},
		{"a number for a value", with(checksum.Using(edited(configMap("c"), int64(1), "data", "a"))), "ConfigMap shop/c is malformed"},
		{"including no name", with(checksum.IncludeConfigMap("")), "IncludeConfigMap: the name is empty"},
		{"excluding an empty key", with(checksum.ExcludeSecret("db", "")), `ExcludeSecret: a key of "db" is empty`},
		{"an optional input without a name", with(checksum.OptionalSecret("")), "OptionalSecret: the name is empty"},
		{"nil selector", with(checksum.SelectSecrets(nil)), "SelectSecrets: the selector is nil"},
		{"no HMAC key", with(checksum.HMAC(nil)), "the key has 0 bytes"},
		{"short HMAC key", with(checksum.HMAC([]byte("hunter2"))), "use at least 16"},
		{"nil tracker", with(checksum.Track(nil, owner("a"))), "the tracker is nil"},
		{"typed nil owner", with(checksum.Track(tracker, (*corev1.Pod)(nil))), "the owner is nil"},
		{"two owners", with(checksum.Track(tracker, owner("a")), checksum.Track(tracker, owner("b"))), "given twice"},
		{"indexing another kind", tracker.Index(ctx, nil, &corev1.PodList{}), "cannot index a *v1.PodList"},
		{"nil indexer", tracker.Index(ctx, nil, &corev1.SecretList{}), "the indexer is nil"},
		{"a newline in a missing name", with(checksum.IncludeSecret("a\nb", "c\x1b")), `Secret shop/"a\nb" not found (needs key "c\x1b")`},
		{"a newline in an unreadable name", checksum.Stamp(ctx, nil, "x\n", pod(t, noReferences), checksum.IncludeConfigMap("a\u2028")), `ConfigMap "x\n"/"a\u2028": `},
		{"a newline in a malformed object's name", with(checksum.Using(edited(secret("a\n"), "x", "data"))), `Secret shop/"a\n" is malformed`},
		{"a newline in a workload's name", checksum.StampWorkload(ctx, c, secret("a\n")), `shop/"a\n" is a`},
		{"nil workload", checksum.StampWorkload(ctx, c, (*appsv1.Deployment)(nil)), "the workload is nil"},
		{"not a workload", checksum.StampWorkload(ctx, c, secret("db")), "shop/db is a *v1.Secret"},
		{"workload without a namespace", checksum.StampWorkload(ctx, c, inNamespace(web.DeepCopy(), "")), "lacks a namespace or name"},
		{"workload without a reader", checksum.StampWorkload(ctx, nil, web, checksum.Using(secret("db"))), "Deployment shop/web: the reader is nil"},
		{"workload without a template", checksum.StampWorkload(ctx, c, toUnstructured(t, secret("db"))), "Secret shop/db has no spec.template"},
		{"workload with a malformed template", checksum.StampWorkload(ctx, c, edited(web, "x", "spec", "template", "spec")), "Deployment shop/web has malformed"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if tt.err == nil || !strings.Contains(tt.err.Error(), tt.want) || strings.Contains(tt.err.Error(), "hunter2") {
				t.Errorf("got %v, want an error with %q and no secret value", tt.err, tt.want)
			}
		})
	}
}

// client-go logs the body of every reply at high verbosity.
func TestSecretValuesStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	env := cluster.New(t)
	must(t, env.Client.Create(t.Context(), inNamespace(labelled(secret("db", "password=hunter2"), "app=web"), env.Namespace)))
	must(t, env.Client.Create(t.Context(), inNamespace(configMap("settings", "mode=visible"), env.Namespace)))
	config := rest.CopyConfig(env.Config)
	config.ContentType = runtime.ContentTypeJSON // protobuf is logged as a hex dump, which splits a value
	c := env.Direct(t, config, nil)
	for name, opt := range map[string]checksum.Option{
		"by name":  checksum.IncludeSecret("db"),
		"by label": checksum.SelectSecrets(selector("app=web")),
	} {
		t.Run(name, func(t *testing.T) {
			var logged strings.Builder
			ctx := logr.NewContext(t.Context(), funcr.New(func(_, line string) { logged.WriteString(line) }, funcr.Options{Verbosity: 10}))
			must(t, checksum.Stamp(ctx, c, env.Namespace, pod(t, wholeConfigMap), opt))
			if got := logged.String(); !strings.Contains(got, "visible") || strings.Contains(got, base64.StdEncoding.EncodeToString([]byte("hunter2"))) {
				t.Errorf("want the ConfigMap's value in the log, and not the Secret's:\n%s", got)
			}
		})
	}
}

// Track reports a nil tracker, but a watch delivers its first events before any reconcile.
func TestNilTrackerDoesNotCrashTheWatch(t *testing.T) {
	var tracker *checksum.Tracker
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	defer queue.ShutDown()
	tracker.Secrets().Create(t.Context(), event.CreateEvent{Object: secret("db")}, queue)
	tracker.Forget(client.ObjectKeyFromObject(owner("a")))
	if queue.Len() != 0 {
		t.Errorf("%d requests, want none", queue.Len())
	}
	if err := tracker.Index(t.Context(), nil, &corev1.SecretList{}); err == nil || !strings.Contains(err.Error(), "the tracker is nil") {
		t.Errorf("Index returned %v", err)
	}
}
