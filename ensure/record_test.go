package ensure_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

var recordIn = flag.String("record", "", "append the calls that tests make to files in this directory; see `make record`")

// A recorder notes what one Ensurer reads and sends, for package plan to replay. A nil one does nothing.
type recorder struct {
	desired client.Object // of the call that is under way
	live    client.Object
	sent    []fixture.Request
	resumed bool // status updates overtook the call, and it went another way than the first decision says
	calls   int
}

func newRecorder() *recorder {
	if *recordIn == "" {
		return nil
	}
	return &recorder{}
}

func (r *recorder) wrap(c client.Client) client.Client {
	if r == nil {
		return c
	}
	return recordingClient{c, r}
}

func (r *recorder) begin(desired client.Object) {
	if r != nil {
		r.desired, r.live, r.sent, r.resumed = desired, nil, nil, false
	}
}

func (r *recorder) end(w *world, desired client.Object, opts []ensure.Option, result ensure.Result[client.Object], err error) {
	if r == nil {
		return
	}
	r.desired = nil
	r.calls++
	var immutable *ensure.ImmutableError
	refused := errors.As(err, &immutable)
	fromMemory := result.Action == ensure.Unchanged && len(r.sent) == 0 && r.calls > 1
	// Every row of a table starts with a create, and two tests have enough of those.
	routineCreate := result.Action == ensure.Created && !strings.HasPrefix(w.t.Name(), "TestUnchangedObject") && !strings.HasPrefix(w.t.Name(), "TestFreeForm")
	if fromMemory || routineCreate || r.resumed || result.Action == ensure.Skipped {
		return
	}
	if err != nil && !refused {
		return
	}
	// What a handover adds to a Recreate is not decided in package plan.
	if slices.ContainsFunc(r.sent, func(sent fixture.Request) bool { return strings.Contains(string(sent.Body), "workloadkit/handover") }) {
		return
	}

	request, err := ensure.RequestOf(w.set(), desired, opts)
	must(w.t, err)
	call := fixture.Call{
		Test: w.t.Name(), Desired: w.withoutStatus(desired), Live: w.withoutStatus(r.live), Sent: r.sent,
		Manager: request.Manager, Set: request.Set, Owner: request.Owner, Disown: request.Disown,
		ClusterScoped: request.ClusterScoped, CreateOnly: request.CreateOnly, TakeOver: request.TakeOver,
		Action: string(result.Action), Changes: result.Changes, Restarts: result.Restarts,
	}
	_, call.Unstructured = desired.(runtime.Unstructured)
	for _, path := range request.Ignore {
		call.Ignore = append(call.Ignore, path.String())
	}
	for _, path := range request.Immutable {
		call.ImmutableFields = append(call.ImmutableFields, path.String())
	}
	if refused {
		call.Immutable = immutable.Fields
	}
	updated := slices.Contains([]ensure.Action{ensure.Updated, ensure.Repaired, ensure.Unchanged}, result.Action)
	if updated && len(r.sent) > 0 {
		call.Reply = w.withoutStatus(result.Object)
	}
	if result.Action == ensure.Repaired {
		call.ChangedBy = w.changes[len(w.changes)-1].ChangedBy
	}

	test, _, _ := strings.Cut(w.t.Name(), "/")
	file, err := os.OpenFile(filepath.Join(*recordIn, test+".jsonl"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	must(w.t, err)
	must(w.t, errors.Join(json.NewEncoder(file).Encode(call), file.Close()))
}

func (w *world) withoutStatus(obj client.Object) json.RawMessage {
	if obj == nil {
		return nil
	}
	content := asUnstructured(w.t, with(obj))
	delete(content.Object, "status")
	data, err := content.MarshalJSON()
	must(w.t, err)
	return data
}

type recordingClient struct {
	client.Client
	*recorder
}

func (r *recorder) isAbout(obj client.Object) bool {
	return r.desired != nil && obj.GetName() == r.desired.GetName() && reflect.TypeOf(obj) == reflect.TypeOf(r.desired)
}

// Get starts the record afresh, as a call reads again only if it starts over or has deleted the object.
func (c recordingClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	isSubject := c.isAbout(obj)
	isReadWhole := !isSubject && c.desired != nil && key.Name == c.desired.GetName() && c.live != nil // it is busy
	c.resumed = c.resumed || isReadWhole
	err := c.Client.Get(ctx, key, obj, opts...)
	deleted := slices.ContainsFunc(c.sent, func(r fixture.Request) bool { return r.Verb == "delete" })
	if isSubject && !deleted {
		c.resumed = c.resumed || slices.ContainsFunc(c.sent, func(r fixture.Request) bool { return r.Verb == string(types.JSONPatchType) })
		c.live, c.sent = nil, nil
		if err == nil {
			c.live = with(obj)
		}
	}
	return err
}

func (c recordingClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if !c.isAbout(obj) {
		return c.Client.Patch(ctx, obj, patch, opts...)
	}
	body, err := patch.Data(obj)
	if err != nil {
		return err
	}
	if c.live != nil && len(c.live.GetManagedFields()) == 0 && len(c.sent) == 0 {
		// This is the empty apply that brings managedFields back. The decision is made on its reply.
		err := c.Client.Patch(ctx, obj, patch, opts...)
		c.live = with(obj)
		return err
	}
	dryRun := len(new(client.PatchOptions).ApplyOptions(opts).DryRun) > 0
	return c.note(fixture.Request{Verb: string(patch.Type()), DryRun: dryRun, Body: body}, c.Client.Patch(ctx, obj, patch, opts...))
}

func (c recordingClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	body, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	request := fixture.Request{Verb: "create", DryRun: true, Body: body}
	err = c.Client.Create(ctx, obj, opts...)
	if err == nil {
		created := with(obj)
		created.SetManagedFields(nil)
		request.Created, err = json.Marshal(created)
	}
	return c.note(request, err)
}

func (c recordingClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	body, err := json.Marshal(new(client.DeleteOptions).ApplyOptions(opts).PropagationPolicy)
	if err != nil {
		return err
	}
	if len(new(client.DeleteOptions).ApplyOptions(opts).DryRun) > 0 {
		return c.Client.Delete(ctx, obj, opts...)
	}
	return c.note(fixture.Request{Verb: "delete", Body: body}, c.Client.Delete(ctx, obj, opts...))
}

func (r *recorder) note(request fixture.Request, err error) error {
	var status *apierrors.StatusError
	if errors.As(err, &status) && !apierrors.IsAlreadyExists(err) {
		request.Refusal = &status.ErrStatus
	}
	if r.desired != nil {
		r.sent = append(r.sent, request)
	}
	return err
}
