package remove

import (
	"cmp"
	"context"
	"fmt"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/saved"
	"github.com/workloadkit/workloadkit/readiness"
)

// Absent deletes the call's object, in whichever API version is served. If the caller's object has a UID, only that one goes.
func Absent(ctx context.Context, call *converge.Call, copies *saved.Memory, isForeground bool) (converge.Outcome, error) {
	cluster := call.Set.Cluster
	gone := converge.Outcome{Write: converge.Write{Action: converge.Unchanged}, Status: converge.Ready("")}
	if cluster.IsKnownUninstalled(call.GVK()) {
		return gone, nil
	}
	out, cause := absentAsNamed(ctx, call, copies, isForeground)
	if !kubeio.IsNotServed(cause) {
		return out, cause
	}

	// The caller names policy/v1beta1 on a cluster that has only policy/v1. The object is gone for certain only if no version is served.
	versions, err := cluster.NoteNotServed(call.GVK(), cause)
	if err != nil {
		return converge.Outcome{}, fmt.Errorf("%s: %w", call.Identity, err)
	}
	if len(versions) == 0 {
		return call.Finish(ctx, gone), nil
	}
	for _, version := range versions {
		if version == call.Version {
			continue
		}
		renamed := call.Beside(call.WithVersion(version), call.Name).Unstructured()
		target, err := cluster.Identify(renamed)
		if err != nil {
			return converge.Outcome{}, fmt.Errorf("%s: %w", call.Identity, err)
		}
		other := call.Set.NewCall(target, call.Child)
		other.Reader.PassCache()
		if out, err := absentAsNamed(ctx, other, copies, isForeground); !kubeio.IsNotServed(err) {
			out.Object = nil // the caller expects its own Go type
			return out, err
		}
	}
	return converge.Outcome{}, fmt.Errorf("%w; its kind is installed, but cannot be read in any version", cause)
}

func absentAsNamed(ctx context.Context, call *converge.Call, copies *saved.Memory, isForeground bool) (converge.Outcome, error) {
	// A later attempt must not delete an object that has taken the place of the one that was meant.
	meant := call.Child.Given.GetUID()
	return call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		live := a.Live.Object
		if live == nil {
			return converge.Outcome{Status: converge.Ready("")}, copies.Slot(call).Discard(ctx, nil)
		}
		meant = cmp.Or(meant, live.GetUID())
		ownership, err := a.Child.Check(a.Live)
		switch {
		case live.GetDeletionTimestamp() != nil:
			err = a.Wait(readiness.ReasonTerminating, isBeingDeleted)
		case err != nil:
		case ownership == owner.EarlierOwner:
			err = a.WaitForCollector()
		case a.Set.IsPaused:
			err = a.HoldBack("is not deleted")
		case a.Live.IsFresh() && live.GetUID() != meant:
			err = a.Wait(readiness.ReasonPending, "was not deleted, as it has been replaced since it was read")
		default:
			return ForGood(ctx, a, copies.Slot(call), Deletion{Why: isAbsent, Propagation: Propagation(isForeground)})
		}
		return converge.Outcome{}, err
	})
}
