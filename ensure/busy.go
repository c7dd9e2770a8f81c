package ensure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An object's status is written ten times a second, and a request takes as long.
// Then a write that is pinned to a resourceVersion never goes through, and an
// apply has no other precondition. A JSON patch has: it can test that everything
// but the status is as we saw it. So a busy object is written by JSON patches.

// busyAfter is how often only the status must have overtaken a write.
const busyAfter = 3

func (c *call) isBusy() bool { return c.overtakenByStatus >= busyAfter }

// hasOnlyNewStatus compares two reads of an object.
func hasOnlyNewStatus(before, after client.Object) bool {
	return before.GetResourceVersion() != after.GetResourceVersion() && contentHash(before) == contentHash(after)
}

// readWhole returns live with every field that the server has, whatever its Go type knows.
func (c *call) readWhole(ctx context.Context, live client.Object) (*unstructured.Unstructured, error) {
	whole := &unstructured.Unstructured{}
	if err := c.set.ensurer.getDirect(ctx, c.named(whole)); err != nil {
		return nil, readAgainIfGone(err)
	}
	c.direct, c.sources = true, append(c.sources, whole)
	current, err := c.asCallersType(whole)
	if err != nil {
		return nil, err
	}
	isTerminating := current.GetDeletionTimestamp() != nil
	if isTerminating || contentHash(current) != contentHash(live) {
		return nil, errReadAgain
	}
	return whole, nil
}

func (c *call) asCallersType(whole *unstructured.Unstructured) (client.Object, error) {
	if isUnstructured(c.desired) {
		return whole, nil
	}
	typed := c.blank()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, typed); err != nil {
		return nil, err
	}
	// A claim template has its kind in JSON, and not in protobuf. That is no change.
	set, isStatefulSet := typed.(*appsv1.StatefulSet)
	last, _ := c.lastLive.(*appsv1.StatefulSet)
	if isStatefulSet && last != nil && len(last.Spec.VolumeClaimTemplates) > 0 {
		for i := range set.Spec.VolumeClaimTemplates {
			set.Spec.VolumeClaimTemplates[i].TypeMeta = last.Spec.VolumeClaimTemplates[0].TypeMeta
		}
	}
	return typed, nil
}

// sendJSONPatch pins the operations to the version of live or, if the object is busy, to its content.
func (c *call) sendJSONPatch(ctx context.Context, live client.Object, operations []plan.Operation) (client.Object, error) {
	if !c.isBusy() {
		pin := plan.Operation{Op: "replace", Path: "/metadata/resourceVersion", Value: tree.AppendQuoted(nil, live.GetResourceVersion())}
		reply := c.blank()
		return reply, c.sendOperations(ctx, c.set.ensurer.manager, reply, slices.Insert(slices.Clone(operations), 0, pin))
	}
	whole, err := c.readWhole(ctx, live)
	if err != nil {
		return nil, err
	}
	reply := c.blank()
	return reply, c.patchIfUnchanged(ctx, c.set.ensurer.manager, whole, operations, reply)
}

func (c *call) sendOperations(ctx context.Context, manager string, reply client.Object, operations []plan.Operation) error {
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	c.willWrite()
	return c.set.ensurer.client.Patch(ctx, reply, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(manager))
}

// applyToBusyObject takes two writes: one for the content, and one for managedFields.
func (c *call) applyToBusyObject(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	before, err := c.readWhole(ctx, live)
	if err != nil {
		return nil, err
	}
	applied := &unstructured.Unstructured{}
	apply := client.RawPatch(types.ApplyPatchType, c.document(decision.Apply, before.GetUID(), ""))
	err = c.set.ensurer.client.Patch(ctx, c.named(applied), apply, client.FieldOwner(c.set.ensurer.manager), client.ForceOwnership, client.DryRunAll, unobserved{})
	if err != nil {
		return nil, err
	}
	content, err := decision.StandIn(before, applied)
	if err != nil {
		return nil, err
	}
	changed := &unstructured.Unstructured{}
	if err := c.replaceContent(ctx, before, content.AppendJSON(nil), c.named(changed)); err != nil {
		return nil, err
	}
	typed, err := c.asCallersType(changed)
	if err != nil {
		return nil, err
	}
	if err := c.noteHalfWritten(decision, typed); err != nil {
		return nil, err
	}

	// The server has just made the changed fields those of the interim manager, which one request cannot prevent.
	entries := plan.Operation{Op: "add", Path: "/metadata/managedFields", Value: valueAt(applied, "/metadata/managedFields")}
	reply := c.blank()
	if err := c.patchIfUnchanged(ctx, c.set.ensurer.manager, changed, []plan.Operation{entries}, reply); err != nil {
		return nil, err
	}
	return withKind(reply, c.gvk), nil
}

