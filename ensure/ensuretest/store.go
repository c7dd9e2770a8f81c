package ensuretest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// seed stores an object that was there before the test, and fills it in.
func (s *server) seed(typed client.Object) error {
	gvk, err := identify(typed, s.scheme)
	if err != nil {
		return err
	}
	r := &request{key: key{gvk, typed.GetNamespace(), typed.GetName()}, manager: "ensuretest"}
	if r.namespace == "" && !kube.BuiltIn().Recognizes(gvk) {
		s.mapper.setClusterScoped(gvk.GroupKind())
	}
	data, err := json.Marshal(typed)
	if err != nil {
		return fmt.Errorf("%s: %w", r.key, err)
	}
	obj, err := decode(gvk, data, false)
	if err != nil {
		return fmt.Errorf("%s: %w", r.key, err)
	}
	if obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 {
		return fmt.Errorf("%s has a deletionTimestamp, and would be gone at once; give it a finalizer", r.key)
	}
	if len(obj.GetManagedFields()) == 0 {
		empty, err := blank(gvk)
		if err != nil {
			return err
		}
		if obj, err = r.own(empty, obj); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if obj, err = s.insert(r, obj); err != nil {
		return err
	}
	return convert(obj, typed)
}

// create drops what only the server may set, and inserts the rest.
func (s *server) create(r *request, obj *object) (*object, error) {
	obj.SetUID("")
	obj.SetGeneration(0)
	obj.SetCreationTimestamp(metav1.Time{})
	obj.SetDeletionTimestamp(nil)
	if r.gvk.GroupKind() != nodeKind { // a kubelet registers with its status
		delete(obj.Object, "status")
	}
	if err := canonicalize(obj, false); err != nil {
		return nil, err
	}
	return s.insert(r, obj)
}

func (s *server) insert(r *request, obj *object) (*object, error) {
	mapping, err := s.mapper.RESTMapping(r.gvk.GroupKind(), r.gvk.Version)
	if err != nil {
		return nil, err
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	if !namespaced {
		r.namespace = ""
	}
	obj.SetNamespace(r.namespace)
	obj.SetName(r.name)
	obj.SetResourceVersion("")
	obj.SetUID(cmp.Or(obj.GetUID(), uuid.NewUUID()))
	if obj.GetCreationTimestamp().Time.IsZero() {
		obj.SetCreationTimestamp(metav1.Now())
	}
	if countsGenerations(r.gvk) {
		obj.SetGeneration(max(1, obj.GetGeneration()))
	}
	if err := s.assign(nil, obj); err != nil {
		return nil, err
	}
	if causes := slices.Concat(validateMetadata(obj, namespaced), validateContent(obj)); len(causes) > 0 {
		return nil, invalid(r.key, causes...)
	}
	if s.objects[r.key] != nil {
		return nil, apierrors.NewAlreadyExists(r.resource(), r.name)
	}
	if r.dryRun {
		return obj, nil
	}
	if r.gvk.GroupKind() == kube.CRDKind && text(obj, "spec.scope") == "Cluster" {
		s.mapper.setClusterScoped(definedKind(obj))
	}
	s.commit(nil, obj)
	s.collectGarbage()
	return obj, nil
}

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func (s *server) update(r *request, live, next *object) (*object, error) {
	if version := next.GetResourceVersion(); version != "" && version != live.GetResourceVersion() {
		return nil, apierrors.NewConflict(r.resource(), r.name, errModified)
	}
	if r.subresource == "status" {
		sent := next
		next = live.DeepCopy()
		next.SetManagedFields(sent.GetManagedFields())
		copyField(next, sent, "status")
	} else {
		copyField(next, live, "status")
	}
	next.SetNamespace(r.namespace)
	next.SetUID(cmp.Or(next.GetUID(), live.GetUID()))
	next.SetResourceVersion(live.GetResourceVersion())
	next.SetGeneration(live.GetGeneration())
	next.SetCreationTimestamp(live.GetCreationTimestamp())
	next.SetDeletionTimestamp(cmp.Or(live.GetDeletionTimestamp(), next.GetDeletionTimestamp()))
	if err := s.assign(live, next); err != nil {
		return nil, err
	}
	if causes := validateUpdate(live, next); len(causes) > 0 {
		return nil, invalid(r.key, causes...)
	}
	if reflect.DeepEqual(timeless(live), timeless(next)) {
		return live, nil
	}
	if countsGenerations(r.gvk) && !reflect.DeepEqual(generational(live), generational(next)) {
		next.SetGeneration(live.GetGeneration() + 1)
	}
	if !r.dryRun {
		s.commit(live, next)
		s.collectGarbage()
	}
	return next, nil
}

// timeless leaves out the times of managedFields, which alone make no change.
func timeless(obj *object) *object {
	entries := obj.GetManagedFields()
	for i := range entries {
		entries[i].Time = nil
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Subresource, b.Subresource))
	})
	obj = obj.DeepCopy()
	obj.SetManagedFields(entries)
	return obj
}

// generational returns the part of an object whose change makes a new generation.
func generational(obj *object) *object {
	part := &object{Object: maps.Clone(obj.Object)}
	delete(part.Object, "metadata")
	delete(part.Object, "status")
	if obj.GroupVersionKind().GroupKind() == deploymentKind { // they are copied to its ReplicaSets
		part.SetAnnotations(obj.GetAnnotations())
	}
	return part
}

// commit replaces before by after, and gives that the next resourceVersion. Either can be nil.
func (s *server) commit(before, after *object) {
	if after == nil {
		delete(s.objects, keyOf(before))
		s.deleted[before.GetUID()] = true
	} else {
		after.SetResourceVersion(strconv.Itoa(len(s.history) + 1))
		s.objects[keyOf(after)] = after
	}
	s.history = append(s.history, event{before, after})
	close(s.changed)
	s.changed = make(chan struct{})
}
