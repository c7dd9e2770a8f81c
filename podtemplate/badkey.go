package podtemplate

import (
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// A typing mistake can turn a value into a key: "value:hunter2" is one key to
// YAML, and "{value: a,hunter2}" has two. So these errors show a key only where
// something proves that it was meant as one, and give its column otherwise.

var wellFormedKey = regexp.MustCompile(`^[\w./$-]+$`)

// checkKeys finds the first key that the object or map s cannot have. It runs
// before any value is read, since "-name: app" or a wrong indent also leaves the
// key above without a value, and that is not the mistake.
func checkKeys(s *shape, list []entry) error {
	for _, e := range list {
		if s.form == mapForm && e.alone {
			return notAPair(e)
		}
		if s.form == objectForm && s.byName[e.key] == nil {
			return unknownField(s, e)
		}
	}
	return nil
}

func unknownField(s *shape, e entry) error {
	fix, resembles := suggest(s, e.key)
	wellFormed := wellFormedKey.MatchString(e.key)
	switch {
	case strings.HasPrefix(e.key, "\u00a0"):
		return problemAt(e.line, "is indented with no-break spaces; use plain ones")
	case strings.HasPrefix(e.key, "-") && !e.quoted && !e.alone:
		return noSpaceAfterDash(e.line)
	case e.alone, !wellFormed && !resembles && !e.quoted, lacksSpaceAfterColon(e.key):
		return notAPair(e)
	case resembles, e.quoted, isFieldName(e.key):
		return within(nameStep(e.key), problemAt(e.line, "is an unknown field; %s", fix))
	}
	return problemAt(e.line, "has an unknown field at column %d; %s", e.column, fix)
}

// notAPair is the error for a key that is probably a value, or holds one.
func notAPair(e entry) error {
	if lacksSpaceAfterColon(e.key) {
		return noSpaceAfterColon(e.line)
	}
	where := "text"
	if e.column > 0 {
		where = "text at column " + strconv.Itoa(e.column)
	}
	return problemAt(e.line, `has %s that is no "key: value" pair; write it as one, or quote a value that holds a comma`, where)
}

func repeatedKey(e entry, firstLine int) error {
	if e.alone {
		return notAPair(e)
	}
	return within(nameStep(e.key), problemAt(e.line, "is already set on line %d; keep one of the two", firstLine))
}

// unsupportedDirective is the error for a key that starts with $ and is not $patch.
func unsupportedDirective(e entry) error {
	if e.alone || !wellFormedKey.MatchString(e.key) {
		return notAPair(e)
	}
	return within(directiveStep(e.key), problemAt(e.line, "is not supported; use null, $patch: delete or $patch: replace"))
}

// lacksSpaceAfterDash reports whether n, which stands where a list belongs, is
// something like "-name: app" on a line of its own.
func lacksSpaceAfterDash(n *yaml.Node, keyLine int) bool {
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		n = n.Content[0]
	}
	return n.Line > keyLine && !isQuoted(n) && strings.HasPrefix(n.Value, "-")
}
