package tree

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Path leads to fields of an object:
//
//	spec.replicas
//	metadata.annotations["example.com/key"]
//	spec.ports[port=53,protocol=UDP].nodePort
//	spec.template.spec.tolerations[0]
//	spec.template.spec.containers[*].resources
//	imagePullSecrets[name~"web-dockercfg-*"]
//	metadata.annotations[~"example.com/*"]
type Path []Step

// Step is one part of a Path.
type Step struct {
	form  form
	name  string
	index int
	match []kube.Match
}

type form uint8

const (
	byName form = iota
	byIndex
	byMatch
	byPattern // the keys of a map that match name
	everything
)

// FieldStep leads to a field of a struct, or a key of a map.
func FieldStep(name string) Step { return Step{name: name} }

// StepTo leads from parent to its child at index. It holds no value other than
// a key, so an item of a set goes by its position.
func StepTo(parent *Node, index int) Step { return StepBy(parent.Keys, parent, index) }

// StepBy is StepTo for a list with other keys than its own.
func StepBy(keys *Keys, parent *Node, index int) Step {
	child := parent.Children[index]
	switch {
	case parent.Kind == Object:
		return FieldStep(child.Name)
	case keys == nil || len(keys.Names) == 0:
		return Step{form: byIndex, index: index}
	}
	step := Step{form: byMatch}
	for _, name := range keys.Names {
		step.match = append(step.match, kube.Match{Field: name, Value: KeyValue(child, name)})
	}
	return step
}

func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		switch step.form {
		case byName:
			out.WriteString(kube.FieldStep(step.name))
		case byIndex:
			out.WriteString(kube.IndexStep(step.index))
		case byMatch:
			out.WriteString(kube.ItemStep(step.match...))
		case byPattern:
			out.WriteString("[~" + strconv.Quote(step.name) + "]")
		case everything:
			out.WriteString("[*]")
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// IsWithin reports whether p leads to or into what outer leads to, going by their steps alone.
func (p Path) IsWithin(outer Path) bool {
	if len(p) < len(outer) {
		return false
	}
	return slices.EqualFunc(outer, p[:len(outer)], func(a, b Step) bool {
		return a.form == everything || reflect.DeepEqual(a, b)
	})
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
		if strings.HasPrefix(rest, "[") {
			step, rest, err = parseBrackets(rest[1:])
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
	end := kube.NameLength(text)
	if end == 0 || dotted == first {
		return Step{}, "", errors.New(`expected a field name; write a key with other characters as ["example.com/key"]`)
	}
	return FieldStep(text[:end]), text[end:], nil
}

var errBrackets = errors.New(`expected [name=value], [name~"pattern*"], ["key"], [~"pattern*"], [0] or [*]`)

// parseBrackets reads what follows an opening bracket, and returns the text after the closing one.
func parseBrackets(text string) (Step, string, error) {
	if strings.HasPrefix(text, "*]") {
		return Step{form: everything}, text[2:], nil
	}
	if strings.HasPrefix(text, "~") {
		pattern, rest, ok := parsePattern(text[1:])
		if !ok || !strings.HasPrefix(rest, "]") {
			return Step{}, "", errBrackets
		}
		return Step{form: byPattern, name: pattern}, rest[1:], nil
	}
	word, quoted, rest, ok := parseWord(text)
	if !ok {
		return Step{}, "", errBrackets
	}
	if !strings.HasPrefix(rest, "]") {
		return parseMatches(text)
	}
	index, err := strconv.Atoi(word)
	isIndex := err == nil && !quoted
	switch {
	case !isIndex:
		return FieldStep(word), rest[1:], nil
	case index < 0:
		return Step{}, "", errBrackets
	}
	return Step{form: byIndex, index: index}, rest[1:], nil
}

// parseMatches reads "port=53,protocol=UDP]".
func parseMatches(text string) (Step, string, error) {
	step := Step{form: byMatch}
	for {
		field, _, rest, ok := parseWord(text)
		match := kube.Match{Field: field, IsPattern: strings.HasPrefix(rest, "~")}
		switch {
		case ok && match.IsPattern:
			match.Value, rest, ok = parsePattern(rest[1:])
		case ok && strings.HasPrefix(rest, "="):
			match.Value, _, rest, ok = parseWord(rest[1:])
		default:
			ok = false
		}
		if !ok {
			return Step{}, "", errBrackets
		}
		step.match = append(step.match, match)
		if strings.HasPrefix(rest, "]") {
			return step, rest[1:], nil
		}
		if !strings.HasPrefix(rest, ",") {
			return Step{}, "", errBrackets
		}
		text = rest[1:]
	}
}

// parsePattern reads a word that may have stars in it.
func parsePattern(text string) (pattern, rest string, ok bool) {
	pattern, quoted, rest, ok := parseWord(text)
	for !quoted && strings.HasPrefix(rest, "*") {
		end := 1 + kube.ValueLength(rest[1:])
		pattern, rest, ok = pattern+rest[:end], rest[end:], true
	}
	return pattern, rest, ok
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
	end := kube.ValueLength(text)
	return text[:end], false, text[end:], end > 0
}
