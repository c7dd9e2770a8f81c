// Package intent reduces a desired object to the content that its author set, in a form that an apply
// handles as a create would. It knows which fields are ignored, and adds the label, digest and owner reference.
package intent

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Request is a desired object, with all that has a bearing on its content.
type Request struct {
	Desired       client.Object
	GVK           schema.GroupVersionKind
	ClusterScoped bool // so a namespace in Desired is a stray one
	Manager       string
	Set           string                 // the value of the set label
	Owner         *metav1.OwnerReference // nil for none
	Disown        *metav1.OwnerReference // an owner that the object is not to refer to, unless Desired does
	Policy        marks.Policy
	GeneratedKeys string // the value of marks.GeneratedAnnotation
	Ignore        []tree.Path
	CreateOnly    bool
	Immutable     []tree.Path // fields that the caller says cannot be updated

	// Live is the live object, the one that is being replaced, or nil.
	Live client.Object
	// ShowsNulls is an object from the server that has those of the desired nulls which it stores, or nil.
	ShowsNulls client.Object
	// RefusedRepeats says that the server has refused two list items with one key.
	RefusedRepeats bool
}

// Intent is what the author of a desired object set. Neither it nor its trees may be modified.
type Intent struct {
	// Full is what a create sends.
	Full *tree.Node
	// Ignored marks the ignored nodes of Full.
	Ignored Ignored
	// Managed is Full without them.
	Managed *tree.Node
	// Digest is the content part of the digest.
	Digest string
	// LeavesAnnotation says that the digest annotation stays as it is, and that the digest goes into our entry.
	LeavesAnnotation bool
	// Stored is the digest of the intent that the live object was last written for, or the zero value.
	Stored marks.Digest

	// Ignore and Immutable are the caller's paths, and those to which the server moves such fields.
	Ignore, Immutable []tree.Path
	// Kept fields keep their live value, and are not ours, if the intent leaves them out.
	Kept []tree.Path
	// Rules are those of the object's kind.
	Rules kinds.Kind

	request           Request
	builtIn           reflect.Type // nil for a custom resource
	hasGuessedRepeats bool         // in a list that only looks like a pod's
	withNulls         *tree.Node   // Full with every desired null, or nil if there is none
	droppedNulls      []string     // the paths of those that Full lacks
}

// New returns an error if the desired object has no JSON form, or one of the request's paths cannot be in it.
func New(r Request) (*Intent, error) {
	i, err := build(r)
	if err != nil || !i.hasGuessedRepeats || r.Live == nil {
		return i, err
	}
	// The live object may have been stored without the repeats. Putting them back could roll its pods.
	r.RefusedRepeats = true
	without, err := build(r)
	if err == nil && without.Digest == without.Stored.Content {
		return without, nil
	}
	return i, nil
}

func build(r Request) (i *Intent, err error) {
	i = &Intent{request: r, Rules: kinds.Of(r.GVK.GroupKind()), builtIn: kube.BuiltInType(r.GVK)}
	i.Full, err = i.TreeOf(r.Desired)
	if err == nil {
		err = i.normalize()
	}
	if err != nil {
		return nil, fmt.Errorf("the desired object cannot be sent: %w", err)
	}
	i.keepChecksum()
	i.dropCopiedMetadata(i.Full)
	i.Kept = slices.Concat(i.Rules.Kept, i.Rules.Assigned, i.dropMarksFromTemplates())
	if err := i.dropUnstoredNulls(); err != nil {
		return nil, err
	}

	if i.Immutable, err = i.resolve(r.Immutable, "cannot take %s for immutable: %w"); err != nil {
		return nil, err
	}
	if i.Ignore, err = i.resolve(r.Ignore, "cannot ignore %s: %w"); err != nil {
		return nil, err
	}
	if r.Policy != marks.Retain && slices.ContainsFunc(i.Full.Get("metadata", "ownerReferences").Items(), i.IsDisowned) {
		i.request.Disown = nil
	}

	i.Ignored = i.FindIgnored(i.Full)
	i.Managed = i.Ignored.Without(i.Full)
	if i.Managed == nil {
		i.Managed = i.Full.Shell()
	}
	i.Digest = i.computeDigest(i.Managed)
	if i.readDigest(); i.LeavesAnnotation {
		i.Kept = append(i.Kept, marks.DigestPath)
	}
	i.stamp(i.Full, i.storedDigest(i.mayIgnoreInAtomic()))
	if i.Managed != i.Full {
		i.stamp(i.Managed, i.Digest)
	}
	return i, nil
}

// resolve checks the caller's paths, and adds data.password for stringData.password, as that is where it ends up.
func (i *Intent) resolve(paths []tree.Path, errorFormat string) ([]tree.Path, error) {
	resolved := slices.Clip(paths)
	for _, path := range paths {
		if err := path.Check(i.Full.Decl); err != nil {
			return nil, fmt.Errorf(errorFormat, path, err)
		}
		if folded := i.Rules.Folded(path); folded != nil && i.IsBuiltIn() {
			resolved = append(resolved, folded)
		}
	}
	return resolved, nil
}

// IsBuiltIn reports whether the object's kind is in k8s.io/api.
func (i *Intent) IsBuiltIn() bool { return i.builtIn != nil }

// TreeOf returns the content of an object of the intent's kind.
func (i *Intent) TreeOf(obj client.Object) (*tree.Node, error) { return tree.Of(obj, i.builtIn) }

// Unset returns those of the paths that the intent leaves out.
func (i *Intent) Unset(paths ...tree.Path) []tree.Path {
	var unset []tree.Path
	for _, path := range paths {
		if path.First(i.Full) == nil {
			unset = append(unset, path)
		}
	}
	return unset
}

// UnorderedHash returns a hash that is the same for intents that differ only in the order of their lists.
func (i *Intent) UnorderedHash() tree.Hash {
	var hash func(n *tree.Node) tree.Hash
	hash = func(n *tree.Node) (sum tree.Hash) {
		for _, child := range n.Children {
			if child.Name != marks.DigestAnnotation { // which depends on the order
				sum += hash(child)
			}
		}
		return tree.Hash(0).Text(n.Name).Text(n.Text).Number(uint64(sum))
	}
	return hash(i.Managed)
}
