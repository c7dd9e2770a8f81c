package readiness_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestWaitOnACluster(t *testing.T) {
	t.Parallel()
	for name, reader := range map[string]func(testbed) client.Reader{
		"watching": func(c testbed) client.Reader { return c.Client },
		"polling":  func(c testbed) client.Reader { return pollOnly{c.Client} },
		"cached":   func(c testbed) client.Reader { return c.Cached(c.t, c.Config, cache.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTestbed(t)
			r := reader(c)
			obj, _ := workload("Deployment", c.Namespace, "web:1")
			c.create(obj)
			must(t, readiness.Wait(c.ctx, r, obj))
			equal(t, ready("rolled out"), c.explain(obj))

			c.patch(obj, image("typo"))
			var notReady *readiness.NotReadyError
			if err := (readiness.Waiter{Grace: time.Second}).Wait(c.ctx, r, obj); !errors.As(err, &notReady) || c.ctx.Err() != nil {
				t.Fatal(err)
			}
			equal(t, `Deployment `+c.Namespace+`/web: pod P, container app: cannot pull image "web:typo": it is not found in the registry`, podName.ReplaceAllString(notReady.Error(), "pod P"))

			c.patch(obj, image("2"))
			must(t, readiness.Wait(c.ctx, r, obj))
			equal(t, ready("rolled out"), c.explain(obj))
		})
	}
}

func TestAReadyWorkloadCostsOneRead(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	obj, template := workload("Deployment", c.Namespace, "web:1")
	template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	c.create(obj)
	c.reaches(obj, ready(""))
	config, requests := c.Counted()
	counted := pollOnly{c.Direct(t, config, nil)}
	_, err := readiness.Explain(c.ctx, counted, obj)
	must(t, errors.Join(err, readiness.Wait(c.ctx, counted, obj)))
	equal(t, []string{"GET /apis/apps/v1/namespaces/" + c.Namespace + "/deployments/web"}, requests.Take())
}

func TestWaitWithOnlyTheRightToGet(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	obj, _ := workload("Deployment", c.Namespace, "web:slow")
	_, config, err := c.Cluster.AddUser(c.Namespace)
	must(t, err)
	limited := c.Direct(t, config, nil)
	if err := readiness.Wait(c.ctx, limited, obj); !strings.Contains(fmt.Sprint(err), "is forbidden") {
		t.Fatalf("without any right: %v", err)
	}
	c.create(
		&rbacv1.Role{ObjectMeta: c.meta("get"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"get"}}}},
		&rbacv1.RoleBinding{ObjectMeta: c.meta("get"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "get"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: c.Namespace}}},
	)
	cluster.Eventually(t, func() error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: c.Namespace, Verb: "get", Group: "apps", Resource: "deployments"},
		}}
		if err := limited.Create(c.ctx, review); err != nil || !review.Status.Allowed {
			return errors.Join(errors.New("the role is not in force"), err)
		}
		return nil
	})
	c.create(obj)
	must(t, readiness.Wait(c.ctx, limited, obj))
	equal(t, ready("rolled out"), c.explain(obj))
}

func TestWaitNeedsANamespace(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	err := readiness.Wait(c.ctx, c.Client, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}})
	equal(t, "waiting for Secret db: an empty namespace may not be set when a resource name is provided", fmt.Sprint(err))
}

func TestServiceEndpointsOnACluster(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	obj, template := workload("Deployment", c.Namespace, "web:unready")
	service := &corev1.Service{ObjectMeta: c.meta("web"), Spec: corev1.ServiceSpec{Selector: template.Labels, Ports: []corev1.ServicePort{{Port: 80}}}}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: c.meta("web")}
	c.create(obj, service, budget)
	equal(t, ready("has the address "+service.Spec.ClusterIP), readiness.Of(service))
	c.reaches(obj, waiting(readiness.ReasonPodNotReady, ""))
	equal(t, waiting(readiness.ReasonNoEndpoints, "has no ready endpoint"), c.explain(service, readiness.RequireEndpoints()))

	c.patch(obj, image("slow"))
	must(t, readiness.Waiter{Options: []readiness.Option{readiness.RequireEndpoints()}}.Wait(c.ctx, c.Client, service, budget))
	equal(t, readiness.Of(service), c.explain(service, readiness.RequireEndpoints()))
	equal(t, ready("is in force"), c.explain(budget))
}

