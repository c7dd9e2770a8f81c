package ensure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// ownerStatus gives one shape to the status of a typed and of an unstructured owner.
type ownerStatus struct {
	owner client.Object
	// conditions points into a typed owner, and is a copy from an unstructured one.
	conditions *[]metav1.Condition
}

func (s *Set) ownerStatus(conditions *[]metav1.Condition) (ownerStatus, error) {
	switch {
	case s.err != nil:
		return ownerStatus{}, s.err
	case s.owner == nil:
		return ownerStatus{}, errors.New("the set has no owner to report to; use Set.Finish")
	}
	content, isUnstructured := s.owner.(*unstructured.Unstructured)
	switch {
	case isUnstructured && conditions != nil:
		return ownerStatus{}, fmt.Errorf("%s: is unstructured, so no pointer leads into its status; pass nil to Set.Report", s.ownerIdentity())
	case isUnstructured:
		return ownerStatus{s.owner, readConditions(content)}, nil
	case conditions == nil || !holds(statusField(s.owner), conditions):
		return ownerStatus{}, fmt.Errorf("%s: the conditions are not a part of its field Status, so they would never be stored; "+
			"pass such as &app.Status.Conditions to Set.Report, of the very object that was given to For", s.ownerIdentity())
	}
	return ownerStatus{s.owner, conditions}, nil
}

// statusField returns the struct, or the zero Value if a typed object has none.
func statusField(obj client.Object) reflect.Value {
	return reflect.Indirect(fieldOf(reflect.ValueOf(obj).Elem(), "Status"))
}

// fieldOf returns the zero Value also for a field of an embedded pointer that is nil.
func fieldOf(value reflect.Value, name string) reflect.Value {
	if value.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	field, exists := value.Type().FieldByName(name)
	if !exists {
		return reflect.Value{}
	}
	found, _ := value.FieldByIndexErr(field.Index)
	return found
}

// holds reports whether conditions points to a field of a struct, at any depth.
func holds(value reflect.Value, conditions *[]metav1.Condition) bool {
	switch value.Kind() {
	case reflect.Slice:
		return value.Addr().Pointer() == reflect.ValueOf(conditions).Pointer()
	case reflect.Pointer:
		return holds(value.Elem(), conditions)
	case reflect.Struct:
		for i := range value.NumField() {
			isStored := value.Type().Field(i).IsExported() || value.Type().Field(i).Anonymous
			if isStored && holds(value.Field(i), conditions) {
				return true
			}
		}
	}
	return false
}

// isReported reports whether an item of an unstructured list of conditions is one that Report sets.
func isReported(item any) bool {
	fields, _ := item.(map[string]any)
	return fields["type"] == conditionReady || fields["type"] == conditionReconciling || fields["type"] == conditionStalled
}

func conditionsOf(owner *unstructured.Unstructured) []any {
	found, _, _ := unstructured.NestedFieldNoCopy(owner.Object, "status", "conditions")
	items, _ := found.([]any)
	return items
}

// readConditions leaves out other people's, which need not fit the type, and malformed ones of ours.
func readConditions(owner *unstructured.Unstructured) *[]metav1.Condition {
	var conditions []metav1.Condition
	for _, item := range conditionsOf(owner) {
		var condition metav1.Condition
		if isReported(item) && runtime.DefaultUnstructuredConverter.FromUnstructured(item.(map[string]any), &condition) == nil {
			meta.SetStatusCondition(&conditions, condition)
		}
	}
	return &conditions
}

// complete puts the conditions and the observed generation into the owner.
func (o ownerStatus) complete() error {
	content, isUnstructured := o.owner.(*unstructured.Unstructured)
	if !isUnstructured {
		observed := fieldOf(statusField(o.owner), "ObservedGeneration")
		generation := o.owner.GetGeneration()
		switch {
		case observed.CanInt():
			observed.SetInt(generation)
		case observed.IsValid() && observed.Type() == reflect.TypeFor[*int64]():
			observed.Set(reflect.ValueOf(&generation))
		}
		return nil
	}

	var items []any
	for i := range *o.conditions {
		item, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&(*o.conditions)[i])
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	status, _ := content.Object["status"].(map[string]any)
	if status == nil {
		status = map[string]any{}
	}
	status["conditions"] = append(items, slices.DeleteFunc(slices.Clone(conditionsOf(content)), isReported)...)
	status["observedGeneration"] = content.GetGeneration()
	content.Object["status"] = status
	return nil
}

