package podtemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A place is a field of a pod or of one of its containers. It holds names as they
// are, since two of them can print alike.
type place struct {
	container containerID // zero for the pod
	field     string
	key, item string // of an item of the list field; item alone is a key of the map field
	inner     string // a field of that item
}

func (p place) String() string {
	path := p.field
	if p.container != (containerID{}) {
		path = "spec." + p.container.list + keyStep("name", p.container.name) + "." + path
	}
	switch {
	case p.key != "":
		path += keyStep(p.key, p.item)
	case p.item != "":
		path += nameStep(p.item)
	}
	if p.inner != "" {
		path += "." + p.inner
	}
	return path
}

// A privilege is a value that Pod Security's baseline profile forbids, in its place.
type privilege struct {
	place
	value  string
	widest string // if not empty, another value that includes this one
	source place  // the privilege that this one is inherited from, or is a detail of
}

// checkPrivileges refuses a merged template that has a privilege which the base lacks.
func (m Merger) checkPrivileges(merged, base *corev1.PodTemplateSpec) error {
	if m.AllowPrivileges {
		return nil
	}
	var paths []string
	if account := accountOf(&merged.Spec); account != accountOf(&base.Spec) {
		if account == merged.Spec.DeprecatedServiceAccount && account != merged.Spec.ServiceAccountName {
			paths = append(paths, "spec.serviceAccount")
		} else {
			paths = append(paths, "spec.serviceAccountName")
		}
	}
	advice := "leave each of these as the operator sets it"
	if wanted := privilegesOf(merged); len(wanted) > 0 {
		// Outside its user namespace, each privilege of the pod holds on the node.
		if inUserNamespace(&base.Spec) && !inUserNamespace(&merged.Spec) {
			paths = append(paths, "spec.hostUsers")
		}
		for _, p := range beyond(wanted, privilegesOf(base)) {
			path := p.String()
			if p.source != (place{}) && p.source.container != p.container {
				path += " (inherited)"
				advice = "leave each of these as the operator sets it, and give a container a confined setting in place of an inherited one"
			}
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	const most = 100 // fits in a condition's message
	list := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		list += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return fmt.Errorf("%s: an override may not grant a privilege that the operator's template lacks; %s", list, advice)
}

// beyond returns the wanted privileges that are not among the given ones: one
// for each place, and none that only follows from another.
func beyond(wanted, given []privilege) []privilege {
	type grant struct {
		place
		value string
	}
	granted := make(map[grant]bool, len(given))
	for _, p := range given {
		granted[grant{p.place, p.value}] = true
	}
	found := map[place]bool{}
	return slices.DeleteFunc(wanted, func(p privilege) bool {
		if granted[grant{p.place, p.value}] || p.widest != "" && granted[grant{p.place, p.widest}] || found[p.place] || found[p.source] {
			return true
		}
		found[p.place] = true
		return false
	})
}

// accountOf returns the service account that the server gives a pod.
func accountOf(spec *corev1.PodSpec) string {
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")
}

// settleAccount copies an override's serviceAccount, which is the old spelling, to an
// empty serviceAccountName. As on the server, it counts for nothing beside the base's.
func settleAccount(merged, base *corev1.PodSpec) {
	switch old := merged.DeprecatedServiceAccount; {
	case old == "" || old == base.DeprecatedServiceAccount && merged.ServiceAccountName == base.ServiceAccountName:
	case merged.ServiceAccountName == "":
		merged.ServiceAccountName = old
	case merged.ServiceAccountName == base.ServiceAccountName:
		merged.DeprecatedServiceAccount = base.DeprecatedServiceAccount
	}
}

func inUserNamespace(spec *corev1.PodSpec) bool { return !ptr.Deref(spec.HostUsers, true) }
