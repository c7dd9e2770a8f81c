package kube

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// This file follows the rules by which encoding/json finds the fields of a struct.

// maxInlining ends the walk of a struct that inlines a pointer to itself.
const maxInlining = 16

func (seen goTypes) fieldsOf(t reflect.Type, prefix []int) []Field {
	var fields []Field
	for i := range t.NumField() {
		f := t.Field(i)
		index := append(slices.Clone(prefix), i)
		tag := f.Tag.Get("json")
		if tag == "-" || len(index) > maxInlining {
			continue
		}
		words := strings.Split(tag, ",")
		name, options := words[0], words[1:]
		if strings.ContainsFunc(name, isForbiddenInName) {
			name = ""
		}

		value := f.Type
		if value.Kind() == reflect.Pointer {
			value = value.Elem()
		}
		// An embedded struct counts even if its type is not exported.
		isEmbeddedStruct := f.Anonymous && value.Kind() == reflect.Struct
		if !f.IsExported() && !isEmbeddedStruct {
			continue
		}
		if isEmbeddedStruct && name == "" {
			fields = append(fields, seen.fieldsOf(value, index)...)
			continue
		}

		decl := seen.declare(f.Type)
		decl.OmitZero = slices.Contains(options, "omitzero")
		decl.Optional = decl.OmitZero || slices.Contains(options, "omitempty")
		decl.Quoted = slices.Contains(options, "string") && !hasOwnEncoding(value)
		if decl.Class == List {
			decl.Keys = keysOf(f)
		}
		fields = append(fields, Field{Decl: decl, Name: cmp.Or(name, f.Name), Index: index, tagged: name != ""})
	}
	return fields
}

func isForbiddenInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

// withoutHidden sorts fields by name, and settles those that share one. The
// least deeply inlined wins, and then a tagged one. In a tie, none is sent.
func withoutHidden(fields []Field) []Field {
	rank := func(f Field) int {
		if f.tagged {
			return 2 * len(f.Index)
		}
		return 2*len(f.Index) + 1
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(strings.Compare(a.Name, b.Name), rank(a)-rank(b)) })

	var visible []Field
	for i, field := range fields {
		isHidden := i > 0 && fields[i-1].Name == field.Name
		isTied := i+1 < len(fields) && fields[i+1].Name == field.Name && rank(fields[i+1]) == rank(field)
		if !isHidden && !isTied {
			visible = append(visible, field)
		}
	}
	return visible
}
