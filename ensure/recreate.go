package ensure

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/plan"
	"github.com/workloadkit/workloadkit/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// recreate replaces an object whose immutable fields must change, if the caller allows it.
func (c *call) recreate(ctx context.Context, p *plan.Plan, live client.Object, fields []string) (outcome, error) {
	refusal := &ImmutableError{Kind: c.GroupKind, Key: c.key(), Fields: fields}
	switch data := p.Data(); {
	case data != "":
		refusal.wayOut = "replacing the object would delete " + data + ", so only Set.Absent does that"
		return outcome{}, refusal
	case c.recreateIf == nil:
		return outcome{}, refusal
	case !c.direct:
		return outcome{}, errReadAgain
	case !c.recreateIf(live.DeepCopyObject().(client.Object), fields):
		refusal.wayOut = "ensure.RecreateIf declined to replace the object"
		return outcome{}, refusal
	}

	if err := c.bequeath(live); err != nil {
		return outcome{}, err
	}
	if err := c.checkReplacement(ctx, p, live); err != nil {
		return outcome{}, fmt.Errorf("not recreated, as the new object could not be shown to be valid: %w", err)
	}
	propagation := c.propagation()
	if p.KeepsPods() && !c.foreground {
		propagation = metav1.DeletePropagationOrphan
	}
	changes := p.Changes(p.Merged())
	changes.Restarts = changes.Restarts || p.HasPods() && propagation != metav1.DeletePropagationOrphan
	changes.Paths, changes.Managers = fields, nil

	remains, err := c.delete(ctx, live, propagation)
	switch {
	case err != nil:
		return outcome{}, err
	case remains != nil:
		out := c.skip(remains, readiness.ReasonTerminating, "is being deleted, and will be created again once it is gone")
		out.action, out.changes = Deleted, changes
		return out, nil
	case c.set.dryRun:
		return outcome{action: Recreated, changes: changes}, nil
	}
	out, err := c.create(ctx, c.inheritance())
	out.action, out.changes = Recreated, changes
	return out, err
}

// checkReplacement makes sure that the create will work before the old object is deleted.
func (c *call) checkReplacement(ctx context.Context, p *plan.Plan, live client.Object) error {
	content := c.intent.Create(c.inheritance())
	// An apply refuses more than a create does, such as repeated list keys.
	if _, err := c.send(ctx, types.ApplyPatchType, content, live, true); err != nil && !apierrors.IsInvalid(err) {
		return err
	}
	probe := &unstructured.Unstructured{}
	if err := probe.UnmarshalJSON(c.document(p.WithoutHeld(content), "", "")); err != nil {
		return err
	}
	// The name is the last thing that the server checks, after validation and admission.
	err := c.set.ensurer.client.Create(ctx, probe, client.DryRunAll, client.FieldOwner(c.set.ensurer.manager), unobserved{})
	return client.IgnoreAlreadyExists(err)
}

// bequeath remembers what a replacement takes from live, since its deletion may outlast this call.
func (c *call) bequeath(live client.Object) error {
	if c.recreateIf == nil {
		return nil
	}
	if err := c.buildIntent(); err != nil {
		return err
	}
	inheritance, err := c.intent.Inheritance(live)
	if err != nil {
		return err
	}
	known := c.memo
	known.inheritance, known.heir = inheritance, c.set.hash()
	c.remember(known)
	return nil
}

func (c *call) inheritance() *tree.Node {
	if c.recreateIf == nil || c.memo.heir != c.set.hash() {
		return nil
	}
	return c.memo.inheritance
}
