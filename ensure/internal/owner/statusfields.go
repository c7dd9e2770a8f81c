package owner

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Status gives one shape to the status of a typed and of an unstructured owner.
type Status struct {
	owner *Owner
	// conditions points into a typed owner, and is a copy from an unstructured one.
	conditions   *[]metav1.Condition
	reporter     string
	readyMessage tree.Hash // the set's own, if it is ready
}

// Status takes a pointer into a typed owner's status, or nil for an unstructured owner.
func (o *Owner) Status(conditions *[]metav1.Condition) (Status, error) {
	content, isUnstructured := o.Object.(*unstructured.Unstructured)
	switch {
	case o.Object == nil:
		return Status{}, errors.New("the set has no owner to report to; use Set.Finish")
	case isUnstructured && conditions != nil:
		return Status{}, fmt.Errorf("%s: is unstructured, so no pointer leads into its status; pass nil to Set.Report", o.Identity)
	case isUnstructured:
		conditions = readConditions(content)
	case conditions == nil || !holds(statusField(o.Object), conditions):
		return Status{}, fmt.Errorf("%s: the conditions are not a part of its field Status, so they would never be stored; "+
			"pass such as &app.Status.Conditions to Set.Report, of the very object that was given to For", o.Identity)
	}
	return Status{owner: o, conditions: conditions, reporter: reporterName(o.cluster.Manager, o.set)}, nil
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
	return fields["type"] == conditionReady || fields["type"] == conditionReconciling || fields["type"] == conditionStalled ||
		fields["type"] == conditionPaused && strings.Contains(fmt.Sprint(fields["message"]), signature)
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
func (s *Status) complete() error {
	content, isUnstructured := s.owner.Object.(*unstructured.Unstructured)
	if !isUnstructured {
		observed := fieldOf(statusField(s.owner.Object), "ObservedGeneration")
		generation := s.owner.Object.GetGeneration()
		switch {
		case observed.CanInt():
			observed.SetInt(generation)
		case observed.IsValid() && observed.Type() == reflect.TypeFor[*int64]():
			observed.Set(reflect.ValueOf(&generation))
		}
		return nil
	}

	var items []any
	for i := range *s.conditions {
		item, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&(*s.conditions)[i])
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
