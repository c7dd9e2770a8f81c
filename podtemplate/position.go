package podtemplate

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// A failure is why and where the YAML parser gave up. Lines count from 1, and
// are 0 if unknown.
type failure struct {
	cause string
	line  int // of what the parser could not accept
	begun int // of the block, list or scalar that it was reading
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// failureOf reads the position from the decoder that returned err. The message
// gives only the line where the enclosing block began, which can be pages above a
// wrong indent, and the decoder does not export the rest. Should a later version
// of the parser rename its fields, the message's line is what remains.
func failureOf(decoder *yaml.Decoder, text []byte, err error) failure {
	f := failure{cause: err.Error()}
	if m := yamlErrorPrefix.FindStringSubmatch(f.cause); m != nil {
		f.line, _ = strconv.Atoi(m[1])
		f.begun, f.cause = f.line, f.cause[len(m[0]):]
	}
	switch {
	case strings.Contains(f.cause, "unknown anchor"):
		if line, ok := intAt(decoder, "parser.event.start_mark.line"); ok {
			f.line = line + 1
		}
	case strings.Contains(f.cause, "control characters"):
		if offset, ok := intAt(decoder, "parser.parser.problem_offset"); ok {
			f.line = lineOf(text, offset)
		}
	default:
		if line, ok := intAt(decoder, "parser.parser.problem_mark.line"); ok {
			f.line = line + 1
		}
		if line, ok := intAt(decoder, "parser.parser.context_mark.line"); ok {
			f.begun = line + 1
		}
	}
	return f
}

// intAt returns the integer at a path of field names, if there is one.
func intAt(decoder *yaml.Decoder, path string) (int, bool) {
	v := reflect.ValueOf(decoder)
	for name := range strings.SplitSeq(path, ".") {
		v = reflect.Indirect(v)
		if v.Kind() != reflect.Struct {
			return 0, false
		}
		v = v.FieldByName(name)
	}
	if !v.CanInt() {
		return 0, false
	}
	return int(v.Int()), true
}

// lineEnds turns whatever ends a line for the YAML parser into a line feed.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func lineOf(text []byte, offset int) int {
	before := text[:min(max(offset, 0), len(text))]
	return 1 + strings.Count(lineEnds.Replace(string(before)), "\n")
}
