package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// DefinedGroup returns the API group that a CustomResourceDefinition or an APIService of this name adds to, and otherwise "".
func DefinedGroup(kind schema.GroupKind, name string) string {
	if kind != kube.CRDKind && kind != kube.APIServiceKind {
		return ""
	}
	return schema.ParseGroupResource(name).Group // widgets.example.com, or v1.example.com
}

// A Definition is what a CustomResourceDefinition or an APIService says of one version of a kind.
type Definition struct {
	// IsMute says that the kind's schema has no place in which an object could say whether it is ready.
	IsMute bool
	// HasOnlySigns says that it has such a place, as a phase or a count of ready replicas is, and no conditions.
	HasOnlySigns bool
}

// DefinitionIn returns nil unless obj, which is of a kind, makes the server serve the other kind.
func DefinitionIn(kind schema.GroupKind, obj client.Object, other schema.GroupVersionKind) *Definition {
	if other.Group == "" || DefinedGroup(kind, obj.GetName()) != other.Group {
		return nil
	}
	content, _ := tree.Of(obj, nil) // one without a JSON form defines nothing
	spec := content.Get("spec")
	if kind == kube.APIServiceKind && spec.Get("version").Value() == other.Version {
		return &Definition{}
	}
	for _, version := range spec.Get("versions").Items() {
		if spec.Get("names", "kind").Value() == other.Kind && version.Get("name").Value() == other.Version && version.Get("served").Value() == "true" {
			return definitionOf(version)
		}
	}
	return nil
}

// signs are fields of a status that readiness.ByConvention reads.
var signs = []string{
	"phase", "state", "health", "ready", "readyToUse", "healthy",
	"readyReplicas", "availableReplicas", "numberReady", "numberAvailable",
}

func definitionOf(version *tree.Node) *Definition {
	isFreeForm := func(n *tree.Node) bool { return n.Get("x-kubernetes-preserve-unknown-fields").Value() == "true" }
	root := version.Get("schema", "openAPIV3Schema")
	status := root.Get("properties", "status")
	has := func(field string) bool { return status.Get("properties", field) != nil }
	switch {
	case status == nil:
		return &Definition{IsMute: !isFreeForm(root) || version.Get("subresources", "status") == nil}
	case isFreeForm(status), has("conditions"):
		return &Definition{}
	}
	hasSigns := slices.ContainsFunc(signs, has)
	return &Definition{IsMute: !hasSigns, HasOnlySigns: hasSigns}
}
