package ensure_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure"
)

// This file has what the examples share.

// exampleT stands in for the *testing.T that package ensuretest wants, and an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

var printChanges = ensure.WithHook(func(_ context.Context, change ensure.Change) { fmt.Println(change) })

func shopMeta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

// exampleOwner stands in for your custom resource.
func exampleOwner() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: shopMeta("app")}
}

func coloredSettings(color string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: shopMeta("settings"), Data: map[string]string{"color": color}}
}

func exampleDeployment() *appsv1.Deployment {
	labels := map[string]string{"app": "web"}
	return &appsv1.Deployment{
		ObjectMeta: shopMeta("web"),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:1"}}},
			},
		},
	}
}
