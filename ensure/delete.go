package ensure

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// delete gathers the evidence, and deletes the very version of d.live if the gate
// lets it. The outcome's status is Ready only if the object is gone.
func (c *call) delete(ctx context.Context, d deletion) (outcome, error) {
	e := evidence{why: d.why, readPastCache: c.direct, ownership: c.ownership(d.live)}
	if e.ownership == adoptable && c.adopt {
		e.ownership = ours
	}
	var err error
	d.live, err = c.withContent(ctx, d.live)
	if err != nil {
		return outcome{}, err
	}
	claims, err := c.findClaims(ctx, d)
	if err != nil {
		return outcome{}, err
	}
	e.loss, err = c.findLoss(ctx, d, claims)
	if err != nil {
		return outcome{}, err
	}
	// The owner is read last, to leave it the least time to change.
	e.owner, err = c.checkOwner(ctx, d)
	if err != nil {
		return outcome{}, err
	}

	waitFor, err := gate(e)
	if err != nil {
		return outcome{}, err
	}
	if waitFor != "" {
		return c.skip(d.live, readiness.ReasonPending, waitFor), nil
	}
	// Whatever leads up to a deletion must not be done for one that a policy will refuse.
	hasPreparation := claims.wouldGoAgainstPolicy || d.why == mustBeReplaced
	if hasPreparation && !c.set.dryRun {
		err := c.set.ensurer.client.Delete(ctx, c.blank(), client.PropagationPolicy(c.propagation(d)), client.DryRunAll, unobserved{})
		if err != nil {
			return outcome{}, readAgainIfGone(err)
		}
	}
	if claims.wouldGoAgainstPolicy {
		return c.deleteWithoutClaims(ctx, d, claims)
	}
	return c.sendDelete(ctx, d, c.propagation(d))
}

// propagation is always sent, since the default for a Job is to orphan its pods.
func (c *call) propagation(d deletion) metav1.DeletionPropagation {
	switch {
	case d.keepsPods:
		return metav1.DeletePropagationOrphan
	case c.foreground:
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// withContent reads the whole object if live has only its metadata, and the rest can matter.
func (c *call) withContent(ctx context.Context, live client.Object) (client.Object, error) {
	_, isPartial := live.(*metav1.PartialObjectMetadata)
	rules := kinds.Of(c.GroupKind)
	contentMatters := rules.Data != nil || len(rules.Confidential) > 0
	if !isPartial || !contentMatters {
		return live, nil
	}
	whole := c.named(&unstructured.Unstructured{})
	err := c.set.ensurer.getDirect(ctx, whole)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if whole.GetResourceVersion() != live.GetResourceVersion() {
		return nil, errReadAgain
	}
	c.sources = append(c.sources, whole)
	return whole, nil
}

// sendDelete is for what has passed the gate.
func (c *call) sendDelete(ctx context.Context, d deletion, propagation metav1.DeletionPropagation) (outcome, error) {
	live := d.live
	lingers := propagation != metav1.DeletePropagationBackground || len(live.GetFinalizers()) > 0
	if c.set.dryRun {
		if lingers {
			return c.deleted(d, live), nil
		}
		return c.deleted(d, nil), nil
	}
	if err := c.preparePods(ctx, d, propagation); err != nil {
		return outcome{}, err
	}
	if d.why == mustBeReplaced {
		var err error
		live, err = c.beginReplacement(ctx, live, lingers)
		if err != nil {
			return outcome{}, err
		}
	}

	// If the process dies before the reply, this line is all that tells of the deletion.
	log.FromContext(c.callerContext).Info("Deleting an object", "object", c.String(), "reason", string(d.why))
	c.willWrite()
	target := c.blank()
	target.SetUID(live.GetUID())
	pin := client.Preconditions{UID: uidPrecondition(live), ResourceVersion: ptr.To(live.GetResourceVersion())}
	opts := []client.DeleteOption{pin, client.PropagationPolicy(propagation)}
	if !c.inCache {
		// A client that reads its own writes would wait for ever for a cache that filters the object out.
		opts = append(opts, unobserved{})
	}
	deleteErr := client.IgnoreNotFound(c.set.ensurer.client.Delete(ctx, target, opts...))
	if isRefusal(deleteErr) || overtaken(deleteErr) {
		c.forgetReplacedObject()
		return outcome{}, deleteErr
	}

	// After a time-out, only this read shows whether the object was deleted.
	remains, readErr := c.read(ctx)
	isGone := remains == nil || remains.GetUID() != live.GetUID()
	isLeaving := isGone || remains.GetDeletionTimestamp() != nil
	isConfirmed := readErr == nil && isLeaving
	if deleteErr == nil || isConfirmed {
		c.unreported = ptr.To(c.deleted(d, nil))
	}
	if err := cmp.Or(deleteErr, readErr); err != nil {
		return outcome{}, err
	}
	return c.deleted(d, remains), nil
}

// deleted is the outcome of a deletion. remains is what is left of the object, or nil.
func (c *call) deleted(d deletion, remains client.Object) outcome {
	if remains == nil {
		return outcome{action: Deleted, object: d.live, changes: d.changes, status: goneStatus()}
	}
	message := "is being deleted"
	if d.why == mustBeReplaced || d.why == runIsOver {
		message = willBeCreatedAgain
	}
	out := c.skip(remains, readiness.ReasonTerminating, message)
	out.action, out.changes = Deleted, d.changes
	return out
}

func goneStatus() *readiness.Status {
	return &readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady}
}

func (o outcome) isGone() bool { return o.action == Deleted && o.status.Ready() }

// mark sets plan.DeletionAnnotation on the very version of live, along with the fields in spec, and returns the reply.
func (c *call) mark(ctx context.Context, live client.Object, value string, spec ...*tree.Node) (client.Object, error) {
	content := &tree.Node{Kind: tree.Object}
	content.Put(tree.NewString(plan.DeletionAnnotation, value), "metadata", "annotations")
	for _, field := range spec {
		content.Put(field, "spec")
	}
	reply, err := c.patch(ctx, types.MergePatchType, content, live, false)
	if apierrors.IsNotFound(err) {
		return nil, errors.Join(errReadAgain, err)
	}
	return reply, err
}
