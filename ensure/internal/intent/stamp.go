package intent

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// computeDigest returns the content part of the digest.
func (i *Intent) computeDigest(content *tree.Node) string {
	if len(i.Rules.Confidential) > 0 {
		// Anyone who may list metadata could otherwise guess at a weak password.
		content = content.Clone()
		for value := range i.ConfidentialIn(content) {
			*value = *tree.NewString(value.Name, "")
		}
	}
	return marks.ContentDigest(content, i.request.Owner, i.request.Policy, i.droppedNulls)
}

// DigestOf returns the Digest that the intent would have if its author had set root, which it modifies.
func (i *Intent) DigestOf(root *tree.Node) string {
	i.dropCopiedMetadata(root)
	return i.computeDigest(cmp.Or(i.FindIgnored(root).Without(root), root.Shell()))
}

// MustReplaceDigest reports whether live is a copy that has the original's digest, with which it would never be pruned.
func (i *Intent) MustReplaceDigest(live client.Object) bool {
	return !i.LeavesAnnotation && marks.HasDigestOfAnother(i.request.GVK.GroupKind(), live)
}

// DiffersFromDigest reports whether the live object has a digest that shows that it was written for another intent.
func (i *Intent) DiffersFromDigest() bool {
	return i.Stored.Content != "" && i.Stored.Content != i.Digest
}

// storedDigest returns the value of the digest annotation.
func (i *Intent) storedDigest(ignoresInAtomic bool) string {
	digest := marks.Digest{Content: i.Digest}
	if !i.hasBareDigest() {
		namespace := i.request.Desired.GetNamespace()
		if i.request.ClusterScoped {
			namespace = ""
		}
		digest.Location = marks.LocationDigest(i.request.GVK.GroupKind(), namespace, i.request.Desired.GetName())
		digest.ZeroReplicas = len(i.Rules.Kept) > 0 && i.Managed.Get("spec", "replicas").Value() == "0"
	}
	if ignoresInAtomic {
		digest.Ignored = marks.IgnoredDigest(i.Ignore)
	}
	return digest.String()
}

// hasBareDigest reports whether the live object has our digest, with no location. A
// repair leaves it so, as another operator may copy the annotation to its pods.
func (i *Intent) hasBareDigest() bool {
	return i.Stored.Content == i.Digest && i.Stored.Location == ""
}

// serversOwnGroups are built in, although k8s.io/api lacks them.
var serversOwnGroups = []string{kube.CRDKind.Group, "apiregistration.k8s.io"}

// readDigest sets Stored and LeavesAnnotation. The operator of a custom resource may copy its annotations
// to its pods. So there the annotation is never changed: it leaves our entry, and proves nothing from then on.
func (i *Intent) readDigest() {
	live, manager := i.request.Live, i.request.Manager
	if i.LeavesAnnotation = slices.ContainsFunc(i.request.Ignore, namesDigest); live == nil {
		return
	}
	entries := live.GetManagedFields()
	ours := marks.OurEntry(entries, manager)
	isCustom := !i.IsBuiltIn() && !slices.Contains(serversOwnGroups, i.request.GVK.Group) && live.GetUID() != "" // a fake client has no entries
	if (isCustom || i.LeavesAnnotation) && ours >= 0 && !marks.OwnsDigest(&entries[ours]) {
		// A patch of the content leaves the field in our entry as it was.
		if !slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return marks.IsInterimOf(manager, e) }) {
			i.Stored, _ = marks.DigestInEntry(entries, manager)
		}
		i.LeavesAnnotation = true
		return
	}
	i.Stored = marks.DigestOf(live)
	i.LeavesAnnotation = i.LeavesAnnotation || isCustom && (i.Stored.Content != i.Digest || !i.IgnoresAsBefore())
}

// IgnoresAsBefore is false if the live object has a part of an atomic value that may be ignored no longer.
func (i *Intent) IgnoresAsBefore() bool {
	return i.Stored.Ignored == "" || i.Stored.Ignored == marks.IgnoredDigest(i.Ignore)
}

// DigestField returns the field of our entry that holds the digest.
func (i *Intent) DigestField(ignoresInAtomic bool) string {
	return marks.DigestField + i.storedDigest(ignoresInAtomic || i.mayIgnoreInAtomic())
}

// RenewDigest gives the content of a new object its own digest, although the old one's was left as it was.
func (i *Intent) RenewDigest(content *tree.Node) {
	if i.LeavesAnnotation && !slices.ContainsFunc(i.request.Ignore, namesDigest) {
		setMark(content, marks.DigestAnnotation, i.storedDigest(i.mayIgnoreInAtomic()))
	}
}

