// Package fieldset reads and rewrites an object's managedFields.
//
// It needs no schema: the entries themselves show which lists have keys and
// which values are atomic, as the server that wrote them sees it. It parses
// them itself because that is on the path of every unchanged object after a
// restart, where structured-merge-diff's parser would take most of the time.
package fieldset

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/workloadkit/workloadkit/internal/tree"
)

// set is a node of the FieldsV1 format.
type set struct {
	key      string // such as f:spec, k:{"name":"app"} or v:"finalizer"
	member   bool
	children []*set
}

var errSyntax = errors.New("its managedFields are not in the FieldsV1 format")

type parser struct {
	rest     string
	failed   bool
	sets     []set
	pointers []*set
	pending  []*set
}

func parse(data []byte) (*set, error) {
	p := parser{rest: string(data)}
	size := strings.Count(p.rest, "{")
	p.sets, p.pointers = make([]set, size+1), make([]*set, size)
	root := p.set("")
	if p.failed {
		return nil, errSyntax
	}
	root.member = false
	return root, nil
}

func (p *parser) set(key string) *set {
	if !p.take('{') {
		p.failed = true
		return nil
	}
	s := &p.sets[0]
	p.sets = p.sets[1:]
	s.key = key
	start := len(p.pending)
	for more := !p.take('}'); more && !p.failed; more = p.more() {
		name := p.name()
		if child := p.set(name); name == "." {
			s.member = true
		} else if !p.failed {
			p.pending = append(p.pending, child)
		}
	}
	count := copy(p.pointers, p.pending[start:])
	s.children, p.pointers, p.pending = p.pointers[:count:count], p.pointers[count:], p.pending[:start]
	s.member = s.member || count == 0
	return s
}

// more reads what follows a value in an object, and reports whether another one comes.
func (p *parser) more() bool {
	if p.take(',') {
		return true
	}
	p.failed = p.failed || !p.take('}')
	return false
}

func (p *parser) take(c byte) bool {
	for p.rest != "" && p.rest[0] <= ' ' {
		p.rest = p.rest[1:]
	}
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) name() string {
	p.failed = p.failed || !p.take('"')
	name := p.quoted()
	p.failed = p.failed || !p.take(':')
	return name
}

// quoted reads a string whose opening quote has been taken.
func (p *parser) quoted() string {
	onlyQuotes := true
	for i := 0; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
			onlyQuotes = onlyQuotes && i < len(p.rest) && p.rest[i] == '"'
		case '"':
			text := p.rest[:i]
			p.rest = p.rest[i+1:]
			if onlyQuotes {
				return strings.ReplaceAll(text, `\"`, `"`)
			}
			var decoded string
			p.failed = p.failed || json.Unmarshal([]byte(`"`+text+`"`), &decoded) != nil
			return decoded
		}
	}
	p.failed = true
	return ""
}

// identity returns the list item that s names: an object of its key fields, or its whole value.
func (s *set) identity() *tree.Node {
	if text, ok := strings.CutPrefix(s.key, "v:"); ok {
		if value, err := tree.FromJSON([]byte(text)); err == nil && value != nil {
			return value
		}
		return tree.Null("")
	}
	item := &tree.Node{Kind: tree.Object}
	p := parser{rest: strings.TrimPrefix(s.key, "k:")}
	for more := p.take('{'); more && !p.failed; more = p.more() {
		key := &tree.Node{Name: p.name()}
		if p.take('"') {
			key.Kind, key.Text = tree.String, p.quoted()
		} else {
			end := max(strings.IndexAny(p.rest, ",}"), 0)
			key.Text, p.rest = p.rest[:end], p.rest[end:]
		}
		item.Put(key)
	}
	return item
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
