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
	c.memo = c.set.ensurer.memory.get(c.identity)
	if !c.direct && !c.memo.doubt {
		live := c.blank()
		if err := c.set.ensurer.client.Get(ctx, c.key(), live); err != nil {
			if live = nil; !apierrors.IsNotFound(err) {
				return nil, c.readError(err)
			}
		}
		if !c.memo.newerThan(live) {
			return c.withKind(live), nil
		}
	}
	c.direct = true
	live, err := c.readDirect(ctx)
	if err != nil {
		return nil, c.readError(err)
	}
	c.rememberRead(live)
	return c.withKind(live), nil
}

func (c *call) readError(err error) error {
	if c.set.dryRun && c.awaitsPretended(err) {
		return nil
	}
	return err
}

func (c *call) withKind(live client.Object) client.Object {
	if live != nil {
		live.GetObjectKind().SetGroupVersionKind(c.gvk)
	}
	return live
}

func (c *call) readDirect(ctx context.Context) (client.Object, error) {
	live := c.blank()
	err := c.set.ensurer.getDirect(ctx, live)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// getDirect fills in obj, which has its kind and name, past the cache.
func (e *Ensurer) getDirect(ctx context.Context, obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	if e.apiReader != nil {
		return e.apiReader.Get(ctx, key, obj, unobserved{})
	}
	if _, ok := obj.(runtime.Unstructured); ok {
		return e.client.Get(ctx, key, obj, unobserved{})
	}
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

// needsManagedFields reports whether the cache may have stripped them.
func (c *call) needsManagedFields(live client.Object) bool {
	return !c.direct && len(live.GetManagedFields()) == 0
}

// copyOfDesired avoids DeepCopy for unstructured content, where an int or a []string makes that panic.
func (c *call) copyOfDesired() client.Object {
	content, ok := c.desired.(runtime.Unstructured)
	if !ok {
		return c.desired.DeepCopyObject().(client.Object)
	}
	clone := &unstructured.Unstructured{}
	if data, err := json.Marshal(content.UnstructuredContent()); err != nil || clone.UnmarshalJSON(data) != nil {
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
	if field := opts.Elem().FieldByName("DisableReadYourWritesConsistency"); field.Kind() == reflect.Bool {
		field.SetBool(true)
	}
}
