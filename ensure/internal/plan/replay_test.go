package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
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
			t.Run(call.Test, func(t *testing.T) { replayCall(t, call) })
		}
		must(t, file.Close())
	}
}

// A replay goes through a call's requests as package ensure does.
type replay struct {
	t       *testing.T
	request plan.Request
	intent  *plan.Intent
	sent    []fixture.Request // those that are still to come
}

func replayCall(t *testing.T, call fixture.Call) {
	desired := decode(t, call.Desired, call.Unstructured)
	r := &replay{t: t, sent: call.Sent, request: plan.Request{
		Desired: desired, GVK: desired.GetObjectKind().GroupVersionKind(), ClusterScoped: call.ClusterScoped,
		Manager: call.Manager, Set: call.Set, Owner: call.Owner, Disown: call.Disown,
		Ignore: paths(call.Ignore), CreateOnly: call.CreateOnly, TakeOver: call.TakeOver, Immutable: paths(call.ImmutableFields),
	}}
	if call.Live == nil {
		r.buildIntent()
		if r.intent.HasUncheckedNulls() {
			r.askForFresh()
			r.buildIntent()
		}
		r.expectCreate(r.next())
		return
	}

	r.request.Live = decode(t, call.Live, call.Unstructured)
	decision := r.decide()
	equal(t, "the live object afterwards", decode(t, call.Live, call.Unstructured), r.request.Live)
	if call.Action == "Unchanged" && len(call.Sent) == 0 {
		equal(t, "verdict", plan.UpToDate, decision.Verdict)
		return
	}

	refusal, isRefused := r.write(decision)
	if isRefused {
		r.request.Refused = refusal
		r.askForFresh()
		first := decision
		if decision = r.decide(); !decision.SendsTheSameAs(first) {
			refusal, _ = r.write(decision)
		}
	}
	switch {
	case call.Reply != nil:
		equal(t, "further requests", nil, r.sent)
		expectOutcome(t, r.intent, decision, call)
	case call.Immutable != nil:
		fields, _ := decision.Blame(refusal)
		equal(t, "immutable fields", call.Immutable, fields)
	case call.Action != "Updated": // which is a scale-down, ahead of a deletion
		fields, _ := decision.Blame(refusal)
		equal(t, "immutable fields", call.Changes, fields)
		expectReplacement(t, decision.Replacement(), r.sent)
		if call.Action == "Recreated" {
			r.expectCreate(r.sent[len(r.sent)-1])
		}
	}
}

func (r *replay) next() fixture.Request {
	r.t.Helper()
	if len(r.sent) == 0 {
		r.t.Fatal("no such request was sent")
	}
	request := r.sent[0]
	r.sent = r.sent[1:]
	return request
}

func (r *replay) buildIntent() {
	var err error
	r.intent, err = plan.NewIntent(r.request)
	must(r.t, err)
}

func (r *replay) decide() plan.Decision {
	r.buildIntent()
	decision, err := plan.Decide(r.intent, r.request.Live, nil)
	must(r.t, err)
	r.t.Log(decision)
	switch {
	case decision.NeedsFresh:
		r.askForFresh()
	case decision.ClaimCheck != nil:
		r.askForHollow(decision.ClaimCheck)
	default:
		return decision
	}
	return r.decide()
}

func (r *replay) askForHollow(check *plan.ClaimCheck) {
	sent := r.next()
	expectBody(r.t, "check of claims", sent, check.Apply)
	var conflicts []metav1.StatusCause
	if sent.Refusal != nil && sent.Refusal.Details != nil {
		conflicts = sent.Refusal.Details.Causes
	}
	r.request.Hollow = append(r.request.Hollow, check.Answers(conflicts)...)
}

func (r *replay) askForFresh() {
	if r.request.AskedForFresh {
		return
	}
	probe, err := r.intent.Probe()
	must(r.t, err)
	sent := r.next()
	expectBody(r.t, "dry run of a create", sent, probe)
	r.request.AskedForFresh = true
	if sent.Created != nil {
		r.request.Fresh = decode(r.t, sent.Created, true)
	}
}

func (r *replay) write(decision plan.Decision) (plan.Refusal, bool) {
	var last fixture.Request
	switch decision.Verdict {
	case plan.UpToDate:
		r.t.Fatal("requests were sent")
	case plan.Immutable:
		return plan.Refusal{}, false
	case plan.TransferThenApply:
		last = r.next()
		expectBody(r.t, "preview", last, decision.Preview)
		if last.Refusal != nil {
			break
		}
		patch, err := json.Marshal(decision.OwnershipPatch)
		must(r.t, err)
		withoutPin := parse(r.t, r.next().Body).([]any)[1:]
		equal[any](r.t, "ownership patch", withoutPin, parse(r.t, patch))
		fallthrough
	case plan.Apply:
		last = r.next()
		equal(r.t, "request", string(types.ApplyPatchType), last.Verb)
		expectBody(r.t, "apply", last, decision.Apply)
	}
	if last.Refusal == nil {
		return plan.Refusal{}, false
	}
	return r.intent.ReadRefusal(*last.Refusal)
}

func (r *replay) expectCreate(sent fixture.Request) {
	content, err := r.intent.Create(r.request.Live)
	must(r.t, err)
	expectBody(r.t, "create", sent, content)
}

func expectReplacement(t *testing.T, replacement plan.Replacement, sent []fixture.Request) {
	equal(t, "objections", "", replacement.Unsafe)
	probe := slices.IndexFunc(sent, func(r fixture.Request) bool { return r.Verb == "create" })
	expectBody(t, "probe", sent[probe], replacement.Probe)
	deletion := slices.IndexFunc(sent, func(r fixture.Request) bool { return r.Verb == "delete" })
	if replacement.KeepsPods {
		equal(t, "propagation", `"Orphan"`, string(sent[deletion].Body))
	}
}

func expectOutcome(t *testing.T, intent *plan.Intent, decision plan.Decision, call fixture.Call) {
	reply := decode(t, call.Reply, call.Unstructured)
	changes, err := decision.Changes(reply)
	must(t, err)
	equal(t, "changes", call.Changes, changes.Paths)
	equal(t, "Restarts", call.Restarts, changes.Restarts)
	if call.Action == "Repaired" {
		managers := sets.New(changes.Managers...)
		if decision.Verdict == plan.TransferThenApply {
			predicted, err := decision.Changes(nil)
			must(t, err)
			managers.Insert(predicted.Managers...)
		}
		equal(t, "who changed it", call.ChangedBy, sets.List(managers))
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
