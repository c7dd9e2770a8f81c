package ensure

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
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
		return outcome{}, fmt.Errorf("not recreated, as the new object could not be shown to work: %w", err)
	}
	propagation := c.propagation()
	changes := plan.Changes{Paths: fields, Restarts: p.HasPods()}
	if p.KeepsPods() && !c.foreground {
		propagation, changes.Restarts = metav1.DeletePropagationOrphan, c.keptPodsRoll(ctx, p)
	}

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
	if reason := p.Unsafe(content); reason != "" {
		return errors.New(reason)
	}
	// An apply refuses more than a create does, such as repeated list keys.
	if _, err := c.send(ctx, types.ApplyPatchType, content, live, true); err != nil && !apierrors.IsInvalid(err) {
		return err
	}
	// The name is the last thing that the server checks, after validation and admission.
	_, err := c.pretendToCreate(ctx, p.WithoutHeld(content), c.name)
	return client.IgnoreAlreadyExists(err)
}

// keptPodsRoll reports whether the replacement's pod template will differ from
// the live one, as it does if others had added to that. In doubt it says yes.
func (c *call) keptPodsRoll(ctx context.Context, p *plan.Plan) bool {
	created, err := c.pretendToCreate(ctx, c.intent.Create(c.inheritance()), "preview-"+rand.String(10))
	if err != nil {
		return true
	}
	replacement, err := c.intent.Against(created)
	return err != nil || p.Changes(replacement.Content()).Restarts
}

func (c *call) pretendToCreate(ctx context.Context, content *tree.Node, name string) (client.Object, error) {
	probe := &unstructured.Unstructured{}
	if err := probe.UnmarshalJSON(c.document(content, "", "")); err != nil {
		return nil, err
	}
	probe.SetName(name)
	return probe, c.set.ensurer.client.Create(ctx, probe, client.DryRunAll, client.FieldOwner(c.set.ensurer.manager), unobserved{})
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
