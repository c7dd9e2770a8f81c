package ensure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// ownership is whose a live object is. docs/design.md has the table.
type ownership uint8

const (
	foreign   ownership = iota
	adoptable           // ours only with Adopt
	ours
	orphaned      // ours, but it has lost its reference to the owner
	previousOwner // an earlier owner of the same name has it
)

func (c *call) ownership(live client.Object) ownership {
	label, labelled := live.GetLabels()[SetLabel]
	otherSet := labelled && label != c.set.label
	controller := metav1.GetControllerOfNoCopy(live)
	if controller != nil && c.set.refersToOwner(controller, live) {
		switch {
		case controller.UID != c.set.owner.GetUID():
			return previousOwner
		case otherSet:
			return adoptable
		}
		return ours
	}
	// With PlainOwnerReference, the caller may give our object a controller of their choice.
	controllerIsDesired := controller != nil && labelled && c.desires(controller)
	switch {
	case otherSet && c.isRestoredFromElsewhere(live):
		return adoptable
	case otherSet, controller != nil && !controllerIsDesired:
		return foreign
	case !labelled && marks.OurEntry(live.GetManagedFields(), c.set.ensurer.manager) < 0:
		return adoptable
	case c.hasReference(live):
		return ours
	case slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return c.set.refersToOwner(&r, live) }):
		return previousOwner
	}
	return orphaned
}

// isRestoredFromElsewhere reports whether an object has its set label only from a
// backup, as when it and its owner are restored into another namespace. That is
// enough to take it over, but not to delete it.
func (c *call) isRestoredFromElsewhere(live client.Object) bool {
	entries := live.GetManagedFields()
	return !c.deletes && len(live.GetOwnerReferences()) == 0 && len(entries) > 0 && !marks.IsSetLabelApplied(entries)
}

// refersToOwner goes by kind and name, so it is also true of an earlier owner.
func (s *Set) refersToOwner(reference *metav1.OwnerReference, from client.Object) bool {
	if s.owner == nil || reference.Name != s.owner.GetName() || reference.Kind != s.ownerKind.Kind {
		return false
	}
	group, _, hasGroup := strings.Cut(reference.APIVersion, "/")
	if !hasGroup {
		group = ""
	}
	return group == s.ownerKind.Group && !s.isOutOfReach(from.GetNamespace())
}

// desires reports whether the caller put this reference on the desired
// object. A copy of the live object cannot vouch for it.
func (c *call) desires(reference *metav1.OwnerReference) bool {
	return c.desired.GetResourceVersion() == "" && slices.ContainsFunc(c.desired.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == reference.UID })
}

func (c *call) wantsReference() bool {
	return c.set.owner != nil && c.reference != noReference && !c.needsFinalizer()
}

// isOutOfReach reports whether Kubernetes lets no object in a namespace, or in none, refer to the owner.
func (s *Set) isOutOfReach(namespace string) bool {
	return s.owner != nil && s.owner.GetNamespace() != "" && s.owner.GetNamespace() != namespace
}

// hasReference reports whether live refers to the owner, or need not.
func (c *call) hasReference(live client.Object) bool {
	if !c.wantsReference() {
		return true
	}
	return slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
		return r.UID == c.set.owner.GetUID() && c.set.refersToOwner(&r, live)
	})
}

// checkOwned returns live's ownership, or an error if the call may not touch it.
func (c *call) checkOwned(live client.Object) (ownership, error) {
	verdict := c.ownership(live)
	label := live.GetLabels()[SetLabel]
	switch {
	case verdict == adoptable && label == "" && c.mayBeStripped(live):
		return verdict, errReadAgain
	case label != "" && label != c.set.label && c.adopt && !c.direct:
		return verdict, errReadAgain // only all of its managedFields show whether that set has written it
	case verdict == foreign, verdict == adoptable && !c.adopt:
		return verdict, &NotOwnedError{
			Kind: c.GroupKind, Key: c.key(), Controller: metav1.GetControllerOf(live), Set: label, Adoptable: verdict == adoptable,
		}
	}
	return verdict, nil
}

// reasonToWait returns "" and no error if the call may write live, or create it if it is nil.
func (c *call) reasonToWait(ctx context.Context, live client.Object) (string, error) {
	if c.set.ownerTerminating() {
		return ownerIsBeingDeleted, nil
	}
	if live == nil {
		return "", nil
	}
	verdict, err := c.checkOwned(live)
	isOurs := err == nil && verdict != previousOwner
	if live.GetDeletionTimestamp() != nil {
		if !isOurs {
			return "another object of this name is being deleted", nil
		}
		return willBeCreatedAgain, c.resumeReplacement(live)
	}
	switch {
	case err != nil:
		return "", err
	case verdict == previousOwner:
		return belongsToEarlierOwner, nil
	case c.hasReference(live):
		return "", nil
	}

	// We are about to add a reference to the owner. A deletion of the owner with
	// --cascade=orphan removes those, perhaps before the cache shows that deletion.
	leaving, err := c.set.isOwnerLeaving(ctx)
	if leaving {
		return ownerIsBeingDeleted, nil
	}
	return "", err
}

const (
	ownerIsBeingDeleted   = "its owner is being deleted"
	willBeCreatedAgain    = "is being deleted, and will be created again once it is gone"
	belongsToEarlierOwner = "belongs to an earlier owner of the same name, and has yet to be garbage collected"
)

func (s *Set) plainReference() *metav1.OwnerReference {
	return &metav1.OwnerReference{
		APIVersion: s.ownerKind.GroupVersion().String(), Kind: s.ownerKind.Kind, Name: s.owner.GetName(), UID: s.owner.GetUID(),
	}
}

// disowned returns the reference that the object is not to have, or nil.
func (c *call) disowned() *metav1.OwnerReference {
	if c.set.owner == nil || c.wantsReference() {
		return nil
	}
	return c.set.plainReference()
}

// ownerReference returns the reference that the object is to have, or nil.
func (c *call) ownerReference() (*metav1.OwnerReference, error) {
	if !c.wantsReference() {
		return nil, nil
	}
	if c.set.isOutOfReach(c.namespace) {
		return nil, fmt.Errorf("cannot refer to its owner %s, as it is not in that namespace; use ensure.NoOwnerReference to let it outlive "+
			"the owner, or ensure.Finalizer and prune its kind there", c.set.ownerIdentity())
	}
	reference := c.set.plainReference()
	if c.reference == plainReference {
		return reference, nil
	}
	other := metav1.GetControllerOfNoCopy(c.desired)
	if other != nil && !c.set.refersToOwner(other, c.desired) {
		return nil, fmt.Errorf("the desired object names %s %s as its controller; remove that reference, or use ensure.PlainOwnerReference",
			other.Kind, other.Name)
	}
	reference.Controller, reference.BlockOwnerDeletion = ptr.To(true), ptr.To(c.reference == controllerReference)
	return reference, nil
}
