package plan

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An apply removes a field only if that is ours alone, and removes every such
// field that it leaves out. Where either is not what we want, a patch of
// managedFields comes first.

// toTransfer returns the paths of the fields that need the patch.
func (l *leftovers) toTransfer() []string {
	var paths []string
	var visit func(n *tree.Node, path tree.Path)
	visit = func(n *tree.Node, path tree.Path) {
		needsTaking := l.remove[n] && l.live.subtreeOwners(n) != us
		needsEmptying := l.emptied[n] && !l.intent.isBuiltIn()
		if needsTaking || needsEmptying || l.released[n] || l.shared[n] || l.kept[n] || l.disclaimed[n] {
			paths = append(paths, path.String())
			return
		}
		for index, child := range n.Children {
			visit(child, append(path, tree.StepTo(n, index)))
		}
	}
	visit(l.live.root, nil)
	return paths
}

// An Operation is one step of a JSON patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// ownershipPatch returns a JSON patch that makes the leftovers ours alone, and
// gives up the released fields.
func (l *leftovers) ownershipPatch() ([]Operation, error) {
	entries, ours := slices.Clone(l.live.entries), l.live.ours
	if !l.live.hasOurEntry() {
		ours = len(entries)
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager:    l.intent.request.Manager,
			Operation:  metav1.ManagedFieldsOperationApply,
			APIVersion: l.intent.request.GVK.GroupVersion().String(),
			FieldsType: "FieldsV1",
		})
	}
	transfer := fieldset.Transfer{Take: l.remove, Release: l.released, ReleaseNodeOnly: l.shared, Disclaim: l.disclaimed, Granular: l.live.isGranular}
	if l.live.needsProvisionalMark() {
		if err := markProvisional(&entries[ours]); err != nil {
			return nil, err
		}
	}
	entries, err := l.live.withInterimAsOurs(entries, ours)
	if err == nil {
		entries, err = transfer.Rewrite(l.live.root, entries, ours)
	}
	if err == nil {
		entries, err = l.withKeeper(entries)
	}
	if err != nil {
		return nil, err
	}
	// The server converts the object to each entry's version, and fails for one that its CRD has dropped.
	for index := range entries {
		if slices.Contains(l.intent.request.UnservedVersions, entries[index].APIVersion) {
			entries[index].APIVersion = l.intent.request.GVK.GroupVersion().String()
		}
	}
	encoded, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}

	var patch []Operation
	if l.live.lacksManagedFields() {
		// Our copy may have been stripped, and then this would erase everyone's entries.
		patch = append(patch, Operation{"test", "/metadata/managedFields", []byte("null")})
	}
	patch = append(patch, Operation{"add", "/metadata/managedFields", encoded})
	if !l.intent.isBuiltIn() {
		patch = l.appendEmptying(patch, l.live.root, "")
	}
	return patch, nil
}

// When `securityContext: {runAsUser: 1}` becomes `securityContext: {}`, an apply
// leaves null, and the next one turns that into {}: two rollouts. For a built-in
// kind, sending the old fields as null avoids that. A custom resource refuses
// both nulls, so there the ownership patch empties the struct.

// applyBody returns what the apply sends.
func (l *leftovers) applyBody() *tree.Node {
	if len(l.emptied) == 0 || !l.intent.isBuiltIn() {
		return l.want
	}
	body := l.want.Clone()
	l.addNulls(body, l.live.root)
	return body
}

func (l *leftovers) addNulls(want, live *tree.Node) {
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if counterpart != nil {
			l.addNulls(want.Children[index], counterpart)
		}
	}
	if want.Kind == tree.Object && l.emptied[live] {
		for _, child := range live.Children {
			want.Put(tree.Null(child.Name))
		}
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// EscapePointer returns a key as a step of a JSON pointer.
func EscapePointer(key string) string { return pointerEscapes.Replace(key) }

func (l *leftovers) appendEmptying(patch []Operation, n *tree.Node, pointer string) []Operation {
	if l.emptied[n] {
		return append(patch, Operation{"replace", pointer, n.Shell().AppendJSON(nil)})
	}
	for index, child := range n.Children {
		step := strconv.Itoa(index)
		if n.Kind == tree.Object {
			step = EscapePointer(child.Name)
		}
		if l.wanted[child] && len(child.Children) > 0 {
			patch = l.appendEmptying(patch, child, pointer+"/"+step)
		}
	}
	return patch
}
