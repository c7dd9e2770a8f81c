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

// Prepare works out the write. The methods below, and Changes, Drifted and
// Immutable, need it to have been called.
func (p *Plan) Prepare() error {
	if err := p.resolve(true); err != nil {
		return err
	}
	p.findLeftovers()
	return nil
}

// Apply returns what the apply sends.
func (p *Plan) Apply() *tree.Node {
	if len(p.emptied) == 0 || p.intent.builtIn == nil {
		return p.want
	}
	// The server turns a struct that loses its last field into null, and the next
	// apply turns that into {}: two rollouts. Sending the fields as null keeps it.
	want := p.want.Clone()
	p.addNulls(want, p.live)
	return want
}

func (p *Plan) addNulls(want, live *tree.Node) {
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if counterpart != nil {
			p.addNulls(want.Children[index], counterpart)
		}
	}
	if want.Kind == tree.Object && slices.Contains(p.emptied, live) {
		for _, child := range live.Children {
			want.Put(tree.Null(child.Name))
		}
	}
}

// NeedsRoom reports whether field ownership must change before the apply.
func (p *Plan) NeedsRoom() bool {
	// An object with neither managedFields nor a UID comes from a fake client, which hides them.
	if p.blind() && p.object.GetUID() == "" {
		return false
	}
	return len(p.emptied) > 0 && p.intent.builtIn == nil || p.live.Any(func(n *tree.Node) bool {
		return n.Released || n.Goes && n.Under != tree.Ours
	})
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// Room returns a JSON patch that makes the leftovers ours alone, so that the
// apply removes them, and gives up what is to stay without us. It fails with a
// conflict if the object has changed.
func (p *Plan) Room() ([]byte, error) {
	entries, ours := p.entries, p.ours
	if ours < 0 {
		ours = len(entries)
		entries = append(slices.Clip(entries), metav1.ManagedFieldsEntry{
			Manager:    p.intent.Manager,
			Operation:  metav1.ManagedFieldsOperationApply,
			APIVersion: p.intent.GVK.GroupVersion().String(),
			FieldsType: "FieldsV1",
		})
	}
	moved, err := fieldset.Move(p.live, entries, ours)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(moved)
	if err != nil {
		return nil, err
	}
	patch := []operation{{"replace", "/metadata/resourceVersion", tree.AppendQuoted(nil, p.object.GetResourceVersion())}}
	if p.blind() {
		// Our copy may have been stripped, and then this would erase everyone's entries.
		patch = append(patch, operation{"test", "/metadata/managedFields", []byte("null")})
	}
	patch = append(patch, operation{"add", "/metadata/managedFields", encoded})
	if p.intent.builtIn == nil {
		// A custom resource rejects both the null that the server would make and one that we send.
		patch = p.appendEmptying(patch, p.live, "")
	}
	return json.Marshal(patch)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (p *Plan) appendEmptying(patch []operation, n *tree.Node, pointer string) []operation {
	if slices.Contains(p.emptied, n) {
		return append(patch, operation{"replace", pointer, n.Shell().AppendJSON(nil)})
	}
	for index, child := range n.Children {
		step := strconv.Itoa(index)
		if n.Kind == tree.Object {
			step = pointerEscapes.Replace(child.Name)
		}
		if child.Wanted && len(child.Children) > 0 {
			patch = p.appendEmptying(patch, child, pointer+"/"+step)
		}
	}
	return patch
}
