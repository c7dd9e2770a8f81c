package podsecurity

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/workloadkit/workloadkit/podtemplate"
)

// Each step is a patch, in which # stands for the list and the name of a container.
func steps() []string {
	var all []string
	add := func(format string, values ...string) {
		for _, value := range values {
			all = append(all, fmt.Sprintf(format, value))
		}
	}
	const pod, container = `{"spec": {%s}}`, `{"spec": {#, "image": "i", %s}]}}`
	in := func(outer, inner string) string { return fmt.Sprintf(outer, inner) }

	for _, field := range []string{"hostNetwork", "hostPID", "hostIPC", "hostUsers"} {
		add(in(pod, `"`+field+`": %s`), "true", "false", "null")
	}
	add(in(pod, `"volumes": [{"name": "v", %s}]`), `"hostPath": {"path": "/a"}`, `"hostPath": {"path": "/"}`, `"emptyDir": {}`, `"$patch": "delete"`)
	add(in(pod, `"securityContext": {"sysctls": [{"name": "%s", "value": "1"}]}`), strings.Fields(`kernel.msgmax net.core.somaxconn
		net/ipv4/tcp_rmem kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies net.ipv4.ping_group_range
		net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout
		net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem
		net.ipv4.tcp_slow_start_after_idle net.ipv4.tcp_notsent_lowat`)...)
	add(`{"metadata": {"annotations": {"container.apparmor.security.beta.kubernetes.io/containers0": %s}}}`,
		`"unconfined"`, `"runtime/default"`, `"localhost/p"`, `""`, `"other"`, "null")
	for _, level := range []string{pod, container} {
		add(in(level, `"securityContext": %s`), "null", `{"$patch": "replace", "runAsUser": 0}`)
		for _, field := range []string{"seccompProfile", "appArmorProfile"} {
			add(in(level, `"securityContext": {"`+field+`": %s}`),
				`{"type": "Unconfined"}`, `{"type": "RuntimeDefault"}`, `{"type": "Localhost", "localhostProfile": "p"}`, `{"$patch": "delete"}`, "null")
		}
		add(in(level, `"securityContext": {"seLinuxOptions": {"type": "%s"}}`), "spc_t", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
		add(in(level, `"securityContext": {"seLinuxOptions": {"%s": "x"}}`), "user", "role", "level")
		add(in(level, `"securityContext": {"windowsOptions": {"hostProcess": %s}}`), "true", "false", "null")
	}
	add(in(container, `"securityContext": {%s}`), `"privileged": true`, `"privileged": false`, `"procMount": "Unmasked"`, `"procMount": "Default"`,
		`"allowPrivilegeEscalation": true`, `"capabilities": {"drop": ["ALL"]}`)
	add(in(container, `"securityContext": {"capabilities": {"add": ["%s"]}}`), strings.Fields(`ALL NET_RAW NET_ADMIN SYS_ADMIN CAP_CHOWN chown
		AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT`)...)
	add(in(container, `"ports": [{"containerPort": 1, "hostPort": %s}]`), "0", "1")
	add(in(container, `"volumeMounts": [{"name": "v", "mountPath": "/v", "readOnly": %s}]`), "true", "false")
	for _, handler := range []string{`"livenessProbe": %s`, `"readinessProbe": %s`, `"startupProbe": %s`, `"lifecycle": {"postStart": %s}`, `"lifecycle": {"preStop": %s}`} {
		add(in(container, handler), `{"httpGet": {"host": "h", "port": 1}}`, `{"tcpSocket": {"host": "h", "port": 1}}`, `{"httpGet": {"port": 1}}`)
	}
	return all
}

func TestPrivilegesAgreeWithBaseline(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		t.Fatal(err)
	}
	// failures returns the checks that the pod fails with no container, and with each container alone.
	failures := func(template corev1.PodTemplateSpec) map[string]bool {
		failed := map[string]bool{}
		evaluate := func(name string, containers ...corev1.Container) {
			spec := template.Spec
			spec.Containers, spec.InitContainers, spec.EphemeralContainers = containers, nil, nil
			for i, result := range evaluator.EvaluatePod(api.LevelVersion{Level: api.LevelBaseline, Version: api.LatestVersion()}, &template.ObjectMeta, &spec) {
				if !result.Allowed && !failed[fmt.Sprint(i)] {
					failed[fmt.Sprint(name, i)] = true
				}
			}
		}
		evaluate("")
		for _, c := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
			evaluate(c.Name+" ", c)
		}
		for _, c := range template.Spec.EphemeralContainers {
			evaluate(c.Name+" ", corev1.Container(c.EphemeralContainerCommon))
		}
		return failed
	}

	all, accepted, refused := steps(), 0, 0
	for seed := range 30 * len(all) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		placed := func(step string) []byte {
			list := []string{"containers", "initContainers", "ephemeralContainers"}[random.IntN(3)]
			return []byte(strings.Replace(step, "#", fmt.Sprintf(`"%s": [{"name": "%[1]s%d"`, list, random.IntN(2)), 1))
		}
		guarded := podtemplate.Merger{Strategic: random.IntN(2) == 0}
		trusting := podtemplate.Merger{Strategic: guarded.Strategic, AllowPrivileges: true}
		base := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "containers0", Image: "i"}}}}
		for range random.IntN(12) {
			if next, err := trusting.Patch(base, placed(all[random.IntN(len(all))])); err == nil {
				base = next
			}
		}
		patch := placed(all[seed%len(all)])
		result, err := trusting.Patch(base, patch)
		if err != nil {
			continue // the two contradict each other
		}
		_, err = guarded.Patch(base, patch)
		before, after := failures(base), failures(result)
		fail := func(what string) {
			text, _ := json.Marshal(base)
			t.Fatalf("seed %d: %s: %v\nbase: %s\npatch: %s", seed, what, err, text, patch)
		}
		if err != nil {
			if refused++; len(after) == 0 {
				fail("baseline allows what is refused")
			}
			continue
		}
		accepted++
		for failure := range after {
			// A container may set what it has inherited.
			if !before[failure] && !before[failure[strings.Index(failure, " ")+1:]] {
				fail("the result newly fails check " + failure)
			}
		}
	}
	t.Logf("%d accepted, %d refused", accepted, refused)
	if min(accepted, refused) < 5*len(all) {
		t.Errorf("%d accepted and %d refused patches do not test both sides", accepted, refused)
	}
}

// A new check, or a new version of one, needs a rule in podtemplate and a step above.
func TestBaselineHasNoNewCheck(t *testing.T) {
	want := map[policy.CheckID]string{
		"appArmorProfile": "v1.0", "capabilities_baseline": "v1.0", "hostNamespaces": "v1.0", "hostPathVolumes": "v1.0",
		"hostPorts": "v1.0", "hostProbesAndHostLifecycle": "v1.34", "privileged": "v1.0", "procMount": "v1.35",
		"seLinuxOptions": "v1.31", "seccompProfile_baseline": "v1.19", "sysctls": "v1.37", "windowsHostProcess": "v1.0",
	}
	got := map[policy.CheckID]string{}
	for _, check := range policy.DefaultChecks() {
		if check.Level == api.LevelBaseline {
			got[check.ID] = check.Versions[len(check.Versions)-1].MinimumVersion.String()
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
