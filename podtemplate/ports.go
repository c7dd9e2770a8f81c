package podtemplate

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A port has two keys: the API's, which is its number and protocol, and its
// name, which must be unique as well. The name comes first, since probes and
// Services use it to follow a port that is renumbered.

func portProtocol(p *corev1.ContainerPort) corev1.Protocol {
	return cmp.Or(p.Protocol, corev1.ProtocolTCP)
}

func samePort(a, b *corev1.ContainerPort) bool {
	return a.ContainerPort == b.ContainerPort && portProtocol(a) == portProtocol(b)
}

func selectsPort(pattern, p *corev1.ContainerPort) bool {
	return (pattern.Name != "" || pattern.ContainerPort != 0) && unsetOr(pattern.Name, p.Name) &&
		unsetOr(pattern.ContainerPort, p.ContainerPort) && unsetOr(pattern.Protocol, portProtocol(p))
}

func pairPortsByName(base, overlay reflect.Value, targets []int) error {
	have, want := itemsOf[corev1.ContainerPort](base), itemsOf[corev1.ContainerPort](overlay)
	named := make(map[string]int, len(want))
	for i, p := range want {
		if _, twice := named[p.Name]; twice {
			return within(keyStep("name", p.Name), listedTwice())
		}
		if p.Name != "" {
			named[p.Name] = i
		}
	}
	for j := range have {
		if i, ok := named[have[j].Name]; ok {
			targets[i] = j
		}
	}
	return nil
}

// completePorts settles the protocol of a named port that gives none. It keeps
// the base's, unless the overlay has another port for that: then it is the TCP
// one of a pair.
func completePorts(base, overlay reflect.Value) reflect.Value {
	want := slices.Clone(itemsOf[corev1.ContainerPort](overlay))
	for _, have := range itemsOf[corev1.ContainerPort](base) {
		i := slices.IndexFunc(want, func(p corev1.ContainerPort) bool { return p.Name == have.Name })
		if have.Name == "" || portProtocol(&have) == corev1.ProtocolTCP || i < 0 || want[i].Protocol != "" {
			continue
		}
		inherited := corev1.ContainerPort{ContainerPort: want[i].ContainerPort, Protocol: have.Protocol}
		if slices.ContainsFunc(want, func(p corev1.ContainerPort) bool { return samePort(&p, &inherited) }) {
			want[i].Protocol = corev1.ProtocolTCP
		}
	}
	return reflect.ValueOf(want)
}

// dropDisplacedPorts removes a base port whose number a renumbered one has taken.
func dropDisplacedPorts(base, merged reflect.Value, slots []slot) reflect.Value {
	before, ports := itemsOf[corev1.ContainerPort](base), itemsOf[corev1.ContainerPort](merged)
	var moved []*corev1.ContainerPort
	for i, s := range slots {
		if s.base != none && !samePort(&ports[i], &before[s.base]) {
			moved = append(moved, &ports[i])
		}
	}
	if len(moved) == 0 {
		return merged
	}
	merged, _ = without(merged, slots, func(i int) bool {
		return !slots[i].overlay && slices.ContainsFunc(moved, func(p *corev1.ContainerPort) bool { return samePort(p, &ports[i]) })
	})
	return merged
}
