package ensure

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

// absent is one attempt of Set.Absent.
func (c *call) absent(ctx context.Context) (outcome, error) {
	gone := &readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady}
	live, err := c.read(ctx)
	switch {
	case meta.IsNoMatchError(err):
		return outcome{action: Unchanged, status: gone}, nil
	case err != nil:
		return outcome{}, err
	case live == nil && c.foreground && !c.direct && !c.seen.gone:
		return outcome{}, errReadAgain // a cache that filters by label may not see it
	case live == nil:
		return outcome{action: Unchanged, status: gone}, nil
	}

	// A retry must not delete an object that has taken the place of the one that was meant.
	c.firstUID = cmp.Or(c.firstUID, c.desired.GetUID(), live.GetUID())
	verdict, err := c.checkOwned(live)
	switch {
	case live.GetDeletionTimestamp() != nil:
		return c.skip(live, readiness.ReasonTerminating, "is being deleted"), nil
	case err != nil:
		return outcome{}, err
	case verdict == previousOwner:
		return c.skip(live, readiness.ReasonTerminating, belongsToEarlierOwner), nil
	case !c.direct:
		return outcome{}, errReadAgain
	case live.GetUID() != c.firstUID:
		return c.skip(live, readiness.ReasonPending, "was not deleted, as it has been replaced since it was read"), nil
	}

	remains, err := c.delete(ctx, live, c.propagation())
	if remains == nil {
		return outcome{action: Deleted, object: live, status: gone}, err
	}
	out := c.skip(remains, readiness.ReasonTerminating, "is being deleted")
	out.action = Deleted
	return out, nil
}

// propagation is always sent, since the default for a Job is to orphan its pods.
func (c *call) propagation() metav1.DeletionPropagation {
	if c.foreground {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// delete deletes the very version of live, and returns what remains of it, if anything.
func (c *call) delete(ctx context.Context, live client.Object, propagation metav1.DeletionPropagation) (client.Object, error) {
	if c.set.dryRun {
		if propagation != metav1.DeletePropagationBackground || len(live.GetFinalizers()) > 0 {
			return live, nil
		}
		return nil, nil
	}
	c.willWrite()
	target := c.blank()
	target.SetUID(live.GetUID())
	pin := client.Preconditions{UID: uidPrecondition(live), ResourceVersion: ptr.To(live.GetResourceVersion())}
	if err := c.set.ensurer.client.Delete(ctx, target, pin, client.PropagationPolicy(propagation)); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return c.read(ctx)
}
