package kubeio

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Pin makes a write fail if the object has another UID or resourceVersion. An empty field pins nothing.
type Pin struct {
	UID     types.UID
	Version string
}

// A Writer writes one object. Its methods that return a Writer leave the receiver as it is.
//
// Each write returns what the server has made of the object. That is nothing if the fake client has answered a dry run.
type Writer struct {
	client  client.Client
	manager string
	target  Target
	// reader is told of each write. Without one, no cache is expected to see the effect.
	reader   *Reader
	dryRun   *dryRun
	isDryRun bool
	isWhole  bool
}

// Writer returns a Writer that has yet to be given its object.
func (c *Cluster) Writer() Writer { return Writer{client: c.Client, manager: c.Manager} }

// Of returns a Writer of the object that r reads.
func (w Writer) Of(r *Reader) Writer {
	w.target, w.reader = r.target, r
	return w
}

// To returns a Writer of another object, which no cache is expected to hold.
func (w Writer) To(t Target) Writer {
	w.target, w.reader = t, nil
	return w
}

// As returns a Writer under another field manager.
func (w Writer) As(manager string) Writer {
	w.manager = manager
	return w
}

// Whole returns a Writer whose replies have the fields that the object's Go type may lack.
func (w Writer) Whole() Writer {
	w.isWhole = true
	return w
}

// Try returns a Writer whose requests the server checks, and does not store.
func (w Writer) Try() Writer {
	if !w.isDryRun {
		w.client, w.isDryRun = client.NewDryRunClient(w.client), true
	}
	return w
}

// Stores is false for a Writer of dry runs.
func (w Writer) Stores() bool { return !w.isDryRun }

// Apply sends a forced server-side apply.
func (w Writer) Apply(ctx context.Context, content *tree.Node, pin Pin) (Live, error) {
	return w.patch(ctx, w.pinned(types.ApplyPatchType, content, pin), client.ForceOwnership)
}

// ApplyUnforced sends an apply that conflicts with the owners of what it changes.
func (w Writer) ApplyUnforced(ctx context.Context, content *tree.Node, pin Pin) (Live, error) {
	return w.patch(ctx, w.pinned(types.ApplyPatchType, content, pin))
}

// CreateByApply cannot overwrite: an apply with a wrong resourceVersion creates a missing object, and conflicts with an existing one.
func (w Writer) CreateByApply(ctx context.Context, content *tree.Node) (Live, error) {
	return w.Apply(ctx, content, Pin{Version: strconv.FormatInt(1<<61+rand.Int64N(1<<61), 10)})
}

// Merge sends a JSON merge patch.
func (w Writer) Merge(ctx context.Context, content *tree.Node, pin Pin) (Live, error) {
	live, err := w.patch(ctx, w.pinned(types.MergePatchType, content, pin), strict)
	return live, readAgainIfGone(err)
}

// MergeStrategically sends a strategic merge patch, which must have its own pin.
func (w Writer) MergeStrategically(ctx context.Context, patch []byte) error {
	_, err := w.patch(ctx, rawPatch(types.StrategicMergePatchType, patch))
	return err
}

// Patch sends a JSON patch, which must have its own pin. A test that fails is an ErrReadAgain.
func (w Writer) Patch(ctx context.Context, operations []plan.Operation) (Live, error) {
	data, err := json.Marshal(operations)
	if err != nil {
		return Live{}, err
	}
	live, err := w.patch(ctx, rawPatch(types.JSONPatchType, data), strict)
	if isFailedTest(err) {
		return Live{}, fmt.Errorf("%w: %s", ErrReadAgain, err.Error())
	}
	return live, readAgainIfGone(err)
}

// strict has an unknown field refused, as it is in an apply.
const strict = client.FieldValidation("Strict")

func (w Writer) pinned(patchType types.PatchType, content *tree.Node, pin Pin) *lazyPatch {
	return &lazyPatch{patchType: patchType, body: func(assigned string) []byte {
		return w.target.document(content, Pin{UID: pin.UID, Version: cmp.Or(assigned, pin.Version)})
	}}
}

func (w Writer) patch(ctx context.Context, patch *lazyPatch, opts ...client.PatchOption) (Live, error) {
	reply := w.target.Blank()
	if w.isWhole {
		reply = w.target.Unstructured()
	}
	opts = append(opts, client.FieldOwner(w.manager))
	if !w.isTracked() || w.isWhole && !IsUnstructured(w.target.like) {
		opts = append(opts, unobserved{})
	}
	live, err := w.send(func() (client.Object, error) {
		err := w.client.Patch(w.target.quiet(ctx), reply, patch, opts...)
		if patch.sent == 0 {
			return nil, err
		}
		return reply, err
	})
	return live, explainSize(err, patch.sent)
}

