package podtemplate

import (
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
)

// A nodeBuffer has room for the keys and values of a usual patch, which an operator parses in every reconcile.
type nodeBuffer [64]yaml.Node

var nodeBuffers = sync.Pool{New: func() any { return new(nodeBuffer) }}

func (b *nodeBuffer) release() {
	clear(b[:])
	nodeBuffers.Put(b)
}

// parseJSON builds the tree that the YAML parser would. The data must be valid JSON and UTF-8.
// It finds the tokens itself, as json.Decoder would take half the time of a whole Patch.
// It fills the spare nodes in place, which must be empty, before it allocates more.
func parseJSON(data []byte, spare []yaml.Node) (*yaml.Node, error) {
	text := string(data) // the values are parts of this one copy
	document := &yaml.Node{}
	open := append(make([]*yaml.Node, 0, maxPatchDepth), document)
	for line := 1; len(text) > 0; {
		token := text[:tokenLength(text)]
		text = text[len(token):]
		switch token[0] {
		case '\n':
			line++
		case ' ', '\t', '\r', ',', ':':
		case '}', ']':
			open = open[:len(open)-1]
		default:
			if len(spare) == 0 {
				spare = make([]yaml.Node, 8)
			}
			n := &spare[0]
			spare, n.Line = spare[1:], line
			if err := fillNode(n, token); err != nil {
				return nil, problemAt(line, "is not valid JSON: %v", err)
			}
			parent := open[len(open)-1]
			if parent.Content == nil {
				parent.Content = make([]*yaml.Node, 0, 4) // two keys and their values
			}
			parent.Content = append(parent.Content, n)
			if n.Kind != yaml.ScalarNode {
				open = append(open, n)
			}
		}
	}
	return document.Content[0], nil
}

// tokenLength measures the string, number or word that text starts with. Any other byte is a token by itself.
func tokenLength(text string) int {
	switch text[0] {
	case '{', '}', '[', ']', ',', ':', ' ', '\t', '\r', '\n':
		return 1
	case '"':
		end := 1
		for text[end] != '"' {
			if text[end] == '\\' {
				end++
			}
			end++
		}
		return end + 1
	}
	end := strings.IndexAny(text, ",]} \t\r\n")
	if end < 0 {
		return len(text)
	}
	return end
}

// fillNode takes the token that starts a value, or a key.
func fillNode(n *yaml.Node, token string) error {
	n.Kind = yaml.ScalarNode
	switch token[0] {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
		if strings.Contains(token, `\`) {
			return json.Unmarshal([]byte(token), &n.Value)
		}
		n.Value = token[1 : len(token)-1]
	case 't', 'f':
		n.Tag, n.Value = "!!bool", token
	case 'n':
		n.Tag, n.Value = "!!null", "null"
	default:
		n.Tag, n.Value = "!!float", token
		if _, err := strconv.ParseInt(token, 10, 64); err == nil {
			n.Tag = "!!int"
		}
	}
	return nil
}
