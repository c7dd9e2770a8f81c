package plan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// pod is a workload whose pod has these fields.
func pod(fields string) string { return `spec: {template: {spec: {` + fields + `}}}` }

// provisional is release 2 making the fields of text ours, and dying before its apply.
func provisional(text string) step {
	return func(h *history) {
		lastApplied, entries := json.RawMessage("{}"), h.live.GetManagedFields()
		if ours := marks.OurEntry(entries, manager); ours >= 0 {
			lastApplied = fieldset.Raw(&entries[ours])
		}
		h.live = h.forceApply(manager, text)
		entries = h.live.GetManagedFields()
		ours := &entries[marks.OurEntry(entries, manager)]
		marked, err := jsonpatch.MergePatch(fieldset.Raw(ours), fmt.Appendf(nil, `{"f:metadata":{"f:workloadkit-provisional":%s}}`, lastApplied))
		must(h.t, errors.Join(err, json.Unmarshal(marked, ours.FieldsV1)))
		h.live.SetManagedFields(entries)
	}
}

var old = []string{"old"}

// In these rows, decision is only the verdict.
var writes = []row{
	// What we drop.
	{
		name: "a key that is ours alone goes", kind: configMap, history: []step{applied(`data: {a: x, b: x}`), patchedBy("editor", `data: {c: x}`)},
		desired: `data: {a: z}`, decision: "apply", result: `data: {a: z, c: x}`,
	},
	{
		name: "a key that an updater shares goes", kind: configMap, history: []step{patchedBy("old", `data: {a: x, b: x, c: x}`), applied(`data: {a: x, b: x}`)},
		desired: `data: {a: x}`, decision: "patch", result: `data: {a: x, c: x}`,
	},
	{
		name: "a key that a pointer must escape goes", kind: configMap, history: []step{patchedBy("old", `data: {a/b~1: x}`), applied(`data: {a: x, a/b~1: x}`)},
		desired: `data: {a: x}`, decision: "patch", result: `data: {a: x}`,
	},
	{
		name: "a key that another applier wants stays", kind: configMap, history: []step{applied(`data: {a: x, b: x}`), appliedBy("gitops", `data: {b: x}`)},
		desired: `data: {a: x}`, decision: "apply", result: `data: {a: x, b: x}`,
	},
	{
		name: "replicas stay", kind: deployment, history: []step{applied(`spec: {replicas: 3, paused: true}`)},
		desired: `spec: {paused: true}`, decision: "patch", result: `spec: {replicas: 3, paused: true}`,
	},
	{
		name: "our zero replicas go", kind: deployment, history: []step{applied(`spec: {replicas: 0, paused: true}`)},
		desired: `spec: {paused: true}`, decision: "apply", result: `spec: {paused: true}`,
	},
	{
		name: "a probe goes with someone's timing", kind: deployment,
		history: []step{applied(app(`livenessProbe: {exec: {command: [a]}}`)), patchedBy("editor", app(`livenessProbe: {exec: {command: [a]}, periodSeconds: 5}`))},
		desired: app(``), decision: "patch", result: app(``),
	},
	{
		name: "a struct is emptied, and does not become null", kind: deployment, history: []step{applied(pod(`securityContext: {runAsUser: 1}`))},
		desired: pod(`securityContext: {}`), decision: "patch", result: pod(`securityContext: {}`),
	},

	// What conflicts with ours.
	{
		name: "someone's handler gives way to ours", kind: deployment,
		history: []step{applied(app(`livenessProbe: {exec: {command: [a]}}`)), patchedBy("editor", app(`livenessProbe: {grpc: {port: 1}}`))},
		desired: app(`livenessProbe: {exec: {command: [a]}}`), decision: "patch", result: app(`livenessProbe: {exec: {command: [a]}}`),
	},
	{
		name: "someone's field stays in what looks like a pod", kind: custom,
		history: []step{applied(`spec: {free: {containers: [], os: {name: linux}, securityContext: {seccompProfile: {type: RuntimeDefault}}}}`),
			patchedBy("editor", `spec: {free: {os: null, hostname: a}}`)},
		desired:  `spec: {free: {containers: [], os: {name: linux}, securityContext: {seccompProfile: {type: RuntimeDefault}}}}`,
		decision: "apply", result: `spec: {free: {containers: [], hostname: a, os: {name: linux}, securityContext: {seccompProfile: {type: RuntimeDefault}}}}`,
	},
	{
		name: "someone's strategy gives way to our rollingUpdate", kind: deployment,
		history: []step{applied(`spec: {strategy: {rollingUpdate: {maxSurge: 1}}}`), patchedBy("editor", `spec: {strategy: {type: Recreate, rollingUpdate: null}}`)},
		desired: `spec: {strategy: {rollingUpdate: {maxSurge: 1}}}`, decision: "patch", result: `spec: {strategy: {rollingUpdate: {maxSurge: 1}}}`,
	},
	{
		name: "a default that an older operator created goes stale", kind: deployment,
		history: []step{patchedBy("old", app(`image: "web:1", imagePullPolicy: IfNotPresent`)), applied(app(`image: "web:1"`))},
		desired: app(`image: "web:latest"`), decision: "patch", result: app(`image: "web:latest"`),
	},
	{
		name: "a pull policy that someone chose stays", kind: deployment,
		history: []step{applied(app(`image: "web:1"`)), appliedBy("gitops", app(`imagePullPolicy: IfNotPresent`))},
		desired: app(`image: "web:latest"`), decision: "apply", result: app(`image: "web:latest", imagePullPolicy: IfNotPresent`),
	},

	// What nobody owns.
	{
		name: "a webhook's variable outlives our last one", kind: deployment,
		history: []step{applied(app(`env: [{name: A}]`)), defaulted(app(`env: [{name: A}, {name: INJECTED}]`))},
		desired: app(``), decision: "patch", result: app(`env: [{name: INJECTED}]`),
	},
	{
		name: "and it outlives one that we add later", kind: deployment,
		history: []step{applied(app(`env: [{name: A}]`)), defaulted(app(`env: [{name: A}, {name: INJECTED}]`)), ensured(app(``)), ensured(app(`env: [{name: B}]`))},
		desired: app(``), decision: "patch", result: app(`env: [{name: INJECTED}]`),
	},
	{
		name: "a webhook's key outlives ours in a map without a Go type", kind: custom, onCreate: `spec: {params: {b: x}, free: {x: {b: x}}}`,
		history: []step{applied(`spec: {size: s, params: {a: x}, free: {x: {a: x}}}`), defaulted(`spec: {params: {b: x}, free: {x: {b: x}}}`)},
		desired: `spec: {size: s}`, decision: "patch", result: `spec: {size: s, params: {b: x}, free: {x: {b: x}}}`,
	},
	{
		name: "a default goes with our struct", kind: custom, defaults: map[string]string{"spec.group.a": "x"},
		history: []step{applied(`spec: {size: s, group: {inner: {a: x}}}`)},
		desired: `spec: {size: s}`, decision: "apply", result: `spec: {size: s}`,
	},
	{
		name: "a webhook's item outlives a list that we empty", kind: custom,
		history: []step{applied(`spec: {members: [{name: a}]}`), defaulted(`spec: {members: [{name: a}, {name: injected}]}`)},
		desired: `spec: {members: []}`, decision: "patch", result: `spec: {members: [{name: injected}]}`,
	},
	{
		name: "a keyed list that nobody owns is merged, and an atomic one replaced", kind: custom,
		history: []step{applied(`spec: {size: s}`), defaulted(`spec: {members: [{name: a}], zones: [a], selector: {a: x}, params: {a: x}}`)},
		desired: `spec: {members: [{name: b}], zones: [b], selector: {b: x}, params: {b: x}}`, decision: "apply",
		result: `spec: {members: [{name: a}, {name: b}], zones: [b], selector: {b: x}, params: {a: x, b: x}}`,
	},
	{
		name: "and only an atomic one is emptied", kind: custom,
		history: []step{applied(`spec: {size: s}`), defaulted(`spec: {members: [{name: a}], zones: [a], selector: {a: x}, params: {a: x}}`)},
		desired: `spec: {members: [], zones: [], selector: {}, params: {}}`, decision: "apply",
		result: `spec: {members: [{name: a}], zones: [], selector: {}, params: {a: x}}`,
	},
	{
		name: "a webhook's field stays in our empty struct", kind: deployment,
		history: []step{applied(pod(`securityContext: {}`)), defaulted(pod(`securityContext: {fsGroup: 1}`))},
		desired: pod(`securityContext: {}, hostname: a`), decision: "apply", result: pod(`securityContext: {fsGroup: 1}, hostname: a`),
	},

	// Take-overs.
	{
		name: "someone's fsGroup outlives the old runAsUser", kind: deployment, takeOver: old,
		history: []step{patchedBy("old", pod(`securityContext: {runAsUser: 1}`)), patchedBy("editor", pod(`securityContext: {fsGroup: 2}`))},
		desired: pod(`hostname: a`), decision: "patch", result: pod(`hostname: a, securityContext: {fsGroup: 2}`),
	},
	{
		name: "someone's timing goes with the old handler", kind: deployment, takeOver: old,
		history: []step{patchedBy("old", app(`livenessProbe: {grpc: {port: 1}}`)), patchedBy("editor", app(`livenessProbe: {grpc: {port: 1}, periodSeconds: 5}`))},
		desired: app(``), decision: "patch", result: app(``),
	},
	{
		name: "someone's probe keeps the port that the old manager set", kind: deployment, takeOver: old,
		history: []step{
			applied(app(``)), patchedBy("editor", app(`livenessProbe: {httpGet: {port: 1, path: /a}}`)),
			patchedBy("old", app(`livenessProbe: {httpGet: {port: 2, path: /a}, periodSeconds: 5}`)),
		},
		desired: app(``), decision: "patch", result: app(`livenessProbe: {httpGet: {port: 2, path: /a}}`),
	},
	{
		name: "the old atomic map goes", kind: deployment, takeOver: old, history: []step{patchedBy("old", pod(`nodeSelector: {disk: ssd}`))},
		desired: pod(`hostname: a`), decision: "patch", result: pod(`hostname: a`),
	},
	{
		name: "a webhook's limit stays in what the old manager sent empty", kind: deployment, takeOver: old,
		history: []step{patchedBy("old", app(`resources: {}`)), defaulted(app(`resources: {limits: {cpu: "1"}}`))},
		desired: app(``), decision: "patch", result: app(`resources: {limits: {cpu: "1"}}`),
	},
	{
		name: "a default goes with the old struct", kind: custom, takeOver: old, defaults: map[string]string{"spec.group.a": "x"},
		history: []step{appliedBy("old", `spec: {group: {inner: {a: x}}}`)},
		desired: `spec: {size: s}`, decision: "patch", result: `spec: {size: s}`,
	},
	{
		name: "a webhook's key outlives the old one", kind: configMap, takeOver: old, history: []step{appliedBy("old", `data: {a: x}`), defaulted(`data: {b: x}`)},
		desired: `{}`, decision: "patch", result: `data: {b: x}`,
	},
	{
		name: "unless that is taken over too", kind: configMap, takeOver: []string{"old", "workloadkit-kept"},
		history: []step{appliedBy("old", `data: {a: x}`), defaulted(`data: {b: x}`)},
		desired: `{}`, decision: "patch", result: `{}`,
	},
	{
		name: "and no owned key stays beside it", kind: configMap, takeOver: []string{"old", "workloadkit-kept"},
		history: []step{appliedBy("old", `data: {a: x}`), defaulted(`data: {b: x}`), patchedBy("editor", `data: {c: x}`)},
		desired: `{}`, decision: "patch", result: `data: {b: x, c: x}`,
	},
	{
		name: "a key that was applied as stringData goes", kind: secret, takeOver: old, ignore: []string{"stringData.b"},
		history: []step{appliedBy("old", `stringData: {a: x, b: x}`), defaulted(`{stringData: null, data: {a: eA==, b: eA==}}`)},
		desired: `{}`, decision: "patch", result: `data: {b: eA==}`,
	},
	{
		name: "a finalizer and an immutable field stay", kind: deployment, takeOver: old,
		history: []step{patchedBy("old", `{metadata: {finalizers: [a/b]}, spec: {selector: {matchLabels: {a: b}}, minReadySeconds: 1}}`)},
		desired: `spec: {paused: true}`, decision: "patch", result: `{metadata: {finalizers: [a/b]}, spec: {selector: {matchLabels: {a: b}}, paused: true}}`,
	},
	{
		name: "a rollback of a Deployment is undone", kind: deployment,
		history: []step{applied(pod(`hostname: a`)), patchedBy("kubectl", "metadata: {annotations: {workloadkit/digest: 1-0}}\n"+pod(`subdomain: b`))},
		desired: pod(`hostname: a`), decision: "patch", result: pod(`hostname: a`),
	},
	{
		name: "a rollback of a StatefulSet is undone in the template alone", kind: statefulSet,
		history: []step{applied(pod(`hostname: a`)), patchedBy("kubectl", `spec: {minReadySeconds: 1, template: {spec: {subdomain: b}}}`)},
		desired: pod(`hostname: a`), decision: "patch", result: `spec: {minReadySeconds: 1, template: {spec: {hostname: a}}}`,
	},

	// What release 2 left.
	{
		name: "a provisional field goes, and not the struct around it", kind: deployment,
		history: []step{provisional(pod(`securityContext: {runAsUser: 1}`)), patchedBy("editor", pod(`securityContext: {fsGroup: 2}`))},
		desired: pod(`hostname: a`), decision: "patch", result: pod(`hostname: a, securityContext: {fsGroup: 2}`),
	},
	{
		name: "a struct from before the provisional mark goes whole", kind: deployment,
		history: []step{
			applied(pod(`securityContext: {runAsUser: 1}`)), patchedBy("editor", pod(`securityContext: {fsGroup: 2}`)),
			provisional(pod(`securityContext: {runAsUser: 1}, subdomain: b`)),
		},
		desired: pod(`hostname: a`), decision: "patch", result: pod(`hostname: a`),
	},
	{
		name: "a field of workloadkit-kept stays", kind: configMap, history: []step{applied(`data: {a: x}`), patchedBy("workloadkit-kept", `data: {b: x}`)},
		desired: `{}`, decision: "patch", result: `data: {b: x}`,
	},
	{
		name: "until that is taken over", kind: configMap, takeOver: []string{"workloadkit-kept"},
		history: []step{applied(`data: {a: x}`), patchedBy("workloadkit-kept", `data: {b: x}`)},
		desired: `data: {a: x}`, decision: "patch", result: `data: {a: x}`,
	},
	{
		name: "a field of the interim entry counts as ours", kind: configMap,
		history: []step{applied(`data: {a: x}`), patchedBy(marks.InterimManager(manager), `data: {b: x, c: x}`)},
		desired: `data: {a: x, b: x}`, decision: "patch", result: `data: {a: x, b: x}`,
	},
	{
		name: "but its defaults do not take someone's field along", kind: deployment,
		history: []step{
			applied(`spec: {paused: true}`), patchedBy(marks.InterimManager(manager), `spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}}`),
			patchedBy("editor", `spec: {strategy: {rollingUpdate: {maxSurge: 7}}}`),
		},
		desired: `spec: {paused: true}`, decision: "patch", result: `spec: {paused: true, strategy: {rollingUpdate: {maxSurge: 7}}}`,
	},

	// Ignored fields.
	{
		name: "an ignored key of ours keeps its value", kind: configMap, ignore: []string{"data.b"}, history: []step{applied(`data: {a: x, b: x}`)},
		desired: `data: {a: z}`, decision: "apply", result: `data: {a: z, b: x}`,
	},
	{
		name: "an ignored item keeps its place in an atomic list", kind: deployment, ignore: []string{"spec.template.spec.tolerations[key=b]"},
		history: []step{applied(pod(`tolerations: [{key: a}, {key: c}]`)), patchedBy("editor", pod(`tolerations: [{key: a}, {key: b}, {key: c}]`))},
		desired: pod(`tolerations: [{key: a}, {key: d}]`), decision: "apply", result: pod(`tolerations: [{key: a}, {key: b}, {key: d}]`),
	},
	{
		name: "and in a keyed one", kind: deployment, ignore: []string{appPath + ".env[name=B]"},
		history: []step{applied(app(`env: [{name: A}, {name: B, value: x}, {name: C}]`))},
		desired: app(`env: [{name: A}, {name: C, value: x}]`), decision: "apply", result: app(`env: [{name: A}, {name: B, value: x}, {name: C, value: x}]`),
	},
	{
		name: "an ignored field is set in a new probe", kind: deployment, ignore: []string{appPath + ".livenessProbe.periodSeconds", appPath + ".resources.limits.cpu"},
		history: []step{applied(app(``))},
		desired: app(`livenessProbe: {grpc: {port: 1}, periodSeconds: 5}, resources: {limits: {cpu: "1", memory: "1"}}`), decision: "apply",
		result: app(`livenessProbe: {grpc: {port: 1}, periodSeconds: 5}, resources: {limits: {memory: "1"}}`),
	},
	{
		name: "and goes with a dropped one", kind: deployment, ignore: []string{appPath + ".livenessProbe.periodSeconds"},
		history: []step{applied(app(`livenessProbe: {grpc: {port: 1}, periodSeconds: 5}`))},
		desired: app(``), decision: "apply", result: app(``),
	},
	{
		name: "what is only to be created is adopted as it is", kind: configMap, createOnly: true, history: []step{patchedBy("old", `data: {a: x}`)},
		desired: `data: {a: z}`, decision: "apply", result: `data: {a: x}`,
	},

	// What the server made of our values.
	{
		name: "a mirrored image stays beside another change of the pod", kind: deployment, onCreate: app(`image: mirror/web`),
		history: []step{applied(pod(`hostname: a, containers: [{name: app, image: web}]`)), defaulted(app(`image: mirror/web`))},
		desired: pod(`hostname: b, containers: [{name: app, image: web}]`), decision: "apply", result: pod(`hostname: b, containers: [{name: app, image: mirror/web}]`),
	},
	{
		name: "a list stays as a webhook sorted it", kind: deployment, needsRecord: true, onCreate: app(`env: [{name: A}, {name: B}]`),
		history: []step{applied(app(`env: [{name: B}, {name: A}]`)), defaulted(app(`env: [{name: A}, {name: B}]`))},
		desired: "metadata: {labels: {a: b}}\n" + app(`env: [{name: B}, {name: A}]`), decision: "apply",
		result: "metadata: {labels: {a: b}}\n" + app(`env: [{name: A}, {name: B}]`),
	},
	{
		name: "an Ingress gets the class that a create would", kind: ingress, onCreate: `spec: {ingressClassName: usual}`,
		history: []step{applied(`spec: {ingressClassName: special, rules: [{host: a}]}`)},
		desired: `spec: {rules: [{host: a}]}`, decision: "patch", result: `spec: {ingressClassName: usual, rules: [{host: a}]}`,
	},
	{
		name: "a Service keeps its second family", kind: service,
		history: []step{applied(`spec: {ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4]}`), defaulted(`spec: {ipFamilies: [IPv4, IPv6]}`)},
		desired: `spec: {ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4], type: NodePort}`, decision: "apply",
		result: `spec: {ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4, IPv6], type: NodePort}`,
	},
	{
		name: "what we scaled down to delete gets its replicas back", kind: statefulSet,
		history: []step{applied(pod(`hostname: a`)), patchedBy(manager, `{metadata: {annotations: {workloadkit/deleting: "3"}}, spec: {replicas: 0}}`)},
		desired: pod(`hostname: a`), decision: "patch", result: `spec: {replicas: 3, template: {spec: {hostname: a}}}`,
	},
}

