package podtemplate

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func secured(fields string) string    { return app("securityContext: {" + fields + "}") }
func podSecured(fields string) string { return pod("securityContext: {" + fields + "}") }

// mounted gives the container mounts of a hostPath volume, logs, or of an emptyDir, tmp.
func mounted(items string) string {
	return pod(`volumes: [{name: logs, hostPath: {path: /var/log}}, {name: tmp, emptyDir: {}}],
		containers: [{name: app, image: i, volumeMounts: [` + items + `]}]`)
}

const ownDirectory = `spec: {volumes: [{name: logs, hostPath: {path: /var/log}}], containers: [{name: app, image: i,
	env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: DIR, value: $(POD)}],
	volumeMounts: [{name: logs, mountPath: /a, subPathExpr: $(DIR)}]}]}`

// under gives the pod a security context, and then the fields.
func under(context string) func(string) string {
	return func(fields string) string { return pod(joined("securityContext: {"+context+"}", fields)) }
}

const (
	appPath     = "spec.containers[name=app]"
	appContext  = appPath + ".securityContext"
	appArmorKey = "container.apparmor.security.beta.kubernetes.io/app"
)

// privilegeCases want the paths that the error names, or none.
var privilegeCases = []struct {
	name                string
	in                  func(string) string
	base, overlay, want string
	patchOnly           bool
}{
	{name: "host namespaces", in: pod, overlay: `hostNetwork: true, hostPID: true, hostIPC: true`, want: "spec.hostNetwork, spec.hostPID, spec.hostIPC"},
	{name: "one more host namespace", in: pod, base: `hostNetwork: true`, overlay: `hostNetwork: true, hostPID: true`, want: "spec.hostPID"},
	{name: "a sidecar shares the pod's namespaces and account", in: pod, base: `hostNetwork: true, serviceAccountName: a`, overlay: `containers: [{name: b, image: i}]`},
	{name: "privileged, before any advice on how to get it", in: secured, base: `allowPrivilegeEscalation: false`, overlay: `privileged: true`, want: appContext + ".privileged"},
	{name: "added containers beside a privileged one", in: whole, base: secured(`privileged: true`),
		overlay: pod(`containers: [{name: a, image: i, securityContext: &s {privileged: true}}],
			initContainers: [{name: b, image: i, securityContext: *s}], ephemeralContainers: [{name: c, image: i, securityContext: *s}]`),
		want: "spec.containers[name=a].securityContext.privileged, spec.initContainers[name=b].securityContext.privileged, " +
			"spec.ephemeralContainers[name=c].securityContext.privileged"},
	{name: "a name that prints like the base's", in: pod, base: `containers: [{name: "a=1", image: i, securityContext: {privileged: true}}]`,
		overlay: `containers: [{name: "a=2", image: i, securityContext: {privileged: true}}]`, want: `spec.containers[name="a"...].securityContext.privileged`},
	{name: "a privileged container runs something else", in: pod,
		base: `containers: [{name: app, image: i, securityContext: {privileged: true}}]`, overlay: `containers: [{name: app, image: j, command: [sh]}]`},
	{name: "what baseline allows", in: secured, base: `runAsUser: 1, allowPrivilegeEscalation: false`,
		overlay: `runAsUser: 0, allowPrivilegeEscalation: true, privileged: false, procMount: Default, capabilities: {add: [CHOWN]},
			seLinuxOptions: {type: container_t, level: s0}, seccompProfile: {type: Localhost, localhostProfile: p}`},

	{name: "another capability", in: secured, base: `capabilities: {add: [NET_ADMIN]}`, overlay: `capabilities: {add: [NET_ADMIN, SYS_ADMIN, NET_RAW]}`,
		want: appContext + ".capabilities.add"},
	{name: "fewer capabilities", in: secured, base: `capabilities: {add: [NET_ADMIN, SYS_TIME]}`, overlay: `capabilities: {add: [SYS_TIME]}`},
	{name: "fewer exceptions from all capabilities", in: secured, base: `capabilities: {add: [ALL], drop: [SYS_ADMIN]}`, overlay: `capabilities: {drop: [KILL]}`,
		want: appContext + ".capabilities.add"},
	{name: "another host port", in: ports, base: `{containerPort: 1, hostPort: 1}`, overlay: `{containerPort: 2, hostPort: 2}`, want: appPath + ".ports[hostPort=2]"},
	{name: "a host port on another protocol", in: ports, base: `{containerPort: 1, hostPort: 1}`, overlay: `{containerPort: 1, hostPort: 1, protocol: UDP}`,
		want: appPath + ".ports[hostPort=1]"},
	{name: "a host port on every address", in: ports, base: `{containerPort: 1, hostPort: 1, hostIP: 127.0.0.1}`, overlay: `{containerPort: 1, hostIP: null}`,
		want: appPath + ".ports[hostPort=1]", patchOnly: true},
	{name: "a host port on one address", in: ports, base: `{containerPort: 1, hostPort: 1}`, overlay: `{containerPort: 1, hostIP: 127.0.0.1, protocol: TCP}`},
	{name: "hosts of probes and hooks", in: app, base: `livenessProbe: {httpGet: {host: a, port: 1}}`,
		overlay: `livenessProbe: {httpGet: {host: b, port: 1}}, readinessProbe: {tcpSocket: {host: a, port: 1}}, startupProbe: {httpGet: {host: a, port: 1}},
			lifecycle: {postStart: {httpGet: {host: a, port: 1}}, preStop: {tcpSocket: {host: a, port: 1}}}`,
		want: appPath + ".livenessProbe.httpGet.host, " + appPath + ".readinessProbe.tcpSocket.host, " + appPath + ".startupProbe.httpGet.host, " +
			appPath + ".lifecycle.postStart.httpGet.host, " + appPath + ".lifecycle.preStop.tcpSocket.host"},
	{name: "sysctls", in: podSecured, base: `sysctls: [{name: kernel.sem, value: "1"}, {name: kernel.msgmax, value: "1"}]`,
		overlay: `sysctls: [{name: kernel.sem, value: "1"}, {name: kernel.msgmax, value: "2"}, {name: net.ipv4.tcp_syncookies, value: "1"}]`,
		want:    "spec.securityContext.sysctls[name=kernel.msgmax]"},

	{name: "a hostPath", in: volume, overlay: `hostPath: {path: /}`, want: "spec.volumes[name=v].hostPath"},
	{name: "a wider hostPath", in: volume, base: `hostPath: {path: /var/log}`, overlay: `hostPath: {path: /var}`, want: "spec.volumes[name=v].hostPath"},
	{name: "a deeper hostPath, which may be a link", in: volume, base: `hostPath: {path: /var}`, overlay: `hostPath: {path: /var/log}`, want: "spec.volumes[name=v].hostPath"},
	{name: "a new mount of a hostPath", in: mounted, overlay: `{name: logs, mountPath: /a}, {name: tmp, mountPath: /b}`, want: appPath + ".volumeMounts[mountPath=/a]"},
	{name: "a mount turned to a hostPath", in: mounted, base: `{name: tmp, mountPath: /a}`, overlay: `{name: logs, mountPath: /a}`, want: appPath + ".volumeMounts[mountPath=/a]"},
	{name: "a sidecar's mount of a hostPath", in: whole, base: mounted(`{name: logs, mountPath: /a}`),
		overlay: pod(`containers: [{name: b, image: i, volumeMounts: [{name: logs, mountPath: /a}]}]`), want: "spec.containers[name=b].volumeMounts[mountPath=/a]"},
	{name: "a mount made writable", in: mounted, base: `{name: logs, mountPath: /a, readOnly: true}`, overlay: `{mountPath: /a, readOnly: false}`,
		want: appPath + ".volumeMounts[mountPath=/a].readOnly", patchOnly: true},
	{name: "a mount that reaches further", in: mounted, base: `{name: logs, mountPath: /a, subPath: a, readOnly: true, recursiveReadOnly: Enabled}`,
		overlay: `{name: logs, mountPath: /a, subPath: b, recursiveReadOnly: Disabled, mountPropagation: HostToContainer}`,
		want: appPath + ".volumeMounts[mountPath=/a].subPath, " + appPath + ".volumeMounts[mountPath=/a].recursiveReadOnly, " +
			appPath + ".volumeMounts[mountPath=/a].mountPropagation"},
	{name: "the variable behind a subPathExpr", in: whole, base: ownDirectory, overlay: vars(`{name: POD, value: other}, {name: TZ, value: UTC}`),
		want: appPath + ".env[name=POD]"},
	{name: "that variable is left to envFrom", in: whole, base: ownDirectory, overlay: vars(`{name: DIR, $patch: delete}`), want: appPath + ".env[name=DIR]", patchOnly: true},
	{name: "a mount that reaches less far", in: mounted, base: `{name: logs, mountPath: /a, mountPropagation: Bidirectional}`,
		overlay: `{name: logs, mountPath: /a, subPath: a, readOnly: true, mountPropagation: HostToContainer}`},

	{name: "a container's profiles", in: secured,
		overlay: `seccompProfile: {type: Unconfined}, appArmorProfile: {type: Unconfined}, seLinuxOptions: {type: spc_t, user: u, role: r}, windowsOptions: {hostProcess: true}`,
		want: appContext + ".seccompProfile.type, " + appContext + ".appArmorProfile.type, " + appContext + ".seLinuxOptions.type, " +
			appContext + ".seLinuxOptions.user, " + appContext + ".seLinuxOptions.role, " + appContext + ".windowsOptions.hostProcess"},
	{name: "the pod's profile is named once", in: whole, base: app(""), overlay: podSecured(`seccompProfile: {type: Unconfined}`), want: "spec.securityContext.seccompProfile.type"},
	{name: "a new container inherits", in: under(`seccompProfile: {type: Unconfined}, seLinuxOptions: {type: spc_t}`), overlay: `containers: [{name: app, image: i}]`,
		want: appContext + ".seccompProfile.type (inherited), " + appContext + ".seLinuxOptions.type (inherited)"},
	{name: "a new container has its own", in: under(`seccompProfile: {type: Unconfined}, seLinuxOptions: {type: spc_t}`),
		overlay: `containers: [{name: app, image: i, securityContext: {seccompProfile: {type: RuntimeDefault}, seLinuxOptions: {level: s0}}}]`},
	{name: "a container says what it inherited", in: under(`seccompProfile: {type: Unconfined}`), base: `containers: [{name: app, image: i}]`,
		overlay: `containers: [{name: app, securityContext: {seccompProfile: {type: Unconfined}}}]`},
	{name: "null uncovers the pod's profile", in: under(`appArmorProfile: {type: Unconfined}`),
		base:    `containers: [{name: app, image: i, securityContext: {appArmorProfile: {type: RuntimeDefault}}}]`,
		overlay: `containers: [{name: app, securityContext: null}]`, want: appContext + ".appArmorProfile.type (inherited)", patchOnly: true},
	{name: "so does a directive", in: under(`seccompProfile: {type: Unconfined}`),
		base:    `containers: [{name: app, image: i, securityContext: {seccompProfile: {type: RuntimeDefault}}}]`,
		overlay: `containers: [{name: app, securityContext: {$patch: replace, runAsUser: 1}}]`, want: appContext + ".seccompProfile.type (inherited)", patchOnly: true},
	{name: "no profile at all, as baseline allows", in: podSecured, base: `seccompProfile: {type: RuntimeDefault}`, overlay: `seccompProfile: null`, patchOnly: true},
	{name: "an AppArmor annotation", in: whole, base: app(""), overlay: `metadata: {annotations: {` + appArmorKey + `: unconfined}}`,
		want: `metadata.annotations["` + appArmorKey + `"]`},
	{name: "an AppArmor annotation that waits for its container", in: whole, base: `metadata: {annotations: {` + appArmorKey + `: unconfined}}`, overlay: app(""),
		want: appContext + ".appArmorProfile.type (inherited)"},
	{name: "an AppArmor annotation is removed", in: whole,
		base:    `{metadata: {annotations: {` + appArmorKey + `: runtime/default}}, ` + under(`appArmorProfile: {type: Unconfined}`)(`containers: [{name: app, image: i}]`) + `}`,
		overlay: `metadata: {annotations: null}`, want: appContext + ".appArmorProfile.type (inherited)", patchOnly: true},

	{name: "an unmasked /proc", in: secured, overlay: `procMount: Unmasked`, want: appContext + ".procMount"},
	{name: "an unmasked /proc in a user namespace", in: pod, overlay: `hostUsers: false, containers: [{name: app, image: i, securityContext: {procMount: Unmasked}}]`},
	{name: "a capability leaves its user namespace", in: pod,
		base: `hostUsers: false, containers: [{name: app, image: i, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]`, overlay: `hostUsers: true`, want: "spec.hostUsers"},
	{name: "a plain pod leaves its user namespace", in: pod, base: `hostUsers: false`, overlay: `hostUsers: true`},

	{name: "another account", in: pod, base: `serviceAccountName: a`, overlay: `serviceAccountName: b`, want: "spec.serviceAccountName"},
	{name: "an account in the old spelling", in: pod, overlay: `serviceAccount: b`, want: "spec.serviceAccount"},
	{name: "the old spelling against the base's account", in: pod, base: `serviceAccountName: a`, overlay: `serviceAccount: b`},
	{name: "the old spelling, with the base's account removed", in: pod, base: `serviceAccountName: a`, overlay: `serviceAccountName: null, serviceAccount: b`,
		want: "spec.serviceAccount", patchOnly: true},
	{name: "the base's account in the other spelling", in: pod, base: `serviceAccount: a`, overlay: `serviceAccountName: a`},
	{name: "the default account by name", in: pod, overlay: `serviceAccountName: default`},
	{name: "the default account in place of the base's", in: pod, base: `serviceAccountName: a`, overlay: `$patch: replace, hostname: h`,
		want: "spec.serviceAccountName", patchOnly: true},
}

