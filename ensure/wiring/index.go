package wiring

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
)

// An index finds the children of one kind by their set label. Every reconcile asks it, to prune.
// A list of the cache would copy each child, and do its work once for each watched namespace.
type index struct {
	mu        sync.RWMutex
	informers []toolscache.SharedIndexInformer // one for each namespace
}

// newInformer makes the informers of the children's cache.
func (k *Kit) newInformer(source toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	indexers = maps.Clone(indexers)
	indexers[ensure.SetLabel] = func(obj any) ([]string, error) {
		return []string{obj.(client.Object).GetLabels()[ensure.SetLabel]}, nil
	}
	informer := toolscache.NewSharedIndexInformer(source, obj, resync, indexers)
	watched, _ := kindOf(obj, k.scheme) // the cache has found it
	_, isPartial := obj.(*metav1.PartialObjectMetadata)
	if child, err := k.childKind(watched); err == nil && !isPartial {
		child.index.mu.Lock()
		defer child.index.mu.Unlock()
		child.index.informers = append(child.index.informers, informer)
	}
	return informer
}

func (x *index) find(label string) (children []client.Object, isFilled bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, informer := range x.informers {
		if !informer.HasSynced() {
			return nil, false
		}
		found, _ := informer.GetIndexer().ByIndex(ensure.SetLabel, label) // it has that index
		for _, obj := range found {
			children = append(children, obj.(client.Object))
		}
	}
	return children, len(x.informers) > 0
}

var _ remove.IndexedClient = (*kitClient)(nil)

// Children leaves it to List to start a watch, and to say what is not watched.
func (c *kitClient) Children(gvk schema.GroupVersionKind, isUnstructured bool, namespaces []string, label string) (_ []client.Object, areAll bool) {
	child, err := c.kit.childKind(kind{gvk, isUnstructured})
	isUnwatched := func(namespace string) bool { return c.kit.checkNamespace(namespace) != nil }
	if err != nil || child.optional != nil && !child.optional.isRunning.Load() || slices.ContainsFunc(namespaces, isUnwatched) {
		return nil, false
	}
	return child.index.find(label)
}
