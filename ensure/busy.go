package ensure

import (
	"context"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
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
		return c.patchAs(ctx, plan.InterimManager(c.set.ensurer.manager), types.MergePatchType, content, whole, false)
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
	return c.patchIfUnchanged(ctx, plan.InterimManager(c.set.ensurer.manager), seen, operationsBetween(seen, after), reply)
}
