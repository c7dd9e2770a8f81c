package readiness_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func ready(message string) readiness.Status {
	return readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady, Message: message}
}

func failed(reason, message string) readiness.Status {
	return readiness.Status{State: readiness.Failed, Reason: reason, Message: message}
}

var waiting = readiness.Waiting

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// parse makes shop/web at generation 2 from "apiVersion Kind" and the inside of a YAML map.
func parse(t *testing.T, kind, body string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte("{"+body+"}"), &u.Object))
	apiVersion, kind, _ := strings.Cut(kind, " ")
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	u.SetNamespace("shop")
	u.SetGeneration(2)
	if u.GetName() == "" {
		u.SetName("web")
	}
	return u
}

// typed returns u as its Go type, without TypeMeta as a client leaves it, or u if it has none.
func typed(t *testing.T, u *unstructured.Unstructured) client.Object {
	t.Helper()
	var obj runtime.Object = &apiextensionsv1.CustomResourceDefinition{}
	if u.GetKind() != "CustomResourceDefinition" {
		if !clientgoscheme.Scheme.Recognizes(u.GroupVersionKind()) {
			return u
		}
		var err error
		obj, err = clientgoscheme.Scheme.New(u.GroupVersionKind())
		must(t, err)
	}
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, obj, true))
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return obj.(client.Object)
}

// judged is a row of a table of objects. The message of want leaves out the object's name.
type judged struct {
	name, body string
	want       readiness.Status
}

// checkAll judges each row in its unstructured and its typed form.
func checkAll(t *testing.T, check func(client.Object) readiness.Status, kind string, rows []judged) {
	t.Helper()
	for _, tc := range rows {
		u := parse(t, kind, tc.body)
		t.Run(u.GetKind()+" "+tc.name, func(t *testing.T) {
			if !tc.want.Ready() {
				tc.want.Message = u.GetKind() + " shop/web: " + tc.want.Message
			}
			for _, obj := range []client.Object{u, typed(t, u)} {
				before := obj.DeepCopyObject()
				equal(t, tc.want, check(obj))
				equal[runtime.Object](t, before, obj)
			}
		})
	}
}

var workloadKinds = []string{"Deployment", "DaemonSet", "StatefulSet", "Job"}

// workload returns a workload named web, of two pods or for a Job of one, and its pod template.
func workload(kind, namespace, image string) (client.Object, *corev1.PodTemplateSpec) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "web"}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
	}
	var obj client.Object
	switch kind {
	case "Deployment":
		obj = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: ptr.To[int32](2), Selector: selector, Template: template}}
	case "DaemonSet":
		obj = &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case "StatefulSet":
		obj = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: ptr.To[int32](2), Selector: selector, Template: template}}
	case "Job":
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		obj = &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Template: template}}
	}
	return obj, templateOf(obj)
}

func templateOf(obj client.Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	}
	panic(fmt.Sprintf("%T has no pod template", obj))
}
