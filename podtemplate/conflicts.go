package podtemplate

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// checkResult finds the faults that merging itself brings about. It is no validation:
// what was wrong with one input already is for the API server to judge, as the
// caller may yet complete the template.
func (m Merger) checkResult(merged, base *corev1.PodTemplateSpec, overlays []corev1.PodTemplateSpec) error {
	if len(merged.Spec.Containers) == 0 && len(base.Spec.Containers) > 0 {
		return within("spec.containers", problemAt(0, "no container is left; keep one, or add another"))
	}
	if err := checkImages(&merged.Spec, &base.Spec); err != nil {
		return err
	}
	// Privileges come before conflicts, whose way out would lead to this refusal.
	if err := m.checkPrivileges(merged, base); err != nil {
		return err
	}
	found := conflicts(&merged.Spec)
	if len(found) == 0 {
		return nil
	}
	given := map[string]bool{}
	for _, input := range append([]corev1.PodTemplateSpec{*base}, overlays...) {
		for _, c := range conflicts(&input.Spec) {
			given[c.path] = true
		}
	}
	for _, c := range found {
		if !given[c.path] {
			return c
		}
	}
	return nil
}

// eachContainer yields every container with the name of its list.
func eachContainer(spec *corev1.PodSpec) iter.Seq2[string, *corev1.Container] {
	return func(yield func(string, *corev1.Container) bool) {
		for i := range spec.Containers {
			if !yield("containers", &spec.Containers[i]) {
				return
			}
		}
		for i := range spec.InitContainers {
			if !yield("initContainers", &spec.InitContainers[i]) {
				return
			}
		}
		for i := range spec.EphemeralContainers {
			if !yield("ephemeralContainers", (*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon)) {
				return
			}
		}
	}
}

func containerPath(list string, c *corev1.Container) string {
	return "spec." + list + keyStep("name", c.Name)
}

// podConflicts are the settings of a pod that every supported server refuses together.
var podConflicts = []struct {
	field, other string
	both         func(*corev1.PodSpec) bool
}{
	{"shareProcessNamespace", "hostPID", func(s *corev1.PodSpec) bool { return s.HostPID && ptr.Deref(s.ShareProcessNamespace, false) }},
	{"hostPID", "hostUsers: false", func(s *corev1.PodSpec) bool { return s.HostPID && !ptr.Deref(s.HostUsers, true) }},
	{"hostIPC", "hostUsers: false", func(s *corev1.PodSpec) bool { return s.HostIPC && !ptr.Deref(s.HostUsers, true) }},
	{"hostNetwork", "hostnameOverride", func(s *corev1.PodSpec) bool { return s.HostNetwork && s.HostnameOverride != nil }},
	{"setHostnameAsFQDN", "hostnameOverride", func(s *corev1.PodSpec) bool {
		return s.HostnameOverride != nil && ptr.Deref(s.SetHostnameAsFQDN, false)
	}},
}

// conflicts lists values that contradict each other. Unlike with two variants of a
// field, letting the overlay win would mean lifting a limit or a safeguard that
// it does not mention.
func conflicts(spec *corev1.PodSpec) []*problemError {
	var found []*problemError
	add := func(path, format string, args ...any) {
		found = append(found, &problemError{path: path, message: fmt.Sprintf(format, args...)})
	}
	misfit := func(path string, r *corev1.ResourceRequirements, name corev1.ResourceName) {
		request, limit := r.Requests[name], r.Limits[name]
		fault := "is above"
		if !canOvercommit(name) {
			fault = "must equal"
		}
		add(path+".resources.requests"+nameStep(string(name)),
			"the request of %s %s the limit of %s; override both", request.String(), fault, limit.String())
	}

	for _, c := range podConflicts {
		if c.both(spec) {
			add("spec."+c.field, "cannot be combined with %s; override one of the two", c.other)
		}
	}
	for _, name := range misfitRequests(spec.Resources) {
		misfit("spec", spec.Resources, name)
	}
	lists := map[string]string{}
	for list, c := range eachContainer(spec) {
		if other, ok := lists[c.Name]; ok && other != list {
			add(containerPath(list, c), "the name is also used in %s; rename it, or put the override in the container's own list", other)
		}
		lists[c.Name] = list
		for _, name := range misfitRequests(&c.Resources) {
			misfit(containerPath(list, c), &c.Resources, name)
		}
		if sc := c.SecurityContext; sc != nil && ptr.Deref(sc.Privileged, false) && !ptr.Deref(sc.AllowPrivilegeEscalation, true) {
			add(containerPath(list, c)+".securityContext.privileged", "cannot be combined with allowPrivilegeEscalation: false; override both")
		}
		for _, p := range c.Ports {
			if spec.HostNetwork && list == "containers" && p.HostPort != 0 && p.HostPort != p.ContainerPort {
				add(containerPath(list, c)+".ports"+keyStep("containerPort", fmt.Sprint(p.ContainerPort)),
					"with hostNetwork, the hostPort %d must equal the containerPort; override it too", p.HostPort)
			}
		}
	}
	return found
}

// misfitRequests lists the resources whose request its limit does not allow.
func misfitRequests(r *corev1.ResourceRequirements) []corev1.ResourceName {
	if r == nil || len(r.Limits) == 0 {
		return nil
	}
	var misfits []corev1.ResourceName
	for name, request := range r.Requests {
		limit, ok := r.Limits[name]
		if !ok || limit.Sign() < 0 {
			continue
		}
		// Quantity.Cmp is exact, but takes minutes on a number like 1e999999999.
		const rounding = 1 + 1e-12
		asked, most := request.AsApproximateFloat64(), limit.AsApproximateFloat64()
		if asked > most*rounding || asked*rounding < most && !canOvercommit(name) {
			misfits = append(misfits, name)
		}
	}
	slices.Sort(misfits)
	return misfits
}

// canOvercommit is false for huge pages and for extended resources, such as GPUs.
func canOvercommit(name corev1.ResourceName) bool {
	if strings.Contains(string(name), "/") {
		return strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
	}
	return !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}
