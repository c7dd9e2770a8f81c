package readiness

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// service waits only for a load balancer's address. The server allocates a cluster IP before it
// stores the Service, so only a fake client ever shows one without.
func service(s *corev1.Service) Status {
	switch {
	case s.Spec.Type == corev1.ServiceTypeLoadBalancer:
		if len(s.Status.LoadBalancer.Ingress) == 0 {
			return Waiting(ReasonPending, "its load balancer has no address yet")
		}
		first := s.Status.LoadBalancer.Ingress[0]
		return addressed(cmp.Or(first.IP, first.Hostname))
	case s.Spec.Type == corev1.ServiceTypeExternalName:
		return addressed(s.Spec.ExternalName)
	case s.Spec.ClusterIP == corev1.ClusterIPNone:
		return ready("is headless")
	}
	return addressed(s.Spec.ClusterIP)
}

func ingress(i *networkingv1.Ingress) Status {
	if len(i.Status.LoadBalancer.Ingress) == 0 {
		return Waiting(ReasonPending, "its ingress controller has published no address yet")
	}
	first := i.Status.LoadBalancer.Ingress[0]
	return addressed(cmp.Or(first.IP, first.Hostname))
}

func addressed(address string) Status {
	if address == "" {
		return ready("exists")
	}
	return ready("has the address " + address)
}
