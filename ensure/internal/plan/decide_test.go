package plan_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A row is a history of one object, what is desired after it, and what Decide must say.
type row struct {
	name       string
	kind       schema.GroupVersionKind
	history    []step
	desired    string
	ignore     []string
	takeOver   []string
	declared   []string // immutable, as the caller says
	createOnly bool

	defaults map[string]string // that the server fills in, by path
	onCreate string            // a JSON merge patch that a webhook makes to a dry run of a create

	result      string // the object after the write
	needsRecord bool   // to show that the result is up to date

	decision  string
	changes   []string // the paths that the write is expected to change
	drifted   bool
	immutable []string // the immutable fields that differ
}

var (
	deployment  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	statefulSet = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	job         = batchv1.SchemeGroupVersion.WithKind("Job")
	ingress     = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	service     = corev1.SchemeGroupVersion.WithKind("Service")
	configMap   = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	secret      = corev1.SchemeGroupVersion.WithKind("Secret")
)

// app is a workload with one container, which has these fields.
func app(fields string) string {
	return `spec: {template: {spec: {containers: [{name: app, ` + fields + `}]}}}`
}

const (
	appPath = "spec.template.spec.containers[name=app]"

	unchanged  = "nothing to do: it has our digest, and our fields are still ours"
	asRecorded = "nothing to do: it is as our last apply left it"
	applies    = "apply: its digest is not that of the desired object"
	patches    = "patch: its digest is not that of the desired object; an apply would mishandle "
)

