package podtemplate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// This file lists what Pod Security's baseline profile forbids in a template.
// k8s.io/pod-security-admission gives one sentence for each failed check, which
// has no path and cannot be compared with the base's. A test in
// internal/test/peers/podsecurity holds the two against each other.

// What the profile allows.
var (
	baselineCapabilities = []corev1.Capability{
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
		"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
	baselineSysctls = []string{
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
		"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout",
		"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_keepalive_time",
		"net.ipv4.tcp_notsent_lowat", "net.ipv4.tcp_rmem", "net.ipv4.tcp_slow_start_after_idle",
		"net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
	}
	baselineSELinuxTypes = []string{"", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
	baselineProfileTypes = []string{"RuntimeDefault", "Localhost"} // of seccomp and of AppArmor
)

const appArmorAnnotation = corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix

type privileges []privilege

// add records a privilege, unless value is empty.
func (l *privileges) add(at place, value string) {
	if value != "" {
		*l = append(*l, privilege{place: at, value: value})
	}
}

// when is the value of a privilege that is either on or off.
func when(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func unlessIn[T ~string](allowed []T, value T) string {
	if slices.Contains(allowed, value) {
		return ""
	}
	return strconv.Quote(string(value))
}

// privilegesOf lists the privileges of a pod, and then those of its containers.
func privilegesOf(t *corev1.PodTemplateSpec) privileges {
	var l privileges
	for key, value := range t.Annotations {
		if strings.HasPrefix(key, appArmorAnnotation) {
			l.add(place{field: "metadata.annotations", item: key}, annotatedAppArmor(value))
		}
	}
	slices.SortFunc(l, func(a, b privilege) int { return cmp.Compare(a.item, b.item) })

	l.add(place{field: "spec.hostNetwork"}, when(t.Spec.HostNetwork))
	l.add(place{field: "spec.hostPID"}, when(t.Spec.HostPID))
	l.add(place{field: "spec.hostIPC"}, when(t.Spec.HostIPC))

	onHost := map[string]bool{}
	for i := range t.Spec.Volumes {
		if v := &t.Spec.Volumes[i]; v.HostPath != nil {
			onHost[v.Name] = true
			// A path under the base's counts as another, since it may be a link to anywhere.
			l.add(place{field: "spec.volumes", key: "name", item: v.Name, inner: "hostPath"}, fmt.Sprintf("%q %q", v.HostPath.Path, ptr.Deref(v.HostPath.Type, "")))
		}
	}

	pod := ptr.Deref(t.Spec.SecurityContext, corev1.PodSecurityContext{})
	for _, s := range pod.Sysctls {
		if !slices.Contains(baselineSysctls, s.Name) {
			l.add(place{field: "spec.securityContext.sysctls", key: "name", item: s.Name}, strconv.Quote(s.Value))
		}
	}
	inheritable := inheritableOf(&corev1.SecurityContext{
		SeccompProfile: pod.SeccompProfile, AppArmorProfile: pod.AppArmorProfile, SELinuxOptions: pod.SELinuxOptions, WindowsOptions: pod.WindowsOptions,
	})
	for _, s := range inheritable {
		if s.value != "" { // spares most templates the concatenation
			l.add(place{field: "spec." + s.field}, s.value)
		}
	}

	for list, c := range eachContainer(&t.Spec) {
		id := containerID{list, c.Name}
		own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		l.addSecurityContext(id, &own, inUserNamespace(&t.Spec))
		l.addInheritable(id, inheritableOf(&own), inheritable, t.Annotations)
		l.addHostNetworking(id, c)
		if len(onHost) > 0 {
			l.addHostMounts(id, c, onHost)
		}
	}
	return l
}

func (l *privileges) addSecurityContext(id containerID, c *corev1.SecurityContext, inUserNamespace bool) {
	l.add(place{container: id, field: "securityContext.privileged"}, when(ptr.Deref(c.Privileged, false)))
	if c.ProcMount != nil && *c.ProcMount != corev1.DefaultProcMount {
		l.add(place{container: id, field: "securityContext.procMount"}, when(!inUserNamespace))
	}
	if c.Capabilities == nil {
		return
	}
	for _, capability := range c.Capabilities.Add {
		l.add(place{container: id, field: "securityContext.capabilities.add"}, unlessIn(baselineCapabilities, capability))
	}
	if slices.Contains(c.Capabilities.Add, "ALL") { // all but those that are dropped
		l.add(place{container: id, field: "securityContext.capabilities.add"}, fmt.Sprint(c.Capabilities.Drop))
	}
}

// A setting is a field that a container inherits from its pod, unless it sets it.
type setting struct {
	field string
	isSet bool
	value string // empty if baseline allows it
}

const appArmorField = "securityContext.appArmorProfile.type"

func inheritableOf(c *corev1.SecurityContext) [6]setting {
	seccomp := ptr.Deref(c.SeccompProfile, corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	appArmor := ptr.Deref(c.AppArmorProfile, corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeRuntimeDefault})
	seLinux := ptr.Deref(c.SELinuxOptions, corev1.SELinuxOptions{})
	hostProcess := ptr.Deref(c.WindowsOptions, corev1.WindowsSecurityContextOptions{}).HostProcess
	return [...]setting{
		{"securityContext.seccompProfile.type", c.SeccompProfile != nil, unlessIn(baselineProfileTypes, string(seccomp.Type))},
		{appArmorField, c.AppArmorProfile != nil, unlessIn(baselineProfileTypes, string(appArmor.Type))},
		{"securityContext.seLinuxOptions.type", c.SELinuxOptions != nil, unlessIn(baselineSELinuxTypes, seLinux.Type)},
		{"securityContext.seLinuxOptions.user", c.SELinuxOptions != nil, seLinux.User},
		{"securityContext.seLinuxOptions.role", c.SELinuxOptions != nil, seLinux.Role},
		{"securityContext.windowsOptions.hostProcess", hostProcess != nil, when(ptr.Deref(hostProcess, false))},
	}
}

// addInheritable adds the settings that a container runs with. For AppArmor, an
// annotation comes between the container's own and the pod's.
func (l *privileges) addInheritable(id containerID, own, pod [6]setting, annotations map[string]string) {
	for i, s := range own {
		p := privilege{place: place{container: id, field: s.field}, value: s.value}
		switch {
		case s.isSet:
		case s.field == appArmorField && annotations[appArmorAnnotation+id.name] != "":
			p.source = place{field: "metadata.annotations", item: appArmorAnnotation + id.name}
			p.value = annotatedAppArmor(annotations[p.source.item])
		case pod[i].value != "":
			p.source, p.value = place{field: "spec." + s.field}, pod[i].value
		}
		if p.value != "" {
			*l = append(*l, p)
		}
	}
}

// annotatedAppArmor returns the value of the setting that an annotation stands for.
func annotatedAppArmor(profile string) string {
	if profile == "" || profile == corev1.DeprecatedAppArmorBetaProfileRuntimeDefault || strings.HasPrefix(profile, corev1.DeprecatedAppArmorBetaProfileNamePrefix) {
		return ""
	}
	return unlessIn(baselineProfileTypes, string(corev1.AppArmorProfileTypeUnconfined))
}

// addHostNetworking adds a container's host ports, and the hosts that it has the kubelet call.
func (l *privileges) addHostNetworking(id containerID, c *corev1.Container) {
	for i := range c.Ports {
		if p := &c.Ports[i]; p.HostPort != 0 {
			at := place{container: id, field: "ports", key: "hostPort", item: strconv.Itoa(int(p.HostPort))}
			anyAddress := strconv.Quote(string(portProtocol(p)))
			*l = append(*l, privilege{place: at, value: anyAddress + p.HostIP, widest: anyAddress})
		}
	}
	addHosts := func(field string, http *corev1.HTTPGetAction, tcp *corev1.TCPSocketAction) {
		if http != nil {
			l.add(place{container: id, field: field, inner: "httpGet.host"}, http.Host)
		}
		if tcp != nil {
			l.add(place{container: id, field: field, inner: "tcpSocket.host"}, tcp.Host)
		}
	}
	addProbe := func(field string, probe *corev1.Probe) {
		if probe != nil {
			addHosts(field, probe.HTTPGet, probe.TCPSocket)
		}
	}
	addHook := func(field string, hook *corev1.LifecycleHandler) {
		if hook != nil {
			addHosts(field, hook.HTTPGet, hook.TCPSocket)
		}
	}
	addProbe("livenessProbe", c.LivenessProbe)
	addProbe("readinessProbe", c.ReadinessProbe)
	addProbe("startupProbe", c.StartupProbe)
	if c.Lifecycle != nil {
		addHook("lifecycle.postStart", c.Lifecycle.PostStart)
		addHook("lifecycle.preStop", c.Lifecycle.PreStop)
	}
}

// addHostMounts adds a container's mounts of hostPath volumes, and the env vars that decide their subPathExpr.
func (l *privileges) addHostMounts(id containerID, c *corev1.Container, onHost map[string]bool) {
	readBy := map[string]place{}
	for i := range c.VolumeMounts {
		if m := &c.VolumeMounts[i]; onHost[m.Name] {
			mount := place{container: id, field: "volumeMounts", key: "mountPath", item: m.MountPath}
			l.addHostMount(mount, m)
			for name := range expansions(m.SubPathExpr) {
				readBy[name] = mount
			}
		}
	}
	addVar := func(name, value string, mount place) {
		*l = append(*l, privilege{place: place{container: id, field: "env", key: "name", item: name}, value: value, source: mount})
	}
	for _, v := range slices.Backward(c.Env) {
		if mount, isRead := readBy[v.Name]; isRead {
			addVar(v.Name, v.String(), mount)
			delete(readBy, v.Name)
			for name := range expansions(v.Value) {
				readBy[name] = mount
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(readBy)) {
		addVar(name, "left to envFrom", readBy[name])
	}
}

// addHostMount adds a mount, and as its details how far it reaches.
func (l *privileges) addHostMount(mount place, m *corev1.VolumeMount) {
	l.add(mount, strconv.Quote(m.Name))
	addDetail := func(field, value, widest string) {
		if value != "" {
			at := mount
			at.inner = field
			*l = append(*l, privilege{place: at, value: value, widest: widest, source: mount})
		}
	}
	addDetail("subPath", strconv.Quote(m.SubPath)+m.SubPathExpr, `""`)
	addDetail("readOnly", when(!m.ReadOnly), "")
	addDetail("recursiveReadOnly", when(ptr.Deref(m.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled) == corev1.RecursiveReadOnlyDisabled), "")
	if mode := ptr.Deref(m.MountPropagation, corev1.MountPropagationNone); mode != corev1.MountPropagationNone {
		addDetail("mountPropagation", string(mode), string(corev1.MountPropagationBidirectional))
	}
}
