package fieldset

import (
	"math"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/tree"
)

// Raw returns an entry's fields in the FieldsV1 format.
func Raw(entry *metav1.ManagedFieldsEntry) []byte {
	if entry.FieldsV1 == nil {
		return []byte("{}")
	}
	raw, _ := entry.FieldsV1.MarshalJSON() // it fails only for CBOR, which then fails to parse
	return raw
}

// Mark records on live what entries[index] owns, and what it shows of the
// keys of lists. Fields that live does not have are passed over.
func Mark(live *tree.Node, entries []metav1.ManagedFieldsEntry, index int, role tree.Roles) error {
	root, err := parse(Raw(&entries[index]))
	if err != nil {
		return err
	}
	by := uint8(0)
	if role != tree.Ours && index < math.MaxUint8 {
		by = uint8(index + 1)
	}
	root.mark(live, role, by)
	live.Granular = true
	return nil
}

func (s *set) mark(n *tree.Node, role tree.Roles, by uint8) {
	n.Under |= role
	if s.member {
		n.Own |= role
	}
	if by > 0 {
		n.By = by
	}
	if len(s.children) > 0 {
		n.Granular = true
	} else if !n.Granular {
		n.Keys = nil // whatever the Go tag says
	}
	s.match(n, func(child *set, counterpart *tree.Node) { child.mark(counterpart, role, by) })
}

// match calls visit for each child of s that n has, and sets the keys of a list.
func (s *set) match(n *tree.Node, visit func(*set, *tree.Node)) {
	if n.Kind == tree.Object {
		for _, child := range s.children {
			if name, isField := strings.CutPrefix(child.key, "f:"); isField {
				if counterpart := n.Get(name); counterpart != nil {
					visit(child, counterpart)
				}
			}
		}
	}
	if n.Kind != tree.List || len(s.children) == 0 {
		return
	}
	identities := make([]*tree.Node, len(s.children))
	for i, child := range s.children {
		identities[i] = child.identity()
	}
	n.Keys = &tree.Keys{}
	if strings.HasPrefix(s.children[0].key, "k:") {
		for _, key := range identities[0].Children {
			n.Keys.Names = append(n.Keys.Names, key.Name)
		}
	}
	// From the live side, as a plain create can leave two items with one key.
	for i, j := range n.Keys.Pair(n.Children, identities) {
		if j >= 0 {
			visit(s.children[j], n.Children[i])
		}
	}
}
