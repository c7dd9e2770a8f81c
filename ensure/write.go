package ensure

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// write carries out a decision to apply. It returns the server's reply, or nil if a dry run got none.
func (c *call) write(ctx context.Context, decision plan.Decision, live client.Object) (client.Object, error) {
	if decision.Verdict == plan.Apply {
		return c.patch(ctx, types.ApplyPatchType, decision.Apply, live, c.set.dryRun)
	}
	// Fields are taken from their owners only for a change that the server will
	// accept. Otherwise the next apply would remove them, whatever it wanted.
	preview, err := c.patch(ctx, types.MergePatchType, decision.Preview, live, true)
	if err == nil && !c.set.dryRun {
		live, err = c.transferOwnership(ctx, decision)
	}
	switch {
	case apierrors.IsNotFound(err):
		// It was deleted after we read it. Only an apply would create it again.
		return nil, errors.Join(errReadAgain, err)
	case err != nil || c.set.dryRun:
		return preview, err
	}
	return c.patch(ctx, types.ApplyPatchType, decision.Apply, live, false)
}

func (c *call) transferOwnership(ctx context.Context, decision plan.Decision) (client.Object, error) {
	predicted, err := decision.Changes(nil)
	if err != nil {
		return nil, err
	}
	c.displaced = append(c.displaced, predicted.Managers...)

	c.willWrite()
	reply, patch := c.blank(), client.RawPatch(types.JSONPatchType, decision.OwnershipPatch)
	if err := c.set.ensurer.client.Patch(ctx, reply, patch, client.FieldOwner(c.set.ensurer.manager)); err != nil {
		return nil, fmt.Errorf("moving field ownership: %w", err)
	}
	return reply, nil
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

	reply := c.blank()
	patch := &lazyPatch{patchType: patchType, version: pin.GetResourceVersion(), body: func(version string) []byte {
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
