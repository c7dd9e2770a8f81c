package podtemplate

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

// These are the differences that docs/podtemplate.md lists, from both sides.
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
		{"an empty list", app, `args: [a]`, `args: []`, `args: []`, `args: [a]`},
		{"an empty object", pod, ``, `affinity: {}`, `affinity: {}`, ``},
		{"a deleted object", pod, `os: {name: linux}`, `os: {$patch: delete}`, `os: {}`, ``},
		{"replace in an item", vars, `{name: A, value: a}, {name: B}`, `{name: A, $patch: replace}, {name: C}`,
			`{name: C}`, `{name: A}, {name: B}, {name: C}`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			base := template(t, tt.in(tt.base))
			patch, err := yaml.YAMLToJSON([]byte(tt.in(tt.patch)))
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "Patch", template(t, tt.in(tt.ours)))(Patch(base, patch))

			var theirs corev1.PodTemplateSpec
			merged, err := strategicpatch.StrategicMergePatch(marshal(t, base), patch, &theirs)
			if err == nil {
				err = json.Unmarshal(merged, &theirs)
			}
			expect(t, "strategic merge", template(t, tt.in(tt.theirs)))(theirs, err)
		})
	}
}
