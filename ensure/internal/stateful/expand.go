package stateful

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

func listVolumes(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, sizes claimSizes) ([]volume, error) {
	claims, err := statefulset.Claims(ctx, &a.Reader)
	if err != nil {
		return nil, fmt.Errorf("listing its volume claims: %w", err)
	}
	return volumesOf(set, sizes, claims), nil
}

// volumesToGrow lists a StatefulSet's volumes, unless it finds an obstacle to the growth of one.
func volumesToGrow(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, sizes claimSizes) (_ []volume, obstacle string, _ error) {
	volumes, err := listVolumes(ctx, a, set, sizes)
	for _, v := range volumes {
		if obstacle, err := obstacleToGrowth(ctx, a, v); err != nil || obstacle != "" {
			return nil, obstacle, err
		}
	}
	return volumes, "", err
}

// obstacleToGrowth says why a claim that is too small can never grow as things are, or returns "".
func obstacleToGrowth(ctx context.Context, a *replace.Attempt, v volume) (string, error) {
	if !v.isTooSmall() {
		return "", nil
	}
	// The server refuses any resize of a claim that is not bound yet, so for that only the class can tell.
	className := ptr.Deref(v.claim.Spec.StorageClassName, "")
	isFixed, err := isKnownNotToExpand(ctx, a, className)
	if isFixed {
		return fmt.Sprintf("claim %s cannot grow: its storage class %s does not allow volume expansion", v.claim.Name, className), nil
	}
	if err != nil || !v.isBound() {
		return "", err
	}
	err = sendSize(ctx, a.Writer.Try().To(a.Beside(kubeio.Claim, v.claim.Name)), v)
	if kubeio.IsNotExpandable(err) {
		return fmt.Sprintf("claim %s cannot grow: it has no storage class that allows volume expansion", v.claim.Name), nil
	}
	return "", err
}

func isKnownNotToExpand(ctx context.Context, a *replace.Attempt, className string) (bool, error) {
	if className == "" {
		return false, nil
	}
	target := a.Beside(storagev1.SchemeGroupVersion.WithKind("StorageClass"), className)
	target.Namespace = ""
	live, err := a.Reader.Beside(ctx, target)
	if kubeio.CannotRead(err) {
		a.LogMissingRight(ctx, "get", "storageclasses", "see whether a claim that is not bound yet will be able to grow")
		return false, nil
	}
	if err != nil || live.Object == nil {
		return false, err
	}
	class, err := kubeio.As[*storagev1.StorageClass](live.Object)
	return err == nil && !ptr.Deref(class.AllowVolumeExpansion, false), err
}

// grow asks for the size on each claim that is too small, and reports that.
func grow(ctx context.Context, a *replace.Attempt, volumes ...volume) error {
	for _, v := range volumes {
		if !v.isTooSmall() || !v.isBound() {
			continue
		}
		target := a.Beside(kubeio.Claim, v.claim.Name)
		if err := sendSize(ctx, a.Writer.To(target), v); err != nil {
			return err
		}
		grown := converge.Write{Action: converge.Updated, Changes: plan.Changes{Paths: []string{sizePath}}}
		a.Set.NewCall(target, owner.Child{}).Finish(ctx, converge.Outcome{Write: grown, Object: v.claim})
	}
	return nil
}

// sendSize is pinned to the claim's version, as someone may be making it larger still.
func sendSize(ctx context.Context, writer kubeio.Writer, v volume) error {
	patch := &tree.Node{Kind: tree.Object}
	patch.Put(tree.NewString("storage", v.size.String()), "spec", "resources", "requests")
	if _, err := writer.Merge(ctx, patch, kubeio.Pin{UID: v.claim.UID, Version: v.claim.ResourceVersion}); err != nil {
		return fmt.Errorf("growing claim %s: %w", v.claim.Name, err)
	}
	return nil
}