// namesDigest reports whether an ignored path means the digest. One that covers all annotations does not.
func namesDigest(path tree.Path) bool {
	root := &tree.Node{Kind: tree.Object}
	root.Put(tree.NewString(marks.DigestAnnotation, ""), "metadata", "annotations")
	return strings.Contains(path.String(), "workloadkit/") && path.First(root) != nil
}

// stamp adds the set label, the digest, the policy and the owner reference.
func (i *Intent) stamp(root *tree.Node, digest string) {
	root.Put(tree.NewString(marks.SetLabel, i.request.Set), "metadata", "labels")
	if !i.LeavesAnnotation {
		root.Put(tree.NewString(marks.DigestAnnotation, digest), "metadata", "annotations")
	}
	setMark(root, marks.PolicyAnnotation, string(i.request.Policy))
	setMark(root, marks.GeneratedAnnotation, i.request.GeneratedKeys)

	// An existing list is changed in place, as Ignored goes by node.
	references := root.Get("metadata", "ownerReferences")
	if references == nil {
		references = &tree.Node{Name: "ownerReferences", Kind: tree.List, Keys: byUID}
		root.Put(references, "metadata")
	}
	references.Children = slices.DeleteFunc(references.Children, func(reference *tree.Node) bool {
		return i.isOwner(reference) || i.IsDisowned(reference)
	})
	if i.request.Owner != nil {
		references.Children = append(references.Children, referenceTo(i.request.Owner))
	}
	if len(references.Children) == 0 {
		root.Get("metadata").Delete(references.Name)
	}
}

// setMark removes an empty one, which an ignored path may have brought in.
func setMark(root *tree.Node, name, value string) {
	if value != "" {
		root.Put(tree.NewString(name, value), "metadata", "annotations")
	} else if root.Get("metadata", "annotations", name) != nil {
		deleteAnnotation(root, name)
	}
}

var byUID = &tree.Keys{Names: []string{"uid"}}

// Stamped returns root with the set label, the digest and the owner reference. It copies what it changes.
// ignoresInAtomic says that root has an ignored part of an atomic value.
func (i *Intent) Stamped(root *tree.Node, ignoresInAtomic bool) *tree.Node {
	return i.stamped(root, i.storedDigest(ignoresInAtomic))
}

func (i *Intent) stamped(root *tree.Node, digest string) *tree.Node {
	result := root.Shell()
	result.Children = slices.Clone(root.Children)
	metadata := root.Get("metadata")
	if metadata != nil {
		result.Put(metadata.Clone())
	}
	i.stamp(result, digest)
	return result
}

// referenceTo returns an owner reference without what is empty or false.
func referenceTo(owner *metav1.OwnerReference) *tree.Node {
	reference := &tree.Node{Kind: tree.Object, Children: make([]*tree.Node, 0, 6)}
	reference.Put(tree.NewString("apiVersion", owner.APIVersion))
	reference.Put(tree.NewString("kind", owner.Kind))
	reference.Put(tree.NewString("name", owner.Name))
	if owner.UID != "" {
		reference.Put(tree.NewString("uid", string(owner.UID)))
	}
	if ptr.Deref(owner.Controller, false) {
		reference.Put(&tree.Node{Name: "controller", Text: "true"})
	}
	if ptr.Deref(owner.BlockOwnerDeletion, false) {
		reference.Put(&tree.Node{Name: "blockOwnerDeletion", Text: "true"})
	}
	return reference
}

func (i *Intent) isOwner(reference *tree.Node) bool { return refersTo(reference, i.request.Owner) }

// IsDisowned reports whether an owner reference is one that the object is to lose.
func (i *Intent) IsDisowned(reference *tree.Node) bool { return refersTo(reference, i.request.Disown) }

// refersTo reports whether a reference has the kind and name of owner, as one to an earlier owner has too.
func refersTo(reference *tree.Node, owner *metav1.OwnerReference) bool {
	if owner == nil || reference.Get("name").Value() != owner.Name {
		return false
	}
	kind := schema.FromAPIVersionAndKind(reference.Get("apiVersion").Value(), reference.Get("kind").Value())
	return kind.GroupKind() == schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// IsStampedOn reports whether live, whose content is root, has the set label, the digest and the owner reference.
func (i *Intent) IsStampedOn(live client.Object, root *tree.Node) bool {
	hasDigest := i.LeavesAnnotation || i.Stored.Content == i.Digest
	if !hasDigest || i.MustReplaceDigest(live) || live.GetLabels()[marks.SetLabel] != i.request.Set || i.request.Policy != "" && marks.PolicyOf(live) != i.request.Policy {
		return false
	}
	if i.request.Owner == nil {
		return true
	}
	return slices.ContainsFunc(root.Get("metadata", "ownerReferences").Items(), func(reference *tree.Node) bool {
		return i.isOwner(reference) && reference.Get("uid").Value() == string(i.request.Owner.UID)
	})
}
