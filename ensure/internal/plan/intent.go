// Package plan decides what a write must do to make a live object match a
// desired one. It is pure: package ensure does the talking.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// What is stored on objects. Later releases must understand both.
const (
	SetLabel         = "workloadkit/set"
	DigestAnnotation = "workloadkit/digest"

	digestVersion = "1-"
)

// Request is what the caller asked for.
type Request struct {
	Desired    runtime.Object
	GVK        schema.GroupVersionKind
	Manager    string
	Set        string                 // the value of SetLabel
	Owner      *metav1.OwnerReference // nil for none
	Disown     *metav1.OwnerReference // an owner that the object is not to refer to, unless Desired does
	Ignore     []tree.Path
	CreateOnly bool
	TakeOver   []string
}

// Intent is what the author of a desired object set.
type Intent struct {
	Request
	kind    kinds.Kind
	builtIn reflect.Type
	arena   *tree.Arena
	full    *tree.Node // what a create sends
	managed *tree.Node // full without the ignored fields
	digest  string
	seen    []*tree.Node // the live objects that it has been set against
}

// NewIntent returns an error if the desired object has no JSON form, or an ignored path cannot be in it.
func NewIntent(r Request) (*Intent, error) {
	i := &Intent{Request: r, kind: kinds.Of(r.GVK.GroupKind()), builtIn: kinds.BuiltIn(r.GVK), arena: tree.NewArena()}
	var err error
	if i.full, err = i.arena.Of(r.Desired, i.builtIn); err != nil {
		return nil, fmt.Errorf("the desired object cannot be sent: %w", err)
	}
	i.normalize()
	for _, path := range r.Ignore {
		if err := path.Check(i.full.Decl); err != nil {
			return nil, fmt.Errorf("cannot ignore %s: %w", path, err)
		}
		if folded := i.kind.Folded(path); folded != nil && i.builtIn != nil {
			i.Ignore = append(slices.Clip(i.Ignore), folded)
		}
	}
	if slices.ContainsFunc(i.full.Get("metadata", "ownerReferences").Items(), i.isDisowned) {
		i.Disown = nil
	}
	i.markIgnored(i.full)
	if i.managed = withoutIgnored(i.full); i.managed == nil {
		i.managed = i.full.Shell()
	}
	i.digest = i.computeDigest()
	i.stamp(i.full)
	if i.managed != i.full {
		i.stamp(i.managed)
	}
	return i, nil
}

// Release frees the intent and its plans for reuse. Nothing that they returned may be used afterwards, apart from a Recall.
func (i *Intent) Release() { i.arena.Release() }

func (i *Intent) normalize() {
	if i.kind.Normalize != nil {
		i.kind.Normalize(i.full)
	}
	i.full.Walk(func(n *tree.Node) {
		if len(n.Children) == 0 {
			return
		}
		if normalize := kinds.Normalizer(n.Decl.Type(), i.builtIn != nil); normalize != nil {
			normalize(n)
		} else if n.Keys != nil && len(n.Children) > 1 {
			dropRepeats(n)
		}
	})

	// The rest undoes what a copy of a live object brings along.
	metadata := i.full.Get("metadata")
	if metadata == nil {
		return
	}
	metadata.Get("labels").Delete(SetLabel)
	metadata.Get("annotations").Delete(DigestAnnotation)
	for _, name := range kinds.Bookkeeping {
		metadata.Get("annotations").Delete(name)
	}
	if references := metadata.Get("ownerReferences"); references != nil {
		references.Children = slices.DeleteFunc(references.Children, i.isOwner)
	}
	metadata.Children = slices.DeleteFunc(metadata.Children, func(n *tree.Node) bool {
		return n.Kind >= tree.List && len(n.Children) == 0
	})
	if len(metadata.Children) == 0 {
		i.full.Delete("metadata")
	}
}

// dropRepeats removes exact repeats from a keyed list. A create accepts some of them, and an apply none.
func dropRepeats(list *tree.Node) {
	var distinct []*tree.Node
	for _, item := range list.Children {
		if !slices.ContainsFunc(distinct, func(other *tree.Node) bool { return tree.Equal(item, other) }) {
			distinct = append(distinct, item)
		}
	}
	list.Children = distinct
}

