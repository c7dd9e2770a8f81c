package fieldset

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Transfer is a change of who owns which nodes of a live object.
type Transfer struct {
	// Take has the nodes that are to be ours alone, with all that is in them.
	Take map[*tree.Node]bool
	// ShareNodeOnly has the nodes that are to be ours too, without what is in them. A list item comes with its keys.
	ShareNodeOnly map[*tree.Node]bool
	// Disclaim has the nodes that are no longer to be others', although what is in them stays so.
	Disclaim map[*tree.Node]bool
	// Release has the nodes that are no longer to be ours.
	Release map[*tree.Node]bool
	// ReleaseNodeOnly has the nodes that are no longer to be ours, although what is in them stays so.
	ReleaseNodeOnly map[*tree.Node]bool
	// Granular reports whether some entry names things in a node.
	Granular func(*tree.Node) bool
}

// Rewrite returns the entries after the transfer, where entries[ours] is ours.
// The lists of live must have the keys that [Walk] reported.
func (t Transfer) Rewrite(live *tree.Node, entries []metav1.ManagedFieldsEntry, ours int) ([]metav1.ManagedFieldsEntry, error) {
	var rewritten []metav1.ManagedFieldsEntry
	for i, entry := range entries {
		root, err := parse(Raw(&entry))
		if err != nil {
			return nil, err
		}
		if i == ours {
			root.remove(live, t.Release, t.ReleaseNodeOnly)
			t.add(root, live, false)
		} else {
			root.remove(live, t.Take, t.Disclaim)
		}
		// The server reads an empty list of entries as "unchanged", so ours stays even if it is empty.
		if len(root.children) == 0 && i != ours {
			continue
		}
		entry.FieldsV1 = &metav1.FieldsV1{}
		if err := json.Unmarshal(root.appendJSON(nil), entry.FieldsV1); err != nil {
			return nil, err
		}
		rewritten = append(rewritten, entry)
	}
	return rewritten, nil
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

// add puts the nodes to take into s, which stands for n. taken says that n is one of them, or is in one.
func (t Transfer) add(s *set, n *tree.Node, taken bool) {
	s.member = s.member || taken || t.ShareNodeOnly[n]
	takenWhole := taken && !t.Granular(n)
	isAtomicList := n.Kind == tree.List && n.Keys == nil
	if takenWhole || isAtomicList {
		return
	}
	existing := map[*tree.Node]*set{}
	s.match(n, func(child *set, counterpart *tree.Node) { existing[counterpart] = child })
	becomesOurs := func(n *tree.Node) bool { return t.Take[n] || t.ShareNodeOnly[n] }
	for _, child := range n.Children {
		if !taken && !child.Any(becomesOurs) {
			continue
		}
		if existing[child] == nil {
			existing[child] = &set{key: keyOf(n, child)}
			s.children = append(s.children, existing[child])
		}
		t.add(existing[child], child, taken || t.Take[child])
		if t.ShareNodeOnly[child] && n.Kind == tree.List {
			existing[child].addKeys(n.Keys)
		}
	}
}

// addKeys makes s, which stands for a list item, have the fields that are its keys.
func (s *set) addKeys(keys *tree.Keys) {
	for _, name := range keys.Names {
		if !slices.ContainsFunc(s.children, func(child *set) bool { return child.key == "f:"+name }) {
			s.children = append(s.children, &set{key: "f:" + name, member: true})
		}
	}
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

// Union returns the fields that any of the entries has.
func Union(entries ...*metav1.ManagedFieldsEntry) (*metav1.FieldsV1, error) {
	union := fieldpath.NewSet()
	for _, entry := range entries {
		fields := fieldpath.NewSet()
		if err := fields.FromJSON(bytes.NewReader(Raw(entry))); err != nil {
			return nil, err
		}
		union = union.Union(fields)
	}
	encoded, err := union.ToJSON()
	if err != nil {
		return nil, err
	}
	fields := &metav1.FieldsV1{}
	return fields, json.Unmarshal(encoded, fields)
}