// statusJSON has times in whole seconds and no empty lists, as the stored status does.
func statusJSON(owner client.Object) ([]byte, error) {
	content, isUnstructured := owner.(*unstructured.Unstructured)
	if isUnstructured {
		return json.Marshal(content.Object["status"])
	}
	status := statusField(owner)
	if !status.IsValid() {
		return nil, nil
	}
	return json.Marshal(status.Addr().Interface())
}

// A statusWrite is what is known of an owner's status. nil is nothing.
type statusWrite struct {
	uid tree.Hash

	// The resourceVersion after has the status that sent is a hash of. It was written so, or found so.
	sent  tree.Hash
	after string

	// Of the last write, if there has been one.
	before     string // the resourceVersion
	generation int64
	at         time.Time
}

func (w *statusWrite) isWithin(d time.Duration) bool { return w != nil && time.Since(w.at) < d }

func (s *Set) lastStatusWrite() *statusWrite {
	last := s.ensurer.memory.get(s.ownerIdentity()).reported
	if last == nil || last.uid != uidOf(s.owner) {
		return nil
	}
	return last
}

// writeStatus sends the owner's status if it has changed. isOutOfDate says that the server has a newer owner.
func (s *Set) writeStatus(ctx context.Context, status ownerStatus) (isOutOfDate bool, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: writing its status: %w%s", s.ownerIdentity(), err, wayOut(err))
		}
	}()
	if err := status.complete(); err != nil || s.dryRun {
		return false, err
	}
	data, err := statusJSON(s.owner)
	if err != nil {
		return false, err
	}
	version, sent := s.owner.GetResourceVersion(), tree.Hash(0).Bytes(data)
	last := s.lastStatusWrite()
	switch {
	case last != nil && last.after == version && last.sent == sent:
		return false, nil // also if the CRD lacks a field, so that the stored status will never be the same
	case last.isWithin(recentFor) && last.before == version && last.after != version:
		return true, nil // the cache has yet to show our own write
	case s.isStatusStored(ctx, data):
		// The next reconcile of this version need not compare again.
		found := ptr.Deref(last, statusWrite{uid: uidOf(s.owner)})
		found.sent, found.after = sent, version
		s.ensurer.memory.update(s.ownerIdentity(), func(entry *cacheEntry) { entry.reported = &found })
		return false, nil
	}

	// The reply would undo what the caller has changed outside the status, such as defaults.
	reply := copyOf(s.owner)
	err = s.ensurer.client.Status().Update(kube.WithoutSecretLogging(ctx, s.ownerKind.GroupKind()), reply, client.FieldOwner(s.ensurer.manager))
	switch {
	case apierrors.IsConflict(err):
		log.FromContext(ctx).V(1).Info("Not writing the status of an owner that has changed since it was read")
		return true, nil
	case apierrors.IsNotFound(err):
		return false, s.checkOwnerIsGone(ctx)
	case err != nil:
		return false, err
	}
	s.owner.SetResourceVersion(reply.GetResourceVersion())
	written := &statusWrite{
		uid: uidOf(s.owner), sent: sent, before: version, after: reply.GetResourceVersion(), generation: s.owner.GetGeneration(), at: time.Now(),
	}
	s.ensurer.memory.update(s.ownerIdentity(), func(entry *cacheEntry) { entry.reported = written })
	return false, nil
}

// isStatusStored compares with the cache, which has the owner as it was before the caller changed anything.
func (s *Set) isStatusStored(ctx context.Context, status []byte) bool {
	stored := s.blankOwner()
	err := s.ensurer.client.Get(ctx, client.ObjectKeyFromObject(stored), stored, client.UnsafeDisableDeepCopy)
	if err != nil || stored.GetResourceVersion() != s.owner.GetResourceVersion() {
		return false
	}
	data, err := statusJSON(stored)
	return err == nil && bytes.Equal(data, status)
}

// checkOwnerIsGone follows a 404, which the server also gives for a kind without the subresource.
func (s *Set) checkOwnerIsGone(ctx context.Context) error {
	current, err := s.readOwner(ctx)
	if err != nil || current == nil || current.GetUID() != s.owner.GetUID() {
		return err
	}
	return errors.New("its kind has no status subresource; add that to the CustomResourceDefinition")
}
