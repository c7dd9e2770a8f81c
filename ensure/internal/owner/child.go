package owner

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A ReferenceKind is how a child is to refer to the owner.
type ReferenceKind uint8

const (
	ControllerReference ReferenceKind = iota
	NonBlockingReference
	PlainReference
	NoReference
)

// A Child is the terms on which one call counts an object as the set's.
type Child struct {
	Owner *Owner
	// Given is the caller's object.
	Given     client.Object
	Reference ReferenceKind
	// Policy is to be stored on the object. Under Retain, that gets no reference.
	Policy marks.Policy
	Adopt  bool
	// IsToGo says that the call deletes the object.
	IsToGo bool
}

// Ownership is whose a live object is.
type Ownership uint8

const (
	Foreign   Ownership = iota
	Adoptable           // ours only with Adopt
	Ours
	Orphaned     // ours, but it has lost its reference to the owner
	EarlierOwner // an earlier owner of the same name has it
)

// Ownership goes by the live object's owner references, its set label and its managedFields.
func (c Child) Ownership(live client.Object) Ownership {
	label, isLabelled := live.GetLabels()[marks.SetLabel]
	isOtherSets := isLabelled && label != c.Owner.Label
	controller := metav1.GetControllerOfNoCopy(live)
	if controller != nil && c.namesOwner(*controller, live) {
		switch {
		case controller.UID != c.Owner.UID():
			return EarlierOwner
		case isOtherSets:
			return Adoptable
		}
		return Ours
	}
	// With PlainReference, the caller may give our object a controller of their choice.
	isControllerDesired := controller != nil && isLabelled && c.desires(controller)
	namesOwner := slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return c.namesOwner(r, live) })
	switch {
	case isOtherSets && (isRestored(live) || isLeft(live)) && !c.IsToGo:
		return Adoptable
	case isOtherSets, controller != nil && !isControllerDesired:
		return Foreign
	case !isLabelled && !c.hasOurEntry(live):
		return Adoptable
	case !namesOwner && !c.hasOurEntry(live) && !kubeio.HasAnnotation(live, marks.DigestAnnotation) && !kubeio.HasAnnotation(live, marks.HandoverAnnotation):
		return Adoptable // anyone can put a label on, and some objects inherit theirs
	case c.HasReference(live):
		return Ours
	case namesOwner:
		return EarlierOwner
	}
	return Orphaned
}

// IsOurs reports whether live is the set's, or may be adopted by this call.
func (c Child) IsOurs(live client.Object) bool {
	ownership := c.Ownership(live)
	return ownership == Ours || ownership == Orphaned || ownership == Adoptable && c.Adopt
}

// isRestored reports whether an object has its set label only from a backup, as when it and its owner are restored into another namespace.
func isRestored(live client.Object) bool {
	entries := live.GetManagedFields()
	return len(live.GetOwnerReferences()) == 0 && len(entries) > 0 && !marks.IsSetLabelApplied(entries)
}

// isLeft reports whether an object is one that outlives its owner on purpose.
func isLeft(live client.Object) bool {
	rules := kinds.Of(live.GetObjectKind().GroupVersionKind().GroupKind())
	isAlwaysData := rules.Data != nil && rules.Data(nil) != ""
	policy := marks.PolicyOf(live)
	isKept := policy.IsFinalized() && kubeio.HasAnnotation(live, marks.KeptAnnotation)
	return len(live.GetOwnerReferences()) == 0 && (policy == marks.Retain || isKept || policy == "" && isAlwaysData)
}

func (c Child) hasOurEntry(live client.Object) bool {
	return marks.OurEntry(live.GetManagedFields(), c.Owner.cluster.Manager) >= 0
}

// CurrentReferences returns the owner references of a saved object, with the owner in the place of an earlier one.
func (c Child) CurrentReferences(saved client.Object) []metav1.OwnerReference {
	references := slices.Clone(saved.GetOwnerReferences())
	for i, reference := range references {
		if c.namesOwner(reference, saved) && c.Owner.UID() != "" {
			references[i].UID = c.Owner.UID()
		}
	}
	return references
}

// namesOwner goes by kind and name, so it is also true of an earlier owner.
func (c Child) namesOwner(reference metav1.OwnerReference, from client.Object) bool {
	o := c.Owner
	if o.Object == nil || reference.Name != o.Name || o.CannotOwn(from.GetNamespace()) {
		return false
	}
	return schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind() == o.GroupKind
}

// desires reports whether the caller put this reference on the desired object. A copy of the live object cannot vouch for it.
func (c Child) desires(reference *metav1.OwnerReference) bool {
	return c.Given.GetResourceVersion() == "" && kubeio.HasOwner(c.Given, reference.UID)
}

// WantsReference reports whether the object is to refer to the owner.
func (c Child) WantsReference() bool {
	return c.Owner.Object != nil && c.Reference != NoReference && c.Policy != marks.Retain
}

// HasReference reports whether live refers to the owner, or need not.
func (c Child) HasReference(live client.Object) bool {
	return !c.WantsReference() || slices.ContainsFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
		return r.UID == c.Owner.UID() && c.namesOwner(r, live)
	})
}

// NotOwnedError says that the name is taken by an object that is not the set's.
type NotOwnedError struct {
	Controller  *metav1.OwnerReference
	Set         string
	IsAdoptable bool
}

