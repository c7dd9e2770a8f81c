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

// A portKey is the API's key of a port.
type portKey struct {
	number   int32
	protocol corev1.Protocol
}

func portKeyOf(p *corev1.ContainerPort) portKey {
	return portKey{p.ContainerPort, portProtocol(p)}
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
	named := make(map[string]int, len(want))
	given := make(map[portKey]bool, len(want))
	for i := range want {
		named[want[i].Name] = i
		given[portKeyOf(&want[i])] = true
	}
	for _, have := range itemsOf[corev1.ContainerPort](base) {
		i, ok := named[have.Name]
		if !ok || have.Name == "" || portProtocol(&have) == corev1.ProtocolTCP || want[i].Protocol != "" {
			continue
		}
		if given[portKey{want[i].ContainerPort, have.Protocol}] {
			want[i].Protocol = corev1.ProtocolTCP
		}
	}
	return reflect.ValueOf(want)
}

// dropDisplacedPorts removes a base port whose number a renumbered one has taken.
func dropDisplacedPorts(base, merged reflect.Value, slots []slot) (reflect.Value, error) {
	before, ports := itemsOf[corev1.ContainerPort](base), itemsOf[corev1.ContainerPort](merged)
	moved := map[portKey]bool{}
	for i, s := range slots {
		if s.base != none && portKeyOf(&ports[i]) != portKeyOf(&before[s.base]) {
			moved[portKeyOf(&ports[i])] = true
		}
	}
	if len(moved) == 0 {
		return merged, nil
	}
	merged, _ = without(merged, slots, func(i int) bool {
		return !slots[i].overlay && moved[portKeyOf(&ports[i])]
	})
	return merged, nil
}
