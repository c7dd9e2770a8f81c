package kinds

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// canAdoptPods reports whether want has the same selector, and no new claim template. The controller
// would try to add its volume to the running pods, and get no further when that is refused.
func canAdoptPods(want, live *tree.Node) bool {
	name := func(claim *tree.Node) string { return claim.Get("metadata", "name").Value() }
	for _, claim := range want.Get("spec", "volumeClaimTemplates").Items() {
		if !slices.ContainsFunc(live.Get("spec", "volumeClaimTemplates").Items(), func(old *tree.Node) bool { return name(old) == name(claim) }) {
			return false
		}
	}
	return tree.Equal(want.Get("spec", "selector"), live.Get("spec", "selector"))
}

func deletesClaims(statefulSet *tree.Node, when string) bool {
	spec := statefulSet.Get("spec")
	return spec.Get("volumeClaimTemplates") != nil && spec.Get("persistentVolumeClaimRetentionPolicy", when).Value() == "Delete"
}

func deletedClaims(live *tree.Node) string {
	if deletesClaims(live, "whenDeleted") {
		return "its volume claims, until whenDeleted is Retain"
	}
	return ""
}

// claimsDependOnReplicas names the risk of a replacement that would start with one replica, and scale the others away.
func claimsDependOnReplicas(replacement, managed *tree.Node) string {
	if deletesClaims(replacement, "whenScaled") && managed.Get("spec", "replicas") == nil {
		return "whenScaled is Delete, so losing the replica count on the way would delete volume claims; set spec.replicas and do not ignore it, or let the old object be saved"
	}
	return ""
}