// TestWrite expects the same object from an apply and a patch, and after a death between the two patches.
func TestWrite(t *testing.T) {
	for _, row := range writes {
		for how, disturb := range map[string]func(*history){
			"undisturbed":    func(h *history) { equal(h.t, "verdict", row.decision, string(h.decide(row.desired).Verdict)) },
			"busy":           func(h *history) { h.observed.IsBusy = true },
			"dying":          func(h *history) { h.dieHalfway(row.desired) },
			"busy and dying": func(h *history) { h.observed.IsBusy = true; h.dieHalfway(row.desired) },
		} {
			t.Run(row.name+", "+how, func(t *testing.T) {
				h := newHistory(t, row)
				disturb(h)
				h.ensure(row.desired)
				equal(t, "content", content(h.object(row.result)), content(h.live))
				if row.needsRecord {
					recorded(row.desired)(h)
				}
				equal(t, "next decision", plan.UpToDate, h.decide(row.desired).Verdict)
			})
		}
	}
}

func TestPatchesArePinned(t *testing.T) {
	const desired = `{metadata: {labels: {a: x}}, spec: {type: NodePort, externalName: same}}`
	for name, tc := range map[string]struct {
		meanwhile                    step
		stopsContent, stopsOwnership bool
	}{
		"the status changes":                   {defaulted(`status: {loadBalancer: {}}`), false, false},
		"someone adds an annotation":           {patchedBy("editor", `metadata: {annotations: {b: x}}`), true, false},
		"someone applies a value that we have": {appliedBy("gitops", `spec: {externalName: same}`), true, false},
		"someone changes our label":            {patchedBy("editor", `metadata: {labels: {a: z}}`), true, true},
		"someone changes what is to be ours":   {patchedBy("editor", `spec: {externalName: other}`), true, true},
		"it is another object":                 {defaulted(`metadata: {uid: other}`), true, true},
	} {
		t.Run(name, func(t *testing.T) {
			begin := func() (*history, plan.Decision) {
				h := newHistory(t, row{kind: service, history: []step{patchedBy("old", `spec: {externalName: same}`)}})
				h.observed.IsBusy = true
				return h, h.decide(desired)
			}
			h, d := begin()
			patch := h.contentPatch(d)
			tc.meanwhile(h)
			equal(t, "the content patch fails", tc.stopsContent, h.patch(marks.InterimManager(manager), patch) != nil)

			h, d = begin()
			h.dieHalfway(desired)
			patch = h.ownershipPatch(d)
			tc.meanwhile(h)
			// A new entry may move the interim one, which costs another attempt.
			entries := h.live.GetManagedFields()
			slices.SortStableFunc(entries, func(a, b metav1.ManagedFieldsEntry) int { return rank(a) - rank(b) })
			h.live.SetManagedFields(entries)
			equal(t, "the ownership patch fails", tc.stopsOwnership, h.patch(manager, patch) != nil)
		})
	}
}

