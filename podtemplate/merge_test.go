package podtemplate

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func template(t testing.TB, text string) corev1.PodTemplateSpec {
	t.Helper()
	var parsed corev1.PodTemplateSpec
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return parsed
}

func marshal(t testing.TB, template corev1.PodTemplateSpec) []byte {
	t.Helper()
	data, err := json.Marshal(template)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// pod, app and the others wrap the fields of a case in the rest of a template.
func pod(fields string) string    { return "spec: {" + fields + "}" }
func app(fields string) string    { return pod("containers: [{name: app, image: i, " + fields + "}]") }
func vars(items string) string    { return app("env: [" + items + "]") }
func ports(items string) string   { return app("ports: [" + items + "]") }
func volume(source string) string { return pod("volumes: [{name: v, " + source + "}]") }
func whole(text string) string    { return text }

// trusting is for the cases about merging that happen to grant a privilege.
var trusting = Merger{AllowPrivileges: true}

// A mergeCase without want expects the base.
type mergeCase struct {
	name                string
	merger              Merger
	in                  func(string) string
	base, overlay, want string
}

func (c mergeCase) templates(t *testing.T) (base, want corev1.PodTemplateSpec) {
	if c.want == "" {
		c.want = c.base
	}
	return template(t, c.in(c.base)), template(t, c.in(c.want))
}

func expect(t *testing.T, what string, want corev1.PodTemplateSpec) func(corev1.PodTemplateSpec, error) {
	return func(got corev1.PodTemplateSpec, err error) {
		t.Helper()
		if err != nil {
			t.Errorf("%s: %v", what, err)
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}

var mergeCases = []mergeCase{
	// Values, structs and maps.
	{name: "maps merge by key", in: whole,
		base:    `{metadata: {labels: {a: x, b: x}}, spec: {nodeSelector: {os: linux}}}`,
		overlay: `{metadata: {labels: {b: z, c: ""}, annotations: {d: z}}, spec: {nodeSelector: {disk: ssd}}}`,
		want:    `{metadata: {labels: {a: x, b: z, c: ""}, annotations: {d: z}}, spec: {nodeSelector: {os: linux, disk: ssd}}}`},
	{name: "resources merge by name, and zero is a quantity", in: app,
		base:    `resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 1Gi}}`,
		overlay: `resources: {requests: {cpu: 0}, limits: {cpu: 2}}`,
		want:    `resources: {requests: {cpu: 0, memory: 1Gi}, limits: {cpu: 2, memory: 1Gi}}`},
	{name: "empty objects, and empty lists that are merged, change nothing", in: app,
		base:    `args: [a], env: [{name: A, value: a}], securityContext: {runAsUser: 1}, resources: {limits: {cpu: 1}}`,
		overlay: `env: [{name: A, valueFrom: {}}, {}], ports: [], securityContext: {}, resources: {limits: {}}`},
	{name: "an empty object creates nothing", in: app,
		overlay: `livenessProbe: {}, securityContext: {capabilities: {add: []}}, lifecycle: {preStop: {}}`},
	{name: "a pointer to zero sets the value", in: pod,
		base:    `automountServiceAccountToken: true, terminationGracePeriodSeconds: 30, securityContext: {runAsUser: 1, fsGroup: 2}`,
		overlay: `automountServiceAccountToken: false, terminationGracePeriodSeconds: 0, securityContext: {runAsUser: 0}`,
		want:    `automountServiceAccountToken: false, terminationGracePeriodSeconds: 0, securityContext: {runAsUser: 0, fsGroup: 2}`},
	{name: "an empty selector is kept, as it selects everything", in: pod,
		base:    `topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1}]`,
		overlay: `topologySpreadConstraints: [{topologyKey: zone, labelSelector: {}}]`,
		want:    `topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1, labelSelector: {}}]`},
	{name: "a port's name replaces its number", in: app,
		base: `livenessProbe: {httpGet: {path: /up, port: 80}}`, overlay: `livenessProbe: {httpGet: {port: http}}`,
		want: `livenessProbe: {httpGet: {path: /up, port: http}}`},
	{name: "the deprecated serviceAccount does not outlive the name", in: pod, merger: trusting,
		base: `serviceAccountName: a, serviceAccount: a`, overlay: `serviceAccountName: b`, want: `serviceAccountName: b`},
	{name: "the base's account stands against the deprecated serviceAccount", in: pod, merger: trusting,
		base: `serviceAccountName: a`, overlay: `serviceAccount: b`},
	{name: "the deprecated serviceAccount shows in the name", in: pod, merger: trusting,
		base: `serviceAccount: a`, overlay: `serviceAccount: b`, want: `serviceAccountName: b, serviceAccount: b`},

	// Lists.
	{name: "containers keep the base's order, with new ones after", in: pod,
		base:    `containers: [{name: a, image: a}, {name: b, image: b, tty: true}]`,
		overlay: `containers: [{name: d, image: d}, {name: b, image: b2}, {name: c, image: c}, {name: a}]`,
		want:    `containers: [{name: a, image: a}, {name: b, image: b2, tty: true}, {name: d, image: d}, {name: c, image: c}]`},
	{name: "new init containers come last", in: pod,
		base: `initContainers: [{name: a, image: a}]`, overlay: `initContainers: [{name: b, image: b}]`,
		want: `initContainers: [{name: a, image: a}, {name: b, image: b}]`},
	{name: "new init containers can come first", in: pod, merger: Merger{InitContainersFirst: true},
		base:    `initContainers: [{name: a, image: a}, {name: b, image: b}], containers: [{name: x, image: x}]`,
		overlay: `initContainers: [{name: c, image: c}, {name: b, image: b2}, {name: d, image: d}], containers: [{name: z, image: z}]`,
		want: `initContainers: [{name: c, image: c}, {name: d, image: d}, {name: a, image: a}, {name: b, image: b2}],
			containers: [{name: x, image: x}, {name: z, image: z}]`},
	{name: "mounts go by path, so a volume can be mounted twice", in: app,
		base: `volumeMounts: [{name: v, mountPath: /a}]`, overlay: `volumeMounts: [{name: v, mountPath: /b}, {mountPath: /a, readOnly: true}]`,
		want: `volumeMounts: [{name: v, mountPath: /a, readOnly: true}, {name: v, mountPath: /b}]`},
	{name: "a container's claims go by name", in: app,
		base: `resources: {claims: [{name: a}]}`, overlay: `resources: {claims: [{name: b}, {name: a, request: r}]}`,
		want: `resources: {claims: [{name: a, request: r}, {name: b}]}`},
	{name: "spread constraints go by both of their keys", in: pod,
		base:    `topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 3}]`,
		overlay: `topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}]`,
		want: `topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 3},
			{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}]`},
	{name: "pull secrets and finalizers are added once", in: whole,
		base:    `{metadata: {finalizers: [a]}, spec: {imagePullSecrets: [{name: a}]}}`,
		overlay: `{metadata: {finalizers: [b, a, b]}, spec: {imagePullSecrets: [{name: b}, {name: a}, {name: b}, {name: ""}]}}`,
		want:    `{metadata: {finalizers: [a, b]}, spec: {imagePullSecrets: [{name: a}, {name: b}]}}`},
	{name: "tolerations are added without duplicates", in: pod,
		base:    `tolerations: [{key: a, operator: Equal, value: x}, {key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]`,
		overlay: `tolerations: [{key: a, value: z}, {key: a, value: x}, {key: a, value: z}, {key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]`,
		want:    `tolerations: [{key: a, operator: Equal, value: x}, {key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 5}, {key: a, value: z}]`},
	{name: "envFrom is added to without duplicates", in: app,
		base:    `envFrom: [{secretRef: {name: a}}]`,
		overlay: `envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a, optional: true}}, {prefix: P, secretRef: {name: a}}]`,
		want:    `envFrom: [{secretRef: {name: a, optional: true}}, {configMapRef: {name: a}}, {prefix: P, secretRef: {name: a}}]`},
	{name: "args, command and lists without a key are replaced", in: app, merger: trusting,
		base:    `command: [a], args: [a, b], securityContext: {capabilities: {add: [A], drop: [ALL]}}`,
		overlay: `command: [c], args: [c], securityContext: {capabilities: {add: [B]}}`,
		want:    `command: [c], args: [c], securityContext: {capabilities: {add: [B], drop: [ALL]}}`},
	{name: "args can be appended, repeated flags included", in: app, merger: Merger{AppendArgs: true},
		base: `command: [a], args: [--peer, a]`, overlay: `command: [b], args: [--peer, b]`, want: `command: [b], args: [--peer, a, --peer, b]`},
	{name: "a container's command can be appended, but not a probe's", in: app, merger: Merger{AppendCommand: true},
		base:    `command: [a], args: [a], livenessProbe: {exec: {command: [a]}}`,
		overlay: `command: [b], args: [b], livenessProbe: {exec: {command: [b]}}`,
		want:    `command: [a, b], args: [b], livenessProbe: {exec: {command: [b]}}`},

	// Env.
	{name: "an overridden variable keeps its place", in: vars,
		base: `{name: A, value: a}, {name: B, value: $(A)}`, overlay: `{name: C, value: c}, {name: A, value: z}`,
		want: `{name: A, value: z}, {name: B, value: $(A)}, {name: C, value: c}`},
	{name: "an overridden variable comes after the new one that it refers to", in: vars,
		base: `{name: A, value: a}, {name: B, value: $(A)}`, overlay: `{name: A, value: "-$(X)-"}, {name: W, value: w}, {name: X, value: x}`,
		want: `{name: X, value: x}, {name: A, value: "-$(X)-"}, {name: B, value: $(A)}, {name: W, value: w}`},
	{name: "a variable that moves up brings what it needs", in: vars,
		base: `{name: A, value: a}, {name: B, value: b}, {name: C, value: c}`, overlay: `{name: X, value: $(C)}, {name: A, value: $(X)}`,
		want: `{name: C, value: c}, {name: X, value: $(C)}, {name: A, value: $(X)}, {name: B, value: b}`},
	{name: "an overridden variable comes after a later one of the base", in: vars,
		base: `{name: A, value: a}, {name: B, value: b}`, overlay: `{name: A, value: $(B)}`, want: `{name: B, value: b}, {name: A, value: $(B)}`},
	{name: "a restated variable comes after the new one that it refers to", in: vars,
		base: `{name: A, value: $(X)}`, overlay: `{name: X, value: x}, {name: A, value: $(X)}`, want: `{name: X, value: x}, {name: A, value: $(X)}`},
	{name: "escaped, unclosed and unknown references move nothing", in: vars,
		base: `{name: A, value: a}`, overlay: `{name: X, value: x}, {name: A, value: "$$(X) $X $(Z) $$(A) $(X $"}`,
		want: `{name: A, value: "$$(X) $X $(Z) $$(A) $(X $"}, {name: X, value: x}`},
	{name: "a variable that refers to itself extends the base's, for its readers too", in: vars,
		base: `{name: A, value: a}, {name: B, value: $(A)}`, overlay: `{name: A, value: $(A) x}`,
		want: `{name: A, value: a}, {name: A, value: $(A) x}, {name: B, value: $(A)}`},
	{name: "a value from a Secret is extended", in: vars,
		base: `{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}`, overlay: `{name: A, value: "x:$(A)"}`,
		want: `{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: A, value: "x:$(A)"}`},
	{name: "an extension is extended", in: vars,
		base: `{name: A, value: a}, {name: A, value: $(A)b}`, overlay: `{name: A, value: $(A)c}`,
		want: `{name: A, value: a}, {name: A, value: $(A)b}, {name: A, value: $(A)c}`},
	{name: "an overlay extends twice", in: vars,
		base: `{name: A, value: a}`, overlay: `{name: A, value: $(A)b}, {name: A, value: $(A)c}`,
		want: `{name: A, value: a}, {name: A, value: $(A)b}, {name: A, value: $(A)c}`},
	{name: "an extension moves up for its reader, with what it needs", in: vars,
		base: `{name: B, value: b}, {name: A, value: a}`, overlay: `{name: X, value: x}, {name: A, value: $(A)$(X)}, {name: B, value: $(A)}`,
		want: `{name: A, value: a}, {name: X, value: x}, {name: A, value: $(A)$(X)}, {name: B, value: $(A)}`},
	{name: "a new variable may extend one from envFrom", in: vars, overlay: `{name: A, value: $(A)x}`, want: `{name: A, value: $(A)x}`},
	{name: "of two variables with one name, the one that counts is overridden", in: vars,
		base: `{name: A, value: a}, {name: A, value: b}`, overlay: `{name: A, value: c}`, want: `{name: A, value: a}, {name: A, value: c}`},
	{name: "an overlay's two variables with one name both stay", in: vars,
		base: `{name: A, value: a}`, overlay: `{name: A, value: b}, {name: A, value: $(A)c}`, want: `{name: A, value: b}, {name: A, value: $(A)c}`},
	{name: "moving a redefined variable up changes no other value", in: vars,
		base:    `{name: A, value: a}, {name: D, value: old}, {name: R, value: $(D)}, {name: D, value: new}`,
		overlay: `{name: X, value: $(D)}, {name: A, value: $(X)}`,
		want:    `{name: D, value: old}, {name: R, value: $(D)}, {name: D, value: new}, {name: X, value: $(D)}, {name: A, value: $(X)}`},

	// Ports.
	{name: "one number on TCP and UDP is two ports", in: ports,
		base: `{name: dns, containerPort: 53}`, overlay: `{name: udp, containerPort: 53, protocol: UDP}`,
		want: `{name: dns, containerPort: 53}, {name: udp, containerPort: 53, protocol: UDP}`},
	{name: "no protocol means TCP", in: ports, merger: trusting,
		base: `{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}`, overlay: `{containerPort: 53, hostPort: 53}`,
		want: `{containerPort: 53, protocol: TCP, hostPort: 53}, {containerPort: 53, protocol: UDP}`},
	{name: "a named port is renumbered, and keeps its protocol", in: ports,
		base: `{name: stats, containerPort: 1, protocol: UDP}`, overlay: `{name: stats, containerPort: 2}`, want: `{name: stats, containerPort: 2, protocol: UDP}`},
	{name: "a port can go by its name alone", in: ports, merger: trusting,
		base: `{name: a, containerPort: 1}`, overlay: `{name: a, hostPort: 2}`, want: `{name: a, containerPort: 1, hostPort: 2}`},
	{name: "two ports swap numbers", in: ports,
		base: `{name: a, containerPort: 1}, {name: b, containerPort: 2}`, overlay: `{name: b, containerPort: 1}, {name: a, containerPort: 2}`,
		want: `{name: a, containerPort: 2}, {name: b, containerPort: 1}`},
	{name: "a new port takes the number that another left", in: ports,
		base: `{name: a, containerPort: 1}`, overlay: `{name: b, containerPort: 1}, {name: a, containerPort: 2}`,
		want: `{name: a, containerPort: 2}, {name: b, containerPort: 1}`},
	{name: "a port renumbered onto another replaces it", in: ports,
		base: `{name: a, containerPort: 1}, {name: b, containerPort: 2}`, overlay: `{name: b, containerPort: 1}`, want: `{name: b, containerPort: 1}`},
	{name: "a UDP port's name passes to the TCP one of a pair", in: ports,
		base: `{name: dns, containerPort: 53, protocol: UDP}`, overlay: `{name: dns, containerPort: 53}, {name: udp, containerPort: 53, protocol: UDP}`,
		want: `{name: dns, containerPort: 53, protocol: TCP}, {name: udp, containerPort: 53, protocol: UDP}`},

	// Variants.
	{name: "another probe handler replaces the base's, and timings merge", in: app,
		base:    `readinessProbe: {httpGet: {port: 80}, periodSeconds: 5, timeoutSeconds: 2}`,
		overlay: `readinessProbe: {exec: {command: [ok]}, timeoutSeconds: 9}`,
		want:    `readinessProbe: {exec: {command: [ok]}, periodSeconds: 5, timeoutSeconds: 9}`},
	{name: "timings alone keep the handler", in: app,
		base: `startupProbe: {grpc: {port: 80}}`, overlay: `startupProbe: {periodSeconds: 1}`, want: `startupProbe: {grpc: {port: 80}, periodSeconds: 1}`},
	{name: "another hook handler replaces the base's", in: app,
		base: `lifecycle: {preStop: {exec: {command: [a]}}}`, overlay: `lifecycle: {preStop: {sleep: {seconds: 0}}}`, want: `lifecycle: {preStop: {sleep: {seconds: 0}}}`},
	{name: "an empty emptyDir is a choice", in: volume, base: `secret: {secretName: s}`, overlay: `emptyDir: {}`, want: `emptyDir: {}`},
	{name: "the same volume source merges", in: volume,
		base: `secret: {secretName: a, defaultMode: 256}`, overlay: `secret: {secretName: b}`, want: `secret: {secretName: b, defaultMode: 256}`},
	{name: "another driver does not inherit options", in: volume,
		base: `csi: {driver: a, volumeAttributes: {k: v}}`, overlay: `csi: {driver: b}`, want: `csi: {driver: b}`},
	{name: "value and valueFrom replace each other", in: vars,
		base:    `{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: p}}}`,
		overlay: `{name: A, valueFrom: {fieldRef: {fieldPath: p}}}, {name: B, value: b}`,
		want:    `{name: A, valueFrom: {fieldRef: {fieldPath: p}}}, {name: B, value: b}`},
	{name: "another valueFrom replaces the base's", in: vars,
		base: `{name: A, valueFrom: {configMapKeyRef: {name: c, key: k}}}`, overlay: `{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}`,
		want: `{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}`},
	{name: "another resource does not inherit the divisor", in: vars,
		base: `{name: A, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}`, overlay: `{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}`,
		want: `{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}`},
	{name: "subPathExpr replaces subPath", in: app,
		base: `volumeMounts: [{name: v, mountPath: /a, subPath: p}]`, overlay: `volumeMounts: [{mountPath: /a, subPathExpr: e}]`,
		want: `volumeMounts: [{name: v, mountPath: /a, subPathExpr: e}]`},
	{name: "another profile type drops the localhost profile", in: pod,
		base:    `securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}, appArmorProfile: {type: Localhost, localhostProfile: p}}`,
		overlay: `securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Localhost}}`,
		want:    `securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Localhost, localhostProfile: p}}`},
	{name: "a claim's template replaces its name", in: pod,
		base: `resourceClaims: [{name: c, resourceClaimName: a}]`, overlay: `resourceClaims: [{name: c, resourceClaimTemplateName: b}]`,
		want: `resourceClaims: [{name: c, resourceClaimTemplateName: b}]`},

	// What the caller may yet complete.
	{name: "a base's container may still lack its image", in: pod,
		base: `containers: [{name: a}]`, overlay: `containers: [{name: a, tty: true}]`, want: `containers: [{name: a, tty: true}]`},
	{name: "a contradiction within one input is left to the server", in: app,
		base: `resources: {requests: {cpu: 2}, limits: {cpu: 1}}`, overlay: `tty: true`, want: `resources: {requests: {cpu: 2}, limits: {cpu: 1}}, tty: true`},
	{name: "a GPU's request and limit are overridden together", in: app,
		base: `resources: {requests: {a.io/gpu: 1}, limits: {a.io/gpu: 1}}`, overlay: `resources: {requests: {a.io/gpu: 2}, limits: {a.io/gpu: 2000m}}`,
		want: `resources: {requests: {a.io/gpu: 2}, limits: {a.io/gpu: 2}}`},
	{name: "a request may equal the limit in another spelling", in: app,
		base: `resources: {limits: {cpu: 300m, memory: 1Gi}}`, overlay: `resources: {requests: {cpu: "0.3", memory: 1024Mi}}`,
		want: `resources: {limits: {cpu: 300m, memory: 1Gi}, requests: {cpu: 300m, memory: 1Gi}}`},
}

// Each case also holds when repeated, and for Patch in YAML and in Go's JSON.
func TestMerge(t *testing.T) {
	for _, c := range mergeCases {
		t.Run(c.name, func(t *testing.T) {
			base, want := c.templates(t)
			overlay := template(t, c.in(c.overlay))
			expect(t, "Merge", want)(c.merger.Merge(base, overlay))
			expect(t, "Merge twice", want)(c.merger.Merge(base, overlay, overlay))
			expect(t, "Patch with YAML", want)(c.merger.Patch(base, []byte(c.in(c.overlay))))
			expect(t, "Patch with JSON", want)(c.merger.Patch(base, marshal(t, overlay)))
			expect(t, "the base afterwards", template(t, c.in(c.base)))(base, nil)
			expect(t, "the overlay afterwards", template(t, c.in(c.overlay)))(overlay, nil)
		})
	}
}

func TestMergeIgnoresZeroValues(t *testing.T) {
	base := template(t, pod(`hostNetwork: true, hostname: h, containers: [{name: app, image: i, args: [a], env: [{name: A, value: a}]}]`))
	overlay := template(t, pod(`hostNetwork: false, hostname: "", containers: [{name: app, image: "", args: [], env: [{name: A, value: ""}]}]`))
	expect(t, "Merge", base)(Merge(base, overlay))
}

func TestMergeTakesOverlaysInTurn(t *testing.T) {
	expect(t, "Merge", template(t, pod(`hostname: c, containers: [{name: a, image: i, tty: true}]`)))(Merge(
		template(t, pod(`hostname: a`)),
		template(t, pod(`hostname: b, containers: [{name: a, tty: true}]`)),
		template(t, pod(`hostname: c, containers: [{name: a, image: i}]`)),
	))
}

func TestConcurrentMergesShareTheirInputs(t *testing.T) {
	var group sync.WaitGroup
	for _, c := range mergeCases {
		base, want := c.templates(t)
		overlay := template(t, c.in(c.overlay))
		for range 3 {
			group.Go(func() { expect(t, c.name, want)(c.merger.Merge(base, overlay)) })
		}
	}
	group.Wait()
}

func TestMergeErrors(t *testing.T) {
	const known = `containers: [{name: app, image: i}, {name: proxy, image: i}], initContainers: [{name: migrate, image: i}]`
	tests := []mergeCase{
		{name: "a mistyped container name", in: pod, base: known, overlay: `containers: [{name: ap, tty: true}]`,
			want: "spec.containers[name=ap]: a new container needs an image; give it one, or use the name of a known container " +
				"(containers: app, proxy; initContainers: migrate)"},
		{name: "a mistyped init container name", in: pod, base: known, overlay: `initContainers: [{name: app}]`,
			want: "spec.initContainers[name=app]: a new container needs an image"},
		{name: "a container in an empty base", in: pod, overlay: `containers: [{name: a}]`, want: "(there is none)"},
		{name: "one name in two lists", in: pod, base: known, overlay: `initContainers: [{name: proxy, image: i}]`,
			want: "spec.initContainers[name=proxy]: the name is also used in containers"},
		{name: "a container without a name", in: pod, base: known, overlay: `containers: [{image: i}]`, want: "has no name"},
		{name: "a new port without a number", in: ports, overlay: `{name: http}`, want: "spec.containers[name=app].ports[0]"},
		{name: "a variable that refers to itself through a new one", in: vars, base: `{name: A, value: a}`, overlay: `{name: X, value: $(A)}, {name: A, value: $(X)}`,
			want: "spec.containers[name=app].env[name=A]: refers to itself through another variable"},
		{name: "a variable that refers to itself through the base's", in: vars, base: `{name: A, value: a}, {name: B, value: $(A)}`, overlay: `{name: A, value: $(B)}`,
			want: "env[name=A]: refers to itself through another variable"},
		{name: "an extension that would lose one of the base's two values", in: vars, base: `{name: A, value: a}, {name: A, value: b}`,
			overlay: `{name: A, value: $(A)c}, {name: A, value: $(A)d}`, want: "env[name=A]: is listed twice"},
		{name: "a volume listed twice", in: pod, overlay: `volumes: [{name: v}, {name: v}]`, want: "spec.volumes[name=v]: is listed twice"},
		{name: "a port name listed twice", in: ports, overlay: `{name: a, containerPort: 1}, {name: a, containerPort: 2}`, want: "ports[name=a]: is listed twice"},
		{name: "a request above the base's limit", in: app, base: `resources: {limits: {memory: 1Gi}}`, overlay: `resources: {requests: {memory: 2Gi}}`,
			want: "spec.containers[name=app].resources.requests.memory: the request of 2Gi is above the limit of 1Gi; override both"},
		{name: "a pod's limit below the base's request", in: pod, base: `resources: {requests: {cpu: 1}}`, overlay: `resources: {limits: {cpu: 999m}}`,
			want: "spec.resources.requests.cpu: the request of 1 is above the limit of 999m"},
		{name: "a GPU limit that leaves the base's request behind", in: app,
			base: `resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}`, overlay: `resources: {limits: {nvidia.com/gpu: 2}}`,
			want: `resources.requests["nvidia.com/gpu"]: the request of 1 must equal the limit of 2; override both`},
		{name: "a huge page limit that does so", in: app,
			base: `resources: {requests: {hugepages-2Mi: 2Mi}, limits: {cpu: 1, hugepages-2Mi: 2Mi}}`, overlay: `resources: {limits: {hugepages-2Mi: 4Mi}}`,
			want: "resources.requests.hugepages-2Mi: the request of 2Mi must equal the limit of 4Mi"},
		{name: "privileged over a base that forbids escalation", in: app,
			base: `securityContext: {allowPrivilegeEscalation: false}`, overlay: `securityContext: {privileged: true}`,
			want: "securityContext.privileged: cannot be combined with allowPrivilegeEscalation: false"},
		{name: "a shared process namespace with hostPID", in: pod, base: `hostPID: true`, overlay: `shareProcessNamespace: true`, want: "cannot be combined with hostPID"},
		{name: "hostPID in a user namespace", in: pod, base: `hostUsers: false`, overlay: `hostPID: true`, want: "spec.hostPID: cannot be combined with hostUsers: false"},
		{name: "hostIPC in a user namespace", in: pod, base: `hostIPC: true`, overlay: `hostUsers: false`, want: "spec.hostIPC: cannot be combined with hostUsers: false"},
		{name: "a hostname on the host's network", in: pod, base: `hostNetwork: true`, overlay: `hostnameOverride: h`, want: "spec.hostNetwork: cannot be combined"},
		{name: "a hostname and an FQDN", in: pod, base: `setHostnameAsFQDN: true`, overlay: `hostnameOverride: h`, want: "spec.setHostnameAsFQDN: cannot be combined"},
		{name: "a mapped port on the host's network", in: whole, base: ports(`{containerPort: 80, hostPort: 8080}`), overlay: pod(`hostNetwork: true`),
			want: "ports[containerPort=80]: with hostNetwork, the hostPort 8080 must equal"},
	}
	for _, c := range tests {
		t.Run(c.name, func(t *testing.T) {
			base := template(t, c.in(c.base))
			_, mergeErr := trusting.Merge(base, template(t, c.in(c.overlay)))
			_, patchErr := trusting.Patch(base, []byte(c.in(c.overlay)))
			for _, err := range []error{mergeErr, patchErr} {
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want an error with %q", err, c.want)
				}
			}
		})
	}
}
