package tree

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// typed converts a Go value as encoding/json would. It returns nil for null.
func (b *builder) typed(v reflect.Value, decl *kube.Decl, at place) *Node {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	switch decl.Class {
	case kube.String:
		return &Node{Kind: String, Text: v.String(), Decl: decl}
	case kube.Bool:
		return &Node{Kind: Literal, Text: strconv.FormatBool(v.Bool()), Decl: decl}
	case kube.Int:
		return &Node{Kind: Literal, Text: strconv.FormatInt(v.Int(), 10), Decl: decl}
	case kube.Bytes:
		return &Node{Kind: String, Text: base64.StdEncoding.EncodeToString(v.Bytes()), Decl: decl}
	case kube.Quantity:
		return &Node{Kind: String, Text: quantityText(v), Decl: decl}
	case kube.IntOrString:
		value, _ := reflect.TypeAssert[intstr.IntOrString](v)
		if value.Type == intstr.String {
			return &Node{Kind: String, Text: value.StrVal, Decl: decl}
		}
		return &Node{Kind: Literal, Text: strconv.Itoa(int(value.IntVal)), Decl: decl}
	case kube.Interface:
		return b.unstructured(v.Interface(), nil, at)
	case kube.List:
		return b.typedList(v, decl)
	case kube.Map:
		return b.typedMap(v, decl)
	case kube.Struct:
		return b.typedStruct(v, decl, at)
	}
	data, err := marshal(v)
	if err != nil {
		b.err = err
		return nil
	}
	return b.json(data, nil, at)
}

func (b *builder) typedList(v reflect.Value, decl *kube.Decl) *Node {
	if v.IsNil() || !b.descend() {
		return nil
	}
	defer b.ascend()
	list := newList(decl, v.Len())
	for i := range v.Len() {
		list.appendItem(b.typed(v.Index(i), decl.Elem, inContent))
	}
	return list
}

func (b *builder) typedMap(v reflect.Value, decl *kube.Decl) *Node {
	if v.IsNil() || !b.descend() {
		return nil
	}
	defer b.ascend()
	object := &Node{Kind: Object, Decl: decl, Children: make([]*Node, 0, v.Len())}
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		object.appendField(key.String(), b.typed(value, decl.Elem, inContent))
	}
	object.SortFields()
	return object
}

// usualFields is how many of a struct's fields are commonly set.
const usualFields = 4

func (b *builder) typedStruct(v reflect.Value, decl *kube.Decl, at place) *Node {
	if !b.descend() {
		return nil
	}
	defer b.ascend()
	object := &Node{Kind: Object, Decl: decl, Children: make([]*Node, 0, min(len(decl.Fields), usualFields))}
	for i := range decl.Fields {
		field := &decl.Fields[i]
		object.appendField(field.Name, b.typedField(v, field, at))
	}
	return object
}

func (b *builder) typedField(parent reflect.Value, field *kube.Field, at place) *Node {
	inside, counts := at.enter(field.Name)
	v := field.In(parent)
	if !counts || !v.IsValid() {
		return nil
	}
	// A nil []byte is null, although an empty one is "".
	isCollection := v.Kind() == reflect.Slice || v.Kind() == reflect.Map
	if isCollection && v.IsNil() {
		return nil
	}
	// A zero struct of a custom resource can hold required fields, which are sent although they are zero.
	sentEvenIfZero := field.Class == kube.Struct && !b.builtIn && !field.OmitZero
	if field.Optional && !sentEvenIfZero && v.IsZero() {
		return nil
	}
	n := b.typed(v, field.Decl, inside)
	if n != nil && field.Quoted && n.Kind == Literal {
		n.Kind = String
	}
	// A custom resource's schema often requires a spec, and hangs its defaults on it.
	isCustomSpec := at == atRoot && field.Name == "spec" && !b.builtIn
	if !isCustomSpec && b.meansUnset(n, field.Decl) {
		return nil
	}
	return n
}

// quantityText works on a copy, as String stores its result in the quantity.
func quantityText(v reflect.Value) string {
	quantity, _ := reflect.TypeAssert[resource.Quantity](v)
	return quantity.String()
}

// marshal works on an addressable copy, as MarshalJSON may be a method of the pointer.
func marshal(v reflect.Value) ([]byte, error) {
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	return json.Marshal(addressable.Interface())
}
