package readiness_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/clustertest"
	"github.com/workloadkit/workloadkit/readiness"
)

// cluster is a test's namespace on the real control plane.
type cluster struct {
	*clustertest.Env
	t   *testing.T
	ctx context.Context
}

func newCluster(t *testing.T) cluster {
	env := clustertest.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return cluster{env, t, ctx}
}

func (c cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Namespace, Name: name}
}

func (c cluster) create(objs ...client.Object) {
	c.t.Helper()
	for _, obj := range objs {
		must(c.t, c.Client.Create(c.ctx, obj))
	}
}

// patch takes the inside of a YAML map, and leaves the server's reply in obj.
func (c cluster) patch(obj client.Object, spec string) {
	c.t.Helper()
	data, err := (&unstructured.Unstructured{Object: parse(c.t, "v1 Any", "spec: {"+spec+"}").Object["spec"].(map[string]any)}).MarshalJSON()
	must(c.t, err)
	must(c.t, c.Client.Patch(c.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, data))))
}

func image(tag string) string {
	return `template: {spec: {containers: [{name: app, image: "web:` + tag + `"}]}}`
}

var podName = regexp.MustCompile(`pod web-[a-z0-9-]+`)

// explain reads obj again, and gives its status with the object's name left out and the pod's as P.
func (c cluster) explain(obj client.Object, opts ...readiness.Option) readiness.Status {
	c.t.Helper()
	must(c.t, c.Client.Get(c.ctx, client.ObjectKeyFromObject(obj), obj))
	s, err := readiness.Explain(c.ctx, c.Client, obj, opts...)
	must(c.t, err)
	if _, rest, ok := strings.Cut(s.Message, c.Namespace+"/web: "); ok {
		s.Message = podName.ReplaceAllString(rest, "pod P")
	}
	return s
}

// reaches waits for a status whose message starts with want's.
func (c cluster) reaches(obj client.Object, want readiness.Status) {
	c.t.Helper()
	clustertest.Eventually(c.t, func() error {
		if got := c.explain(obj); got.State != want.State || got.Reason != want.Reason || !strings.HasPrefix(got.Message, want.Message) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

func (c cluster) allowNoPods() {
	quota := &corev1.ResourceQuota{ObjectMeta: c.meta("small"), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")},
	}}
	c.create(quota)
	clustertest.Eventually(c.t, func() error {
		if err := c.Client.Get(c.ctx, client.ObjectKeyFromObject(quota), quota); err != nil || len(quota.Status.Used) == 0 {
			return errors.Join(errors.New("the quota is not in force"), err)
		}
		return nil
	})
}

func TestExplainOnACluster(t *testing.T) {
	t.Parallel()
	withImage := func(image string) func(cluster, *corev1.PodSpec) {
		return func(_ cluster, p *corev1.PodSpec) { p.Containers[0].Image = image }
	}
	withInit := func(image string) func(cluster, *corev1.PodSpec) {
		return func(_ cluster, p *corev1.PodSpec) {
			p.InitContainers = []corev1.Container{{Name: "setup", Image: image}}
		}
	}
	db := corev1.LocalObjectReference{Name: "db"}
	for _, tc := range []struct {
		name  string
		spoil func(cluster, *corev1.PodSpec)
		want  readiness.Status
	}{
		{"an image cannot be pulled", withImage("web:typo"), failed(readiness.ReasonImagePull, `pod P, container app: cannot pull image "web:typo"`)},
		{"a container crashes", withImage("web:crash"), failed(readiness.ReasonCrashing, "pod P, container app: exited with code 1")},
		{"a container runs out of memory", withImage("web:oom"), failed(readiness.ReasonOOMKilled, "pod P, container app: ran out of memory (OOMKilled)")},
		{"an init container cannot be pulled", withInit("setup:typo"), failed(readiness.ReasonImagePull, `pod P, init container setup: cannot pull image "setup:typo"`)},
		{"an init container crashes", withInit("setup:crash"), failed(readiness.ReasonCrashing, "pod P, init container setup: exited with code 1")},
		{"the environment lacks a Secret", func(_ cluster, p *corev1.PodSpec) {
			p.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: db}}}
		}, failed(readiness.ReasonContainerConfig, `pod P, container app: secret "db" not found`)},
		{"a volume lacks a ConfigMap", func(_ cluster, p *corev1.PodSpec) {
			p.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: db}}}}
		}, failed(readiness.ReasonContainerConfig, `pod P: cannot mount volume "config": configmap "db" not found`)},
		{"no node fits", func(_ cluster, p *corev1.PodSpec) { p.NodeSelector = map[string]string{"gpu": "yes"} },
			waiting(readiness.ReasonUnschedulable, "pod P: cannot be scheduled: 0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.")},
		{"the quota is used up", func(c cluster, _ *corev1.PodSpec) { c.allowNoPods() },
			waiting(readiness.ReasonPodsRefused, "cannot create pods: forbidden: exceeded quota: small, requested: pods=1")},
		{"admission refuses the pods", func(_ cluster, p *corev1.PodSpec) { p.PriorityClassName = "urgent" },
			failed(readiness.ReasonPodsRefused, "cannot create pods: forbidden: no PriorityClass with name urgent was found")},
	} {
		for _, kind := range workloadKinds {
			t.Run(kind+"/"+tc.name, func(t *testing.T) {
				t.Parallel()
				c := newCluster(t)
				obj, template := workload(kind, c.Namespace, "web:1")
				tc.spoil(c, &template.Spec)
				c.create(obj)
				want := tc.want
				switch {
				case kind == "Job" && (want.Reason == readiness.ReasonCrashing || want.Reason == readiness.ReasonOOMKilled):
					want.State = readiness.Progressing // it has retries left
				case kind == "DaemonSet" && want.Reason == readiness.ReasonUnschedulable:
					want = ready("rolled out") // it wants no pod
				}
				c.reaches(obj, want)
				must(t, c.Client.Delete(c.ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
			})
		}
	}
}

func TestOnlyTheNewestRevisionIsBlamed(t *testing.T) {
	t.Parallel()
	for kind, strategy := range map[string]string{
		"Deployment":  `strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}`,
		"DaemonSet":   `updateStrategy: {type: OnDelete, rollingUpdate: null}`,
		"StatefulSet": `updateStrategy: {type: OnDelete, rollingUpdate: null}`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			obj, _ := workload(kind, c.Namespace, "web:typo")
			c.create(obj)
			c.reaches(obj, failed(readiness.ReasonImagePull, ""))
			c.patch(obj, image("unready")+", "+strategy)
			clustertest.Eventually(t, func() error {
				s := c.explain(obj)
				if s.State != readiness.Progressing || strings.Contains(s.Message, "typo") {
					t.Fatal(s)
				}
				if s.Reason == readiness.ReasonNotObserved {
					return s.Err()
				}
				return nil
			})
		})
	}
}

