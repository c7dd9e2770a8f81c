package podtemplate

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Each of these makes apimachinery fail or panic, and most make it quote "hunter2".
var strategicFaults = []mergeCase{
	{name: "an item without its key", in: vars, base: `{name: A}`, overlay: `{name: B}, {value: hunter2}`,
		want: "spec.containers[name=app].env[1] (line 1): has no name; give it one"},
	{name: "a deletion without its key", in: vars, base: `{name: A}`, overlay: `{value: hunter2, $patch: delete}`,
		want: "env[0] (line 1): has no name"},
	{name: "a port by its name alone", in: ports, base: `{name: http, containerPort: 80}`, overlay: `{name: http, $patch: delete}`,
		want: "ports[0] (line 1): has no containerPort"},
	{name: "an item of the base without its key", in: pod, base: `imagePullSecrets: [{}]`, overlay: `imagePullSecrets: [{name: a}]`,
		want: "spec.imagePullSecrets (line 1): item 0 of the template under it has no name"},
	{name: "a harmless fault before the real one", in: app,
		base: `env: [{name: A}]`, overlay: `volumeMounts: [{name: v}], env: [{value: hunter2}]`, want: "env[0] (line 1): has no name"},
	{name: "a null item", in: vars, base: `{name: A, value: hunter2}`, overlay: `null`, want: "env[0] (line 1): is an empty item"},
	{name: "a directive among finalizers", in: whole, base: `metadata: {finalizers: [a]}`, overlay: `metadata: {finalizers: [{$patch: replace}]}`,
		want: "metadata.finalizers[0] (line 1): strategic merge takes no $patch here"},
	{name: "a directive among args", in: app, base: `args: [a]`, overlay: `args: [{$patch: replace}, hunter2]`,
		want: "spec.containers[name=app].args[0]: strategic merge takes no $patch here"},
	{name: "a directive among a new container's limits", in: pod,
		base: `containers: [{name: a}]`, overlay: `containers: [{name: b, resources: {limits: {$patch: replace}}}]`,
		want: "spec.containers[name=b].resources.limits: strategic merge takes no $patch here"},
	{name: "a field that is set and not retained", in: volume, base: `emptyDir: {}`, overlay: `$retainKeys: [name], secret: {secretName: hunter2}`,
		want: "spec.volumes[name=v].secret (line 1): is not in $retainKeys; add it there"},
	{name: "an order that contradicts the list", in: app,
		base: `env: [{name: A}]`, overlay: `$setElementOrder/env: [{name: A}, {name: B}], env: [{name: B, value: hunter2}, {name: A}]`,
		want: "env[name=A] (line 1): is missing from $setElementOrder/env, or has another place there"},
	{name: "a replace after the last ordered item", in: app,
		base: `env: [{name: A}]`, overlay: `$setElementOrder/env: [{name: B}], env: [{name: B, value: hunter2}, {$patch: replace}]`,
		want: "env[1] (line 1): cannot come last beside $setElementOrder/env"},
	{name: "a null among the values to delete", in: app, base: `args: [hunter2]`, overlay: `$deleteFromPrimitiveList/args: [null]`,
		want: "$deleteFromPrimitiveList/args[0] (line 1): is an empty item"},
	{name: "an order without keys", in: app, base: `env: [{name: A}]`, overlay: `$setElementOrder/env: [{value: hunter2}]`,
		want: "$setElementOrder/env[0] (line 1): has no name"},
	{name: "an order for a list that is removed", in: app, base: `env: [{name: A}]`, overlay: `$setElementOrder/env: [{name: A}], env: null`,
		want: "$setElementOrder/env (line 1): has no items to order; take it out"},
	{name: "an order for a list without a key", in: pod,
		base: `tolerations: [{key: a}]`, overlay: `$setElementOrder/tolerations: [{key: a}]`,
		want: "spec.$setElementOrder/tolerations (line 1): this list has no key to order by"},
	{name: "an object among the keys to retain", in: volume, base: `emptyDir: {}`, overlay: `$retainKeys: [{name: hunter2}]`,
		want: "$retainKeys[0] (line 1): is an object, but must be a string"},
	{name: "an order for what is no list", in: pod, base: `hostname: hunter2`, overlay: `$setElementOrder/hostname: [a]`,
		want: "spec.$setElementOrder/hostname (line 1): names no list of this object"},
	{name: "an unknown action", in: vars, base: `{name: A}`, overlay: `{name: A, value: hunter2, $patch: merge}`,
		want: "env[name=A].$patch (line 1): must be delete or replace"},
}

func TestStrategicExplainsFaults(t *testing.T) {
	for _, c := range strategicFaults {
		t.Run(c.name, func(t *testing.T) {
			base, patch := template(t, c.in(c.base)), c.in(c.overlay)
			if _, err := apimachinery(base, toJSON(t, patch)); err == nil {
				t.Error("strategic merge accepts it")
			}
			_, err := strategic.Patch(base, []byte(patch))
			expectError(t, err, c.want)
		})
	}
}

