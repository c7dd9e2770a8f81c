package tree

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path leads to fields of an object:
//
//	spec.replicas
//	metadata.annotations["example.com/key"]
//	spec.ports[port=53,protocol=UDP].nodePort
//	spec.template.spec.tolerations[0]
//	spec.template.spec.containers[*].resources
type Path []Step

// Step is one part of a Path.
type Step struct {
	form  form
	name  string
	index int
	match []condition
}

type form uint8

const (
	byName form = iota
	byIndex
	byMatch
	everything
)

type condition struct{ name, value string }

// FieldStep leads to a field of a struct, or a key of a map.
func FieldStep(name string) Step { return Step{name: name} }

// ItemStep leads to the item of a list that has item's keys.
func ItemStep(keys *Keys, item *Node) Step {
	step := Step{form: byMatch}
	for _, name := range keys.Names {
		step.match = append(step.match, condition{name, KeyValue(item, name)})
	}
	return step
}

func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		switch {
		case step.form == byIndex:
			fmt.Fprintf(&out, "[%d]", step.index)
		case step.form == everything:
			out.WriteString("[*]")
		case step.form == byMatch:
			separator := "["
			for _, c := range step.match {
				if !isWord(c.value, "./:") {
					c.value = strconv.Quote(c.value)
				}
				out.WriteString(separator + c.name + "=" + c.value)
				separator = ","
			}
			out.WriteByte(']')
		case !isWord(step.name, ""):
			fmt.Fprintf(&out, "[%q]", step.name)
		case out.Len() > 0:
			out.WriteString("." + step.name)
		default:
			out.WriteString(step.name)
		}
	}
	return out.String()
}

func isWord(s, extra string) bool { return s != "" && wordLength(s, extra) == len(s) }

func wordLength(s, extra string) int {
	end := strings.IndexFunc(s, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && r != '_' && r != '-' && !strings.ContainsRune(extra, r)
	})
	if end < 0 {
		return len(s)
	}
	return end
}

// MustParsePath is ParsePath for the tables in this module's source.
func MustParsePath(text string) Path {
	path, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

// ParsePath reads what Path.String writes.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != "" || path == nil; {
		var step Step
		var err error
		at := len(text) - len(rest)
		if inside, ok := strings.CutPrefix(rest, "["); ok {
			step, rest, err = parseBrackets(inside)
		} else {
			step, rest, err = parseName(rest, path == nil)
		}
		if err != nil {
			return nil, fmt.Errorf("at character %d: %w", at+1, err)
		}
		path = append(path, step)
	}
	return path, nil
}

func parseName(text string, first bool) (Step, string, error) {
	text, dotted := strings.CutPrefix(text, ".")
	end := wordLength(text, "")
	if end == 0 || dotted == first {
		return Step{}, "", errors.New(`expected a field name; write a key with other characters as ["example.com/key"]`)
	}
	return FieldStep(text[:end]), text[end:], nil
}

var errBrackets = errors.New(`expected [name=value], ["key"], [0] or [*]`)

func parseBrackets(text string) (Step, string, error) {
	if rest, ok := strings.CutPrefix(text, "*]"); ok {
		return Step{form: everything}, rest, nil
	}
	word, quoted, text, ok := parseWord(text)
	if rest, closed := strings.CutPrefix(text, "]"); ok && closed {
		if index, err := strconv.Atoi(word); err == nil && !quoted {
			if index < 0 {
				return Step{}, "", errBrackets
			}
			return Step{form: byIndex, index: index}, rest, nil
		}
		return FieldStep(word), rest, nil
	}
	step := Step{form: byMatch}
	for ok && strings.HasPrefix(text, "=") {
		var value string
		if value, _, text, ok = parseWord(text[1:]); !ok {
			break
		}
		step.match = append(step.match, condition{word, value})
		if rest, closed := strings.CutPrefix(text, "]"); closed {
			return step, rest, nil
		}
		if text, ok = strings.CutPrefix(text, ","); ok {
			word, _, text, ok = parseWord(text)
		}
	}
	return Step{}, "", errBrackets
}

