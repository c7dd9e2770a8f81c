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

func deletedClaims(live *tree.Node) string {
	spec := live.Get("spec")
	if spec.Get("volumeClaimTemplates") != nil && spec.Get("persistentVolumeClaimRetentionPolicy", "whenDeleted").Value() == "Delete" {
		return "its volume claims, until whenDeleted is Retain"
	}
	return ""
}
