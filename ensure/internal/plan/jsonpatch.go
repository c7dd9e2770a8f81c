package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An Operation is one step of a JSON patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func operation(op, pointer string, value any) Operation {
	data, _ := json.Marshal(value) // it came from JSON
	return Operation{op, pointer, data}
}

const entriesPointer = "/metadata/managedFields"

func entryPointer(index int) string { return entriesPointer + "/" + strconv.Itoa(index) }

var (
	pointerEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
)

func pointerTo(parent, name string) string { return parent + "/" + pointerEscapes.Replace(name) }

// valueAt returns nil for a value that is absent.
func valueAt(obj *unstructured.Unstructured, pointer string) any {
	var value any = obj.Object
	for _, step := range strings.Split(pointer, "/")[1:] {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = fields[pointerUnescapes.Replace(step)]
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(items) {
			value = items[index]
		}
	}
	return value
}

// appendDifference appends the operations that turn before into after. Either may be absent. A list is replaced whole.
func appendDifference(patch []Operation, pointer string, before, after *tree.Node) []Operation {
	switch {
	case tree.Equal(before, after):
		return patch
	case after == nil:
		return append(patch, operation("remove", pointer, nil))
	case before == nil || before.Kind != tree.Object || after.Kind != tree.Object:
		return append(patch, Operation{"add", pointer, after.AppendJSON(nil)})
	}
	for _, child := range before.Children {
		patch = appendDifference(patch, pointerTo(pointer, child.Name), child, after.Get(child.Name))
	}
	for _, child := range after.Children {
		if before.Get(child.Name) == nil {
			patch = appendDifference(patch, pointerTo(pointer, child.Name), nil, child)
		}
	}
	return patch
}

// testOf returns a test that a value is as in seen, or is still absent.
func testOf(seen *unstructured.Unstructured, pointer string) Operation {
	return operation("test", pointer, valueAt(seen, pointer))
}

// testsOf returns tests that seen is the same object, in the same generation, with the same values at the pointers.
func testsOf(seen *unstructured.Unstructured, pointers []string) (tests []Operation) {
	for _, pointer := range append(pointers, "/metadata/uid", "/metadata/generation", "/metadata/deletionTimestamp") {
		// The server panics on a test of such a value. Only a custom resource can have one, and its generation covers it.
		if !hasNullItem(valueAt(seen, pointer)) {
			tests = append(tests, testOf(seen, pointer))
		}
	}
	return tests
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

// testsOfValues returns tests that nobody has changed the fields that owned sets. Others' labels and annotations may change.
func testsOfValues(seen *unstructured.Unstructured, owned *tree.Node) []Operation {
	var pointers []string
	var visit func(n *tree.Node, pointer string, depth int)
	visit = func(n *tree.Node, pointer string, depth int) {
		if _, isObject := valueAt(seen, pointer).(map[string]any); !isObject || depth == 0 {
			pointers = append(pointers, pointer)
			return
		}
		for _, child := range n.Children {
			visit(child, pointerTo(pointer, child.Name), depth-1)
		}
	}
	for _, field := range owned.Children {
		depth := 1
		if field.Name == "metadata" {
			depth = 2
		}
		visit(field, pointerTo("", field.Name), depth)
	}
	return testsOf(seen, pointers)
}

// testsOfAllButStatus returns tests that only the status has changed since seen, to go ahead of patch.
func testsOfAllButStatus(seen *unstructured.Unstructured, patch []Operation) []Operation {
	pointers := []string{"/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences", "/metadata/finalizers"}
	for _, name := range slices.Sorted(maps.Keys(seen.Object)) {
		spec, isObject := seen.Object[name].(map[string]any)
		switch {
		case name == "apiVersion", name == "kind", name == "metadata", name == "status":
		case name == "spec" && isObject && seen.GroupVersionKind().GroupKind() == (schema.GroupKind{Kind: "Service"}):
			// The server hides an ExternalName's internalTrafficPolicy from readers, so a test of the whole spec would always fail.
			for _, field := range slices.Sorted(maps.Keys(spec)) {
				pointers = append(pointers, pointerTo("/spec", field))
			}
		default:
			pointers = append(pointers, pointerTo("", name))
		}
	}
	// A field that is about to be added must not have been added by someone else.
	for _, operation := range patch {
		if strings.Count(operation.Path, "/") == 1 && valueAt(seen, operation.Path) == nil {
			pointers = append(pointers, operation.Path)
		}
	}
	return append(testsOfEntries(seen), testsOf(seen, pointers)...)
}

// testsOfEntries returns tests that fail if someone has applied a value that we have too. Only managedFields
// show that. The entries of the status keep changing, so only their places are tested.
func testsOfEntries(seen *unstructured.Unstructured) (tests []Operation) {
	entries := seen.GetManagedFields()
	if len(entries) == 0 {
		return []Operation{testOf(seen, entriesPointer)}
	}
	for index, entry := range entries {
		field := ""
		if entry.Subresource == "status" {
			field = "/subresource"
		}
		test := testOf(seen, entryPointer(index)+field)
		tests = append(tests, test)
		if index == len(entries)-1 { // and none has been appended
			tests = append(tests, Operation{"test", entryPointer(-1) + field, test.Value})
		}
	}
	return tests
}