var decisions = []row{
	{
		name: "someone adds a key", kind: configMap,
		history: []step{applied(`data: {a: x}`), patchedBy("editor", `data: {b: x}`)},
		desired: `data: {a: x}`, decision: unchanged,
	},
	{
		name: "someone changes our key", kind: configMap,
		history: []step{applied(`data: {a: x, b: x}`), patchedBy("editor", `data: {a: z}`)},
		desired: `data: {a: x, b: x}`, decision: "apply: data.a differs from what we applied",
		changes: []string{"data.a"}, drifted: true,
	},
	{
		name: "someone removes our digest", kind: configMap,
		history: []step{applied(`data: {a: x}`), patchedBy("editor", `metadata: {annotations: null}`)},
		desired: `data: {a: x}`, decision: applies,
		changes: []string{`metadata.annotations["workloadkit/digest"]`}, drifted: true,
	},
	{
		name: "we drop a key that is ours alone", kind: configMap,
		history: []step{applied(`data: {a: x, b: x}`)},
		desired: `data: {a: x}`, decision: applies, changes: []string{"data.b"},
	},
	{
		name: "we drop a key that an older operator wrote too", kind: configMap,
		history: []step{patchedBy("old", `data: {a: x, b: x}`), applied(`data: {a: x, b: x}`)},
		desired: `data: {a: x}`, decision: patches + "data.b", changes: []string{"data.b"},
	},
	{
		name: "we drop a key that another applier wants", kind: configMap,
		history: []step{applied(`data: {a: x, b: x}`), appliedBy("gitops", `data: {b: x}`)},
		desired: `data: {a: x}`, decision: applies, changes: []string{`metadata.annotations["workloadkit/digest"]`},
	},
	{
		name: "a manager that we take over adds a key", kind: configMap, takeOver: []string{"editor"},
		history: []step{applied(`data: {a: x}`), patchedBy("editor", `data: {b: x}`)},
		desired: `data: {a: x}`, changes: []string{"data.b"}, drifted: true,
		decision: "patch: a manager that we take over has fields that are not desired; an apply would mishandle data.b",
	},
	{
		name: "an ignored key differs", kind: configMap, ignore: []string{"data.b"},
		history: []step{applied(`data: {a: x, b: x}`), patchedBy("editor", `data: {b: z}`)},
		desired: `data: {a: x, b: w}`, decision: unchanged,
	},
	{
		name: "only a Secret's desired value changes", kind: secret,
		history: []step{applied(`stringData: {password: old}`)},
		desired: `stringData: {password: new}`, decision: "apply: data.password differs from what we applied",
		changes: []string{"data.password"},
	},
	{
		name: "someone changes a Secret's value", kind: secret,
		history: []step{applied(`stringData: {password: old}`), patchedBy("editor", `data: {password: eA==}`)},
		desired: `stringData: {password: old}`, decision: "apply: data differs from what we applied",
		changes: []string{"data.password"}, drifted: true,
	},
	{
		name: "we stop setting replicas", kind: deployment,
		history: []step{applied(`spec: {replicas: 3, paused: true}`)},
		desired: `spec: {paused: true}`, decision: patches + "spec.replicas",
		changes: []string{`metadata.annotations["workloadkit/digest"]`},
	},
	{
		name: "a default excludes what we now want", kind: deployment,
		history: []step{applied(`spec: {paused: true}`), defaulted(`spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}`)},
		desired: `spec: {paused: true, strategy: {type: Recreate}}`, decision: patches + "spec.strategy.rollingUpdate",
		changes: []string{"spec.strategy.rollingUpdate", "spec.strategy.type"},
	},
	{
		name: "a default goes stale", kind: deployment,
		history: []step{applied(app(`image: "web:1"`)), defaulted(app(`image: "web:1", imagePullPolicy: IfNotPresent`))},
		desired: app(`image: "web:latest"`), decision: patches + appPath + ".imagePullPolicy",
		changes: []string{appPath + ".image", appPath + ".imagePullPolicy"},
	},
	{
		name: "someone renumbers our named port", kind: service,
		history: []step{applied(`spec: {ports: [{name: http, port: 80}]}`), patchedBy("editor", `spec: {ports: [{name: http, port: 81}]}`)},
		desired: `spec: {ports: [{name: http, port: 80}]}`, drifted: true,
		decision: "patch: spec differs from what we applied; an apply would mishandle spec.ports[port=81,protocol=TCP]",
		changes:  []string{"spec.ports[port=80,protocol=TCP]", "spec.ports[port=81,protocol=TCP]"},
	},
	{
		name: "a Service stops being headless", kind: service,
		history: []step{applied(`spec: {clusterIP: None, ports: [{port: 80}]}`)},
		desired: `spec: {ports: [{port: 80}]}`, decision: "cannot update: spec.clusterIP cannot change", immutable: []string{"spec.clusterIP"},
		changes: []string{`metadata.annotations["workloadkit/digest"]`},
	},
	{
		name: "an immutable field differs, which is for the server to refuse", kind: deployment,
		history: []step{applied(`spec: {selector: {matchLabels: {app: a}}}`)},
		desired: `spec: {selector: {matchLabels: {app: b}}}`, decision: applies, immutable: []string{"spec.selector"},
		changes: []string{"spec.selector.matchLabels.app"},
	},
	{
		name: "someone removes an ignored owner reference", kind: configMap, ignore: []string{"metadata.ownerReferences"},
		history: []step{applied(`metadata: {ownerReferences: [{uid: a}]}`), patchedBy("editor", `metadata: {ownerReferences: null}`)},
		desired: `metadata: {ownerReferences: [{uid: a}]}`, decision: unchanged,
	},
	{
		name: "a restore has put back our entry, and not the owner reference", kind: configMap,
		history: []step{applied(`metadata: {ownerReferences: [{uid: a}]}`), defaulted(`metadata: {ownerReferences: null}`)},
		desired: `metadata: {ownerReferences: [{uid: a}]}`, decision: "apply: metadata.ownerReferences differs from what we applied",
		changes: []string{"metadata.ownerReferences[uid=a]"}, drifted: true,
	},
	{
		name: "a webhook rewrote our value, and we remember that", kind: deployment,
		history: []step{applied(app(`image: web`)), defaulted(app(`image: mirror/web`)), recorded(app(`image: web`))},
		desired: app(`image: web`), decision: asRecorded,
	},
	{
		name: "a webhook rewrote our value, and we have restarted", kind: deployment,
		history: []step{applied(app(`image: web`)), defaulted(app(`image: mirror/web`))},
		desired: app(`image: web`), decision: unchanged,
	},
	{
		name: "a webhook rewrote our image on create, and we add a label", kind: deployment,
		history: []step{applied(app(`image: web`)), defaulted(app(`image: mirror/web`))},
		desired: "metadata: {labels: {a: b}}\n" + app(`image: web`), decision: applies, changes: []string{"metadata.labels.a"},
	},
	{
		name: "a webhook added to our atomic map on create, and we change the image", kind: deployment,
		history: []step{
			applied(`spec: {template: {spec: {nodeSelector: {disk: ssd}, containers: [{name: app, image: a}]}}}`),
			defaulted(`spec: {template: {spec: {nodeSelector: {os: linux}}}}`),
		},
		desired:  `spec: {template: {spec: {nodeSelector: {disk: ssd}, containers: [{name: app, image: b}]}}}`,
		decision: applies, changes: []string{appPath + ".image"},
	},
	{
		name: "the server does not store a field of ours", kind: deployment,
		history: []step{applied(app(`image: web, workingDir: /`)), defaulted(app(`image: web`))},
		desired: app(`image: web, workingDir: /`), decision: unchanged,
	},
	{
		name: "we had scaled it down to delete it, and want it again", kind: deployment,
		history: []step{
			applied(`spec: {paused: true}`),
			patchedBy(manager, `{metadata: {annotations: {workloadkit/deleting: "3"}}, spec: {replicas: 0}}`),
		},
		desired: `spec: {paused: true}`, drifted: true,
		decision: `patch: we had begun to delete it; an apply would mishandle metadata.annotations["workloadkit/deleting"]`,
		changes:  []string{`metadata.annotations["workloadkit/deleting"]`, "spec.replicas"},
	},
	{
		name: "without managedFields, someone adds a key", kind: configMap,
		history: []step{applied(`data: {a: x}`), recorded(`data: {a: x}`), patchedBy("editor", `data: {b: x}`), stripped},
		desired: `data: {a: x}`, decision: asRecorded,
	},
	{
		name: "without managedFields, someone changes our key", kind: configMap,
		history: []step{applied(`data: {a: x}`), recorded(`data: {a: x}`), patchedBy("editor", `data: {a: z}`), stripped},
		desired: `data: {a: x}`, decision: "apply: its managedFields have no apply entry of ours",
		changes: []string{"data.a"}, drifted: true,
	},
}

