package podtemplate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxPatchBytes = 1 << 20
	maxAliasBytes = 1 << 20 // what aliases may add, counting each value as its length plus one
	maxPatchDepth = 32      // the deepest field of a pod template is at about 12
)

// parse turns a patch into a tree whose depth and expanded size are within the
// limits. It returns nil for an empty patch.
func parse(patch []byte, spare []yaml.Node) (*yaml.Node, error) {
	if len(patch) > maxPatchBytes {
		return nil, problemAt(0, "its %d bytes are over the limit of 1 MiB; move large values to a ConfigMap", len(patch))
	}
	text, err := toUTF8(patch)
	if err != nil {
		return nil, err
	}
	// YAML parsers refuse some valid JSON, such as the escapes of an emoji.
	var root *yaml.Node
	if json.Valid(text) {
		root, err = parseJSON(text, spare)
	} else {
		root, err = parseYAML(text)
	}
	if err != nil || root == nil || isNull(root) {
		return nil, err
	}
	budget := maxAliasBytes
	return root, measure(root, 1, nil, &budget)
}

// toUTF8 decodes UTF-8, or UTF-16 with a byte order mark.
func toUTF8(patch []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), patch)
	// The decoder reports no damage, and leaves a replacement character. Only valid UTF-8 can have one of its own.
	if at := bytes.IndexRune(text, utf8.RuneError); at >= 0 && !utf8.Valid(patch) {
		return nil, problemAt(1+bytes.Count(text[:at], []byte("\n")), "is not UTF-8 text; save the patch as UTF-8")
	}
	return text, err
}

func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
			// A stray "---" starts an empty document.
		case root != nil:
			return nil, problemAt(document.Line, "a second document starts here; join the two, or pass each as its own patch")
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError passes on the parser's message, except for the one that quotes the
// patch: an unknown anchor may be a password that starts with a star.
func syntaxError(err error) error {
	if strings.Contains(err.Error(), "unknown anchor") {
		return problemAt(0, "an alias has no anchor before it; define the anchor first, or quote a value that starts with *")
	}
	return problemAt(0, "is not valid YAML or JSON: %s; check the indentation, quotes and brackets", strings.TrimPrefix(err.Error(), "yaml: "))
}

// measure walks the tree as decoding will, through its aliases, and stops at the
// first limit. via is the outermost alias that led to n.
func measure(n *yaml.Node, depth int, via *yaml.Node, budget *int) error {
	if n.Kind == yaml.AliasNode {
		return measure(n.Alias, depth, cmp.Or(via, n), budget)
	}
	if via != nil {
		if *budget -= len(n.Value) + 1; *budget < 0 {
			return problemAt(via.Line, "aliases expand the patch by more than 1 MiB; use fewer of them")
		}
	}
	if n.Kind != yaml.ScalarNode && depth > maxPatchDepth {
		return problemAt(n.Line, "is nested more than %d levels deep, which no pod template is; check the brackets and aliases", maxPatchDepth)
	}
	for _, child := range n.Content {
		if err := measure(child, depth+1, via, budget); err != nil {
			return err
		}
	}
	return nil
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// An entry is a key of a mapping with its value.
type entry struct {
	key    string
	line   int
	column int // 0 in JSON
	quoted bool
	alone  bool // nothing shows that a colon follows the key, as in {a: b,c}
	value  *yaml.Node
}

// entryAt returns the entry of the mapping n whose key is n.Content[i].
func entryAt(n *yaml.Node, i int) entry {
	written, key, value := n.Content[i], resolved(n.Content[i]), resolved(n.Content[i+1])
	e := entry{key: key.Value, line: written.Line, column: written.Column, quoted: isQuoted(key), value: value}
	if isBlank(value) {
		e.alone = n.Style&yaml.FlowStyle != 0 || value.Line != written.Line
	}
	if e.alone && !e.quoted {
		e.key = strings.TrimSuffix(e.key, ":") // in {emptyDir:}, the parser leaves it in the key
	}
	return e
}

// isBlank reports whether nothing is written where n stands.
func isBlank(n *yaml.Node) bool { return n.Value == "" && isNull(n) }

// entries lists a mapping, followed by what its "<<" keys add to it.
func entries(n *yaml.Node) ([]entry, error) {
	list := make([]entry, 0, len(n.Content)/2)
	lines := make(map[string]int, len(n.Content)/2)
	var inherited []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		e, key := entryAt(n, i), resolved(n.Content[i])
		value, line := e.value, e.line
		first, twice := lines[e.key]
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, problemAt(line, "has a key that is no string; quote a value that starts with {{, or fill in the template")
		case strings.Contains(e.key, ":\u00a0"):
			// To YAML this ends no key, so the key would run on to a colon in the value.
			return nil, problemAt(line, "has a no-break space after a colon; use a plain space")
		case e.alone && !isFieldName(e.key):
			// It may be a value, or a part of one, so the error does not show it.
			return nil, problemAt(line, `has text at column %d that is no "key: value" pair; write it as one, or quote a value that holds a comma`, e.column)
		case twice:
			return nil, within(nameStep(e.key), problemAt(line, "is already set on line %d; keep one of the two", first))
		case key.ShortTag() != "!!merge":
			list = append(list, e)
		case value.Kind == yaml.SequenceNode:
			inherited = value.Content
		default:
			inherited = []*yaml.Node{value}
		}
		lines[e.key] = line
	}
	for _, source := range inherited {
		if source = resolved(source); source.Kind != yaml.MappingNode {
			return nil, problemAt(lines["<<"], "<< takes an object or a list of objects; point it at the anchor of one")
		}
		more, err := entries(source)
		if err != nil {
			return nil, err
		}
		for _, e := range more {
			if _, overridden := lines[e.key]; !overridden {
				list, lines[e.key] = append(list, e), e.line
			}
		}
	}
	return list, nil
}
