package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// What is stored on objects. Later releases must understand both.
const (
	SetLabel         = "workloadkit/set"
	DigestAnnotation = "workloadkit/digest"

	digestVersion = "1-"
)

// computeDigest is a stored format. It leaves out the set and the owner's
// identity, so that it survives a restore from backup.
func (i *Intent) computeDigest() string {
	content := i.managed
	if len(i.rules.Confidential) > 0 {
		// Anyone who may list metadata could otherwise guess at a weak password.
		content = content.Clone()
		for _, path := range i.rules.Confidential {
			for _, value := range path.Select(content) {
				*value = *tree.NewString(value.Name, "")
			}
		}
	}
	data := content.AppendJSON(make([]byte, 0, 2048))
	owner := i.request.Owner
	if owner != nil {
		data = append(data, "\nowner"...)
		if ptr.Deref(owner.Controller, false) {
			data = append(data, " controller"...)
		}
		if ptr.Deref(owner.BlockOwnerDeletion, false) {
			data = append(data, " blocking"...)
		}
	}
	sum := sha256.Sum256(data)
	return digestVersion + hex.EncodeToString(sum[:16])
}

// stamp adds the set label, the digest and the owner reference.
func (i *Intent) stamp(root *tree.Node) {
	root.Put(tree.NewString(SetLabel, i.request.Set), "metadata", "labels")
	root.Put(tree.NewString(DigestAnnotation, i.digest), "metadata", "annotations")

	// An existing list is changed in place, as ignoredFields go by node.
	references := root.Get("metadata", "ownerReferences")
	if references == nil {
		references = &tree.Node{Name: "ownerReferences", Kind: tree.List, Keys: byUID}
		root.Put(references, "metadata")
	}
	references.Children = slices.DeleteFunc(references.Children, func(reference *tree.Node) bool {
		return i.isOwner(reference) || i.isDisowned(reference)
	})
	if i.request.Owner != nil {
		references.Children = append(references.Children, referenceTo(i.request.Owner))
	}
	if len(references.Children) == 0 {
		root.Get("metadata").Delete(references.Name)
	}
}

var byUID = &tree.Keys{Names: []string{"uid"}}

// stamped is stamp for a tree that shares nodes with the intent, which must not change.
func (i *Intent) stamped(root *tree.Node) *tree.Node {
	result := root.Shell()
	result.Children = slices.Clone(root.Children)
	metadata := root.Get("metadata")
	if metadata != nil {
		result.Put(metadata.Clone())
	}
	i.stamp(result)
	return result
}

// referenceTo leaves out what is empty or false.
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

func (i *Intent) isDisowned(reference *tree.Node) bool { return refersTo(reference, i.request.Disown) }

// refersTo goes by kind and name, so it is also true of an earlier owner.
func refersTo(reference *tree.Node, owner *metav1.OwnerReference) bool {
	if owner == nil || reference.Get("name").Value() != owner.Name {
		return false
	}
	kind := schema.FromAPIVersionAndKind(reference.Get("apiVersion").Value(), reference.Get("kind").Value())
	return kind.GroupKind() == schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func (l *liveObject) digest() *tree.Node {
	return l.root.Get("metadata", "annotations", DigestAnnotation)
}

// isStampedOn reports whether live has all that stamp adds.
func (i *Intent) isStampedOn(live *liveObject) bool {
	if live.digest().Value() != i.digest || live.object.GetLabels()[SetLabel] != i.request.Set {
		return false
	}
	if i.request.Owner == nil {
		return true
	}
	return slices.ContainsFunc(live.root.Get("metadata", "ownerReferences").Items(), func(reference *tree.Node) bool {
		return i.isOwner(reference) && reference.Get("uid").Value() == string(i.request.Owner.UID)
	})
}
