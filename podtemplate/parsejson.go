package podtemplate

import (
	"bytes"
	"encoding/json"
	"strconv"

	yaml "go.yaml.in/yaml/v3"
)

// parseJSON builds the tree that the YAML parser would. The text must be valid JSON and UTF-8.
// It finds the tokens itself, as json.Decoder would take half the time of a whole Patch.
func parseJSON(text []byte) (*yaml.Node, error) {
	document := &yaml.Node{}
	open := []*yaml.Node{document}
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
			n, err := nodeOf(token, line)
			if err != nil {
				return nil, problemAt(line, "is not valid JSON: %v", err)
			}
			parent := open[len(open)-1]
			parent.Content = append(parent.Content, n)
			if n.Kind != yaml.ScalarNode {
				open = append(open, n)
			}
		}
	}
	return document.Content[0], nil
}

// tokenLength measures the string, number or word that text starts with. Any other byte is a token by itself.
func tokenLength(text []byte) int {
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
	end := bytes.IndexAny(text, ",]} \t\r\n")
	if end < 0 {
		return len(text)
	}
	return end
}

// nodeOf takes the token that starts a value, or a key.
func nodeOf(token []byte, line int) (*yaml.Node, error) {
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
	switch token[0] {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
		if bytes.IndexByte(token, '\\') >= 0 {
			return n, json.Unmarshal(token, &n.Value)
		}
		n.Value = string(token[1 : len(token)-1])
	case 't', 'f':
		n.Tag, n.Value = "!!bool", string(token)
	case 'n':
		n.Tag, n.Value = "!!null", "null"
	default:
		n.Tag, n.Value = "!!float", string(token)
		if _, err := strconv.ParseInt(n.Value, 10, 64); err == nil {
			n.Tag = "!!int"
		}
	}
	return n, nil
}
