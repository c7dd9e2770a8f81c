package tree

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Decl is how a value is declared in Go.
type Decl struct {
	*goType
	pointer  bool
	optional bool // omitempty or omitzero
	omitZero bool
	quoted   bool  // the string option of encoding/json
	keys     *Keys // from the patchMergeKey tag
}

type goType struct {
	reflected reflect.Type
	class     class
	fields    []field // sorted by name, with those of inlined structs
	elem      *Decl
}

type field struct {
	name  string
	index []int
	peek  peek
	decl  *Decl
}

type class uint8

const (
	classMarshaler class = iota // only encoding/json knows
	classString
	classBool
	classInt
	classStruct
	classList
	classMap
	classBytes
	classQuantity
	classIntOrString
	classDynamic
)

// Type returns the Go type without pointers, or nil if it is not known.
func (d *Decl) Type() reflect.Type {
	if d == nil {
		return nil
	}
	return d.reflected
}

// IsStruct reports whether the value's field names are fixed.
func (d *Decl) IsStruct() bool { return d != nil && d.class == classStruct }

// IsUnit reports whether the value is a struct behind a pointer: a thing, such
// as a probe, that is there or not, as opposed to a mere group of fields.
func (d *Decl) IsUnit() bool { return d.IsStruct() && d.pointer }

// Field returns the declaration of a struct's field or of a map's values.
func (d *Decl) Field(name string) *Decl {
	if d == nil {
		return nil
	}
	if d.class == classMap {
		return d.elem
	}
	i, found := slices.BinarySearchFunc(d.fields, name, func(f field, name string) int { return strings.Compare(f.name, name) })
	if !found {
		return nil
	}
	return d.fields[i].decl
}

func (d *Decl) item() *Decl {
	if d == nil || d.class != classList {
		return nil
	}
	return d.elem
}

// declarations is a cache of facts about Go types, which never change.
var declarations struct {
	done     sync.Map // reflect.Type to *Decl
	building sync.Mutex
	types    map[reflect.Type]*goType
}

// DeclOf describes a Go type.
func DeclOf(t reflect.Type) *Decl {
	if decl, ok := declarations.done.Load(t); ok {
		return decl.(*Decl)
	}
	declarations.building.Lock()
	defer declarations.building.Unlock()
	if declarations.types == nil {
		declarations.types = map[reflect.Type]*goType{}
	}
	decl := declare(t)
	declarations.done.Store(t, decl)
	return decl
}

func declare(t reflect.Type) *Decl {
	decl := &Decl{pointer: t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if decl.goType = declarations.types[t]; decl.goType != nil {
		return decl
	}
	decl.goType = &goType{reflected: t, class: classify(t)}
	declarations.types[t] = decl.goType // first, as types can be recursive
	switch decl.class {
	case classStruct:
		fields := fieldsOf(t, nil)
		// Of two fields with one name, the less deeply inlined one wins.
		slices.SortStableFunc(fields, func(a, b field) int {
			if a.name != b.name {
				return strings.Compare(a.name, b.name)
			}
			return len(a.index) - len(b.index)
		})
		decl.fields = slices.CompactFunc(fields, func(a, b field) bool { return a.name == b.name })
		for i := range decl.fields {
			decl.fields[i].peek = peekAt(t, decl.fields[i].index)
		}
	case classList, classMap:
		decl.elem = declare(t.Elem())
	}
	return decl
}

func classify(t reflect.Type) class {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[resource.Quantity]():
		return classQuantity
	case t == reflect.TypeFor[intstr.IntOrString]():
		return classIntOrString
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()),
		t == reflect.TypeFor[json.Number]():
		return classMarshaler
	}
	switch t.Kind() {
	case reflect.String:
		return classString
	case reflect.Bool:
		return classBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return classInt
	case reflect.Struct:
		return classStruct
	case reflect.Interface:
		return classDynamic
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return classBytes
		}
		return classList
	case reflect.Map:
		if t.Key().Kind() == reflect.String {
			return classMap
		}
	}
	return classMarshaler
}

const maxInlining = 16 // a struct can inline a pointer to itself

func fieldsOf(t reflect.Type, prefix []int) []field {
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		index := append(slices.Clone(prefix), i)
		inlined := f.Type
		if inlined.Kind() == reflect.Pointer {
			inlined = inlined.Elem()
		}
		switch {
		case tag == "-" || len(index) > maxInlining:
			continue
		case f.Anonymous && name == "" && inlined.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(inlined, index)...)
			continue
		case !f.IsExported():
			continue
		case name == "":
			name = f.Name
		}
		decl := declare(f.Type)
		decl.omitZero = slices.Contains(options, "omitzero")
		decl.optional = decl.omitZero || slices.Contains(options, "omitempty")
		decl.quoted = slices.Contains(options, "string")
		if decl.class == classList && strings.Contains(f.Tag.Get("patchStrategy"), "merge") {
			decl.keys = keysByTag(f.Tag.Get("patchMergeKey"))
		}
		fields = append(fields, field{name: name, index: index, decl: decl})
	}
	return fields
}

// of returns the field's value, which is invalid if it is inlined through a nil pointer.
func (f *field) of(v reflect.Value) reflect.Value {
	if len(f.index) == 1 {
		return v.Field(f.index[0])
	}
	v, _ = v.FieldByIndexErr(f.index)
	return v
}
