// Package fieldset reads and rewrites an object's managedFields.
//
// It needs no schema: the entries themselves show which lists have keys and
// which values are atomic, as the server that wrote them sees it. It scans
// them itself because that is on the path of every unchanged object after a
// restart, where structured-merge-diff's parser would take most of the time.
package fieldset

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

var errSyntax = errors.New("its managedFields are not in the FieldsV1 format")

// scanner reads nested JSON objects. After a failure it reads nothing more.
type scanner struct {
	rest   string
	failed bool
}

// open reads the start of an object, and reports whether a key follows.
func (s *scanner) open() bool {
	s.expect('{')
	return !s.failed && !s.take('}')
}

// more reads what follows a value in an object, and reports whether another key comes.
func (s *scanner) more() bool {
	if s.take(',') {
		return !s.failed
	}
	s.expect('}')
	return false
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.rest, s.failed = "", true
	}
}

func (s *scanner) take(c byte) bool {
	for i := range len(s.rest) {
		if s.rest[i] == c {
			s.rest = s.rest[i+1:]
			return true
		}
		if s.rest[i] > ' ' {
			break
		}
	}
	return false
}

// key reads a key and its colon. It leaves the escapes in.
func (s *scanner) key() string {
	s.expect('"')
	key := s.quoted()
	s.expect(':')
	return key
}

// quoted reads a string whose opening quote has been taken. It leaves the escapes in.
func (s *scanner) quoted() string {
	text := s.rest
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			s.rest = text[i+1:]
			return text[:i]
		}
	}
	s.rest, s.failed = "", true
	return ""
}

func (s *scanner) unquote(text string) string {
	escapes := strings.Count(text, `\`)
	if escapes == 0 {
		return text
	}
	if escapes == strings.Count(text, `\"`) {
		return strings.ReplaceAll(text, `\"`, `"`)
	}
	var decoded string
	s.failed = s.failed || json.Unmarshal([]byte(`"`+text+`"`), &decoded) != nil
	return decoded
}

// identity returns the list item that a key such as k:{"name":"app"} or
// v:"finalizer" names: an object of its key fields, or its whole value.
func identity(key string) *tree.Node {
	if strings.HasPrefix(key, "v:") {
		value, err := tree.FromJSON([]byte(key[len("v:"):]))
		if err != nil || value == nil {
			return tree.Null("")
		}
		return value
	}
	item := &tree.Node{Kind: tree.Object, Children: make([]*tree.Node, 0, 2)}
	s := scanner{rest: strings.TrimPrefix(key, "k:")}
	for more := s.open(); more; more = s.more() {
		field := &tree.Node{Name: s.unquote(s.key())}
		if s.take('"') {
			field.Kind, field.Text = tree.String, s.unquote(s.quoted())
		} else {
			end := max(strings.IndexAny(s.rest, ",}"), 0)
			field.Text, s.rest = s.rest[:end], s.rest[end:]
		}
		item.Put(field)
	}
	return item
}

// keysOf returns the keys of the list in which key names item.
func keysOf(key string, item *tree.Node) *tree.Keys {
	keys := &tree.Keys{}
	if strings.HasPrefix(key, "k:") {
		keys.Names = make([]string, len(item.Children))
		for i, field := range item.Children {
			keys.Names[i] = field.Name
		}
	}
	return keys
}
