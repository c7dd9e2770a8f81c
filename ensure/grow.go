package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// GrowClaims lets the claim templates of a StatefulSet ask for more storage. It grows the
// existing claims, those of scaled-down pods too, and replaces the StatefulSet over its
// running pods with a copy that has the new sizes. No pod restarts, no claim is deleted or
// made smaller, and the process may die at any point. The result is not ready until the
// volumes have the capacity. During a rollout the claims grow at once, and the
// StatefulSet is replaced when that is over.
//
// A shrink, or a storage class that cannot expand, is an [*ImmutableError], and nothing
// changes. So is any other change of a template, unless [Recreate] is given too.
//
// It needs the rights to delete the StatefulSet, to list and patch claims, and to get, create
// and delete ConfigMaps, in one of which the StatefulSet is kept while it is replaced.
//
// On a PersistentVolumeClaim, GrowClaims makes the desired size mean "at least".
func GrowClaims() Option { return func(o *options) { o.growClaims = true } }

const sizePath = "spec.resources.requests.storage"

// A resize is a change of the sizes in a StatefulSet's claim templates. The zero value is none.
type resize struct {
	sizes        claimSizes // all that the new StatefulSet has
	shrink       string     // describes a template that asks for less, or is ""
	isOnlyChange bool       // of an immutable field
}

// advice is the way out for a caller whose options do not allow the change, or "" for the usual one.
func (r resize) advice() string {
	if r.isOnlyChange && r.shrink == "" {
		return "use ensure.GrowClaims to grow its volumes, as ensure.Recreate gives the size only to new claims"
	}
	if r.isOnlyChange {
		return "ensure.GrowClaims cannot shrink a volume, and ensure.Recreate gives the size only to new claims"
	}
	return ""
}

func (c *call) findResize(live client.Object, replacement plan.Replacement, immutable *ImmutableError) (resize, error) {
	isSize := func(path string) bool {
		return strings.HasPrefix(path, "spec.volumeClaimTemplates[") && strings.HasSuffix(path, "]."+sizePath)
	}
	if c.GroupKind != statefulSetKind || !slices.ContainsFunc(immutable.Paths, isSize) {
		return resize{}, nil
	}
	old, err := asStatefulSet(live)
	if err != nil {
		return resize{}, err
	}
	var next appsv1.StatefulSet
	if err := utiljson.Unmarshal(replacement.Content.AppendJSON(nil), &next); err != nil {
		return resize{}, err
	}

	r := resize{sizes: sizesOf(&next), isOnlyChange: !slices.ContainsFunc(immutable.Paths, func(path string) bool { return !isSize(path) })}
	for _, template := range old.Spec.VolumeClaimTemplates {
		before := template.Spec.Resources.Requests.Storage()
		after, stays := r.sizes[template.Name]
		if stays && after.Cmp(*before) < 0 {
			r.shrink = fmt.Sprintf("claim template %s asks for %s after %s", template.Name, &after, before)
		}
	}
	return r, nil
}

// planGrowth adds the claims that are to grow to the deletion of a StatefulSet, and the copy that is to replace it.
func (c *call) planGrowth(ctx context.Context, d *deletion, r resize, immutable *ImmutableError) error {
	set, err := asStatefulSet(d.live)
	if err != nil {
		return err
	}
	claims, err := c.claimsInNamespace(ctx)
	if err != nil {
		return fmt.Errorf("listing its volume claims: %w", err)
	}
	d.volumes = volumesOf(set, r.sizes, claims)
	for _, v := range d.volumes {
		obstacle, err := c.obstacleToGrowth(ctx, v)
		if err != nil {
			return err
		}
		if obstacle != "" {
			return immutable.withWayOut("nothing was changed, as " + obstacle + "; undo the change, or allow volume expansion in the class")
		}
	}
	if !r.isOnlyChange || isFake(d.live) {
		return nil
	}

	d.copy, err = c.copyWithSizes(ctx, d.live, r.sizes)
	if err != nil {
		return err
	}
	err = c.checkCopy(ctx, d.live, d.copy)
	d.changes.Restarts = errors.Is(err, errCopyWouldRoll)
	switch {
	case !d.changes.Restarts:
		return err
	case c.allowsRecreate(d.live, immutable):
		return nil
	}
	return immutable.withWayOut("nothing was changed, as " + err.Error() + "; add ensure.Recreate to accept that")
}

// obstacleToGrowth says why a claim that is too small can never grow as things are, or returns "".
func (c *call) obstacleToGrowth(ctx context.Context, v volume) (string, error) {
	if !v.isTooSmall() {
		return "", nil
	}
	// The server refuses any resize of a claim that is not bound yet, so for that only the class can tell.
	className := ""
	if v.claim.Spec.StorageClassName != nil {
		className = *v.claim.Spec.StorageClassName
	}
	isFixed, err := c.isKnownNotToExpand(ctx, className)
	if err != nil {
		return "", err
	}
	if isFixed {
		return fmt.Sprintf("claim %s cannot grow: its storage class %s does not allow volume expansion", v.claim.Name, className), nil
	}
	if !v.isBound() {
		return "", nil
	}
	err = c.sendSize(ctx, v, client.DryRunAll)
	if isNotExpandable(err) {
		return fmt.Sprintf("claim %s cannot grow: it has no storage class that allows volume expansion", v.claim.Name), nil
	}
	return "", err
}

// isNotExpandable recognizes the refusal by the admission plugin PersistentVolumeClaimResize.
func isNotExpandable(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "must support resize")
}

func (c *call) isKnownNotToExpand(ctx context.Context, className string) (bool, error) {
	if className == "" {
		return false, nil
	}
	class := &unstructured.Unstructured{}
	class.SetGroupVersionKind(storagev1.SchemeGroupVersion.WithKind("StorageClass"))
	class.SetName(className)
	err := c.getOther(ctx, class)
	if cannotList(err) {
		c.logMissingRight("get", "storageclasses", "see whether a claim that is not bound yet will be able to grow")
		return false, nil
	}
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	allows, _, err := unstructured.NestedBool(class.Object, "allowVolumeExpansion")
	return !allows, err
}

// growVolumes asks for the size on each claim that is too small, and reports that.
func (c *call) growVolumes(ctx context.Context, volumes []volume) error {
	for _, v := range volumes {
		if !v.isTooSmall() || !v.isBound() {
			continue
		}
		if !c.set.dryRun {
			if err := c.sendSize(ctx, v); err != nil {
				return err
			}
		}
		grown := outcome{action: Updated, object: v.claim, changes: plan.Changes{Paths: []string{sizePath}}}
		c.about(claimKind, v.claim.Name).report(c.callerContext, grown)
	}
	return nil
}

var claimKind = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")

// sendSize is pinned to the claim's version, as someone may be making it larger still.
func (c *call) sendSize(ctx context.Context, v volume, opts ...client.PatchOption) error {
	content := &tree.Node{Kind: tree.Object}
	content.Put(tree.NewString("storage", v.size.String()), "spec", "resources", "requests")
	e, about := c.set.ensurer, c.about(claimKind, v.claim.Name)
	patch := client.RawPatch(types.MergePatchType, about.document(content, v.claim.UID, v.claim.ResourceVersion))
	err := e.client.Patch(ctx, about.blank(), patch, append(opts, client.FieldOwner(e.manager), unobserved{})...)
	if err != nil {
		return fmt.Errorf("growing claim %s: %w", v.claim.Name, readAgainIfGone(err))
	}
	return nil
}
