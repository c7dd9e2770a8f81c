package ensure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Recreate deletes a Deployment that an autoscaler has scaled to 12, and the process
// dies. The next one must know of the 12. So the old object is saved in the cluster:
//
//  1. The old object gets marks.HandoverAnnotation.
//  2. It is saved in a handover; see handoverstore.go.
//  3. It is deleted.
//  4. The new one is created from the handover, with the annotation.
//  5. The handover is deleted.
//  6. The annotation is removed.
//
// A call that finds no object looks for a handover. One that finds the annotation does
// steps 5 and 6, as a handover that stayed would bring an old password back when someone
// deletes the Secret to rotate it. Any other call sends nothing.
//
// The annotation's value tells where a live object stands:
//
//	its own UID      the old object, after step 1
//	another UID      a copy of that object, whose managedFields are yet to be restored; see copy.go
//	empty            any other object that awaits steps 5 and 6

// planHandover decides whether the deletion saves the object. mustSurvive says why it may not do without, or is "".
func (c *call) planHandover(ctx context.Context, d *deletion, mustSurvive string) error {
	if isFake(d.live) {
		return nil
	}
	err := c.checkHandover(ctx, *d)
	switch {
	case err == nil:
		d.isSaved = true
		return nil
	case !cannotKeepHandover(err):
		return err
	case mustSurvive != "":
		return fmt.Errorf("not replaced, as %s. That takes get, create and delete on %s: %w", mustSurvive, c.handoverResource(), err)
	case c.namespace != "":
		c.logMissingRight("get, create, delete", c.handoverResource(), "keep the replica count and ignored fields if the process dies during a Recreate")
	}
	return nil
}

var errNoNamespace = errors.New("it has no namespace to be saved in")

// cannotKeepHandover is true for a missing right, a full quota, a policy or too large an object.
func cannotKeepHandover(err error) bool {
	return isRefusal(err) || apierrors.IsRequestEntityTooLargeError(err) || errors.Is(err, errOnlyCached) || errors.Is(err, errNoNamespace)
}

// checkHandover tries each request that a handover takes. One that could be created and never deleted would do harm.
func (c *call) checkHandover(ctx context.Context, d deletion) error {
	if c.namespace == "" {
		return errNoNamespace
	}
	earlier, err := c.readHandover(ctx)
	if err != nil {
		return err
	}
	if err := c.tryToDeleteHandover(ctx); err != nil {
		return err
	}
	_, err = c.createHandover(ctx, d, false, client.DryRunAll)
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	c.handover = earlier
	return nil
}

// saveHandover is step 2. It follows a write that was pinned to the old object, so
// an earlier handover that checkHandover has found is no other process's current one.
func (c *call) saveHandover(ctx context.Context, d deletion, isMarked bool) (err error) {
	if err := c.deleteHandover(ctx); err != nil {
		return err
	}
	c.handover, err = c.createHandover(ctx, d, isMarked)
	return err
}

// findHandover is the start of step 4. It sets c.handover to what a create is to use, or nil.
func (c *call) findHandover(ctx context.Context) error {
	// The release that finishes a replacement may be an earlier one, without the option that
	// began it. Where claims or generated values depend on the old object, it looks all the same.
	mayLoseData := c.fillsKeys() || c.hasClaimTemplates()
	mayExist := c.mayReplace() || mayLoseData
	if c.namespace == "" || !mayExist {
		return nil
	}
	found, err := c.readHandover(ctx)
	// An API server that has just started can refuse any request. Only where
	// the right is optional is a refusal taken to show that nothing was saved.
	replacesGenerated := c.fillsKeys() && c.recreateIf != nil
	needsRight := c.growClaims || replacesGenerated
	isOptional := errors.Is(err, errOnlyCached) || !needsRight
	if cannotList(err) && isOptional {
		return nil
	}
	if err != nil || found == nil || found.isVoid {
		return err
	}
	// An object without an owner reference would have passed to a later owner of the same name.
	goesWithItsOwner := len(found.holder.GetOwnerReferences()) > 0
	if goesWithItsOwner && found.Owner != c.set.ownerUID() {
		return nil
	}
	// This process may since have replaced a later object, which had nothing to hand on.
	remembered := c.replaced().object
	if remembered == nil || remembered.GetUID() == found.old.GetUID() {
		c.handover = found
	}
	return nil
}

