package wiring

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
)

func addChildrenCache(mgr manager.Manager, kit *Kit) (cache.Cache, error) {
	hasSetLabel, err := labels.Parse(ensure.SetLabel)
	if err != nil {
		return nil, err
	}
	return addCache(mgr, kit.config.Namespaces, cache.Options{HTTPClient: mgr.GetHTTPClient(), DefaultLabelSelector: hasSetLabel, NewInformer: kit.newInformer})
}

// watchInputs returns a cache of the metadata of all Secrets and ConfigMaps, whose changes go to tracker.
func watchInputs(ctx context.Context, mgr manager.Manager, controller *builder.Builder, namespaces []string, tracker *checksum.Tracker) (cache.Cache, error) {
	slim := *mgr.GetHTTPClient()
	slim.Transport = slimLists{cmp.Or(slim.Transport, http.DefaultTransport)}
	inputs, err := addCache(mgr, namespaces, cache.Options{HTTPClient: &slim, DefaultTransform: keepIdentity})
	if err != nil {
		return nil, err
	}
	for kind, wake := range map[string]handler.EventHandler{"Secret": tracker.Secrets(), "ConfigMap": tracker.ConfigMaps()} {
		var metadata client.Object = &metav1.PartialObjectMetadata{}
		metadata.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		// The cache is then filled also in a process that waits to become the leader.
		if _, err := inputs.GetInformer(ctx, metadata, cache.BlockUntilSynced(false)); err != nil {
			return nil, fmt.Errorf("watching %ss: %w", kind, err)
		}
		controller.WatchesRawSource(source.Kind(inputs, metadata, wake))
	}
	return inputs, nil
}

// keepIdentity drops managedFields and annotations. That of kubectl apply holds a whole Secret.
func keepIdentity(obj any) (any, error) {
	metadata, ok := obj.(*metav1.PartialObjectMetadata)
	if ok {
		metadata.ObjectMeta = metav1.ObjectMeta{
			Namespace: metadata.Namespace, Name: metadata.Name, UID: metadata.UID, ResourceVersion: metadata.ResourceVersion, Labels: metadata.Labels,
		}
	}
	return obj, nil
}

// addCache returns a cache that runs with the manager.
func addCache(mgr manager.Manager, namespaces []string, options cache.Options) (cache.Cache, error) {
	options.Scheme, options.Mapper = mgr.GetScheme(), mgr.GetRESTMapper()
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range namespaces {
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	informers, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, fmt.Errorf("creating a cache: %w", err)
	}
	return informers, mgr.Add(runnableCache{informers})
}

// runnableCache has the method by which a manager knows a cache, which it starts before any controller, and also if it is not the leader.
type runnableCache struct{ cache.Cache }

func (c runnableCache) GetCache() cache.Cache { return c }

// WaitForCacheSync gives the cache a moment to start. The manager would wait for ever, and ignore
// signals meanwhile, if a kind cannot be listed. The controller does the waiting, as it has a time-out.
func (c runnableCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	c.Cache.WaitForCacheSync(ctx)
	return true
}
