package kube

import (
	"strconv"
	"strings"
)

// Every package writes the path of a field in one syntax, which ensure.Ignore reads:
//
//	spec.ports[port=53,protocol=UDP].nodePort
//	metadata.annotations["example.com/key"]
//	spec.tolerations[0]

// FieldStep returns the step to a field of a struct, or to a key of a map.
// A path that starts with it leaves out the dot.
func FieldStep(name string) string {
	if name == "" || NameLength(name) < len(name) {
		return "[" + strconv.Quote(name) + "]"
	}
	return "." + name
}

// IndexStep returns the step to a list item by its position.
func IndexStep(index int) string { return "[" + strconv.Itoa(index) + "]" }

// A Match is a field that a list item has, with its value.
type Match struct {
	Field, Value string
	IsPattern    bool // a * in Value stands for any text
}

// ItemStep returns the step to a list item by its fields.
func ItemStep(matches ...Match) string {
	parts := make([]string, len(matches))
	for i, match := range matches {
		value := match.Value
		if match.IsPattern {
			parts[i] = match.Field + "~" + strconv.Quote(value)
			continue
		}
		if value == "" || ValueLength(value) < len(value) {
			value = strconv.Quote(value)
		}
		parts[i] = match.Field + "=" + value
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// NameLength returns how much of the start of text can follow a dot without quotes.
func NameLength(text string) int { return len(text) - len(strings.TrimLeft(text, nameCharacters)) }

// ValueLength returns how much of the start of text can stand in brackets without quotes.
func ValueLength(text string) int {
	return len(text) - len(strings.TrimLeft(text, nameCharacters+"./:"))
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
