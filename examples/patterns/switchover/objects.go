package switchover

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const portName = "web"

func podLabels(server *Server) map[string]string {
	return map[string]string{"switchover.example.com/server": server.Name}
}

func childMeta(server *Server) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: server.Namespace, Name: server.Name}
}

func podTemplate(server *Server) corev1.PodTemplateSpec {
	container := corev1.Container{Name: "server", Image: server.Spec.Image, Ports: []corev1.ContainerPort{{Name: portName, ContainerPort: 8080}}}
	if server.Spec.TLS {
		container.Args = append(container.Args, "--tls")
	}
	if server.Spec.Database != "" {
		container.Args = append(container.Args, "--database="+server.Spec.Database)
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(server)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container}},
	}
}

func deployment(server *Server) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: childMeta(server), Spec: appsv1.DeploymentSpec{
		Replicas: ptr.To[int32](1),
		Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
		Selector: &metav1.LabelSelector{MatchLabels: podLabels(server)},
		Template: podTemplate(server),
	}}
}

func daemonSet(server *Server) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: childMeta(server), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: podLabels(server)},
		Template: podTemplate(server),
	}}
}

func service(server *Server) *corev1.Service {
	port := corev1.ServicePort{Name: "http", Port: 80, TargetPort: intstr.FromString(portName)}
	if server.Spec.TLS {
		port.Name, port.Port = "https", 443
	}
	return &corev1.Service{ObjectMeta: childMeta(server), Spec: corev1.ServiceSpec{Selector: podLabels(server), Ports: []corev1.ServicePort{port}}}
}