func parseWord(text string) (word string, quoted bool, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) {
		literal, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", true, "", false
		}
		word, err = strconv.Unquote(literal)
		return word, true, text[len(literal):], err == nil
	}
	end := wordLength(text, "./:")
	return text[:end], false, text[end:], end > 0
}

// Check returns an error if no value of the declared type can have the path.
// A nil Decl, or a part whose type is not known, allows anything.
func (p Path) Check(decl *Decl) error {
	for i, step := range p {
		if decl == nil || decl.class == classDynamic || decl.class == classMarshaler {
			return nil
		}
		here := p[:i].String()
		if i == 0 {
			here = "the object"
		}
		switch {
		case decl.class == classList && step.form == byName:
			return fmt.Errorf("%s is a list; choose its items with [name=value], [0] or [*]", here)
		case decl.class == classList:
			if decl.keys != nil && i+1 < len(p) && slices.Contains(decl.keys.Names, p[i+1].name) {
				return fmt.Errorf("%s identifies the items of %s; ignore the whole item", p[i+1].name, here)
			}
			decl = decl.elem
			for _, c := range step.match {
				if decl.IsStruct() && decl.Field(c.name) == nil {
					return fmt.Errorf("the items of %s have no field %q", here, c.name)
				}
			}
		case decl.class == classMap && (step.form == byName || step.form == everything):
			decl = decl.elem
			if decl.class == classString && i+1 < len(p) {
				return fmt.Errorf(`%s has nothing in it; write a key with dots as ["example.com/key"]`, p[:i+1])
			}
		case step.form != byName:
			return fmt.Errorf("%s is not a list", here)
		case decl.Field(step.name) == nil:
			return fmt.Errorf("%s has no field %q", here, step.name)
		default:
			decl = decl.Field(step.name)
		}
	}
	return nil
}

// Renamed returns the path with the field at index called to in place of from, or nil if it is not called from.
func (p Path) Renamed(index int, from, to string) Path {
	if index < 0 || p[index].form != byName || p[index].name != from {
		return nil
	}
	renamed := slices.Clone(p)
	renamed[index].name = to
	return renamed
}

// Select returns the nodes that the path leads to from n.
func (p Path) Select(n *Node) []*Node {
	var found []*Node
	p.follow(n, func(n *Node) { found = append(found, n) }, func(*Node, Step, bool) {})
	return found
}

// Ignore marks the nodes that the path leads to as Ignored, and those above them as Shelters.
func (p Path) Ignore(n *Node) {
	p.follow(n, func(n *Node) { n.Ignored = true }, func(n *Node, step Step, arrived bool) {
		n.Shelters = n.Shelters || arrived
		for _, c := range step.match {
			if n.ChosenBy == nil {
				n.ChosenBy = &Keys{}
			}
			n.ChosenBy.Names = append(n.ChosenBy.Names, c.name)
		}
	})
}

func (p Path) follow(n *Node, arrive func(*Node), pass func(n *Node, step Step, arrived bool)) (arrived bool) {
	switch {
	case n == nil:
		return false
	case len(p) == 0:
		arrive(n)
		return true
	case p[0].form == byName:
		arrived = p[1:].follow(n.Get(p[0].name), arrive, pass)
	case p[0].form == everything || n.Kind == List:
		for i, child := range n.Children {
			if p[0].selects(i, child) && p[1:].follow(child, arrive, pass) {
				arrived = true
			}
		}
	}
	pass(n, p[0], arrived)
	return arrived
}

func (s Step) selects(index int, item *Node) bool {
	if s.form == byIndex {
		return s.index == index
	}
	return !slices.ContainsFunc(s.match, func(c condition) bool { return KeyValue(item, c.name) != c.value })
}