func (c *call) hasClaimTemplates() bool {
	if c.GroupKind != statefulSetKind {
		return false
	}
	set, err := asStatefulSet(c.given)
	return err == nil && len(set.Spec.VolumeClaimTemplates) > 0
}

// withHandoverMark returns the content of a new object with the annotation.
func (c *call) withHandoverMark(content *tree.Node) *tree.Node {
	if c.handover == nil || !c.handover.Marked || c.set.dryRun {
		return content
	}
	content = content.Clone()
	content.Put(tree.NewString(marks.HandoverAnnotation, ""), "metadata", "annotations")
	return content
}

func hasHandoverMark(live client.Object) bool {
	_, isMarked := live.GetAnnotations()[marks.HandoverAnnotation]
	return isMarked
}

// resumeHandover is for an object that is not being deleted. It returns that without the annotation.
func (c *call) resumeHandover(ctx context.Context, live client.Object) (_ client.Object, err error) {
	if !hasHandoverMark(live) || c.set.dryRun {
		return live, nil
	}
	if !c.direct {
		return nil, errReadAgain
	}
	c.handover, err = c.readHandover(ctx)
	// A rollback can bring the annotation back long after, from a ReplicaSet. That must not take a right.
	mayDoWithout := cannotList(err) && live.GetAnnotations()[marks.HandoverAnnotation] == ""
	if err != nil && !mayDoWithout {
		return nil, err
	}
	if c.handover != nil && c.handover.old.GetUID() == live.GetUID() {
		// It was never deleted, but that request may be under way. A new version makes it fail.
		live, err = c.mark(ctx, live, map[string]string{marks.HandoverAnnotation: ""})
		if err != nil {
			return nil, err
		}
	}
	return c.endHandover(ctx, live)
}

// abandonHandover comes before a deletion for good, which must hand nothing on.
func (c *call) abandonHandover(ctx context.Context, live client.Object) error {
	if !hasHandoverMark(live) {
		return nil
	}
	return c.discardHandover(ctx)
}

func (c *call) discardHandover(ctx context.Context) (err error) {
	c.handover, err = c.readHandover(ctx)
	if err != nil && !cannotList(err) {
		return err
	}
	return c.deleteHandover(ctx)
}

// endHandover is steps 5 and 6.
func (c *call) endHandover(ctx context.Context, live client.Object) (client.Object, error) {
	if c.set.dryRun {
		return live, nil
	}
	if c.GroupKind == statefulSetKind && c.wantsReference() {
		c.rememberReplaced(replaced{podsReferToOwner: true})
	}
	live, err := c.restoreManagedFields(ctx, live)
	if err != nil {
		return nil, err
	}
	if err := c.deleteHandover(ctx); err != nil || !hasHandoverMark(live) {
		return live, err
	}
	return c.patchMarked(ctx, live, plan.Operation{Op: "remove", Path: handoverPointer, Value: json.RawMessage("null")})
}

const handoverPointer = "/metadata/annotations/workloadkit~1handover"

// patchMarked is pinned to the object and to its annotation. Its version would not
// do, as the status of a new object changes many times in its first second.
func (c *call) patchMarked(ctx context.Context, live client.Object, operation plan.Operation) (client.Object, error) {
	reply := c.blank()
	err := c.sendOperations(ctx, c.set.ensurer.manager, reply, []plan.Operation{
		{Op: "test", Path: "/metadata/uid", Value: tree.AppendQuoted(nil, string(live.GetUID()))},
		{Op: "test", Path: handoverPointer, Value: tree.AppendQuoted(nil, live.GetAnnotations()[marks.HandoverAnnotation])},
		operation,
	}, false)
	if err != nil {
		return nil, readAgainIfChanged(err)
	}
	// The caller has not checked the ownership or the deletion of any other version.
	if reply.GetDeletionTimestamp() != nil || c.ownership(reply) != c.ownership(live) {
		return nil, errReadAgain
	}
	c.saw(reply)
	return withKind(reply, c.gvk), nil
}

func (s *Set) ownerUID() types.UID {
	if s.owner == nil {
		return ""
	}
	return s.owner.GetUID()
}
