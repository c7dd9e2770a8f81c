package podtemplate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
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

// toUTF8 decodes what editors and shells save: UTF-8, or UTF-16 with a byte order mark.
func toUTF8(data []byte) ([]byte, error) {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	}
	if order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		runes := utf16.Decode(units)
		if len(data)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
			return nil, problemAt(0, "its UTF-16 is damaged; save it as UTF-8")
		}
		data = []byte(string(runes))
	}
	data = bytes.TrimLeft(data, "\ufeff")

	line := 0
	for text := range bytes.Lines(data) {
		if line++; !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return nil, problemAt(line, "is not UTF-8 text; save the patch as UTF-8")
		}
	}
	return data, nil
}

func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxProblem(text, failureOf(decoder, text, err))
		case len(document.Content) == 0 || isNull(document.Content[0]):
			// A stray "---" starts an empty document.
		case root != nil:
			return nil, problemAt(document.Line, "a second document starts here; join the two, or pass each as its own patch")
		default:
			root = document.Content[0]
		}
	}
}

func tooDeep(line int) error {
	return problemAt(line, "is nested more than %d levels deep, which no pod template is; check the brackets and aliases", maxPatchDepth)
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
		return tooDeep(n.Line)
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
		case strings.Contains(key.Value, colonAndNoBreakSpace):
			return nil, noBreakSpace(line)
		case twice:
			return nil, repeatedKey(e, first)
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
