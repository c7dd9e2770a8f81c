package ensuretest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// AssertSettled calls reconcile once. It fails the test if that returns an error,
// or sends any write through c, even one that changes nothing or is refused.
// Reads and dry runs are allowed. Nothing else may write through c meanwhile.
//
// The failure lists each write with the fields that it changed. It shows no value
// of a Secret.
func (c *Client) AssertSettled(t testing.TB, reconcile func() error) {
	t.Helper()
	if reconcile == nil {
		t.Fatal("ensuretest: AssertSettled needs a function that reconciles")
	}
	earlier := len(c.server.sentWrites())
	if err := reconcile(); err != nil {
		t.Errorf("not settled: the reconcile failed: %v", err)
	}
	var lines []string
	for _, w := range c.server.sentWrites()[earlier:] {
		lines = append(lines, w.String())
	}
	if len(lines) > 0 {
		t.Errorf("not settled: the reconcile wrote\n%s", strings.Join(lines, "\n"))
	}
}

// write is a request that was meant to change something.
type write struct {
	*request
	before, after *object
	err           error
}

func (s *server) sentWrites() []write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

var verbs = map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}

func (w write) String() string {
	line := verbs[w.method]
	if w.patchType == types.ApplyPatchType {
		line = "apply"
	}
	if w.subresource != "" {
		line += " " + w.subresource + " of"
	}
	line += " " + w.key.String()
	switch {
	case w.err != nil:
		return line + ", which was refused: " + string(statusOf(w.err).Reason)
	case w.before == nil && w.after != nil && w.method != http.MethodPost:
		return line + ", which created it"
	case w.before == nil, w.method == http.MethodDelete:
		return line
	case w.after == nil:
		return line + ", which ended its deletion"
	case w.before == w.after:
		return line + ", which changed nothing"
	}
	changes := differences("", w.before.Object, w.after.Object, w.gvk.GroupKind() == secretKind)
	if len(changes) == 0 {
		return line + ", which changed only field ownership"
	}
	return line + "\n    " + strings.Join(changes, "\n    ")
}

var bookkeeping = []string{".metadata.generation", ".metadata.managedFields", ".metadata.resourceVersion"}

// differences returns a line for each field that differs between two JSON values.
func differences(path string, before, after any, hideValues bool) (lines []string) {
	if reflect.DeepEqual(before, after) || slices.Contains(bookkeeping, path) {
		return nil
	}
	oldFields, wasMap := before.(map[string]any)
	newFields, isMap := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	switch {
	case wasMap && isMap:
		names := slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(newFields))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			lines = append(lines, differences(path+kube.FieldStep(name), oldFields[name], newFields[name], hideValues)...)
		}
	case wasList && isList && len(oldItems) == len(newItems):
		for i := range oldItems {
			lines = append(lines, differences(path+kube.IndexStep(i), oldItems[i], newItems[i], hideValues)...)
		}
	case hideValues: // in all of a Secret, as kubectl copies its data into an annotation
		lines = []string{path[1:] + ": changed"}
	default:
		lines = []string{fmt.Sprintf("%s: %s -> %s", path[1:], show(before), show(after))}
	}
	return lines
}

func show(value any) string {
	if value == nil {
		return "(unset)"
	}
	data, _ := json.Marshal(value) // it came from JSON
	return string(data)
}
