package ensure

import (
	"context"
	"reflect"
)

// Once keeps its record in a string that the caller passes, normally a field of
// the owner's status. The caller's copy of the owner can be behind the server's, as a
// cache is, or ahead of it, when an update of the status has failed.

// isStored reports whether the server's owner is the one that the set was made for, with
// the same value in field. Without an owner to read, the caller is believed.
func (s *Set) isStored(ctx context.Context, field *string) (bool, error) {
	if s.owner == nil || wasNeverStored(s.owner) {
		return true, nil
	}
	current, err := s.readOwner(ctx)
	if err != nil || current == nil || compareOwner(s.owner, current) != ownerCurrent {
		return false, err
	}
	if !isUnstructured(s.owner) {
		stored, found := counterpartOf(reflect.ValueOf(field), reflect.ValueOf(s.owner), reflect.ValueOf(current))
		if found {
			return stored == *field, nil
		}
	}
	// The caller has copied the value out of the owner, so any change of that may be one of the value.
	return current.GetResourceVersion() == s.owner.GetResourceVersion(), nil
}

// counterpartOf looks in ours for the string that field points to, and returns what theirs has in that place.
func counterpartOf(field, ours, theirs reflect.Value) (value string, found bool) {
	switch ours.Kind() {
	case reflect.String:
		return theirs.String(), ours.Addr().Pointer() == field.Pointer()
	case reflect.Pointer:
		if ours.IsNil() {
			return "", false
		}
		if theirs.IsNil() {
			theirs = reflect.New(ours.Type().Elem())
		}
		return counterpartOf(field, ours.Elem(), theirs.Elem())
	case reflect.Struct:
		for i := range ours.NumField() {
			if !ours.Type().Field(i).IsExported() {
				continue
			}
			value, found = counterpartOf(field, ours.Field(i), theirs.Field(i))
			if found {
				return value, true
			}
		}
	}
	return "", false
}
