package fieldset

import (
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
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
	m := marker{scanner: scanner{rest: string(Raw(&entries[index]))}, role: role}
	if role != tree.Ours && index < math.MaxUint8 {
		m.by = uint8(index + 1)
	}
	own := live.Own
	if m.mark(live); m.failed {
		return errSyntax
	}
	live.Own, live.Granular = own, true
	return nil
}

// marker marks while it scans, without building a set.
type marker struct {
	scanner
	role tree.Roles
	by   uint8
}

// mark reads the set that stands for n, which is nil if the live object lacks it.
func (m *marker) mark(n *tree.Node) {
	var items itemIndex
	member, granular := false, false
	for more := m.open(); more; more = m.more() {
		switch key := m.key(); {
		case key == ".":
			member = true
			m.mark(nil)
			continue
		case n == nil:
			m.mark(nil)
		case n.Kind != tree.List:
			m.mark(n.Get(m.fieldName(key)))
		default:
			m.markItems(n, &items, key)
		}
		granular = true
	}
	if n == nil {
		return
	}
	n.Under |= m.role
	if member || !granular {
		n.Own |= m.role
	}
	if m.by > 0 {
		n.By = m.by
	}
	if n.Granular = n.Granular || granular; !n.Granular {
		n.Keys = nil // whatever the Go tag says
	}
}

func (m *marker) fieldName(key string) string {
	return strings.TrimPrefix(m.unquote(key), "f:")
}

// markItems marks each item with the key: a plain create can leave two with one.
func (m *marker) markItems(list *tree.Node, items *itemIndex, key string) {
	id := m.itemID(list, items.ids == nil, key)
	if items.ids == nil {
		items.build(list)
	}
	start, found := m.rest, false
	for i := items.first(id); i >= 0; i = items.next(id, i) {
		m.rest, found = start, true
		m.mark(list.Children[i])
	}
	if !found {
		m.mark(nil)
	}
}

// itemID returns the ID of the item that a key names. The first key of a list also sets its Keys.
func (m *marker) itemID(list *tree.Node, first bool, key string) string {
	// Nearly every list goes by one plain name.
	if name, ok := strings.CutPrefix(key, `k:{\"name\":\"`); ok && (first || list.Keys == byName) {
		if name, ok = strings.CutSuffix(name, `\"}`); ok && !strings.Contains(name, `\`) {
			if first {
				list.Keys = byName
			}
			return name
		}
	}
	key = m.unquote(key)
	item := identity(key)
	if first {
		list.Keys = keysOf(key, item)
	}
	return list.Keys.ID(item)
}

var byName = &tree.Keys{Names: []string{"name"}}

// itemIndex finds the items of a list by their ID.
type itemIndex struct {
	ids    []string
	unique map[string]int // for a long list without repeats
}

const longList = 32

func (x *itemIndex) build(list *tree.Node) {
	x.ids = make([]string, len(list.Children))
	for i, item := range list.Children {
		x.ids[i] = list.Keys.ID(item)
	}
	if len(x.ids) < longList {
		return
	}
	x.unique = make(map[string]int, len(x.ids))
	for i, id := range x.ids {
		x.unique[id] = i + 1
	}
	if len(x.unique) < len(x.ids) {
		x.unique = nil
	}
}

func (x *itemIndex) first(id string) int {
	if x.unique != nil {
		return x.unique[id] - 1
	}
	return slices.Index(x.ids, id)
}

func (x *itemIndex) next(id string, after int) int {
	if x.unique == nil {
		if i := slices.Index(x.ids[after+1:], id); i >= 0 {
			return after + 1 + i
		}
	}
	return -1
}
