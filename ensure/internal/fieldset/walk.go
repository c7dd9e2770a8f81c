package fieldset

import (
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

// A Field is a node of a live object that an entry mentions.
type Field struct {
	// Node is nil if the object lacks what the entry mentions.
	Node *tree.Node
	// Owned says that the entry owns the node itself, and not only things in it.
	Owned bool
	// Granular says that the entry names things in it, so it is not atomic.
	Granular bool
	// NamesMore says that the entry names a field in it that the object lacks.
	NamesMore bool
	// Keys are those by which the entry names the items of a list.
	Keys *tree.Keys
}

// Walk visits each node of live that the entry mentions, children first.
func Walk(entry *metav1.ManagedFieldsEntry, live *tree.Node, visit func(Field)) error {
	w := walker{scanner: scanner{rest: string(Raw(entry))}, root: live, visit: visit}
	w.walk(live)
	if w.failed {
		return errSyntax
	}
	return nil
}

// A walker visits while it scans, without building a set.
type walker struct {
	scanner
	root  *tree.Node
	visit func(Field)
}

// walk reads the set that stands for n, which is nil if the live object lacks it.
func (w *walker) walk(n *tree.Node) {
	field := Field{Node: n}
	var items itemIndex
	for more := w.open(); more; more = w.more() {
		key := w.key()
		switch {
		case key == ".":
			field.Owned = true
			w.open() // its value is always {}
			continue
		case n == nil:
			w.walk(nil)
		case n.Kind == tree.List:
			w.walkItems(n, &items, key)
		default:
			child := n.Get(strings.TrimPrefix(w.unquote(key), "f:"))
			field.NamesMore = field.NamesMore || child == nil
			w.walk(child)
		}
		field.Granular = true
	}
	switch {
	case n == nil:
	case n == w.root: // an empty entry owns nothing
		field.Owned, field.Granular = false, true
	case !field.Granular:
		field.Owned = true
	}
	field.Keys = items.keys
	w.visit(field)
}

// walkItems walks each item with the key: a plain create can leave two with one.
func (w *walker) walkItems(list *tree.Node, items *itemIndex, key string) {
	id := w.itemID(items, key)
	if items.ids == nil {
		items.build(list)
	}
	start, found := w.rest, false
	for i := items.first(id); i >= 0; i = items.next(id, i) {
		w.rest, found = start, true
		w.walk(list.Children[i])
	}
	if !found {
		w.walk(nil)
	}
}

// itemID returns the ID of the item that a key names. The first key of a list also tells its keys.
func (w *walker) itemID(items *itemIndex, key string) string {
	name, isPlainName := plainName(key)
	if isPlainName && items.keys == nil {
		items.keys = byName
	}
	if isPlainName && items.keys == byName {
		return name
	}
	key = w.unquote(key)
	item := identity(key)
	if items.keys == nil {
		items.keys = keysOf(key, item)
	}
	return items.keys.ID(item)
}

// plainName reads the key k:{"name":"app"} without parsing it. Nearly every list item has such a key.
func plainName(key string) (string, bool) {
	name, hasPrefix := strings.CutPrefix(key, `k:{\"name\":\"`)
	name, hasSuffix := strings.CutSuffix(name, `\"}`)
	return name, hasPrefix && hasSuffix && !strings.Contains(name, `\`)
}

var byName = &tree.Keys{Names: []string{"name"}}

// itemIndex finds the items of a list by their ID.
type itemIndex struct {
	keys   *tree.Keys
	ids    []string
	unique map[string]int // for a long list without repeats
}

const longList = 32

func (x *itemIndex) build(list *tree.Node) {
	x.ids = make([]string, len(list.Children))
	for i, item := range list.Children {
		x.ids[i] = x.keys.ID(item)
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
	if x.unique != nil {
		return -1
	}
	i := slices.Index(x.ids[after+1:], id)
	if i < 0 {
		return -1
	}
	return after + 1 + i
}
