package intent_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

var (
	deployment = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	secret     = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}
	custom     = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	owner      = &metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: "1", Controller: ptr.To(true), BlockOwnerDeletion: ptr.To(true)}
)

func build(t *testing.T, r intent.Request, desired string) *intent.Intent {
	t.Helper()
	r.Desired, r.Set = object(t, desired), "set"
	i, err := intent.New(r)
	if err != nil {
		t.Fatal(err)
	}
	return i
}

// unstamped returns content without the set label and the digest.
func unstamped(t *testing.T, content *tree.Node) map[string]any {
	fields := object(t, content.JSON()).Object
	unstructured.RemoveNestedField(fields, "metadata", "labels", marks.SetLabel)
	unstructured.RemoveNestedField(fields, "metadata", "annotations", marks.DigestAnnotation)
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata"}} {
		if entries, _, _ := unstructured.NestedMap(fields, path...); len(entries) == 0 {
			unstructured.RemoveNestedField(fields, path...)
		}
	}
	return fields
}

func ignoring(kind schema.GroupVersionKind, path string) intent.Request {
	return intent.Request{GVK: kind, Ignore: []tree.Path{tree.MustParsePath(path)}}
}

func TestManagedContent(t *testing.T) {
	const repeats = `spec: {containers: [{name: a, env: [{name: A, value: "1"}, {name: A, value: "2"}]}]}`
	const noRepeats = `spec: {containers: [{name: a, env: [{name: A, value: "2"}]}]}`
	storedWithoutRepeats := object(t, build(t, intent.Request{GVK: custom}, noRepeats).Full.JSON())
	for name, tc := range map[string]struct {
		request       intent.Request
		desired, want string
	}{
		"stringData is folded": {intent.Request{GVK: secret}, `stringData: {a: x}`, `data: {a: eA==}`},
		"only a CA bundle with a certificate stays": {
			intent.Request{GVK: schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"}},
			`webhooks: [{name: a, clientConfig: {url: a, caBundle: "${CA}"}}, {name: b, clientConfig: {caBundle: LS0tLS1CRUdJTiBD}}]`,
			`webhooks: [{name: a, clientConfig: {url: a}}, {name: b, clientConfig: {caBundle: LS0tLS1CRUdJTiBD}}]`,
		},
		"a conversion webhook's placeholder goes": {
			intent.Request{GVK: schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}},
			`spec: {conversion: {webhook: {clientConfig: {url: a, caBundle: Cg==}}}}`, `spec: {conversion: {webhook: {clientConfig: {url: a}}}}`,
		},
		"an APIService's placeholder goes": {
			intent.Request{GVK: schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}},
			`spec: {group: a, caBundle: Cg==}`, `spec: {group: a}`,
		},
		"what was copied from the live object goes": {
			intent.Request{GVK: secret}, `{metadata: {uid: a, annotations: {workloadkit/deleting: "", deployment.kubernetes.io/revision: "1"}}, status: {a: b}}`, `{}`,
		},
		"our marks stay out of pods": {
			intent.Request{GVK: deployment}, `spec: {template: {metadata: {annotations: {workloadkit/digest: a}}, spec: {hostname: a}}}`, `spec: {template: {spec: {hostname: a}}}`,
		},
		"a baseline stands in for its checksum": {
			intent.Request{GVK: deployment, Live: object(t, `metadata: {annotations: {workloadkit/checksum-baseline: a}}`)},
			`spec: {template: {metadata: {annotations: {workloadkit/checksum: a}}, spec: {hostname: a}}}`,
			`{metadata: {annotations: {workloadkit/checksum-baseline: a}}, spec: {template: {spec: {hostname: a}}}}`,
		},
		"an exact repeat goes": {
			intent.Request{GVK: deployment}, `spec: {template: {spec: {volumes: [{name: a}, {name: a}]}}}`, `spec: {template: {spec: {volumes: [{name: a}]}}}`,
		},
		"repeats stay in what only looks like a pod": {intent.Request{GVK: custom}, repeats, repeats},
		"until the server refuses them":              {intent.Request{GVK: custom, RefusedRepeats: true}, repeats, noRepeats},
		"or the object is stored without them":       {intent.Request{GVK: custom, Live: storedWithoutRepeats}, repeats, noRepeats},
		"a null goes":                                {intent.Request{GVK: custom}, `spec: {a: null, b: 1}`, `spec: {b: 1}`},
		"unless the server stores it, in the item with the same key": {
			intent.Request{GVK: custom, ShowsNulls: object(t, `{spec: {l: [{name: b}, {name: a, c: null}]},
				metadata: {managedFields: [{fieldsV1: {f:spec: {f:l: {'k:{"name":"a"}': {}}}}}]}}`)},
			`spec: {l: [{name: a, c: null, d: null}]}`, `spec: {l: [{name: a, c: null}]}`,
		},
		"an ignored key goes, as it is sent or stored": {ignoring(secret, "stringData.a"), `data: {a: eA==, b: eA==}`, `data: {b: eA==}`},
		"all is ignored after a create":                {intent.Request{GVK: secret, CreateOnly: true}, `data: {a: eA==}`, `{}`},
		"an earlier owner gives way": {
			intent.Request{GVK: secret, Owner: owner}, `metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "0"}]}`,
			`metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "1", controller: true, blockOwnerDeletion: true}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "content", object(t, tc.want).Object, unstamped(t, build(t, tc.request, tc.desired).Managed))
		})
	}
}

func TestWhatTheDigestCovers(t *testing.T) {
	for name, tc := range map[string]struct {
		request intent.Request
		a, b    string
		differs bool
	}{
		"a value":                 {intent.Request{GVK: custom}, `spec: {a: 1}`, `spec: {a: 2}`, true},
		"a null that is left out": {intent.Request{GVK: custom}, `spec: {a: 1}`, `spec: {a: 1, b: null}`, true},
		"a Secret's key":          {intent.Request{GVK: secret}, `stringData: {a: x}`, `stringData: {b: x}`, true},
		"not its value":           {intent.Request{GVK: secret}, `stringData: {a: x}`, `stringData: {a: z}`, false},
		"not an ignored field":    {ignoring(custom, "spec.a"), `spec: {a: 1, b: 1}`, `spec: {a: 2, b: 1}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := build(t, tc.request, tc.a)
			stored := object(t, a.Full.JSON())
			tc.request.Live = stored
			b := build(t, tc.request, tc.b)
			equal(t, "differs", tc.differs, b.DiffersFromDigest())
			equal(t, "is stamped", !tc.differs, b.IsStampedOn(stored, a.Full))
			equal(t, "the digest of its own content", a.Digest, a.DigestOf(a.Full.Clone()))
		})
	}
}

