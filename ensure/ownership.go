package ensure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/readiness"
)

// standing is whose a live object is. docs/design.md has the table.
type standing uint8

const (
	foreign   standing = iota
	adoptable          // ours only with Adopt
	ours
	orphaned // ours, but it has lost its reference to the owner
	outgoing // an earlier owner of the same name has it
)

func (c *call) standing(live client.Object) standing {
	label, labelled := live.GetLabels()[SetLabel]
	otherSet := labelled && label != c.set.label
	controller := metav1.GetControllerOfNoCopy(live)
	switch {
	case controller != nil && c.set.refersToOwner(controller, live):
		if controller.UID != c.set.owner.GetUID() {
			return outgoing
		} else if otherSet {
			return adoptable
		}
		return ours
	case otherSet, controller != nil && (!labelled || !c.desires(controller)):
		return foreign
	case !labelled && plan.OurEntry(live.GetManagedFields(), c.set.ensurer.manager) < 0:
		return adoptable
	case c.hasReference(live):
		return ours
	case slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return c.set.refersToOwner(&r, live) }):
		return outgoing
	}
	return orphaned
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
	return group == s.ownerKind.Group && (s.owner.GetNamespace() == "" || s.owner.GetNamespace() == from.GetNamespace())
}

// desires reports whether the caller put this reference on the desired
// object. A copy of the live object cannot vouch for it.
func (c *call) desires(reference *metav1.OwnerReference) bool {
	return c.desired.GetResourceVersion() == "" && slices.ContainsFunc(c.desired.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == reference.UID })
}

func (c *call) wantsReference() bool { return c.set.owner != nil && c.reference != noReference }

// hasReference reports whether live refers to the owner, or need not.
func (c *call) hasReference(live client.Object) bool {
	return !c.wantsReference() || slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
		return r.UID == c.set.owner.GetUID() && c.set.refersToOwner(&r, live)
	})
}

// checkOwned returns live's standing, or an error if the call may not touch it.
func (c *call) checkOwned(live client.Object) (standing, error) {
	verdict := c.standing(live)
	label := live.GetLabels()[SetLabel]
	switch {
	case verdict == adoptable && label == "" && c.needsManagedFields(live):
		return verdict, errReadAgain
	case verdict == foreign, verdict == adoptable && !c.adopt:
		return verdict, &NotOwnedError{
			Kind: c.GroupKind, Key: c.key(), Controller: metav1.GetControllerOf(live), Set: label, Adoptable: verdict == adoptable,
		}
	}
	return verdict, nil
}

// mayWrite returns neither a wait nor an error if the call may write live, or create it if it is nil.
func (c *call) mayWrite(ctx context.Context, live client.Object) (*outcome, error) {
	wait := func(message string) (*outcome, error) {
		return ptr.To(c.skip(live, readiness.ReasonTerminating, message)), nil
	}
	if c.set.ownerTerminating() {
		return wait("its owner is being deleted")
	}
	if live == nil {
		return nil, nil
	}
	verdict, err := c.checkOwned(live)
	switch {
	case live.GetDeletionTimestamp() != nil && (err != nil || verdict == outgoing):
		return wait("another object of this name is being deleted")
	case err != nil:
		return nil, err
	case live.GetDeletionTimestamp() != nil:
		if err := c.bequeath(live); err != nil {
			return nil, err
		}
		return wait("is being deleted, and will be created again once it is gone")
	case verdict == outgoing:
		return wait(belongsToEarlierOwner)
	case verdict == orphaned, verdict == adoptable && !c.hasReference(live):
		// A deletion with --cascade=orphan removes the references, perhaps before the cache shows it.
		if leaving, err := c.set.ownerLeaving(ctx); err != nil {
			return nil, err
		} else if leaving {
			return wait("its owner is being deleted")
		}
	}
	return nil, nil
}

const belongsToEarlierOwner = "belongs to an earlier owner of the same name, and has yet to be garbage collected"

func (s *Set) ownerTerminating() bool { return s.owner != nil && s.owner.GetDeletionTimestamp() != nil }

// ownerLeaving asks the server whether the owner is being deleted, or has been.
func (s *Set) ownerLeaving(ctx context.Context) (bool, error) {
	if s.owner == nil {
		return false, nil
	}
	owner := &unstructured.Unstructured{}
	owner.SetGroupVersionKind(s.ownerKind)
	owner.SetNamespace(s.owner.GetNamespace())
	owner.SetName(s.owner.GetName())
	switch err := s.ensurer.getDirect(ctx, owner); {
	case apierrors.IsNotFound(err):
		return s.owner.GetResourceVersion() != "", nil // a test may never have stored it
	case err != nil:
		return false, fmt.Errorf("reading its owner: %w", err)
	}
	return owner.GetDeletionTimestamp() != nil || owner.GetUID() != s.owner.GetUID(), nil
}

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
	owner := c.set.owner
	if owner.GetNamespace() != "" && owner.GetNamespace() != c.namespace {
		return nil, fmt.Errorf("cannot refer to its owner %s, as it is not in that namespace; use ensure.NoOwnerReference to track it by label alone",
			identity{c.set.ownerKind.GroupKind(), owner.GetNamespace(), owner.GetName()})
	}
	reference := c.set.plainReference()
	if c.reference == plainReference {
		return reference, nil
	}
	if other := metav1.GetControllerOfNoCopy(c.desired); other != nil && !c.set.refersToOwner(other, c.desired) {
		return nil, fmt.Errorf("the desired object names %s %s as its controller; remove that reference, or use ensure.PlainOwnerReference",
			other.Kind, other.Name)
	}
	reference.Controller, reference.BlockOwnerDeletion = ptr.To(true), ptr.To(c.reference == controllerReference)
	return reference, nil
}
