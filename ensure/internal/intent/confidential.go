package intent

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Confidential returns the values in objects of a kind that no message may show, as they are sent.
func Confidential(gvk schema.GroupVersionKind, objects ...client.Object) []string {
	if len(kinds.Of(gvk.GroupKind()).Confidential) == 0 {
		return nil
	}
	var values []string
	for _, obj := range objects {
		// What has no tree was not sent. kubectl keeps a copy of older values in an annotation.
		content, _ := tree.Of(obj, kube.BuiltInType(gvk))
		lastApplied, _ := tree.FromJSON([]byte(obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation]))
		// A value can be anywhere in a malformed object, as under a mistyped stringData.
		for _, field := range slices.Concat(content.Items(), lastApplied.Items()) {
			if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field.Name) {
				field.Walk(func(n *tree.Node) { values = append(values, n.Text) })
			}
		}
	}
	return values
}

// ConfidentialIn returns the nodes of root whose values the digest does not cover.
func (i *Intent) ConfidentialIn(root *tree.Node) map[*tree.Node]bool {
	var nodes map[*tree.Node]bool
	for _, path := range i.Rules.Confidential {
		for _, n := range path.Select(root) {
			if nodes == nil {
				nodes = map[*tree.Node]bool{}
			}
			nodes[n] = true
		}
	}
	return nodes
}
