// Package tree holds the content of a Kubernetes object, typed or
// unstructured, as one kind of tree that remembers the Go types it came from.
package tree

import (
	"slices"
	"strings"
)

// Kind is the JSON form of a Node.
type Kind uint8

const (
	Literal Kind = iota // a number, a boolean or null
	String
	List
	Object
)

// Node is a JSON value. A nil *Node is an absent one, and can be read.
type Node struct {
	Name     string  // within its object
	Text     string  // of a String or Literal
	Children []*Node // an Object's are sorted by name
	Decl     *Decl   // nil where the Go type is not known
	Keys     *Keys   // of a List whose items have an identity
	Kind     Kind
	Marks
}

// Marks are what later passes have learned about a node.
type Marks struct {
	ChosenBy *Keys // the fields by which an ignored path picks items of this list

	Own   Roles // who owns the node itself
	Under Roles // who owns it, or anything in it
	By    uint8 // one more than the index of a foreign entry in Under

	Granular bool // someone owns a part of it
	Ignored  bool // it is to be left as it is
	Shelters bool // something in it is ignored
	Wanted   bool // the intent has it too
	Goes     bool // the apply is to remove it
	Released bool // it is to stay, but no longer as ours
}

// Roles is a set of kinds of field manager.
type Roles uint8

const (
	Ours     Roles = 1 << iota
	Yielding       // a manager whose fields become ours
	Applier        // another manager that applies
	Updater        // another manager that creates, updates or patches
)

// NewString returns a named string.
func NewString(name, text string) *Node { return &Node{Name: name, Kind: String, Text: text} }

// Null returns a named JSON null.
func Null(name string) *Node { return &Node{Name: name, Text: "null"} }

// Atomic reports whether the server is known to replace the node as a whole.
func (n *Node) Atomic() bool {
	switch n.Kind {
	case Object:
		return n.Under != 0 && !n.Granular
	case List:
		return n.Keys == nil
	}
	return true
}

// Items returns the children of a node that may be absent.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Value returns the text of a scalar, or "" if it is absent.
func (n *Node) Value() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Get follows field names.
func (n *Node) Get(names ...string) *Node {
	for _, name := range names {
		i, found := n.find(name)
		if !found {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

func (n *Node) find(name string) (int, bool) {
	if n == nil || n.Kind != Object {
		return 0, false
	}
	// Most objects have a few fields, whose names mostly differ in length.
	if len(n.Children) <= 16 {
		for i, child := range n.Children {
			if child.Name == name {
				return i, true
			}
		}
	}
	return slices.BinarySearchFunc(n.Children, name, func(c *Node, name string) int { return strings.Compare(c.Name, name) })
}

// Put adds or replaces a field, in the object that the names lead to. It makes the objects on the way.
func (n *Node) Put(child *Node, names ...string) {
	for _, name := range names {
		next := n.Get(name)
		if next == nil || next.Kind != Object {
			next = &Node{Name: name, Kind: Object, Decl: n.Decl.Field(name)}
			n.Put(next)
		}
		n = next
	}
	if i, found := n.find(child.Name); found {
		n.Children[i] = child
	} else {
		n.Children = slices.Insert(n.Children, i, child)
	}
}

// Delete removes a field if it is there.
func (n *Node) Delete(name string) {
	if i, found := n.find(name); found {
		n.Children = slices.Delete(n.Children, i, i+1)
	}
}

// Shell returns a node like n, without children and marks.
func (n *Node) Shell() *Node {
	return &Node{Name: n.Name, Text: n.Text, Decl: n.Decl, Keys: n.Keys, Kind: n.Kind}
}

// Clone returns a deep copy without marks.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := n.Shell()
	for _, child := range n.Children {
		clone.Children = append(clone.Children, child.Clone())
	}
	return clone
}

// Any reports whether n or anything in it satisfies test.
func (n *Node) Any(test func(*Node) bool) bool {
	return n != nil && (test(n) || slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Any(test) }))
}

// Walk visits n and everything in it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Equal reports whether a and b have the same content.
func Equal(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Children, b.Children, func(x, y *Node) bool {
		return x.Name == y.Name && Equal(x, y)
	})
}

// Shows reports whether n is want, give or take fields that the server may have added.
func (n *Node) Shows(want *Node) bool {
	switch {
	case want == nil:
		return true
	case n == nil || n.Kind != want.Kind:
		return false
	case n.Kind == Object:
		return !slices.ContainsFunc(want.Children, func(c *Node) bool { return !n.Get(c.Name).Shows(c) })
	}
	return n.Text == want.Text && slices.EqualFunc(n.Children, want.Children, (*Node).Shows)
}

func sortFields(fields []*Node) {
	slices.SortFunc(fields, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
}

// SortFields restores the order of an object's children.
func (n *Node) SortFields() { sortFields(n.Children) }
