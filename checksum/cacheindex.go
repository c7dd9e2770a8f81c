package checksum

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Index adds an index of labels to a cache, for &corev1.SecretList{},
// &corev1.ConfigMapList{} or both. Calls that select such a kind and [Track] with t
// then look at the objects with one of the selector's labels, not at the whole
// namespace. Inputs by name need no index.
//
// Call it once, while setting up the controller. The reader of those calls must
// then be that cache, or a client that reads the kind from it.
func (t *Tracker) Index(ctx context.Context, indexer client.FieldIndexer, kinds ...client.ObjectList) error {
	if t == nil {
		return errors.New("checksum: the tracker is nil; make one with &checksum.Tracker{}")
	}
	for _, list := range kinds {
		var err error
		switch list.(type) {
		case *corev1.SecretList:
			err = t.index(ctx, indexer, informer{kind: kindSecret})
		case *corev1.ConfigMapList:
			err = t.index(ctx, indexer, informer{kind: kindConfigMap})
		default:
			err = fmt.Errorf("checksum: cannot index a %T; pass &corev1.SecretList{} or &corev1.ConfigMapList{}", list)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An informer is the part of a cache that holds one kind, whole or as metadata.
type informer struct {
	kind         kind
	onlyMetadata bool
}

// index adds an index of labels to a cache, unless it has one.
func (t *Tracker) index(ctx context.Context, indexer client.FieldIndexer, target informer) error {
	t.indexing.Lock()
	defer t.indexing.Unlock()
	if _, isIndexed := t.cacheFields.Load(target); isIndexed {
		return nil
	}
	if kube.IsNil(indexer) {
		return errors.New("checksum: the indexer is nil; pass the manager's GetFieldIndexer()")
	}
	// The name is this tracker's own, since controllers share a cache and it refuses
	// a second index of one name.
	field := fmt.Sprintf("workloadkit.checksum.labels.%p", t)
	obj := target.kind.newObject()
	if target.onlyMetadata {
		obj = target.kind.newMetadata()
	}
	extract := func(obj client.Object) []string { return labelValues(obj.GetLabels()) }
	if err := indexer.IndexField(ctx, obj, field, extract); err != nil {
		return fmt.Errorf("checksum: indexing the labels of %ss: %w", target.kind, err)
	}
	t.cacheFields.Store(target, field)
	return nil
}

// indexFor returns a lookup that finds all that sel matches, or nil if there is
// none. It takes the label that the fewest owners ask for, as the likeliest to tell
// this owner's objects from the others'.
func (t *Tracker) indexFor(namespace string, sel selector, onlyMetadata bool) client.MatchingFields {
	if t == nil {
		return nil
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	field, isIndexed := t.cacheFields.Load(informer{sel.kind, onlyMetadata})
	value := t.byLabels.rarest(scope{sel.kind, namespace}, requiredValues(sel.labels))
	if !isIndexed || value == "" {
		return nil
	}
	return client.MatchingFields{field.(string): value}
}
