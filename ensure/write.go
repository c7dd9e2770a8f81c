package ensure

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// write carries out a decision to apply or to patch. It returns the server's reply, or nil if a dry run got none.
func (c *call) write(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	if decision.Verdict == plan.Apply {
		return c.patch(ctx, types.ApplyPatchType, decision.Apply, live, c.set.dryRun)
	}
	if isFake(live) && c.set.dryRun {
		return nil, nil // the fake client answers no dry run
	}
	whole, err := c.readWhole(ctx, live)
	if err != nil {
		return nil, err
	}
	changed, err := c.patchContent(ctx, decision, whole)
	if err != nil {
		return nil, err
	}
	reply, err := c.asCallersType(changed)
	// A client from client.NewDryRunClient shows changes that the server has not stored.
	wasDryRun := changed.GetResourceVersion() == whole.GetResourceVersion() && contentHash(changed) != contentHash(whole)
	if err != nil || c.set.dryRun || wasDryRun {
		return reply, err
	}
	if err := c.noteHalfWritten(decision, reply); err != nil {
		return nil, err
	}
	c.forgetNoOp() // the record of the last apply says nothing of the interim entry
	if isFake(live) {
		return c.patch(ctx, types.ApplyPatchType, decision.Owned, reply, false)
	}
	return c.recordOwnership(ctx, decision, changed)
}

// patchContent gives the object its final content, and returns it.
func (c *call) patchContent(ctx context.Context, decision plan.Decision, whole *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	manager := c.set.ensurer.manager
	var applied client.Object
	if decision.NeedsDryRun {
		reply, err := c.dryRunApply(ctx, manager, decision.Apply, whole)
		if err == nil {
			applied = reply
		} else if !isTurnedDown(err) { // it may well be, over the very fields that the patch removes
			return nil, err
		}
	}
	operations, err := decision.ContentPatch(whole, applied)
	if err != nil || len(operations) == 0 {
		return whole, err
	}
	send := func(manager string, dryRun bool) (*unstructured.Unstructured, error) {
		changed := &unstructured.Unstructured{}
		return changed, readAgainIfChanged(c.sendOperations(ctx, manager, c.named(changed), operations, dryRun))
	}
	if isFake(whole) { // where an apply follows, which would leave an interim entry in place
		return send(manager, false)
	}
	// A policy may know us by our field manager, and the interim one must not get round it.
	changed, err := send(manager, true)
	if err != nil || c.set.dryRun {
		return changed, err
	}
	return send(marks.InterimManager(manager), false)
}

// recordOwnership gives the object the entry that an apply would have left.
func (c *call) recordOwnership(ctx context.Context, decision plan.Decision, changed *unstructured.Unstructured) (client.Object, error) {
	applied, err := c.dryRunApply(ctx, marks.CheckManager, decision.Owned, changed)
	if err != nil {
		return nil, err
	}
	operations, err := decision.OwnershipPatch(changed, applied, time.Now())
	if err != nil {
		return nil, err
	}
	reply := c.blank()
	if err := c.sendOperations(ctx, c.set.ensurer.manager, reply, operations, false); err != nil {
		return nil, readAgainIfChanged(err)
	}
	return withKind(reply, c.gvk), nil
}

// dryRunApply is forced, and pinned to the UID alone.
func (c *call) dryRunApply(ctx context.Context, manager string, content *tree.Node, live client.Object) (client.Object, error) {
	reply := c.named(&unstructured.Unstructured{})
	apply := client.RawPatch(types.ApplyPatchType, c.document(content, live.GetUID(), ""))
	return reply, c.set.ensurer.client.Patch(ctx, reply, apply, client.FieldOwner(manager), client.ForceOwnership, client.DryRunAll, unobserved{})
}

// readAgainIfGone is for a patch of an object that was deleted after we read it. Only an apply would create it again.
func readAgainIfGone(err error) error {
	if apierrors.IsNotFound(err) && !isNotServed(err) {
		return errors.Join(errReadAgain, err)
	}
	return err
}

// finishWrite starts the call over, once, if the reply still has fields that were to go.
func (c *call) finishWrite(decision plan.Decision, reply client.Object) (client.Object, error) {
	if c.set.dryRun || isFake(reply) {
		return reply, nil
	}
	survivors, err := decision.Survivors(reply)
	if err != nil {
		return nil, err
	}
	if len(survivors) == 0 || c.observed.Survivors != nil {
		return reply, nil
	}
	c.observed.Survivors = survivors
	return nil, cmp.Or(c.noteHalfWritten(decision, reply), errReadAgain)
}

// noteHalfWritten keeps what the first of two writes has changed. If the second makes the call start over, it is reported all the same.
func (c *call) noteHalfWritten(decision plan.Decision, reply client.Object) error {
	changes, err := decision.Changes(reply)
	c.halfWritten.action = cmp.Or(c.halfWritten.action, c.actionOf(decision, c.lastLive))
	c.halfWritten.adopted = c.halfWritten.adopted || c.adopts()
	c.halfWritten.changes = mergeChanges(c.halfWritten.changes, changes)
	return err
}

func mergeChanges(a, b plan.Changes) plan.Changes {
	return plan.Changes{
		Paths:    sets.List(sets.New(a.Paths...).Insert(b.Paths...)),
		Managers: sets.List(sets.New(a.Managers...).Insert(b.Managers...)),
		Restarts: a.Restarts || b.Restarts,
	}
}

// patch sends content, pinned to pin's UID and resourceVersion. The reply is nil if a dry run got none.
func (c *call) patch(ctx context.Context, patchType types.PatchType, content *tree.Node, pin client.Object, dryRun bool) (client.Object, error) {
	opts := []client.PatchOption{client.FieldOwner(c.set.ensurer.manager)}
	if patchType == types.ApplyPatchType {
		opts = append(opts, client.ForceOwnership)
	} else {
		opts = append(opts, client.FieldValidation("Strict")) // as an apply is
	}
	before := c.seen
	if dryRun {
		opts = append(opts, client.DryRunAll, unobserved{})
	} else {
		c.willWrite()
	}

	version := pin.GetResourceVersion()
	if dryRun && c.isBusy() {
		version = ""
	}
	reply := c.blank()
	patch := &lazyPatch{patchType: patchType, version: version, body: func(version string) []byte {
		return c.document(content, pin.GetUID(), version)
	}}
	err := c.set.ensurer.client.Patch(ctx, reply, patch, opts...)
	if isRefusal(err) {
		c.rememberSeen(before)
	}
	if err != nil || !patch.sent {
		return nil, err
	}
	return withKind(reply, c.gvk), nil
}

// document returns content as the JSON of the call's object.
func (c *call) document(content *tree.Node, uid types.UID, version string) []byte {
	root, metadata := content.Shell(), &tree.Node{Name: "metadata", Kind: tree.Object}
	root.Children = append(root.Children, content.Children...)
	metadata.Children = append(metadata.Children, content.Get("metadata").Items()...)
	for name, value := range map[string]string{"name": c.name, "namespace": c.namespace, "uid": string(uid), "resourceVersion": version} {
		if value != "" {
			metadata.Put(tree.NewString(name, value))
		}
	}
	root.Put(metadata)
	root.Put(tree.NewString("apiVersion", c.gvk.GroupVersion().String()))
	root.Put(tree.NewString("kind", c.gvk.Kind))
	return root.AppendJSON(make([]byte, 0, 2048))
}
