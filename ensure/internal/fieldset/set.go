package fieldset

import (
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// set is a node of the FieldsV1 format.
type set struct {
	key      string // such as f:spec, k:{"name":"app"} or v:"finalizer"
	member   bool
	children []*set
}

func parse(data []byte) (*set, error) {
	s := scanner{rest: string(data)}
	root := s.set("")
	if s.failed {
		return nil, errSyntax
	}
	root.member = false
	return root, nil
}

func (s *scanner) set(key string) *set {
	read := &set{key: key}
	for more := s.open(); more; more = s.more() {
		child := s.set(s.unquote(s.key()))
		if child.key == "." {
			read.member = true
		} else {
			read.children = append(read.children, child)
		}
	}
	read.member = read.member || len(read.children) == 0
	return read
}

// match calls visit for each child of s that n has.
func (s *set) match(n *tree.Node, visit func(*set, *tree.Node)) {
	if n.Kind == tree.Object {
		for _, child := range s.children {
			counterpart := n.Get(strings.TrimPrefix(child.key, "f:"))
			if counterpart != nil {
				visit(child, counterpart)
			}
		}
	}
	if n.Kind != tree.List || n.Keys == nil {
		return
	}
	identities := make([]*tree.Node, len(s.children))
	for i, child := range s.children {
		identities[i] = identity(child.key)
	}
	// From the live side, as a plain create can leave two items with one key.
	for i, j := range n.Keys.Pair(n.Children, identities) {
		if j >= 0 {
			visit(s.children[j], n.Children[i])
		}
	}
}

func (s *set) appendJSON(out []byte) []byte {
	out = append(out, '{')
	if s.member && len(s.children) > 0 {
		out = append(out, `".":{},`...)
	}
	for i, child := range s.children {
		if i > 0 {
			out = append(out, ',')
		}
		out = child.appendJSON(append(tree.AppendQuoted(out, child.key), ':'))
	}
	return append(out, '}')
}
