package owner

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Stores reports whether the server's owner is current, and has the value that field points to in the
// caller's copy. That copy can be behind the server's, as a cache is, or ahead of it, when an update of
// the status has failed. Without an owner to read, the caller is believed.
//
// If field does not point into the owner, an owner that has not changed is the best sign.
// That is no proof of a value that this process may have set, so isNew asks for more.
func (o *Owner) Stores(ctx context.Context, field *string, isNew bool) (bool, error) {
	if o.Object == nil || kubeio.WasNeverStored(o.Object) {
		return true, nil
	}
	current, err := o.Read(ctx)
	if err != nil || current == nil || o.Compare(current) != Current {
		return false, err
	}
	if !kubeio.IsUnstructured(o.Object) {
		stored, found := counterpartOf(reflect.ValueOf(field), reflect.ValueOf(o.Object), reflect.ValueOf(current))
		if found {
			return stored == *field, nil
		}
	}
	isUnchanged := current.GetResourceVersion() == o.Object.GetResourceVersion()
	if !isUnchanged || !isNew {
		return isUnchanged, nil
	}
	data, err := json.Marshal(current)
	if err != nil {
		return false, err
	}
	content, err := tree.FromJSON(data)
	if err != nil {
		return false, err
	}
	holdsValue := func(n *tree.Node) bool { return n.Kind == tree.String && n.Text == *field }
	return content.Get("status").Any(holdsValue) || content.Get("metadata", "annotations").Any(holdsValue), nil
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
	case reflect.Slice:
		for i := range ours.Len() {
			item := reflect.Zero(ours.Type().Elem())
			if i < theirs.Len() {
				item = theirs.Index(i)
			}
			value, found = counterpartOf(field, ours.Index(i), item)
			if found {
				return value, true
			}
		}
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
