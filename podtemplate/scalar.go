package podtemplate

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// What a node can be, in the words of the messages.
const (
	anObject = "an object"
	aList    = "a list"
	aNumber  = "a number"
	aBoolean = "a boolean"
	aString  = "a string"
)

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return anObject
	case yaml.SequenceNode:
		return aList
	}
	switch n.ShortTag() {
	case "!!int", "!!float":
		return aNumber
	case "!!bool":
		return aBoolean
	}
	return aString
}

func decodeScalar(v reflect.Value, n *yaml.Node) error {
	switch target := v.Addr().Interface().(type) {
	case *resource.Quantity:
		return decodeQuantity(target, n)
	case *intstr.IntOrString:
		if describe(n) == aString {
			*target = intstr.FromString(n.Value)
			return nil
		}
		return decodeInt(reflect.ValueOf(&target.IntVal).Elem(), n)
	}
	switch {
	case v.Kind() == reflect.String:
		// As with kubectl, 1.10 is not taken for "1.10": what went through another
		// YAML tool on its way here would already be 1.1.
		if describe(n) != aString {
			return problemAt(n.Line, "is %s, but must be a string; put it in quotes", describe(n))
		}
		v.SetString(n.Value)
		return nil
	case v.Kind() == reflect.Bool:
		// Unquoted, yes, no, on and off count too, as they do for kubectl.
		if n.Kind != yaml.ScalarNode || isQuoted(n) || n.Decode(v.Addr().Interface()) != nil {
			return problemAt(n.Line, "is %s, but must be a boolean; write true or false, without quotes", describe(n))
		}
		return nil
	case v.CanInt():
		return decodeInt(v, n)
	}
	return decodeAsJSON(v, n)
}

func isQuoted(n *yaml.Node) bool {
	return n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

func decodeInt(v reflect.Value, n *yaml.Node) error {
	if describe(n) != aNumber {
		return problemAt(n.Line, "is %s, but must be a number; write only its digits, without quotes", describe(n))
	}
	var whole int64
	var ok bool
	if n.ShortTag() == "!!int" {
		ok = n.Decode(&whole) == nil
	} else {
		const exact = 1 << 53
		var f float64
		ok = n.Decode(&f) == nil && f == math.Trunc(f) && math.Abs(f) <= exact
		whole = int64(f)
	}
	if !ok || v.OverflowInt(whole) {
		return problemAt(n.Line, "must be a whole number that fits in %d bits; round it, or make it smaller", v.Type().Bits())
	}
	v.SetInt(whole)
	return nil
}

// longExponent matches what ParseQuantity would take minutes to round.
var longExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d\d`)

// startsWithNumber reports whether a digit follows the sign. ParseQuantity reads "Mi", as a
// template leaves it for an unset variable, as 0, which as a limit means none.
func startsWithNumber(text string) bool {
	text = strings.TrimLeft(text, "-+.") // ParseQuantity refuses a wrong order of these
	return text != "" && text[0] >= '0' && text[0] <= '9'
}

func decodeQuantity(q *resource.Quantity, n *yaml.Node) error {
	const longest = 64
	text := strings.TrimSpace(n.Value)
	mayHaveExponent := strings.ContainsAny(text, "eE")
	// A quantity remembers its notation, but the numbers 5e-1 and 0.5 are the same.
	if mayHaveExponent && describe(n) == aNumber {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			text = strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
	hasLongExponent := mayHaveExponent && longExponent.MatchString(text)
	if len(text) <= longest && startsWithNumber(text) && !hasLongExponent {
		if parsed, err := resource.ParseQuantity(text); err == nil {
			*q = parsed
			return nil
		}
	}
	return problemAt(n.Line, "is not a quantity; write it like 2, 500m, 128Mi or 1G")
}

// decodeAsJSON stores n in v through the JSON decoding of v's type, such as a time.
func decodeAsJSON(v reflect.Value, n *yaml.Node) error {
	if value, err := untyped(n); err == nil {
		if data, err := json.Marshal(value); err == nil && json.Unmarshal(data, v.Addr().Interface()) == nil {
			return nil
		}
	}
	return problemAt(n.Line, "is not a valid %s; write it as kubectl prints it", v.Type().Name())
}

// untyped is n.Decode into an any, without its time, which is quadratic in the number of keys.
func untyped(n *yaml.Node) (any, error) {
	switch n.Kind {
	case yaml.MappingNode:
		list, err := entries(n)
		object := make(map[string]any, len(list))
		for i := 0; err == nil && i < len(list); i++ {
			object[list[i].key], err = untyped(list[i].value)
		}
		return object, err
	case yaml.SequenceNode:
		var err error
		items := make([]any, len(n.Content))
		for i := 0; err == nil && i < len(items); i++ {
			items[i], err = untyped(resolved(n.Content[i]))
		}
		return items, err
	}
	var value any
	err := n.Decode(&value)
	return value, err
}
