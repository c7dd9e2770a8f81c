package plan

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Request is what the caller asked for.
type Request struct {
	Desired       client.Object
	GVK           schema.GroupVersionKind
	ClusterScoped bool // so a namespace in Desired is a stray one
	Manager       string
	Set           string                 // the value of SetLabel
	Owner         *metav1.OwnerReference // nil for none
	Disown        *metav1.OwnerReference // an owner that the object is not to refer to, unless Desired does
	Ignore        []tree.Path
	CreateOnly    bool
	TakeOver      []string
	Immutable     []tree.Path // fields that the caller says cannot be updated

	Observed
}

// Observed is what the cluster has shown so far. A call starts with Live alone,
// and makes a new intent whenever it has learned more.
type Observed struct {
	// Live is the live object, the one that is being replaced, or nil.
	Live client.Object
	// AskedForFresh says that a dry run of a create has been tried. Fresh is its
	// result, or nil if the server refused it.
	AskedForFresh bool
	Fresh         client.Object
	// AppliedWithNulls is the result of a dry run of the apply, where there is no Fresh to show which nulls are stored.
	AppliedWithNulls client.Object
	// Hollow and Defaulted have the answers to each [ClaimCheck] and [DefaultsCheck] so far.
	Hollow, Defaulted []Answer
	// Refused is why the server has refused an update, if that was over immutable fields.
	Refused Refusal
	// Survivors are fields that we have just dropped, and that stayed; see [Decision.Survivors].
	Survivors []tree.Path
	// UnservedVersions are API versions that entries in managedFields name, and the server no longer knows.
	UnservedVersions []string
	// RefusedRepeats says that the server has refused two list items with one key.
	RefusedRepeats bool
	// IsBusy says that the status changes too fast for a write that is pinned to a resourceVersion.
	IsBusy bool
}

// Intent is what the author of a desired object set. It does not change once it is made.
type Intent struct {
	request Request
	rules   kinds.Kind
	builtIn reflect.Type // nil for a custom resource
	fresh   *tree.Node   // of Observed.Fresh

	full    *tree.Node    // what a create sends
	ignored ignoredFields // of full
	managed *tree.Node    // full without the ignored fields
	digest  string
	// storesNoDigest says that the caller ignores the digest annotation, so only the values can show a change.
	storesNoDigest bool

	// kept has the fields that stay as they are, and are not ours, if the intent leaves them out.
	kept []tree.Path

	hasGuessedRepeats bool       // see normalizeGuessed
	withNulls         *tree.Node // see nulls.go
	droppedNulls      []string
}

// NewIntent returns an error if the desired object has no JSON form, or an ignored path cannot be in it.
func NewIntent(r Request) (*Intent, error) {
	i, err := newIntent(r)
	if err != nil || !i.hasGuessedRepeats || r.Live == nil {
		return i, err
	}
	// The live object may have been stored without the repeats. Putting them back could roll its pods.
	r.RefusedRepeats = true
	without, err := newIntent(r)
	if err == nil && without.digest == parseDigest(r.Live).content {
		return without, nil
	}
	return i, nil
}

func newIntent(r Request) (*Intent, error) {
	i := &Intent{request: r, rules: kinds.Of(r.GVK.GroupKind()), builtIn: kube.BuiltInType(r.GVK)}
	var err error
	i.full, err = tree.Of(r.Desired, i.builtIn)
	if err == nil {
		err = i.normalize()
	}
	if err != nil {
		return nil, fmt.Errorf("the desired object cannot be sent: %w", err)
	}
	if r.Fresh != nil {
		i.fresh, err = tree.Of(r.Fresh, i.builtIn)
		if err != nil {
			return nil, err
		}
	}
	i.dropCopiedMetadata(i.full)
	i.kept = slices.Concat(i.rules.Kept, i.rules.Assigned, i.dropMarksFromTemplates())
	i.keepBaseline()
	if err := i.dropUnstoredNulls(); err != nil {
		return nil, err
	}

	for _, path := range r.Immutable {
		if err := path.Check(i.full.Decl); err != nil {
			return nil, fmt.Errorf("cannot take %s for immutable: %w", path, err)
		}
		folded := i.rules.Folded(path)
		if folded != nil && i.isBuiltIn() {
			i.request.Immutable = append(slices.Clip(i.request.Immutable), folded)
		}
	}
	for _, path := range r.Ignore {
		if err := path.Check(i.full.Decl); err != nil {
			return nil, fmt.Errorf("cannot ignore %s: %w", path, err)
		}
		if namesDigest(path) {
			i.storesNoDigest, i.kept = true, append(i.kept, digestPath)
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
	i.digest = i.computeDigest(i.managed)
	i.stamp(i.full, i.digestFor(i.mayIgnoreInAtomic()))
	if i.managed != i.full {
		i.stamp(i.managed, i.digest)
	}
	return i, nil
}

func (i *Intent) isBuiltIn() bool { return i.builtIn != nil }

// dropCopiedMetadata is for a caller who reads the live object, edits it and
// passes it in. What we and the cluster wrote on it is not that caller's intent.
func (i *Intent) dropCopiedMetadata(root *tree.Node) {
	metadata := root.Get("metadata")
	if metadata == nil {
		return
	}
	metadata.Get("labels").Delete(SetLabel)
	metadata.Get("annotations").Delete(DigestAnnotation)
	metadata.Get("annotations").Delete(DeletionAnnotation)
	metadata.Get("annotations").Delete(HandoverAnnotation)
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
		root.Delete("metadata")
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
