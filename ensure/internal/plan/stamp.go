package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// What is stored on objects. Later releases must understand them.
const (
	SetLabel         = "workloadkit/set"
	DigestAnnotation = "workloadkit/digest"
	// DeletionAnnotation is on an object that we are about to delete, where that takes
	// more than one step. Its value is empty, or the replica count that the object had.
	DeletionAnnotation = "workloadkit/deleting"
	// HandoverAnnotation is on an object that is being replaced, and then on its
	// replacement, for as long as a saved copy of the former may exist.
	HandoverAnnotation = "workloadkit/handover"

	digestVersion = "1-"
)

var digestPath = annotationPath(DigestAnnotation)

func annotationPath(name string) tree.Path {
	return tree.Path{tree.FieldStep("metadata"), tree.FieldStep("annotations"), tree.FieldStep(name)}
}

// buffers saves a tenth of what finding an object unchanged allocates.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// computeDigest is a stored format. It leaves out the set and the owner's
// identity, so that it survives a restore from backup.
func (i *Intent) computeDigest(content *tree.Node) string {
	if len(i.rules.Confidential) > 0 {
		// Anyone who may list metadata could otherwise guess at a weak password.
		content = content.Clone()
		for value := range i.confidential(content) {
			*value = *tree.NewString(value.Name, "")
		}
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data := content.AppendJSON((*buffer)[:0])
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
	for _, path := range i.droppedNulls {
		data = append(data, "\nnull "+path...)
	}
	*buffer = data
	sum := sha256.Sum256(data)
	return digestVersion + hex.EncodeToString(sum[:16])
}

// A storedDigest is the value of DigestAnnotation.
type storedDigest struct {
	content string
	// identity is a hash of the kind, namespace and name that the object was written under, or "".
	// It follows a ".", and tells an object that was restored from a backup from someone's copy of it.
	identity string
	// zeroReplicas, a ".0" after that, says that the intent had `replicas: 0`.
	zeroReplicas bool
	// ignored is a hash of the ignored paths, or "". It follows a "+" when an apply
	// has carried an ignored part of an atomic value, such as one toleration. That
	// part is ours from then on, so nothing else shows that it must go once it is no
	// longer ignored.
	ignored string
}

func parseDigest(obj client.Object) (d storedDigest) {
	d.content, d.ignored, _ = strings.Cut(obj.GetAnnotations()[DigestAnnotation], "+")
	d.content, d.identity, _ = strings.Cut(d.content, ".")
	d.identity, d.zeroReplicas = strings.CutSuffix(d.identity, ".0")
	return d
}

// HasItsOwnDigest reports whether obj has a digest that was written for it, and not copied from another object.
func HasItsOwnDigest(kind schema.GroupKind, obj client.Object) bool {
	return parseDigest(obj).identity == identityDigest(kind, obj.GetNamespace(), obj.GetName())
}

// IsCopy reports whether obj was copied from another object, and shows no apply of ours since.
func IsCopy(kind schema.GroupKind, obj client.Object, manager string) bool {
	// Where the digest is ignored, an apply leaves the original's in place, and does not own it.
	entries := obj.GetManagedFields()
	ours := OurEntry(entries, manager)
	wasAppliedWithoutDigest := ours >= 0 && !ownsMetadataKey(&entries[ours], digestKey)
	return hasDigestOfAnother(kind, obj) && !wasAppliedWithoutDigest
}

// hasDigestOfAnother is false for a digest that does not say where it was written.
func hasDigestOfAnother(kind schema.GroupKind, obj client.Object) bool {
	return parseDigest(obj).identity != "" && !HasItsOwnDigest(kind, obj)
}

// mustReplaceDigest is for a copy that is now desired. With the original's digest it would never be pruned.
func (i *Intent) mustReplaceDigest(live client.Object) bool {
	return !i.storesNoDigest && hasDigestOfAnother(i.request.GVK.GroupKind(), live)
}

// DiffersFromDigest reports whether obj has a digest that shows that it was written for another intent.
func (i *Intent) DiffersFromDigest(obj client.Object) bool {
	stored := parseDigest(obj).content
	return !i.storesNoDigest && stored != "" && stored != i.digest
}

func identityDigest(kind schema.GroupKind, namespace, name string) string {
	return shortDigest(kind.Group + "/" + kind.Kind + "/" + namespace + "/" + name)
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func (i *Intent) digestFor(ignoresInAtomic bool) string {
	digest := i.digest
	if !i.hasBareDigest() {
		namespace := i.request.Desired.GetNamespace()
		if i.request.ClusterScoped {
			namespace = ""
		}
		digest += "." + identityDigest(i.request.GVK.GroupKind(), namespace, i.request.Desired.GetName())
		if len(i.rules.Kept) > 0 && i.managed.Get("spec", "replicas").Value() == "0" {
			digest += ".0"
		}
	}
	if ignoresInAtomic {
		digest += "+" + i.ignoreDigest()
	}
	return digest
}

// hasBareDigest reports whether the live object has our digest, with no identity. A
// repair leaves it so, as another operator may copy the annotation to its pods.
func (i *Intent) hasBareDigest() bool {
	if i.request.Live == nil {
		return false
	}
	stored := parseDigest(i.request.Live)
	return stored.content == i.digest && stored.identity == ""
}

// namesDigest reports whether an ignored path means the digest. One that covers all annotations does not.
func namesDigest(path tree.Path) bool {
	root := &tree.Node{Kind: tree.Object}
	root.Put(tree.NewString(DigestAnnotation, ""), "metadata", "annotations")
	return strings.Contains(path.String(), "workloadkit/") && path.First(root) != nil
}

func (i *Intent) ignoreDigest() string {
	paths := make([]string, len(i.request.Ignore))
	for index, path := range i.request.Ignore {
		paths[index] = path.String()
	}
	slices.Sort(paths)
	return shortDigest(strings.Join(slices.Compact(paths), "\n"))
}

// stamp adds the set label, the digest and the owner reference.
func (i *Intent) stamp(root *tree.Node, digest string) {
	root.Put(tree.NewString(SetLabel, i.request.Set), "metadata", "labels")
	if !i.storesNoDigest {
		root.Put(tree.NewString(DigestAnnotation, digest), "metadata", "annotations")
	}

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
	hasDigest := i.storesNoDigest || parseDigest(live.object).content == i.digest
	if !hasDigest || i.mustReplaceDigest(live.object) || live.object.GetLabels()[SetLabel] != i.request.Set {
		return false
	}
	if i.request.Owner == nil {
		return true
	}
	return slices.ContainsFunc(live.root.Get("metadata", "ownerReferences").Items(), func(reference *tree.Node) bool {
		return i.isOwner(reference) && reference.Get("uid").Value() == string(i.request.Owner.UID)
	})
}
