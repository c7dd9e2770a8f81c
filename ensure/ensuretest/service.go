package ensuretest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func setServiceDefaults(spec *corev1.ServiceSpec) {
	spec.Type = cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	for i := range spec.Ports {
		port := &spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
}

// assign gives a Service its cluster IPs and node ports, as in a dual-stack
// cluster that prefers IPv4. It keeps those of live, which is nil on a create.
func (s *server) assign(live, next *object) (err error) {
	if next.GroupVersionKind().GroupKind() != serviceKind {
		return nil
	}
	var old, service corev1.Service
	if live != nil {
		if err := convert(live, &old); err != nil {
			return err
		}
	}
	if err := convert(next, &service); err != nil {
		return err
	}
	s.assignAddresses(&old.Spec, &service.Spec)
	s.assignNodePorts(&old.Spec, &service.Spec)
	next.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&service)
	return err
}

func (s *server) assignAddresses(old, spec *corev1.ServiceSpec) {
	if spec.Type == corev1.ServiceTypeExternalName {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = "", nil, nil, nil
		return
	}
	if spec.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
		spec.ClusterIP = spec.ClusterIPs[0]
	}
	spec.ClusterIP = cmp.Or(spec.ClusterIP, old.ClusterIP)
	if spec.ClusterIP == old.ClusterIP && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = slices.Clone(old.ClusterIPs)
	} else if spec.ClusterIP != "" && !slices.Contains(spec.ClusterIPs, spec.ClusterIP) {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	spec.IPFamilyPolicy = cmp.Or(spec.IPFamilyPolicy, old.IPFamilyPolicy, ptr.To(corev1.IPFamilyPolicySingleStack))

	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = slices.Clone(old.IPFamilies)
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
		if strings.Contains(spec.ClusterIP, ":") {
			spec.IPFamilies[0] = corev1.IPv6Protocol
		}
	}
	switch primary := spec.IPFamilies[0]; {
	case *spec.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack:
		spec.IPFamilies, spec.ClusterIPs = spec.IPFamilies[:1], spec.ClusterIPs[:min(1, len(spec.ClusterIPs))]
	case primary == corev1.IPv4Protocol:
		spec.IPFamilies = []corev1.IPFamily{primary, corev1.IPv6Protocol}
	default:
		spec.IPFamilies = []corev1.IPFamily{primary, corev1.IPv4Protocol}
	}

	for spec.ClusterIP != corev1.ClusterIPNone && len(spec.ClusterIPs) < len(spec.IPFamilies) {
		spec.ClusterIPs = append(spec.ClusterIPs, s.freeAddress(spec.IPFamilies[len(spec.ClusterIPs)]))
	}
	spec.ClusterIP = spec.ClusterIPs[0]
}

func (s *server) freeAddress(family corev1.IPFamily) string {
	for {
		s.assigned++
		address := fmt.Sprintf("10.96.%d.%d", 1+s.assigned/256%255, s.assigned%256)
		if family == corev1.IPv6Protocol {
			address = fmt.Sprintf("fd00:10:96::%x", 256+s.assigned)
		}
		if len(s.where(func(obj *object) bool { return text(obj, "spec.clusterIP") == address })) == 0 {
			return address
		}
	}
}

func (s *server) assignNodePorts(old, spec *corev1.ServiceSpec) {
	exposed := spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
	for i := range spec.Ports {
		port := &spec.Ports[i]
		var had int32
		if j := slices.IndexFunc(old.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name }); j >= 0 {
			had = old.Ports[j].NodePort
		}
		switch {
		case !exposed && port.NodePort == had:
			port.NodePort = 0
		case !exposed, port.NodePort != 0, !ptr.Deref(spec.AllocateLoadBalancerNodePorts, true):
		case had != 0:
			port.NodePort = had
		default:
			s.assigned++
			port.NodePort = 30100 + int32(s.assigned%2600)
		}
	}
}
