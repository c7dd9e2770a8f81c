package readiness_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

// readyDeployment returns a ready Deployment whose containers have 20 env vars each.
func readyDeployment(containers int) *appsv1.Deployment {
	now := metav1.Now()
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop", Generation: 1, CreationTimestamp: now},
		Status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, LastUpdateTime: now, LastTransitionTime: now},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, LastUpdateTime: now, LastTransitionTime: now},
			}},
	}
	for i := range containers {
		c := corev1.Container{Name: fmt.Sprint("c", i), Image: "web:1"}
		for j := range 20 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("VAR_", j), Value: "value"})
		}
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, c)
	}
	return d
}

func BenchmarkOf(b *testing.B) {
	asUnstructured := func(d *appsv1.Deployment) client.Object {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(d)
		if err != nil {
			b.Fatal(err)
		}
		return &unstructured.Unstructured{Object: content}
	}
	for _, tt := range []struct {
		name string
		obj  client.Object
	}{
		{"typed Deployment", readyDeployment(5)},
		{"typed Service", &corev1.Service{}},
		{"unstructured Deployment of 1 container", asUnstructured(readyDeployment(1))},
		{"unstructured Deployment of 5 containers", asUnstructured(readyDeployment(5))},
		{"unstructured custom resource", &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": "Database",
			"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
		}}},
	} {
		b.Run(tt.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if s := readiness.Of(tt.obj); !s.Ready() {
					b.Fatal(s)
				}
			}
		})
	}
}
