package ensure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workloadkit/workloadkit/readiness"
)

// absent is one attempt of Set.Absent.
func (c *call) absent(ctx context.Context) (outcome, error) {
	c.deletes = true
	if c.set.ensurer.isKnownUninstalled(c.gvk) {
		return outcome{action: Unchanged, status: goneStatus()}, nil
	}
	live, err := c.read(ctx)
	switch {
	case isNotServed(err):
		return c.absentInAnotherVersion(ctx, err)
	case err != nil:
		return outcome{}, err
	case live == nil && c.foreground && !c.direct && !c.seen.gone:
		return outcome{}, errReadAgain // a cache that filters by label may not see it
	case live == nil:
		return outcome{action: Unchanged, status: goneStatus()}, c.abandonReplacement(ctx)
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
	case c.set.paused:
		return c.holdBack(live, "is not deleted"), nil
	case !c.direct:
		return outcome{}, errReadAgain
	case live.GetUID() != c.firstUID:
		return c.skip(live, readiness.ReasonPending, "was not deleted, as it has been replaced since it was read"), nil
	}
	return c.delete(ctx, deletion{live: live, why: isAbsent})
}

// absentInAnotherVersion is for a caller who names policy/v1beta1 on a cluster that
// has only policy/v1. The object is gone for certain only if no version is served.
func (c *call) absentInAnotherVersion(ctx context.Context, cause error) (outcome, error) {
	c.unserved = append(c.unserved, c.gvk.Version)
	versions, err := c.set.ensurer.noteNotServed(c.gvk, cause)
	if err != nil {
		return outcome{}, err
	}
	if len(versions) == 0 {
		return outcome{action: Unchanged, status: goneStatus()}, nil
	}
	next := slices.IndexFunc(versions, func(version string) bool { return !slices.Contains(c.unserved, version) })
	if next < 0 {
		return outcome{}, fmt.Errorf("its kind is installed, but cannot be read in any version: %w", cause)
	}

	c.gvk.Version = versions[next]
	renamed := c.named(&unstructured.Unstructured{})
	renamed.SetUID(c.desired.GetUID())
	c.desired, c.direct = renamed, true
	if err := c.identify(); err != nil {
		return outcome{}, err
	}
	out, err := c.absent(ctx)
	out.object = nil // the caller expects its own Go type
	return out, err
}