func TestStoredDigest(t *testing.T) {
	const desired = `spec: {replicas: 0, template: {spec: {tolerations: [{key: a, value: b}]}}}`
	bare := &unstructured.Unstructured{}
	bare.SetAnnotations(map[string]string{marks.DigestAnnotation: build(t, intent.Request{GVK: deployment}, desired).Digest})
	type parts struct{ Content, Location, Zero, Ignored bool }
	for name, tc := range map[string]struct {
		request intent.Request
		want    parts
	}{
		"zero replicas":                {intent.Request{GVK: deployment}, parts{true, true, true, false}},
		"ignored in an atomic list":    {ignoring(deployment, "spec.template.spec.tolerations[key=a].value"), parts{true, true, true, true}},
		"one without a location stays": {intent.Request{GVK: deployment, Live: bare}, parts{Content: true}},
		"the digest is ignored":        {ignoring(deployment, `metadata.annotations["workloadkit/digest"]`), parts{}},
	} {
		d := marks.DigestOf(object(t, build(t, tc.request, desired).Full.JSON()))
		equal(t, name, tc.want, parts{d.Content != "", d.Location != "", d.ZeroReplicas, d.Ignored != ""})
	}
}

func TestProbeForNullsHasThemAll(t *testing.T) {
	i := build(t, intent.Request{GVK: custom}, `spec: {a: null}`)
	equal(t, "leaves some out", true, i.LeavesOutNulls())
	equal(t, "content", object(t, `spec: {a: null}`).Object, unstamped(t, i.WithAllNulls()))
}

func TestPathThatCannotExistIsAnError(t *testing.T) {
	path := []tree.Path{tree.MustParsePath("spec.replica")}
	for want, request := range map[string]intent.Request{
		`cannot ignore spec.replica: spec has no field "replica"`:             {Ignore: path},
		`cannot take spec.replica for immutable: spec has no field "replica"`: {Immutable: path},
	} {
		request.GVK, request.Desired = deployment, object(t, `{}`)
		_, err := intent.New(request)
		equal(t, "error", want, fmt.Sprint(err))
	}
}

func TestUnorderedHash(t *testing.T) {
	hash := func(desired string) tree.Hash { return build(t, intent.Request{GVK: custom}, desired).UnorderedHash() }
	for other, want := range map[string]bool{`args: [b, a]`: true, `args: [a, c]`: false, `command: [a, b]`: false} {
		equal(t, other, want, hash(`args: [a, b]`) == hash(other))
	}
}

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
