package kube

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

// A Decl is how a value is declared in Go: its type, and the tags of the field
// that holds it. Decls are shared, and must not be modified. The methods of a nil
// one, which stands for a value of unknown type, can be called.
type Decl struct {
	*GoType
	Pointer  bool  // the value is behind a pointer or an interface, so its zero can be told from unset
	Optional bool  // it is tagged omitempty or omitzero
	OmitZero bool  // it is tagged omitzero
	Quoted   bool  // it has the string option of encoding/json
	Keys     *Keys // of a list that is not atomic
}

// A GoType is a type without its pointers, as encoding/json sees it.
type GoType struct {
	reflected reflect.Type
	Class     Class
	Fields    []Field // of a struct and those it inlines, sorted by name
	Elem      *Decl   // of a list or a map
}

// A Field is a field of a struct, under its JSON name.
type Field struct {
	*Decl
	Name   string
	Index  []int // as for reflect.Value.FieldByIndex
	tagged bool  // the name is from its tag
}

// Class says how a type becomes JSON.
type Class uint8

const (
	Marshaler Class = iota // only encoding/json knows
	String
	Bool
	Int
	Struct
	List
	Map
	Bytes
	Quantity
	IntOrString
	Interface
)

// Type returns the Go type without pointers, or nil if it is not known.
func (d *Decl) Type() reflect.Type {
	if d == nil {
		return nil
	}
	return d.reflected
}

// Is reports whether the value is known to be of a class.
func (d *Decl) Is(class Class) bool { return d != nil && d.Class == class }

// IsStructPointer reports whether the value is a thing that is there or not, as
// a probe is. A struct without a pointer, such as resources, only groups fields.
func (d *Decl) IsStructPointer() bool { return d.Is(Struct) && d.Pointer }

// Field returns the declaration of a struct's field or of a map's values, or nil.
func (d *Decl) Field(name string) *Decl {
	if d == nil {
		return nil
	}
	if d.Class == Map {
		return d.Elem
	}
	i, found := slices.BinarySearchFunc(d.Fields, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
	if !found {
		return nil
	}
	return d.Fields[i].Decl
}

// Item returns the declaration of a list's items, or nil.
func (d *Decl) Item() *Decl {
	if !d.Is(List) {
		return nil
	}
	return d.Elem
}

// In returns the field's value in a struct. That is invalid if the field is inlined through a nil pointer.
func (f *Field) In(parent reflect.Value) reflect.Value {
	if len(f.Index) == 1 {
		return parent.Field(f.Index[0])
	}
	v, _ := parent.FieldByIndexErr(f.Index)
	return v
}

var declarations sync.Map // reflect.Type to *Decl

// DeclOf describes a Go type. It returns nil for nil.
func DeclOf(t reflect.Type) *Decl {
	if t == nil {
		return nil
	}
	decl, found := declarations.Load(t)
	if !found {
		decl, _ = declarations.LoadOrStore(t, goTypes{}.declare(t))
	}
	return decl.(*Decl)
}

// goTypes holds the types described so far, so that a recursive one ends.
type goTypes map[reflect.Type]*GoType

func (seen goTypes) declare(t reflect.Type) *Decl {
	decl := &Decl{Pointer: t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	decl.GoType = seen[t]
	if decl.GoType != nil {
		return decl
	}
	decl.GoType = &GoType{reflected: t, Class: classify(t)}
	seen[t] = decl.GoType

	switch decl.Class {
	case Struct:
		decl.Fields = withoutHidden(seen.fieldsOf(t, nil))
	case List, Map:
		decl.Elem = seen.declare(t.Elem())
	}
	return decl
}

func classify(t reflect.Type) Class {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return Quantity
	case reflect.TypeFor[intstr.IntOrString]():
		return IntOrString
	case reflect.TypeFor[json.Number]():
		return Marshaler
	}
	if hasOwnEncoding(t) {
		return Marshaler
	}
	switch t.Kind() {
	case reflect.String:
		return String
	case reflect.Bool:
		return Bool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int
	case reflect.Struct:
		return Struct
	case reflect.Interface:
		return Interface
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 && !hasOwnEncoding(t.Elem()) {
			return Bytes
		}
		return List
	case reflect.Map:
		if t.Key().Kind() == reflect.String {
			return Map
		}
	}
	return Marshaler
}

func hasOwnEncoding(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
