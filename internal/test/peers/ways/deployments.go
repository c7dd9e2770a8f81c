package ways

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Deployment returns one with no replicas. Each container has a port, a probe, resources and a mount.
func Deployment(containers, envPerContainer int) *appsv1.Deployment {
	d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(0)),
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}},
	}}
	pod := &d.Spec.Template.Spec
	pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "web"}},
	}}}
	for i := range containers {
		port := int32(8080 + i)
		container := corev1.Container{
			Name:          fmt.Sprint("app", i),
			Image:         "web:1",
			Ports:         []corev1.ContainerPort{{Name: fmt.Sprint("http", i), ContainerPort: port}},
			LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(port)}}},
			Resources:     corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("64Mi")}},
			VolumeMounts:  []corev1.VolumeMount{{Name: "config", MountPath: "/etc/web"}},
		}
		for j := range envPerContainer {
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: fmt.Sprint("value-", j)})
		}
		pod.Containers = append(pod.Containers, container)
	}
	return d
}
