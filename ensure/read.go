package ensure

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/consistency"
)

// read returns the live object, or nil if there is none. It uses the client's
// cache unless that is known to be behind.
func (c *call) read(ctx context.Context) (client.Object, error) {
	known := c.set.ensurer.memory.get(c.identity)
	c.writes = known.writes
	c.seen, c.noOp = known.seen, known.noOp

	if !c.direct && !c.seen.writeUnconfirmed {
		cached := c.blank()
		cached, err := c.found(cached, c.set.ensurer.client.Get(ctx, c.key(), cached))
		c.inCache = cached != nil
		isBelieved := !c.seen.isNewerThan(cached) && !c.mayBeFilteredOut(cached)
		if err != nil || isBelieved {
			return cached, err
		}
	}

	c.direct = true
	live := c.blank()
	live, err := c.found(live, c.set.ensurer.getDirect(ctx, live))
	if err != nil {
		return nil, err
	}
	c.saw(live)
	if live == nil {
		c.forgetNoOp()
	}
	return live, nil
}

// mayBeFilteredOut is false where a create follows, as that fails if the object exists.
func (c *call) mayBeFilteredOut(cached client.Object) bool {
	reliesOnAbsence := c.deletes || c.set.paused
	return cached == nil && reliesOnAbsence && c.set.ensurer.filtered && !c.seen.gone
}

// found turns the result of a Get into that of read.
func (c *call) found(obj client.Object, err error) (client.Object, error) {
	isMissing := apierrors.IsNotFound(err) && !isNotServed(err)
	if isMissing || c.awaitsDryRunCreate(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c.sources = append(c.sources, obj)
	return withKind(obj, c.gvk), nil
}

// withKind fills in apiVersion and kind, which a client leaves empty in a typed object. An
// unstructured one has them, and its map may be the cache's own, which must not be written to.
func withKind(obj client.Object, gvk schema.GroupVersionKind) client.Object {
	if !isUnstructured(obj) {
		obj.GetObjectKind().SetGroupVersionKind(gvk)
	}
	return obj
}

// uncached returns the reader that passes the cache, at least for unstructured objects.
func (e *Ensurer) uncached() client.Reader {
	if e.apiReader != nil {
		return e.apiReader
	}
	return e.client
}

// getDirect fills in obj, which has its kind and name, past the cache.
func (e *Ensurer) getDirect(ctx context.Context, obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	if e.apiReader != nil {
		return e.apiReader.Get(ctx, key, obj, unobserved{})
	}
	if isUnstructured(obj) {
		return e.client.Get(ctx, key, obj, unobserved{})
	}
	// A manager's client passes its cache for unstructured objects.
	content := &unstructured.Unstructured{}
	content.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	if err := e.client.Get(ctx, key, content, unobserved{}); err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, obj); err != nil {
		return fmt.Errorf("the live object does not fit %T: %w", obj, err)
	}
	return nil
}

// unobserved marks a request that no cache will see the effect of.
type unobserved = consistency.Unobserved
