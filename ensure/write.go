package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// write carries out a decision to apply. It returns the server's reply, or nil if a dry run got none.
func (c *call) write(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	if decision.Verdict == plan.Apply {
		return c.apply(ctx, decision, live)
	}
	// Fields are taken from their owners only for a change that the server will
	// accept. Otherwise the next apply would remove them, whatever it wanted.
	preview, err := c.patch(ctx, types.MergePatchType, decision.Preview, live, true)
	if err != nil || c.set.dryRun {
		return preview, readAgainIfGone(err)
	}
	transferred, err := c.transferOwnership(ctx, decision, live)
	switch {
	case isDeniedByAdmission(err) && !c.changedFirst:
		return c.changeFirst(ctx, decision, live, err)
	case err != nil:
		return nil, readAgainIfGone(err)
	case wasDryRun(live, transferred) && preview != nil && !isFake(live):
		return preview, nil // the client makes every request a dry run
	}
	return c.apply(ctx, decision, transferred)
}

// wasDryRun reports whether an ownership patch has had an effect that the server has not stored.
func wasDryRun(live, reply client.Object) bool {
	hasEffect := !equality.Semantic.DeepEqual(live.GetManagedFields(), reply.GetManagedFields())
	return hasEffect && reply.GetResourceVersion() == live.GetResourceVersion()
}

// readAgainIfGone is for a patch of an object that was deleted after we read it. Only an apply would create it again.
func readAgainIfGone(err error) error {
	if apierrors.IsNotFound(err) && !isNotServed(err) {
		return errors.Join(errReadAgain, err)
	}
	return err
}

func (c *call) apply(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	if c.isBusy() && !c.set.dryRun {
		return c.applyToBusyObject(ctx, decision, live)
	}
	return c.patch(ctx, types.ApplyPatchType, decision.Apply, live, c.set.dryRun)
}

func (c *call) transferOwnership(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	predicted, err := decision.Changes(nil)
	if err != nil {
		return nil, err
	}
	c.displaced = append(c.displaced, predicted.Managers...)
	reply, err := c.sendJSONPatch(ctx, live, decision.OwnershipPatch)
	if err != nil {
		return nil, fmt.Errorf("moving field ownership: %w", err)
	}
	c.updatesByTransfer = c.actionOf(decision, live) == Updated
	c.hasBegunAdoption = c.adopts()
	return reply, nil
}

// changeFirst is for a policy that forbids what the object has now, such as an image tagged
// latest. The ownership patch leaves that image in place, and so is refused. The change
// itself must go first, as the merge patch that has just passed as a dry run.
func (c *call) changeFirst(ctx context.Context, decision plan.Decision, live client.Object, refusal error) (client.Object, error) {
	// A merge patch replaces lists whole, so it must not be made from a Go type that lacks newer fields.
	whole, err := c.readWhole(ctx, live)
	if err != nil {
		return nil, err
	}
	onWhole, err := c.decide(ctx, whole)
	if err != nil || onWhole.Preview == nil {
		return nil, cmp.Or(err, refusal)
	}
	first := onWhole.FirstChange()
	changed, err := c.mergePatch(ctx, first, whole)
	if isDeniedByAdmission(err) && !tree.Equal(first, onWhole.Preview) {
		// The policy forbids the very content that was kept in doubt, and that we do not want.
		changed, err = c.mergePatch(ctx, onWhole.Preview, whole)
	}
	if err != nil {
		return nil, readAgainIfGone(err)
	}
	c.changedFirst = true
	// Not onWhole: what has changed is found between two objects of the caller's Go type.
	return c.writeAgain(ctx, decision, changed)
}

// finishWrite sends a second write where the reply to the first shows that one is needed.
func (c *call) finishWrite(ctx context.Context, decision plan.Decision, reply client.Object) (client.Object, error) {
	if c.set.dryRun || isFake(reply) {
		return reply, nil
	}
	survivors, err := decision.Survivors(reply)
	if err != nil {
		return nil, err
	}
	if len(survivors) == 0 && !decision.SendsMore {
		return reply, nil
	}
	c.observed.Survivors = survivors
	return c.writeAgain(ctx, decision, reply)
}

// writeAgain decides on the reply to a write. It does not start the call over on
// a conflict, as only this attempt knows what is left to do.
func (c *call) writeAgain(ctx context.Context, first plan.Decision, reply client.Object) (client.Object, error) {
	if err := c.noteHalfWritten(first, reply); err != nil {
		return nil, err
	}
	c.direct = true
	for attempt := 1; ; attempt++ {
		c.noOp = noOp{}
		decision, err := c.decide(ctx, reply)
		if err != nil || decision.Verdict == plan.UpToDate || decision.Verdict == plan.Immutable {
			return reply, err
		}
		written, err := c.write(ctx, decision, reply)
		if !overtaken(err) || attempt == maxAttempts {
			return written, err
		}
		current, err := c.read(ctx)
		if err != nil {
			return nil, err
		}
		if current == nil || !hasOnlyNewStatus(reply, current) {
			return nil, errReadAgain
		}
		c.overtakenByStatus++
		reply = current
	}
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
	return c.patchAs(ctx, c.set.ensurer.manager, patchType, content, pin, dryRun)
}

func (c *call) patchAs(ctx context.Context, manager string, patchType types.PatchType, content *tree.Node, pin client.Object, dryRun bool) (client.Object, error) {
	opts := []client.PatchOption{client.FieldOwner(manager)}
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
