package wiring

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// Prune lists each kind of child in every reconcile, and nearly always finds only what is
// wanted. The informer's index shows that by names alone, without a copy of any object.

// indexBySet does nothing for a cache that is limited to namespaces, which hides its informers.
func (c *childKind) indexBySet(ctx context.Context, children cache.Cache) error {
	informer, err := children.GetInformer(ctx, c.object, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	shared, isReadable := informer.(toolscache.SharedIndexInformer)
	if !isReadable {
		return nil
	}
	c.bySet = shared
	return shared.AddIndexers(toolscache.Indexers{ensure.SetLabel: func(obj any) ([]string, error) {
		return []string{obj.(client.Object).GetLabels()[ensure.SetLabel]}, nil
	}})
}

func (c *kitClient) CachedKeys(kind schema.GroupVersionKind, label string) (keys []string, ok bool) {
	for _, child := range c.kit.children {
		if child.gvk == kind && child.bySet != nil && child.bySet.HasSynced() {
			keys, err := child.bySet.GetIndexer().IndexKeys(ensure.SetLabel, label)
			return keys, err == nil
		}
	}
	return nil, false
}
