package podtemplate

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

var strategic = Merger{Strategic: true, AllowPrivileges: true}

// apimachinery is what an operator did before it switched. A panic comes back as an error.
func apimachinery(base corev1.PodTemplateSpec, patch []byte) (merged corev1.PodTemplateSpec, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	original, err := json.Marshal(base)
	if err != nil {
		return merged, err
	}
	result, err := strategicpatch.StrategicMergePatch(original, patch, corev1.PodTemplateSpec{})
	if err != nil {
		return merged, err
	}
	err = json.Unmarshal(result, &merged)
	return merged, err
}

func toJSON(t testing.TB, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// expectSameJSON is stricter than expect about quantities: 1e9 in place of 1G would change a template's hash.
func expectSameJSON(t *testing.T, what string, want corev1.PodTemplateSpec) func(corev1.PodTemplateSpec, error) {
	return func(got corev1.PodTemplateSpec, err error) {
		t.Helper()
		if err != nil {
			t.Errorf("%s: %v", what, err)
		} else if diff := cmp.Diff(string(marshal(t, want)), string(marshal(t, got))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}

// These are the differences from strategic merge, from both sides.
func TestDifferencesFromStrategicMerge(t *testing.T) {
	spreads := func(items string) string { return pod("topologySpreadConstraints: [" + items + "]") }
	tests := []struct {
		name                      string
		in                        func(string) string
		base, patch, theirs, ours string
	}{
		{"order", vars, `{name: A}, {name: B}`, `{name: C}`, `{name: C}, {name: A}, {name: B}`, `{name: A}, {name: B}, {name: C}`},
		{"variants", volume, `secret: {}`, `emptyDir: {}`, `secret: {}, emptyDir: {}`, `emptyDir: {}`},
		{"ports", ports, `{containerPort: 1}`, `{containerPort: 1, protocol: UDP}`,
			`{containerPort: 1, protocol: UDP}`, `{containerPort: 1}, {containerPort: 1, protocol: UDP}`},
		{"spread constraints", spreads, `{topologyKey: k, whenUnsatisfiable: a}`, `{topologyKey: k, whenUnsatisfiable: b}`,
			`{topologyKey: k, whenUnsatisfiable: b}`, `{topologyKey: k, whenUnsatisfiable: a}, {topologyKey: k, whenUnsatisfiable: b}`},
		{"tolerations", pod, `tolerations: [{key: a}]`, `tolerations: [{key: b}]`, `tolerations: [{key: b}]`, `tolerations: [{key: a}, {key: b}]`},
		{"a repeated variable", vars, `{name: A, value: a}, {name: A, value: b}`, `{name: A, value: c}`,
			`{name: A, value: c}, {name: A, value: b}`, `{name: A, value: a}, {name: A, value: c}`},
		{"no tolerations", pod, `tolerations: [{key: a}]`, `tolerations: []`, `tolerations: []`, `tolerations: [{key: a}]`},
		{"a variable that refers to itself", vars, `{name: A, value: a}`, `{name: A, value: $(A)b}`,
			`{name: A, value: $(A)b}`, `{name: A, value: a}, {name: A, value: $(A)b}`},
		{"an empty object", pod, ``, `affinity: {}`, `affinity: {}`, ``},
		{"a deleted object", pod, `os: {name: linux}`, `os: {$patch: delete}`, `os: {}`, ``},
		{"replace in an item", vars, `{name: A, value: a}, {name: B}`, `{name: A, $patch: replace}, {name: C}`,
			`{name: C}`, `{name: A}, {name: B}, {name: C}`},
		{"replace in a new object", pod, ``, `os: {$patch: replace, name: linux}`, ``, `os: {name: linux}`},
		{"a zero in a required field", app, `livenessProbe: {httpGet: {port: 80}}`, `livenessProbe: {httpGet: {port: 0}}`,
			`livenessProbe: {httpGet: {port: 0}}`, `livenessProbe: {httpGet: {port: 80}}`},
		{"the service account", pod, `serviceAccount: a`, `serviceAccountName: b`, `serviceAccount: a, serviceAccountName: b`, `serviceAccountName: b`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			base := template(t, tt.in(tt.base))
			patch, theirs := []byte(tt.in(tt.patch)), template(t, tt.in(tt.theirs))
			expect(t, "Patch", template(t, tt.in(tt.ours)))(trusting.Patch(base, patch))
			expect(t, "strategic merge", theirs)(apimachinery(base, toJSON(t, string(patch))))
			expect(t, "Strategic", theirs)(strategic.Patch(base, patch))
		})
	}
}

// The package's own rules refuse most of these, or read them in another way.
func TestStrategicPatch(t *testing.T) {
	tests := []mergeCase{
		{name: "a new container without an image", in: pod,
			base: `containers: [{name: a, image: i}]`, overlay: `containers: [{name: b}]`, want: `containers: [{name: b}, {name: a, image: i}]`},
		{name: "a request above its limit", in: app,
			base: `resources: {limits: {cpu: 1}}`, overlay: `resources: {requests: {cpu: 2}}`, want: `resources: {limits: {cpu: 1}, requests: {cpu: 2}}`},
		{name: "a volume listed twice", in: pod,
			base: `volumes: [{name: v}]`, overlay: `volumes: [{name: w}, {name: w, emptyDir: {}}]`, want: `volumes: [{name: w, emptyDir: {}}, {name: v}]`},
		{name: "an item without its key, in a new list", in: pod, overlay: `imagePullSecrets: [{}]`, want: `imagePullSecrets: [{}]`},
		{name: "a null item, in a list that is replaced", in: app, base: `args: [a]`, overlay: `args: [b, null]`, want: `args: [b, ""]`},
		{name: "a deletion from a list without a key", in: pod,
			base: `tolerations: [{key: a}]`, overlay: `tolerations: [{key: a, $patch: delete}]`, want: `tolerations: [{key: a}]`},
		{name: "a map's key that starts with a dollar", in: volume,
			overlay: `csi: {volumeAttributes: {$a: b}}`, want: `csi: {volumeAttributes: {$a: b}}`},
		{name: "null", in: app, base: `args: [a], tty: true`, overlay: `args: null, env: ~`, want: `tty: true`},
		{name: "$retainKeys", in: volume, base: `secret: {}`, overlay: `$retainKeys: [name, emptyDir], emptyDir: {}`, want: `emptyDir: {}`},
		{name: "$setElementOrder", in: app, base: `env: [{name: A}]`,
			overlay: `$setElementOrder/env: [{name: A}, {name: B}], env: [{name: B}]`, want: `env: [{name: A}, {name: B}]`},
		{name: "$deleteFromPrimitiveList", in: app, base: `args: [a, b]`, overlay: `$deleteFromPrimitiveList/args: [a]`, want: `args: [b]`},
		{name: "$patch at the top", in: whole, base: pod(`hostname: h`), overlay: `{$patch: replace, spec: {subdomain: s}}`, want: pod(`subdomain: s`)},
		{name: "numbers in every notation", in: pod,
			overlay: `priority: 1e3, hostPID: yes, overhead: {a: 0.5, b: 010, c: 1e9, d: "1e9", e: 0.0000001, f: 0x10, g: 1_000}`,
			want:    `priority: 1000, hostPID: true, overhead: {a: 500m, b: 8, c: 1G, d: "1e9", e: "100e-9", f: 16, g: 1k}`},
	}
	for _, c := range tests {
		t.Run(c.name, func(t *testing.T) {
			base, want := c.templates(t)
			theirs, err := apimachinery(base, toJSON(t, c.in(c.overlay)))
			expectSameJSON(t, "strategic merge", want)(theirs, err)
			expectSameJSON(t, "Strategic", want)(strategic.Patch(base, []byte(c.in(c.overlay))))
		})
	}
}

// Go writes "containers": null for an override that names none, and strategic merge then removes them all.
func TestStrategicKeepsContainersThatAnOverrideLeavesOut(t *testing.T) {
	base, overlay := template(t, app("")), template(t, pod(`hostname: h`))
	want := template(t, pod(`hostname: h, containers: [{name: app, image: i}]`))
	expect(t, "strategic merge", overlay)(apimachinery(base, marshal(t, overlay)))
	expect(t, "Merge", want)(strategic.Merge(base, overlay))
	expect(t, "Patch", want)(strategic.Patch(base, marshal(t, overlay)))
}

func TestStrategicKeepsAMapsKeysAsWritten(t *testing.T) {
	const patch = `metadata: {labels: {on: a, 010: b}}`
	var base corev1.PodTemplateSpec
	expect(t, "strategic merge", template(t, `metadata: {labels: {"true": a, "8": b}}`))(apimachinery(base, toJSON(t, patch)))
	expect(t, "Strategic", template(t, `metadata: {labels: {"on": a, "010": b}}`))(strategic.Patch(base, []byte(patch)))
}

func TestStrategicWithoutAnOverride(t *testing.T) {
	base := template(t, cleanPatch)
	merged, err := strategic.Merge(base)
	expect(t, "Merge", base)(merged, err)
	patched, err := strategic.Patch(base, []byte("# nothing\n"))
	expect(t, "Patch", base)(patched, err)
	assertUnshared(t, merged, base)
	assertUnshared(t, patched, base)
}

func TestStrategicReadsFilesAsSaved(t *testing.T) {
	for name, patch := range savedPatches {
		t.Run(name, func(t *testing.T) {
			expect(t, "Patch", template(t, cleanPatch))(strategic.Patch(corev1.PodTemplateSpec{}, []byte(patch)))
		})
	}
}
