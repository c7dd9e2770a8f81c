package plan

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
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

// Intent is what the author of a desired object set. It does not change once it is made.
type Intent struct {
	request Request
	rules   kinds.Kind
	builtIn reflect.Type // nil for a custom resource

	full    *tree.Node    // what a create sends
	ignored ignoredFields // of full
	managed *tree.Node    // full without the ignored fields
	digest  string
}

// NewIntent returns an error if the desired object has no JSON form, or an ignored path cannot be in it.
func NewIntent(r Request) (*Intent, error) {
	i := &Intent{request: r, rules: kinds.Of(r.GVK.GroupKind()), builtIn: kube.BuiltInType(r.GVK)}
	var err error
	i.full, err = tree.Of(r.Desired, i.builtIn)
	if err != nil {
		return nil, fmt.Errorf("the desired object cannot be sent: %w", err)
	}
	i.normalize()
	i.dropCopiedMetadata()

	for _, path := range r.Ignore {
		if err := path.Check(i.full.Decl); err != nil {
			return nil, fmt.Errorf("cannot ignore %s: %w", path, err)
		}
		// Ignoring stringData.password must also ignore data.password, where it ends up.
		folded := i.rules.Folded(path)
		if folded != nil && i.isBuiltIn() {
			i.request.Ignore = append(slices.Clip(i.request.Ignore), folded)
		}
	}
	if slices.ContainsFunc(i.full.Get("metadata", "ownerReferences").Items(), i.isDisowned) {
		i.request.Disown = nil
	}

	i.ignored = i.findIgnored(i.full)
	i.managed = i.ignored.without(i.full)
	if i.managed == nil {
		i.managed = i.full.Shell()
	}
	i.digest = i.computeDigest()
	i.stamp(i.full)
	if i.managed != i.full {
		i.stamp(i.managed)
	}
	return i, nil
}

func (i *Intent) isBuiltIn() bool { return i.builtIn != nil }

// normalize rewrites what a create accepts and an apply handles otherwise, such as two env vars of one name.
func (i *Intent) normalize() {
	if i.rules.Normalize != nil {
		i.rules.Normalize(i.full)
	}
	i.full.Walk(func(n *tree.Node) {
		if len(n.Children) == 0 {
			return
		}
		normalize := kinds.Normalizer(n.Decl.Type(), i.isBuiltIn())
		switch {
		case normalize != nil:
			normalize(n)
		case n.Keys != nil && len(n.Children) > 1:
			dropRepeats(n)
		}
	})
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

// dropCopiedMetadata is for a caller who reads the live object, edits it and
// passes it in. What we and the cluster wrote on it is not that caller's intent.
func (i *Intent) dropCopiedMetadata() {
	metadata := i.full.Get("metadata")
	if metadata == nil {
		return
	}
	metadata.Get("labels").Delete(SetLabel)
	metadata.Get("annotations").Delete(DigestAnnotation)
	for _, name := range kinds.Bookkeeping {
		metadata.Get("annotations").Delete(name)
	}
	references := metadata.Get("ownerReferences")
	if references != nil {
		references.Children = slices.DeleteFunc(references.Children, i.isOwner)
	}
	metadata.Children = slices.DeleteFunc(metadata.Children, func(n *tree.Node) bool {
		return !n.IsScalar() && len(n.Children) == 0
	})
	if len(metadata.Children) == 0 {
		i.full.Delete("metadata")
	}
}

// unset returns those of the paths that the intent leaves out.
func (i *Intent) unset(paths ...tree.Path) []tree.Path {
	var unset []tree.Path
	for _, path := range paths {
		if path.First(i.full) == nil {
			unset = append(unset, path)
		}
	}
	return unset
}

// Confidential returns the values that no message may show, as they are sent:
// the desired ones, and those of any live objects that a request may have carried over.
func (i *Intent) Confidential(live ...runtime.Object) []string {
	if len(i.rules.Confidential) == 0 {
		return nil
	}
	roots := []*tree.Node{i.full}
	for _, obj := range live {
		root, _ := tree.Of(obj, i.builtIn) // without a tree, nothing was sent from it
		roots = append(roots, root)
	}
	var values []string
	for _, root := range roots {
		for _, path := range i.rules.Confidential {
			for _, value := range path.Select(root) {
				value.Walk(func(n *tree.Node) { values = append(values, n.Text) })
			}
		}
	}
	return values
}
