// Package tree holds the content of a Kubernetes object, typed or
// unstructured, as one kind of tree that remembers the Go types it came from.
package tree

import (
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/internal/kube"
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
	Name     string     // within its object
	Text     string     // of a String or Literal
	Children []*Node    // an Object's are sorted by name
	Decl     *kube.Decl // nil where the Go type is not known
	Keys     *Keys      // of a List whose items have an identity
	Kind     Kind
	// Guessed says that Decl is not known, but suggested by the content: it is part
	// of what looks like a pod in a custom resource. Nothing may be lost over it.
	Guessed bool
}

// NewString returns a named string.
func NewString(name, text string) *Node { return &Node{Name: name, Kind: String, Text: text} }

// Null returns a named JSON null.
func Null(name string) *Node { return &Node{Name: name, Text: "null"} }

// IsScalar reports whether the node is neither a list nor an object.
func (n *Node) IsScalar() bool { return n.Kind == Literal || n.Kind == String }

// IsNull is false for an absent node.
func (n *Node) IsNull() bool { return n != nil && n.Kind == Literal && n.Text == "null" }

// FitsDecl reports whether n, and all in it, is what its Decl can hold.
func (n *Node) FitsDecl() bool {
	return !n.Any(func(n *Node) bool {
		switch {
		case n.Decl == nil:
			return true
		case n.Decl.Is(kube.Struct), n.Decl.Is(kube.Map):
			return n.Kind != Object
		case n.Decl.Is(kube.List):
			return n.Kind != List
		case n.Decl.Is(kube.String):
			return n.Kind != String
		}
		return !n.IsScalar()
	})
}

// IsItem reports whether a node other than the root is an item of a list.
func (n *Node) IsItem() bool { return n.Name == "" }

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
	i, found := n.find(child.Name)
	if found {
		n.Children[i] = child
	} else {
		n.Children = slices.Insert(n.Children, i, child)
	}
}

// Delete removes a field if it is there.
func (n *Node) Delete(name string) {
	i, found := n.find(name)
	if found {
		n.Children = slices.Delete(n.Children, i, i+1)
	}
}

// Shell returns a node like n, without children.
func (n *Node) Shell() *Node {
	return &Node{Name: n.Name, Text: n.Text, Decl: n.Decl, Keys: n.Keys, Kind: n.Kind, Guessed: n.Guessed}
}

// Clone returns a deep copy.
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
	if n == nil {
		return false
	}
	return test(n) || slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Any(test) })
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

// Contains reports whether n has all of want, with the same values. It may have
// more fields, as when the server adds defaults, but no more list items.
func (n *Node) Contains(want *Node) bool {
	switch {
	case want == nil:
		return true
	case n == nil || n.Kind != want.Kind:
		return false
	case n.Kind == Object:
		return !slices.ContainsFunc(want.Children, func(c *Node) bool { return !n.Get(c.Name).Contains(c) })
	}
	return n.Text == want.Text && slices.EqualFunc(n.Children, want.Children, (*Node).Contains)
}

// SortFields restores the order of an object's children.
func (n *Node) SortFields() {
	slices.SortFunc(n.Children, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
}