func TestTheSameTroubleKeepsItsMessage(t *testing.T) {
	t.Parallel()
	for _, tag := range []string{"typo", "crash"} {
		t.Run(tag, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			obj, _ := workload("Deployment", c.Namespace, "web:"+tag)
			d := obj.(*appsv1.Deployment)
			d.Spec.Replicas, d.Spec.ProgressDeadlineSeconds = ptr.To[int32](1), ptr.To[int32](4)
			c.create(d)
			c.reaches(d, failed(map[string]string{"typo": readiness.ReasonImagePull, "crash": readiness.ReasonCrashing}[tag], ""))
			first := c.explain(d)
			// Until the deadline has passed, the kubelet retries several times.
			clustertest.Eventually(t, func() error {
				if s := c.explain(d); s.Reason != first.Reason || s.Message != first.Message {
					t.Fatalf("%v became %v", first, s)
				}
				if readiness.Of(d).Reason != readiness.ReasonDeadlineExceeded {
					return errors.New("the deadline has not passed")
				}
				return nil
			})
		})
	}
}

func TestALeftOverDeadlineOnACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	obj, _ := workload("Deployment", c.Namespace, "web:slow-unready")
	d := obj.(*appsv1.Deployment)
	d.Spec.ProgressDeadlineSeconds, d.Spec.Strategy.Type = ptr.To[int32](1), appsv1.RecreateDeploymentStrategyType
	c.create(d)
	clustertest.Eventually(t, func() error {
		// With every pod counted there is no more progress that could clear the deadline.
		want := failed(readiness.ReasonPodNotReady, "pod P, container app: is running but not ready")
		if s := c.explain(d); s != want || d.Status.UpdatedReplicas < *d.Spec.Replicas {
			return s.Err()
		}
		return nil
	})

	states, err := c.Client.Watch(c.ctx, &appsv1.DeploymentList{}, client.InNamespace(c.Namespace))
	must(t, err)
	defer states.Stop()
	<-states.ResultChan()
	c.patch(d, image("2")+", progressDeadlineSeconds: 600")
	must(t, readiness.Waiter{Grace: -1}.Wait(c.ctx, c.Client, d))

	for event := range states.ResultChan() {
		state := event.Object.(*appsv1.Deployment)
		if state.Status.ObservedGeneration == d.Generation {
			equal(t, readiness.ReasonDeadlineExceeded, readiness.Of(state).Reason)
			s, err := readiness.Explain(c.ctx, c.Client, state)
			must(t, err)
			equal(t, readiness.Progressing, s.State)
			return
		}
	}
	t.Fatal("the watch ended")
}

func TestWaitOnACluster(t *testing.T) {
	t.Parallel()
	for name, reader := range map[string]func(cluster) client.Reader{
		"watching": func(c cluster) client.Reader { return c.Client },
		"polling":  func(c cluster) client.Reader { return pollOnly{c.Client} },
		"cached":   func(c cluster) client.Reader { return c.Cached(c.t, c.Config, cache.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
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
			equal(t, `Deployment `+c.Namespace+`/web: pod P, container app: cannot pull image "web:typo"`, podName.ReplaceAllString(notReady.Error(), "pod P"))

			c.patch(obj, image("2"))
			must(t, readiness.Wait(c.ctx, r, obj))
			equal(t, ready("rolled out"), c.explain(obj))
		})
	}
}

func TestAReadyWorkloadCostsOneRead(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	obj, _ := workload("Deployment", c.Namespace, "web:1")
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
	c := newCluster(t)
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
	clustertest.Eventually(t, func() error {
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
	c := newCluster(t)
	err := readiness.Wait(c.ctx, c.Client, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}})
	equal(t, "waiting for Secret db: an empty namespace may not be set when a resource name is provided", fmt.Sprint(err))
}

func TestServiceEndpointsOnACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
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
	c := newCluster(t)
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