func (i *Intent) isOwner(reference *tree.Node) bool { return refersTo(reference, i.Owner) }

func (i *Intent) isDisowned(reference *tree.Node) bool { return refersTo(reference, i.Disown) }

func refersTo(reference *tree.Node, owner *metav1.OwnerReference) bool {
	if owner == nil || reference.Get("name").Value() != owner.Name {
		return false
	}
	kind := schema.FromAPIVersionAndKind(reference.Get("apiVersion").Value(), reference.Get("kind").Value())
	return kind.GroupKind() == schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func (i *Intent) markIgnored(root *tree.Node) {
	root.Ignored = i.CreateOnly
	for _, path := range i.Ignore {
		path.Ignore(root)
	}
}

// computeDigest leaves out the set and the owner's identity, so that it survives a restore from backup.
func (i *Intent) computeDigest() string {
	content := i.managed
	if len(i.kind.Confidential) > 0 {
		content = content.Clone()
		for _, path := range i.kind.Confidential {
			for _, value := range path.Select(content) {
				*value = *tree.NewString(value.Name, "")
			}
		}
	}
	buffer := buffers.Get().(*[]byte)
	data := content.AppendJSON((*buffer)[:0])
	if i.Owner != nil {
		data = append(data, "\nowner"...)
		if isTrue(i.Owner.Controller) {
			data = append(data, " controller"...)
		}
		if isTrue(i.Owner.BlockOwnerDeletion) {
			data = append(data, " blocking"...)
		}
	}
	sum := sha256.Sum256(data)
	*buffer = data
	buffers.Put(buffer)
	return digestVersion + hex.EncodeToString(sum[:16])
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// stamp adds the set label, the digest and the owner reference.
func (i *Intent) stamp(root *tree.Node) {
	root.Put(tree.NewString(SetLabel, i.Set), "metadata", "labels")
	root.Put(tree.NewString(DigestAnnotation, i.digest), "metadata", "annotations")
	if references := root.Get("metadata", "ownerReferences"); references != nil && i.Disown != nil {
		if references.Children = slices.DeleteFunc(references.Children, i.isDisowned); len(references.Children) == 0 {
			root.Get("metadata").Delete(references.Name)
		}
	}
	if i.Owner == nil {
		return
	}
	reference := &tree.Node{Kind: tree.Object, Children: make([]*tree.Node, 0, 6)}
	reference.Put(tree.NewString("apiVersion", i.Owner.APIVersion))
	reference.Put(tree.NewString("kind", i.Owner.Kind))
	reference.Put(tree.NewString("name", i.Owner.Name))
	if i.Owner.UID != "" { // an owner in a test may have none
		reference.Put(tree.NewString("uid", string(i.Owner.UID)))
	}
	if isTrue(i.Owner.Controller) {
		reference.Put(&tree.Node{Name: "controller", Text: "true"})
	}
	if isTrue(i.Owner.BlockOwnerDeletion) {
		reference.Put(&tree.Node{Name: "blockOwnerDeletion", Text: "true"})
	}
	others := slices.DeleteFunc(slices.Clone(root.Get("metadata", "ownerReferences").Items()), i.isOwner)
	root.Put(&tree.Node{Name: "ownerReferences", Kind: tree.List, Keys: byUID, Children: append(others, reference)}, "metadata")
}

var byUID = &tree.Keys{Names: []string{"uid"}}

// Create returns what to send to create the object. inheritance is nil, or
// what Plan.Inheritance returned for the object that this one replaces.
func (i *Intent) Create(inheritance *tree.Node) *tree.Node {
	if inheritance == nil || i.CreateOnly {
		return i.full
	}
	i.seen = append(i.seen, inheritance)
	return i.carry(inheritance, true)
}

// Confidential returns the values that no message may show, desired and live, as they are sent.
func (i *Intent) Confidential() []string {
	var values []string
	for _, path := range i.kind.Confidential {
		for _, root := range append(slices.Clip(i.seen), i.full) {
			for _, value := range path.Select(root) {
				value.Walk(func(n *tree.Node) { values = append(values, n.Text) })
			}
		}
	}
	return values
}
