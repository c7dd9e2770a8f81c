package kubeio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// ErrReadAgain asks for the object to be read again, past the cache.
// A user sees it only when all attempts are used up.
var ErrReadAgain = errors.New("it kept changing while it was being read; try again")

// ErrReadWhole asks for it to be read with the fields that its Go type may lack.
var ErrReadWhole = fmt.Errorf("%w", ErrReadAgain)

// Live is what a read has found, or what a write has left.
type Live struct {
	// Object is in the target's Go type. It is nil if there is none.
	Object client.Object

	isFresh bool
	whole   *unstructured.Unstructured
}

// Fresh is an object as the server itself has shown it. Only this package can make one.
type Fresh struct{ object client.Object }

// Object is nil if the server has none.
func (f Fresh) Object() client.Object { return f.object }

// IsFresh is false for what has come from a cache.
func (l Live) IsFresh() bool { return l.isFresh }

// Fresh returns ErrReadAgain for what has come from a cache, which may be behind, filtered or altered.
func (l Live) Fresh() (Fresh, error) {
	if !l.isFresh {
		return Fresh{}, ErrReadAgain
	}
	return Fresh{l.Object}, nil
}

// Whole returns the server's object with the fields that its Go type may lack, or else an ErrReadAgain.
// The caller must not modify it.
func (l Live) Whole() (*unstructured.Unstructured, error) {
	if l.whole == nil {
		return nil, ErrReadWhole
	}
	return l.whole, nil
}

// Content returns Object or, if that has only its metadata, the whole.
func (l Live) Content() client.Object {
	if IsMetadataOnly(l.Object) && l.whole != nil {
		return l.whole
	}
	return l.Object
}

// MayBeStripped reports whether the object lacks managedFields that the server may have.
func (l Live) MayBeStripped() bool { return !l.isFresh && len(l.Object.GetManagedFields()) == 0 }

// LacksManagedFields reports whether someone has cleared them on the server.
func (l Live) LacksManagedFields() bool {
	return l.isFresh && len(l.Object.GetManagedFields()) == 0 && !IsFake(l.Object)
}

// Pin names the very version of the object.
func (l Live) Pin() Pin { return Pin{UID: l.Object.GetUID(), Version: l.Object.GetResourceVersion()} }

// fromWhole converts the server's object to the target's Go type.
func (t Target) fromWhole(whole *unstructured.Unstructured) (Live, error) {
	live := Live{Object: whole, isFresh: true, whole: whole}
	if IsUnstructured(t.like) {
		return live, nil
	}
	live.Object = t.Blank()
	data, err := whole.MarshalJSON()
	if err == nil {
		err = utiljson.Unmarshal(data, live.Object)
	}
	if err != nil {
		return Live{}, fmt.Errorf("the live object does not fit %T: %w", live.Object, err)
	}
	return live, restoreFieldOrder(live.Object.GetManagedFields())
}

// restoreFieldOrder writes each entry as the server does, so that it compares equal to a cache's.
// The server puts port 80 before port 443, and an unstructured object after it.
func restoreFieldOrder(entries []metav1.ManagedFieldsEntry) error {
	for i := range entries {
		fields := fieldpath.NewSet()
		if entries[i].FieldsV1 == nil || fields.FromJSON(bytes.NewReader(fieldset.Raw(&entries[i]))) != nil {
			continue
		}
		data, err := fields.ToJSON()
		if err == nil {
			err = json.Unmarshal(data, entries[i].FieldsV1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// alignClaimTemplates gives a converted StatefulSet's claim templates the kind that they had in
// an earlier read. They have one in JSON and none in protobuf, which is no change of the object.
func alignClaimTemplates(converted, earlier client.Object) {
	set, _ := converted.(*appsv1.StatefulSet)
	before, _ := earlier.(*appsv1.StatefulSet)
	if set == nil || before == nil || len(before.Spec.VolumeClaimTemplates) == 0 {
		return
	}
	for i := range set.Spec.VolumeClaimTemplates {
		set.Spec.VolumeClaimTemplates[i].TypeMeta = before.Spec.VolumeClaimTemplates[0].TypeMeta
	}
}
