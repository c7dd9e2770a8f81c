package podtemplate

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"
)

var patchCases = []mergeCase{
	{name: "null removes a value, an object and a list", in: app,
		base:    `workingDir: /a, livenessProbe: {exec: {}}, args: [a], env: [{name: A}], resources: {limits: {cpu: 1}}, tty: true`,
		overlay: `workingDir: null, livenessProbe: ~, args: null, env: null, resources: null`, want: `tty: true`},
	{name: "an empty list empties one that is replaced", in: app,
		base:    `command: [a], args: [a], securityContext: {capabilities: {add: [NET_ADMIN], drop: [ALL]}}`,
		overlay: `command: [], args: [], securityContext: {capabilities: {add: []}}`, want: `securityContext: {capabilities: {drop: [ALL]}}`},
	{name: "so it does a list of objects", in: pod,
		base:    `securityContext: {sysctls: [{name: a, value: b}], fsGroup: 1}, readinessGates: [{conditionType: a}]`,
		overlay: `securityContext: {sysctls: []}, readinessGates: []`, want: `securityContext: {fsGroup: 1}`},
	{name: "an empty list adds nothing to one that is added to", in: pod, merger: Merger{AppendArgs: true},
		base:    `tolerations: [{key: a}], volumes: [{name: v}], containers: [{name: a, image: i, args: [a], envFrom: [{prefix: p}]}]`,
		overlay: `tolerations: [], volumes: [], containers: [{name: a, args: [], envFrom: []}]`},
	{name: "a variable that is replaced or deleted is not extended", in: vars, base: `{name: A, value: a}, {name: B, value: b}`,
		overlay: `{name: A, value: $(A)x, $patch: replace}, {name: B, $patch: delete}, {name: B, value: $(B)x}`,
		want:    `{name: A, value: $(A)x}, {name: B, value: $(B)x}`},
	{name: "null removes a map's entry", in: whole,
		base:    `metadata: {labels: {a: x, b: x}, annotations: {a: x}}`,
		overlay: `metadata: {labels: {a: null, c: null}, annotations: {a: null}}`, want: `metadata: {labels: {b: x}}`},
	{name: "null inside what the base lacks creates nothing", in: app,
		overlay: `securityContext: {runAsUser: null}, resources: {limits: {cpu: null}}`},
	{name: "null removes the service account under both names", in: pod, merger: trusting,
		base: `serviceAccountName: a, serviceAccount: a, hostname: h`, overlay: `serviceAccountName: null`, want: `hostname: h`},
	{name: "null for containers, as Go writes it, removes nothing", in: pod,
		base: `containers: [{name: a, image: i}]`, overlay: `containers: null`},
	{name: "a zero that is written out is set", in: pod,
		base:    `hostNetwork: true, hostname: h, containers: [{name: a, image: i, livenessProbe: {exec: {}, initialDelaySeconds: 9}}]`,
		overlay: `hostNetwork: false, hostname: "", containers: [{name: a, livenessProbe: {initialDelaySeconds: 0}}]`,
		want:    `containers: [{name: a, image: i, livenessProbe: {exec: {}}}]`},
	{name: "so is a sleep of no time, though the field is required", in: app,
		base: `lifecycle: {preStop: {sleep: {seconds: 5}}}`, overlay: `lifecycle: {preStop: {sleep: {seconds: 0}}}`, want: `lifecycle: {preStop: {sleep: {seconds: 0}}}`},
	{name: "an empty value replaces valueFrom", in: vars,
		base: `{name: A, valueFrom: {fieldRef: {fieldPath: p}}}`, overlay: `{name: A, value: ""}`, want: `{name: A}`},
	{name: "delete removes an item, and one that is absent is no error", in: pod,
		base:    `containers: [{name: a, image: i}, {name: b, image: i}], volumes: [{name: v}]`,
		overlay: `containers: [{name: a, $patch: delete}, {name: z, $patch: delete}], volumes: [{name: v, $patch: delete}]`,
		want:    `containers: [{name: b, image: i}]`},
	{name: "delete removes every variable of the name", in: vars,
		base: `{name: A}, {name: B}, {name: A}`, overlay: `{name: A, $patch: delete}`, want: `{name: B}`},
	{name: "delete removes an object and a map", in: pod,
		base:    `securityContext: {runAsUser: 1}, nodeSelector: {a: b}, hostname: h`,
		overlay: `securityContext: {$patch: delete, runAsUser: 1}, nodeSelector: {$patch: delete}`, want: `hostname: h`},
	{name: "delete finds ports by name, number or protocol", in: ports,
		base: `{name: a, containerPort: 1}, {containerPort: 2}, {containerPort: 2, protocol: UDP},
			{containerPort: 3}, {containerPort: 3, protocol: UDP}`,
		overlay: `{name: a, $patch: delete}, {containerPort: 2, $patch: delete}, {containerPort: 3, protocol: TCP, $patch: delete}`,
		want:    `{containerPort: 3, protocol: UDP}`},
	{name: "delete finds tolerations by what it gives", in: pod,
		base:    `tolerations: [{key: a, operator: Exists}, {key: b, effect: NoSchedule}, {key: b, effect: NoExecute}, {operator: Exists}, {key: c, operator: Exists}]`,
		overlay: `tolerations: [{key: a, $patch: delete}, {key: b, effect: NoExecute, $patch: delete}, {operator: Exists, $patch: delete}]`,
		want:    `tolerations: [{key: b, effect: NoSchedule}, {key: c, operator: Exists}]`},
	{name: "delete finds a spread constraint by its topology", in: pod,
		base:    `topologySpreadConstraints: [{topologyKey: a, whenUnsatisfiable: DoNotSchedule}, {topologyKey: b}]`,
		overlay: `topologySpreadConstraints: [{topologyKey: a, $patch: delete}]`, want: `topologySpreadConstraints: [{topologyKey: b}]`},
	{name: "delete finds envFrom by its source", in: app,
		base: `envFrom: [{secretRef: {name: a}}, {configMapRef: {name: a}}]`, overlay: `envFrom: [{secretRef: {name: a}, $patch: delete}]`,
		want: `envFrom: [{configMapRef: {name: a}}]`},
	{name: "an item deleted and given again starts afresh in its place", in: pod,
		base:    `containers: [{name: a, image: i, tty: true}, {name: b, image: i}]`,
		overlay: `containers: [{name: a, $patch: delete}, {name: a, image: j}]`, want: `containers: [{name: a, image: j}, {name: b, image: i}]`},
	{name: "new init containers come first beside a deletion", in: pod, merger: Merger{InitContainersFirst: true},
		base:    `initContainers: [{name: a, image: i}, {name: b, image: i}]`,
		overlay: `initContainers: [{name: a, $patch: delete}, {name: c, image: i}]`, want: `initContainers: [{name: c, image: i}, {name: b, image: i}]`},
	{name: "replace takes the place of an object and a map", in: app,
		base:    `securityContext: {runAsUser: 1}, resources: {limits: {cpu: 1}, requests: {cpu: 1}}`,
		overlay: `securityContext: {$patch: replace, runAsGroup: 2}, resources: {limits: {$patch: replace, memory: 1Gi}}`,
		want:    `securityContext: {runAsGroup: 2}, resources: {limits: {memory: 1Gi}, requests: {cpu: 1}}`},
	{name: "replace resets a variant", in: volume, base: `emptyDir: {medium: Memory}`, overlay: `emptyDir: {$patch: replace}`, want: `emptyDir: {}`},
	{name: "replace in an item takes the place of that item", in: pod,
		base:    `containers: [{name: a, image: i, tty: true}, {name: b, image: i}]`,
		overlay: `containers: [{name: a, image: j, $patch: replace}]`, want: `containers: [{name: a, image: j}, {name: b, image: i}]`},
	{name: "replace as an item takes the place of the list", in: vars,
		base: `{name: A}, {name: B, value: b}`, overlay: `{name: C}, {$patch: replace}, {name: B}`, want: `{name: C}, {name: B}`},
	{name: "replace wins over appending", in: app, merger: Merger{AppendArgs: true},
		base: `args: [a]`, overlay: `args: [{$patch: replace}, b]`, want: `args: [b]`},
	{name: "replace at the top takes the place of everything", in: whole,
		base: `{metadata: {labels: {a: b}}, spec: {hostname: h}}`, overlay: `{$patch: replace, spec: {subdomain: s}}`, want: `spec: {subdomain: s}`},
	{name: "scalars are read as kubectl reads them", in: pod, merger: trusting,
		overlay: `hostPID: yes, enableServiceLinks: off, priority: 1e3, volumes: [{name: v, secret: {defaultMode: 0440}}], overhead: {cpu: 0.5}`,
		want:    `hostPID: true, enableServiceLinks: false, priority: 1000, volumes: [{name: v, secret: {defaultMode: 288}}], overhead: {cpu: 500m}`},
	{name: "a replacement character is text like any other", in: pod, overlay: "hostname: a\ufffd", want: "hostname: a\ufffd"},
	{name: "words and dates stay text where text belongs", in: whole,
		overlay: `metadata: {labels: {country: NO, day: 2025-01-02, 80: !!str 80}}`, want: `metadata: {labels: {country: "NO", day: "2025-01-02", "80": "80"}}`},
}

