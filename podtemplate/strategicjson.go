package podtemplate

import (
	"math"
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// This file turns a patch into the JSON that strategic merge takes. It checks
// how the patch is written, and leaves what it means to apimachinery.

// The directives that only Merger.Strategic knows. A list's name follows each prefix.
const (
	retainKeysKey      = "$retainKeys"
	orderPrefix        = "$setElementOrder/"
	deleteValuesPrefix = "$deleteFromPrimitiveList/"
)

// keyListSchema is the schema of what $retainKeys holds.
var keyListSchema = &schema{form: listForm, elem: &schema{form: scalarForm, typ: reflect.TypeFor[string]()}}

// jsonValue returns n, which has the schema s, in a form for json.Marshal.
func jsonValue(s *schema, n *yaml.Node) (any, error) {
	if err := checkValue(n); err != nil || isNull(n) {
		return nil, err
	}
	switch s.form {
	case pointerForm:
		return jsonValue(s.elem, n)
	case objectForm, mapForm:
		return jsonObject(s, n)
	case listForm:
		return jsonList(s, n)
	}
	return jsonScalar(s, n)
}

func jsonScalar(s *schema, n *yaml.Node) (any, error) {
	isQuantity := s.typ == reflect.TypeFor[resource.Quantity]()
	if isQuantity && describe(n) == aNumber {
		// A number reaches strategic merge as YAML reads it, so 010 is 8.
		var approximate float64
		if n.Decode(&approximate) == nil && !math.IsInf(approximate, 0) && !math.IsNaN(approximate) {
			return untyped(n)
		}
	}
	v := reflect.New(s.typ).Elem()
	if err := decodeScalar(v, n); err != nil {
		return nil, err
	}
	if isQuantity {
		// The text is passed on as it is, since its notation ends up in the template and in its hash.
		return strings.TrimSpace(n.Value), nil
	}
	return v.Interface(), nil
}

func jsonObject(s *schema, n *yaml.Node) (any, error) {
	if err := checkMapping(n); err != nil {
		return nil, err
	}
	list, err := entries(n)
	if err != nil {
		return nil, err
	}
	object := make(map[string]any, len(list))
	var fields []entry
	for _, e := range list {
		if !isDirective(s, e.key) {
			fields = append(fields, e)
			continue
		}
		if object[e.key], err = jsonDirective(s, e, list); err != nil {
			return nil, within(strategicStep(e.key), err)
		}
	}
	if err := checkKeys(s, fields); err != nil {
		return nil, err
	}
	for _, e := range fields {
		if object[e.key], err = jsonField(s, e); err != nil {
			return nil, within(nameStep(e.key), err)
		}
	}
	// Go writes "containers": null for an override that names no container.
	if s.typ == reflect.TypeFor[corev1.PodSpec]() && object["containers"] == nil {
		delete(object, "containers")
	}
	return object, nil
}

// isDirective reports whether key is meant as a directive. In an object any $ key is, but a
// map such as volumeAttributes may have its own.
func isDirective(s *schema, key string) bool {
	if s.form == objectForm {
		return strings.HasPrefix(key, "$")
	}
	return key == directiveKey || key == retainKeysKey || strings.HasPrefix(key, orderPrefix) || strings.HasPrefix(key, deleteValuesPrefix)
}

// strategicStep is directiveStep for a key that can hold a slash, as $setElementOrder/env does.
func strategicStep(key string) string {
	if printable(key) == key {
		return "." + key
	}
	return nameStep(key)
}

func jsonField(s *schema, e entry) (any, error) {
	if s.form == mapForm {
		return jsonValue(s.elem, e.value)
	}
	f := s.byName[e.key]
	if err := checkField(f, e); err != nil {
		return nil, err
	}
	return jsonValue(f.schema, e.value)
}

func jsonList(s *schema, n *yaml.Node) ([]any, error) {
	if err := checkList(n); err != nil {
		return nil, err
	}
	items := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		if items[i], err = jsonItem(s, resolved(item)); err != nil {
			return nil, within(itemStep(s, resolved(item), i), err)
		}
	}
	return items, nil
}

func jsonItem(s *schema, n *yaml.Node) (any, error) {
	if isBlank(n) {
		return nil, emptyItem(n.Line)
	}
	// Strategic merge drops "- $patch: replace" from args that the base does not have.
	if s.elem.form == scalarForm && n.Kind == yaml.MappingNode {
		action, rest, err := directive(n)
		if err != nil {
			return nil, err
		}
		if action != "" && len(rest) == 0 {
			return map[string]any{directiveKey: action}, nil
		}
	}
	return jsonValue(s.elem, n)
}

// jsonDirective reads the directive e of an object with the schema s and the given entries.
func jsonDirective(s *schema, e entry, siblings []entry) (any, error) {
	switch e.key {
	case directiveKey:
		return e.value.Value, checkAction(e)
	case retainKeysKey:
		return jsonPlainValues(keyListSchema, e.value)
	}
	prefix, name, _ := strings.Cut(e.key, "/")
	prefix += "/"
	if prefix != orderPrefix && prefix != deleteValuesPrefix {
		return nil, problemAt(e.line, "is no directive; use $patch, $retainKeys, $setElementOrder/LIST or $deleteFromPrimitiveList/LIST")
	}
	f := s.byName[name]
	if f == nil || f.form != listForm {
		return nil, problemAt(e.line, "names no list of this object; put it beside the list, and spell the list's name as it is")
	}
	if prefix == orderPrefix {
		return jsonList(f.schema, e.value)
	}
	if f.elem.form != scalarForm {
		return nil, problemAt(e.line, "is only for a list of plain values; use $patch: delete in an item of the list")
	}
	deleted, err := jsonPlainValues(f.schema, e.value)
	if err != nil {
		return nil, err
	}
	return deleted, checkNotAlsoSet(f, deleted, e, siblings)
}

// jsonPlainValues reads the list that a directive holds, where null or a $patch can make apimachinery panic.
func jsonPlainValues(s *schema, n *yaml.Node) ([]any, error) {
	values, err := jsonList(s, n)
	if err != nil {
		return nil, err
	}
	return values, faultInItems(s, "", n)
}

// checkNotAlsoSet refuses a value that a patch both puts in a list and deletes from it.
// Apimachinery takes the two in the order of a Go map, so the pods would restart at random.
func checkNotAlsoSet(f *schemaField, deleted []any, deletion entry, siblings []entry) error {
	set := valueOf(siblings, f.name)
	if set == nil || set.Kind != yaml.SequenceNode {
		return nil
	}
	isSet := map[any]bool{}
	for _, item := range set.Content {
		// A faulty item is reported where the list itself is read.
		if value, err := jsonValue(f.elem, resolved(item)); err == nil {
			isSet[value] = true
		}
	}
	i := slices.IndexFunc(deleted, func(value any) bool { return isSet[value] })
	if i < 0 {
		return nil
	}
	return within(itemStep(f.schema, deletion.value.Content[i], i), problemAt(deletion.line, "is also in %s; take it out of one of the two", f.name))
}

// valueOf returns the value of the entry with the key, or nil.
func valueOf(list []entry, key string) *yaml.Node {
	for _, e := range list {
		if e.key == key {
			return e.value
		}
	}
	return nil
}