// These are what can stop a switch from strategic merge.
func TestStrategicRefusesMistakesThatApimachineryPasses(t *testing.T) {
	tests := []mergeCase{
		{name: "an unknown field", in: pod, overlay: `replicas: 2`, want: "spec.replicas (line 1): is an unknown field"},
		{name: "a field in the wrong case", in: pod, overlay: `nodeselector: {a: b}`, want: "spell it nodeSelector"},
		{name: "a repeated key", in: pod, overlay: `hostname: a, hostname: b`, want: "is already set"},
		{name: "a key with nothing after it", in: whole, overlay: "spec:\n  tolerations:\n", want: "has no value"},
		{name: "a dash with nothing after it", in: whole, overlay: "spec:\n  tolerations:\n  -\n", want: "is an empty item"},
		{name: "a second document", in: whole, overlay: "spec: {}\n---\nspec: {}", want: "a second document"},
		{name: "a tag", in: pod, overlay: `hostname: !a b`, want: "has a YAML tag"},
		{name: "a unit without a number", in: pod, overlay: `overhead: {memory: Mi}`, want: "is not a quantity"},
		{name: "a misspelt directive", in: pod, overlay: `$retainkeys: [a]`, want: "spec.$retainkeys (line 1): is no directive; use $patch, $retainKeys"},
		{name: "an unknown action where nothing is merged", in: pod, overlay: `os: {$patch: merge}`, want: "must be delete or replace"},
		{name: "a deletion of objects as values", in: pod, overlay: `$deleteFromPrimitiveList/volumes: [{name: v}]`,
			want: "is only for a list of plain values; use $patch: delete"},
		{name: "a value that is both set and deleted", in: app, overlay: `args: [hunter2], $deleteFromPrimitiveList/args: [hunter2]`,
			want: "$deleteFromPrimitiveList/args[0] (line 1): is also in args"},
	}
	for _, c := range tests {
		t.Run(c.name, func(t *testing.T) {
			base, patch := template(t, app(`args: [a]`)), c.in(c.overlay)
			if _, err := apimachinery(base, toJSON(t, patch)); err != nil {
				t.Errorf("strategic merge refuses it too: %v", err)
			}
			_, err := strategic.Patch(base, []byte(patch))
			expectError(t, err, c.want)
		})
	}
}

func TestStrategicReportsTypingMistakesInTheSameWords(t *testing.T) {
	// These break a rule of the package's own merge, or get other advice.
	different := []string{
		"a stray dash", "a directive that only kubectl writes", "a deletion without a key",
		"a deletion from a list without keys", "deleting every container", "removing an image",
		"typo: a value in a container's name",
	}
	patches := map[string]string{}
	for _, bad := range badPatches {
		patches[bad.name] = bad.patch
	}
	for _, typo := range typos {
		patches["typo: "+typo.name] = typo.patch
	}
	base := template(t, app(""))
	for name, patch := range patches {
		if slices.Contains(different, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			_, want := Patch(base, []byte(patch))
			_, got := strategic.Patch(base, []byte(patch))
			if got == nil {
				t.Fatalf("got no error, want %v", want)
			}
			if diff := cmp.Diff(want.Error(), got.Error()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestStrategicMergeErrors(t *testing.T) {
	secrets := func(items string) corev1.PodTemplateSpec { return template(t, pod("imagePullSecrets: ["+items+"]")) }
	brokenPort := template(t, app(`livenessProbe: {tcpSocket: {port: 80}}`))
	brokenPort.Spec.Containers[0].LivenessProbe.TCPSocket.Port.Type = intstr.Type(7)
	tests := []struct {
		name          string
		base, overlay corev1.PodTemplateSpec
		want          string
	}{
		{"an item without its key", secrets(`{name: a}`), secrets(`{}`), "pod template overlay 2: spec.imagePullSecrets[0]: has no name"},
		{"an overlay that is no JSON", secrets(``), brokenPort, "pod template overlay 2: it cannot be written as JSON"},
		{"a base that is no JSON", brokenPort, secrets(``), "the template under it cannot be written as JSON"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := strategic.Merge(tt.base, corev1.PodTemplateSpec{}, tt.overlay)
			expectError(t, err, tt.want)
		})
	}
}

func TestStrategicStandsAlone(t *testing.T) {
	for setting, m := range map[string]Merger{
		"AppendArgs":          {Strategic: true, AppendArgs: true},
		"AppendCommand":       {Strategic: true, AppendCommand: true},
		"InitContainersFirst": {Strategic: true, InitContainersFirst: true},
	} {
		t.Run(setting, func(t *testing.T) {
			// Without an override too, so that the operator's author sees it before a user does.
			_, mergeErr := m.Merge(corev1.PodTemplateSpec{})
			_, patchErr := m.Patch(corev1.PodTemplateSpec{}, nil)
			expectError(t, mergeErr, "Strategic cannot be combined with "+setting)
			expectError(t, patchErr, "Strategic cannot be combined with "+setting)
		})
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error quotes a value: %v", err)
	}
}
