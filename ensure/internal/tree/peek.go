package tree

import (
	"reflect"
	"unsafe"
)

// Most fields of an API object are nil or empty. Asking reflect for each one
// takes as long as all the rest of a walk, so they are looked at in place. This
// only reads, and only at offsets that reflect gave.

// peek says how to tell in place that a struct's field is unset.
type peek struct {
	offset uintptr
	kind   reflect.Kind // Invalid if it cannot be told
}

func peekAt(t reflect.Type, index []int) (p peek) {
	for _, i := range index {
		if t.Kind() != reflect.Struct {
			return peek{} // inlined through a pointer
		}
		p.offset += t.Field(i).Offset
		t = t.Field(i).Type
	}
	p.kind = t.Kind()
	return p
}

// A location is where a struct is. The zero value is an unknown one.
type location struct{ base unsafe.Pointer }

func locate(v reflect.Value) location {
	if !v.CanAddr() {
		return location{}
	}
	return location{unsafe.Pointer(v.UnsafeAddr())}
}

// unset reports whether the field is known to be nil or, if it may be omitted then, an empty string.
func (l location) unset(f *field) bool {
	if l.base == nil {
		return false
	}
	switch f.peek.kind {
	case reflect.Pointer, reflect.Map, reflect.Slice: // each starts with a pointer
		return *(*unsafe.Pointer)(unsafe.Add(l.base, f.peek.offset)) == nil
	}
	text, isText := l.text(f)
	return isText && text == "" && f.decl.optional
}

// text returns the field if it is known to be a plain string.
func (l location) text(f *field) (string, bool) {
	if l.base == nil || f.peek.kind != reflect.String || f.decl.class != classString {
		return "", false
	}
	return *(*string)(unsafe.Add(l.base, f.peek.offset)), true
}