// mergePatch sends content pinned to the version of whole or, if the object is busy, to its content.
func (c *call) mergePatch(ctx context.Context, content *tree.Node, whole *unstructured.Unstructured) (client.Object, error) {
	if !c.isBusy() {
		return c.patchAs(ctx, plan.InterimManager, types.MergePatchType, content, whole, false)
	}
	before, err := whole.MarshalJSON()
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(before, content.AppendJSON(nil))
	if err != nil {
		return nil, err
	}
	reply := c.blank()
	return reply, c.replaceContent(ctx, whole, merged, reply)
}

// replaceContent gives the object the content of a JSON document.
func (c *call) replaceContent(ctx context.Context, seen *unstructured.Unstructured, document []byte, reply client.Object) error {
	after := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(document, &after.Object); err != nil {
		return err
	}
	return c.patchIfUnchanged(ctx, plan.InterimManager, seen, operationsBetween(seen, after), reply)
}

// patchIfUnchanged sends the operations behind tests that all but the status is as in seen.
func (c *call) patchIfUnchanged(ctx context.Context, manager string, seen *unstructured.Unstructured, operations []plan.Operation, reply client.Object) error {
	tests := ownershipTests(seen)
	for _, path := range append(contentPaths(seen), "/metadata/uid", "/metadata/generation", "/metadata/deletionTimestamp") {
		// The server panics on a test of such a value. Only a custom resource can have one, and its generation covers it.
		if hasNullItem(fieldAt(seen, path)) {
			continue
		}
		tests = append(tests, plan.Operation{Op: "test", Path: path, Value: valueAt(seen, path)})
	}
	// A field that is about to be added must not have been added by someone else.
	for _, operation := range operations {
		if strings.Count(operation.Path, "/") == 1 && fieldAt(seen, operation.Path) == nil {
			tests = append(tests, plan.Operation{Op: "test", Path: operation.Path, Value: valueAt(seen, operation.Path)})
		}
	}
	return readAgainIfChanged(c.sendOperations(ctx, manager, reply, append(tests, operations...)))
}

func hasNullItem(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.Contains(value, nil) || slices.ContainsFunc(value, hasNullItem)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasNullItem)
	}
	return false
}

// readAgainIfChanged is for the error of a JSON patch that has tests.
func readAgainIfChanged(err error) error {
	// A failed test is answered as invalid, and unlike a refusal names no cause.
	if apierrors.IsInvalid(err) && !isDeniedByAdmission(err) && !slices.ContainsFunc(causes(err), namesField) {
		return fmt.Errorf("%w: %s", errReadAgain, err.Error())
	}
	return readAgainIfGone(err)
}

// ownershipTests fail if someone has applied a value that we have too. Only managedFields
// show that. The entries of the status keep changing, so only their places are tested.
func ownershipTests(seen *unstructured.Unstructured) (tests []plan.Operation) {
	var entries []json.RawMessage
	_ = json.Unmarshal(valueAt(seen, "/metadata/managedFields"), &entries) // it came from JSON
	if len(entries) == 0 {
		return []plan.Operation{{Op: "test", Path: "/metadata/managedFields", Value: []byte("null")}}
	}
	for index, entry := range seen.GetManagedFields() {
		field, value := "", entries[index]
		if entry.Subresource == "status" {
			field, value = "/subresource", []byte(`"status"`)
		}
		tests = append(tests, plan.Operation{Op: "test", Path: fmt.Sprint("/metadata/managedFields/", index, field), Value: value})
		if index == len(entries)-1 { // and none has been appended
			tests = append(tests, plan.Operation{Op: "test", Path: "/metadata/managedFields/-1" + field, Value: value})
		}
	}
	return tests
}

func namesField(cause metav1.StatusCause) bool { return cause.Field != "" }

// contentPaths returns JSON pointers to all that an apply can change in the objects.
func contentPaths(objects ...*unstructured.Unstructured) []string {
	paths := sets.New("/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences", "/metadata/finalizers")
	for _, obj := range objects {
		for name := range obj.Object {
			paths.Insert("/" + name)
		}
	}
	return sets.List(paths.Delete("/apiVersion", "/kind", "/metadata", "/status"))
}

func operationsBetween(before, after *unstructured.Unstructured) (operations []plan.Operation) {
	for _, path := range contentPaths(before, after) {
		value := valueAt(after, path)
		switch string(value) {
		case string(valueAt(before, path)):
		case "null":
			operations = append(operations, plan.Operation{Op: "remove", Path: path, Value: value})
		default:
			operations = append(operations, plan.Operation{Op: "add", Path: path, Value: value})
		}
	}
	return operations
}

// fieldAt returns nil for a field that is absent.
func fieldAt(obj *unstructured.Unstructured, pointer string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(pointer, "/")[1:]...)
	return value
}

func valueAt(obj *unstructured.Unstructured, pointer string) json.RawMessage {
	data, _ := json.Marshal(fieldAt(obj, pointer)) // it came from JSON
	return data
}
