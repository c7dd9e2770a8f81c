package ensure

import (
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// ownerState is how the owner that a set was made for compares with the server's.
type ownerState uint8

const (
	ownerUnchecked ownerState = iota
	ownerCurrent              // also if the set has no owner
	ownerLeaving              // it is being deleted, or has been
	ownerOutOfDate            // a later reconcile may want what this one does not
)

func (s *Set) ownerTerminating() bool { return s.owner != nil && s.owner.GetDeletionTimestamp() != nil }

func (s *Set) ownerIdentity() identity {
	return identity{s.ownerKind.GroupKind(), s.owner.GetNamespace(), s.owner.GetName()}
}

// blankOwner has nothing but the owner's kind and name.
func (s *Set) blankOwner() client.Object {
	owner := blankLike(s.owner)
	owner.GetObjectKind().SetGroupVersionKind(s.ownerKind)
	owner.SetNamespace(s.owner.GetNamespace())
	owner.SetName(s.owner.GetName())
	return owner
}

// readOwner reads the owner past the cache. It returns nil if there is none on the server.
func (s *Set) readOwner(ctx context.Context) (client.Object, error) {
	owner := s.blankOwner()
	err := s.ensurer.getDirect(kube.WithoutSecretLogging(ctx, s.ownerKind.GroupKind()), owner)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading its owner: %w", err)
	}
	return owner, nil
}

// isOwnerLeaving asks the server whether the owner is being deleted, or has been.
func (s *Set) isOwnerLeaving(ctx context.Context) (bool, error) {
	if s.owner == nil {
		return false, nil
	}
	current, err := s.readOwner(ctx)
	if err != nil {
		return false, err
	}
	if current == nil {
		return !wasNeverStored(s.owner), nil
	}
	return current.GetDeletionTimestamp() != nil || current.GetUID() != s.owner.GetUID(), nil
}

// checkOwner comes before a deletion.
func (c *call) checkOwner(ctx context.Context, d deletion) (ownerState, error) {
	s := c.set
	if s.owner == nil {
		return ownerCurrent, nil
	}
	current, err := s.readOwner(ctx)
	// An object without a reference may have been orphaned on purpose, so Prune does not delete it without reading the owner.
	mayBeOrphan := d.why == isUnwanted && c.ownership(d.live) == orphaned
	switch {
	case apierrors.IsForbidden(err) && !mayBeOrphan:
		c.logMissingRight("get", "the owner's kind, "+s.ownerKind.Kind, "see that the owner is current before a deletion")
		return s.ownerByMemory(), nil
	case meta.IsNoMatchError(err) && !mayBeOrphan: // the owner is in another cluster
		return s.ownerByMemory(), nil
	case err != nil:
		return ownerUnchecked, err
	case current == nil && mayBeOrphan && !wasNeverStored(s.owner):
		return ownerLeaving, nil
	case current == nil: // likewise, or it has gone and has left the object to us
		return s.ownerByMemory(), nil
	}
	return compareOwner(s.owner, current), nil
}

func compareOwner(ours, current client.Object) ownerState {
	switch {
	case ours.GetUID() != "" && ours.GetUID() != current.GetUID():
		return ownerOutOfDate
	case hasChanged(ours, current):
		return ownerOutOfDate
	case current.GetDeletionTimestamp() != nil:
		return ownerLeaving
	}
	return ownerCurrent
}

// hasChanged reports whether the owner differs in anything that its children can depend on. A new status does not count.
func hasChanged(ours, current client.Object) bool {
	// An owner that was put together from its name has no content to be out of date.
	if ours.GetResourceVersion() == "" || ours.GetResourceVersion() == current.GetResourceVersion() {
		return false
	}
	if !maps.Equal(ours.GetLabels(), current.GetLabels()) || !maps.Equal(ours.GetAnnotations(), current.GetAnnotations()) {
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

func withoutMetadata(obj client.Object) *tree.Node {
	content, _ := tree.Of(obj, nil) // what has come from the server has a tree
	content.Delete("metadata")
	return content
}

// rememberOwner comes after a write. It is what is left to go by without the right to read the owner.
func (s *Set) rememberOwner() {
	if s.owner == nil || s.dryRun {
		return
	}
	s.ensurer.memory.update(s.ownerIdentity(), func(entry *cacheEntry) {
		if entry.asOwner == nil || !entry.asOwner.isNewerThan(s.owner) {
			entry.asOwner = &ownerVersion{uidOf(s.owner), s.owner.GetGeneration()}
		}
	})
}

func (s *Set) ownerByMemory() ownerState {
	known := s.ensurer.memory.get(s.ownerIdentity()).asOwner
	if known != nil && known.isNewerThan(s.owner) {
		return ownerOutOfDate
	}
	return ownerCurrent
}

// ownerVersion is the newest generation of an owner that something was written for.
type ownerVersion struct {
	uid        tree.Hash
	generation int64
}

func (v *ownerVersion) isNewerThan(owner client.Object) bool {
	return v.uid == uidOf(owner) && v.generation > owner.GetGeneration()
}
