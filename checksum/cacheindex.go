package checksum

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Index adds an index of labels to a cache, for obj's kind: &corev1.Secret{} or
// &corev1.ConfigMap{}. Calls that select that kind and [Track] with t then look at
// the objects with one of the selector's labels, not at the whole namespace. Inputs
// by name need no index.
//
// Call it once per kind, while setting up the controller. The reader of those calls
// must then be that cache, or a client that reads the kind from it.
func (t *Tracker) Index(ctx context.Context, indexer client.FieldIndexer, obj client.Object) error {
	var k kind
	switch obj.(type) {
	case *corev1.Secret:
		k = kindSecret
	case *corev1.ConfigMap:
		k = kindConfigMap
	default:
		return fmt.Errorf("checksum: cannot index a %T; pass &corev1.Secret{} or &corev1.ConfigMap{}", obj)
	}
	if isNil(indexer) {
		return errors.New("checksum: the indexer is nil; pass the manager's GetFieldIndexer()")
	}
	// The name is this tracker's own, since controllers share a cache and it refuses
	// a second index of one name.
	field := fmt.Sprintf("workloadkit.checksum.labels.%p", t)
	if err := indexer.IndexField(ctx, k.newObject(), field, indexValues); err != nil {
		return fmt.Errorf("checksum: indexing the labels of %ss: %w", k, err)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cacheFields == nil {
		t.cacheFields = map[kind]string{}
	}
	t.cacheFields[k] = field
	return nil
}

func indexValues(obj client.Object) []string {
	values := make([]string, 0, 2*len(obj.GetLabels()))
	for key, value := range obj.GetLabels() {
		values = append(values, term{key: key, value: value}.indexValue(), term{key: key, anyValue: true}.indexValue())
	}
	return values
}

func (t term) indexValue() string {
	if t.anyValue {
		return t.key
	}
	return t.key + "=" + t.value
}

// indexFor returns a lookup that finds all that sel matches, or nil if there is
// none. It takes the label that the fewest owners ask for, as the likeliest to tell
// this owner's objects from the others'.
func (t *Tracker) indexFor(namespace string, sel selector) client.MatchingFields {
	if t == nil {
		return nil
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	field, ok := t.cacheFields[sel.kind]
	if !ok {
		return nil
	}
	path := pathOf(sel.labels)
	if len(path) == 0 {
		return nil
	}
	return client.MatchingFields{field: t.byLabels.rarest(scope{sel.kind, namespace}, path).indexValue()}
}