func TestWaitBeforeTheKindOrTheObjectExists(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	group := c.Namespace + ".example.com"
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "databases." + group}, Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Database", Plural: "databases"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)},
		}}},
	}}
	db := parse(t, group+"/v1 Database", `status: {conditions: [{type: Ready, status: "True"}]}`)
	db.SetNamespace(c.Namespace)
	db.SetGeneration(0)
	var seen []string
	must(t, readiness.Waiter{Progress: func(_ client.Object, s readiness.Status) {
		seen = append(seen, strings.TrimPrefix(s.Message, "Database "+c.Namespace+"/web: "))
		switch len(seen) {
		case 1:
			c.InstallCRDs(t, crd)
		case 2:
			c.create(db.DeepCopy())
		}
	}}.Wait(c.ctx, c.Client, db))
	equal(t, []string{"its kind is not installed", "does not exist", "condition Ready is True"}, seen)

	installed := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}}
	installed.SetName(crd.Name)
	must(t, readiness.Wait(c.ctx, c.Client, installed, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}))
}

func TestWaitWatchesTheRealServer(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	obj, template := workload("Deployment", c.Namespace, "web:1")
	obj.(*appsv1.Deployment).Spec.Replicas = ptr.To[int32](1)
	template.Spec.Volumes = []corev1.Volume{{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "cert"}}}}
	c.create(obj)
	c.reaches(obj, failed(readiness.ReasonContainerConfigError, ""))

	var watched []string
	var gets int
	counting := interceptor.NewClient(c.Client, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			gets++
			return c.Get(ctx, key, obj)
		},
		Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
			w, err := c.Watch(ctx, list, opts...)
			if err == nil {
				watched = append(watched, list.GetObjectKind().GroupVersionKind().Kind)
			}
			return w, err
		},
	})
	err := readiness.Waiter{Grace: 8 * time.Second}.Wait(c.ctx, counting, obj)
	equal(t, true, strings.HasSuffix(fmt.Sprint(err), `cannot mount volume "tls": secret "cert" not found`))
	equal(t, []string{"DeploymentList", "ReplicaSetList", "PodList", "EventList"}, watched)
	// One to begin with and one to end, and at most one for each watch's first event
	// and for three late status updates. Polling takes more.
	if gets > 9 {
		t.Errorf("%d reads of an object that did not change", gets)
	}
}

// client-go logs the body of every reply at high verbosity.
func TestWaitKeepsSecretValuesOutOfTheLog(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	named := metav1.ObjectMeta{Namespace: c.Namespace, Name: "web"}
	c.create(&corev1.Secret{ObjectMeta: named, StringData: map[string]string{"password": "hunter2"}})
	c.create(&corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{"mode": "visible"}})
	config := rest.CopyConfig(c.Config)
	config.ContentType = runtime.ContentTypeJSON // protobuf is logged as a hex dump, which splits a value
	reader := c.Direct(t, config, nil)
	untyped := parse(t, "v1 Secret", ``)
	untyped.SetNamespace(c.Namespace)
	untyped.SetGeneration(0)
	for name, secret := range map[string]client.Object{"typed": &corev1.Secret{ObjectMeta: named}, "unstructured": untyped} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			var logged string
			ctx := logr.NewContext(c.ctx, funcr.New(func(_, line string) {
				mu.Lock()
				defer mu.Unlock()
				logged += line
			}, funcr.Options{Verbosity: 10}))
			must(t, readiness.Wait(ctx, pollOnly{reader}, secret, &corev1.ConfigMap{ObjectMeta: named}))
			if !strings.Contains(logged, "visible") || strings.Contains(logged, base64.StdEncoding.EncodeToString([]byte("hunter2"))) {
				t.Errorf("want the ConfigMap's value in the log, and not the Secret's:\n%s", logged)
			}
		})
	}
}