func TestPatch(t *testing.T) {
	for _, c := range patchCases {
		t.Run(c.name, func(t *testing.T) {
			base, want := c.templates(t)
			patch := []byte(c.in(c.overlay))
			expect(t, "Patch", want)(c.merger.Patch(base, patch))
			expect(t, "Patch again", want)(c.merger.Patch(want, patch))
		})
	}
}

const cleanPatch = `metadata:
  annotations:
    note: |
      café 😀
      a/b
spec:
  containers:
  - name: app
    image: i
    args: [a]
  - name: proxy
    image: i
    args: [a]
`

const jsonPatch = `{
	"metadata": {"annotations": {"note": "caf\u00e9 \ud83d\ude00\na\/b\n"}},
	"spec": {"containers": [{"name": "app", "image": "i", "args": ["a"]}, {"name": "proxy", "image": "i", "args": ["a"]}]}
}`

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

var savedPatches = map[string]string{
	"clean":             cleanPatch,
	"a byte order mark": "\ufeff" + cleanPatch,
	"CRLF":              strings.ReplaceAll(cleanPatch, "\n", "\r\n"),
	"CR":                strings.ReplaceAll(cleanPatch, "\n", "\r"),
	"UTF-16LE":          inUTF16(binary.LittleEndian, cleanPatch),
	"UTF-16BE":          inUTF16(binary.BigEndian, cleanPatch),
	"comments":          "# top\n" + strings.ReplaceAll(cleanPatch, "image: i\n", "image: i # why\n    # tty: true\n"),
	"a leading marker":  "# top\n---\n" + cleanPatch,
	"an end marker":     cleanPatch + "...\n",
	"empty documents":   "---\n---\n" + cleanPatch + "---\n# nothing\n",
	"no final newline":  strings.TrimSpace(cleanPatch),
	"indented":          "  " + strings.ReplaceAll(cleanPatch, "\n", "\n  "),
	"anchors":           strings.Replace(strings.Replace(cleanPatch, "[a]", "&args [a]", 1), "args: [a]", "args: *args", 1),
	"a merge key": strings.Split(cleanPatch, "  - ")[0] +
		"  - &app {name: app, image: i, args: [a]}\n  - <<: [*app, {image: other}]\n    name: proxy\n",
	"JSON":                        jsonPatch,
	"JSON with a byte order mark": "\ufeff" + jsonPatch,
	"JSON in UTF-16":              inUTF16(binary.LittleEndian, jsonPatch),
}

