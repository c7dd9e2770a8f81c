package kinds

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/kube"
)

func TestDefinitionIn(t *testing.T) {
	const served, free = "name: v1, served: true, ", "x-kubernetes-preserve-unknown-fields: true"
	status := func(content string) string {
		return served + "schema: {openAPIV3Schema: {properties: {status: {" + content + "}}}}"
	}
	for version, want := range map[string]*Definition{
		"name: v2, served: true":                  nil,
		"name: v1, served: false":                 nil,
		status("properties: {conditions: {}}"):    {},
		status("properties: {phase: {}}"):         {HasOnlySigns: true},
		status("properties: {readyReplicas: {}}"): {HasOnlySigns: true},
		status(free):                             {},
		status("properties: {assignedIPv4: {}}"): {IsMute: true},

		served + "schema: {openAPIV3Schema: {" + free + "}}":                             {IsMute: true},
		served + "schema: {openAPIV3Schema: {" + free + "}}, subresources: {status: {}}": {},
	} {
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{metadata: {name: pools.example.com}, spec: {names: {kind: Pool}, versions: [{"+version+"}]}}"), &crd.Object); err != nil {
			t.Fatal(err)
		}
		got := DefinitionIn(kube.CRDKind, crd, schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Pool"})
		if (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("%s: got %+v, want %+v", version, got, want)
		}
	}
}
