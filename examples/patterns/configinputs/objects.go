package configinputs

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const containerName = "gateway"

func podLabels(gateway *Gateway) map[string]string {
	return map[string]string{"configinputs.example.com/gateway": gateway.Name}
}

func defaults(gateway *Gateway) corev1.PodTemplateSpec {
	spec := gateway.Spec
	fromSecret := func(volume, secret string) corev1.Volume {
		return corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}}
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(gateway)},
		Spec: corev1.PodSpec{
			Volumes: []corev1.Volume{fromSecret("keystore", spec.KeystoreSecret), fromSecret("tls", spec.TLSSecret)},
			Containers: []corev1.Container{{
				Name:         containerName,
				Image:        spec.Image,
				Args:         []string{"--backend=" + spec.Backend, "--ca-secret=" + spec.CASecret, "--config-labels=" + labels.Set(spec.ConfigLabels).String()},
				VolumeMounts: []corev1.VolumeMount{{Name: "keystore", MountPath: "/etc/keystore"}, {Name: "tls", MountPath: "/etc/tls"}},
			}},
		},
	}
}

func userEnv(gateway *Gateway) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: containerName, Env: gateway.Spec.Env}}}}
}

func deployment(gateway *Gateway, pod corev1.PodTemplateSpec) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: gateway.Namespace, Name: gateway.Name},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: podLabels(gateway)}, Template: pod},
	}
}
