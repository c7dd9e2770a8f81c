package ensure

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Index makes [Prune] find a set's objects of these kinds at once, where it
// would otherwise scan all in the namespace. Call it once, before the manager
// starts, with the manager's GetFieldIndexer and the kinds that you prune.
//
// Give it only kinds that the client reads from its cache. By default that
// excludes unstructured ones.
func (e *Ensurer) Index(ctx context.Context, indexer client.FieldIndexer, kinds ...client.ObjectList) error {
	if e.err != nil {
		return e.err
	}
	if kube.IsNil(indexer) {
		return errors.New("cannot index: the indexer is nil; pass the manager's GetFieldIndexer")
	}
	for _, list := range kinds {
		kind, err := e.listKindOf(list)
		if err != nil {
			return fmt.Errorf("cannot index: %w", err)
		}
		_, done := e.indexed.Load(kind)
		if done {
			continue
		}
		item, err := kind.newItem()
		if err == nil {
			err = indexer.IndexField(ctx, item, e.indexName(), setOf)
		}
		if err != nil {
			return fmt.Errorf("indexing %s objects: %w%s", kind.item.Kind, err, wayOut(err))
		}
		e.indexed.Store(kind, struct{}{})
	}
	return nil
}

// indexName differs between the controllers of one manager, as an index can be added only once.
func (e *Ensurer) indexName() string { return SetLabel + "/" + e.manager }

func setOf(obj client.Object) []string {
	label, ok := obj.GetLabels()[SetLabel]
	if ok {
		return []string{label}
	}
	return nil
}

func (k listKind) newItem() (client.Object, error) {
	items, err := meta.GetItemsPtr(k.newList())
	if err != nil {
		return nil, err
	}
	itemType := reflect.TypeOf(items).Elem().Elem()
	if itemType.Kind() == reflect.Pointer {
		itemType = itemType.Elem()
	}
	item, ok := reflect.New(itemType).Interface().(client.Object)
	if !ok {
		return nil, fmt.Errorf("the items of %s are not objects", k.goType)
	}
	item.GetObjectKind().SetGroupVersionKind(k.item)
	return item, nil
}
