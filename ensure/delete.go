package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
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
	if err := c.growVolumes(ctx, d.volumes); err != nil {
		return outcome{}, err
	}
	if wait, err := c.retainClaims(ctx, d); wait != nil || err != nil {
		return ptr.Deref(wait, outcome{}), err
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
		live, err = c.beginReplacement(ctx, d, lingers)
		if err != nil {
			return outcome{}, err
		}
	} else if err := c.abandonHandover(ctx, live); err != nil {
		return outcome{}, err
	}

	// If the process dies before the reply, this line is all that tells of the deletion.
	log.FromContext(c.callerContext).Info("Deleting an object", "object", c.String(), "reason", string(d.why))
	deleteErr := c.deleteVersion(ctx, live, propagation)
	// A controller may answer our annotation with a new status, as that of a Deployment
	// does. Starting over would set the annotation again, and lose the same race.
	for attempt := 1; d.isSaved && overtaken(deleteErr) && attempt < maxAttempts; attempt++ {
		current, err := c.read(ctx)
		if err != nil || current == nil || !hasOnlyNewStatus(live, current) {
			break
		}
		live = current
		deleteErr = c.deleteVersion(ctx, live, propagation)
	}
	if isRefusal(deleteErr) || overtaken(deleteErr) {
		c.forgetReplacedObject()
		if c.handover != nil && !c.handover.Marked { // nothing would lead a later call to it
			return outcome{}, cmp.Or(c.deleteHandover(ctx), deleteErr)
		}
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

func (c *call) deleteVersion(ctx context.Context, live client.Object, propagation metav1.DeletionPropagation) error {
	c.willWrite()
	target := c.blank()
	target.SetUID(live.GetUID())
	pin := client.Preconditions{UID: uidPrecondition(live), ResourceVersion: ptr.To(live.GetResourceVersion())}
	opts := []client.DeleteOption{pin, client.PropagationPolicy(propagation)}
	if !c.inCache {
		// A client that reads its own writes would wait for ever for a cache that filters the object out.
		opts = append(opts, unobserved{})
	}
	return client.IgnoreNotFound(c.set.ensurer.client.Delete(ctx, target, opts...))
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

// deleteHandover deletes the very version of c.handover that was read or saved, if there is one.
func (c *call) deleteHandover(ctx context.Context) error {
	if c.handover == nil {
		return nil
	}
	holder := c.handover.holder
	e := evidence{why: isSpentRecord, readPastCache: true}
	if holder.GetLabels()[handoverLabel] == c.set.label {
		e.ownership = ours
	}
	if _, err := gate(e); err != nil {
		return err
	}
	log.FromContext(c.callerContext).V(1).Info("Deleting a saved copy", "object", c.String(), "name", holder.GetName())
	target, ctx := c.blankHolder(ctx)
	pin := client.Preconditions{UID: uidPrecondition(holder), ResourceVersion: ptr.To(holder.GetResourceVersion())}
	err := c.set.ensurer.client.Delete(ctx, target, pin, unobserved{})
	if isDeniedByAdmission(err) {
		c.voidHandover(ctx, err)
	} else if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting its saved copy: %w", err)
	}
	c.handover = nil
	return nil
}

// deleteWitness is for one that the garbage collector would leave, as after a deletion that orphans.
// It only logs an error, as no later reconcile will come.
func (s *Set) deleteWitness(ctx context.Context, witness client.Object) {
	e := evidence{why: isSpentRecord, readPastCache: true}
	if witness.GetLabels()[witnessLabel] == s.label {
		e.ownership = ours
	}
	_, err := gate(e)
	if err == nil {
		err = s.ensurer.client.Delete(ctx, witness, client.Preconditions{UID: uidPrecondition(witness)}, unobserved{})
	}
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot delete a ConfigMap that is no longer needed; delete it by hand", "name", witness.GetName())
	}
}

// tryToDeleteHandover is a dry run. The server checks the right before it looks for the object.
func (c *call) tryToDeleteHandover(ctx context.Context) error {
	target, ctx := c.blankHolder(ctx)
	return client.IgnoreNotFound(c.set.ensurer.client.Delete(ctx, target, client.DryRunAll, unobserved{}))
}

// mark sets annotations on the very version of live, along with the fields in spec, and returns the reply.
func (c *call) mark(ctx context.Context, live client.Object, annotations map[string]string, spec ...*tree.Node) (client.Object, error) {
	return c.sendMarks(ctx, live, annotations, false, spec...)
}

func (c *call) sendMarks(ctx context.Context, live client.Object, annotations map[string]string, dryRun bool, spec ...*tree.Node) (client.Object, error) {
	content := &tree.Node{Kind: tree.Object}
	for name, value := range annotations {
		content.Put(tree.NewString(name, value), "metadata", "annotations")
	}
	for _, field := range spec {
		content.Put(field, "spec")
	}
	reply, err := c.patch(ctx, types.MergePatchType, content, live, dryRun)
	if apierrors.IsNotFound(err) {
		return nil, errors.Join(errReadAgain, err)
	}
	return reply, err
}
