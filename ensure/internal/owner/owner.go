// Package owner knows the object that a set is made for: whether the caller's copy is current,
// which children are its own, and how its status is written.
package owner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Memory is what an Ensurer remembers of owners. The zero value is empty.
type Memory struct {
	statuses      kubeio.Memory[statusWrite]
	readyMessages kubeio.Memory[tree.Hash] // by set
}

// An Owner is the object that a set is made for, if any, and the label by which the set knows its objects.
type Owner struct {
	kubeio.Target
	// Object is the caller's copy. It is nil for a set without an owner.
	Object client.Object
	Label  string

	set     string
	cluster *kubeio.Cluster
	memory  *Memory
	patched patched
}

// Init takes an object that may be nil, and the name of the set. After an error, the Owner is as it was.
func (o *Owner) Init(cluster *kubeio.Cluster, memory *Memory, obj client.Object, set string) error {
	if obj != nil {
		if kube.IsNil(obj) {
			return fmt.Errorf("the owner is a nil %T; pass a plain nil to For if there is no owner", obj)
		}
		kind, err := kube.KindOf(obj, cluster.Client.Scheme())
		if err != nil {
			return fmt.Errorf("the owner %q: %w", obj.GetName(), err)
		}
		if obj.GetName() == "" {
			return fmt.Errorf("the owner, a %s, has no name; pass the object that you read from the cluster", kind.Kind)
		}
		o.Target = kubeio.TargetOf(kind, obj)
	}
	o.Object, o.set, o.cluster, o.memory = obj, set, cluster, memory
	o.Label = marks.SetValue(cluster.Manager, set, o.GroupKind, o.Key())
	return nil
}

// IsStored is false if the set has no owner, or one that a test has made up.
func (o *Owner) IsStored() bool { return o.Object != nil && !kubeio.WasNeverStored(o.Object) }

// UID is empty if there is no owner.
func (o *Owner) UID() types.UID {
	if o.Object == nil {
		return ""
	}
	return o.Object.GetUID()
}

// Hash identifies the set and the very owner.
func (o *Owner) Hash() tree.Hash {
	return tree.Hash(0).Text(o.Label).Text(string(o.UID())).Text(o.Version)
}

// IsTerminating reports whether the caller's copy shows that the owner is being deleted.
func (o *Owner) IsTerminating() bool {
	return o.Object != nil && o.Object.GetDeletionTimestamp() != nil
}

// CannotOwn reports whether Kubernetes lets no object in a namespace, or in none, refer to the owner.
func (o *Owner) CannotOwn(namespace string) bool {
	return o.Namespace != "" && o.Namespace != namespace
}

// Reference returns a reference to the owner that does not make it a controller.
func (o *Owner) Reference() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: o.GVK().GroupVersion().String(), Kind: o.Kind, Name: o.Name, UID: o.UID()}
}

// Read returns the server's object of the owner's name, or nil.
func (o *Owner) Read(ctx context.Context) (client.Object, error) {
	current, err := o.cluster.Get(ctx, o.Target)
	if meta.IsNoMatchError(err) {
		return nil, ErrElsewhere
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading its owner: %w", err)
	}
	return current.Object, nil
}

// Stays reports whether the result of Read is this very owner, and is not being deleted.
func (o *Owner) Stays(current client.Object) bool {
	return current != nil && current.GetUID() == o.UID() && current.GetDeletionTimestamp() == nil
}

// A State is how the caller's copy of the owner compares with the server's.
type State uint8

const (
	Unchecked State = iota
	Current         // also if the set has no owner
	Leaving         // it is being deleted, or has been
	OutOfDate       // a later reconcile may want what this one does not
)

// Check reads the owner's state past the cache.
func (o *Owner) Check(ctx context.Context) (State, error) {
	if o.Object == nil {
		return Current, nil
	}
	current, err := o.Read(ctx)
	switch {
	case err != nil:
		return Unchecked, err
	case current != nil:
		return o.Compare(current), nil
	case o.IsStored():
		return Leaving, nil
	}
	return Current, nil
}

// ErrElsewhere is for an owner that the set's own cluster lacks.
var ErrElsewhere = wayout.ForAuthor(errors.New("its owner has been deleted, or is in another cluster, where the garbage collector takes it for deleted"),
	"for another cluster, pass nil and ensure.Named to For")

// Compare returns the state that the server's object shows.
func (o *Owner) Compare(current client.Object) State {
	switch {
	case o.UID() != "" && o.UID() != current.GetUID(), hasChanged(o.Object, current):
		return OutOfDate
	case current.GetDeletionTimestamp() != nil:
		return Leaving
	}
	return Current
}

// MayHaveMissed reports whether the server's owner is newer than the caller's copy, and has a string in its status.
func (o *Owner) MayHaveMissed(current client.Object, value string) bool {
	status, _ := statusJSON(current) // it has come as JSON
	quoted, _ := json.Marshal(value)
	return current.GetResourceVersion() != o.Object.GetResourceVersion() && bytes.Contains(status, quoted)
}

// hasChanged reports whether the owner differs in anything that its children can depend on. A new status does not count.
func hasChanged(ours, current client.Object) bool {
	// An owner that was put together from its name has no content to be out of date.
	if ours.GetResourceVersion() == "" || ours.GetResourceVersion() == current.GetResourceVersion() {
		return false
	}
	if !maps.Equal(ours.GetLabels(), current.GetLabels()) || !maps.Equal(usersAnnotations(ours), usersAnnotations(current)) {
		return true
	}
	generation := ours.GetGeneration()
	if generation == 0 { // such as a ConfigMap
		return !tree.Equal(withoutMetadata(ours), withoutMetadata(current))
	}
	if current.GetDeletionTimestamp() != nil && ours.GetDeletionTimestamp() == nil {
		generation++ // as the server does when a deletion begins
	}
	return current.GetGeneration() > generation
}

func usersAnnotations(obj client.Object) map[string]string {
	annotations := maps.Clone(obj.GetAnnotations())
	maps.DeleteFunc(annotations, func(name, _ string) bool { return marks.IsOwnersRecord(name) })
	return annotations
}

func withoutMetadata(obj client.Object) *tree.Node {
	content, _ := tree.Of(obj, nil) // what has come from the server has a tree
	content.Delete("metadata")
	return content
}
