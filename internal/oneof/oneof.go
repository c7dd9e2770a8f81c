// Package oneof states which fields of the Kubernetes API exclude each other.
//
// The API types do not say so in any form that a program can read, so the
// rules are a table, taken from the API server's validation. They are keyed by
// Go struct type, which makes them hold wherever a struct is embedded, also in
// a custom resource. Fields go by their JSON names.
package oneof

import (
	"reflect"
	"strings"
)

// Union lists alternatives of which at most one may be set. Most alternatives
// are one field.
type Union [][]string

// Switch is a field whose value decides which of its siblings may be set.
type Switch struct {
	// Field names the deciding field, which holds a string.
	Field string
	// Default is the value that the server gives Field when it is unset. It is
	// empty if Field is required.
	Default string
	// Allows maps a sibling to the values of Field that permit it. A sibling
	// that is not listed is always permitted.
	Allows map[string][]string
}

// Rules are the exclusions among the fields of one struct.
type Rules struct {
	Unions   []Union
	Switches []Switch
}

// Of returns the rules of the struct type t, or of the struct that t points
// to, including those of the structs that it inlines: a Volume has the rules of
// VolumeSource. Any other type has none.
//
// The unions and switches are shared, and must not be modified.
func Of(t reflect.Type) Rules {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return Rules{}
	}
	var all Rules
	add := func(r Rules) {
		all.Unions = append(all.Unions, r.Unions...)
		all.Switches = append(all.Switches, r.Switches...)
	}
	add(table[t])
	for i := range t.NumField() {
		// Only a struct embedded by value is followed: a pointer could lead back to t.
		if f := t.Field(i); f.Anonymous && f.Type.Kind() == reflect.Struct && jsonName(f) == "" {
			add(Of(f.Type))
		}
	}
	return all
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