func TestDecide(t *testing.T) {
	for _, row := range decisions {
		t.Run(row.name, func(t *testing.T) {
			h := newHistory(t, row)
			intent := h.intent(row.desired)
			for range 2 { // as Decide changes none of its arguments
				decision, err := plan.Decide(intent, h.live, h.record)
				must(t, err)
				equal(t, "decision", row.decision, decision.String())
				equal(t, "Drifted", row.drifted, decision.Drifted)
				equal(t, "immutable fields", row.immutable, decision.ImmutableFields)
				var changes plan.Changes
				if decision.Verdict != plan.UpToDate {
					changes, err = decision.Changes(nil)
					must(t, err)
				}
				equal(t, "changes", row.changes, changes.Paths)
			}
		})
	}
}

func TestSurvivors(t *testing.T) {
	for name, tc := range map[string]struct {
		hidden []step // writes that the cache does not show
		want   []string
	}{
		"a field that was ours alone":       {},
		"one that an updater owns too":      {[]step{patchedBy("old", `data: {b: z}`), patchedBy("old", `data: {b: x}`)}, []string{"data.b"}},
		"one that another applier wants":    {[]step{appliedBy("gitops", `data: {b: x}`)}, nil},
		"one that someone has just changed": {[]step{patchedBy("editor", `data: {b: z}`)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, row{kind: configMap, history: []step{applied(`data: {a: x, b: x}`)}})
			decision, err := plan.Decide(h.intent(`data: {a: x}`), h.live.DeepCopy(), nil)
			must(t, err)
			equal(t, "Removes", true, decision.Removes())
			for _, step := range append(tc.hidden, appliedBy(manager, decision.Apply.JSON())) {
				step(h)
			}
			survivors, err := decision.Survivors(h.live)
			must(t, err)
			var got []string
			for _, path := range survivors {
				got = append(got, path.String())
			}
			equal(t, "survivors", tc.want, got)
		})
	}
}