func (*NotOwnedError) Error() string { return "it is not this set's" }

// Check returns the ownership of a live object, or an error if the call may not touch it.
func (c Child) Check(live kubeio.Live) (Ownership, error) {
	ownership, label := c.Ownership(live.Object), live.Object.GetLabels()[marks.SetLabel]
	// Only all of its managedFields show whether we, or another set, have written it.
	mayBeOurs := ownership == Adoptable && (label == "" || label == c.Owner.Label) && live.MayBeStripped()
	takesFromAnotherSet := label != "" && label != c.Owner.Label && c.Adopt
	if _, err := live.Fresh(); err != nil && (mayBeOurs || takesFromAnotherSet) {
		return ownership, err
	}
	if label == c.Owner.Label && ownership == Adoptable {
		label = ""
	}
	if ownership == Foreign || ownership == Adoptable && !c.Adopt {
		return ownership, &NotOwnedError{Controller: metav1.GetControllerOf(live.Object), Set: label, IsAdoptable: ownership == Adoptable}
	}
	return ownership, nil
}

// CheckIsUnclaimed returns an error if live, which may be nil, has the label of another owner that exists and has its
// kind on record. An object that is to outlive its owner does not show by itself whether that has gone.
func (c Child) CheckIsUnclaimed(ctx context.Context, kind schema.GroupKind, live client.Object) error {
	o := c.Owner
	if live == nil || !c.Adopt || !o.IsStored() || len(live.GetOwnerReferences()) > 0 {
		return nil
	}
	label := live.GetLabels()[marks.SetLabel]
	if label == "" || label == o.Label {
		return nil
	}
	owners, err := o.cluster.ListUnstructured(ctx, o.GVK())
	if apierrors.IsForbidden(err) {
		owners, err = o.cluster.ListUnstructured(ctx, o.GVK(), client.InNamespace(o.Namespace))
	}
	switch {
	case apierrors.IsForbidden(err):
		o.cluster.LogMissingRight(ctx, o.Identity, "list", o.GroupKind.String(), "see that no other owner wants what is adopted")
	case err != nil:
		return fmt.Errorf("not adopted, as the other owners could not be listed: %w", err)
	}
	for i := range owners.Items {
		other := &owners.Items[i]
		if marks.KindsOf(other, label).Has(kind) && marks.SetValue(o.cluster.Manager, o.set, o.GroupKind, client.ObjectKeyFromObject(other)) == label {
			return &NotOwnedError{Set: label}
		}
	}
	return nil
}

// IsAdoptedByWrite reports whether a write makes live the set's.
func (c Child) IsAdoptedByWrite(live client.Object) bool {
	label := live.GetLabels()[marks.SetLabel]
	switch {
	case label == "" && live.GetAnnotations()[marks.DigestAnnotation] == "", c.Ownership(live) == Adoptable && !c.hasOurEntry(live):
		return true // no set has written it; with a digest, someone has only removed the label
	case label != "" && label != c.Owner.Label, !c.HasReference(live):
		return true
	}
	// A backup tool has created it, with our label and without our entry.
	return len(live.GetManagedFields()) > 0 && !c.hasOurEntry(live)
}

// IsProvenMember asks for more than IsOurs does, since it judges an object that nobody has named.
func (c Child) IsProvenMember(kind schema.GroupKind, obj client.Object) bool {
	if obj.GetLabels()[marks.SetLabel] != c.Owner.Label || !c.IsOurs(obj) {
		return false
	}
	// Someone saves a Secret under another name before a risky change. That copy has all else that the child has.
	if marks.IsCopy(kind, obj, c.Owner.cluster.Manager) {
		return false
	}
	// The label alone is no proof: Endpoints, for one, inherit it from their Service.
	refersToOwner := c.WantsReference() && c.HasReference(obj)
	if len(obj.GetManagedFields()) == 0 {
		return refersToOwner || obj.GetAnnotations()[marks.DigestAnnotation] != ""
	}
	wasRestored := len(obj.GetOwnerReferences()) == 0 && marks.HasItsOwnDigest(kind, obj)
	return refersToOwner || wasRestored || c.hasOurEntry(obj)
}

// References returns the reference that an object in a namespace is to have, or else the one that it is not to have.
func (c Child) References(namespace string) (wanted, unwanted *metav1.OwnerReference, _ error) {
	if c.Owner.Object == nil {
		return nil, nil, nil
	}
	reference := c.Owner.Reference()
	other := metav1.GetControllerOfNoCopy(c.Given)
	switch {
	case !c.WantsReference():
		return nil, &reference, nil
	case c.Owner.CannotOwn(namespace):
		return nil, nil, wayout.ForAuthor(fmt.Errorf("cannot refer to its owner %s, as it is not in that namespace", c.Owner.Identity),
			"use ensure.NoOwnerReference to let it outlive the owner, or ensure.Finalizer and prune its kind there")
	case c.Reference == PlainReference:
		return &reference, nil, nil
	case other != nil && !c.namesOwner(*other, c.Given):
		return nil, nil, wayout.ForAuthor(fmt.Errorf("the desired object names %s %s as its controller", other.Kind, other.Name),
			"remove that reference, or use ensure.PlainOwnerReference")
	}
	reference.Controller, reference.BlockOwnerDeletion = ptr.To(true), ptr.To(c.Reference == ControllerReference)
	return &reference, nil, nil
}
