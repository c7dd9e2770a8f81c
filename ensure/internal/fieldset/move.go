package fieldset

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Move returns entries in which the nodes of live that are marked Goes belong
// to entries[ours] alone, and those marked Released no longer belong to it.
func Move(live *tree.Node, entries []metav1.ManagedFieldsEntry, ours int) ([]metav1.ManagedFieldsEntry, error) {
	var moved []metav1.ManagedFieldsEntry
	for i, entry := range entries {
		root, err := parse(Raw(&entry))
		if err != nil {
			return nil, err
		}
		if i == ours {
			root.remove(live, func(n *tree.Node) bool { return n.Released })
			root.add(live, false)
		} else {
			root.remove(live, func(n *tree.Node) bool { return n.Goes })
		}
		// The server reads an empty list of entries as "unchanged", so ours stays even if it is empty.
		if len(root.children) == 0 && i != ours {
			continue
		}
		entry.FieldsV1 = &metav1.FieldsV1{}
		if err := json.Unmarshal(root.appendJSON(nil), entry.FieldsV1); err != nil {
			return nil, err
		}
		moved = append(moved, entry)
	}
	return moved, nil
}

func (s *set) remove(n *tree.Node, chosen func(*tree.Node) bool) {
	s.match(n, func(child *set, counterpart *tree.Node) {
		if chosen(counterpart) {
			child.member, child.children = false, nil
		}
		child.remove(counterpart, chosen)
	})
	s.children = slices.DeleteFunc(s.children, func(child *set) bool { return !child.member && len(child.children) == 0 })
}

// add makes members of the nodes that go, and of what is in them.
func (s *set) add(n *tree.Node, going bool) {
	s.member = s.member || going
	if going && !n.Granular || n.Kind == tree.List && n.Keys == nil {
		return
	}
	existing := map[*tree.Node]*set{}
	s.match(n, func(child *set, counterpart *tree.Node) { existing[counterpart] = child })
	for _, child := range n.Children {
		if !going && !child.Any(func(n *tree.Node) bool { return n.Goes }) {
			continue
		}
		if existing[child] == nil {
			existing[child] = &set{key: keyOf(n, child)}
			s.children = append(s.children, existing[child])
		}
		existing[child].add(child, going || child.Goes)
	}
}

func keyOf(parent, child *tree.Node) string {
	switch {
	case parent.Kind == tree.Object:
		return "f:" + child.Name
	case len(parent.Keys.Names) == 0:
		return "v:" + child.JSON()
	}
	identity := &tree.Node{Kind: tree.Object}
	for _, name := range parent.Keys.Names {
		key := child.Get(name)
		if key == nil {
			key = tree.NewString(name, tree.KeyValue(child, name))
		}
		identity.Put(key)
	}
	return "k:" + identity.JSON()
}
