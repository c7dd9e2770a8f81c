package ensure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// create sends one request, which cannot overwrite: an apply with a wrong
// resourceVersion creates a missing object, and conflicts with an existing one.
func (c *call) create(ctx context.Context, inheritance *tree.Node) (outcome, error) {
	pin := c.blank()
	pin.SetResourceVersion(strconv.FormatInt(1<<61+rand.Int64N(1<<61), 10))
	content := c.intent.Create(inheritance)
	created, err := c.send(ctx, types.ApplyPatchType, content, pin, c.set.dryRun)
	if c.set.dryRun && (created == nil && err == nil || c.awaitsPretended(err)) {
		return outcome{action: Created}, nil
	}
	if err != nil {
		return outcome{}, err
	}
	_, err = c.rememberWrite(created)
	return outcome{action: Created, object: created}, err
}

// awaitsPretended reports whether a dry run failed for want of a Namespace or a
// CustomResourceDefinition that the same dry run would have created.
func (c *call) awaitsPretended(err error) bool {
	if apierrors.IsNotFound(err) {
		namespace, _ := c.set.member(identity{GroupKind: schema.GroupKind{Kind: "Namespace"}, name: c.namespace})
		return namespace.pretended
	}
	if !meta.IsNoMatchError(err) {
		return false
	}
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	for id, m := range c.set.members {
		if _, group, _ := strings.Cut(id.name, "."); m.pretended && id.Kind == "CustomResourceDefinition" && group == c.Group {
			return true
		}
	}
	return false
}

func (c *call) update(ctx context.Context, p *plan.Plan, live client.Object) (outcome, error) {
	if err := p.Prepare(); err != nil {
		return outcome{}, err
	}
	if fields := p.Immutable(); len(fields) > 0 {
		return c.recreate(ctx, p, live, fields)
	}
	action := Updated
	if c.standing(live) != adoptable && p.Drifted(c.memo.recallFor(live)) {
		action = Repaired
	}

	reply, err := c.write(ctx, p, live)
	if fields := p.Refused(causes(err)); len(fields) > 0 {
		return c.recreate(ctx, p, live, fields)
	}
	if err != nil {
		return outcome{}, err
	}
	after := p.Merged
	if reply == nil { // a fake client answers no dry run
		reply = live
	} else {
		written, err := c.rememberWrite(reply)
		if err != nil {
			return outcome{}, err
		}
		after = written.Content
	}
	changes := p.Changes(after())
	changes.Managers = slices.Compact(slices.Sorted(slices.Values(append(changes.Managers, c.displaced...))))
	if len(changes.Paths) == 0 {
		action = Unchanged
	}
	return outcome{action: action, object: reply, changes: changes}, nil
}

// write applies the intent, after making room for it if need be.
func (c *call) write(ctx context.Context, p *plan.Plan, live client.Object) (client.Object, error) {
	if !p.NeedsRoom() {
		return c.send(ctx, types.ApplyPatchType, p.Apply(), live, c.set.dryRun)
	}
	// Fields are taken from their owners only for a change that the server will
	// accept. Otherwise the next apply would remove them, whatever it wanted.
	preview, err := c.send(ctx, types.MergePatchType, p.Preview(), live, true)
	if err == nil && !c.set.dryRun {
		live, err = c.makeRoom(ctx, p)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.Join(errReadAgain, err)
	case err != nil || c.set.dryRun:
		return preview, err
	}
	return c.send(ctx, types.ApplyPatchType, p.Apply(), live, false)
}

func (c *call) makeRoom(ctx context.Context, p *plan.Plan) (client.Object, error) {
	patch, err := p.Room()
	if err != nil {
		return nil, err
	}
	c.rememberDoubt()
	c.displaced = append(c.displaced, p.Changes(p.Merged()).Managers...)
	reply := c.blank()
	if err := c.set.ensurer.client.Patch(ctx, reply, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(c.set.ensurer.manager)); err != nil {
		return nil, fmt.Errorf("moving field ownership: %w", err)
	}
	return reply, nil
}

// send patches the object, pinned to pin's UID and resourceVersion. The reply
// is nil if the client gave none.
func (c *call) send(ctx context.Context, patchType types.PatchType, content *tree.Node, pin client.Object, dryRun bool) (client.Object, error) {
	opts := []client.PatchOption{client.FieldOwner(c.set.ensurer.manager)}
	if patchType == types.ApplyPatchType {
		opts = append(opts, client.ForceOwnership)
	} else {
		opts = append(opts, client.FieldValidation("Strict")) // as an apply is
	}
	known := c.memo
	if dryRun {
		opts = append(opts, client.DryRunAll, unobserved{})
	} else {
		c.rememberDoubt()
	}
	reply := c.blank()
	patch := &pinnedPatch{call: c, patchType: patchType, content: content, uid: pin.GetUID(), version: pin.GetResourceVersion()}
	err := c.set.ensurer.client.Patch(ctx, reply, patch, opts...)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		c.remember(known) // these are certain to have had no effect
	}
	if err != nil || !patch.sent {
		return nil, err
	}
	reply.GetObjectKind().SetGroupVersionKind(c.gvk)
	return reply, nil
}

type pinnedPatch struct {
	call      *call
	patchType types.PatchType
	content   *tree.Node
	uid       types.UID
	version   string
	sent      bool
}

func (p *pinnedPatch) Type() types.PatchType { return p.patchType }

func (p *pinnedPatch) Data(obj client.Object) ([]byte, error) {
	p.sent = true
	if first := obj.GetResourceVersion(); first != "" { // the fake client numbers a new object like this
		p.version = first
	}
	return p.call.document(p.content, p.uid, p.version), nil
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
