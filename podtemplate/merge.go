package podtemplate

import (
	"reflect"
	"slices"

	"github.com/workloadkit/workloadkit/internal/oneof"
)

// An edit is what a patch says about a value beyond what a Go struct can hold.
// Edits form a tree beside the overlay. A nil edit says nothing.
type edit struct {
	drop    bool            // the base's value goes before the overlay's is merged
	written bool            // the overlay's value is set, even if it is zero
	line    int             // of a list item
	under   []namedEdit     // of fields, or of map entries
	items   []*edit         // one for each item of the overlay's list
	deletes []reflect.Value // patterns of the list items to remove
}

type namedEdit struct {
	name string
	*edit
}

// child returns the edit of a struct's field, or nil.
func (e *edit) child(name string) *edit {
	if e == nil {
		return nil
	}
	for _, field := range e.under {
		if field.name == name {
			return field.edit
		}
	}
	return nil
}

func (e *edit) item(i int) *edit {
	if e == nil {
		return nil
	}
	return e.items[i]
}

func (e *edit) drops() bool { return e != nil && e.drop }

// merge merges src into dst, which both have the schema s. It only reads src.
func (m Merger) merge(s *schema, dst, src reflect.Value, e *edit) error {
	if e.drops() {
		dst.SetZero()
	}
	switch s.form {
	case objectForm:
		return m.mergeObject(s, dst, src, e)
	case listForm:
		return m.mergeList(s, dst, src, e)
	case mapForm:
		mergeMap(s, dst, src, e)
	case pointerForm:
		if s.elem.form == objectForm && !src.IsNil() {
			if dst.IsNil() {
				dst.Set(reflect.New(s.elem.typ))
			}
			return m.mergeObject(s.elem, dst.Elem(), src.Elem(), e)
		}
		fallthrough
	case scalarForm:
		if !src.IsZero() {
			copyInto(s, dst, src)
		}
	}
	return nil
}

func (m Merger) mergeObject(s *schema, dst, src reflect.Value, e *edit) error {
	if id := s.discriminator; id != nil && !id.in(dst).IsZero() && id.isSet(src, nil) && !id.in(src).Equal(id.in(dst)) {
		dst.SetZero()
	}
	for _, u := range s.unions {
		dropOtherVariants(u, dst, src, e)
	}
	for _, sw := range s.switches {
		dropSwitchedOff(s, sw, dst, src)
	}
	for _, f := range s.fields {
		from, change := f.in(src), e.child(f.name)
		if change == nil && from.IsZero() {
			continue
		}
		if f.synonym != nil && (change.drops() || f.isSet(src, e)) && !f.synonym.isSet(src, e) {
			f.synonym.in(dst).SetZero()
		}
		to := f.in(dst)
		absent := f.form == pointerForm && (to.IsNil() || change.drops())
		if err := m.merge(f.schema, to, from, change); err != nil {
			return within("."+f.name, err)
		}
		// "livenessProbe: {}" must not make a probe out of none.
		if absent && f.elem.form == objectForm && !f.emptyIsSet && !to.IsNil() && to.Elem().IsZero() {
			to.SetZero()
		}
	}
	return nil
}

// isSet reports whether the overlay's object gives f a value.
func (f *schemaField) isSet(object reflect.Value, e *edit) bool {
	v := f.in(object)
	switch {
	case v.IsZero():
		change := e.child(f.name)
		return change != nil && change.written
	case f.form == listForm || f.form == mapForm:
		return v.Len() > 0
	case f.form == pointerForm && f.elem.form == objectForm:
		return f.emptyIsSet || !v.Elem().IsZero()
	}
	return true
}

// dropOtherVariants clears the alternatives that src does not pick, if it picks any.
func dropOtherVariants(u union, dst, src reflect.Value, e *edit) {
	picked := func(alternative []*schemaField) bool {
		return slices.ContainsFunc(alternative, func(f *schemaField) bool { return f.isSet(src, e) })
	}
	if !slices.ContainsFunc(u, picked) {
		return
	}
	for _, alternative := range u {
		if !picked(alternative) {
			for _, f := range alternative {
				f.in(dst).SetZero()
			}
		}
	}
}

// dropSwitchedOff clears the fields that src's value of the switch forbids.
func dropSwitchedOff(s *schema, sw oneof.Switch, dst, src reflect.Value) {
	value := reflect.Indirect(s.byName[sw.Field].in(src))
	if !value.IsValid() || value.IsZero() {
		return
	}
	for sibling, allowedBy := range sw.Allows {
		if !slices.Contains(allowedBy, value.String()) {
			s.byName[sibling].in(dst).SetZero()
		}
	}
}

func mergeMap(s *schema, dst, src reflect.Value, e *edit) {
	if e != nil && dst.Len() > 0 {
		for _, change := range e.under {
			if change.drops() {
				dst.SetMapIndex(reflect.ValueOf(change.name).Convert(dst.Type().Key()), reflect.Value{})
			}
		}
		if dst.Len() == 0 {
			dst.SetZero()
		}
	}
	if src.Len() > 0 {
		copyEntries(s, dst, src)
	}
}
