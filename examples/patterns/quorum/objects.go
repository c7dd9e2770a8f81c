package quorum

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func memberLabels(store *Store) map[string]string {
	return map[string]string{"quorum.example.com/member-of": store.Name}
}

func childMeta(store *Store) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: store.Namespace, Name: store.Name}
}

// peers lets the members find each other before they are ready.
func peers(store *Store) *corev1.Service {
	return &corev1.Service{ObjectMeta: childMeta(store), Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true,
		Selector: memberLabels(store), Ports: []corev1.ServicePort{{Name: "peer", Port: 2380}},
	}}
}

func members(store *Store) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: childMeta(store), Spec: appsv1.StatefulSetSpec{
		Replicas:       ptr.To(store.Spec.Replicas),
		ServiceName:    store.Name,
		Selector:       &metav1.LabelSelector{MatchLabels: memberLabels(store)},
		UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		// No member is ready before most of them run.
		PodManagementPolicy: appsv1.ParallelPodManagement,
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: memberLabels(store)},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{
					Name: "member", Image: store.Spec.Image,
					VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}, {Name: "tls", MountPath: "/tls"}},
				}},
				Volumes: []corev1.Volume{{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: store.Spec.TLSSecret}}}},
			},
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}},
	}}
}
