package ensure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// patchIfUnchanged sends the operations behind tests that all but the status is as in seen.
func (c *call) patchIfUnchanged(ctx context.Context, manager string, seen *unstructured.Unstructured, operations []plan.Operation, reply client.Object) error {
	tests := ownershipTests(seen)
	for _, path := range append(c.pathsToTest(seen), "/metadata/uid", "/metadata/generation", "/metadata/deletionTimestamp") {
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

// pathsToTest names a Service's fields one by one. The server keeps the internalTrafficPolicy of one
// that has become an ExternalName, and hides it from readers, so a test of its whole spec would
// always fail. If someone adds a field, the tests of managedFields show it.
func (c *call) pathsToTest(seen *unstructured.Unstructured) []string {
	paths := sets.New(contentPaths(seen)...)
	if spec, _ := seen.Object["spec"].(map[string]any); c.GroupKind == (schema.GroupKind{Kind: "Service"}) {
		paths.Delete("/spec")
		for name := range spec {
			paths.Insert("/spec/" + name)
		}
	}
	return sets.List(paths)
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
			paths.Insert("/" + plan.EscapePointer(name))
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

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

// fieldAt returns nil for a field that is absent.
func fieldAt(obj *unstructured.Unstructured, pointer string) any {
	fields := strings.Split(pointer, "/")[1:]
	for i := range fields {
		fields[i] = pointerUnescapes.Replace(fields[i])
	}
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, fields...)
	return value
}

func valueAt(obj *unstructured.Unstructured, pointer string) json.RawMessage {
	data, _ := json.Marshal(fieldAt(obj, pointer)) // it came from JSON
	return data
}
