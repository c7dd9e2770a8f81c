package podtemplate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// decodePatch splits a patch into an overlay, as Merge takes one, and the edits
// that the overlay cannot express. overlay must be empty.
func decodePatch(patch []byte, overlay *corev1.PodTemplateSpec) (*edit, error) {
	nodes := nodeBuffers.Get().(*nodeBuffer)
	defer nodes.release()
	root, err := parseTemplate(patch, nodes[:])
	if err != nil || root == nil {
		return nil, err
	}
	return decode(templateSchema(), reflect.ValueOf(overlay).Elem(), root)
}

// decode stores n in v, which has the schema s and is zero.
func decode(s *schema, v reflect.Value, n *yaml.Node) (*edit, error) {
	if err := checkValue(n); err != nil {
		return nil, err
	}
	if isNull(n) {
		return &edit{drop: true}, nil
	}
	switch s.form {
	case pointerForm:
		v.Set(reflect.New(s.elem.typ))
		e, err := decode(s.elem, v.Elem(), n)
		if e.removes() {
			v.SetZero()
		}
		return e, err
	case objectForm, mapForm:
		return decodeMapping(s, v, n)
	case listForm:
		return decodeList(s, v, n)
	}
	return &edit{drop: true, written: true}, decodeScalar(v, n)
}

// removes reports whether e takes a value away and puts none in its place.
func (e *edit) removes() bool { return e.drops() && !e.written }

const (
	directiveKey     = "$patch"
	deleteDirective  = "delete"
	replaceDirective = "replace"
)

// directive returns the value of a mapping's "$patch" key, and its other entries.
func directive(n *yaml.Node) (string, []entry, error) {
	list, err := entries(n)
	if err != nil {
		return "", nil, err
	}
	found := ""
	for _, e := range list {
		if !strings.HasPrefix(e.key, "$") {
			continue
		}
		if e.key != directiveKey {
			return "", nil, within(directiveStep(e.key), problemAt(e.line, "is not supported; use null, $patch: delete or $patch: replace"))
		}
		if err := checkAction(e); err != nil {
			return "", nil, within(directiveStep(e.key), err)
		}
		found = e.value.Value
	}
	return found, slices.DeleteFunc(list, func(e entry) bool { return e.key == directiveKey }), nil
}

func decodeMapping(s *schema, v reflect.Value, n *yaml.Node) (*edit, error) {
	if err := checkMapping(n); err != nil {
		return nil, err
	}
	action, list, err := directive(n)
	if err != nil {
		return nil, err
	}
	e, err := decodeEntries(s, v, list)
	if err != nil {
		return nil, err
	}
	if action == deleteDirective {
		v.SetZero()
		return &edit{drop: true}, nil
	}
	e.drop, e.written = action == replaceDirective, true
	return e, nil
}

func decodeEntries(s *schema, v reflect.Value, list []entry) (*edit, error) {
	// The keys come first: a wrong indent also leaves the key above without a value, and that is not the mistake.
	if err := checkKeys(s, list); err != nil {
		return nil, err
	}
	e := &edit{under: make([]namedEdit, 0, len(list))}
	for _, entry := range list {
		read := decodeField
		if s.form == mapForm {
			read = decodeMapEntry
		}
		change, err := read(s, v, entry)
		if err != nil {
			return nil, within(nameStep(entry.key), err)
		}
		e.under = append(e.under, namedEdit{entry.key, change})
	}
	return e, nil
}

func decodeField(s *schema, v reflect.Value, entry entry) (*edit, error) {
	f := s.byName[entry.key]
	if err := checkField(f, entry); err != nil {
		return nil, err
	}
	e, err := decode(f.schema, f.in(v), entry.value)
	if err != nil {
		return nil, err
	}
	// Go writes a required field to JSON even when it is unset, as in "port": 0
	// and "containers": null. Nobody can mean those, so they say nothing.
	// The exception is a sleep of 0 seconds, which is valid.
	if f.required && f.in(v).IsZero() && s.typ != reflect.TypeFor[corev1.SleepAction]() &&
		(f.form == scalarForm && e.written || s.typ == reflect.TypeFor[corev1.PodSpec]() && isNull(entry.value)) {
		return nil, nil
	}
	return e, nil
}

func decodeMapEntry(s *schema, v reflect.Value, entry entry) (*edit, error) {
	value := reflect.New(s.elem.typ).Elem()
	e, err := decode(s.elem, value, entry.value)
	if err != nil || e.removes() {
		return e, err
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(s.typ))
	}
	v.SetMapIndex(reflect.ValueOf(entry.key).Convert(s.typ.Key()), value)
	return nil, nil
}

func decodeList(s *schema, v reflect.Value, n *yaml.Node) (*edit, error) {
	if err := checkList(n); err != nil {
		return nil, err
	}
	e := &edit{}
	for i, item := range n.Content {
		if err := decodeItem(s, v, resolved(item), e); err != nil {
			return nil, within(itemStep(s, resolved(item), i), err)
		}
	}
	return e, nil
}

// decodeItem appends n to the list v, or records in e what n directs.
func decodeItem(s *schema, v reflect.Value, n *yaml.Node, e *edit) error {
	if isNull(n) {
		return emptyItem(n.Line)
	}
	if n.Kind == yaml.MappingNode {
		action, rest, err := directive(n)
		switch {
		case err != nil:
			return err
		case action == deleteDirective:
			return decodeDeletion(s, n.Line, rest, e)
		case action == replaceDirective && len(rest) == 0:
			e.drop = true
			return nil
		case len(rest) == 0 && s.keyed != nil && s.elem.form == objectForm:
			return nil
		}
	}
	v.Grow(1)
	v.SetLen(v.Len() + 1)
	item := v.Index(v.Len() - 1)
	change, err := decode(s.elem, item, n)
	if err != nil {
		return err
	}
	// Merging passes over an empty item, which must not lose a stray "- args: null".
	if s.keyed != nil && s.keyed.index != nil && item.IsZero() {
		for _, field := range change.under {
			if field.name != s.keyed.field && field.drops() {
				return s.keyed.keyMissing(n.Line)
			}
		}
	}
	change.line = n.Line
	e.items = append(e.items, change)
	return nil
}

func decodeDeletion(s *schema, line int, fields []entry, e *edit) error {
	if s.keyed == nil || s.elem.form != objectForm {
		return problemAt(line, "this list has no key to delete by; give the items to keep, or null to remove all")
	}
	pattern := reflect.New(s.elem.typ).Elem()
	if _, err := decodeEntries(s.elem, pattern, fields); err != nil {
		return err
	}
	// A port can go by its name alone.
	named := s.elem.byName["name"] != nil && s.keyed.selection != nil && s.elem.byName["name"].isSet(pattern, nil)
	if pattern.IsZero() || s.keyed.lacksKey(pattern) && !named {
		return problemAt(line, "does not say which item to delete; add its %s", cmp.Or(s.keyed.field, "fields"))
	}
	e.deletes = append(e.deletes, pattern)
	return nil
}

// itemStep names an item of a patch by its key where it shows one.
func itemStep(s *schema, n *yaml.Node, i int) string {
	if s.keyed != nil && s.keyed.field != "" && n.Kind == yaml.MappingNode {
		list, _ := entries(n)
		for _, e := range list {
			if e.key == s.keyed.field && e.value.Value != "" {
				return keyStep(e.key, e.value.Value)
			}
		}
	}
	return kube.IndexStep(i)
}
