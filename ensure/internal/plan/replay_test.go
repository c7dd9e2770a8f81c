package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// TestRecordedCalls gives Decide what the cluster tests of package ensure gave
// it on a real API server, and expects the requests that were sent there.
// `make record` writes the files.
func TestRecordedCalls(t *testing.T) {
	files, err := filepath.Glob("testdata/*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, name := range files {
		file, err := os.Open(name)
		must(t, err)
		for decoder := json.NewDecoder(file); decoder.More(); {
			var call fixture.Call
			must(t, decoder.Decode(&call))
			t.Run(call.Test, func(t *testing.T) { replay(t, call) })
		}
		must(t, file.Close())
	}
}

func replay(t *testing.T, call fixture.Call) {
	desired := decode(t, call.Desired, call.Unstructured)
	intent, err := plan.NewIntent(plan.Request{
		Desired: desired, GVK: desired.GetObjectKind().GroupVersionKind(),
		Manager: call.Manager, Set: call.Set, Owner: call.Owner, Disown: call.Disown,
		Ignore: paths(call.Ignore), CreateOnly: call.CreateOnly, TakeOver: call.TakeOver,
	})
	must(t, err)
	if call.Live == nil {
		content, err := intent.Create(nil)
		must(t, err)
		expectBody(t, "create", call.Sent[0], content)
		return
	}

	live := decode(t, call.Live, call.Unstructured)
	decision, err := plan.Decide(intent, live, nil)
	must(t, err)
	t.Log(decision)
	equal(t, "the live object afterwards", decode(t, call.Live, call.Unstructured), live)
	if call.Action == "Unchanged" && len(call.Sent) == 0 {
		equal(t, "verdict", plan.UpToDate, decision.Verdict)
		return
	}

	immutable, rest := expectUpdate(t, decision, call.Sent)
	switch {
	case call.Immutable != nil:
		equal(t, "immutable fields", call.Immutable, immutable)
	case call.Reply == nil:
		equal(t, "immutable fields", call.Changes, immutable)
		expectReplacement(t, decision.Replacement(), rest)
		if call.Action == "Recreated" {
			content, err := intent.Create(live)
			must(t, err)
			expectBody(t, "create", rest[len(rest)-1], content)
		}
	default:
		equal(t, "further requests", nil, rest)
		expectOutcome(t, intent, decision, call)
	}
}

// expectUpdate returns the fields that turned out to be immutable, and the requests after the update's.
func expectUpdate(t *testing.T, decision plan.Decision, sent []fixture.Request) (immutable []string, rest []fixture.Request) {
	if decision.Verdict == plan.Immutable {
		return decision.ImmutableFields, sent
	}
	if len(sent) == 0 || decision.Verdict == plan.UpToDate {
		t.Fatalf("%d requests were sent", len(sent))
	}
	transfers := sent[0].Verb == string(types.MergePatchType)
	if transfers != (decision.Verdict == plan.TransferThenApply) {
		t.Fatalf("the first request was %s", sent[0].Verb)
	}
	if transfers {
		expectBody(t, "preview", sent[0], decision.Preview)
		if sent[0].Causes != nil {
			return decision.Refused(sent[0].Causes), sent[1:]
		}
		equal(t, "ownership patch", parse(t, sent[1].Body), parse(t, decision.OwnershipPatch))
		sent = sent[2:]
	}
	expectBody(t, "apply", sent[0], decision.Apply)
	return decision.Refused(sent[0].Causes), sent[1:]
}

func expectReplacement(t *testing.T, replacement plan.Replacement, sent []fixture.Request) {
	equal(t, "objections", "", replacement.Data+replacement.Unsafe)
	probe := slices.IndexFunc(sent, func(r fixture.Request) bool { return r.Verb == "create" })
	expectBody(t, "probe", sent[probe], replacement.Probe)
	deletion := slices.IndexFunc(sent, func(r fixture.Request) bool { return r.Verb == "delete" })
	equal(t, "KeepsPods", string(sent[deletion].Body) == `"Orphan"`, replacement.KeepsPods)
}

func expectOutcome(t *testing.T, intent *plan.Intent, decision plan.Decision, call fixture.Call) {
	reply := decode(t, call.Reply, call.Unstructured)
	changes, err := decision.Changes(reply)
	must(t, err)
	equal(t, "changes", call.Changes, changes.Paths)
	equal(t, "Restarts", call.Restarts, changes.Restarts)
	if call.Action == "Repaired" {
		equal(t, "who changed it", call.ChangedBy, changes.Managers)
	}

	// With the record, the reply is up to date, also as a cache that strips managedFields shows it.
	record, err := plan.NewApplyRecord(intent, reply)
	must(t, err)
	stripped := reply.DeepCopyObject().(client.Object)
	stripped.SetManagedFields(nil)
	for _, live := range []client.Object{reply, stripped} {
		next, err := plan.Decide(intent, live, record)
		must(t, err)
		equal(t, "next verdict", plan.UpToDate, next.Verdict)
	}
}

// expectBody leaves out what package ensure adds to name and pin the object.
func expectBody(t *testing.T, what string, sent fixture.Request, got *tree.Node) {
	t.Helper()
	bodies := []map[string]any{parse(t, sent.Body).(map[string]any), parse(t, []byte(got.JSON())).(map[string]any)}
	for _, body := range bodies {
		delete(body, "apiVersion")
		delete(body, "kind")
		metadata, _ := body["metadata"].(map[string]any)
		for _, name := range []string{"name", "namespace", "uid", "resourceVersion"} {
			delete(metadata, name)
		}
		if len(metadata) == 0 {
			delete(body, "metadata")
		}
	}
	if diff := cmp.Diff(bodies[0], bodies[1]); diff != "" {
		t.Errorf("%s (-sent +got):\n%s", what, diff)
	}
}

func decode(t *testing.T, data []byte, asUnstructured bool) client.Object {
	t.Helper()
	content := &unstructured.Unstructured{}
	must(t, content.UnmarshalJSON(data))
	typed, err := fixture.Scheme.New(content.GroupVersionKind())
	if asUnstructured || err != nil {
		return content
	}
	must(t, json.Unmarshal(data, typed))
	return typed.(client.Object)
}

func parse(t *testing.T, data []byte) (value any) {
	t.Helper()
	must(t, json.Unmarshal(data, &value))
	return value
}

func paths(texts []string) (parsed []tree.Path) {
	for _, text := range texts {
		parsed = append(parsed, tree.MustParsePath(text))
	}
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
