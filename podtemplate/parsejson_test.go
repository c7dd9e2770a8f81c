package podtemplate

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	yaml "go.yaml.in/yaml/v3"
)

func FuzzParseJSON(f *testing.F) {
	for _, text := range []string{
		`1`, ` null `, `"a"`, `[]`, `{"a":{},"b":[[],{}]}`, `[true,false,null]`, `{"a":true}`,
		`[0,-0,1.5,1e3,-1E-2,9223372036854775807,9223372036854775808]`,
		`{"":"","a\"b":"c\\","d":"\\\"","e":"{[,: ]}"}`,
		`["\n\u00e9\/","é","\ud83d\ude00","\ud83d"]`,
		"\n{\r\n\t\"a\"\n:\n[1\n,2\t,3\r,4 ],\n\n\"b\": null\n}\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) || !utf8.Valid(text) {
			t.Skip()
		}
		want, wantErr := parseByDecoder(text)
		got, gotErr := parseJSON(text, nil)
		if err := errors.Join(wantErr, gotErr); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the tree of %q (-want +got):\n%s", text, diff)
		}
	})
}

// parseByDecoder is parseJSON with the tokens of encoding/json.
func parseByDecoder(text []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	document := &yaml.Node{}
	open := []*yaml.Node{document}
	for line, offset := 1, int64(0); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return document.Content[0], nil
		}
		if err != nil {
			return nil, err
		}
		line += bytes.Count(text[offset:decoder.InputOffset()], []byte("\n"))
		offset = decoder.InputOffset()

		n := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		switch token := token.(type) {
		case json.Delim:
			switch token {
			case '{':
				n.Kind = yaml.MappingNode
			case '[':
				n.Kind = yaml.SequenceNode
			default:
				open = open[:len(open)-1]
				continue
			}
		case string:
			n.Tag, n.Style, n.Value = "!!str", yaml.DoubleQuotedStyle, token
		case json.Number:
			n.Tag, n.Value = "!!float", token.String()
			if _, err := token.Int64(); err == nil {
				n.Tag = "!!int"
			}
		case bool:
			n.Tag, n.Value = "!!bool", strconv.FormatBool(token)
		case nil:
			n.Tag, n.Value = "!!null", "null"
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
}
