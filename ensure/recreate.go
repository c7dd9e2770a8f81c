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
func (c *call) recreate(ctx context.Context, decision plan.Decision, live client.Object, fields []string) (outcome, error) {
	replacement := decision.Replacement()
	refusal := &ImmutableError{Kind: c.GroupKind, Key: c.key(), Fields: fields}
	switch {
	case replacement.Data != "":
		refusal.wayOut = "replacing the object would delete " + replacement.Data + ", so only Set.Absent does that"
		return outcome{}, refusal
	case c.recreateIf == nil:
		return outcome{}, refusal
	case !c.direct:
		return outcome{}, errReadAgain
	case !c.recreateIf(live.DeepCopyObject().(client.Object), fields):
		refusal.wayOut = "ensure.RecreateIf declined to replace the object"
		return outcome{}, refusal
	}

	c.saveForRecreate(live)
	if err := c.checkReplacement(ctx, replacement, live); err != nil {
		return outcome{}, fmt.Errorf("not recreated, as the new object could not be shown to work: %w", err)
	}
	propagation := c.propagation()
	changes := plan.Changes{Paths: fields, Restarts: replacement.HasPods}
	if replacement.KeepsPods && !c.foreground {
		propagation = metav1.DeletePropagationOrphan
		changes.Restarts = c.keptPodsRoll(ctx, decision, replacement)
	}

	remains, err := c.delete(ctx, live, propagation)
	switch {
	case err != nil:
		return outcome{}, err
	case remains != nil:
		out := c.skip(remains, readiness.ReasonTerminating, willBeCreatedAgain)
		out.action, out.changes = Deleted, changes
		return out, nil
	case c.set.dryRun:
		return outcome{action: Recreated, changes: changes}, nil
	}
	out, err := c.create(ctx)
	out.action, out.changes = Recreated, changes
	return out, err
}

// checkReplacement makes sure that the create will work before the old object is deleted.
func (c *call) checkReplacement(ctx context.Context, replacement plan.Replacement, live client.Object) error {
	if replacement.Unsafe != "" {
		return errors.New(replacement.Unsafe)
	}
	// An apply refuses more than a create does, such as repeated list keys.
	_, err := c.patch(ctx, types.ApplyPatchType, replacement.Content, live, true)
	if err != nil && !apierrors.IsInvalid(err) {
		return err
	}
	// The name is the last thing that the server checks, after validation and admission.
	_, err = c.dryRunCreate(ctx, replacement.Probe, c.name)
	return client.IgnoreAlreadyExists(err)
}

// keptPodsRoll reports whether the replacement's pod template will differ from
// the live one, as it does if others had added to that. If it cannot tell, it says yes.
func (c *call) keptPodsRoll(ctx context.Context, decision plan.Decision, replacement plan.Replacement) bool {
	created, err := c.dryRunCreate(ctx, replacement.Content, "preview-"+rand.String(10))
	if err != nil {
		return true
	}
	changes, err := decision.Changes(created)
	return err != nil || changes.Restarts
}

func (c *call) dryRunCreate(ctx context.Context, content *tree.Node, name string) (client.Object, error) {
	probe := &unstructured.Unstructured{}
	if err := probe.UnmarshalJSON(c.document(content, "", "")); err != nil {
		return nil, err
	}
	probe.SetName(name)
	return probe, c.set.ensurer.client.Create(ctx, probe, client.DryRunAll, client.FieldOwner(c.set.ensurer.manager), unobserved{})
}
