package ensure

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// read returns the live object, or nil if there is none. It uses the client's
// cache unless that is known to be behind.
func (c *call) read(ctx context.Context) (client.Object, error) {
	known := c.set.ensurer.memory.get(c.identity)
	c.seen, c.noOp, c.replaced = known.seen, known.noOp, known.replaced

	if !c.direct && !c.seen.writeUnconfirmed {
		cached := c.blank()
		cached, err := c.found(cached, c.set.ensurer.client.Get(ctx, c.key(), cached))
		if err != nil || !c.seen.isNewerThan(cached) {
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

// found turns the result of a Get into that of read.
func (c *call) found(obj client.Object, err error) (client.Object, error) {
	if apierrors.IsNotFound(err) || c.awaitsDryRunCreate(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return c.withKind(obj), nil
}

// withKind fills in apiVersion and kind, which a client leaves empty in a typed object.
func (c *call) withKind(live client.Object) client.Object {
	live.GetObjectKind().SetGroupVersionKind(c.gvk)
	return live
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

// mayBeStripped reports whether live lacks managedFields that the server may have, as a cache can strip them.
func (c *call) mayBeStripped(live client.Object) bool {
	return !c.direct && len(live.GetManagedFields()) == 0
}

// copyOfDesired avoids DeepCopy for unstructured content, where an int or a []string makes that panic.
func (c *call) copyOfDesired() client.Object {
	content, ok := c.desired.(runtime.Unstructured)
	if !ok {
		return c.desired.DeepCopyObject().(client.Object)
	}
	clone := &unstructured.Unstructured{}
	data, err := json.Marshal(content.UnstructuredContent())
	if err != nil || clone.UnmarshalJSON(data) != nil {
		return c.blank()
	}
	return clone
}

// unobserved marks a request that no cache will see the effect of.
//
// A client with EnableReadYourWritesConsistency would otherwise start an informer
// for it, and fail on a dry run's missing resourceVersion. The switch is set by
// name because the oldest supported controller-runtime does not have it.
type unobserved struct{}

func (u unobserved) ApplyToGet(opts *client.GetOptions)       { u.apply(reflect.ValueOf(opts)) }
func (u unobserved) ApplyToPatch(opts *client.PatchOptions)   { u.apply(reflect.ValueOf(opts)) }
func (u unobserved) ApplyToCreate(opts *client.CreateOptions) { u.apply(reflect.ValueOf(opts)) }

func (unobserved) apply(opts reflect.Value) {
	field := opts.Elem().FieldByName("DisableReadYourWritesConsistency")
	if field.Kind() == reflect.Bool {
		field.SetBool(true)
	}
}
