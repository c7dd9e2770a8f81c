// Package kubeio sends the library's requests. A [Reader] reads one object and knows when the
// cache is behind. A [Writer] pins each write to the version that was read.
package kubeio

import (
	"context"
	"errors"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/consistency"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A Cluster is a client and a field manager, with what has been learned through them. It is safe for concurrent use.
type Cluster struct {
	Client  client.Client
	Manager string
	// APIReader may be nil. Reads past the cache then go through Client as unstructured objects.
	APIReader client.Reader

	discovery     discovery
	versions      Memory[lastSeen]
	missingRights sync.Map // string to struct{}

	probeCache         sync.Once
	cachesUnstructured bool
}

// Uncached returns the reader that passes the cache, at least for unstructured objects.
func (c *Cluster) Uncached() client.Reader {
	if c.APIReader != nil {
		return c.APIReader
	}
	return c.Client
}

// Get reads an object past the cache. The result has no Object if there is none.
func (c *Cluster) Get(ctx context.Context, t Target) (Live, error) {
	if c.APIReader == nil || IsUnstructured(t.like) || IsMetadataOnly(t.like) {
		return c.getWhole(ctx, t)
	}
	obj := t.Blank()
	if err := c.APIReader.Get(t.quiet(ctx), t.Key(), obj, unobserved{}); err != nil {
		return Live{isFresh: true}, ignoreMissing(err)
	}
	return Live{Object: t.withKind(obj), isFresh: true}, nil
}

// getWhole reads an object as an unstructured one, and converts it to the target's Go type.
func (c *Cluster) getWhole(ctx context.Context, t Target) (Live, error) {
	whole := t.Unstructured()
	if err := c.Uncached().Get(t.quiet(ctx), t.Key(), whole, unobserved{}); err != nil {
		return Live{isFresh: true}, ignoreMissing(err)
	}
	return t.fromWhole(whole)
}

func ignoreMissing(err error) error {
	if apierrors.IsNotFound(err) && !IsNotServed(err) {
		return nil
	}
	return err
}

// Cached reads an object from the client's cache.
func (c *Cluster) Cached(ctx context.Context, t Target, opts ...client.GetOption) (client.Object, error) {
	obj := t.Blank()
	return obj, c.Client.Get(t.quiet(ctx), t.Key(), obj, opts...)
}

// ErrOnlyCached says that a client caches unstructured objects too, and that there is no API reader.
var ErrOnlyCached = wayout.ForAuthor(errors.New("the client reads only from its cache"), "use ensure.WithAPIReader")

// CannotRead reports whether a read of another object has failed for good.
func CannotRead(err error) bool { return apierrors.IsForbidden(err) || errors.Is(err, ErrOnlyCached) }

// requireUncached keeps reads of pods, claims and the like from a cache, which would start to hold
// every one, and without the right to would block for ever. It asks, once, for a list of
// a kind that such a cache holds already, in a way that a cache refuses in words of its own.
func (c *Cluster) requireUncached(ctx context.Context, held Target) error {
	if c.APIReader != nil {
		return nil
	}
	c.probeCache.Do(func() {
		err := c.Client.List(held.quiet(ctx), listOf(held.GVK()), client.InNamespace(held.Namespace), client.Limit(1), client.Continue("probe"), unobserved{})
		c.cachesUnstructured = err != nil && strings.Contains(err.Error(), "not supported by the cache")
	})
	if c.cachesUnstructured {
		return ErrOnlyCached
	}
	return nil
}

// ListUnstructured lists the objects of a kind past the cache.
func (c *Cluster) ListUnstructured(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) (*unstructured.UnstructuredList, error) {
	list := listOf(kind)
	return list, c.Uncached().List(kube.WithoutSecretLogging(ctx, kind.GroupKind()), list, append(opts, unobserved{})...)
}

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// LogMissingRight says, once for each right, that a check of an object is done without it.
func (c *Cluster) LogMissingRight(ctx context.Context, object Identity, verbs, resource, purpose string) {
	if _, logged := c.missingRights.LoadOrStore(verbs+" "+resource, struct{}{}); !logged {
		log.FromContext(ctx).Info("A right is missing for a safety check", "verbs", verbs, "resource", resource, "neededTo", purpose, "object", object.String())
	}
}

// unobserved marks a request that no cache will see the effect of.
type unobserved = consistency.Unobserved
