package tree

import (
	"fmt"
	"unicode/utf8"
)

// JSON returns the node's canonical JSON, or "" if it is absent.
func (n *Node) JSON() string {
	if n == nil {
		return ""
	}
	return string(n.AppendJSON(nil))
}

// AppendJSON appends canonical JSON: no spaces, and fields in byte order.
func (n *Node) AppendJSON(out []byte) []byte {
	switch n.Kind {
	case Literal:
		return append(out, n.Text...)
	case String:
		return AppendQuoted(out, n.Text)
	}
	brackets := "[]"
	if n.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Object {
			out = append(AppendQuoted(out, child.Name), ':')
		}
		out = child.AppendJSON(out)
	}
	return append(out, brackets[1])
}

// AppendQuoted appends a JSON string that means the same as YAML. The server
// reads an apply as YAML, which refuses or folds some characters that JSON allows.
func AppendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	plain := 0
	for i := 0; i < len(s); {
		if isPlain(s[i]) {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		out = append(out, s[plain:i]...)
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, '\\', 'n')
		case r < 0xa0, r == 0x2028, r == 0x2029, r == 0xfeff, r >= utf8.RuneError && r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[i:i+size]...)
		}
		i += size
		plain = i
	}
	return append(append(out, s[plain:]...), '"')
}

func isPlain(c byte) bool { return c >= ' ' && c < 0x7f && c != '"' && c != '\\' }