func TestPrivileges(t *testing.T) {
	for _, c := range privilegeCases {
		for _, m := range []Merger{{}, {Strategic: true}, {AllowPrivileges: true}, {Strategic: true, AllowPrivileges: true}} {
			t.Run(fmt.Sprintf("%s/strategic=%t,allow=%t", c.name, m.Strategic, m.AllowPrivileges), func(t *testing.T) {
				check := func(_ corev1.PodTemplateSpec, err error) {
					t.Helper()
					paths, _, refused := strings.Cut(fmt.Sprint(err), ": an override may not grant")
					_, paths, _ = strings.Cut(paths, ": ")
					if m.AllowPrivileges {
						if refused {
							t.Error(err)
						}
					} else if diff := cmp.Diff(c.want, paths); refused != (err != nil) || diff != "" {
						t.Errorf("%v (-want +got):\n%s", err, diff)
					}
				}
				base := template(t, c.in(c.base))
				check(m.Patch(base, []byte(c.in(c.overlay))))
				if !c.patchOnly {
					check(m.Merge(base, template(t, c.in(c.overlay))))
				}
			})
		}
	}
}

func TestPrivilegeErrorStaysShort(t *testing.T) {
	_, err := Patch(corev1.PodTemplateSpec{}, []byte(podList("volumes")(repeated(`{name: v#, hostPath: {path: /}}`, 1000))))
	if !strings.Contains(fmt.Sprint(err), "spec.volumes[name=v100].hostPath and 900 more: ") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsQuoteNames(t *testing.T) {
	base := template(t, `spec: {containers: [{name: app, image: i, resources: {limits: {"x\ny": 1}}}, {name: "x\ny", image: i}], volumes: [{name: v, hostPath: {path: /}}]}`)
	for _, patch := range []string{
		pod(`NAME: 1`),
		pod(`"$x\ny": 1`),
		pod(`"$setElementOrder/x\ny": []`),
		pod(`nodeSelector: {NAME: 1}`),
		pod(`nodeSelector: {NAME: a, NAME: b}`),
		pod(`volumes: [{name: NAME, hostPath: {path: /}}]`),
		pod(`containers: [{name: NAME, tty: 1}]`),
		pod(`initContainers: [{name: NAME, securityContext: {privileged: true}}]`),
		app(`volumeMounts: [{name: v, mountPath: NAME}]`),
		podSecured(`sysctls: [{name: NAME, value: a}]`),
		`metadata: {annotations: {"` + appArmorKey + `\e[2K": unconfined}}`,
	} {
		for _, name := range []string{`"x\ny"`, `"x\n"`, `"x\ry"`, `"x\e[2K"`, `"x\0"`, `"x\u0085y"`, `"x\u2028y"`, `"x\u202ey"`} {
			for _, m := range []Merger{{}, {Strategic: true}} {
				_, err := m.Patch(base, []byte(strings.ReplaceAll(patch, "NAME", name)))
				if err == nil || strings.ContainsFunc(err.Error(), func(r rune) bool { return !unicode.IsPrint(r) }) {
					t.Errorf("%s with %s: got %q, want an error in printable text", patch, name, err)
				}
			}
		}
	}
	for _, patch := range []string{app(`resources: {requests: {"x\ny": 2}}`), pod(`containers: [{name: new}]`), pod(`initContainers: [{name: "x\ny", image: i}]`)} {
		if _, err := Patch(base, []byte(patch)); err == nil || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %q, want an error of one line", patch, err)
		}
	}
}
