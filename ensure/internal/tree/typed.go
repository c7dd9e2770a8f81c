package tree

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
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
		n := b.typed(value, decl.Elem, inContent)
		if n == nil && !b.builtIn {
			n = Null("") // as in Helm values, where it removes a default
		}
		object.appendField(key.String(), n)
	}
	object.SortFields()
	return object
}

// usualFields is how many of a struct's fields are commonly set.
const usualFields = 2

func (b *builder) typedStruct(v reflect.Value, decl *kube.Decl, at place) *Node {
	if !b.descend() {
		return nil
	}
	defer b.ascend()
	// Most of a tree is small structs, such as env vars, which this makes one allocation each.
	block := &struct {
		Node
		children [usualFields]*Node
	}{Node: Node{Kind: Object, Decl: decl}}
	object := &block.Node
	object.Children = block.children[:0]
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
	if isCollection && (v.IsNil() || v.Len() == 0 && field.Optional && !field.OmitZero && field.Class == kube.Marshaler) {
		return nil
	}
	// A zero struct of a custom resource can hold required fields, which are sent although they are zero.
	sentEvenIfZero := field.Class == kube.Struct && !b.builtIn && !field.OmitZero
	if field.Optional && !sentEvenIfZero && v.IsZero() {
		return nil
	}
	if field.OmitZero && callsItselfZero(v) {
		return nil
	}
	n := b.typed(v, field.Decl, inside)
	if n != nil && field.Quoted && n.IsScalar() && !field.Is(kube.Bytes) && !field.Is(kube.Interface) {
		n.Kind, n.Text = String, n.JSON()
	}
	// A custom resource's schema often requires a spec, and hangs its defaults on it.
	isCustomSpec := at == atRoot && field.Name == "spec" && !b.builtIn
	if !isCustomSpec && b.meansUnset(n, field.Decl) {
		return nil
	}
	return n
}

type zeroer interface{ IsZero() bool }

// callsItselfZero reports whether v has an IsZero method that says so, which omitzero heeds.
func callsItselfZero(v reflect.Value) bool {
	v = reflect.Indirect(v)
	if !v.IsValid() || !v.CanInterface() || !reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[zeroer]()) {
		return false
	}
	return addressable(v).Interface().(zeroer).IsZero()
}

// quantityText works on a copy, as String stores its result in the quantity.
func quantityText(v reflect.Value) string {
	quantity, _ := reflect.TypeAssert[resource.Quantity](v)
	return quantity.String()
}

func marshal(v reflect.Value) ([]byte, error) {
	if !v.CanInterface() {
		return nil, fmt.Errorf("the embedded %s has its own encoding and is not exported", v.Type())
	}
	return json.Marshal(addressable(v).Interface())
}

// addressable returns a pointer to a copy of v, as a method may be the pointer's.
func addressable(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}