// Create creates obj, under the name that it has.
func (w Writer) Create(ctx context.Context, obj *unstructured.Unstructured) (Live, error) {
	return w.send(func() (client.Object, error) {
		return obj, w.client.Create(w.target.quiet(ctx), obj, client.FieldOwner(w.manager), unobserved{})
	})
}

// TryCreate has the server create content under a name, in a dry run, and returns the unstructured result.
func (w Writer) TryCreate(ctx context.Context, content *tree.Node, name string) (client.Object, error) {
	probe, err := w.target.With(content)
	if err != nil {
		return nil, err
	}
	probe.SetName(name)
	_, err = w.To(w.target.Beside(w.target.GVK(), name)).Try().Create(ctx, probe)
	return probe, err
}

// Delete deletes the very version that the server has shown. It is no error if that has gone.
// propagation is always sent, since the default for a Job is to orphan its pods.
func (w Writer) Delete(ctx context.Context, version Fresh, propagation metav1.DeletionPropagation) error {
	target := w.target.Blank()
	target.SetUID(version.object.GetUID())
	opts := []client.DeleteOption{preconditions(version.object), client.PropagationPolicy(propagation)}
	if !w.isTracked() || !w.reader.isCached {
		// A client that reads its own writes would wait for ever for a cache that filters the object out.
		opts = append(opts, unobserved{})
	}
	_, err := w.send(func() (client.Object, error) { return nil, w.client.Delete(w.target.quiet(ctx), target, opts...) })
	return client.IgnoreNotFound(err)
}

// Evict asks for the eviction of the very pod. With a Version, that must be unchanged too.
func (w Writer) Evict(ctx context.Context, pin Pin) error {
	name, pinned := metav1.ObjectMeta{Namespace: w.target.Namespace, Name: w.target.Name}, &metav1.Preconditions{UID: &pin.UID}
	if pin.Version != "" {
		pinned.ResourceVersion = &pin.Version
	}
	eviction, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&policyv1.Eviction{
		TypeMeta: metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"}, ObjectMeta: name, DeleteOptions: &metav1.DeleteOptions{Preconditions: pinned},
	})
	if err == nil { // unstructured, as the scheme may lack both kinds
		err = w.client.SubResource("eviction").Create(ctx, w.target.Unstructured(), &unstructured.Unstructured{Object: eviction})
	}
	return readAgainIfGone(err)
}

// TryDelete has the server check the right to a deletion, and its policies, in a dry run.
func (w Writer) TryDelete(ctx context.Context, propagation metav1.DeletionPropagation) error {
	err := w.Try().client.Delete(w.target.quiet(ctx), w.target.Blank(), client.PropagationPolicy(propagation), unobserved{})
	return readAgainIfGone(w.target.withoutValues(err))
}

func (w Writer) isTracked() bool { return w.reader != nil && !w.isDryRun }

// send makes reads go past the cache until the outcome of a request is known, as its reply may be lost.
func (w Writer) send(request func() (client.Object, error)) (Live, error) {
	var before lastSeen
	if w.isTracked() {
		before = w.reader.seen
		w.reader.remember(lastSeen{version: before.version, uid: before.uid, isGone: before.isGone, isInDoubt: true})
	}
	reply, err := request()
	if w.isTracked() && IsRefusal(err) {
		w.reader.remember(before)
	}
	if err != nil || reply == nil {
		return Live{isFresh: true}, w.target.withoutValues(err)
	}

	live := Live{Object: w.target.withKind(reply), isFresh: true}
	if whole, isWhole := reply.(*unstructured.Unstructured); isWhole {
		if live, err = w.target.fromWhole(whole); err != nil {
			return Live{}, err
		}
	}
	if w.reader != nil && live.whole != nil {
		alignClaimTemplates(live.Object, w.reader.last)
	}
	if w.isTracked() {
		w.reader.saw(live.Object)
	}
	return live, nil
}

// UpdateStatus writes the status of obj, and returns the new resourceVersion. It leaves obj as it is,
// since the reply would undo what the caller has changed outside the status, such as defaults.
func (w Writer) UpdateStatus(ctx context.Context, obj client.Object) (version string, _ error) {
	reply := Copy(obj)
	err := w.client.Status().Update(w.target.quiet(ctx), reply, client.FieldOwner(w.manager))
	return reply.GetResourceVersion(), err
}
