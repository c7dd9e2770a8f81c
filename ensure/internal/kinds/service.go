package kinds

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

const headless = "None"

// clusterIPChanges reports whether want has another address. That includes a dropped
// `clusterIP: None`, which the server accepts and then undoes.
func clusterIPChanges(want, live *tree.Node) bool {
	wanted, has := clusterIP(want), clusterIP(live)
	if wanted == "" {
		return has == headless && hasAddress(want)
	}
	return has != "" && wanted != has
}

// primaryFamilyChanges reports a change that the server refuses as if the request were malformed.
func primaryFamilyChanges(want, live *tree.Node) bool {
	wanted, has := first(want.Get("spec", "ipFamilies")), first(live.Get("spec", "ipFamilies"))
	return wanted != "" && has != "" && wanted != has && hasAddress(want) && clusterIP(live) != headless
}

// asksForNewAddress objects to a cluster IP that the old Service does not hold. A dry run does not check that it is free.
func asksForNewAddress(replacement, _, live *tree.Node) string {
	spec := replacement.Get("spec")
	for _, ip := range append(slices.Clone(spec.Get("clusterIPs").Items()), spec.Get("clusterIP")) {
		held := slices.ContainsFunc(live.Get("spec", "clusterIPs").Items(), func(old *tree.Node) bool { return old.Text == ip.Value() })
		if ip != nil && ip.Text != headless && !held {
			return "the server cannot tell beforehand whether its cluster IP is free; leave clusterIP unset, or give the new Service another name"
		}
	}
	return ""
}

func hideInternalTrafficPolicy(service *tree.Node) {
	if service.Get("spec", "type").Value() == "ExternalName" {
		service.Get("spec").Delete("internalTrafficPolicy")
	}
}

func hasNodePorts(service *tree.Node) bool {
	return slices.Contains([]string{"NodePort", "LoadBalancer"}, service.Get("spec", "type").Value())
}

func hasHealthCheckPort(service *tree.Node) bool {
	return service.Get("spec", "type").Value() == "LoadBalancer" && service.Get("spec", "externalTrafficPolicy").Value() == "Local"
}

func staysLoadBalancer(want, live *tree.Node) bool {
	return want.Get("spec", "type").Value() == "LoadBalancer" && live.Get("spec", "type").Value() == "LoadBalancer"
}

// keepsHealthCheckPort reports whether both have a health check port, and want names it. Otherwise the server keeps the one that it allocated.
func keepsHealthCheckPort(want, live *tree.Node) bool {
	return hasHealthCheckPort(want) && hasHealthCheckPort(live) && want.Get("spec", "healthCheckNodePort") != nil
}

func hasAddress(service *tree.Node) bool {
	return service.Get("spec", "type").Value() != "ExternalName"
}

func clusterIP(service *tree.Node) string {
	ip := service.Get("spec", "clusterIP")
	if ip != nil {
		return ip.Text
	}
	return first(service.Get("spec", "clusterIPs"))
}

func first(list *tree.Node) string {
	if len(list.Items()) == 0 {
		return ""
	}
	return list.Children[0].Text
}

// completeIPFamilies returns the fields that give an update the IP families of a create. The server derives those only once.
func completeIPFamilies(want, live *tree.Node, isDefault func(*tree.Node) bool) (fields []*tree.Node) {
	if !hasAddress(want) || !hasAddress(live) {
		return nil
	}
	wantSpec, liveSpec := want.Get("spec"), live.Get("spec")
	policy := cmp.Or(wantSpec.Get("ipFamilyPolicy"), liveSpec.Get("ipFamilyPolicy"))

	// A headless Service without a selector gets both families, even on a single-stack
	// cluster. Once it has a selector, that cluster refuses them.
	isStale := policy.Value() == defaultPolicy(live) && defaultPolicy(want) != defaultPolicy(live)
	if wantSpec.Get("ipFamilyPolicy") == nil && clusterIP(live) == headless && isStale && isDefault(policy) {
		policy = tree.NewString("ipFamilyPolicy", defaultPolicy(want))
		fields = append(fields, policy)
	}
	if policy.Value() == string(corev1.IPFamilyPolicySingleStack) {
		return fields
	}

	// We name IPv4 alone, and the server has added IPv6. It takes our list for a request to release that.
	for _, name := range []string{"ipFamilies", "clusterIPs"} {
		named, allocated := wantSpec.Get(name), liveSpec.Get(name)
		if len(named.Items()) == 1 && len(allocated.Items()) == 2 && first(named) == first(allocated) {
			fields = append(fields, allocated)
		}
	}
	return fields
}

func defaultPolicy(service *tree.Node) string {
	if clusterIP(service) == headless && service.Get("spec", "selector") == nil {
		return string(corev1.IPFamilyPolicyRequireDualStack)
	}
	return string(corev1.IPFamilyPolicySingleStack)
}
