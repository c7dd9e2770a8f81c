package main

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/examples/operator/config"
	"github.com/workloadkit/workloadkit/examples/operator/controller"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

// home is the namespace, and the name, of what the manifests install.
const home = "app-operator"

// installation is the local control plane with the operator's manifests installed.
// The Deployment among them gets stand-in pods, which run nothing.
type installation struct {
	*cluster.Env
	token string // of the operator's ServiceAccount
}

func install(t *testing.T) *installation {
	t.Helper()
	c := &installation{Env: cluster.New(t)}
	c.Client = c.Direct(t, c.Config, controller.NewScheme())
	resources, err := config.Resources()
	must(t, err)
	must(t, config.Install(t.Context(), c.Client, resources...))

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: home}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 3600)}}
	must(t, c.Client.SubResource("token").Create(t.Context(), account, request))
	c.token = request.Status.Token

	// The authorizer learns of bindings through a cache. The RoleBinding is applied last.
	cluster.Eventually(t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + home + ":" + home,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: home, Verb: "get", Group: "coordination.k8s.io", Resource: "leases"},
		}}
		if err := c.Client.Create(t.Context(), review); err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("the operator may not read its Lease: %s", review.Status.Reason)
	})
	return c
}

// newApp returns an App with a file, a port, and an env var from the Secret of its own name.
func newApp(namespace, name string, replicas int32) (*v1.App, *corev1.Secret) {
	objectMeta := metav1.ObjectMeta{Namespace: namespace, Name: name}
	env := `{"spec": {"containers": [{"name": "app", "env": [{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": %q, "key": "password"}}}]}]}}`
	app := &v1.App{ObjectMeta: objectMeta, Spec: v1.AppSpec{
		Image:       "web:1",
		Replicas:    &replicas,
		Files:       map[string]string{"app.conf": "one"},
		Ports:       []v1.Port{{Name: "http", Port: 8080}},
		PodTemplate: &runtime.RawExtension{Raw: fmt.Appendf(nil, env, name)},
	}}
	return app, &corev1.Secret{ObjectMeta: objectMeta, StringData: map[string]string{"password": "first"}}
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// readyApp creates an App of three replicas, and waits for it.
func (c *installation) readyApp(t *testing.T, name string) *v1.App {
	t.Helper()
	app, secret := newApp(c.Namespace, name, 3)
	must(t, c.Client.Create(t.Context(), secret))
	must(t, c.Client.Create(t.Context(), app))
	c.awaitCondition(t, app, "Ready", "")
	return app
}

// awaitCondition waits until the Ready condition of app's generation has this reason, and text in its message.
func (c *installation) awaitCondition(t *testing.T, app *v1.App, reason, text string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		live := &v1.App{}
		if err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(app), live); err != nil {
			return err
		}
		got := meta.FindStatusCondition(live.Status.Conditions, v1.ConditionReady)
		if got == nil || got.ObservedGeneration != live.Generation || got.Reason != reason ||
			!strings.Contains(got.Message, text) || (got.Status == metav1.ConditionTrue) != (reason == "Ready") {
			return fmt.Errorf("generation %d has the condition %+v, want the reason %s and %q", live.Generation, got, reason, text)
		}
		return nil
	})
}

// count returns how many objects of a kind carry app's label.
func (c *installation) count(t *testing.T, app *v1.App, kind client.ObjectList) int {
	t.Helper()
	must(t, c.Client.List(t.Context(), kind, client.InNamespace(app.Namespace), client.MatchingLabels{"app.kubernetes.io/name": app.Name}))
	return meta.LenList(kind)
}

func (c *installation) awaitCount(t *testing.T, app *v1.App, kind client.ObjectList, want int) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if got := c.count(t, app, kind); got != want {
			return fmt.Errorf("%T has %d items, want %d", kind, got, want)
		}
		return nil
	})
}

func (c *installation) deployment(t *testing.T, app *v1.App) *appsv1.Deployment {
	t.Helper()
	deployment := &appsv1.Deployment{}
	must(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(app), deployment))
	return deployment
}
