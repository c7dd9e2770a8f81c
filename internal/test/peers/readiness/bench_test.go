package readiness_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/workloadkit/workloadkit/readiness"
)

// deployment has no managedFields, which would only make the conversion slower.
func deployment(containers, envPerContainer int, available int32) *appsv1.Deployment {
	labels := map[string]string{"app": "web"}
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 2, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas:                ptr.To[int32](3),
			ProgressDeadlineSeconds: ptr.To[int32](600),
			Selector:                &metav1.LabelSelector{MatchLabels: labels},
			Template:                corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}},
		},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 2, Replicas: 3, UpdatedReplicas: 3,
			ReadyReplicas: available, AvailableReplicas: available, UnavailableReplicas: 3 - available,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		},
	}
	for i := range containers {
		c := corev1.Container{Name: fmt.Sprint("app-", i), Image: "web:1", Ports: []corev1.ContainerPort{{ContainerPort: int32(8080 + i)}}}
		for j := range envPerContainer {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: "value"})
		}
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, c)
	}
	return d
}

func BenchmarkOf(b *testing.B) {
	for _, tc := range []struct {
		name  string
		d     *appsv1.Deployment
		ready bool
	}{
		{"small", deployment(1, 2, 3), true},
		{"large", deployment(5, 20, 3), true},
		{"small-not-ready", deployment(1, 2, 2), false},
	} {
		b.Run(tc.name+"/readiness", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if s := readiness.Of(tc.d); s.Ready() != tc.ready {
					b.Fatal(s)
				}
			}
		})
		b.Run(tc.name+"/kstatus", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(tc.d)
				if err != nil {
					b.Fatal(err)
				}
				result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
				if err != nil || (result.Status == kstatus.CurrentStatus) != tc.ready {
					b.Fatal(result, err)
				}
			}
		})
	}
}