func TestPatchReadsFilesAsSaved(t *testing.T) {
	for name, patch := range savedPatches {
		t.Run(name, func(t *testing.T) {
			expect(t, "Patch", template(t, cleanPatch))(Patch(corev1.PodTemplateSpec{}, []byte(patch)))
		})
	}
}

func TestEmptyPatchChangesNothing(t *testing.T) {
	base := template(t, cleanPatch)
	for _, patch := range []string{"", " \r\n", "\ufeff", "# nothing\n", "---\n", "null", "{}", "spec: {}"} {
		t.Run(fmt.Sprintf("%q", patch), func(t *testing.T) {
			expect(t, "Patch", base)(Patch(base, []byte(patch)))
		})
	}
}

func aliasBomb(format string) string {
	text := "a0: &a0 {k: v}\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d "+format+"\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

// No message may hold the value "hunter2" or 2222.
var badPatches = []struct{ name, patch, want string }{
	{"an unknown field", "spec:\n  containers:\n  - name: app\n    imge: x",
		"pod template patch: spec.containers[name=app].imge (line 4): is an unknown field; did you mean image?"},
	{"an unknown field in JSON", "{\n\"spec\": {\n\"os\": {\"flavor\": 1}}}", "spec.os.flavor (line 3): is an unknown field; check its indentation, or use one of name"},
	{"the wrong case", pod(`nodeselector: {}`), "spec.nodeselector (line 1): is an unknown field; spell it nodeSelector"},
	{"snake case", pod(`host_network: true`), "spell it hostNetwork"},
	{"a pod spec", `containers: []`, "move it under spec"},
	{"a field one level too high", app(`limits: {cpu: 1}`), "move it under resources"},
	{"a whole workload", "apiVersion: apps/v1\nkind: Deployment", "start at the template's metadata or spec"},
	{"a workload's spec", pod(`template: {}`), "start at the template's metadata or spec"},
	{"an unknown field in a deletion", vars(`{nam: A, $patch: delete}`), "did you mean name?"},
	{"a duplicate key", "spec:\n  hostname: a\n  hostname: b", "spec.hostname (line 3): is already set on line 2; keep one"},
	{"a duplicate key in JSON", `{"metadata": {"labels": {"a.b/c": "x", "a.b/c": "y"}}}`, `metadata.labels["a.b/c"] (line 1): is already set`},
	{"a number for a string", vars(`{name: PIN, value: 2222}`), "env[name=PIN].value (line 1): is a number, but must be a string; put it in quotes"},
	{"a boolean for a label", `metadata: {labels: {a: true}}`, "metadata.labels.a (line 1): is a boolean, but must be a string"},
	{"a number among args", app(`args: [a, 2222]`), "args[1] (line 1): is a number"},
	{"a colon among args", app(`args: [password: hunter2]`), "args[0] (line 1): is an object, but must be a string; put it in quotes"},
	{"a string for a number", ports(`{containerPort: "80"}`), "is a string, but must be a number"},
	{"a string for a boolean", pod(`hostPID: "yes"`), "must be a boolean; write true or false, without quotes"},
	{"a number for a boolean", pod(`hostPID: 1`), "is a number, but must be a boolean"},
	{"an object tagged as a string", pod(`hostname: !!str {a: b}`), "is an object, but must be a string"},
	{"a fraction", pod(`priority: 1.5`), "must be a whole number"},
	{"an overflow", pod(`priority: 3000000000`), "fits in 32 bits"},
	{"a bad quantity", pod(`overhead: {memory: 1GB}`), "spec.overhead.memory (line 1): is not a quantity"},
	{"a unit without its number", pod(`overhead: {memory: Mi}`), "spec.overhead.memory (line 1): is not a quantity"},
	{"a sign alone", pod(`overhead: {cpu: "-"}`), "is not a quantity"},
	{"a directive for YAML 1.2", "%YAML 1.2\n---\nspec: {}", "incompatible YAML document"},
	{"a quantity that takes minutes to round", pod(`overhead: {cpu: "1e-999999999"}`), "is not a quantity"},
	{"a bad time", `metadata: {creationTimestamp: hunter2}`, "is not a valid Time"},
	{"an object for a list", app(`env: {A: hunter2}`), "env (line 1): is an object, but must be a list"},
	{"a string for an object", vars(`A=hunter2`), "env[0] (line 1): is a string, but must be an object"},
	{"a JSON Patch", `[{"op": "remove", "path": "/spec"}]`, "line 1: is a list, but a patch is an object"},
	{"a block that is commented out", "spec:\n  tolerations:\n  # - key: a\n", "spec.tolerations (line 2): has no value; write null to remove it"},
	{"an empty item", "spec:\n  volumes:\n  -\n", "spec.volumes[0] (line 3): is an empty item"},
	{"a stray dash", "spec:\n  containers:\n  - name: app\n  - args: null", "spec.containers[1] (line 4): has no name"},
	{"an unfilled template", `spec: {hostname: {{ .Name }}}`, "put it in quotes"},
	{"an unfilled template for an object", `spec: {{ .Spec }}`, "fill in the template"},
	{"a tag", vars(`{name: A, value: !hunter2 x}`), "has a YAML tag"},
	{"a value that starts with a star", vars(`{name: A, value: *hunter2}`), "quote a value that starts with *"},
	{"a merge key without an object", pod(`<<: a`), "<< takes an object"},
	{"an unknown directive", pod(`$patch: remove`), "must be delete or replace"},
	{"a directive that only kubectl writes", pod(`$retainKeys: [a]`), "spec.$retainKeys (line 1): is not supported"},
	{"a deletion without a key", vars(`{value: a, $patch: delete}`), "does not say which item to delete; add its name"},
	{"a deletion from a list without keys", pod(`readinessGates: [{conditionType: a, $patch: delete}]`), "this list has no key to delete by"},
	{"deleting every container", pod(`containers: [{name: app, $patch: delete}]`), "spec.containers: no container is left"},
	{"removing an image", pod(`containers: [{name: app, image: null}]`), "spec.containers[name=app]: its image is removed"},
	{"a second document", "spec: {}\n---\nspec: {}", "line 2: a second document starts here"},
	{"a tab", "spec:\n\thostname: a", "is not valid YAML or JSON: line 2: found character that cannot start any token"},
	{"no-break spaces", "\u00a0\u00a0spec: {}", "line 1: has an unknown field at column 1; check its indentation"},
	{"a no-break space after the only key", "spec:\n  hostname:\u00a0a", "spec (line 2): is a string, but must be an object"},
	{"a no-break space after one key of two", "spec:\n  subdomain: b\n  hostname:\u00a0a", "line 3: could not find expected ':'"},
	{"a no-break space before a value with a colon", "metadata:\n  annotations:\n    a:\u00a0'b: hunter2'", "(line 3): has a no-break space after a colon"},
	{"a Markdown fence", "```yaml\nspec: {}\n```", wantSyntax},
	{"a comment in JSON", "// mine\n{\n\"spec\": {}}", wantSyntax},
	{"bad indentation", "spec:\n  hostname: a\n   subdomain: b",
		"pod template patch: is not valid YAML or JSON: line 3: mapping values are not allowed in this context; check the indentation, quotes and brackets"},
	{"JSON that lacks a comma", "{\"spec\": {\n\"hostname\": \"a\"\n\"subdomain\": \"b\"}}", "did not find expected ',' or '}'"},
	{"Latin-1", "spec:\n  hostname: caf\xe9", "line 2: is not UTF-8 text"},
	{"UTF-16 without its mark", inUTF16(binary.LittleEndian, "spec: {}")[2:], "control characters are not allowed"},
	{"UTF-16 cut short", inUTF16(binary.LittleEndian, "spec: {}")[:5], "line 1: is not UTF-8 text"},
	{"UTF-16 with half an emoji", strings.TrimSuffix(inUTF16(binary.BigEndian, "spec:\n  hostname: 😀"), "\xde\x00"), "line 2: is not UTF-8 text"},
	{"Latin-1 in JSON with a byte order mark", "\ufeff{\"spec\": {\"hostname\": \"caf\xe9\"}}", "line 1: is not UTF-8 text"},
	{"over 1 MiB", strings.Repeat(" ", maxPatchBytes+1), "over the limit of 1 MiB"},
	{"one level too deep", strings.Repeat("[", 33) + strings.Repeat("]", 33), "more than 32 levels deep"},
	{"as deep as allowed", strings.Repeat("[", 32) + strings.Repeat("]", 32), "is a list"},
	{"deeper than the parser goes", strings.Repeat("{a: ", 20000), "exceeded max depth"},
	{"an alias of itself", `spec: &a {affinity: *a}`, "more than 32 levels deep"},
	{"a merge key of itself", `spec: &a {<<: *a}`, "more than 32 levels deep"},
	{"an alias bomb", aliasBomb("[%s]"), "aliases expand the patch by more than 1 MiB"},
	{"a merge key bomb", aliasBomb("{<<: [%s]}"), "aliases expand the patch by more than 1 MiB"},
	{"a long string aliased often", app("args: [&a " + strings.Repeat("x", 4096) + strings.Repeat(", *a", 300) + "]"), "aliases expand"},
}

func TestPatchErrors(t *testing.T) {
	base := template(t, app(""))
	for _, tt := range badPatches {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Patch(base, []byte(tt.patch))
			if err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Fatalf("got %v, want an error with %q", err, tt.want)
			}
			if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "2222") {
				t.Errorf("the error quotes a value: %v", err)
			}
		})
	}
}

func TestQuantityDoesNotKeepANumbersNotation(t *testing.T) {
	got, err := Patch(corev1.PodTemplateSpec{}, []byte(`{"spec": {"overhead": {"cpu": 5e-1}}}`))
	if cpu := got.Spec.Overhead.Cpu().String(); err != nil || cpu != "500m" {
		t.Errorf("got %s and %v, want 500m", cpu, err)
	}
}

func TestPatchOfExactlyTheLimit(t *testing.T) {
	patch := cleanPatch + "#" + strings.Repeat("x", maxPatchBytes-len(cleanPatch)-1)
	expect(t, "Patch", template(t, cleanPatch))(Patch(corev1.PodTemplateSpec{}, []byte(patch)))
}
