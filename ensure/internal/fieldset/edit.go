package fieldset

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Without returns the fields of an entry less some nodes of live: those in whole with all that is in them, and
// those in nodeOnly alone. It returns nil if the entry has none of them. The lists of live must have the keys that [Walk] reported.
func Without(entry *metav1.ManagedFieldsEntry, live *tree.Node, whole, nodeOnly map[*tree.Node]bool) (json.RawMessage, error) {
	root, err := parse(Raw(entry))
	if err != nil {
		return nil, err
	}
	before := root.appendJSON(nil)
	root.remove(live, whole, nodeOnly)
	after := root.appendJSON(nil)
	if bytes.Equal(before, after) {
		return nil, nil
	}
	return after, nil
}

func (s *set) remove(n *tree.Node, whole, nodeOnly map[*tree.Node]bool) {
	s.match(n, func(child *set, counterpart *tree.Node) {
		if nodeOnly[counterpart] {
			child.member = false
		}
		if whole[counterpart] {
			child.member, child.children = false, nil
		}
		child.remove(counterpart, whole, nodeOnly)
	})
	s.children = slices.DeleteFunc(s.children, func(child *set) bool { return !child.member && len(child.children) == 0 })
}

func keyOf(parent, child *tree.Node) string {
	switch {
	case parent.Kind == tree.Object:
		return "f:" + child.Name
	case len(parent.Keys.Names) == 0:
		return "v:" + child.JSON()
	}
	return "k:" + KeyFields(parent, child).JSON()
}

// KeyFields returns an object of the fields that identify an item of a list.
func KeyFields(list, item *tree.Node) *tree.Node {
	identity := &tree.Node{Kind: tree.Object}
	for _, name := range list.Keys.Names {
		key := item.Get(name)
		if key == nil {
			key = tree.NewString(name, tree.KeyValue(item, name))
		}
		identity.Put(key)
	}
	return identity
}

// StepText returns the step from parent to child as the server writes it in a conflict: .spec, or [name="app"].
func StepText(parent, child *tree.Node) string {
	step, _ := fieldpath.DeserializePathElement(keyOf(parent, child)) // keyOf returns a valid one
	return step.String()
}
