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
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// cluster is a test's namespace on the real control plane.
type testbed struct {
	*cluster.Env
	t   *testing.T
	ctx context.Context
}

func newTestbed(t *testing.T) testbed {
	env := cluster.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return testbed{env, t, ctx}
}

func (c testbed) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Namespace, Name: name}
}

func (c testbed) create(objs ...client.Object) {
	c.t.Helper()
	for _, obj := range objs {
		must(c.t, c.Client.Create(c.ctx, obj))
	}
}

// patch takes the inside of a YAML map, and leaves the server's reply in obj.
func (c testbed) patch(obj client.Object, spec string) {
	c.t.Helper()
	data, err := (&unstructured.Unstructured{Object: parse(c.t, "v1 Any", "spec: {"+spec+"}").Object["spec"].(map[string]any)}).MarshalJSON()
	must(c.t, err)
	must(c.t, c.Client.Patch(c.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, data))))
}

func image(tag string) string {
	return `template: {spec: {containers: [{name: app, image: "web:` + tag + `"}]}}`
}

var podName = regexp.MustCompile(`pod web-[a-z0-9*-]+( on node node-\d)?`)

// explain reads obj again, and gives its status with the object's name left out and the pod's as P.
func (c testbed) explain(obj client.Object, opts ...readiness.Option) readiness.Status {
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
func (c testbed) reaches(obj client.Object, want readiness.Status) {
	c.t.Helper()
	cluster.Eventually(c.t, func() error {
		if got := c.explain(obj); got.State != want.State || got.Reason != want.Reason || !strings.HasPrefix(got.Message, want.Message) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

func (c testbed) allowNoPods() {
	quota := &corev1.ResourceQuota{ObjectMeta: c.meta("small"), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")},
	}}
	c.create(quota)
	cluster.Eventually(c.t, func() error {
		if err := c.Client.Get(c.ctx, client.ObjectKeyFromObject(quota), quota); err != nil || len(quota.Status.Used) == 0 {
			return errors.Join(errors.New("the quota is not in force"), err)
		}
		return nil
	})
}

func TestExplainOnACluster(t *testing.T) {
	t.Parallel()
	withImage := func(image string) func(testbed, *corev1.PodSpec) {
		return func(_ testbed, p *corev1.PodSpec) { p.Containers[0].Image = image }
	}
	withInit := func(image string) func(testbed, *corev1.PodSpec) {
		return func(_ testbed, p *corev1.PodSpec) {
			p.InitContainers = []corev1.Container{{Name: "setup", Image: image}}
		}
	}
	db := corev1.LocalObjectReference{Name: "db"}
	for _, tc := range []struct {
		name  string
		spoil func(testbed, *corev1.PodSpec)
		want  readiness.Status
	}{
		{"an image cannot be pulled", withImage("web:typo"), failed(readiness.ReasonImagePullFailed, `pod P, container app: cannot pull image "web:typo"`)},
		{"a container crashes", withImage("web:crash"), failed(readiness.ReasonCrashing, "pod P, container app: exited with code 1")},
		{"a container runs out of memory", withImage("web:oom"), failed(readiness.ReasonOOMKilled, "pod P, container app: ran out of memory (OOMKilled)")},
		{"an init container cannot be pulled", withInit("setup:typo"), failed(readiness.ReasonImagePullFailed, `pod P, init container setup: cannot pull image "setup:typo"`)},
		{"an init container crashes", withInit("setup:crash"), failed(readiness.ReasonCrashing, "pod P, init container setup: exited with code 1")},
		{"the environment lacks a Secret", func(_ testbed, p *corev1.PodSpec) {
			p.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: db}}}
		}, failed(readiness.ReasonContainerConfigError, `pod P, container app: secret "db" not found`)},
		{"a volume lacks a ConfigMap", func(_ testbed, p *corev1.PodSpec) {
			p.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: db}}}}
		}, failed(readiness.ReasonContainerConfigError, `pod P: cannot mount volume "config": configmap "db" not found`)},
		{"no node fits", func(_ testbed, p *corev1.PodSpec) { p.NodeSelector = map[string]string{"gpu": "yes"} },
			waiting(readiness.ReasonUnschedulable, "pod P: cannot be scheduled: node(s) didn't match Pod's node affinity/selector")},
		{"the quota is used up", func(c testbed, _ *corev1.PodSpec) { c.allowNoPods() },
			waiting(readiness.ReasonPodsRefused, "cannot create pods: forbidden: exceeded quota: small, requested: pods=1")},
		{"admission refuses the pods", func(c testbed, p *corev1.PodSpec) {
			label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}`))
			must(c.t, c.Client.Patch(c.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}, label))
			p.HostPID = true
			cluster.Eventually(c.t, func() error {
				if err := c.Client.Create(c.ctx, &corev1.Pod{ObjectMeta: c.meta("trial"), Spec: *p}, client.DryRunAll); !strings.Contains(fmt.Sprint(err), "PodSecurity") {
					return fmt.Errorf("the label is not in force: %v", fmt.Sprint(err))
				}
				return nil
			})
		}, failed(readiness.ReasonPodsRefused, `cannot create pods: forbidden: violates PodSecurity "baseline:latest"`)},
		{"a class has yet to be created", func(_ testbed, p *corev1.PodSpec) { p.PriorityClassName = "urgent" },
			waiting(readiness.ReasonPodsRefused, "cannot create pods: forbidden: no PriorityClass with name urgent was found")},
	} {
		for _, kind := range workloadKinds {
			t.Run(kind+"/"+tc.name, func(t *testing.T) {
				t.Parallel()
				c := newTestbed(t)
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
			c := newTestbed(t)
			obj, _ := workload(kind, c.Namespace, "web:typo")
			c.create(obj)
			c.reaches(obj, failed(readiness.ReasonImagePullFailed, ""))
			c.patch(obj, image("unready")+", "+strategy)
			cluster.Eventually(t, func() error {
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
			c := newTestbed(t)
			obj, _ := workload("Deployment", c.Namespace, "web:"+tag)
			d := obj.(*appsv1.Deployment)
			d.Spec.Replicas, d.Spec.ProgressDeadlineSeconds = ptr.To[int32](1), ptr.To[int32](4)
			c.create(d)
			c.reaches(d, failed(map[string]string{"typo": readiness.ReasonImagePullFailed, "crash": readiness.ReasonCrashing}[tag], ""))
			first := c.explain(d)
			// Until the deadline has passed, the kubelet retries several times.
			cluster.Eventually(t, func() error {
				if s := c.explain(d); s.Reason != first.Reason || s.Message != first.Message {
					t.Fatalf("%v became %v", first, s)
				}
				if readiness.Of(d).Reason != readiness.ReasonProgressDeadlineExceeded {
					return errors.New("the deadline has not passed")
				}
				return nil
			})
		})
	}
}

func TestALeftOverDeadlineOnACluster(t *testing.T) {
	t.Parallel()
	c := newTestbed(t)
	obj, _ := workload("Deployment", c.Namespace, "web:slow-unready")
	d := obj.(*appsv1.Deployment)
	d.Spec.ProgressDeadlineSeconds, d.Spec.Strategy.Type = ptr.To[int32](1), appsv1.RecreateDeploymentStrategyType
	c.create(d)
	cluster.Eventually(t, func() error {
		// With every pod counted there is no more progress that could clear the deadline.
		want := failed(readiness.ReasonPodNotReady, "pod P, container app: is running but not ready")
		if s := c.explain(d); s != want || d.Status.UpdatedReplicas < *d.Spec.Replicas {
			return s.Err()
		}
		return nil
	})

	states, err := c.Client.Watch(c.ctx, &appsv1.DeploymentList{}, &client.ListOptions{Namespace: c.Namespace, Raw: &metav1.ListOptions{ResourceVersion: d.ResourceVersion}})
	must(t, err)
	defer states.Stop()
	c.patch(d, image("2")+", progressDeadlineSeconds: 600")
	must(t, readiness.Waiter{Grace: -1}.Wait(c.ctx, c.Client, d))

	for event := range states.ResultChan() {
		state := event.Object.(*appsv1.Deployment)
		if state.Status.ObservedGeneration == d.Generation {
			equal(t, readiness.ReasonProgressDeadlineExceeded, readiness.Of(state).Reason)
			s, err := readiness.Explain(c.ctx, c.Client, state)
			must(t, err)
			equal(t, readiness.Progressing, s.State)
			return
		}
	}
	t.Fatal("the watch ended")
}
