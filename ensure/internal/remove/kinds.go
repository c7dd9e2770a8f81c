package remove

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// A listKind tells apart the informers that a cache keeps for one kind.
type listKind struct {
	item   schema.GroupVersionKind
	goType reflect.Type
}

func kindOf(cluster *kubeio.Cluster, list client.ObjectList) (listKind, error) {
	if kube.IsNil(list) {
		return listKind{}, errors.New("a list is nil; pass an empty one, such as &corev1.ServiceList{}")
	}
	gvk, err := kube.KindOf(list, cluster.Client.Scheme())
	gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	return listKind{item: gvk, goType: reflect.TypeOf(list).Elem()}, err
}

func (k listKind) newList() client.ObjectList {
	list := reflect.New(k.goType).Interface().(client.ObjectList)
	list.GetObjectKind().SetGroupVersionKind(k.item.GroupVersion().WithKind(k.item.Kind + "List"))
	return list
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

// Index has the cache index a kind by the set label, once.
func (m *Memory) Index(ctx context.Context, cluster *kubeio.Cluster, indexer client.FieldIndexer, list client.ObjectList) error {
	kind, err := kindOf(cluster, list)
	if err != nil {
		return fmt.Errorf("cannot index: %w", err)
	}
	if _, isDone := m.indexed.Load(kind); isDone {
		return nil
	}
	item, err := kind.newItem()
	if err == nil {
		err = indexer.IndexField(ctx, item, indexName(cluster), func(obj client.Object) []string {
			if label, ok := obj.GetLabels()[marks.SetLabel]; ok {
				return []string{label}
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("indexing %s objects: %w", kind.item.Kind, kubeio.WithWayOut(err))
	}
	m.indexed.Store(kind, struct{}{})
	return nil
}

// indexName differs between the controllers of one manager, as an index can be added only once.
func indexName(cluster *kubeio.Cluster) string { return marks.SetLabel + "/" + cluster.Manager }