// rank puts newcomers after the entries that TestPatchesArePinned begins with.
func rank(entry metav1.ManagedFieldsEntry) int {
	return slices.Index([]string{"editor", "gitops"}, entry.Manager)
}

func TestEntryOfADroppedVersionGetsOurs(t *testing.T) {
	h := newHistory(t, row{kind: custom, history: []step{applied(`spec: {size: s}`), patchedBy("editor", `spec: {params: {a: x}}`)}})
	entries := h.live.GetManagedFields()
	entries[1].APIVersion = "example.com/v0"
	h.live.SetManagedFields(entries)
	h.observed.IsBusy = true
	equal(t, "an apply is tried, to learn of it", true, h.decide(`spec: {size: m}`).NeedsDryRun)

	h.observed = plan.Observed{UnservedVersions: []string{"example.com/v0"}}
	equal(t, "verdict", plan.Patch, h.ensure(`spec: {size: m}`))
	var versions []string
	for _, entry := range h.live.GetManagedFields() {
		versions = append(versions, entry.Manager+" "+entry.APIVersion)
	}
	equal(t, "entries", []string{"operator example.com/v1", "editor example.com/v1"}, versions)
}

func TestRepeatedKeyIsLeftForAnApplyToRefuse(t *testing.T) {
	h := newHistory(t, row{kind: deployment, history: []step{applied(app(``))}})
	h.observed.IsBusy = true
	for ports, want := range map[string]bool{`{containerPort: 2}`: false, `{containerPort: 1, name: b}`: true} {
		equal(t, ports, want, h.decide(app(`ports: [{containerPort: 1}, `+ports+`]`)).NeedsDryRun)
	}
}

func TestCacheThatMayHideOwnersIsPassed(t *testing.T) {
	const both = `data: {a: x, b: x}`
	for name, tc := range map[string]struct {
		history []step
		desired string
		want    bool
	}{
		"we drop a key, and remember nothing":      {[]step{applied(both)}, `data: {a: x}`, true},
		"we remember that it is shared":            {[]step{patchedBy("old", both), applied(both), recorded(both), onlyOurEntries}, `data: {a: x}`, true},
		"we remember that it is ours alone":        {[]step{applied(both), recorded(both)}, `data: {a: x}`, false},
		"the cache shows another manager":          {[]step{applied(both), patchedBy("editor", `data: {c: x}`)}, `data: {a: x}`, false},
		"we drop nothing":                          {[]step{applied(both)}, `data: {a: x, b: z}`, false},
		"the key may be in a hidden interim entry": {[]step{applied(both), patchedBy(marks.InterimManager(manager), `data: {b: z}`), onlyOurEntries}, `data: {a: x}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "UsesLiveValues", tc.want, newHistory(t, row{kind: configMap, history: tc.history}).decide(tc.desired).UsesLiveValues)
		})
	}
}
