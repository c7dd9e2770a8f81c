package memberservices

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	clusterLabel = "memberservices.example.com/cluster"
	memberLabel  = "memberservices.example.com/member"
)

func headlessService(cluster *Cluster) *corev1.Service {
	s := service(cluster, cluster.Name, labels.Set{clusterLabel: cluster.Name})
	s.Spec.ClusterIP = corev1.ClusterIPNone
	return s
}

func memberService(cluster *Cluster, member Member) *corev1.Service {
	return service(cluster, cluster.Name+"-"+member.Name, labels.Set{clusterLabel: cluster.Name, memberLabel: member.Name})
}

func service(cluster *Cluster, name string, selector labels.Set) *corev1.Service {
	s := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name, Labels: cluster.Spec.Labels, Annotations: cluster.Spec.Annotations},
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: labels.Merge(cluster.Spec.Selector, selector),
			Ports:    []corev1.ServicePort{{Name: "db", Port: cluster.Spec.Port}},
			// Members must reach each other in order to become ready.
			PublishNotReadyAddresses: true,
		},
	}
	if cluster.Spec.IPv6 { // left unset, a Service keeps the family that it has
		s.Spec.IPFamilies = []corev1.IPFamily{corev1.IPv6Protocol}
	}
	return s
}
