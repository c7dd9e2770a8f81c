package addressclaim

import (
	"errors"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

var ipamVersion = schema.GroupVersion{Group: "ipam.metal3.io", Version: "v1alpha1"}

func ipam(kind, namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(ipamVersion.WithKind(kind))
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func ipClaim(endpoint *Endpoint, pool string) *unstructured.Unstructured {
	claim := ipam("IPClaim", endpoint.Namespace, endpoint.Name)
	claim.Object["spec"] = map[string]any{"pool": map[string]any{"namespace": endpoint.Namespace, "name": pool}}
	return claim
}

// poolQuery returns how to list the pools that may serve an endpoint, and that in words.
// Selecting by name works because a manager's client does not cache unstructured objects.
func poolQuery(endpoint *Endpoint) (_ *unstructured.UnstructuredList, _ client.ListOption, wanted string) {
	pools := &unstructured.UnstructuredList{}
	pools.SetGroupVersionKind(ipamVersion.WithKind("IPPoolList"))
	if name := endpoint.Spec.PoolName; name != "" {
		return pools, client.MatchingFields{"metadata.name": name}, "named " + name
	}
	return pools, client.MatchingLabels(endpoint.Spec.PoolLabels), fmt.Sprintf("with the labels {%s}", labels.Set(endpoint.Spec.PoolLabels))
}

// text returns a string field of an unstructured object, or "".
func text(obj client.Object, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.(*unstructured.Unstructured).Object, path...)
	return value
}

// allocated judges an IPClaim. The allocator never clears an error message.
func allocated(claim client.Object) readiness.Status {
	if message := text(claim, "status", "errorMessage"); message != "" {
		return readiness.Status{State: readiness.Failed, Reason: "AllocationFailed", Message: message + "; delete the claim to try again"}
	}
	return readiness.FieldSet("status.address.name")(claim)
}

// hostOf returns the address, if it is well formed and belongs to the claim.
func hostOf(address *unstructured.Unstructured, claim client.Object) (string, error) {
	refersTo := func(from, to client.Object, path ...string) bool {
		namespace, uid := text(from, append(path, "namespace")...), text(from, append(path, "uid")...)
		return text(from, append(path, "name")...) == to.GetName() &&
			(namespace == "" || namespace == to.GetNamespace()) && (uid == "" || uid == string(to.GetUID()))
	}
	if !refersTo(claim, address, "status", "address") || !refersTo(address, claim, "spec", "claim") {
		return "", errors.New("it and the IPClaim do not refer to each other")
	}
	ip, err := netip.ParseAddr(text(address, "spec", "address"))
	if err != nil || !ip.IsGlobalUnicast() || ip.Zone() != "" {
		return "", fmt.Errorf("spec.address %q is not the IP address of a host", text(address, "spec", "address"))
	}
	if prefix, _, _ := unstructured.NestedInt64(address.Object, "spec", "prefix"); prefix < 1 || prefix > int64(ip.BitLen()) {
		return "", fmt.Errorf("spec.prefix %d is not between 1 and %d", prefix, ip.BitLen())
	}
	if gateway := text(address, "spec", "gateway"); gateway != "" {
		if parsed, err := netip.ParseAddr(gateway); err != nil || parsed.Is4() != ip.Is4() {
			return "", fmt.Errorf("spec.gateway %q is not an IP address of the same family", gateway)
		}
	}
	return ip.String(), nil
}
